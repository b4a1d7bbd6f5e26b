"""What an agent's final message claims, and whether the evidence backs it. The entry point is `decision.decide`.

`statements` finds the claims, with `english` and `korean`. `rulings` judges each, by `fixes` if it is about a fix and
by `passes` if it is about tests or a build. `requests` and `admissions` read what the prompt and the message add. The
folder `audit` does all this for saved transcripts.
"""
