"""Grading one run, by code and by a judge. The entry point is `grader.Grader.grade`."""
