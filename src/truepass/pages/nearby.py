"""Finding the boxes near a place without looking at all of them. Pages grow downwards, so only heights are indexed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Floats
from truepass.pages.geometry import Box

Numbers = NDArray[np.intp]

_Item = TypeVar("_Item")
_FIRST_REACH = 96


def distances_to(box: Box, boxes: Floats) -> Floats:
    """Gaps between boxes, counting less along a row, where things belong together over a longer distance."""
    across = np.maximum(np.maximum(boxes[:, 0] - box.right, box.left - boxes[:, 2]), 0)
    down = np.maximum(np.maximum(boxes[:, 1] - box.bottom, box.top - boxes[:, 3]), 0)
    level = np.abs(boxes[:, 1] + boxes[:, 3] - box.top - box.bottom) < 5
    return np.asarray(across * np.where(level & (box.height < 40), 0.08, 0.25) + down)


class Nearby(Generic[_Item]):
    """Answers keep the order in which the items were given."""

    def __init__(self, items: Iterable[_Item], box_of: Callable[[_Item], Box]) -> None:
        self.items = list(items)
        boxes = [box_of(item) for item in self.items]
        self.boxes: Floats = np.array(boxes, float).reshape(-1, 4)
        # Boxes of about one height share a list, so that a tall one does not widen the search for all.
        classes: dict[int, list[tuple[float, float, int]]] = {}
        for number, (_left, top, _right, bottom) in enumerate(boxes):
            entry = (top, bottom, number) if top <= bottom else (bottom, top, number)
            classes.setdefault((int(abs(bottom - top)) >> 4).bit_length() // 2, []).append(entry)
        self._classes = [
            (max(bottom - top for top, bottom, _ in entries) + 1, [top for top, _, _ in entries], entries)
            for entries in map(sorted, classes.values())
        ]

    def at(self, box: Box, reach: float = 0) -> list[_Item]:
        """The items that share a row of pixels with the box, or lie within `reach` above or below it."""
        return [self.items[number] for number in self._at(box, reach)]

    def numbers_at(self, box: Box, reach: float = 0) -> Numbers:
        return np.array(self._at(box, reach), np.intp)

    def widening(self, box: Box, reach: float = _FIRST_REACH) -> Iterator[tuple[Numbers, float]]:
        """What lies within an ever longer reach, with that reach. The last is everything, and infinite."""
        while len(numbers := self.numbers_at(box, reach)) < len(self.items):
            yield numbers, reach
            reach *= 4
        yield numbers, np.inf

    def nearest(
        self, box: Box, count: int, measure: Callable[[Box, Floats], Floats] = distances_to
    ) -> tuple[Numbers, Floats]:
        """With their distances, the least first. A measure is never less than the vertical gap; infinite leaves out."""
        for numbers, reach in self.widening(box):
            apart = measure(box, self.boxes[numbers])
            if np.count_nonzero(apart <= reach) >= count:
                break
        order = np.argsort(apart, kind="stable")[:count]
        order = order[np.isfinite(apart[order])]
        return numbers[order], apart[order]

    def _at(self, box: Box, reach: float) -> list[int]:
        first, last = min(box.top, box.bottom) - reach, max(box.top, box.bottom) + reach
        return sorted(
            [
                number
                for tallest, tops, entries in self._classes
                for _top, bottom, number in entries[bisect_left(tops, first - tallest) : bisect_right(tops, last)]
                if bottom >= first
            ]
        )


def of_boxes(boxes: Iterable[Box]) -> Nearby[Box]:
    return Nearby(boxes, lambda box: box)
