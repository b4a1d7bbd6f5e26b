"""The two sides of a comparison: their copies, their preparation, and what they may reach.

`pair.with_copies` is the entry point. A `side.Side` runs commands on one copy, in the sandbox that `bounds.Bounds`
makes from what `configuration`, `servers` and `containers` find in the project.
"""
