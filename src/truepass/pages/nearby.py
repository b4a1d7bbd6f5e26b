"""Finding the boxes near a place without looking at all of them. Pages grow downwards, so only heights are indexed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Floats
from truepass.pages.geometry import Box

Indices = NDArray[np.intp]

_Item = TypeVar("_Item")
FIRST_REACH = 96
ONE_LINE = 40
"""A box lower than this is taken to hold one line of text."""


def distances_to(box: Box, boxes: Floats) -> Floats:
    """Return the gap from a box to each of the others.

    A sideways gap counts for a quarter, and for less still between things on one line: a label and its value belong
    together over a longer distance than two rows do.
    """
    across = np.maximum(np.maximum(boxes[:, 0] - box.right, box.left - boxes[:, 2]), 0)
    down = np.maximum(np.maximum(boxes[:, 1] - box.bottom, box.top - boxes[:, 3]), 0)
    is_level = np.abs(boxes[:, 1] + boxes[:, 3] - box.top - box.bottom) < 5
    return np.asarray(across * np.where(is_level & (box.height < ONE_LINE), 0.08, 0.25) + down)


class _HeightClass(NamedTuple):
    """Boxes of about one height, sorted by their tops."""

    tallest: float
    tops: list[float]
    entries: list[tuple[float, float, int]]
    """Each box's top, bottom and index."""


class Nearby(Generic[_Item]):
    """An index of items by their boxes. Unless a method sorts them, it returns items in the order given."""

    def __init__(self, items: Iterable[_Item], box_of: Callable[[_Item], Box]) -> None:
        self.items = list(items)
        boxes = [box_of(item) for item in self.items]
        self.boxes: Floats = np.array(boxes, float).reshape(-1, 4)
        # Boxes of about one height share a list, so that a tall one does not widen the search for all.
        classes: dict[int, list[tuple[float, float, int]]] = {}
        for index, (_left, top, _right, bottom) in enumerate(boxes):
            entry = (top, bottom, index) if top <= bottom else (bottom, top, index)
            # The classes end at 32, 128, 512 px and so on.
            classes.setdefault((int(abs(bottom - top)) >> 4).bit_length() // 2, []).append(entry)
        self._classes = [
            _HeightClass(max(bottom - top for top, bottom, _ in entries) + 1, [top for top, _, _ in entries], entries)
            for entries in map(sorted, classes.values())
        ]

    def at(self, box: Box, reach: float = 0) -> list[_Item]:
        """Return the items that share a row of pixels with the box, or lie within `reach` above or below it."""
        return [self.items[index] for index in self._at(box, reach)]

    def indices_at(self, box: Box, reach: float = 0) -> Indices:
        return np.array(self._at(box, reach), np.intp)

    def widening(self, box: Box, reach: float = FIRST_REACH) -> Iterator[tuple[Indices, float]]:
        """Yield the items within an ever longer reach, with that reach. The last reach is infinite."""
        while len(indices := self.indices_at(box, reach)) < len(self.items):
            yield indices, reach
            reach *= 4
        yield indices, np.inf

    def nearest(
        self, box: Box, count: int, measure: Callable[[Box, Floats], Floats] = distances_to
    ) -> tuple[Indices, Floats]:
        """Return the indices of the `count` nearest items and their distances, the least first.

        `measure` must never give less than the vertical gap. It leaves an item out by giving infinity.
        """
        for indices, reach in self.widening(box):
            apart = measure(box, self.boxes[indices])
            if np.count_nonzero(apart <= reach) >= count:
                break
        order = np.argsort(apart, kind="stable")[:count]
        order = order[np.isfinite(apart[order])]
        return indices[order], apart[order]

    def _at(self, box: Box, reach: float) -> list[int]:
        first, last = min(box.top, box.bottom) - reach, max(box.top, box.bottom) + reach
        return sorted(
            [
                index
                for tallest, tops, entries in self._classes
                for _top, bottom, index in entries[bisect_left(tops, first - tallest) : bisect_right(tops, last)]
                if bottom >= first
            ]
        )


def of_boxes(boxes: Iterable[Box]) -> Nearby[Box]:
    return Nearby(boxes, lambda box: box)
