"""Markdown plans. `reader.read_plan` finds the criteria, `lint.check_plan` lints them and `draft` starts a spec."""
