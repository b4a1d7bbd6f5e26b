"""The shapes of a picture without its text: areas of one colour, photos and icons."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from truepass.pages.color import Image
from truepass.pages.geometry import Box
from truepass.pages.images import bounds, contrast, gradient, square
from truepass.pages.nearby import of_boxes
from truepass.pages.screen import LARGEST_ICON, Shape

_FLAT, _FLAT_IF_LOSSY = 3, 9
"""Of 255: the greatest step between neighbouring pixels within an area of one colour."""
_ICON_EDGE = 24
"""Of 255: a greater step outlines an icon."""
_SMALLEST_ICON = 4
_THINNEST_AREA, _SHORTEST_AREA = 5, 16
_LARGEST_RADIUS = 32


def find_shapes(textless: Image, *, is_lossy: bool) -> list[Shape]:
    steps = gradient(textless)
    edges = (steps > (_FLAT_IF_LOSSY if is_lossy else _FLAT)).astype(np.uint8)
    photos, areas = _photos(edges), _flat_areas(edges)
    icons = _icons(steps, areas)
    shapes = [
        Shape(box, "box", solid=True, radius=0 if is_lossy else _radius(textless, box))
        for box in _outside(icons, areas)
    ]
    shapes += [Shape(box, "icon", picture=True) for box in icons]
    on_no_photo = set(_outside(photos, [shape.box for shape in shapes]))
    return [shape for shape in shapes if shape.box in on_no_photo] + [
        Shape(box, "image", picture=True) for box in photos
    ]


def _photos(edges: Image) -> list[Box]:
    """A photo is a block that is larger than an icon and in which most pixels differ from their neighbours."""
    busy = cv2.morphologyEx(cv2.morphologyEx(edges, cv2.MORPH_OPEN, square(7)), cv2.MORPH_CLOSE, square(7))
    return [box.grown(-1) for box in _blocks(busy, LARGEST_ICON) if edges[box.pixels].mean() > 0.5]


def _flat_areas(edges: Image) -> list[Box]:
    return [box.grown(1) for box in _blocks(1 - edges, _THINNEST_AREA) if max(box.width, box.height) > _SHORTEST_AREA]


def _icons(steps: Image, areas: Sequence[Box]) -> list[Box]:
    """An icon is a small group of strong edges that is not just the outline of one of the flat areas."""
    strong = cv2.dilate((steps > _ICON_EDGE).astype(np.uint8), square(3))
    _count, _labels, stats, _centres = cv2.connectedComponentsWithStats(strong)
    near_areas, icons = of_boxes(areas), []
    for left, top, width, height, _area in stats[1:].tolist():
        box = Box(left, top, left + width, top + height).grown(-2)
        if min(box.width, box.height) < _SMALLEST_ICON or max(box.width, box.height) > LARGEST_ICON:
            continue
        if not any(area.holds(box) and box.holds(area) for area in near_areas.at(box, 2)):
            icons.append(box)
    return icons


def _outside(frames: Sequence[Box], boxes: Sequence[Box]) -> list[Box]:
    """Return the boxes that lie in none of the frames."""
    nearby = of_boxes(frames)
    return [box for box in boxes if not any(frame.holds(box) for frame in nearby.at(box, 2))]


def _radius(textless: Image, box: Box) -> float:
    """Estimate a box's radius from how much of each corner has another colour. Return 0 unless all four agree."""
    box = box.within(bounds(textless))
    side = min(int(min(box.width, box.height) / 2), _LARGEST_RADIUS)
    pixels = textless[box.pixels]
    if side < 10:
        return 0
    radii = []
    for corner in (pixels, pixels[::-1], pixels[:, ::-1], pixels[::-1, ::-1]):
        apart = contrast(corner[:side, :side], corner[side - 1, side - 1])
        if apart[0, 0] < 30:
            return 0
        # A radius r leaves r² (1 - π/4) of its corner outside.
        radii.append(float(np.sqrt(np.count_nonzero(apart > apart[0, 0] / 2) / (1 - np.pi / 4))))
    return float(np.median(radii)) if max(radii) - min(radii) < 3 else 0


def _blocks(mask: np.typing.NDArray[np.generic], least: int) -> Iterator[Box]:
    """Yield the box of each area of a mask that mostly fills its box, holes included, with no side under `least`."""
    outlines, family = cv2.findContours(np.asarray(mask, np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        is_hole = family[0][index][3] >= 0
        if not is_hole and min(width, height) >= least and cv2.contourArea(outline) > (width - 1) * (height - 1) * 0.7:
            yield Box(left, top, left + width, top + height)
