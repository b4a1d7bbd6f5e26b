"""Colours, and how different two of them look (CIEDE2000)."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[np.uint8]
"""Rows, columns, then red, green and blue."""
Color = tuple[int, int, int]
Floats = NDArray[np.float64]

# From linear sRGB to CIE XYZ.
_XYZ = np.array([[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.072175], [0.0193339, 0.119192, 0.9503041]])


def hex_code(color: Color) -> str:
    return "#{:02x}{:02x}{:02x}".format(*color)


def commonest(pixels: Image) -> Color:
    """Return the most frequent colour in a sample of about 500 of the pixels, or white if there are none."""
    flat = pixels.reshape(-1, 3)
    if not len(flat):
        return (255, 255, 255)
    sample = flat[:: len(flat) // 499 | 1].astype(np.int32)
    codes, counts = np.unique(sample[:, 0] << 16 | sample[:, 1] << 8 | sample[:, 2], return_counts=True)
    code = int(codes[counts.argmax()])
    return (code >> 16, code >> 8 & 255, code & 255)


def blend(color: Color, background: Color, alpha: float) -> Color:
    """Return what shows when `color` is painted over `background` with an opacity from 0 to 1."""
    red, green, blue = (round(top * alpha + under * (1 - alpha)) for top, under in zip(color, background, strict=True))
    return (red, green, blue)


@lru_cache(maxsize=4096)
def distance(one: Color, other: Color) -> float:
    """Return how different two colours look, in CIEDE2000. About 1 is just noticeable side by side."""
    return 0.0 if one == other else float(distances(one, other))


def distances(one: ArrayLike, other: ArrayLike) -> Floats:
    """Do as `distance` does, for arrays of colours."""
    return ciede2000(_lab(one), _lab(other))


def _lab(rgb: ArrayLike) -> Floats:
    value = np.asarray(rgb, dtype=np.float64) / 255
    linear = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)
    xyz = linear @ _XYZ.T / _XYZ.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > 216 / 24389, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def ciede2000(one: Floats, other: Floats) -> Floats:
    """The CIE's formula for arrays of Lab colours, with all weights at 1."""
    (l1, a1, b1), (l2, a2, b2) = np.moveaxis(one, -1, 0), np.moveaxis(other, -1, 0)
    stretch = 1.5 - _saturation((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(a1 * stretch, b1), np.hypot(a2 * stretch, b2)
    h1, h2 = np.degrees(np.arctan2(b1, a1 * stretch)) % 360, np.degrees(np.arctan2(b2, a2 * stretch)) % 360
    turn = (h2 - h1 + 180) % 360 - 180
    hue = np.where(c1 * c2 == 0, h1 + h2, (h1 + turn / 2) % 360)
    chroma, off_middle = (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2
    terms = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.20, 4, -63))
    hue_weight = 1 + sum(weight * np.cos(np.radians(times * hue + phase)) for weight, times, phase in terms)
    by_light = (l2 - l1) / (1 + 0.015 * off_middle / np.sqrt(20 + off_middle))
    by_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(c1 * c2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * hue_weight)
    rotation = -2 * _saturation(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    return np.asarray(np.sqrt(by_light**2 + by_chroma**2 + by_hue**2 + rotation * by_chroma * by_hue))


def _saturation(chroma: Floats) -> Floats:
    return np.sqrt(chroma**7 / (chroma**7 + 25**7))
