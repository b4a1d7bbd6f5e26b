"""From laid-out nodes and two captures to the texts and shapes that a person sees."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from truepass.pages.browser.dom import SIDES, Node
from truepass.pages.color import Color, Image, blend, commonest
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby
from truepass.pages.screen import WILDCARD, Shape, Sight, Span, Text, add_line, contrast, extent, same_line

FAINTEST_INK = 16
"""Of 255. Text that changes no pixel by more cannot be read."""

_PICTURES = ("img", "svg", "canvas", "video", "iframe", "embed", "object")
_DRAWN = ("rect", "circle", "ellipse", "path", "polygon", "polyline", "line", "image")
_NATIVE = ("input", "select", "textarea", "button", "progress", "meter")
_ICON_SIZE = 48


class FormField(NamedTuple):
    box: Box
    words: str
    color: str
    label: str


@dataclass(frozen=True)
class Observed:
    """All that the browser told of one moment."""

    nodes: Sequence[Node]
    fields: Sequence[FormField]
    colors: Mapping[str, Sequence[int]]
    """Red, green, blue and alpha for each CSS colour."""
    faces: Mapping[str, str]
    image: Image
    bare: Image
    scrolls: bool

    def field(self, node: Node) -> FormField | None:
        if node.tag not in ("input", "select", "textarea"):
            return None
        near = self._fields.at(node.box, 1)
        return next((one for one in near if one.box.holds(node.box, 1) and node.box.holds(one.box, 1)), None)

    @cached_property
    def _fields(self) -> Nearby[FormField]:
        return Nearby(self.fields, lambda field: field.box)


class _Piece(NamedTuple):
    node: Node
    words: str
    box: Box
    color: str


def text_color(node: Node) -> str:
    in_drawing = node.parent is not None and node.parent.tag in ("text", "tspan", "textpath")
    return node.style["fill" if in_drawing else "-webkit-text-fill-color"]


def read_shapes(seen: Observed) -> list[Shape]:
    shapes = []
    canvas = Box(0, 0, seen.image.shape[1], seen.image.shape[0])
    for node in seen.nodes:
        style, box = node.style, node.box.within(node.clip).within(node.window).within(canvas)
        if node.tag in ("#text", "html") or node.opacity < 0.05 or style["visibility"] != "visible" or not box.area:
            continue
        alpha = seen.colors[style["background-color"]][3]
        drawn = node.tag in _DRAWN and any(up.tag == "svg" and not _is_small(up.box) for up in node.lineage())
        picture = node.tag in _PICTURES or "url(" in style["background-image"] + style["mask-image"]
        borders = {side: width for side in SIDES if (width := float(style[f"border-{side}-width"].removesuffix("px")))}
        bordered = len(borders) > 2 or style["box-shadow"] != "none"
        painted = alpha or bordered or style["background-image"] != "none" or node.tag in _NATIVE
        if "text" in style["background-clip"] or node.ignored:
            continue
        if not (picture or drawn or painted):
            rules = (_rule(node.box, side, width).within(box) for side, width in borders.items())
            shapes += [
                Shape(rule, "line", "", node.selector, layer=node.layer, node=node.index) for rule in rules if rule.area
            ]
            continue
        role = node.role or ("image" if picture else "line" if min(box.width, box.height) <= 3 else "box")
        if role == "image" and _is_small(box):
            role = "icon"
        elif role == "link":
            role = "button"
        field = seen.field(node)
        names = [node.attributes.get(name) for name in ("aria-label", "alt", "title", "data-icon")]
        name = next((name for name in (*names, field and field.label) if name), "")
        solid = alpha == 255 and node.opacity == 1 and style["mask-image"] == "none"
        picture = picture and node.tag not in _NATIVE
        shapes.append(
            Shape(box, role, name, node.selector, picture, solid, node.pinned, node.layer, node.index, _radius(node))
        )
    return shapes


def _rule(box: Box, side: str, width: float) -> Box:
    """One side of a box's border."""
    opposite = SIDES[SIDES.index(side) - 2]
    return box._replace(**{opposite: getattr(box, side) + (width if side in ("top", "left") else -width)})


def _radius(node: Node) -> float:
    shorter = min(node.box.width, node.box.height)
    if not (given := re.match(r"([\d.e+]+)(px|%)", node.style["border-top-left-radius"])):
        return 0
    return min(float(given[1]) * (shorter / 100 if given[2] == "%" else 1), shorter / 2)


def read_texts(seen: Observed, shapes: Sequence[Shape]) -> list[Text]:
    ink = contrast(seen.image, seen.bare)
    nearby = Nearby(shapes, lambda shape: shape.box)
    texts = (_text(run, seen, ink, nearby) for run in _runs(_pieces(seen, ink)))
    return [text for text in texts if text.key.strip(WILDCARD)]


def _is_small(box: Box) -> bool:
    return max(box.width, box.height) <= _ICON_SIZE


def _size(node: Node) -> float:
    return float(node.style["font-size"].removesuffix("px")) * node.scale


def _pieces(seen: Observed, ink: Image) -> Iterator[_Piece]:
    for node in seen.nodes:
        if (field := seen.field(node)) and field.words.strip():
            # The browser does not tell where a field's text lies, but its ink does.
            inner, half = node.box.grown(-2), _size(node) * 0.58
            inked = extent(ink[inner.pixels] > FAINTEST_INK, inner) or inner
            rows = max(round(inked.height / (half * 2.4)), 1) if node.tag == "textarea" else 1
            first, last = (inked.top + half * 0.8, inked.bottom - half * 0.8) if rows > 1 else (inked.y, inked.y)
            for row in range(rows):
                middle = first + (last - first) * row / max(rows - 1, 1)
                line = Box(inked.left, middle - half, inked.right, middle + half)
                yield _Piece(node, "" if row else field.words, line, field.color)
        for words, box in node.pieces:
            yield _Piece(node, words, box, text_color(node))


def _flow(piece: _Piece) -> tuple[Node, bool]:
    """Pieces with the same flow belong to one text, unless a gap parts them."""
    node = piece.node
    inline = ("inline", "contents", None)
    holders = (up for up in node.lineage() if up.tag != "#text" and up.tag != "::marker")
    holder = next((up for up in holders if up.style.get("display") not in inline or up.tag == "text"), node)
    return holder, _is_hidden(node)


def _is_hidden(node: Node) -> bool:
    return node.opacity < 0.05 or node.style["visibility"] != "visible"


def _runs(pieces: Iterator[_Piece]) -> Iterator[list[_Piece]]:
    run: list[_Piece] = []
    space = ""
    for piece in pieces:
        if not _size(piece.node):
            # `font-size: 0` is a way to hide words.
            continue
        if piece.words and not piece.words.strip():
            space = " "
            continue
        if run:
            last, size = run[-1].box, _size(piece.node)
            beside = same_line(last, piece.box)
            gap = -last.within(piece.box).width if beside else piece.box.top - last.bottom
            marker = "::marker" in (piece.node.tag, run[-1].node.tag)
            if marker or _flow(piece) != _flow(run[-1]) or gap > size * (0.7 if beside else 1.2):
                yield run
                run = []
            elif (beside and gap > size * 0.2) or (not beside and piece.node is not run[-1].node):
                space = " "
        run.append(piece._replace(words=space + piece.words))
        space = ""
    if run:
        yield run


def _text(run: list[_Piece], seen: Observed, ink: Image, shapes: Nearby[Shape]) -> Text:
    lines: list[Box] = []
    for piece in run:
        add_line(lines, piece.box)
    node = run[0].node
    roles = (up.role for up in islice(node.lineage(), 4))
    role = next((role for role in roles if role in ("button", "link", "heading", "label", "field")), "text")
    if role == "link" and any(shape.role == "button" and shape.box.holds(lines[0]) for shape in shapes.at(lines[0], 2)):
        role = "button"
    legible = [piece for piece in run if _is_legible(piece, ink)]
    sight, shown, cover = _sight(run, seen, ink, shapes)
    spans = tuple(_span(piece, seen, ink) for piece in (legible if legible and sight is Sight.SEEN else run))
    if not legible and sight is Sight.SEEN:
        sight = Sight.INVISIBLE
    block = _flow(run[0])[0].box.grown(_size(node))
    spills = any(line.left < block.left or line.right > block.right for line in lines)
    return Text(spans, tuple(lines), role, node.selector, sight, shown, cover, spills=spills)


def _is_legible(piece: _Piece, ink: Image) -> bool:
    """False only where a piece is in plain view and leaves no mark."""
    node, canvas = piece.node, Box(0, 0, ink.shape[1], ink.shape[0])
    if node.ignored or not piece.box.area or not canvas.within(node.clip).within(node.window).holds(piece.box):
        return True
    return bool((ink[piece.box.pixels] > FAINTEST_INK).any())


def _span(piece: _Piece, seen: Observed, ink: Image) -> Span:
    node, where = piece.node, piece.box.pixels
    red, green, blue, alpha = seen.colors[piece.color]
    color: Color = (red, green, blue)
    if alpha == 0 and ink[where].size:
        # A gradient shows through the letters.
        marks = seen.image[where][ink[where] >= ink[where].max() * 0.6]
        red, green, blue = (int(channel) for channel in marks.mean(axis=0))
        color = (red, green, blue)
    elif alpha * node.opacity < 255:
        color = blend(color, commonest(seen.bare[where]), alpha / 255 * node.opacity)
    words = WILDCARD if node.ignored else unicodedata.normalize("NFC", piece.words)
    weight = round(float(node.style["font-weight"]))
    return Span(words, _size(node), weight, color, seen.faces.get(node.style["font-family"], "sans"))


def _sight(run: list[_Piece], seen: Observed, ink: Image, shapes: Nearby[Shape]) -> tuple[Sight, float, Shape | None]:
    node = run[0].node
    # A line's box is taller than its letters, and may be cut or overlapped there without harm.
    bands = [piece.box.grown(-0.5, min(_size(piece.node) * 0.38 - piece.box.height / 2, 0)) for piece in run]
    area = sum(band.area for band in bands)
    if _is_hidden(node) or not area:
        return Sight.INVISIBLE, 0, None
    kept = [band.within(piece.node.clip) for band, piece in zip(bands, run, strict=True)]
    shown = sum(band.area for band in kept) / area
    lost_width = max(band.width - part.width for band, part in zip(bands, kept, strict=True))
    is_line_cut = any(part.height < band.height * 0.7 for band, part in zip(bands, kept, strict=True) if band.area)
    if shown < 0.88 or is_line_cut or lost_width > _size(node) * 0.4:
        return Sight.CLIPPED, min(shown, 0.99), None
    whole = around(bands)
    if not node.window.holds(whole) or whole.bottom > ink.shape[0]:
        return Sight.SCROLLED, 1, None
    if whole.right > ink.shape[1] + 2:
        return Sight.CLIPPED, whole.share_in(Box(0, 0, ink.shape[1], ink.shape[0])), None
    above = [shape for shape in shapes.at(whole) if shape.layer > node.layer and shape.box.gap(whole) < -2]
    own = {up.index for start in {piece.node for piece in run} for up in start.lineage()} if above else set()
    for shape in above:
        parts = [part for band in bands if (part := band.within(shape.box)).area]
        share = sum(part.area for part in parts) / area
        if shape.node in own or share < 0.1:
            continue
        inked = any((ink[part.pixels] > FAINTEST_INK).any() for part in parts)
        if (shape.solid and share > 0.5) or not inked:
            if shape.pinned and seen.scrolls and not node.pinned and shape.box.top > 0:
                return Sight.SCROLLED, 1, None
            return Sight.COVERED, max(1 - share, 0), shape
    return Sight.SEEN, 1, None
