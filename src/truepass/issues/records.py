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


class NoteKind(StrEnum):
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
    """What a record says of a check: its text starts with the command."""
    WITHDRAWN = "withdrawn"
    """Its text is an item's id."""
    CLOSED = "closed"
    ABANDONED = "abandoned"


class IssueState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    ABANDONED = "abandoned"


ENDS = (NoteKind.CLOSED, NoteKind.ABANDONED)
ID_LETTERS = {
    NoteKind.UNVERIFIED: "U",
    NoteKind.NEXT: "U",
    NoteKind.LATER: "L",
    NoteKind.RISK: "R",
}


class IssueEvent(NamedTuple):
    kind: NoteKind
    text: str
    at: float = 0.0
    """Seconds since the epoch, to the millisecond. With the kind, it tells an event from every other."""
    facts: Mapping[str, Any] = MappingProxyType({})
    doubted: bool = False
    """A close or a withdrawal that was typed into the record and is not committed. It is kept, and has no effect."""

    @property
    def id(self) -> str:
        """The name for `--covers` and `--withdraw`, such as `U-3f2a1`. Empty for a kind that is no item."""
        if self.kind not in ID_LETTERS:
            return ""
        return str(self.facts.get("id") or id_for(ID_LETTERS[self.kind], self.text))


class FixAttempt:
    """One try at fixing an issue: the events from an opening up to the next opening that follows a close."""

    def __init__(self, events: tuple[IssueEvent, ...]) -> None:
        self.events = events

    def of(self, *kinds: NoteKind) -> list[IssueEvent]:
        """Return its events of these kinds, without the doubted ones."""
        return [event for event in self.events if event.kind in kinds and not event.doubted]

    def texts(self, *kinds: NoteKind) -> list[str]:
        return list(dict.fromkeys(event.text for event in self.of(*kinds) if event.text))

    def fact(self, name: str) -> str:
        """Return the `base`, `tree` or `spec` that it was opened with, or an empty text."""
        return next((str(event.facts[name]) for event in self._openings if event.facts.get(name)), "")

    @property
    def at(self) -> float:
        return self.events[0].at

    @property
    def keys(self) -> list[str]:
        """The names by which the ledger's checks may refer to it. There are several if two branches each opened it."""
        return [stamp(event.at) for event in self._openings]

    @property
    def symptoms(self) -> list[str]:
        return self.texts(NoteKind.OPEN, NoteKind.SYMPTOM)

    @property
    def end(self) -> IssueEvent | None:
        return next(iter(self.of(*ENDS)), None)

    @property
    def was_declared_fixed(self) -> bool:
        return bool(self.of(NoteKind.CLOSED) or (self.of(NoteKind.FIX) and not self.of(NoteKind.ABANDONED)))

    @property
    def requirements(self) -> "Requirements":
        """What the attempt asks of its checks."""
        # The hook reads issues at every prompt, and assesses none there.
        from truepass.evidence.assessment import Requirements

        return Requirements(spec=self.fact("spec"), withdrawals=self._withdrawals)

    def is_withdrawn(self, item: str, since: float) -> bool:
        return self._withdrawals.get(item, since) > since

    @cached_property
    def _openings(self) -> list[IssueEvent]:
        return self.of(NoteKind.OPEN)

    @cached_property
    def _withdrawals(self) -> dict[str, float]:
        """When each item was last withdrawn."""
        return {event.text: event.at for event in self.of(NoteKind.WITHDRAWN)}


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
    def state(self) -> IssueState:
        end = self.attempt.end
        return IssueState(end.kind.value) if end else IssueState.OPEN

    @property
    def is_open(self) -> bool:
        return self.attempt.end is None

    @property
    def recurrences(self) -> int:
        """How often it came back after it was declared fixed."""
        return sum(attempt.was_declared_fixed for attempt in self.attempts[:-1])

    @property
    def noted_at(self) -> float:
        """When someone last wrote something down. A check may have been run for other work."""
        return max((event.at for event in self.attempt.events if event.kind is not NoteKind.CHECK), default=0.0)


def attempts_of(events: Iterable[IssueEvent]) -> tuple[FixAttempt, ...]:
    """Sort the events by time, and split them into attempts."""
    groups: list[list[IssueEvent]] = [[]]
    has_ended = False
    for event in sorted(events, key=lambda event: event.at):
        # Two branches that each opened it have made one attempt between them.
        if event.kind is NoteKind.OPEN and has_ended:
            groups.append([])
        has_ended = event.kind in ENDS or (has_ended and event.kind is not NoteKind.OPEN)
        groups[-1].append(event)
    return tuple(FixAttempt(tuple(group)) for group in groups if group)


def is_on_calendar(at: float) -> bool:
    """Whether a time lies between about the years 1000 and 9900. Beyond them, not every time zone can show it."""
    return -3e10 < at < 2.5e11


def stamp(at: float) -> str:
    return datetime.fromtimestamp(round(at, 3), UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(at: float) -> str:
    return stamp(at)[:10]
