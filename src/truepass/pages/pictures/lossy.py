"""Allowing for a JPEG's artefacts: ripples along edges, and colour that bleeds out of thin strokes."""

import cv2
import numpy as np

from truepass.pages.color import Image, distance
from truepass.pages.diff.findings import DiffFinding, Subkind
from truepass.pages.records import DifferenceKind

_SPECK = 12
"""A mark that is thinner than this may be a ripple."""
_LEAST_COLOR_CHANGE = {Subkind.TEXT_COLOR: 24.0, Subkind.SHAPE_COLOR: 8.0}
"""In CIEDE2000."""


def smoothed(textless: Image) -> Image:
    return np.asarray(cv2.medianBlur(textless, 5), np.uint8)


def may_be_artefact(finding: DiffFinding) -> bool:
    """Whether compression alone could have caused the finding: other corners, a slightly other colour, or a speck."""
    if finding.subkind is Subkind.CORNERS:
        return True
    if finding.colors and distance(*finding.colors) < _LEAST_COLOR_CHANGE[finding.subkind]:
        return True
    is_speck = all(min(box.width, box.height) < _SPECK for box in (*finding.expected, *finding.found))
    return is_speck and finding.kind in (DifferenceKind.MISSING, DifferenceKind.EXTRA, DifferenceKind.COLOR)
