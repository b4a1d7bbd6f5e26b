"""`skill init --draft`: a first suite, written by a model and tried without the skill. Start at `api.draft_suite`.

`writing` has the model write the cases and lints them, `trial` runs them, and `report` shows the plan and the result.
"""
