"""Which shape of the page stands for which shape of the mockup.

Markup differs, so shapes only explain what pixels or texts have shown to differ. They raise no alarm themselves.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from truepass.pages.color import Color, Floats, Image, commonest, distance
from truepass.pages.diff.drift import Drift
from truepass.pages.diff.matching import TextPair
from truepass.pages.diff.pixels import Patch, cut
from truepass.pages.geometry import Box
from truepass.pages.nearby import Nearby, distances_to, of_boxes
from truepass.pages.screen import UNREAD, Screen, Shape, Text, contrast, extent

_CANDIDATES = 12


class ShapeSet:
    """The shapes of the mockup or of the page, with what the pixels say of them."""

    def __init__(self, screen: Screen, anchors: Sequence[Text]) -> None:
        """`anchors` are the texts that both sides have, in the same order on both."""
        self.screen = screen
        self.ground = Shape(screen.box, "background")
        inner = (shape for shape in screen.shapes if shape.box.area < screen.box.area * 0.97)
        self.shapes = [self.ground, *sorted(inner, key=lambda shape: -shape.box.area)]
        self.nearby = Nearby(self.shapes, lambda shape: shape.box)
        self._numbers = {shape: number for number, shape in enumerate(self.shapes)}
        self._anchors = of_boxes(text.box.grown(0, -text.lines[0].height / 4) for text in anchors)
        legible = (text for text in screen.texts if text.present and not text.symbolic and text.words != UNREAD)
        self._texts = Nearby(legible, lambda text: text.box)
        self.fill, self.held, self.thumbnail = cache(self._fill), cache(self._held), cache(self._thumbnail)

    @cached_property
    def _owners(self) -> np.typing.NDArray[np.int32]:
        owners = np.zeros(self.screen.bare.shape[:2], np.int32)
        for number, shape in enumerate(self.shapes):
            owners[shape.box.grown(1).pixels] = number
        return owners

    def owner(self, patch: Patch) -> Shape:
        """The smallest shape that most of the patch lies on."""
        numbers = cut(self._owners, patch.box)[patch.mask]  # type: ignore[arg-type]
        return self.shapes[int(np.bincount(numbers).argmax())]

    def holders(self, box: Box) -> list[Shape]:
        """The shapes around a box, the smallest first."""
        near = reversed(self.nearby.at(box, 3))
        around = [shape for shape in near if shape.box.holds(box, 3) and shape is not self.ground]
        return [shape for shape in around if not any(_lies_over(other, shape) for other in around)]

    def shapes_in(self, box: Box) -> list[Shape]:
        return [shape for shape in self.nearby.at(box) if box.holds(shape.box, 0) and shape is not self.ground]

    def texts_in(self, box: Box) -> list[Text]:
        return [text for text in self._texts.at(box) if text.box.share_in(box) > 0.7]

    def text_near(self, box: Box) -> Text | None:
        for numbers, reach in self._texts.widening(box):
            shown = (text for at in numbers if (text := self._texts.items[at]).box.share_in(self.ground.box) > 0.7)
            nearest = min(shown, key=lambda text: _apart(text.box, box), default=None)
            if nearest and _apart(nearest.box, box) <= reach:
                break
        return nearest

    def drawing(self, shape: Shape) -> Box:
        """The part of a shape that differs from what surrounds it: an icon without its padding."""
        pixels = cut(self.screen.bare, shape.box.grown(1))
        ground = commonest(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
        marks = contrast(self.screen.bare[shape.box.pixels], np.array(ground, np.uint8)) > 24
        return extent(marks, shape.box) or shape.box

    def _fill(self, shape: Shape) -> Color:
        pixels = self.screen.bare[shape.box.pixels]
        step = 1 + int(min(shape.box.width, shape.box.height) // 40)
        own = self._owners[shape.box.pixels][::step, ::step] == self._numbers[shape]
        return commonest(pixels[::step, ::step][own] if own.any() else pixels)

    def _held(self, shape: Shape) -> frozenset[int]:
        """The anchors inside a shape."""
        held = self._anchors_in(shape.box)
        if held:
            for other in self.nearby.at(shape.box):
                if _lies_over(other, shape) and other.box.gap(shape.box) < 0:
                    held -= self._anchors_in(other.box)
        return held

    def _anchors_in(self, box: Box) -> frozenset[int]:
        near = self._anchors.numbers_at(box, 2).tolist()
        return frozenset(number for number in near if box.holds(self._anchors.items[number]))

    def _thumbnail(self, shape: Shape) -> Image:
        return np.asarray(cv2.resize(cut(self.screen.bare, shape.box), (8, 8), interpolation=cv2.INTER_AREA), np.uint8)


def _apart(one: Box, other: Box) -> float:
    common = one.within(other)
    return max(-common.width, 0) * 0.1 + max(-common.height, 0)


def _lies_over(top: Shape, under: Shape) -> bool:
    """As a dialog does over the page. What is on the dialog is not in the card behind it."""
    return top.solid and top.layer > under.layer and not under.box.holds(top.box) and not top.box.holds(under.box)


class Twin(NamedTuple):
    mockup: Shape
    page: Shape


def _misses(box: Box, boxes: Floats) -> Floats:
    return np.asarray(np.abs(boxes - np.array(box)).sum(axis=1))


def _are_sized(box: Box, boxes: Floats) -> np.typing.NDArray[np.bool_]:
    return np.asarray(np.abs(boxes[:, 2:] - boxes[:, :2] - (box.width, box.height)).max(axis=1) <= 4)


def _if_sized(box: Box, boxes: Floats) -> Floats:
    return np.where(_are_sized(box, boxes), distances_to(box, boxes), np.inf)


def find_twins(mockup: ShapeSet, page: ShapeSet, pairs: Sequence[TextPair], drift: Drift) -> list[Twin]:
    def unlikeness(one: Shape, other: Shape) -> float:
        if one.picture or other.picture:
            return float(contrast(mockup.thumbnail(one), page.thumbnail(other)).mean()) / 3
        return distance(mockup.fill(one), page.fill(other))

    ranked = []
    for one in mockup.shapes[1:]:
        held = mockup.held(one)
        offset = (pairs[min(held)].dx, pairs[min(held)].dy) if held else drift.likeliest(one.box)
        expected = one.box.shifted(*offset)
        placed, alike = (page.nearby.nearest(expected, _CANDIDATES, measure)[0] for measure in (_misses, _if_sized))
        numbers = sorted({*placed.tolist(), *alike.tolist()} - {0})
        boxes = page.nearby.boxes[numbers]
        for number, miss, sized in zip(numbers, _misses(expected, boxes), _are_sized(expected, boxes), strict=True):
            other = page.shapes[number]
            theirs = page.held(other)
            common = expected.within(other.box).area
            overlap = common / (expected.area + other.box.area - common)
            if held or theirs:
                shared = len(held & theirs) / len(held | theirs)
                if shared < 0.5 and not (overlap > 0.8 and held and theirs):
                    continue
            elif overlap < 0.1 and not sized:
                continue
            unlike = unlikeness(one, other)
            if overlap > 0.7 and unlike < 4:
                rank = 0
            elif unlike < 4 and (held or sized):
                rank = 1
            elif overlap > 0.7 or (overlap > 0.1 and (held or unlike < (12 if one.picture and other.picture else 4))):
                rank = 2
            else:
                continue
            ranked.append((rank, miss + unlike, one, other))
    twins, used = [Twin(mockup.ground, page.ground)], set[Shape]()
    for _rank, _cost, one, other in sorted(ranked, key=lambda item: item[:2]):
        if used.isdisjoint((one, other)):
            used.update((one, other))
            twins.append(Twin(one, other))
    return twins
