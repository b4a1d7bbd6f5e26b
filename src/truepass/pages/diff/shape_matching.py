"""Which shape of the page stands for which shape of the mockup.

Markup differs, so shapes only explain what pixels or texts have shown to differ. They raise no alarm themselves.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from truepass.pages.color import Color, Floats, Image, commonest, distance
from truepass.pages.diff.matching import TextPair
from truepass.pages.diff.offsets import OffsetMap
from truepass.pages.diff.pixels import Patch
from truepass.pages.geometry import Box
from truepass.pages.images import Mask, contrast, cut, extent, rim
from truepass.pages.nearby import Nearby, distances_to, of_boxes
from truepass.pages.screen import UNREAD, Screen, Shape, Text

_CANDIDATES = 12
_BACKGROUND_SHARE = 0.97
"""A shape that takes this share of the screen is its background."""
_MOSTLY_INSIDE = 0.7
_SAME_SIZE = 4
_SAME_LOOK, _SIMILAR_PICTURE = 4, 12
"""Bounds on what `_unlikeness` returns."""
_SOME_OVERLAP, _SAME_PLACE, _EXACT_PLACE = 0.1, 0.7, 0.8
"""The area that two boxes share, as a share of the area that they cover together."""


class ShapeSet:
    """The shapes of the mockup or of the page, with what the pixels say of them."""

    def __init__(self, screen: Screen, paired_texts: Sequence[Text]) -> None:
        """`paired_texts` are this side's texts of `Matching.pairs`, so that an index means one pair on both sides."""
        self.screen = screen
        self.background = Shape(screen.box, "background")
        inner = (shape for shape in screen.shapes if shape.box.area < screen.box.area * _BACKGROUND_SHARE)
        self.foreground = sorted(inner, key=lambda shape: -shape.box.area)
        self.shapes = [self.background, *self.foreground]
        """The largest first."""
        self.nearby = Nearby(self.shapes, lambda shape: shape.box)
        self._indices = {shape: index for index, shape in enumerate(self.shapes)}
        self._paired_boxes = of_boxes(text.tight_box for text in paired_texts)
        legible = (text for text in screen.texts if text.present and not text.symbolic and text.words != UNREAD)
        self._texts = Nearby(legible, lambda text: text.box)
        self.fill, self.held, self.thumbnail = cache(self._fill), cache(self._held), cache(self._thumbnail)

    @cached_property
    def _owners(self) -> np.typing.NDArray[np.int32]:
        """For each pixel, the index of the smallest shape that it lies on."""
        owners = np.zeros(self.screen.textless.shape[:2], np.int32)
        for index, shape in enumerate(self.shapes):
            owners[shape.box.grown(1).pixels] = index
        return owners

    def owner(self, patch: Patch) -> Shape:
        """Return the smallest shape that most of the patch lies on."""
        indices = cut(self._owners, patch.box)[patch.mask]  # type: ignore[arg-type]
        return self.shapes[int(np.bincount(indices).argmax())]

    def holders(self, box: Box) -> list[Shape]:
        """Return the shapes around a box, the smallest first, without those that another of them lies over."""
        near = reversed(self.nearby.at(box, 3))
        around = [shape for shape in near if shape.box.holds(box, 3) and shape is not self.background]
        return [shape for shape in around if not any(_lies_over(other, shape) for other in around)]

    def shapes_in(self, box: Box) -> list[Shape]:
        return [shape for shape in self.nearby.at(box) if box.holds(shape.box, 0) and shape is not self.background]

    def texts_in(self, box: Box) -> list[Text]:
        return [text for text in self._texts.at(box) if text.box.share_in(box) > _MOSTLY_INSIDE]

    def text_near(self, box: Box) -> Text | None:
        """Return the readable text nearest to a box, preferring one in its row."""
        for indices, reach in self._texts.widening(box):
            near = (self._texts.items[index] for index in indices)
            shown = (text for text in near if text.box.share_in(self.background.box) > _MOSTLY_INSIDE)
            nearest = min(shown, key=lambda text: _apart(text.box, box), default=None)
            if nearest and _apart(nearest.box, box) <= reach:
                break
        return nearest

    def drawing(self, shape: Shape) -> Box:
        """Return the part of a shape that differs from what surrounds it: an icon without its padding."""
        pixels = cut(self.screen.textless, shape.box.grown(1))
        background = commonest(rim(pixels))
        marks = contrast(self.screen.textless[shape.box.pixels], np.array(background, np.uint8)) > 24
        return extent(marks, shape.box) or shape.box

    def _fill(self, shape: Shape) -> Color:
        """Return the commonest colour of a shape where no smaller shape lies on it."""
        pixels = self.screen.textless[shape.box.pixels]
        step = 1 + int(min(shape.box.width, shape.box.height) // 40)
        own = self._owners[shape.box.pixels][::step, ::step] == self._indices[shape]
        return commonest(pixels[::step, ::step][own] if own.any() else pixels)

    def _held(self, shape: Shape) -> frozenset[int]:
        """Return the indices of the paired texts inside a shape."""
        held = self._paired_in(shape.box)
        if held:
            for other in self.nearby.at(shape.box):
                if _lies_over(other, shape) and other.box.gap(shape.box) < 0:
                    held -= self._paired_in(other.box)
        return held

    def _paired_in(self, box: Box) -> frozenset[int]:
        near = self._paired_boxes.indices_at(box, 2).tolist()
        return frozenset(index for index in near if box.holds(self._paired_boxes.items[index]))

    def _thumbnail(self, shape: Shape) -> Image:
        return np.asarray(
            cv2.resize(cut(self.screen.textless, shape.box), (8, 8), interpolation=cv2.INTER_AREA), np.uint8
        )


def _apart(one: Box, other: Box) -> float:
    common = one.within(other)
    return max(-common.width, 0) * 0.1 + max(-common.height, 0)


def _lies_over(top: Shape, under: Shape) -> bool:
    """Whether one shape hides a part of another, as a dialog does. A text on it is not in the card behind."""
    return top.solid and top.layer > under.layer and not under.box.holds(top.box) and not top.box.holds(under.box)


class ShapePair(NamedTuple):
    """A shape of the mockup and the shape that stands for it in the page."""

    mockup: Shape
    page: Shape

    @property
    def widening(self) -> float:
        return self.page.box.width - self.mockup.box.width

    @property
    def heightening(self) -> float:
        return self.page.box.height - self.mockup.box.height

    @property
    def has_picture(self) -> bool:
        return self.mockup.picture or self.page.picture


class _Rank(IntEnum):
    """Why two shapes may stand for each other, the best reason first."""

    SAME_PLACE_AND_LOOK = 0
    SAME_LOOK = 1
    OVERLAPPING = 2


class _ShapeCandidate(NamedTuple):
    shapes: ShapePair
    rank: _Rank
    cost: float


def _edge_distances(box: Box, boxes: Floats) -> Floats:
    return np.asarray(np.abs(boxes - np.array(box)).sum(axis=1))


def _have_same_size(box: Box, boxes: Floats) -> Mask:
    return np.asarray(np.abs(boxes[:, 2:] - boxes[:, :2] - (box.width, box.height)).max(axis=1) <= _SAME_SIZE)


def _distances_if_same_size(box: Box, boxes: Floats) -> Floats:
    return np.where(_have_same_size(box, boxes), distances_to(box, boxes), np.inf)


def match_shapes(mockup: ShapeSet, page: ShapeSet, pairs: Sequence[TextPair], to_page: OffsetMap) -> list[ShapePair]:
    """Pair shapes by the texts that they hold, their place and their look. The two backgrounds are always a pair."""
    candidates: list[_ShapeCandidate] = []
    for shape in mockup.foreground:
        if held := mockup.held(shape):
            first_text = pairs[min(held)]
            expected = shape.box.shifted(first_text.dx, first_text.dy)
        else:
            expected = to_page.mapped(shape.box)
        candidates += _candidates(mockup, page, shape, expected)
    matched, used = [ShapePair(mockup.background, page.background)], set[Shape]()
    for candidate in sorted(candidates, key=lambda candidate: (candidate.rank, candidate.cost)):
        if used.isdisjoint(candidate.shapes):
            used.update(candidate.shapes)
            matched.append(candidate.shapes)
    return matched


def _candidates(mockup: ShapeSet, page: ShapeSet, shape: Shape, expected: Box) -> Iterator[_ShapeCandidate]:
    """Yield the page's shapes that may stand for a shape of the mockup, which is `expected` at this box in the page."""
    best_placed, _distances = page.nearby.nearest(expected, _CANDIDATES, _edge_distances)
    same_sized, _distances = page.nearby.nearest(expected, _CANDIDATES, _distances_if_same_size)
    # Index 0 is the background.
    indices = sorted({*best_placed.tolist(), *same_sized.tolist()} - {0})
    boxes, held = page.nearby.boxes[indices], mockup.held(shape)
    misses, have_same_size = _edge_distances(expected, boxes), _have_same_size(expected, boxes)
    for index, miss, has_same_size in zip(indices, misses, have_same_size, strict=True):
        other = page.shapes[index]
        common = expected.within(other.box).area
        overlap = common / (expected.area + other.box.area - common)
        if not _may_correspond(held, page.held(other), overlap, has_same_size=has_same_size):
            continue
        shapes = ShapePair(shape, other)
        unlikeness = _unlikeness(mockup, page, shapes)
        rank = _rank(shapes, overlap, unlikeness, holds_text=bool(held), has_same_size=has_same_size)
        if rank is not None:
            yield _ShapeCandidate(shapes, rank, miss + unlikeness)


def _may_correspond(ours: frozenset[int], theirs: frozenset[int], overlap: float, *, has_same_size: bool) -> bool:
    """Shapes with texts must hold mostly the same ones. Shapes without must overlap or have one size."""
    if not ours and not theirs:
        return overlap >= _SOME_OVERLAP or has_same_size
    shared = len(ours & theirs) / len(ours | theirs)
    return shared >= 0.5 or (overlap > _EXACT_PLACE and bool(ours and theirs))


def _unlikeness(mockup: ShapeSet, page: ShapeSet, shapes: ShapePair) -> float:
    """Return the distance of two fills in CIEDE2000, or for pictures a figure on about the same scale."""
    if shapes.has_picture:
        return float(contrast(mockup.thumbnail(shapes.mockup), page.thumbnail(shapes.page)).mean()) / 3
    return distance(mockup.fill(shapes.mockup), page.fill(shapes.page))


def _rank(
    shapes: ShapePair, overlap: float, unlikeness: float, *, holds_text: bool, has_same_size: bool
) -> _Rank | None:
    if unlikeness < _SAME_LOOK and overlap > _SAME_PLACE:
        return _Rank.SAME_PLACE_AND_LOOK
    if unlikeness < _SAME_LOOK and (holds_text or has_same_size):
        return _Rank.SAME_LOOK
    are_pictures = shapes.mockup.picture and shapes.page.picture
    is_similar = unlikeness < (_SIMILAR_PICTURE if are_pictures else _SAME_LOOK)
    if overlap > _SAME_PLACE or (overlap > _SOME_OVERLAP and (holds_text or is_similar)):
        return _Rank.OVERLAPPING
    return None
