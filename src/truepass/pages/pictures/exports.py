"""Reading an exported picture, and working out the viewport and the pixel ratio that it was made for."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.pages.color import Image
from truepass.pages.geometry import DEFAULT_VIEWPORT, SIDES_ALLOWED, TALLEST, Viewport

_RATIOS = (1, 1.25, 1.5, 2, 2.5, 3, 4)
_PHONE_WIDTHS = (320, 360, 375, 390, 393, 402, 412, 414, 428, 430, 440)
_PHONE_HEIGHT = 844
_NARROWEST_DESKTOP = 600
_TALLEST_VIEWPORT = 1200
"""A taller picture shows a page that scrolls, and so does not tell the height of its viewport."""
MOST_PIXELS = 200_000_000


class Export(NamedTuple):
    """A mockup that is a picture, such as a frame exported from a design tool."""

    image: Image
    """The picture in CSS pixels."""
    viewport: Viewport
    scale: float
    full_size: Image
    """The picture as it was exported, at `scale` pixels to the CSS pixel."""
    is_lossy: bool
    is_cut: bool = False
    """It goes on below what a capture holds."""

    @property
    def is_one_screen(self) -> bool:
        """Whether the picture ends with the viewport, and so says nothing of what a page has further down."""
        return len(self.image) <= self.viewport.height + 2


class Header(NamedTuple):
    width: int
    height: int
    is_lossy: bool


def read_header(data: bytes) -> Header | None:
    """Return a picture's size and kind, or None if it is damaged. OpenCV tells a size only by unpacking every pixel."""
    # Not `Image.open`, whose own limit on pixels is lower than ours and can be changed only for the whole process.
    file = io.BytesIO(data)
    try:
        if data.startswith(b"\x89PNG"):
            return Header(*PngImageFile(file).size, is_lossy=False)
        if data.startswith(b"\xff\xd8"):
            return Header(*JpegImageFile(file).size, is_lossy=True)
        # Pillow does not say how a WebP file is compressed. A lossless one has a part of this name.
        return Header(*WebPImageFile(file).size, is_lossy=b"VP8L" not in data)
    except (OSError, SyntaxError, ValueError):
        return None


def read_export(data: bytes, path: Path, viewport: Viewport | None) -> Export:
    """Decode a picture. Without a viewport, its name and size decide. Raises InputError if it cannot be a screen."""
    if not (header := read_header(data)):
        raise _damaged(path)
    width, height, is_lossy = header
    if width * height > MOST_PIXELS:
        raise InputError(
            say("page_errors.picture_too_large", path=path, width=width, height=height, most_pixels=MOST_PIXELS)
        )
    scale = _scale_for(viewport, width, height, path) if viewport else _likeliest_scale(width, height, path.stem)
    css_width, css_height = viewport.width if viewport else round(width / scale), round(height / scale)
    least_height = 1 if viewport else SIDES_ALLOWED[0]
    if css_width not in SIDES_ALLOWED or css_height < least_height:
        raise InputError(say("page_errors.not_a_screen", path=path, width=width, height=height))
    viewport = viewport or _likeliest_viewport(css_width, css_height)
    if viewport.width * viewport.height * scale**2 > MOST_PIXELS:
        raise InputError(
            say("page_errors.viewport_too_large", path=path, scale=scale, viewport=viewport, most_pixels=MOST_PIXELS)
        )
    image = full_size = decode_picture(data, path)
    if (css_width, css_height) != (width, height):
        image = np.asarray(cv2.resize(image, (css_width, css_height), interpolation=cv2.INTER_AREA), np.uint8)
    return Export(image[: int(TALLEST / scale)], viewport, scale, full_size[:TALLEST], is_lossy, height > TALLEST)


def _damaged(path: Path) -> InputError:
    return InputError(say("page_errors.damaged_picture", path=path))


def decode_picture(data: bytes, path: Path) -> Image:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise _damaged(path)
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
        say("page_errors.wrong_scale", path=path, width=width, height=height, viewport_width=viewport.width)
    )


def _likeliest_viewport(width: int, height: int) -> Viewport:
    if height <= _TALLEST_VIEWPORT:
        return Viewport(width, height)
    return Viewport(width, _PHONE_HEIGHT if width < _NARROWEST_DESKTOP else DEFAULT_VIEWPORT.height)


def _likeliest_scale(width: int, height: int, name: str) -> float:
    # Matches the ratio in `home@2x` and `home-1.5x`, but nothing in `home-2xl`.
    if named := re.search(r"[@_-]([1-4](?:\.\d+)?)x(?![a-z0-9])", name.lower()):
        return float(named[1])
    for ratio in (2, 3):
        if height > width * 1.5 and width / ratio in _PHONE_WIDTHS:
            return ratio
    if width < 2000:
        return 1
    return 2 if width <= 3840 else 3
