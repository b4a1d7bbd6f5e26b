"""What a comparison finds. Nothing here needs the `pages` extra."""

from dataclasses import dataclass, field
from enum import StrEnum

from truepass.core.messages import Message
from truepass.core.verdict import Verdict, overall
from truepass.pages.geometry import Box, Viewport


class CannotBrowse(Exception):
    """The machine prevents an answer: no extra, browser or font, a sandbox, a crash, or a page beyond the limits."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class PageFailure(Exception):
    """The page did not load or hung, or lacks what an action needs."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class PageHung(PageFailure):
    """The page did not answer in time, which says nothing about what it would have shown."""


class AbsentTarget(PageFailure):
    """No element fits an action. `choices` says what the page has, and `has_written` whether data may have changed."""

    def __init__(self, reason: Message, act: object, choices: Message, *, has_written: bool) -> None:
        super().__init__(reason)
        self.act, self.choices, self.has_written = act, choices, has_written


class AmbiguousTarget(PageFailure):
    """Several elements fit an action. That is the fault of the check, and says nothing about the page."""


class DifferenceKind(StrEnum):
    MISSING = "missing"
    EXTRA = "extra"
    MOVED = "moved"
    SIZE = "size"
    COLOR = "color"
    TEXT = "text"
    BROKEN = "broken"


@dataclass(frozen=True)
class Difference:
    """One fault of the page, as the user is told of it."""

    kind: DifferenceKind
    element: Message
    """Such as "button 'Save'"."""
    detail: Message
    """What is wrong with it, such as "missing, expected at the bottom right"."""
    expected: tuple[Box, ...] = ()
    """Where to look in the mockup."""
    found: tuple[Box, ...] = ()
    """Where to look in the page."""
    selector: str = ""
    """The element in the page, where it has one."""

    def outlines(self, *, on_page: bool) -> list[tuple[Box, bool]]:
        """Return the boxes to mark on one side, each with whether the element is there or only its place is."""
        own, other = (self.found, self.expected) if on_page else (self.expected, self.found)
        return [(box, bool(own)) for box in own or other]


@dataclass(frozen=True)
class ScreenComparison:
    """One mockup against one page at one viewport."""

    viewport: Viewport
    differences: tuple[Difference, ...]
    unverified: tuple[Message, ...]
    """What the comparison could not, or was told not to, look at."""
    vacuous: Message | None
    """Why no page could have failed, if that is so."""
    mockup_png: bytes = field(repr=False)
    page_png: bytes = field(repr=False)
    annotated_png: bytes = field(repr=False)
    """Both side by side, with each difference outlined and numbered."""

    @property
    def verdict(self) -> Verdict:
        if self.vacuous:
            return Verdict.SPEC_DEFECT
        return Verdict.CODE_DEFECT if self.differences else Verdict.PASS


@dataclass(frozen=True)
class MockupResult:
    """What `compare_mockup` returns: one mockup against one page, at every viewport."""

    mockup: str
    page: str
    comparisons: tuple[ScreenComparison, ...]
    """One for each viewport, as far as they could be made."""
    obstacle: Message | None = None
    """What kept the others from being made."""

    @property
    def differences(self) -> tuple[Difference, ...]:
        return tuple(difference for comparison in self.comparisons for difference in comparison.differences)

    @property
    def verdict(self) -> Verdict:
        verdicts = [comparison.verdict for comparison in self.comparisons]
        return overall([*verdicts, Verdict.CANNOT_RUN] if self.obstacle else verdicts)
