"""The shapes of a picture without its text: areas of one colour, photos and icons."""

from collections.abc import Iterator

import cv2
import numpy as np

from truepass.pages.color import Image
from truepass.pages.geometry import Box
from truepass.pages.nearby import of_boxes
from truepass.pages.screen import Shape, contrast, gradient

_FLAT = 3
_ICON_SIZE = 48
_LARGEST_RADIUS = 32


def find_shapes(bare: Image, *, is_lossy: bool) -> list[Shape]:
    steps = gradient(bare)
    edges = (steps > _FLAT * (3 if is_lossy else 1)).astype(np.uint8)
    busy = cv2.morphologyEx(cv2.morphologyEx(edges, cv2.MORPH_OPEN, _square(7)), cv2.MORPH_CLOSE, _square(7))
    photos = [box.grown(-1) for box in _blocks(busy, _ICON_SIZE) if edges[box.pixels].mean() > 0.5]
    areas = [box.grown(1) for box in _blocks(1 - edges, 5) if max(box.width, box.height) > 16]
    _count, _labels, stats, _centres = cv2.connectedComponentsWithStats(
        cv2.dilate((steps > 24).astype(np.uint8), _square(3))
    )
    marks = [Box(left, top, left + width, top + height).grown(-2) for left, top, width, height, _ in stats[1:].tolist()]
    icons = [box for box in marks if min(box.width, box.height) >= 4 and max(box.width, box.height) <= _ICON_SIZE]
    near_areas = of_boxes(areas)
    icons = [
        icon for icon in icons if not any(area.holds(icon) and icon.holds(area) for area in near_areas.at(icon, 2))
    ]
    near_icons, near_photos = of_boxes(icons), of_boxes(photos)
    shapes = [
        Shape(box, "box", solid=True, radius=0 if is_lossy else _radius(bare, box))
        for box in areas
        if not any(icon.holds(box) for icon in near_icons.at(box, 2))
    ]
    shapes += [Shape(box, "icon", picture=True) for box in icons]
    shapes = [shape for shape in shapes if not any(photo.holds(shape.box) for photo in near_photos.at(shape.box, 2))]
    return shapes + [Shape(box, "image", picture=True) for box in photos]


def _radius(bare: Image, box: Box) -> float:
    """By how much of each corner lies outside; 0 unless all four agree."""
    box = box.within(Box(0, 0, bare.shape[1], bare.shape[0]))
    side = min(int(min(box.width, box.height) / 2), _LARGEST_RADIUS)
    pixels = bare[box.pixels]
    if side < 10:
        return 0
    radii = []
    for corner in (pixels, pixels[::-1], pixels[:, ::-1], pixels[::-1, ::-1]):
        apart = contrast(corner[:side, :side], corner[side - 1, side - 1])
        if apart[0, 0] < 30:
            return 0
        radii.append(float(np.sqrt(np.count_nonzero(apart > apart[0, 0] / 2) / (1 - np.pi / 4))))
    return float(np.median(radii)) if max(radii) - min(radii) < 3 else 0


def _square(side: int) -> Image:
    return np.ones((side, side), np.uint8)


def _blocks(mask: np.typing.NDArray[np.generic], least: int) -> Iterator[Box]:
    """The areas of a mask that fill most of their box, holes included."""
    outlines, family = cv2.findContours(np.asarray(mask, np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        if (
            family[0][index][3] < 0
            and min(width, height) >= least
            and cv2.contourArea(outline) > (width - 1) * (height - 1) * 0.7
        ):
            yield Box(left, top, left + width, top + height)
