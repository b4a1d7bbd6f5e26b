"""The results of `verify` and `run`: for the terminal, and as JSON, JUnit XML and HTML."""
