"""Which of the changed lines a check executed. `api.measuring` is the entry point.

`changed_code` says what to watch, the code in `inject` watches it inside the user's programs, and a `Measurement`
answers from what that wrote.

Marks go into the changed files alone, in memory, except where `sys.monitoring` exists. `sys.settrace` and V8's counters
slow all code, and belong to the user's own coverage. Marks on disk would be seen by linters and tests.
"""
