"""Is a pass worth anything? Runs a check on the current files and on the code before the change."""
