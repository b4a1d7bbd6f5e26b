"""Disposable copies of the project, with the user's dependencies and no way back to the user's files.

`original.find_original` and `inventory_of` find what a copy is made from, and `copy.Copy` makes one: `checkout` writes
the tracked files, `mirror` the dependencies and ignored data, and `standins` the home. `relocation` changes paths to
lead into the copy, and `kept` saves copies for the next run.

A link to the user's file is made only where a write through it is refused and seen.
"""
