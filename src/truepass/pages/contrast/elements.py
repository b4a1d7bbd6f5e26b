"""The markup of a capture as a tree of what is rendered."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from truepass.core.messages import Message, say
from truepass.pages.browser.capture import PageCapture, PageMarkup
from truepass.pages.browser.dom import Node
from truepass.pages.diff.naming import shape_name
from truepass.pages.diff.shape_matching import ShapeSet
from truepass.pages.geometry import Box
from truepass.pages.screen import LARGEST_ICON, Screen, Shape, Text

PIXELS = "pixels"
"""In the style of a picture, a checksum of what it shows."""

_PICTURES = ("img", "svg", "canvas", "video", "iframe", "embed", "object")
_STYLES_OF_GENERATED_CONTENT = ("background-color", "box-shadow", "opacity", "font-size", "font-weight")
_NUMBERED = re.compile(r"\w*\d\w*")
_NAMING_ATTRIBUTES = ("id", "class", "role", "aria-roledescription", "data-slot")


@dataclass(eq=False)
class PageElement:
    """An element, a run of text, or generated content such as `::before`."""

    node: Node
    parent: "PageElement | None"
    style: Mapping[str, str]
    """The properties and facts that `scripts/inspector.js` lists. A run of text has its parent's."""
    words: str
    path: str = ""
    """The tags from the root down to it, which the same part of every row of a list shares."""
    slot: str = ""
    """The same with the classes."""
    children: list["PageElement"] = field(default_factory=list)
    content: int = 0
    """A hash of the tags and words in it."""
    outline: int = 0
    """The same without numbers."""

    @property
    def tag(self) -> str:
        return self.node.tag

    @property
    def box(self) -> Box:
        return self.node.box

    @cached_property
    def signature(self) -> str:
        attributes = self.node.attributes
        return f"{self.tag}#{attributes.get('id', '')}.{attributes.get('class', '')}"

    @cached_property
    def names(self) -> str:
        """What the markup calls it, in lower case, from which its purpose may be guessed."""
        return " ".join([self.tag, *(self.node.attributes.get(name, "") for name in _NAMING_ATTRIBUTES)]).lower()

    @property
    def is_picture(self) -> bool:
        return self.tag in _PICTURES

    def lineage(self) -> Iterator["PageElement"]:
        """Yield the element itself, and then its ancestors."""
        element: PageElement | None = self
        while element:
            yield element
            element = element.parent

    def subtree(self) -> Iterator["PageElement"]:
        """Yield the element itself, and all that is in it."""
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending += reversed(element.children)


class ElementTree:
    """A screen with its elements. A bare picture has none."""

    def __init__(self, screen: Screen, captured: PageCapture | None = None) -> None:
        self.screen, self.captured = screen, captured
        self.roots: list[PageElement] = []
        self.by_path: dict[str, list[PageElement]] = defaultdict(list)
        self._by_node: dict[int | None, PageElement] = {}
        if captured and captured.markup:
            for node in captured.nodes:
                self._add(node, captured.markup)
        self.elements = list(self._by_node.values())
        """In reading order."""
        for element in reversed(self.elements):
            inner = element.children
            element.content = hash((element.tag, element.words, *(child.content for child in inner)))
            element.outline = hash((element.tag, without_numbers(element.words), *(child.outline for child in inner)))

    def element_of(self, part: Text | Shape) -> PageElement | None:
        return self._by_node.get(part.node)

    def name(self, element: PageElement) -> Message:
        """Name an element as the comparer names a shape, such as "button 'Save'"."""
        if element.tag in ("html", "body"):
            return say("pages.role.page")
        if element.tag == "#text" and element.parent and element.parent.node.role:
            element = element.parent
        role = element.node.role or ("text" if element.words or any(one.words for one in element.children) else "box")
        if role == "image" and max(element.box.width, element.box.height) <= LARGEST_ICON:
            role = "icon"
        inner = " ".join(one.words for one in element.subtree() if one.words and one.tag == "#text")
        # Generated content has its words itself.
        inner = inner or element.words
        if role == "text" and inner and not any(map(str.isalnum, inner)):
            role = "symbol"
        words = element.style.get("label") or ("" if role in ("box", "table", "form") else inner)
        return shape_name(Shape(element.box.grown(2), role, words), self._shapes)

    @cached_property
    def _shapes(self) -> ShapeSet:
        return ShapeSet(self.screen, ())

    def _add(self, node: Node, markup: PageMarkup) -> None:
        if node.is_hidden or node.ignored or not node.parent:
            return
        parent = next((self._by_node[up.index] for up in node.parent.lineage() if up.index in self._by_node), None)
        words = " ".join("".join(piece for piece, _box in node.pieces).split())
        if (style := self._style(node, parent, markup)) is None or (node.tag == "#text" and not words):
            return
        element = self._by_node[node.index] = PageElement(node, parent, style, words)
        siblings = parent.children if parent else self.roots
        classes = without_numbers(".".join(node.attributes.get("class", "").split()[:2]))
        column = len(siblings) if node.tag in ("td", "th") else ""
        element.path = f"{parent.path if parent else ''}{node.tag}{column}>"
        element.slot = f"{parent.slot if parent else ''}{node.tag}{column}.{classes}>"
        siblings.append(element)
        self.by_path[element.path].append(element)

    def _style(self, node: Node, parent: PageElement | None, markup: PageMarkup) -> Mapping[str, str] | None:
        """Return None for a node that is laid out but not rendered, as the content of a closed `details` is."""
        if node.tag[0] in "#:":
            if not parent or (parent.tag == "details" and "open" not in parent.node.attributes):
                return None
            if node.parent is not parent.node and node.parent and node.parent.style:
                return None
            own = (*_STYLES_OF_GENERATED_CONTENT, "position", "background-image")
            return parent.style if node.tag == "#text" else {name: node.style[name] for name in own}
        if (number := node.attributes.get("data-truepass-style")) is None:
            return None
        style = markup.styles[int(number)]
        if node.tag not in _PICTURES:
            return style
        return {**style, PIXELS: str(zlib.crc32(self.screen.image[node.box.pixels].tobytes()))}


def without_numbers(words: str) -> str:
    """Return the words with `#` for each number, hash or id."""
    return _NUMBERED.sub("#", words)
