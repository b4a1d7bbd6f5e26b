"""How far things have shifted, and which shifts are more than drift.

A text is in place if it is where the mockup has it, or has shifted as a neighbour that is in place has. So drift may
add up down a page, while a step between neighbours is a move.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from truepass.pages.color import Floats
from truepass.pages.geometry import Box, around
from truepass.pages.matching import Pair, distances_to

TOLERANCE = 6.5
LARGEST_GLOBAL_OFFSET = 16
"""Up to here a shift of the whole page is a frame around it. Beyond, it has moved."""

_NEIGHBOURS = 8
_REFLOW_REACH = 400

Offset = tuple[int, int]


class Shift(NamedTuple):
    """Texts that moved together, and how far beyond the drift around them."""

    pairs: list[Pair]
    dx: float
    dy: float

    @property
    def expected(self) -> Box:
        return around(pair.mockup.box for pair in self.pairs)

    @property
    def found(self) -> Box:
        return around(pair.page.box for pair in self.pairs)


class Drift:
    """Where a place on one side may lie on the other, going by the texts around it."""

    def __init__(self, pairs: Sequence[Pair], *, from_page: bool = False) -> None:
        self._sign = -1 if from_page else 1
        self._pairs = pairs
        self._boxes = np.array([(pair.page if from_page else pair.mockup).box for pair in pairs]).reshape(-1, 4)
        self._grown = [index for index, pair in enumerate(pairs) if abs(pair.growth) > 3]

    def likeliest(self, box: Box) -> Offset:
        return self.offsets(box)[0]

    def carried(self, box: Box) -> Box:
        return box.shifted(*self.likeliest(box))

    def stretched(self, box: Box) -> Box:
        """The place of a box whose height may differ: its top goes with the text above, its bottom with that below."""
        order = np.argsort(distances_to(box, self._boxes))
        above = [self._pairs[index] for index in order if self._boxes[index, 3] <= box.top + 4][:1]
        below = [self._pairs[index] for index in order if self._boxes[index, 1] >= box.bottom - 4][:1]
        dx, dy = self.likeliest(box)
        if box.height < 40:
            return box.shifted(dx, dy)
        top = box.top + ((above[0].dy + above[0].growth) * self._sign if above else 0)
        bottom = box.bottom + (below[0].dy * self._sign if below else dy)
        return Box(box.left + dx, top, box.right + dx, max(bottom, top + 1))

    def offsets(self, box: Box) -> list[Offset]:
        """The likeliest first."""
        apart = distances_to(box, self._boxes)
        order = np.argsort(apart)
        above, below = order[self._boxes[order, 3] <= box.y], order[self._boxes[order, 1] >= box.y]
        reflowed = [index for index in self._grown if apart[index] < _REFLOW_REACH]
        dxs: list[float] = []
        dys: list[float] = []
        for index in (*order[:_NEIGHBOURS], *above[:2], *below[:2], *reflowed):
            pair, (_left, top, _right, bottom) = self._pairs[index], self._boxes[index]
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


def _distinct(values: Sequence[float], most: int) -> list[int]:
    kept: list[int] = []
    for value in values:
        if all(abs(value - other) > 1.5 for other in kept):
            kept.append(round(value))
    return kept[:most]


def find_shifts(pairs: Sequence[Pair], tolerance: float = TOLERANCE) -> list[Shift]:
    """The pairs that are out of place, in groups. `pairs` is in reading order."""
    if not pairs:
        return []
    layout = _Layout(pairs, tolerance)
    start_x, start_y = (value if abs(value) <= LARGEST_GLOBAL_OFFSET else 0 for value in _global_offset(pairs))
    steady_x = layout.spread(layout.near_x(0) | layout.near_x(start_x), layout.links_x)
    steady_y = layout.spread(layout.near_y(0) | layout.near_y(start_y), layout.links_y)
    steady = [pair for pair, stays in zip(pairs, steady_x & steady_y, strict=True) if stays]
    drift, shifts = Drift(steady), []
    left = ~(steady_x & steady_y)
    while left.any():
        first = int(left.argmax())
        pair = pairs[first]
        seed = np.arange(len(pairs)) == first
        alike_x = steady_x if steady_x[first] else layout.spread(seed | layout.near_x(pair.dx), layout.links_x)
        alike_y = steady_y if steady_y[first] else layout.spread(seed | layout.near_y(pair.dy), layout.links_y)
        members = left & alike_x & alike_y
        left &= ~members
        dx, dy = drift.likeliest(pair.mockup.box)
        group = [pairs[int(index)] for index in np.flatnonzero(members)]
        shifts.append(Shift(group, 0 if steady_x[first] else pair.dx - dx, 0 if steady_y[first] else pair.dy - dy))
    return shifts


def _global_offset(pairs: Sequence[Pair]) -> tuple[float, float]:
    """What the first text shares with most others. If only those below it have shifted, they have moved."""
    dx, dy = np.median([(pair.dx, pair.dy) for pair in pairs], axis=0)
    first = pairs[0]
    return float(dx) if abs(first.dx - dx) <= 3 else 0, first.dy if abs(first.dy) <= abs(dy) + 3 else 0


_Flags = np.typing.NDArray[np.bool_]


class _Layout:
    def __init__(self, pairs: Sequence[Pair], tolerance: float) -> None:
        self.tolerance = tolerance
        self.boxes = np.array([pair.mockup.box for pair in pairs])
        self.dxs = np.array([pair.dxs for pair in pairs])
        self.dy = np.array([pair.dy for pair in pairs])
        self.growth = np.array([pair.growth for pair in pairs])
        self.rewrapped = np.array([len(pair.mockup.lines) != len(pair.page.lines) for pair in pairs])
        self.widening = np.array([abs(pair.dxs[2] - pair.dxs[0]) if pair.single else 0 for pair in pairs])
        # A wider or narrower text pushes all that shares its row.
        self.slack = np.array([self.widening[self._row(index)].sum() for index in range(len(pairs))]) - self.widening

    def near_x(self, dx: float) -> _Flags:
        return np.asarray(np.abs(self.dxs - dx).min(axis=1) <= self.tolerance + self.slack)

    def near_y(self, dy: float) -> _Flags:
        """Like a text's left edge, centre or right edge, its top, middle or bottom may be what is aligned."""
        growth = np.where(self.rewrapped, self.growth, 0)
        return np.asarray(np.min([np.abs(self.dy + growth * part - dy) for part in (0, 0.5)], axis=0) <= self.tolerance)

    def links_x(self, index: int) -> _Flags:
        """The texts that have shifted sideways as this one has, or as it pushes them."""
        apart, in_row = distances_to(Box(*self.boxes[index]), self.boxes), self._row(index)
        together = np.abs(self.dxs - self.dxs[index]).min(axis=1) <= self.tolerance * 0.6
        in_column = (self.boxes[:, 0] < self.boxes[index, 2]) & (self.boxes[:, 2] > self.boxes[index, 0])
        after = self.boxes[:, 0] >= self.boxes[index, 0]
        pushed = np.where(after, self.dxs[:, 0] - self.dxs[index, 2], self.dxs[:, 2] - self.dxs[index, 0])
        return np.asarray((in_column & together & (apart < 80)) | (in_row & (np.abs(pushed) <= self.tolerance * 0.8)))

    def links_y(self, index: int) -> _Flags:
        """The neighbours that have shifted up or down as this one has, allowing for text that wraps differently."""
        top, bottom = self.boxes[index, 1], self.boxes[index, 3]
        below = self.boxes[:, 1] >= bottom - 2
        above = self.boxes[:, 3] <= top + 2
        gap: Floats = np.maximum(np.maximum(self.boxes[:, 1] - bottom, top - self.boxes[:, 3]), 0)
        reach = max((gap[side].min() for side in (above, below) if side.any()), default=0) + 80
        step = self.dy + np.where(above, self.growth, 0) - self.dy[index] - np.where(below, self.growth[index], 0)
        allowed = self.tolerance + np.minimum(gap * 0.015, self.tolerance)
        linked = np.abs(step) <= allowed
        for grown in np.flatnonzero(self.rewrapped & (gap < _REFLOW_REACH))[:12]:
            for part in (1, 0.5):
                linked |= np.abs(np.abs(step) - abs(self.growth[grown]) * part) <= self.tolerance
        return np.asarray(linked & (gap <= reach))

    def spread(self, seeds: _Flags, links: Callable[[int], _Flags]) -> _Flags:
        reached, queue = seeds.copy(), list(np.flatnonzero(seeds))
        while queue and not reached.all():
            new = links(int(queue.pop())) & ~reached
            reached |= new
            queue += list(np.flatnonzero(new))
        return reached

    def _row(self, index: int) -> _Flags:
        return np.asarray((self.boxes[:, 1] < self.boxes[index, 3] - 2) & (self.boxes[:, 3] > self.boxes[index, 1] + 2))
