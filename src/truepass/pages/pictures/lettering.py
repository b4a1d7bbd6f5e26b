"""How a text looks, and how alike two texts look, without reading either."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Color, Image
from truepass.pages.geometry import Box
from truepass.pages.images import contrast, extent

_Ink = NDArray[np.float32]

_SPREAD, _HEIGHT = 4.0, 26
"""A strip is scaled until its ink has this vertical spread, which makes a letter about 10 px wide."""
_WINDOW, _STEP, _SLIDE = 14, 7, 4
"""Strips are compared in windows of this width, this far apart, each of which may slide this far to fit."""
_SKETCH_WIDTH, _SKETCH_HEIGHT = 64, 10
SKETCH_LENGTH = _SKETCH_WIDTH * _SKETCH_HEIGHT


@dataclass(frozen=True, eq=False)
class InkLine:
    """One line of text as pixels, in the picture or in the page."""

    box: Box
    """The box around the ink."""
    ink: _Ink
    """How much ink each pixel of the box has, from 0 to 1."""
    color: Color

    @cached_property
    def _middle_and_spread(self) -> tuple[float, float]:
        weights, rows = self.ink.sum(axis=1), np.arange(len(self.ink)) + 0.5
        middle = float(np.average(rows, weights=weights))
        return middle, float(np.sqrt(np.average((rows - middle) ** 2, weights=weights) + 0.1))

    @property
    def middle(self) -> float:
        """The height of the ink's centre of mass."""
        return self.box.top + self._middle_and_spread[0]

    @property
    def spread(self) -> float:
        """A measure of the letters' height that is finer than whole pixels."""
        return self._middle_and_spread[1]

    @property
    def boldness(self) -> float:
        """The share of its box that ink would fill, were the letters as high as their spread suggests."""
        return float(self.ink.sum()) / (self.box.width * self.spread)

    @cached_property
    def sketch(self) -> _Ink:
        """A small, blurred copy as a unit vector. The dot product of two is a quick, rough likeness."""
        small = cv2.resize(self.ink, (_SKETCH_WIDTH, _SKETCH_HEIGHT), interpolation=cv2.INTER_AREA)
        small = cv2.GaussianBlur(small, (0, 0), 1.3, sigmaY=0.7)
        small = small - small.mean() * 0.5 - small.mean(axis=1, keepdims=True) * 0.5
        return np.asarray(small.ravel() / (np.linalg.norm(small) + 1e-6), np.float32)


def read_line(pixels: Image, background: Image, box: Box, faintest: int) -> InkLine | None:
    """Return the line in pixels that were cut out at `box`, or None if they hardly differ from their background."""
    ink = contrast(pixels, background)
    if not ink.size or ink.max() <= faintest:
        return None
    inked = extent(ink > max(ink.max() * 0.3, faintest / 2), box)
    if not inked:
        return None
    inside = inked.shifted(-box.pixels[1].start, -box.pixels[0].start).pixels
    full = float(np.quantile(ink[ink > ink.max() * 0.3], 0.9))
    red, green, blue = (int(channel) for channel in pixels[ink >= full].mean(axis=0))
    return InkLine(inked, np.minimum(ink[inside] / np.float32(full), 1), (red, green, blue))


class Likeness(NamedTuple):
    """Correlations over windows about a letter wide. The same words in the same font score near 1 in all of them."""

    usual: float
    """The mean of all windows."""
    worst: float
    wider: float
    """The first text's length over the second's."""
    taller: float
    """The height of the first text's letters over that of the second's."""

    @property
    def keeps_proportions(self) -> bool:
        return abs(self.wider / self.taller - 1) < 0.12


def likeness(ones: Sequence[InkLine], others: Sequence[InkLine]) -> Likeness:
    """Compare two texts by their look. The lines of each are laid end to end, so that line breaks do not count."""
    (one, spread), (other, other_spread) = _strip(ones), _strip(others)
    wider = one.shape[1] / other.shape[1]
    length = max(round(other.shape[1] * _SPREAD / other_spread), 4)
    one, other = (_resized_and_padded(strip, length) for strip in (one, other))
    scores, offset = [], 0
    for left in range(2 * _SLIDE - 3, length + 2 * _SLIDE - _WINDOW // 2, _STEP):
        window = one[2:-2, left : left + _WINDOW]
        start = min(max(left + offset - _SLIDE, 0), other.shape[1] - _WINDOW)
        if window.max() < 0.15:
            continue
        found = cv2.matchTemplate(other[:, start : start + _WINDOW + 2 * _SLIDE], window, cv2.TM_CCOEFF_NORMED)
        _least, best, _where_least, (column, _row) = cv2.minMaxLoc(found)
        scores.append(best)
        # The next window starts from where this one fitted, since letters differ in width from font to font.
        offset += min(max(start + column - left - offset, -2), 2)
    return Likeness(float(np.mean(scores or [0])), min(scores, default=0), wider, spread / other_spread)


def _strip(lines: Sequence[InkLine]) -> tuple[_Ink, float]:
    """Lay lines end to end, scaled to a standard height. Also return their spread from before the scaling."""
    spread = float(np.average([line.spread for line in lines], weights=[line.box.width for line in lines]))
    scale = _SPREAD / spread
    parts = []
    for line in lines:
        lift = _HEIGHT / 2 - (line.middle - line.box.top - 0.5) * scale
        ink = cv2.GaussianBlur(line.ink, (0, 0), 0.4 / scale) if scale < 0.7 else line.ink
        space = 0 if line is lines[-1] else round(spread * 1.5)
        parts.append(cv2.warpAffine(ink, np.array([[1, 0, 0], [0, scale, lift]]), (ink.shape[1] + space, _HEIGHT)))
    return np.hstack(parts).astype(np.float32), spread


def _resized_and_padded(strip: _Ink, length: int) -> _Ink:
    how = cv2.INTER_AREA if length < strip.shape[1] else cv2.INTER_LINEAR
    padded = np.pad(
        cv2.resize(strip, (length, _HEIGHT), interpolation=how), ((0, 0), (2 * _SLIDE, 2 * _SLIDE + _WINDOW))
    )
    return np.asarray(cv2.GaussianBlur(padded, (0, 0), 1.0), np.float32)
