"""Allowing for a JPEG's artefacts: ripples along edges, and colour that bleeds out of thin strokes."""

import cv2
import numpy as np

from truepass.pages.color import Image, distance
from truepass.pages.records import Difference, DifferenceKind

_SPECK = 12
_LEAST_CHANGE = {"pages.detail.text_color": 24.0, "pages.detail.color": 8.0}
"""CIEDE2000."""


def smoothed(bare: Image) -> Image:
    return np.asarray(cv2.medianBlur(bare, 5), np.uint8)


def may_be_artefact(difference: Difference) -> bool:
    detail, boxes = difference.detail, (*difference.expected, *difference.found)
    if least := _LEAST_CHANGE.get(detail.key):
        one, other = (bytes.fromhex(str(detail.values[side])[1:]) for side in ("expected", "found"))
        if distance((one[0], one[1], one[2]), (other[0], other[1], other[2])) < least:
            return True
    if detail.key == "pages.detail.corners":
        return True
    is_speck = all(min(box.width, box.height) < _SPECK for box in boxes)
    return is_speck and difference.kind in (DifferenceKind.MISSING, DifferenceKind.EXTRA, DifferenceKind.COLOR)
