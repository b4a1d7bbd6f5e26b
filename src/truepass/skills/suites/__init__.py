"""Suites of cases, in the dialects that people already write."""
