"""Whether a skill fires when it should, and whether it helps.

Each feature is a folder with its entry points in `api.py`: `suites` (the cases), `evals` (does the skill help?),
`triggers` (does it fire?), `comparison` (a blind A/B), `calibration` (how good is the judge?) and `loop` (what to
change next). `review` is the page for an iteration, and `runs` is what the features share to run an agent many times.
"""
