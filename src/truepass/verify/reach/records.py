"""The changed lines that a check executed, as a result shows them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, order=True)
class MissedLine:
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Reach:
    """Counts the changed lines of product code that can be executed, in the languages that can be measured."""

    changed: int
    ran: int
    missed: tuple[MissedLine, ...]


def joined_reach(parts: Sequence[Reach | None]) -> Reach | None:
    """Return the reach of several checks of one change together. A line is missed if none of them ran it."""
    measured = [part for part in parts if part]
    if not measured:
        return None
    # A check may have measured only some of the files.
    widest = max(part.changed for part in measured)
    missed = set.intersection(*(set(part.missed) for part in measured if part.changed == widest))
    return Reach(changed=widest, ran=widest - len(missed), missed=tuple(sorted(missed)))
