"""Proofreading a text letter by letter, at the picture's full resolution. It works only if the font is the same."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Color, Image
from truepass.pages.geometry import Box
from truepass.pages.images import contrast

_Grey = NDArray[np.float32]

_MISFIT = 0.24
"""The most by which any spot of the same letter may differ, as a share of the letter's contrast."""
_OTHER_MISFIT = 0.3
"""The least that shows another letter. Between the two lie the forms that one font has for different languages."""
_NARROWEST = 0.18
"""In times the font size. A narrower letter is a lone stem: found in any text, and lost beside any neighbour."""
_SMALLEST_LETTER = 0.4
"""In times the font size. A lower mark is punctuation, which markup and fonts vary."""


class FullSizeImages(NamedTuple):
    """The pictures as they were taken, at `scale` pixels to the CSS pixel."""

    mockup: Image
    page: Image
    textless: Image
    scale: float


class Proofreading(NamedTuple):
    is_whole: bool
    """Every letter matched, and the picture has none besides."""
    is_misspelt: bool
    """Enough letters matched to show the same font, and then the picture has another one."""
    colors: list[tuple[Color, Color]]
    """The colour of each matched letter, in the picture and on the page."""


class _Row(NamedTuple):
    """A line with the space around it."""

    pixels: Image
    grey: _Grey
    start: int
    end: int
    """The columns at which the ink starts and ends."""

    def mirrored(self) -> "_Row":
        width = self.grey.shape[1]
        return _Row(
            self.pixels[:, ::-1], np.ascontiguousarray(self.grey[:, ::-1]), width - self.end, width - self.start
        )


class _Letter(NamedTuple):
    """A letter of the page, cut out with a margin of one pixel on each side."""

    pixels: Image
    grey: _Grey
    width: int
    gap: int
    """The distance from the letter before, or 0 at the start of a line."""
    is_punctuation: bool


class _Progress(NamedTuple):
    """How far a reading from one end of a text got."""

    colors: list[tuple[Color, Color]]
    distinctive: int
    """How many of the matched letters are more than a stem."""
    other_letter: bool = False
    """It stopped where the picture clearly has another letter."""
    left_over: bool = False
    """It matched every letter, and the picture has more."""


def proofread(images: FullSizeImages, drawn: Sequence[Box], shown: Sequence[Box], size: float) -> Proofreading:
    """Look for each letter of the page's text in the picture: from the start and, if that stops, from the end.

    With "40216" against "40210", four letters match from the start and then the picture has another. `drawn` and
    `shown` are the boxes around the ink of each line, in the picture and on the page. `size` is the font size.
    """
    em = size * images.scale
    rows = [_row(images.mockup, box, images.scale, em) for box in drawn]
    own = [
        (_row(images.page, box, images.scale, em), _row(images.textless, box, images.scale, em).pixels) for box in shown
    ]
    letters = [letter for row, textless in own for letter in _letters(row, textless, em)]
    forwards = _follow(letters, rows, em)
    count = len([letter for letter in letters if not letter.is_punctuation])
    if len(forwards.colors) == count:
        return Proofreading(is_whole=count > 0 and not forwards.left_over, is_misspelt=False, colors=forwards.colors)
    mirrored = [letter for row, textless in own[::-1] for letter in _letters(row.mirrored(), textless[:, ::-1], em)]
    backwards = _follow(mirrored, [row.mirrored() for row in rows[::-1]], em)
    colors = [*forwards.colors, *backwards.colors[::-1]][:count]
    return Proofreading(is_whole=False, is_misspelt=_is_misspelt(forwards, backwards, count), colors=colors)


def _is_misspelt(forwards: _Progress, backwards: _Progress, letter_count: int) -> bool:
    """Whether enough letters matched to show the same font, before another letter stopped the reading."""
    if forwards.distinctive + backwards.distinctive < min(max(letter_count / 3, 1), 8):
        return False
    if forwards.other_letter and backwards.other_letter:
        return True
    return any(way.other_letter and way.distinctive >= 3 for way in (forwards, backwards))


def _row(image: Image, box: Box, scale: float, em: float) -> _Row:
    left, top, right, bottom = (round(edge * scale) for edge in box)
    beside, above = round(em * 2), round(em * 0.35) + 2
    rows = np.clip(np.arange(top - above, bottom + above), 0, len(image) - 1)
    pixels = image[rows][:, np.clip(np.arange(left - beside, right + beside), 0, image.shape[1] - 1)]
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 0.5 + scale * 0.2)
    return _Row(pixels, np.asarray(grey, np.float32), beside, beside + right - left)


def _letters(row: _Row, textless: Image, em: float) -> Iterator[_Letter]:
    """Cut a line of the page into letters: at the blank columns, and where letters touch at about a letter's width."""
    above = round(em * 0.35) + 1
    ink = contrast(row.pixels, textless)[above:-above, row.start - 1 : row.end + 1]
    inked = ink > max(int(ink.max()) * 0.25, 8)
    bottom = len(row.grey) - above + 1
    # An underline joins all the letters, and lies a little higher or lower with other markup.
    ruled = np.flatnonzero(inked.mean(axis=1) > 0.8) if inked.shape[1] > em * 1.5 else np.zeros(0)
    if len(ruled) and ruled[-1] > len(inked) * 0.7:
        height = min(int(at) for at in ruled if at > len(inked) * 0.7) - 1
        inked, bottom = inked[:height], above + height - 1
    edges = np.flatnonzero(np.diff(np.pad(inked.any(axis=0), 1).astype(np.int8)))
    before = None
    for start, end in zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True):
        cuts = np.linspace(start, end, max(round((end - start) / (em * 0.8)), 1) + 1).round().astype(int).tolist()
        for left, right in pairwise(cuts):
            heights = np.flatnonzero(inked[:, left:right].any(axis=1))
            area = slice(above - 1, bottom), slice(row.start - 2 + left, row.start + right)
            gap = 0 if before is None else left - before
            yield _Letter(row.pixels[area], row.grey[area], right - left, gap, len(heights) < em * _SMALLEST_LETTER)
            before = right


def _follow(letters: Sequence[_Letter], rows: Sequence[_Row], em: float) -> _Progress:
    """Find each letter right after the one before, or at the start of the picture's next line."""
    colors: list[tuple[Color, Color]] = []
    # `cursor` is the column of the picture's line at which the last letter ended, give or take `slack`.
    loose = em * 0.3
    line, cursor, slack = 0, rows[0].start, loose
    distinctive = 0
    for letter in letters:
        width, gap = letter.width, letter.gap
        is_at_end, is_distinctive = cursor > rows[line].end - em * 0.2, width >= em * _NARROWEST
        if is_at_end and line + 1 < len(rows):
            line += 1
            cursor = rows[line].start
            gap, slack = 0, loose
            is_at_end = False
        row, slack = rows[line], max(slack, 3)
        misfit, place = _find(letter, row, cursor - slack, cursor + gap, cursor + gap + em * 0.6 + slack)
        if place and place[0] - cursor > gap + slack and _has_ink(row, cursor + 2, place[0] - 1, letter):
            # The letter is there, but the picture has another before it.
            misfit = 1.0
        if place and misfit <= _MISFIT:
            if not letter.is_punctuation:
                colors.append(_colors(letter, row, place))
                if is_distinctive:
                    distinctive += 1
            cursor, slack = place[0] + 1 + width, 0
        elif letter.is_punctuation:
            # Punctuation that does not match is passed over, and the next letter gets more room.
            cursor, slack = cursor + (0 if is_at_end else gap + width), loose
        else:
            is_other = misfit >= _OTHER_MISFIT and is_distinctive and not is_at_end
            return _Progress(colors, distinctive, is_other and _has_ink(row, cursor + 1, cursor + em, letter))
    return _Progress(colors, distinctive, left_over=line + 1 < len(rows) or cursor < rows[line].end - loose)


def _find(letter: _Letter, row: _Row, first: float, usual: float, last: float) -> tuple[float, tuple[int, int] | None]:
    """Look for a letter between the columns `first` and `last`, and return its misfit and its place.

    Of several places that show it, the nearest to the column `usual` wins. If none does, the likest is returned.
    """
    pattern = letter.grey
    start = max(round(first) - 1, 1)
    window = row.grey[1:-1, start : min(round(last) + pattern.shape[1], row.grey.shape[1] - 1)]
    if window.shape[0] < pattern.shape[0] or window.shape[1] < pattern.shape[1] or np.ptp(pattern) < 4:
        return 1.0, None
    scores = np.abs(cv2.matchTemplate(window, pattern, cv2.TM_CCOEFF_NORMED))
    best = scores.max(axis=0)
    around = np.concatenate([[0], best, [0]])
    tried = []
    peaks = np.flatnonzero((best >= 0.85) & (best >= around[:-2]) & (best >= around[2:])).tolist()
    for column in sorted(peaks, key=lambda column: abs(start + column + 1 - usual))[:3]:
        place = start + column, 1 + int(scores[:, column].argmax())
        tried.append((0.0 if best[column] > 0.998 else _misfit(pattern, row.grey, place), place))
        if tried[-1][0] <= _MISFIT:
            return tried[-1]
    return min(tried) if tried else (1.0, None)


def _misfit(pattern: _Grey, grey: _Grey, place: tuple[int, int]) -> float:
    """Return by how much the worst spot differs, once colours and a shift by a part of a pixel are allowed for."""
    (left, top), (height, width) = place, pattern.shape

    def at(across: int, down: int) -> _Grey:
        return grey[top + down : top + down + height, left + across : left + across + width].ravel()

    terms = np.stack([at(0, 0), at(1, 0), at(-1, 0), at(0, 1), at(0, -1), np.ones(pattern.size, np.float32)], axis=1)
    rest = (pattern.ravel() - terms @ np.linalg.lstsq(terms, pattern.ravel(), rcond=None)[0]).reshape(pattern.shape)
    # The outermost columns hold a trace of the neighbours, whose distance may differ.
    return float(np.abs(rest[:, 1:-1] if width > 4 else rest).max() / np.ptp(pattern))


def _has_ink(row: _Row, start: float, end: float, like: _Letter) -> bool:
    third = len(row.grey) // 3
    part = row.grey[third:-third, round(start) : round(end)]
    return bool(part.size and np.ptp(part) > np.ptp(like.grey) * 0.4)


def _colors(letter: _Letter, row: _Row, place: tuple[int, int]) -> tuple[Color, Color]:
    left, top = place
    drawn = row.pixels[top : top + len(letter.pixels), left : left + letter.width + 2]
    return _ink(drawn), _ink(letter.pixels)


def _ink(pixels: Image) -> Color:
    """Return the colour that stands out most from the corner's."""
    flat = pixels.reshape(-1, 3)
    red, green, blue = flat[np.abs(flat.astype(np.int16) - flat[0]).sum(axis=1).argmax()].tolist()
    return red, green, blue
