"""What the steps of one comparison share: the two sides, and the findings so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from truepass.core.messages import Message
from truepass.pages.diff.drift import Drift
from truepass.pages.diff.matching import Matching, TextPair
from truepass.pages.diff.naming import several
from truepass.pages.diff.pixels import Residue
from truepass.pages.diff.shape_matching import ShapeSet
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby
from truepass.pages.records import Difference, DifferenceKind
from truepass.pages.screen import Shape


@dataclass(eq=False)
class DiffFinding:
    kind: DifferenceKind
    names: list[Message]
    detail: Message
    expected: list[Box]
    found: list[Box]
    selector: str = ""
    cause: object = None
    """Findings with the same cause, such as one colour for another, are one difference."""
    pushes: bool = False
    """It takes more or less room than it should, so its neighbours shift."""
    is_trace: bool = False
    """It is a stretch of pixels, not an element."""


@dataclass
class Inquiry:
    mockup: ShapeSet
    page: ShapeSet
    matching: Matching
    forth: Drift
    """From the mockup to the page."""
    back: Drift
    twin: dict[Shape, Shape]
    """Both ways."""
    lacking: Residue
    """Of the mockup."""
    surplus: Residue
    """Of the page."""
    findings: list[DiffFinding] = field(default_factory=list)
    settled: set[Shape] = field(default_factory=set)
    """Shapes known to be as they should."""

    @cached_property
    def pairs(self) -> Nearby[TextPair]:
        """By their place in the mockup."""
        return Nearby(self.matching.pairs, lambda pair: pair.mockup.box)

    def account_for(self, expected: Sequence[Box] = (), found: Sequence[Box] = (), margin: float = 5) -> None:
        """Strike out the pixels of these boxes, and of the same places on the other side."""
        for boxes, own, other in ((expected, self.lacking, self.surplus), (found, self.surplus, self.lacking)):
            for box in boxes:
                own.strike(box.grown(margin))
                for offset in {(0, dy) for _dx, dy in own.drift.offsets(box)} | {own.drift.likeliest(box)}:
                    other.strike(box.shifted(*offset).grown(margin))

    def account_for_change(self, one: Box, other: Box, *, whole: bool) -> None:
        """Strike out a shape of the mockup and its twin: whole, or without the inside that they share."""
        if whole:
            self.account_for([one], [other])
            return
        for own, across, box, twin in (
            (self.lacking, self.surplus, one, other),
            (self.surplus, self.lacking, other, one),
        ):
            there = across.drift.carried(twin)
            core = box.within(there).grown(-12)
            kept = own.excess[core.pixels].copy()
            own.strike(around((box, there)).grown(8))
            own.excess[core.pixels] = kept

    def account_for_move(self, expected: Box, found: Box) -> None:
        """Strike out what a move uncovered and covered. A long stretch that moved is still compared with itself."""
        if expected.within(found).area < expected.area * 0.5 or expected.area < 40_000:
            for residue in (self.lacking, self.surplus):
                residue.strike(expected.grown(8))
                residue.strike(found.grown(8))


def differences(findings: Sequence[DiffFinding]) -> tuple[Difference, ...]:
    """One for each cause, from the top of the page down."""
    groups: dict[object, list[DiffFinding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.expected or finding.found)[0][1::-1]):
        groups.setdefault((finding.kind, finding.cause or finding), []).append(finding)
    return tuple(
        Difference(
            group[0].kind,
            several([name for finding in group for name in finding.names]),
            group[0].detail,
            tuple(box for finding in group for box in finding.expected),
            tuple(box for finding in group for box in finding.found),
            group[0].selector,
        )
        for group in groups.values()
    )
