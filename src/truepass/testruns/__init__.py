"""Reading test runners: which tests ran, and how each ended."""
