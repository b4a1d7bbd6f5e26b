"""Codex's code mode, in which the model calls its tools from JavaScript, and sees only what its script prints.

Start at `cells.py`. No script is ever run: `outcomes.py` finds each way through it that fits the printed output, and
believes only what all of them agree on.
"""
