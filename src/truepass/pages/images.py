"""Small operations on arrays of pixels, which reading a capture, comparing and reading a picture all use."""

import cv2
import numpy as np
from numpy.typing import NDArray

from truepass.pages.color import Image
from truepass.pages.geometry import Box

Mask = NDArray[np.bool_]


def bounds(image: Image) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])


def square(side: int) -> Image:
    """Return a kernel for OpenCV. With a side of 7, dilating or eroding reaches 3 px each way."""
    return np.ones((side, side), np.uint8)


def cut(image: Image, box: Box) -> Image:
    """Return the pixels in a box, with the image's edge repeated where the box reaches beyond it."""
    left, top = round(box.left), round(box.top)
    right, bottom = left + max(round(box.width), 1), top + max(round(box.height), 1)
    if left >= 0 and top >= 0 and bottom <= image.shape[0] and right <= image.shape[1]:
        return image[top:bottom, left:right]
    rows = np.clip(np.arange(top, bottom), 0, image.shape[0] - 1)
    return image[np.ix_(rows, np.clip(np.arange(left, right), 0, image.shape[1] - 1))]


def rim(image: Image) -> Image:
    """Return the outermost pixels, as one list."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def contrast(one: Image, other: Image) -> Image:
    """Return for each pixel the largest difference in any channel between two images, or an image and a colour."""
    return _largest_channel(np.maximum(one, other) - np.minimum(one, other))


def gradient(image: Image) -> Image:
    """Return how much each pixel's neighbourhood varies: high along edges, whatever their colours."""
    return _largest_channel(np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(3)), np.uint8))


def _largest_channel(channels: Image) -> Image:
    return np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2])


def extent(mask: Mask, within: Box) -> Box | None:
    """Return the box around what is set in a mask that was cut out at `within`, or None if nothing is."""
    if not mask.any():
        return None
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    box = Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    return box.shifted(within.pixels[1].start, within.pixels[0].start)
