"""Rectangles and viewports, in CSS pixels from the top left of the document."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from truepass.core.errors import InputError


class Viewport(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


DEFAULT_VIEWPORT = Viewport(1280, 800)
SIDES_ALLOWED = range(100, 7681)
"""Of a viewport."""
TALLEST = 16_000
"""Rows of pixels that one capture holds."""


def parse_viewport(text: str) -> Viewport:
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*[xX×*]\s*([0-9]{1,6})\s*", text)
    if not found or not all(int(side) in SIDES_ALLOWED for side in found.groups()):
        allowed = f"each side from {SIDES_ALLOWED[0]} to {SIDES_ALLOWED[-1]}"
        raise InputError(f"expected a viewport such as {DEFAULT_VIEWPORT}, {allowed}, found {text!r}")
    return Viewport(int(found[1]), int(found[2]))


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def x(self) -> float:
        """Of the centre, as is `y`."""
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        """The index of this box in an image."""
        left, top, right, bottom = (max(round(edge), 0) for edge in self)
        return slice(top, bottom), slice(left, right)

    def shifted(self, dx: float, dy: float) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def grown(self, dx: float, dy: float | None = None) -> "Box":
        dy = dx if dy is None else dy
        return Box(self.left - dx, self.top - dy, self.right + dx, self.bottom + dy)

    def within(self, other: "Box") -> "Box":
        """The common part. Where there is none, its width or height is minus the gap."""
        return Box(max(self[0], other[0]), max(self[1], other[1]), min(self[2], other[2]), min(self[3], other[3]))

    def share_in(self, other: "Box") -> float:
        return self.within(other).area / self.area if self.area else 0.0

    def holds(self, other: "Box", slack: float = 2) -> bool:
        return (
            self.left - slack <= other.left
            and self.top - slack <= other.top
            and other.right <= self.right + slack
            and other.bottom <= self.bottom + slack
        )

    def gap(self, other: "Box") -> float:
        """The distance along the axis on which the boxes are further apart; negative if they overlap."""
        common = self.within(other)
        return max(-common.width, -common.height)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
