"""What truepass observed, and how far that shows a change to work. The entry point is `assessment.assess`.

`ledger` stores the records of `entries`. `recorded` turns those into `observations`, and the folder `conversation` does
the same for what an agent ran by itself. `checks` tells where each check stands after all its runs. `prompts` finds the
files as they were before an agent's turn.
"""
