"""Reading an exported picture, and working out the viewport and the pixel ratio that it was made for."""

import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from truepass.errors import InputError
from truepass.pages.color import Image
from truepass.pages.geometry import DEFAULT_VIEWPORT, Viewport
from truepass.pages.tab import TALLEST

_RATIOS = (1, 1.25, 1.5, 2, 2.5, 3, 4)
_PHONE_WIDTHS = (320, 360, 375, 390, 393, 402, 412, 414, 428, 430, 440)
_PHONE_HEIGHT = 844
_TALLEST_VIEWPORT = 1200
_LARGEST_FILE = 100 * 2**20


class Export(NamedTuple):
    image: Image
    """In CSS pixels."""
    viewport: Viewport
    scale: float
    fine: Image
    """As it was exported."""
    is_lossy: bool

    @property
    def is_one_screen(self) -> bool:
        """Then it says nothing of what a page has further down."""
        return len(self.image) <= self.viewport.height + 2


def read_export(path: Path, viewport: Viewport | None) -> Export:
    image = fine = _decode(path)
    height, width = image.shape[:2]
    scale = _scale_for(viewport, width, height, path) if viewport else _likeliest_scale(width, height, path.stem)
    size = viewport.width if viewport else round(width / scale), max(round(height / scale), 1)
    if not viewport:
        if min(size) < 100 or size[0] > 7680:
            raise InputError(f"{path}: {width}x{height} is not the size of a screen. Export the whole frame.")
        usual = _PHONE_HEIGHT if size[0] < 600 else DEFAULT_VIEWPORT.height
        viewport = Viewport(size[0], size[1] if size[1] <= _TALLEST_VIEWPORT else usual)
    if size != (width, height):
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    return Export(image[: int(TALLEST / scale)], viewport, scale, fine[:TALLEST], _is_lossy(path))


def _is_lossy(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return start.startswith(b"\xff\xd8") or (start[8:12] == b"WEBP" and b"VP8L" not in start)


def _decode(path: Path) -> Image:
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path}: larger than the limit of {_LARGEST_FILE:,} bytes")
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(f"{path}: the picture is damaged, cut short or too large. Export it again.")
    if pixels.dtype == np.uint16:
        pixels = (pixels // 256).astype(np.uint8)
    if pixels.ndim == 2:
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
    image = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    if pixels.shape[2] == 4 and pixels[..., 3].min() < 255:
        # A browser shows white behind what is transparent.
        image = 255 - cv2.multiply(255 - image, cv2.cvtColor(pixels[..., 3], cv2.COLOR_GRAY2RGB), scale=1 / 255)
    return np.asarray(image, np.uint8)


def _scale_for(viewport: Viewport, width: int, height: int, path: Path) -> float:
    for ratio in _RATIOS:
        if abs(width - viewport.width * ratio) <= ratio:
            return ratio
    raise InputError(
        f"{path}: the picture is {width}x{height}, which is no 1x to 4x export of a viewport {viewport.width} wide. "
        "Give the viewport that it was made for, or none."
    )


def _likeliest_scale(width: int, height: int, name: str) -> float:
    if named := re.search(r"[@_-]([1-4](?:\.\d+)?)x(?![a-z0-9])", name.lower()):
        return float(named[1])
    for ratio in (2, 3):
        if height > width * 1.5 and width / ratio in _PHONE_WIDTHS:
            return ratio
    return 1 if width < 2000 else 2 if width <= 3840 else 3
