"""Rectangles and viewports, in CSS pixels from the top left of the document."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say


class Viewport(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


DEFAULT_VIEWPORT = Viewport(1280, 800)
SIDES_ALLOWED = range(100, 7681)
"""The widths and heights that a viewport may have."""
TALLEST = 16_000
"""The most rows of pixels that one capture holds."""


def parse_viewport(text: str) -> Viewport:
    """Read a size such as "1280x800". Raises InputError if it is none, or is too small or too large."""
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*[xX×*]\s*([0-9]{1,6})\s*", text)
    if not found or not all(int(side) in SIDES_ALLOWED for side in found.groups()):
        allowed = say("page_errors.viewport_sides", least=SIDES_ALLOWED[0], most=SIDES_ALLOWED[-1])
        raise InputError(say("page_errors.bad_viewport", example=DEFAULT_VIEWPORT, allowed=allowed, text=text))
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
        """The horizontal centre."""
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        """The vertical centre."""
        return (self.top + self.bottom) / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        """The rows and columns of this box, to index an image with."""
        left, top, right, bottom = (max(round(edge), 0) for edge in self)
        return slice(top, bottom), slice(left, right)

    def shifted(self, dx: float, dy: float) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def grown(self, dx: float, dy: float | None = None) -> "Box":
        """Return the box with a margin on every side. A negative margin shrinks it."""
        dy = dx if dy is None else dy
        return Box(self.left - dx, self.top - dy, self.right + dx, self.bottom + dy)

    def within(self, other: "Box") -> "Box":
        """Return the part that both boxes share. If there is none, its width or height is minus the gap."""
        return Box(max(self[0], other[0]), max(self[1], other[1]), min(self[2], other[2]), min(self[3], other[3]))

    def share_in(self, other: "Box") -> float:
        """Return the share of this box's area, from 0 to 1, that lies in the other."""
        return self.within(other).area / self.area if self.area else 0.0

    def holds(self, other: "Box", slack: float = 2) -> bool:
        """Whether the other box lies inside this one, or sticks out by at most `slack`."""
        return (
            self.left - slack <= other.left
            and self.top - slack <= other.top
            and other.right <= self.right + slack
            and other.bottom <= self.bottom + slack
        )

    def is_centred_in(self, other: "Box") -> bool:
        return abs(self.x - other.x) < 4 and abs(self.y - other.y) < 4

    def gap(self, other: "Box") -> float:
        """Return the distance along the axis on which the boxes are further apart; negative if they overlap."""
        common = self.within(other)
        return max(-common.width, -common.height)


def around(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that holds all of these."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
