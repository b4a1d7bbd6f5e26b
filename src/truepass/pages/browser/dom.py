"""Chromium's DOM snapshot as a tree of laid-out nodes. It includes shadow trees and generated content."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from truepass.pages.geometry import Box

SIDES = ("top", "right", "bottom", "left")
STYLES = (
    *("display", "visibility", "opacity", "position", "overflow-x", "overflow-y", "clip", "clip-path"),
    *("font-size", "font-weight", "font-family", "-webkit-text-fill-color", "fill", "transform", "scale"),
    *("background-color", "background-image", "background-clip", "box-shadow", "mask-image", "border-top-left-radius"),
    *(f"border-{side}-width" for side in SIDES),
)
EVERYWHERE = Box(0, 0, 1e9, 1e9)

_ROLES = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "heading"), "heading"),
    **dict.fromkeys(("input", "textarea", "select", "textbox", "combobox"), "field"),
    **dict.fromkeys(("img", "svg", "canvas", "video", "iframe", "embed", "object"), "image"),
    **dict.fromkeys(("checkbox", "radio", "switch", "range"), "control"),
    **dict.fromkeys(("button", "submit", "reset"), "button"),
    **{name: name for name in ("header", "footer", "dialog", "link", "label", "table", "form")},
    "a": "link",
    "aside": "sidebar",
    "hr": "line",
    "nav": "navigation",
}


@dataclass(eq=False)
class Node:
    index: int
    tag: str
    """In lower case; `#text` for text, `::before` for generated content."""
    parent: "Node | None"
    attributes: dict[str, str]
    style: dict[str, str] = field(default_factory=dict)
    """Empty if the node is not laid out."""
    box: Box = EVERYWHERE
    layer: int = 0
    pieces: list[tuple[str, Box]] = field(default_factory=list)
    """Its text, a piece for each line."""
    opacity: float = 1.0
    scale: float = 1.0
    clip: Box = EVERYWHERE
    """What its ancestors cut it down to, for good."""
    window: Box = EVERYWHERE
    """What its scrolling ancestors show of it now."""
    ignored: bool = False
    pinned: bool = False

    def lineage(self) -> Iterator["Node"]:
        """Itself, and then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def role(self) -> str | None:
        kind = self.attributes.get("type", "") if self.tag == "input" else ""
        return _ROLES.get(self.attributes.get("role", "")) or _ROLES.get(kind) or _ROLES.get(self.tag)

    @property
    def selector(self) -> str:
        """A hint for finding it in the source; it need not be unique."""
        steps: list[str] = []
        for node in self.lineage():
            if node.tag[0] in "#:":
                continue
            if node.tag in ("body", "html") and steps:
                break
            if identifier := node.attributes.get("id"):
                steps.append(f"#{identifier}")
                break
            steps.append(".".join([node.tag, *node.attributes.get("class", "").split()[:2]]))
            if len(steps) == 2:
                break
        return " > ".join(reversed(steps))


def read_snapshot(snapshot: dict[str, Any]) -> list[Node]:
    """The laid-out nodes of the main document, in the order of the document."""
    strings, document = [*snapshot["strings"], ""], snapshot["documents"][0]
    tree, layout, boxes = document["nodes"], document["layout"], document["textBoxes"]
    nodes: list[Node] = []
    for index, (name, parent, pairs) in enumerate(
        zip(tree["nodeName"], tree["parentIndex"], tree["attributes"], strict=True)
    ):
        attributes = {strings[key]: strings[value] for key, value in zip(pairs[::2], pairs[1::2], strict=True)}
        nodes.append(Node(index, strings[name].lower(), nodes[parent] if parent >= 0 else None, attributes))
    for index, styles, bounds, layer in zip(
        layout["nodeIndex"], layout["styles"], layout["bounds"], layout["paintOrders"], strict=True
    ):
        node = nodes[index]
        if styles and not node.style:
            node.style = {name: strings[value] for name, value in zip(STYLES, styles, strict=True)}
            node.box, node.layer = _box(bounds), layer
    ends: dict[int, int] = {}
    # Offsets count UTF-16 units.
    units = {
        owner: strings[layout["text"][owner]].encode("utf-16-le", "surrogatepass")
        for owner in set(boxes["layoutIndex"])
    }
    for owner, bounds, start, length in zip(
        boxes["layoutIndex"], boxes["bounds"], boxes["start"], boxes["length"], strict=True
    ):
        words = units[owner][start * 2 : (start + length) * 2].decode("utf-16-le", "replace")
        skipped_space = start > ends.get(owner, 0)
        ends[owner] = start + length
        nodes[layout["nodeIndex"][owner]].pieces.append((" " * skipped_space + words, _box(bounds)))
    for node in nodes:
        _inherit(node)
    return [node for node in _in_reading_order(nodes) if node.style]


def _box(bounds: list[float]) -> Box:
    left, top, width, height = bounds
    return Box(left, top, left + width, top + height)


def _in_reading_order(nodes: list[Node]) -> list[Node]:
    """The snapshot lists `::after` before the children that it follows."""
    last = list(range(len(nodes)))
    for node in reversed(nodes):
        if node.parent:
            last[node.parent.index] = max(last[node.parent.index], last[node.index])

    def place(node: Node) -> tuple[float, int]:
        if node.parent and node.tag == "::after":
            return last[node.parent.index] + 0.5, -node.index
        if node.parent and node.tag in ("::marker", "::before"):
            return node.parent.index + 0.25, node.tag == "::before"
        return node.index, 0

    return sorted(nodes, key=place)


def _inherit(node: Node) -> None:
    if not (parent := node.parent):
        return
    own = node.style if node.tag != "#text" else {}
    node.ignored = parent.ignored or "data-truepass-ignored" in node.attributes
    node.opacity = parent.opacity * float(own.get("opacity") or 1)
    node.scale = parent.scale * _scale(own)
    position = own.get("position")
    node.pinned = parent.pinned or position in ("fixed", "sticky")
    if position == "absolute":
        # It escapes the clipping of every ancestor below the one that positions it.
        parent = next((up for up in parent.lineage() if _positions(up.style) or not up.parent), parent)
    if position != "fixed":
        node.clip, node.window = _inside(parent)
    if own.get("clip-path") == "inset(50%)" or own.get("clip", "").startswith(("rect(0px, 0px", "rect(1px, 1px")):
        node.opacity = 0


def _positions(style: dict[str, str]) -> bool:
    return style.get("position", "static") != "static" or style.get("transform", "none") != "none"


def _scale(style: dict[str, str]) -> float:
    factor = 1.0
    if (matrix := style.get("transform", "")).startswith("matrix("):
        skew, stretch = map(float, matrix[7:-1].split(",")[2:4])
        factor = abs(complex(skew, stretch))
    if style.get("scale", "none") not in ("none", ""):
        factor *= abs(float(style["scale"].split()[:2][-1]))
    return factor


def _inside(node: Node) -> tuple[Box, Box]:
    """The clip and the window of a node's children."""
    clip, window = node.clip, node.window
    if node.tag in ("html", "body") or (node.style.get("display") == "inline" and node.tag != "svg"):
        return clip, window
    box, far = node.box, EVERYWHERE.right
    for axis, band in (("x", Box(box.left, -far, box.right, far)), ("y", Box(-far, box.top, far, box.bottom))):
        overflow = node.style.get(f"overflow-{axis}")
        if overflow in ("hidden", "clip"):
            clip = clip.within(band)
        elif overflow in ("auto", "scroll") and box.within(clip).area:
            window = window.within(band).within(clip)
            clip = clip._replace(left=-far, right=far) if axis == "x" else clip._replace(top=-far, bottom=far)
    return clip, window
