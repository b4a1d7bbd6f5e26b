"""Comparing two lists of lines."""

from difflib import SequenceMatcher
from typing import NamedTuple

_MOST_ALIGNED_EXACTLY = 2000
"""Lines. Beyond this, lines that occur often are not aligned, since that takes quadratic time."""


class Hunk(NamedTuple):
    """Rows, counted from 0, and the rows that took their place."""

    old: range
    new: range


def hunks(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    """Return the places where the two lists differ."""
    start, shorter = 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    kept = 0
    while kept < shorter - start and old[-1 - kept] == new[-1 - kept]:
        kept += 1
    old, new = old[start : len(old) - kept], new[start : len(new) - kept]
    steps = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_ALIGNED_EXACTLY).get_opcodes()
    return [
        Hunk(range(start + old_from, start + old_to), range(start + new_from, start + new_to))
        for kind, old_from, old_to, new_from, new_to in steps
        if kind != "equal"
    ]
