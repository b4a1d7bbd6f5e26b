"""All that the browser tells of one moment of a page, before texts and shapes are read from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from truepass.pages.browser.dom import Node
from truepass.pages.color import Image
from truepass.pages.geometry import Box
from truepass.pages.nearby import Nearby


class FormField(NamedTuple):
    """What an input, a text area or a list shows. The DOM snapshot has no text for these."""

    box: Box
    words: str
    color: str
    label: str


@dataclass(frozen=True)
class RawCapture:
    nodes: Sequence[Node]
    fields: Sequence[FormField]
    colors: Mapping[str, Sequence[int]]
    """Red, green, blue and alpha, each up to 255, for each CSS colour."""
    faces: Mapping[str, str]
    """`sans`, `serif` or `mono` for each CSS font family."""
    image: Image
    textless: Image
    scrolls: bool
    """The page is longer than the viewport."""

    def field(self, node: Node) -> FormField | None:
        """Return the form field that a node is. The two come from different calls, and are matched by their boxes."""
        if node.tag not in ("input", "select", "textarea"):
            return None
        near = self._fields.at(node.box, 1)
        return next((one for one in near if one.box.holds(node.box, 1) and node.box.holds(one.box, 1)), None)

    @cached_property
    def _fields(self) -> Nearby[FormField]:
        return Nearby(self.fields, lambda field: field.box)
