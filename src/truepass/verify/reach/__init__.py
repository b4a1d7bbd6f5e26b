"""Which of the changed lines a check executed. `api.measuring` is the entry point."""
