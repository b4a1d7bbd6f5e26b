"""The changed lines that a check executed, as a result shows them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field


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
    counts: Mapping[str, int] = field(default_factory=dict, compare=False, metadata={"json": False})
    """The changed lines of each file that was measured. Checks may have measured different files."""


def reach_of(counts: Mapping[str, int], missed: Collection[MissedLine]) -> Reach | None:
    """None where there is no line to count."""
    changed = sum(counts.values())
    if not changed:
        return None
    return Reach(changed=changed, ran=changed - len(missed), missed=tuple(sorted(missed)), counts=counts)


def joined_reach(parts: Sequence[Reach | None]) -> Reach | None:
    """Return the reach of several checks of one change together. A line is missed if none that measured it ran it."""
    measured = [(part.counts, set(part.missed)) for part in parts if part]
    counts = {file: count for each, _ in measured for file, count in each.items()}
    missed = {line for _, lines in measured for line in lines}
    for each, lines in measured:
        missed = {line for line in missed if line.file not in each or line in lines}
    return reach_of(counts, missed)
