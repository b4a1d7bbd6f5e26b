"""Broken layout in one capture, judged with nothing to compare it to. What a design may intend is left out."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from truepass.core.messages import Message, clipped, say
from truepass.pages.color import commonest, distance
from truepass.pages.contrast.elements import ElementTree, PageElement
from truepass.pages.contrast.records import PageFaultKind
from truepass.pages.diff.breakage import collide, sticks_out
from truepass.pages.diff.naming import text_name
from truepass.pages.geometry import Box, around
from truepass.pages.images import cut, gradient
from truepass.pages.nearby import Nearby
from truepass.pages.screen import Text, Visibility

_SCROLL_TOLERANCE = 2
_MOST_WIDE_PARTS = 200
_TALLEST_BAR = 200
_LOWEST_SLIDE = 80
_SMALLEST_TYPE = 6
_SAME_COLOR = 6
"""In CIEDE2000."""
_POPUP = re.compile(
    r"dialog|modal|drawer|sheet|menu|listbox|dropdown|pop(up|over|per)|tooltip|toast|snack|alert|overlay"
)
_SLIDING = re.compile(r"carousel|slide|swiper|slick|embla|marquee|ticker")
_CONCEALING = re.compile(r"skeleton|placeholder|spoiler|loading|sr-only|visually-?hidden")
_BAR = re.compile(r"header|nav|banner|bar\b")
_OUT_OF_FLOW = ("absolute", "fixed")


class LayoutFault(NamedTuple):
    kind: PageFaultKind
    name: Message
    detail: Message
    element: PageElement
    box: Box
    is_of_page: bool = False
    """The page scrolls sideways, and `element` is the likeliest reason."""


@lru_cache(maxsize=8)
def find_layout_faults(tree: ElementTree, has_acted: bool) -> list[LayoutFault]:
    """Return the faults of a capture. After an action, whatever floats over the page is taken to have been opened."""
    texts = [(text, element) for text in tree.screen.texts if (element := tree.element_of(text)) and not text.symbolic]
    faults = find_wide_parts(tree)[:1]
    for text, element in texts:
        if fault := _text_fault(text, element, tree, has_acted):
            faults.append(fault)
    faults += _collisions([both for both in texts if both[0].visibility is Visibility.VISIBLE], has_acted)
    return faults


def broken_image(element: PageElement, tree: ElementTree) -> LayoutFault:
    detail = say("contrast.fault.image", url=clipped(element.style["unshown"]))
    return LayoutFault(PageFaultKind.FAILED_REQUEST, tree.name(element), detail, element, element.box)


def is_shortened(element: PageElement) -> bool:
    """Whether an ellipsis or a line clamp tells the reader that the text goes on."""
    styles = [up.style for up in element.lineage() if up.tag[0] != ":" and up.style["overflow"] != "visible"]
    return any(style["text-overflow"] != "clip" or style["-webkit-line-clamp"] != "none" for style in styles)


def _scrolls_sideways(tree: ElementTree) -> bool:
    return tree.screen.width > tree.screen.viewport.width + _SCROLL_TOLERANCE


def reach(element: PageElement) -> float:
    """Return how far to the right an element can be seen."""
    return element.box.within(element.node.clip).within(element.node.window).right


@lru_cache(maxsize=8)
def find_wide_parts(tree: ElementTree) -> list[LayoutFault]:
    """Return a fault for each element that makes the page scroll sideways, the likeliest reason first."""
    if not _scrolls_sideways(tree) or not tree.elements:
        return []
    edge = tree.screen.viewport.width
    beyond = [one for one in tree.elements if reach(one) > edge + _SCROLL_TOLERANCE and not _is_fixed(one)]
    furthest = max(beyond, key=reach, default=tree.elements[0])
    culprit = [furthest, *takewhile(lambda up: reach(up) > edge + _SCROLL_TOLERANCE, furthest.lineage())][-1]
    others = (one for one in beyond if one is not culprit and _outreaches_ancestors(one))
    detail = say("pages.detail.too_wide", found=round(tree.screen.width), expected=edge)
    return [
        LayoutFault(PageFaultKind.OVERFLOW, tree.name(one), detail, one, one.box, is_of_page=True)
        for one in (culprit, *islice(others, _MOST_WIDE_PARTS))
    ]


def _outreaches_ancestors(element: PageElement) -> bool:
    own = reach(element)
    return all(reach(up) + _SCROLL_TOLERANCE < own for up in islice(element.lineage(), 1, None))


def _text_fault(text: Text, element: PageElement, tree: ElementTree, has_acted: bool) -> LayoutFault | None:
    def fault(kind: PageFaultKind, detail: Message, *others: Box) -> LayoutFault:
        return LayoutFault(kind, text_name(text), detail, element, around((text.box, *others)))

    if text.size < _SMALLEST_TYPE or _is_decoration(element):
        return None
    match text.visibility:
        case Visibility.CLIPPED if text.present and not _is_cut_on_purpose(text, element, tree):
            return fault(PageFaultKind.CLIPPED, say("pages.detail.clipped", percent=round(text.shown * 100)))
        case Visibility.COVERED if text.cover and (cover := tree.element_of(text.cover)):
            if not _is_covered_on_purpose(element, cover, tree, has_acted):
                return fault(PageFaultKind.OVERLAP, say("contrast.fault.covered", other=tree.name(cover)))
        case Visibility.INVISIBLE if text.shown and _has_color_of_background(text, element, tree):
            return fault(PageFaultKind.INVISIBLE, say("contrast.fault.invisible"))
        case Visibility.VISIBLE | Visibility.SCROLLED if frame := _frame_crossed(text, element, tree):
            return fault(PageFaultKind.OVERFLOW, say("pages.detail.overflows"), frame)
    return None


def _is_fixed(element: PageElement) -> bool:
    return any(up.style.get("position") == "fixed" for up in element.lineage())


def _is_named(elements: Sequence[PageElement], pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(one.names) for one in elements if one.tag not in ("html", "body"))


def _is_decoration(element: PageElement) -> bool:
    """Whether a text is a part of a drawing, is turned so that its box says little, or is not meant to be read."""
    for up in element.lineage():
        transform = up.node.style["transform"]
        is_turned = transform.startswith("matrix3d") or (transform != "none" and ", 0, 0, " not in transform)
        if up.tag in ("svg", "math") or is_turned or up.style.get("rotate", "none") != "none":
            return True
        if up.node.attributes.get("aria-hidden") == "true" or "inert" in up.node.attributes:
            return True
    return element.tag[0] == ":"


def _is_cut_on_purpose(text: Text, element: PageElement, tree: ElementTree) -> bool:
    lineage = list(element.lineage())
    cutting = (up for up in lineage[1:] if up.node.style["overflow-x"] + up.node.style["overflow-y"] != "visible" * 2)
    frame = next((up for up in cutting if not up.box.holds(text.tight_box, 1)), None)
    if not frame or frame.tag in ("html", "body"):
        # The edge of the screen cuts it. Where the page scrolls sideways, that is the fault.
        if _scrolls_sideways(tree):
            return True
        frame = lineage[-1]
    inside = lineage[: lineage.index(frame) + 1]
    if element.node.role == "field" or min(frame.box.width, frame.box.height) <= 2:
        return True
    if any(_shows_that_more_follows(up, text, frame) for up in inside) or _is_named(lineage, _SLIDING):
        return True
    return _slides(inside, frame) or _has_more_button(text, frame)


def _shows_that_more_follows(element: PageElement, text: Text, frame: PageElement) -> bool:
    style = element.style
    is_cut_sideways = text.box.right > frame.box.right
    has_ellipsis = (
        style["text-overflow"] != "clip" and style["overflow"] != "visible" and "flex" not in style["display"]
    )
    return (has_ellipsis and is_cut_sideways) or style["-webkit-line-clamp"] != "none" or style["mask-image"] != "none"


def _slides(inside: Sequence[PageElement], frame: PageElement) -> bool:
    """Whether the text is on a track that scripts or animations move, or on one of a row of slides with controls."""
    if any(up.style["transform"] != "none" or up.style["translate"] != "none" for up in inside[1:-1]):
        return True
    tracks = (up for up in inside[1:] if up.tag != "tr" and len(up.children) > 2)
    has_slides = any(
        track.children[-1].box.left >= frame.box.right and track.children[-1].box.height > _LOWEST_SLIDE
        for track in tracks
    )
    return has_slides and any(one.node.role == "button" for one in _beside(frame))


def _beside(frame: PageElement) -> list[PageElement]:
    """Return the elements just before and after a box, with their children."""
    siblings = frame.parent.children if frame.parent else [frame]
    at = siblings.index(frame)
    beside = [one for one in siblings[max(at - 1, 0) : at + 3] if one is not frame]
    return [*beside, *(child for one in beside for child in one.children)]


def _has_more_button(text: Text, frame: PageElement) -> bool:
    """Whether a long text is folded: it fades out, or a control beside it unfolds it."""
    if text.box.bottom <= frame.box.bottom:
        return False
    for one in (*frame.children, *_beside(frame)):
        fades = "gradient" in one.style["background-image"] and one.style["position"] == "absolute"
        offers_more = one.node.role in ("button", "link", "label") and any(
            re.search(r"(?i)\bmore\b|expand|show all|더 ?보기|펼치", part.words) for part in one.subtree()
        )
        if fades or offers_more or one.node.attributes.get("aria-expanded") == "false":
            return True
    return False


def _apart_from(element: PageElement, other: PageElement) -> list[PageElement]:
    """Return an element and those of its ancestors that do not hold the other."""
    shared = set(other.lineage())
    return list(takewhile(lambda up: up not in shared, element.lineage()))


def _is_popup(branch: Sequence[PageElement], has_acted: bool) -> bool:
    """Whether this part of the page floats over the rest by design, as a dialog, a menu or a toast does."""
    if any(up.style.get("position") in ("fixed", "sticky") or "popover" in up.node.attributes for up in branch):
        return True
    floating = [up for up in branch if up.style.get("position") == "absolute"]
    if not floating:
        return False
    has_shadow = any(up.style["box-shadow"] != "none" for up in branch)
    is_menu = sum(one.tag in ("li", "a", "button") for one in floating[-1].subtree()) > 1
    return has_acted or has_shadow or is_menu or _is_named(branch, _POPUP) or _is_named(branch, _SLIDING)


def _is_covered_on_purpose(element: PageElement, cover: PageElement, tree: ElementTree, has_acted: bool) -> bool:
    above, below = _apart_from(cover, element), _apart_from(element, cover)
    if cover.words == element.words:
        return True
    if _hides_top_of_page(above, element, tree):
        return False
    if _is_popup(above, has_acted) or _is_popup(below, has_acted) or _is_named(list(element.lineage()), _SLIDING):
        return True
    # Layers of one size are a stack: slides that fade, a picture over its stand-in, a control drawn over the real one.
    frames = islice(element.lineage(), 1, len(below) + 1)
    return any(one.box.holds(frame.box, 8) and frame.box.holds(one.box, 8) for frame in frames for one in above)


def _hides_top_of_page(above: Sequence[PageElement], element: PageElement, tree: ElementTree) -> bool:
    """Whether a fixed header lies over the start of the page, from under which no scrolling can bring a text."""
    bar = next((up for up in above if up.style.get("position") == "fixed"), None)
    if not bar or element.node.pinned or element.node.window.top > 0 or not _is_named(above, _BAR):
        return False
    is_bar = bar.box.top <= 0 and bar.box.height < _TALLEST_BAR and bar.box.width > tree.screen.viewport.width * 0.9
    is_in_flow = all(up.style["position"] != "absolute" for up in element.lineage())
    return is_bar and is_in_flow


def _has_color_of_background(text: Text, element: PageElement, tree: ElementTree) -> bool:
    """Whether a text that leaves no mark is drawn in the colour behind it, and is not hidden on purpose."""
    lineage = list(element.lineage())
    is_transparent = bool(re.search(r"^rgba.*, 0\)$|/ 0\)$", element.node.style["-webkit-text-fill-color"]))
    is_masked = any(up.style["clip-path"] != "none" or up.style["mask-image"] != "none" for up in lineage)
    if is_transparent or is_masked or element.node.opacity < 1 or _is_named(lineage[:3], _CONCEALING):
        return False
    # A dialog's backdrop dims all colours alike, and a picture that did not load leaves its caption on white.
    if any("url(" in up.style["background-image"] for up in lineage):
        return False
    if any(shape.picture and shape.box.holds(text.box) for shape in tree.screen.nearby.at(text.box)):
        return False
    return distance(text.spans[0].color, commonest(tree.screen.textless[text.box.pixels])) < _SAME_COLOR


def _frame_crossed(text: Text, element: PageElement, tree: ElementTree) -> Box | None:
    """Return the nearest box with a visible edge that a text flows in and runs out of."""
    if element.tag != "#text" or text.box.top > tree.screen.box.bottom:
        return None
    for up in islice(element.lineage(), 1, None):
        style, box = up.style, up.box
        if up.tag in ("html", "body") or style["overflow"] != "visible":
            return None
        is_painted = style["background-color"] != "rgba(0, 0, 0, 0)" or style["border-width"] != "0px"
        if (is_painted or style["box-shadow"] != "none") and style["display"] != "inline":
            runs_out = sticks_out(text, box) or text.tight_box.top > box.bottom
            return box if runs_out and _shows_edge(text, box, tree) else None
        is_shifted = style["transform"] != "none" or style["translate"] != "none" or "-" in style["margin"]
        is_placed = style["position"] in _OUT_OF_FLOW or style["inset"] not in ("auto", "0px")
        if is_shifted or is_placed or style["float"] != "none" or up.tag == "legend":
            return None
    return None


def _shows_edge(text: Text, box: Box, tree: ElementTree) -> bool:
    """Whether the side of the box that the text crosses can be seen. A box as tall as the screen is a backdrop."""
    screen, own = tree.screen, text.tight_box
    if own.right > box.right + 4:
        strip = Box(box.right - 3, own.top, box.right + 3, own.bottom)
    elif own.left < box.left - 4:
        strip = Box(box.left - 3, own.top, box.left + 3, own.bottom)
    elif own.bottom > box.bottom + 2 and box.height < screen.viewport.height * 0.9:
        strip = Box(own.left, box.bottom - 3, own.right, box.bottom + 3)
    else:
        return False
    return screen.box.holds(strip, 0) and bool(gradient(cut(screen.textless, strip)).max() > 4)


def _collisions(texts: Sequence[tuple[Text, PageElement]], has_acted: bool) -> Iterator[LayoutFault]:
    # The place of a field's words is known only from its ink, of which a floating label is a part.
    plain = [both for both in texts if both[1].tag == "#text" and both[1].node.opacity > 0.3]
    nearby = Nearby(plain, lambda both: both[0].box)
    for index, (text, element) in enumerate(plain):
        for other, theirs in (plain[at] for at in nearby.indices_at(text.box).tolist() if at > index):
            # The same words twice are a shadow or an outline, and far larger ones a watermark.
            if text.key == other.key or not 0.3 < text.size / other.size < 3.3 or not collide(text, other):
                continue
            if any(_is_decoration(one) or _is_named(list(one.lineage()), _SLIDING) for one in (element, theirs)):
                continue
            if not any(_is_popup(_apart_from(*both), has_acted) for both in ((element, theirs), (theirs, element))):
                detail = say("pages.detail.overlaps", other=text_name(other))
                yield LayoutFault(
                    PageFaultKind.OVERLAP, text_name(text), detail, element, around((text.box, other.box))
                )
