"""Which of the changed lines a check executed. `api.measuring` is the entry point.

`changed_code` says what to watch, the code in `inject` watches it inside the user's programs, and a `Measurement`
answers from what that wrote.
"""
