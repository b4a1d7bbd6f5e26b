"""Which pixels of one text-free capture have no counterpart in the other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Color, Image, distances
from truepass.pages.diff.drift import Drift, Offset
from truepass.pages.geometry import Box
from truepass.pages.screen import contrast, extent

REACH = 3
"""How far away a pixel's counterpart may lie, on top of the drift of the texts around it."""
SMALLEST_PATCH = 10
"""Pixels."""

_TILE = 64
_LEVELS = 7
_NOTICEABLE = 3.0
_NUDGES = [(dx, dy) for dx in (0, -2, 2, -4, 4) for dy in (0, -2, 2, -4, 4)]


class Patch(NamedTuple):
    box: Box
    mask: NDArray[np.bool_]
    """Of the box's size."""


def cut(image: Image, box: Box) -> Image:
    """The pixels in a box, with the image's edge repeated where the box reaches beyond it."""
    left, top = round(box.left), round(box.top)
    right, bottom = left + max(round(box.width), 1), top + max(round(box.height), 1)
    if left >= 0 and top >= 0 and bottom <= image.shape[0] and right <= image.shape[1]:
        return image[top:bottom, left:right]
    rows = np.clip(np.arange(top, bottom), 0, image.shape[0] - 1)
    return image[np.ix_(rows, np.clip(np.arange(left, right), 0, image.shape[1] - 1))]


class Residue:
    """The unexplained pixels of `source`. Each is struck out once a finding accounts for it."""

    def __init__(self, source: Image, target: Image, drift: Drift, blind: Sequence[Box] = ()) -> None:
        """`blind` is where the target is not to be looked at: anything may be there."""
        self.source, self.drift = source, drift
        # A range of colours and not a set, so that any blend at an anti-aliased edge is inside it.
        kernel = np.ones((REACH * 2 + 1,) * 2, np.uint8)
        self._low = np.asarray(cv2.erode(target, kernel), np.uint8)
        self._high = np.asarray(cv2.dilate(target, kernel), np.uint8)
        for box in blind:
            self._low[box.grown(REACH).pixels], self._high[box.grown(REACH).pixels] = 0, 255
        self._soft = np.asarray(cv2.GaussianBlur(source, (3, 3), 0), np.uint8)
        self.excess = np.zeros(source.shape[:2], np.uint8)
        """By how many levels each pixel misses; 0 where it is explained."""
        height, width = source.shape[:2]
        for top in range(0, height, _TILE):
            offsets: list[Offset] = []
            for left in range(0, width, _TILE):
                tile = Box(left, top, min(left + _TILE, width), min(top + _TILE, height))
                if not offsets or left % (_TILE * 4) == 0:
                    offsets = drift.offsets(tile)
                if self._outside(source, tile, offsets[0]).max() > _LEVELS:
                    self.excess[tile.pixels] = self._unexplained(tile, drift.offsets(tile))

    def count(self, box: Box) -> int:
        return int(np.count_nonzero(self.excess[box.pixels]))

    def strike(self, box: Box) -> None:
        self.excess[box.pixels] = 0

    def strike_color(self, box: Box, own: Color, other: Color) -> None:
        """Strike out what a change from one colour to another explains, and leave what is drawn on top of it."""
        pixels, excess = self.source[box.pixels], self.excess[box.pixels]
        if pixels.size:
            painted = (contrast(pixels, np.array(own, np.uint8)) <= _LEVELS).astype(np.uint8)
            near = cv2.dilate(painted, np.ones((9, 9), np.uint8)) > 0
            change = max(abs(one - two) for one, two in zip(own, other, strict=True))
            excess[near & (excess <= min(change + _LEVELS, 255))] = 0

    def patches(self) -> Iterator[Patch]:
        """Groups of unexplained pixels, the largest first."""
        if not self.excess.any():
            return
        flagged = self.excess > 0
        joined = cv2.dilate(flagged.astype(np.uint8), np.ones((7, 7), np.uint8))
        _count, labels, stats, _centres = cv2.connectedComponentsWithStats(joined)
        for label in np.argsort(-stats[1:, cv2.CC_STAT_AREA]) + 1:
            left, top, width, height = (int(value) for value in stats[label, :4])
            box = Box(left, top, left + width, top + height)
            yield Patch(box, (labels[box.pixels] == label) & flagged[box.pixels])

    def remains(self, patch: Patch) -> Patch | None:
        """What no finding has struck out of the patch yet, unless that is too little to mean anything."""
        mask = patch.mask & (self.excess[patch.box.pixels] > 0)
        if np.count_nonzero(mask) < SMALLEST_PATCH or not (box := extent(mask, patch.box)):
            return None
        return Patch(box, mask[box.shifted(-patch.box.left, -patch.box.top).pixels])

    def is_nudged(self, patch: Patch) -> bool:
        """Whether one small shift explains the patch and its surroundings: a picture drifts as a text may."""
        area = patch.box.grown(REACH * 2)
        if min(area.width, area.height) > 60 and patch.mask.mean() > 0.5:
            return False
        wider = np.pad(patch.mask, REACH * 2).astype(np.uint8)
        looked_at = cv2.dilate(wider, np.ones((REACH * 4 + 1,) * 2, np.uint8)) > 0
        return any(
            np.count_nonzero(self._outside(self._soft, area, (dx + more_x, dy + more_y))[looked_at] > _LEVELS)
            < np.count_nonzero(patch.mask) * 0.1
            for dx, dy in self.drift.offsets(patch.box)[: 3 if area.area < 50_000 else 1]
            for more_x, more_y in _NUDGES
        )

    def _allowed(self, image: Image, box: Box, offset: Offset) -> tuple[Image, Image]:
        pixels, there = cut(image, box), box.shifted(*offset)
        return pixels, np.minimum(np.maximum(pixels, cut(self._low, there)), cut(self._high, there))

    def _outside(self, image: Image, box: Box, offset: Offset) -> Image:
        return contrast(*self._allowed(image, box, offset))

    def _unexplained(self, tile: Box, offsets: Sequence[Offset]) -> Image:
        excess = np.full((int(tile.height), int(tile.width)), 255, np.uint8)
        closest = cut(self.source, tile).copy()
        for offset in offsets:
            pixels, allowed = self._allowed(self.source, tile, offset)
            # A hairline is as dark as it is thin, and paler where it falls between two rows of pixels.
            outside = contrast(pixels, allowed) * (self._outside(self._soft, tile, offset) > _LEVELS - 3)
            better = outside < excess
            closest[better], excess[better] = allowed[better], outside[better]
            if excess.max() <= _LEVELS:
                return np.zeros_like(excess)
        excess[excess <= _LEVELS] = 0
        if (slight := (excess > 0) & (excess < 40)).any():
            excess[slight] *= _are_noticeable(pixels[slight], closest[slight])
        return excess


def _are_noticeable(ones: Image, others: Image) -> NDArray[np.bool_]:
    codes = np.hstack([ones, others, np.zeros((len(ones), 2), np.uint8)]).view(np.uint64).ravel()
    _codes, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.asarray((distances(ones[first], others[first]) > _NOTICEABLE)[inverse])
