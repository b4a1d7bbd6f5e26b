"""Cutting a text's lines out of the picture by their look, where the picture's own rows do not part them rightly."""

import cv2
import numpy as np

from truepass.pages.color import Image, commonest
from truepass.pages.geometry import Box
from truepass.pages.images import bounds, contrast
from truepass.pages.pictures.lettering import InkLine, read_line
from truepass.pages.pictures.marks import EDGE, background_under, count_edges

_STRETCHES = np.linspace(0.88, 1.12, 13)
"""The same words in another font may be up to 12% shorter or longer."""
_LEAST_FIT = 0.55
"""A correlation."""
_MARGIN = 2


def line_at(image: Image, box: Box) -> InkLine | None:
    """Return the ink in a box of the picture, or None if there is none."""
    box = box.grown(1).within(bounds(image))
    return read_line(image[box.pixels], background_under(image, box), box, EDGE // 2) if box.area else None


def cut_out(image: Image, page: Image, own: InkLine, offset: tuple[float, float]) -> InkLine | None:
    """Return the picture's line that looks like the page's `own` and lies about `offset` away from it.

    Returns None if nothing there looks like it, or if the picture's line runs on into more ink.
    """
    window = own.box.shifted(*offset).grown(12 + own.box.width * 0.12, 9)
    window = Box(*map(round, window.within(bounds(image))))
    if not window.area:
        return None
    pixels = image[window.pixels]
    sharp = contrast(pixels, np.array(commonest(pixels), np.uint8)).astype(np.float32)
    ink, best, box = cv2.GaussianBlur(sharp, (0, 0), 1), _LEAST_FIT, None
    for stretch in _STRETCHES:
        width, height = max(round(own.box.width * stretch), 1), round(own.box.height)
        pattern = cv2.GaussianBlur(np.pad(cv2.resize(own.ink, (width, height)), _MARGIN), (0, 0), 1)
        if pattern.shape[0] <= ink.shape[0] and pattern.shape[1] <= ink.shape[1]:
            _least, fit, _where, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(ink, pattern, cv2.TM_CCOEFF_NORMED))
            if fit > best:
                best = fit
                box = Box(0, 0, width, height).shifted(window.left + left + _MARGIN, window.top + top + _MARGIN)
    if box is None or _runs_on(image, box, page, own.box):
        return None
    return line_at(image, box.grown(1))


def _runs_on(image: Image, box: Box, page: Image, own: Box) -> bool:
    """Whether the picture has a further letter or word at either end of the line, where the page has nothing."""
    return any(
        count_edges(image, in_picture) > count_edges(page, in_page) * 2 + own.height * 1.5
        for in_picture, in_page in zip(_beside(box), _beside(own), strict=True)
    )


def _beside(line: Box) -> list[Box]:
    """Return the room for one letter before a line, and for one after it."""
    width = line.height * 0.7
    return [Box(start, line.top, start + width, line.bottom) for start in (line.left - 3 - width, line.right + 3)]
