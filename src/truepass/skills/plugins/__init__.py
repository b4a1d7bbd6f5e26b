"""What surrounds a skill: its plugin, and the files that it shares with others.

`skills/bundles.py` is the way in. `trees` reads files from the disk or from a commit, `layout` finds a skill's plugin,
`references` follows the paths that files mention, and `surroundings` puts the three together. `contents` holds
the files of a whole plugin, and `memory` lets all its skills share one reading of them. `answers` finds the tests
that no run may see.
"""
