"""Broken layout that the mockup does not have: overlap, clipping and overflow."""

from collections.abc import Iterator

from truepass.core.messages import Message, say
from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.matching import TextPair
from truepass.pages.diff.naming import shape_name, text_name
from truepass.pages.diff.shape_matching import Twin
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby, of_boxes
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Shape, Sight, Text

_LEAST_OVERLAP = 5
_ENCLOSED = (DifferenceKind.MOVED, DifferenceKind.SIZE, DifferenceKind.EXTRA, DifferenceKind.MISSING)


def find_broken_texts(inquiry: Inquiry) -> None:
    """Add a finding for each text that is cut off, covered, written over, or sticks out of its box."""
    for pair in (*inquiry.matching.pairs, *inquiry.matching.unseen):
        if finding := _hidden(inquiry, pair) or _overflowing(inquiry, pair):
            inquiry.findings.append(finding)
    inquiry.findings += _collisions(inquiry)
    if finding := _too_wide(inquiry):
        inquiry.findings.append(finding)


def merge_breakage(inquiry: Inquiry) -> None:
    """A move or a growth that ends in an overlap is one fault, and the overlap is what matters."""
    twinned = (Twin(one, inquiry.twin[one]) for one in inquiry.mockup.shapes[1:] if one in inquiry.twin)
    twins = Nearby(twinned, lambda twin: twin.page.box)
    for finding in inquiry.findings:
        if finding.kind in (DifferenceKind.MOVED, DifferenceKind.SIZE) and (
            covered := _overlapped(inquiry, finding, twins)
        ):
            finding.kind, finding.cause = DifferenceKind.BROKEN, None
            finding.detail = say(
                "pages.detail.because", fault=say("pages.detail.overlaps", other=covered), cause=finding.detail
            )
    for broken in [finding for finding in inquiry.findings if finding.kind is DifferenceKind.BROKEN]:
        if broken not in inquiry.findings:
            continue
        for other in list(inquiry.findings):
            if other is broken or not (other.kind is DifferenceKind.BROKEN or other.kind in _ENCLOSED):
                continue
            sides = ((broken.found, other.found), (broken.expected, other.expected))
            touching = any(one.gap(two) < 0 for ones, twos in sides for one in ones for two in twos)
            if not touching or (other.kind is DifferenceKind.MISSING and len(other.names) > 1):
                continue
            if other.kind is DifferenceKind.BROKEN and other.detail.key == "pages.detail.because":
                continue
            inquiry.findings.remove(other)
            if (
                other.kind in (DifferenceKind.MOVED, DifferenceKind.SIZE)
                and broken.detail.key != "pages.detail.because"
            ):
                broken.detail = say("pages.detail.because", fault=broken.detail, cause=_with_name(other, broken))


def _with_name(cause: DiffFinding, broken: DiffFinding) -> Message:
    if cause.names[0] == broken.names[0]:
        return cause.detail
    return say("pages.line", element=cause.names[0], detail=cause.detail)


def _broken(pair: TextPair, detail: Message, cause: object = None) -> DiffFinding:
    name, page = text_name(pair.mockup), pair.page
    return DiffFinding(
        DifferenceKind.BROKEN, [name], detail, [pair.mockup.box], [page.box], page.selector, cause, pushes=True
    )


def _hidden(inquiry: Inquiry, pair: TextPair) -> DiffFinding | None:
    mockup, page = pair.mockup, pair.page
    if mockup.sight in (Sight.CLIPPED, Sight.COVERED) and page.shown > mockup.shown - 0.25:
        return None
    if page.sight is Sight.CLIPPED:
        return _broken(pair, say("pages.detail.clipped", percent=round(page.shown * 100)), "clipped")
    if page.sight is Sight.COVERED and page.cover:
        name, detail = shape_name(page.cover, inquiry.page), say("pages.detail.covers", other=text_name(mockup))
        return DiffFinding(
            DifferenceKind.BROKEN, [name], detail, [mockup.box], [page.cover.box], page.cover.selector, pushes=True
        )
    return None


def _letters(text: Text) -> list[Box]:
    return [line.grown(-1, min(text.size * 0.35 - line.height / 2, 0)) for line in text.lines]


def _overflowing(inquiry: Inquiry, pair: TextPair) -> DiffFinding | None:
    if pair.page.sight is not Sight.SEEN or pair.mockup.symbolic:
        return None
    is_unwrapped = len(pair.page.lines) < len(pair.mockup.lines)
    wider = pair.page.box.width - pair.mockup.box.width
    if pair.page.spills and not pair.mockup.spills and is_unwrapped and wider > pair.page.size * 2:
        return _broken(pair, say("pages.detail.overflows"), "overflows")
    holders = inquiry.mockup.holders(pair.mockup.box.grown(0, -pair.mockup.lines[0].height / 4))
    twin = next((inquiry.twin[shape] for shape in holders[:1] if shape in inquiry.twin), None)
    if not twin or twin.box.gap(pair.page.box) > -2 or all(twin.box.holds(band, 4) for band in _letters(pair.page)):
        return None
    finding = _broken(pair, say("pages.detail.overflows"), "overflows")
    finding.found.append(twin.box)
    return finding


def _collisions(inquiry: Inquiry) -> Iterator[DiffFinding]:
    pairs = [pair for pair in inquiry.matching.pairs if pair.page.sight is Sight.SEEN and not pair.page.symbolic]
    seen = [(pair.page, pair) for pair in pairs] + [(text, None) for text in inquiry.matching.extra]
    boxes = of_boxes(text.box for text, _pair in seen)
    for index, pair in enumerate(pairs):
        box = pair.page.box
        near = (at for at in boxes.numbers_at(box).tolist() if at > index and boxes.items[at].gap(box) < 0)
        for text, other in (seen[at] for at in near):
            if _collide(pair.page, text) and not (other and _collide(pair.mockup, other.mockup)):
                finding = _broken(pair, say("pages.detail.overlaps", other=text_name(text)), "overlaps")
                finding.found.append(text.box)
                yield finding


def _collide(one: Text, other: Text) -> bool:
    return any(band.gap(another) < -2 for band in _letters(one) for another in _letters(other))


def _too_wide(inquiry: Inquiry) -> DiffFinding | None:
    mockup, page = inquiry.mockup.screen, inquiry.page.screen
    if page.width <= max(mockup.width, page.viewport.width) + 8:
        return None
    edge = page.viewport.width
    at_edge = [shape for shape in inquiry.page.shapes[1:] if shape.box.right >= edge - 1]
    culprit = next((shape for shape in at_edge if inquiry.twin.get(shape, shape).box.right < edge - 1), None)
    detail = say("pages.detail.too_wide", found=round(page.width), expected=edge)
    shape = culprit or Shape(Box(edge - 12, 0, edge, page.viewport.height), "page")
    name = shape_name(shape, inquiry.page) if culprit else say("pages.role.page")
    return DiffFinding(DifferenceKind.BROKEN, [name], detail, [], [shape.box], shape.selector, pushes=True)


def _overlapped(inquiry: Inquiry, finding: DiffFinding, twins: Nearby[Twin]) -> Message | None:
    """The name of a shape that one of the finding's shapes now cuts across, and did not in the mockup."""
    for one, other in twins.at(around(finding.found), 2):
        if not any(box.holds(other.box) for box in finding.found):
            continue
        for neighbour, theirs in twins.at(other.box):
            inside = other.box.holds(theirs.box) or theirs.box.holds(other.box)
            if other.box.gap(theirs.box) < -_LEAST_OVERLAP and not inside and one.box.gap(neighbour.box) > -2:
                return shape_name(neighbour, inquiry.mockup)
    return None
