"""Cutting a text's lines out of the picture by their look, where the picture's own rows do not part them rightly."""

import cv2
import numpy as np

from truepass.pages.color import Image, commonest
from truepass.pages.diff.pixels import cut
from truepass.pages.geometry import Box
from truepass.pages.pictures.lettering import InkLine, read_line
from truepass.pages.pictures.marks import EDGE, ground_under
from truepass.pages.screen import contrast, gradient

_STRETCHES = np.linspace(0.88, 1.12, 13)
_LEAST_FIT = 0.55
_MARGIN = 2


def line_at(image: Image, box: Box) -> InkLine | None:
    box = box.grown(1).within(Box(0, 0, image.shape[1], image.shape[0]))
    return read_line(image[box.pixels], ground_under(image, box), box, EDGE // 2) if box.area else None


def cut_out(image: Image, page: Image, own: InkLine, offset: tuple[float, float]) -> InkLine | None:
    """The picture's line that looks like the page's `own`, about `offset` away. None if it runs on into more ink."""
    window = own.box.shifted(*offset).grown(12 + own.box.width * 0.12, 9)
    window = Box(*map(round, window.within(Box(0, 0, image.shape[1], image.shape[0]))))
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
    if box is None or any(_runs_on(image, box, page, own.box, side) for side in (-1, 1)):
        return None
    return line_at(image, box.grown(1))


def _runs_on(image: Image, box: Box, page: Image, own: Box, side: int) -> bool:
    """Whether the picture has a further letter or word at this end, where the page has nothing."""

    def marks(pixels: Image, line: Box) -> int:
        start = line.right + 3 if side > 0 else line.left - 3 - line.height * 0.7
        beside = Box(start, line.top, start + line.height * 0.7, line.bottom)
        return int(np.count_nonzero(gradient(cut(pixels, beside)) > EDGE))

    return marks(image, box) > marks(page, own) * 2 + own.height * 1.5
