"""The mockup and the page in one picture, with each difference outlined and numbered as in the report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from truepass.pages.color import Color, Image
from truepass.pages.geometry import Box
from truepass.pages.picture_words import width_of, write
from truepass.pages.records import Difference

LABEL_HEIGHT = 20

_MARK, _WHITE, _FRAME = (225, 0, 110), (255, 255, 255), (38, 42, 51)
_TITLE_HEIGHT, _GUTTER, _BREAK_HEIGHT = 32, 12, 28
_TALLEST_WHOLE = 1600
"""A model's viewer shrinks a taller picture until it is unreadable, so only the stretches that differ are kept."""
_CONTEXT = 160
"""The rows that are kept above and below a difference."""

_Edges = tuple[int, int, int, int]


class Outline(NamedTuple):
    box: Box
    is_there: bool
    """False if this side has only the place of the element."""
    label: str
    color: Color = _MARK


def annotate(mockup: Image, page: Image, differences: Sequence[Difference]) -> Image:
    height, page_left = max(len(mockup), len(page)), mockup.shape[1] + _GUTTER
    width = page_left + page.shape[1]
    sheet = filled(height, width)
    sheet[: len(mockup), : mockup.shape[1]] = _outlined(mockup, _outlines(differences, is_page=False))
    sheet[: len(page), page_left:] = _outlined(page, _outlines(differences, is_page=True))
    parts = [banner(_TITLE_HEIGHT, width, {8: "MOCKUP", page_left + 8: "PAGE"})]
    for top, bottom in _stretches(differences, height):
        if top:
            parts.append(banner(_BREAK_HEIGHT, width, {8: f"... from y = {top}"}))
        parts.append(sheet[top:bottom])
    return np.vstack(parts)


def _outlines(differences: Sequence[Difference], *, is_page: bool) -> list[Outline]:
    return [
        Outline(box, is_there, f"{number} {difference.kind}" if is_there else str(number))
        for number, difference in enumerate(differences, 1)
        for box, is_there in difference.outlines(on_page=is_page)
    ]


def _outlined(image: Image, outlines: Sequence[Outline]) -> Image:
    """Return a copy of the image with the outlines and their labels."""
    panel = image.copy()
    placed = [(draw_outline(panel, outline), outline) for outline in outlines]
    # The labels come last, so that no outline crosses one.
    for edges, outline in placed:
        _label(panel, edges, outline)
    return panel


def banner(height: int, width: int, words_at: Mapping[int, str]) -> Image:
    """Return a dark strip with words at these distances from its left."""
    strip = filled(height, width)
    for left, words in words_at.items():
        write(strip, words, left, height // 2 + 6)
    return strip


def filled(height: int, width: int) -> Image:
    return np.tile(np.full((1, width, 3), _FRAME, np.uint8), (height, 1, 1))


def _inside(panel: Image, box: Box) -> _Edges:
    height, width = panel.shape[:2]
    left, right = (min(max(round(edge), 1), width - 2) for edge in (box.left, box.right))
    top, bottom = (min(max(round(edge), 1), height - 2) for edge in (box.top, box.bottom))
    return left, top, right, bottom


def draw_outline(panel: Image, outline: Outline) -> _Edges:
    """Draw an outline without its label, and return where it lies."""
    edges = _inside(panel, outline.box.grown(3))
    for color, thickness in zip((_WHITE, outline.color), (4, 2) if outline.is_there else (3, 1), strict=True):
        cv2.rectangle(panel, edges[:2], edges[2:], color, thickness)
    return edges


def label_width(label: str) -> int:
    return width_of(label) + 10


def draw_label(panel: Image, label: str, color: Color, left: int, top: int) -> None:
    cv2.rectangle(panel, (left, top), (left + label_width(label), top + LABEL_HEIGHT), color, cv2.FILLED)
    write(panel, label, left + 5, top + 15)


def _label(panel: Image, edges: _Edges, outline: Outline) -> None:
    (height, width), (left, top, right, bottom) = panel.shape[:2], edges
    length = label_width(outline.label)
    # At the right end a label hides least of a line of text above.
    left = max(min(right - length, width - length), 0) if right - left > length else min(left, width - length)
    top = top - LABEL_HEIGHT if top >= LABEL_HEIGHT else min(bottom, height - LABEL_HEIGHT)
    draw_label(panel, outline.label, outline.color, left, top)


def _stretches(differences: Sequence[Difference], height: int) -> list[tuple[int, int]]:
    """Return the top and bottom of each stretch of rows to show."""
    if height <= _TALLEST_WHOLE or not differences:
        return [(0, height)]
    stretches: list[tuple[int, int]] = []
    for box in sorted((box for one in differences for box in (*one.expected, *one.found)), key=lambda box: box.top):
        top = min(max(round(box.top) - _CONTEXT, 0), height - 1)
        bottom = max(round(min(box.bottom, box.top + _TALLEST_WHOLE / 2)) + _CONTEXT, top + 1)
        if stretches and top <= stretches[-1][1] + _CONTEXT:
            top, bottom = stretches[-1][0], max(stretches.pop()[1], bottom)
        stretches.append((top, bottom))
    return stretches
