"""How far things have shifted, and which shifts are more than drift.

A text is in place if it is where the mockup has it, or has shifted as a neighbour that is in place has. So drift may
add up down a page, while a step between neighbours is a move.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from truepass.pages.color import Floats
from truepass.pages.diff.matching import TextPair
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby, Numbers, distances_to

TOLERANCE = 6.5
LARGEST_GLOBAL_OFFSET = 16
"""Up to here a shift of the whole page is a frame around it. Beyond, it has moved."""

_NEIGHBOURS = 8
_REFLOW_REACH = 400

Offset = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Shift:
    """Texts that moved together, and how far beyond the drift around them."""

    pairs: list[TextPair]
    dx: float
    dy: float

    @cached_property
    def expected(self) -> Box:
        return around(pair.mockup.box for pair in self.pairs)

    @cached_property
    def found(self) -> Box:
        return around(pair.page.box for pair in self.pairs)


class Drift:
    """Where a place on one side may lie on the other, going by the texts around it."""

    def __init__(self, pairs: Sequence[TextPair], *, from_page: bool = False) -> None:
        self._sign = -1 if from_page else 1
        self._pairs = pairs
        self._nearby = Nearby(pairs, lambda pair: (pair.page if from_page else pair.mockup).box)
        self._boxes = self._nearby.boxes
        self._is_grown = np.array([abs(pair.growth) > 3 for pair in pairs], bool)
        self._first_reach = _REFLOW_REACH if self._is_grown.any() else 96
        self._tops, self._bottoms = np.sort(self._boxes[:, 1]), np.sort(self._boxes[:, 3])

    def likeliest(self, box: Box) -> Offset:
        return self.offsets(box)[0]

    def carried(self, box: Box) -> Box:
        return box.shifted(*self.likeliest(box))

    def stretched(self, box: Box) -> Box:
        """The place of a box whose height may differ: its top goes with the text above, its bottom with that below."""
        _order, _apart, over, under = self._around(box, box.top + 4, box.bottom - 4)
        above, below = ([self._pairs[index] for index in side[:1]] for side in (over, under))
        dx, dy = self.likeliest(box)
        if box.height < 40:
            return box.shifted(dx, dy)
        top = box.top + ((above[0].dy + above[0].growth) * self._sign if above else 0)
        bottom = box.bottom + (below[0].dy * self._sign if below else dy)
        return Box(box.left + dx, top, box.right + dx, max(bottom, top + 1))

    def offsets(self, box: Box) -> list[Offset]:
        """The likeliest first."""
        order, apart, above, below = self._around(box, box.y, box.y)
        reflowed = sorted(order[self._is_grown[order] & (apart < _REFLOW_REACH)].tolist())
        dxs: list[float] = []
        dys: list[float] = []
        for index in (*order[:_NEIGHBOURS], *above[:2], *below[:2], *reflowed):
            pair, (_left, top, _right, bottom) = self._pairs[index], self._boxes[index].tolist()
            dys += [pair.dy + pair.growth, pair.dy] if bottom <= box.y else [pair.dy, pair.dy + pair.growth]
            dxs.append(pair.dx)
            if pair.single and top - 32 < box.bottom and bottom + 32 > box.top:
                dxs += pair.dxs
        if reflowed and dys:
            # What is centred beside a text that grew moves by half as much.
            dys += [dys[0] + self._pairs[index].growth * half for index in reflowed[:2] for half in (0.5, -0.5)]
        if not len(above) or not len(below):
            dys.append(0)
        across, down = _distinct([*dxs, 0], 8), _distinct(dys, 8)
        return [(dx * self._sign, dy * self._sign) for dx in across for dy in down]

    def _around(self, box: Box, top: float, bottom: float) -> tuple[Numbers, Floats, Numbers, Numbers]:
        """Enough texts, the nearest first: all with their distances, those above `top`, and those below `bottom`."""
        over = min(int(self._bottoms.searchsorted(top, "right")), 2)
        under = min(len(self._tops) - int(self._tops.searchsorted(bottom)), 2)
        for numbers, reach in self._nearby.widening(box, self._first_reach):
            apart = distances_to(box, self._boxes[numbers])
            ranks = np.argsort(apart, kind="stable")[: np.count_nonzero(apart <= reach)]
            order = numbers[ranks]
            above, below = order[self._boxes[order, 3] <= top], order[self._boxes[order, 1] >= bottom]
            if len(order) >= _NEIGHBOURS and len(above) >= over and len(below) >= under:
                break
        return order, apart[ranks], above, below


def _distinct(values: Sequence[float], most: int) -> list[int]:
    kept: list[int] = []
    for value in values:
        if all(abs(value - other) > 1.5 for other in kept):
            kept.append(round(value))
    return kept[:most]


def find_shifts(pairs: Sequence[TextPair]) -> list[Shift]:
    """The pairs that are out of place, in groups. `pairs` is in reading order."""
    if not pairs:
        return []
    layout = _Layout(pairs)
    start_x, start_y = (value if abs(value) <= LARGEST_GLOBAL_OFFSET else 0 for value in _global_offset(pairs))
    steady_x, steady_y = layout.like_x(0, start_x), layout.like_y(0, start_y)
    steady = [pair for pair, stays in zip(pairs, steady_x & steady_y, strict=True) if stays]
    drift, shifts = Drift(steady), []
    left = ~(steady_x & steady_y)
    while left.any():
        first = int(left.argmax())
        pair = pairs[first]
        alike_x = steady_x if steady_x[first] else layout.like_x(pair.dx)
        alike_y = steady_y if steady_y[first] else layout.like_y(pair.dy)
        members = left & alike_x & alike_y
        left &= ~members
        dx, dy = drift.likeliest(pair.mockup.box)
        group = [pairs[int(index)] for index in np.flatnonzero(members)]
        shifts.append(Shift(group, 0 if steady_x[first] else pair.dx - dx, 0 if steady_y[first] else pair.dy - dy))
    return shifts


def _global_offset(pairs: Sequence[TextPair]) -> tuple[float, float]:
    """What the first text shares with most others. If only those below it have shifted, they have moved."""
    dx, dy = np.median([(pair.dx, pair.dy) for pair in pairs], axis=0)
    first = pairs[0]
    return float(dx) if abs(first.dx - dx) <= 3 else 0, first.dy if abs(first.dy) <= abs(dy) + 3 else 0


_Flags = np.typing.NDArray[np.bool_]


class _Layout:
    def __init__(self, pairs: Sequence[TextPair]) -> None:
        self._nearby = Nearby(pairs, lambda pair: pair.mockup.box)
        self._dxs = np.array([pair.dxs for pair in pairs])
        self._dy = np.array([pair.dy for pair in pairs])
        self._growth = np.array([pair.growth for pair in pairs])
        self._rewrapped = np.array([len(pair.mockup.lines) != len(pair.page.lines) for pair in pairs])
        # A wider or narrower text pushes all that shares its row.
        widening = np.array([abs(pair.dxs[2] - pair.dxs[0]) if pair.single else 0 for pair in pairs])
        self._slack = -widening.astype(float)
        for index in np.flatnonzero(widening).tolist():
            near = self._nearby.numbers_at(box := pairs[index].mockup.box)
            self._slack[near[_in_row(box, self._nearby.boxes[near])]] += widening[index]
        self.like_x, self.like_y = cache(self._like_x), cache(self._like_y)
        self._links = cache(self._links_x), cache(self._links_y)

    def _like_x(self, *shifts: float) -> _Flags:
        """The texts that have shifted sideways by one of these, and all that are linked to them."""
        misses = np.min([np.abs(self._dxs - dx).min(axis=1) for dx in shifts], axis=0)
        return _spread(misses <= TOLERANCE + self._slack, self._links[0])

    def _like_y(self, *shifts: float) -> _Flags:
        """Like a text's left edge, centre or right edge, its top, middle or bottom may be what is aligned."""
        growth = np.where(self._rewrapped, self._growth, 0)
        misses = np.min([np.abs(self._dy + growth * part - dy) for part in (0, 0.5) for dy in shifts], axis=0)
        return _spread(misses <= TOLERANCE, self._links[1])

    def _links_x(self, index: int) -> Numbers:
        """The texts that have shifted sideways as this one has, or as it pushes them."""
        box, own = self._nearby.items[index].mockup.box, self._dxs[index]
        near = self._nearby.numbers_at(box, 80)
        boxes, dxs = self._nearby.boxes[near], self._dxs[near]
        together = np.abs(dxs - own).min(axis=1) <= TOLERANCE * 0.6
        in_column = (boxes[:, 0] < box.right) & (boxes[:, 2] > box.left) & (distances_to(box, boxes) < 80)
        pushed = np.where(boxes[:, 0] >= box.left, dxs[:, 0] - own[2], dxs[:, 2] - own[0])
        return np.asarray(near[(in_column & together) | (_in_row(box, boxes) & (np.abs(pushed) <= TOLERANCE * 0.8))])

    def _links_y(self, index: int) -> Numbers:
        """The neighbours that have shifted up or down as this one has, allowing for text that wraps differently."""
        box = self._nearby.items[index].mockup.box
        for near, looked in self._nearby.widening(box, _REFLOW_REACH):
            tops, bottoms = self._nearby.boxes[near, 1], self._nearby.boxes[near, 3]
            above, below = bottoms <= box.top + 2, tops >= box.bottom - 2
            gap: Floats = np.maximum(np.maximum(tops - box.bottom, box.top - bottoms), 0)
            reach = max((gap[side].min() for side in (above, below) if side.any()), default=0) + 80
            if above.any() and below.any() and reach <= looked:
                break
        dy, growth = self._dy[near], self._growth[near]
        step = dy + np.where(above, growth, 0) - self._dy[index] - np.where(below, self._growth[index], 0)
        linked = np.abs(step) <= TOLERANCE + np.minimum(gap * 0.015, TOLERANCE)
        for grown in growth[self._rewrapped[near] & (gap < _REFLOW_REACH)][:12]:
            for part in (1, 0.5):
                linked |= np.abs(np.abs(step) - abs(grown) * part) <= TOLERANCE
        return np.asarray(near[linked & (gap <= reach)])


def _spread(reached: _Flags, links: Callable[[int], Numbers]) -> _Flags:
    queue = np.flatnonzero(reached).tolist()
    left = len(reached) - len(queue)
    while queue and left:
        linked = links(queue.pop())
        new = linked[~reached[linked]]
        reached[new] = True
        queue += new.tolist()
        left -= len(new)
    return reached


def _in_row(box: Box, boxes: Floats) -> _Flags:
    return np.asarray((boxes[:, 1] < box.bottom - 2) & (boxes[:, 3] > box.top + 2))
