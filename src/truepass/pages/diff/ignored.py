"""Ignored regions. What is in one may be anything, of any size, but it excuses nothing beyond what it pushes."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.pages.diff.matching import TextPair
from truepass.pages.diff.offsets import OffsetMap
from truepass.pages.diff.shifts import TOLERANCE
from truepass.pages.geometry import Box
from truepass.pages.images import gradient
from truepass.pages.nearby import ONE_LINE, Nearby, of_boxes
from truepass.pages.screen import Screen, Text

_MARGIN = 6
_LEAST_SHARE = 0.3
"""A text with more than this share of its area in a region is ignored."""


class IgnoredRegion(NamedTuple):
    """Where an ignored element lies in the mockup and in the page."""

    expected: Box
    found: Box

    def may_push(self, moved: Box, *, sideways: bool, vertically: bool) -> bool:
        """Whether the region could have moved a box of the mockup: sideways in its row, or vertically after it."""
        own = self.expected
        in_row = moved.within(own).height > -TOLERANCE and moved.height < own.height + ONE_LINE * 2
        is_after = moved.top > own.top - TOLERANCE
        return (in_row or not sideways) and (is_after or not vertically)


def find_regions(mockup: Screen, page: Screen, pairs: Sequence[TextPair]) -> list[IgnoredRegion]:
    """Return each ignored element with its place on the other side, where the selector may well match nothing."""
    if not mockup.ignored and not page.ignored:
        return []
    to_page, to_mockup = OffsetMap(pairs), OffsetMap(pairs, from_page=True)
    regions = [IgnoredRegion(to_mockup.stretched(box), box) for box in _outermost(page.ignored)]
    return regions + [IgnoredRegion(box, to_page.stretched(box)) for box in _outermost(mockup.ignored)]


def outside(
    texts: Sequence[Text], boxes: Sequence[Box], screen: Screen, other: Screen, theirs: Sequence[Box]
) -> list[Text]:
    """Return the texts of `screen` outside the ignored `boxes`. `theirs` are the same regions on `other`."""
    nearby, taken = Nearby(texts, lambda text: text.box), set[Text]()
    for box, there in zip(boxes, theirs, strict=True):
        near = (text for text in nearby.at(box, _MARGIN) if text not in taken)
        inside = [text for text in near if text.box.share_in(box.grown(_MARGIN)) > _LEAST_SHARE]
        if len(inside) > 1 and there.height < ONE_LINE and _is_plain(other, there):
            # A plain label that has slid into the place of a lost button does not stand for both.
            main = max(inside, key=lambda text: text.box.within(box).area)
            inside = [text for text in inside if _count_frames(text, screen) == _count_frames(main, screen)]
        taken.update(inside)
    return [text for text in texts if text not in taken]


def _outermost(boxes: Sequence[Box]) -> list[Box]:
    unique = of_boxes(dict.fromkeys(boxes))
    return [box for box in unique.items if not any(other != box and other.holds(box, 0) for other in unique.at(box))]


def _is_plain(screen: Screen, box: Box) -> bool:
    pixels = screen.textless[box.pixels]
    return bool(pixels.size and gradient(pixels).max() < 4)


def _count_frames(text: Text, screen: Screen) -> int:
    """Return how many shapes lie around a text."""
    return sum(shape.box.holds(text.box) for shape in screen.nearby.at(text.box, 2))
