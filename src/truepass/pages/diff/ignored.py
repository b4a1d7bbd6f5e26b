"""Ignored regions. What is in one may be anything, of any size, but it excuses nothing beyond what it pushes."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.pages.diff.drift import TOLERANCE, Drift
from truepass.pages.diff.matching import TextPair
from truepass.pages.geometry import Box
from truepass.pages.nearby import Nearby, of_boxes
from truepass.pages.screen import Screen, Text, gradient

_ONE_LINE = 40


class Region(NamedTuple):
    expected: Box
    found: Box

    def may_push(self, moved: Box, dx: float, dy: float) -> bool:
        """Whether a box of the mockup lies in the region's row, or after it, as the shift requires."""
        own = self.expected
        in_row = moved.within(own).height > -TOLERANCE and moved.height < own.height + _ONE_LINE * 2
        return (not dx or in_row) and (not dy or moved.top > own.top - TOLERANCE)


def find_regions(mockup: Screen, page: Screen, pairs: Sequence[TextPair]) -> list[Region]:
    """Each ignored element with its place on the other side, where the selector may well match nothing."""
    if not mockup.ignored and not page.ignored:
        return []
    forth, back = Drift(pairs), Drift(pairs, from_page=True)
    regions = [Region(back.stretched(box), box) for box in _outermost(page.ignored)]
    return regions + [Region(box, forth.stretched(box)) for box in _outermost(mockup.ignored)]


def outside(
    texts: Sequence[Text], boxes: Sequence[Box], screen: Screen, other: Screen, theirs: Sequence[Box]
) -> list[Text]:
    """The texts of a screen that none of its regions' boxes takes in. `theirs` are the same regions on the other."""
    nearby, taken = Nearby(texts, lambda text: text.box), set[Text]()
    for box, there in zip(boxes, theirs, strict=True):
        inside = [text for text in nearby.at(box, 6) if text not in taken and text.box.share_in(box.grown(6)) > 0.3]
        if len(inside) > 1 and there.height < _ONE_LINE and _is_plain(other, there):
            # A plain label that has slid into the place of a lost button does not stand for both.
            main = max(inside, key=lambda text: text.box.within(box).area)
            inside = [text for text in inside if _frames(text, screen) == _frames(main, screen)]
        taken.update(inside)
    return [text for text in texts if text not in taken]


def _outermost(boxes: Sequence[Box]) -> list[Box]:
    unique = of_boxes(dict.fromkeys(boxes))
    return [box for box in unique.items if not any(other != box and other.holds(box, 0) for other in unique.at(box))]


def _is_plain(screen: Screen, box: Box) -> bool:
    pixels = screen.bare[box.pixels]
    return bool(pixels.size and gradient(pixels).max() < 4)


def _frames(text: Text, screen: Screen) -> int:
    return sum(shape.box.holds(text.box) for shape in screen.nearby.at(text.box, 2))
