"""Texts out of place. A shift that another finding caused is a part of that finding, not a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from truepass.core.messages import say
from truepass.pages.diff.drift import TOLERANCE, Shift
from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.ignored import Region
from truepass.pages.diff.matching import TextPair
from truepass.pages.diff.naming import direction, several, shape_name, text_name
from truepass.pages.diff.shape_matching import ShapeSet, Twin
from truepass.pages.diff.shapes import has_other_size, resized
from truepass.pages.geometry import Box, around
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Shape

_MARGIN = 72
"""The most white space between a cause and what it pushes, beyond the push itself."""


@dataclass(eq=False)
class Move:
    shift: Shift
    expected: Box
    """With the shapes that moved along."""
    found: Box
    carrier: Shape | None
    """The mockup's shape around all of it, if that moved too."""


def find_moves(inquiry: Inquiry, shifts: Sequence[Shift]) -> list[Move]:
    numbers = {pair: number for number, pair in enumerate(inquiry.matching.pairs)}
    moves = []
    for shift in shifts:
        members = frozenset(numbers[pair] for pair in shift.pairs)
        ones = _carried(inquiry.mockup, members, shift.expected)
        others = [inquiry.twin[one] for one in ones if one in inquiry.twin]
        others += [other for other in _carried(inquiry.page, members, shift.found) if other not in inquiry.twin]
        carrier = next((one for one in ones if inquiry.mockup.held(one) == members and one in inquiry.twin), None)
        expected = around([shift.expected, *(one.box for one in ones)])
        moves.append(Move(shift, expected, around([shift.found, *(other.box for other in others)]), carrier))
    return moves


def _carried(side: ShapeSet, members: frozenset[int], box: Box) -> list[Shape]:
    small = (shape for shape in side.nearby.at(box, 2) if shape.box.area < side.screen.box.area * 0.7)
    return [shape for shape in small if side.held(shape) and side.held(shape) <= members]


def report_moves(inquiry: Inquiry, moves: Sequence[Move], live: Sequence[Region]) -> None:
    left = list(moves)
    for group in _exchanges(left):
        left = [move for move in left if move not in group]
        _report(inquiry, group, exchanged=True)
    pushed: list[Move] = []
    while left:
        causes = [finding for finding in inquiry.findings if finding.pushes]
        caused = [move for move in left if any(_pushes(cause, move) for cause in causes)]
        caused += [move for move in left if any(_is_pushed_by_live(region, move) for region in live)]
        caused += [move for move in left if any(_passes_on(other, move) for other in pushed)]
        if caused:
            pushed += caused
            left = [move for move in left if move not in caused]
        elif twin := _resized_cause(inquiry, left[0]):
            inquiry.findings.append(resized(inquiry, twin))
            pushed.append(left.pop(0))
        else:
            group = [left.pop(0)]
            while joining := [move for move in left if any(_touch(move, member) for member in group)]:
                group += joining
                left = [move for move in left if move not in joining]
            _report(inquiry, group, exchanged=False)


def _report(inquiry: Inquiry, group: list[Move], *, exchanged: bool) -> None:
    first = group[0]
    if exchanged:
        group = sorted(group, key=lambda move: len(move.shift.pairs)) if len(group) == 2 else group
        names = [text_name(move.shift.pairs[0].mockup) for move in group]
        ways = [direction(move.shift.dx, move.shift.dy) for move in group]
        detail = say("pages.detail.swapped", first=names[0], way=ways[0])
    else:
        names = [text_name(pair.mockup) for move in group for pair in move.shift.pairs]
        if len(group) == 1 and first.carrier and len(names) > 1:
            names = [shape_name(first.carrier, inquiry.mockup)]
        elif len(names) > 3:
            names = [say("pages.name.more", first=several(names[:1]), count=len(names) - 1)]
        detail = say("pages.detail.moved", way=direction(first.shift.dx, first.shift.dy))
    selector = (inquiry.twin[first.carrier] if first.carrier else first.shift.pairs[0].page).selector
    expected, found = [move.expected for move in group], [move.found for move in group]
    inquiry.findings.append(DiffFinding(DifferenceKind.MOVED, names, detail, expected, found, selector, pushes=True))


def _exchanges(moves: Sequence[Move]) -> Iterator[list[Move]]:
    """Groups that have passed each other."""
    left = list(moves)
    while left:
        group = [left.pop(0)]
        while crossing := [move for move in left if any(_crossed(move, member) for member in group)]:
            group += crossing
            left = [move for move in left if move not in crossing]
        if len(group) > 1:
            yield group


def _crossed(one: Move, other: Move) -> bool:
    if one.shift.dx * other.shift.dx + one.shift.dy * other.shift.dy >= 0:
        return False
    first, second = one.shift.pairs[0], other.shift.pairs[0]
    before = first.mockup.box.x - second.mockup.box.x, first.mockup.box.y - second.mockup.box.y
    after = first.page.box.x - second.page.box.x, first.page.box.y - second.page.box.y
    passed = before[0] * after[0] + before[1] * after[1] < 0
    return passed and min(one.expected.gap(other.found), other.expected.gap(one.found)) < _MARGIN


def _pushes(cause: DiffFinding, move: Move) -> bool:
    sides = ((cause.expected, move.expected), (cause.found, move.found))
    return any(_is_in_line(box, moved, move.shift) for boxes, moved in sides for box in boxes)


def _is_pushed_by_live(region: Region, move: Move) -> bool:
    shift = move.shift
    is_next = shift.expected.top - region.expected.bottom < abs(shift.dy) + _MARGIN * 2
    return region.may_push(shift.expected, shift.dx, shift.dy) and is_next


def _is_in_line(cause: Box, moved: Box, shift: Shift) -> bool:
    """Whether a box that came, went or changed its size is near enough, on the right axis, for this shift."""
    common = cause.within(moved)
    if shift.dx and common.height > -TOLERANCE:
        return -common.width <= abs(shift.dx) * 4 + _MARGIN or not shift.dy
    if not shift.dy:
        return False
    if shift.dx:
        # A cell of a grid has gone on to another row.
        return -common.height <= _MARGIN
    return -common.height <= abs(shift.dy) + _MARGIN and abs(shift.dy) <= cause.height * 3 + _MARGIN * 2


def _passes_on(pushed: Move, move: Move) -> bool:
    """In a grid or a row, each cell that is pushed pushes the next."""
    return bool(pushed.shift.dx) and _is_in_line(pushed.expected, move.expected, move.shift)


def _touch(one: Move, other: Move) -> bool:
    return around((one.expected, one.found)).gap(around((other.expected, other.found))) < _MARGIN


def _resized_cause(inquiry: Inquiry, move: Move) -> Twin | None:
    """The smallest shape that grew or shrank enough to have caused the shift, and not just because of it."""
    shift, first = move.shift, move.shift.pairs[0]
    for one in reversed(inquiry.mockup.shapes[1:]):
        if not (other := inquiry.twin.get(one)) or not has_other_size(inquiry, Twin(one, other)):
            continue
        wider, taller = other.box.width - one.box.width, other.box.height - one.box.height
        growth, push = (wider, shift.dx) if shift.dx and abs(wider) > TOLERANCE else (taller, shift.dy)
        if not push or not any(abs(abs(push) - abs(growth) * part) <= TOLERANCE for part in (1, 0.5)):
            continue
        held: list[TextPair] = [inquiry.matching.pairs[index] for index in inquiry.mockup.held(one)]
        # A card grows when a gap opens inside it. Then the gap is the fault.
        parted = push == shift.dy and first in held and any(pair not in shift.pairs for pair in held)
        if not parted and _is_in_line(one.box, move.expected, shift):
            return Twin(one, other)
    return None
