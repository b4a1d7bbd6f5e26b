"""The changed lines that a check executed, as a result shows them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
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
    """Return the reach of several checks of one change together."""
    return next(filter(None, parts), None)
