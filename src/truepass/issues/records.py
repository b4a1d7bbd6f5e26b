"""An issue's history. All of it is words: evidence is in the ledger's checks alone."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from truepass.evidence.saved_commands import id_for

if TYPE_CHECKING:
    from truepass.evidence.assessment import Requirements


class IssueEventKind(StrEnum):
    OPEN = "open"
    """Its text is the symptom. Its facts may have `base`, `tree` and `spec`."""
    SYMPTOM = "symptom"
    CAUSE = "cause"
    FIX = "fix"
    RISK = "risk"
    UNVERIFIED = "unverified"
    LATER = "later"
    NEXT = "next"
    """Written by hand under "Next session must check"."""
    SAID = "said"
    """Written by hand as verified."""
    EARLIER = "earlier"
    """Written by hand under "Earlier attempts"."""
    OTHER = "other"
    """Anything else that was written by hand. Its facts may have `heading`."""
    CHECK = "check"
    """A record's account of a check: its text starts with the command."""
    WITHDRAWN = "withdrawn"
    """Its text is an item's id."""
    CLOSED = "closed"
    ABANDONED = "abandoned"


ENDS = (IssueEventKind.CLOSED, IssueEventKind.ABANDONED)
ID_LETTERS = {
    IssueEventKind.UNVERIFIED: "U",
    IssueEventKind.NEXT: "U",
    IssueEventKind.LATER: "L",
    IssueEventKind.RISK: "R",
}


class IssueEvent(NamedTuple):
    kind: IssueEventKind
    text: str
    at: float = 0.0
    """Seconds since the epoch, to the millisecond. With the kind, it tells an event from every other."""
    facts: Mapping[str, Any] = MappingProxyType({})
    doubted: bool = False
    """A close or a withdrawal that was typed into the record and is not committed. It is kept, and has no effect."""

    @property
    def id(self) -> str:
        return str(self.facts.get("id") or id_for(ID_LETTERS[self.kind], self.text)) if self.kind in ID_LETTERS else ""


class FixAttempt:
    """From an opening to the next one that follows a close."""

    def __init__(self, events: tuple[IssueEvent, ...]) -> None:
        self.events = events

    def of(self, *kinds: IssueEventKind) -> list[IssueEvent]:
        return [event for event in self.events if event.kind in kinds and not event.doubted]

    def texts(self, *kinds: IssueEventKind) -> list[str]:
        return list(dict.fromkeys(event.text for event in self.of(*kinds) if event.text))

    def fact(self, name: str) -> str:
        return next((str(event.facts[name]) for event in self._openings if event.facts.get(name)), "")

    @property
    def at(self) -> float:
        return self.events[0].at

    @property
    def keys(self) -> list[str]:
        """What a check in the ledger may name it by. Two branches may each have opened it."""
        return [stamp(event.at) for event in self._openings]

    @property
    def symptoms(self) -> list[str]:
        return self.texts(IssueEventKind.OPEN, IssueEventKind.SYMPTOM)

    @property
    def end(self) -> IssueEvent | None:
        return next(iter(self.of(*ENDS)), None)

    @property
    def was_declared_fixed(self) -> bool:
        return bool(
            self.of(IssueEventKind.CLOSED) or (self.of(IssueEventKind.FIX) and not self.of(IssueEventKind.ABANDONED))
        )

    @property
    def terms(self) -> "Requirements":
        """What it asks of its checks."""
        # The hook reads issues at every prompt, and assesses none there.
        from truepass.evidence.assessment import Requirements

        return Requirements(spec=self.fact("spec"), withdrawals=self._withdrawals)

    def is_withdrawn(self, item: str, since: float) -> bool:
        return self._withdrawals.get(item, since) > since

    @cached_property
    def _openings(self) -> list[IssueEvent]:
        return self.of(IssueEventKind.OPEN)

    @cached_property
    def _withdrawals(self) -> dict[str, float]:
        """When each item was last withdrawn."""
        return {event.text: event.at for event in self.of(IssueEventKind.WITHDRAWN)}


class Issue(NamedTuple):
    name: str
    attempts: tuple[FixAttempt, ...]
    """The oldest first; never empty."""
    record: str
    """The path of its record from the root; empty where there is none."""
    by_hand: bool = False
    """All that is known of it is a record that truepass did not write."""
    elsewhere: bool = False
    """It was noted on another branch, and this one has no record of it."""

    @property
    def attempt(self) -> FixAttempt:
        return self.attempts[-1]

    @property
    def events(self) -> list[IssueEvent]:
        return [event for attempt in self.attempts for event in attempt.events]

    @property
    def state(self) -> str:
        """`open`, `closed` or `abandoned`."""
        return end.kind.value if (end := self.attempt.end) else "open"

    @property
    def recurrences(self) -> int:
        """How often it came back after it was declared fixed."""
        return sum(attempt.was_declared_fixed for attempt in self.attempts[:-1])

    @property
    def noted_at(self) -> float:
        """When someone last wrote something down. A check may have been run for other work."""
        return max((event.at for event in self.attempt.events if event.kind is not IssueEventKind.CHECK), default=0.0)


def attempts_of(events: Iterable[IssueEvent]) -> tuple[FixAttempt, ...]:
    groups: list[list[IssueEvent]] = [[]]
    has_ended = False
    for event in sorted(events, key=lambda event: event.at):
        # Two branches that each opened it have made one attempt between them.
        if event.kind is IssueEventKind.OPEN and has_ended:
            groups.append([])
        has_ended = event.kind in ENDS or (has_ended and event.kind is not IssueEventKind.OPEN)
        groups[-1].append(event)
    return tuple(FixAttempt(tuple(group)) for group in groups if group)


def is_on_calendar(at: float) -> bool:
    """From about the year 1000 to 9900. A time at the calendar's ends cannot be shown in every time zone."""
    return -3e10 < at < 2.5e11


def stamp(at: float) -> str:
    return datetime.fromtimestamp(round(at, 3), UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(at: float) -> str:
    return stamp(at)[:10]
