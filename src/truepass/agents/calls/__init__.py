"""Telling what a call of any tool did by its shape: the words in its name, its arguments and its output.

Start at `steps`. It asks `edits` and `commands`, which read a name with `names` and an exit code with `endings`.
`terminals` joins a command with the later call that fetches its output.
"""
