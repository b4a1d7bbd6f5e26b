"""Running a suite with a skill and without it, and what follows from the runs."""
