"""Dropping the findings that only follow from another, so that one fault is one difference."""

from collections.abc import Sequence

from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.ignored import Region
from truepass.pages.geometry import Box, around
from truepass.pages.records import DifferenceKind

_SIZE, _MOVED = "pages.detail.size", "pages.detail.moved"


def drop_stretched(inquiry: Inquiry, moved: Sequence[Box], live: Sequence[Region]) -> None:
    """Width is handed down to what a box holds, and height comes up from it."""
    sizes = [finding for finding in inquiry.findings if finding.detail.key == _SIZE]
    for finding in sorted(sizes, key=lambda finding: -finding.expected[0].area):
        if finding not in inquiry.findings:
            continue
        (expected,), (found,) = finding.expected, finding.found
        inner = [
            other for other in inquiry.findings if other.pushes and other is not finding and _is_inside(other, finding)
        ]
        wider = found.width - expected.width
        heirs = [
            other
            for other in inner
            if other.detail.key == _SIZE and 0 < _widening(other) * wider <= (abs(wider) + 7) * abs(wider)
        ]
        if abs(wider) > 7 and expected.height > 80 and len(heirs) == sum(other.detail.key != _MOVED for other in inner):
            inquiry.findings = [other for other in inquiry.findings if other not in inner]
            continue
        parted = any(box.top > expected.top + 8 and box.gap(expected) < 0 for box in moved) and expected.height > 120
        if (
            inner
            or any(found.holds(region.found) for region in live)
            or (abs(wider) < 7 and parted and not _is_padded(inquiry, finding))
        ):
            inquiry.findings.remove(finding)


def _is_padded(inquiry: Inquiry, finding: DiffFinding) -> bool:
    """Whether all that a box holds has kept together, so that the change lies in the box itself."""
    box = finding.expected[0]
    shifts = [pair.dy for pair in inquiry.pairs.at(box, 2) if box.holds(pair.mockup.box)]
    return bool(shifts) and max(shifts) - min(shifts) < 7


def _widening(finding: DiffFinding) -> float:
    return finding.found[0].width - finding.expected[0].width


def _is_inside(inner: DiffFinding, outer: DiffFinding) -> bool:
    sides = ((inner.expected, outer.expected[0]), (inner.found, outer.found[0]))
    return any(frame.holds(box) and box != frame for boxes, frame in sides for box in boxes)


def drop_pushed(inquiry: Inquiry, live: Sequence[Region]) -> None:
    """Drawings in the row or column of something that came, went or grew have only been pushed or stretched."""
    drawn = [one for one in inquiry.findings if one.cause and one.detail.key in (_MOVED, _SIZE)]
    for finding in sorted(drawn, key=lambda finding: (finding.kind is DifferenceKind.SIZE, _change(finding))):
        (expected,), (found,) = finding.expected, finding.found
        across = abs(expected.width - found.width) + abs(expected.x - found.x)
        sideways = across > abs(expected.height - found.height) + abs(expected.y - found.y)
        causes = [
            cause
            for cause in inquiry.findings
            if cause.pushes
            and cause.cause != finding.cause
            and not (cause.cause and cause.detail.key == _MOVED and cause.kind is DifferenceKind.MOVED)
        ]
        commons = [box.within(expected) for cause in causes for box in cause.expected]
        commons += [box.within(found) for cause in causes for box in cause.found]
        in_row = sideways or finding.kind is DifferenceKind.SIZE
        pushed = any(common.height > 0 if in_row else common.width > 0 and common.height > -200 for common in commons)
        by_live = (
            region.may_push(expected, sideways, not sideways)
            for region in live
            if not in_row or region.expected.within(expected).height > 0
        )
        if pushed or any(by_live):
            inquiry.findings.remove(finding)


def _change(finding: DiffFinding) -> float:
    one, other = finding.expected[0], finding.found[0]
    return abs(one.width - other.width) + abs(one.height - other.height)


def drop_traces(inquiry: Inquiry) -> None:
    """What came, went or moved also hides or bares the borders, shadows and ground around it."""
    whole = [
        one
        for one in inquiry.findings
        if not one.is_trace and one.kind not in (DifferenceKind.COLOR, DifferenceKind.TEXT)
    ]
    boxes = [box for one in whole for box in (*one.expected, *one.found)]
    boxes += [
        around((*one.expected, *one.found)) for one in whole if one.kind in (DifferenceKind.BROKEN, DifferenceKind.SIZE)
    ]
    for finding in [one for one in inquiry.findings if one.is_trace]:
        own = (finding.expected or finding.found)[0]
        if any(own.share_in(box.grown(min(16 + box.height / 8, 60))) > 0.7 for box in boxes):
            inquiry.findings.remove(finding)
