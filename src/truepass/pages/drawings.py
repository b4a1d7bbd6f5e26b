"""Differences in what is drawn: each patch of unexplained pixels, told as a change to a shape."""

from typing import NamedTuple

import cv2
import numpy as np

from truepass.language import Message, say
from truepass.pages.color import Color, Image, commonest, distance, hex_code
from truepass.pages.drift import TOLERANCE
from truepass.pages.findings import Finding, Inquiry
from truepass.pages.geometry import Box, around
from truepass.pages.naming import dimensions, direction, place, shape_name
from truepass.pages.pixels import Patch, Residue, cut
from truepass.pages.records import Kind
from truepass.pages.screen import Shape, contrast, gradient
from truepass.pages.twins import Side, Twin

_MOST_PATCHES = 300
_EDGE = 10


class _View(NamedTuple):
    """A patch, as it lies on one side."""

    side: Side
    patch: Patch
    shape: Shape

    @property
    def pixels(self) -> Image:
        return cut(self.side.screen.bare, self.patch.box)[self.patch.mask]


def find_drawn_differences(inquiry: Inquiry) -> None:
    patches = [(patch, residue) for residue in (inquiry.lacking, inquiry.surplus) for patch in residue.patches()]
    for whole, residue in sorted(patches, key=lambda item: -item[0].mask.sum())[:_MOST_PATCHES]:
        # A finding may leave a part of its patch unexplained, such as an icon gone from a bar of the wrong colour.
        for _turn in range(6):
            if not (patch := residue.remains(whole)) or not _explain(inquiry, patch, residue):
                break
    for one in inquiry.mockup.shapes:
        if one.role == "icon" and (other := inquiry.twin.get(one)) and other.role == "icon":
            _compare_icons(inquiry, Twin(one, other))


def resized(inquiry: Inquiry, twin: Twin) -> Finding:
    one, other = twin
    detail = say("pages.detail.size", expected=dimensions(one.box), found=dimensions(other.box))
    name = shape_name(one, inquiry.mockup)
    return Finding(Kind.SIZE, [name], detail, [one.box], [other.box], other.selector, detail.text(), pushes=True)


def has_other_size(inquiry: Inquiry, twin: Twin) -> bool:
    """Beyond what the texts in it, in another font, account for."""
    held = [inquiry.matching.pairs[index] for index in inquiry.mockup.held(twin.mockup)]
    wider = max((abs(pair.dxs[2] - pair.dxs[0]) for pair in held if pair.single), default=0)
    taller = sum(abs(pair.growth) for pair in held)
    one, other = twin.mockup.box, twin.page.box
    return abs(one.width - other.width) > TOLERANCE + wider or abs(one.height - other.height) > TOLERANCE + taller


def _explain(inquiry: Inquiry, patch: Patch, residue: Residue) -> bool:
    """Add a finding for the patch and strike out its pixels. False if there is no more to say of it."""
    across = Patch(residue.drift.carried(patch.box), patch.mask)
    in_mockup, in_page = (patch, across) if residue is inquiry.lacking else (across, patch)
    mockup = _View(inquiry.mockup, in_mockup, inquiry.mockup.owner(in_mockup))
    page = _View(inquiry.page, in_page, inquiry.page.owner(in_page))
    if finding := _changed_twin(inquiry, mockup, page):
        if finding.kind is not Kind.SIZE and residue.is_nudged(patch):
            return False
        inquiry.findings.append(finding)
        for one, other in zip(finding.expected, finding.found, strict=True):
            _account_for_change(inquiry, one, other, whole=finding.kind is Kind.MOVED or one.area < 40_000)
        residue.excess[patch.box.pixels][patch.mask] = 0
        return False
    if residue.is_nudged(patch):
        return False
    before = residue.count(patch.box)
    inquiry.findings.append(_repainted(inquiry, mockup, page))
    return residue.count(patch.box) < before


def _changed_twin(inquiry: Inquiry, mockup: _View, page: _View) -> Finding | None:
    """The shape under the patch, if it has moved or has another size."""
    for view in sorted((mockup, page), key=lambda view: view.shape.box.area):
        other = inquiry.twin.get(view.shape)
        if not other:
            if _covers(view):
                return None
            continue
        twin = Twin(view.shape, other) if view is mockup else Twin(other, view.shape)
        if view.shape is view.side.ground or not _at_the_rim(twin, mockup, page):
            continue
        if has_other_size(inquiry, twin):
            return resized(inquiry, twin)
        one, two = twin.mockup.box, twin.page.box
        moves = [(two.x - one.x - dx, two.y - one.y - dy) for dx, dy in inquiry.forth.offsets(one)]
        if min(max(map(abs, move)) for move in moves) > TOLERANCE and not inquiry.mockup.held(twin.mockup):
            detail = say("pages.detail.moved", way=direction(*moves[0]))
            name = shape_name(twin.mockup, inquiry.mockup)
            return Finding(Kind.MOVED, [name], detail, [one], [two], twin.page.selector, detail.text(), pushes=True)
    return None


def _at_the_rim(twin: Twin, mockup: _View, page: _View) -> bool:
    """Whether the patch is more than a change well inside both shapes."""
    inside = twin.mockup.box.grown(-6).holds(mockup.patch.box) and twin.page.box.grown(-6).holds(page.patch.box)
    return twin.mockup.picture or twin.page.picture or not inside


def _covers(view: _View) -> bool:
    """Whether the patch is the shape, more or less, and not something on it."""
    return view.shape is not view.side.ground and view.shape.box.area < view.patch.box.grown(10).area * 3


def _account_for_change(inquiry: Inquiry, one: Box, other: Box, *, whole: bool) -> None:
    if whole:
        inquiry.account_for([one], [other])
        return
    # What a large shape holds may have faults of its own.
    for residue, box, twin in ((inquiry.lacking, one, other), (inquiry.surplus, other, one)):
        there = (inquiry.surplus if residue is inquiry.lacking else inquiry.lacking).drift.carried(twin)
        core = box.within(there).grown(-12)
        kept = residue.excess[core.pixels].copy()
        residue.strike(around((box, there)).grown(8))
        residue.excess[core.pixels] = kept


def _repainted(inquiry: Inquiry, mockup: _View, page: _View) -> Finding:
    """The patch is another colour in the same outline, or a drawing that one side lacks."""
    lost, gained, shared = _outlines(mockup, page)
    twins = inquiry.twin.get(mockup.shape) is page.shape
    colors = commonest(mockup.pixels), commonest(page.pixels)
    fills = inquiry.mockup.fill(mockup.shape), inquiry.page.fill(page.shape)
    pictured = mockup.shape.role == "image" or page.shape.role == "image"
    refilled = twins and not pictured and distance(*fills) > 2.5 and distance(colors[0], fills[0]) < 3
    if refilled or max(lost, gained) <= shared * 0.25:
        return _recolored(inquiry, mockup, page, fills if refilled else _inks(mockup, page, fills))
    if twins and not pictured and _is_at_a_corner(mockup):
        one, other = mockup.shape, page.shape
        inquiry.account_for([one.box], [other.box])
        detail = say("pages.detail.corners")
        return Finding(
            Kind.SIZE, [shape_name(one, mockup.side)], detail, [one.box], [other.box], other.selector, "corners"
        )
    replaced = min(lost, gained) > max(lost, gained) * 0.3 or (twins and pictured and _covers(mockup))
    lacks = lost >= gained or (replaced and (_covers(mockup) or not _covers(page)))
    view = mockup if lacks else page
    shape = _figure(inquiry, view)
    name, where = shape_name(shape, view.side), place(shape.box, view.side.screen)
    if not lacks:
        inquiry.account_for(found=[around((shape.box, view.patch.box))])
        detail = say("pages.detail.extra", place=where)
        return Finding(Kind.EXTRA, [name], detail, [], [shape.box], shape.selector, _kin(shape), pushes=True)
    inquiry.account_for(expected=[around((shape.box, view.patch.box))])
    instead = [page.shape] if replaced and _covers(page) else []
    inquiry.account_for(found=[one.box for one in instead])
    detail = say("pages.detail.replaced" if replaced else "pages.detail.missing", place=where)
    found, selector = [one.box for one in instead], instead[0].selector if instead else ""
    return Finding(Kind.MISSING, [name], detail, [shape.box], found, selector, _kin(shape), pushes=not replaced)


def _kin(shape: Shape) -> object:
    """The same icon or rule gone from every row is one fault."""
    return shape.role, round(shape.box.width / 12), round(shape.box.height / 12)


def _figure(inquiry: Inquiry, view: _View) -> Shape:
    """The shape that the patch shows: the largest without a twin that it is a part of."""
    alone = [one for one in view.side.holders(view.patch.box) if one not in inquiry.twin and not view.side.held(one)]
    if alone and alone[-1].box.area < view.patch.box.grown(10).area * 20:
        return alone[-1]
    box = view.patch.box
    if _covers(view) and box.share_in(view.shape.box.grown(4)) > 0.6:
        return view.shape
    return Shape(
        box, "line" if min(box.width, box.height) <= 4 else "icon" if max(box.width, box.height) < 40 else "drawing"
    )


def _is_at_a_corner(view: _View) -> bool:
    box, patch = view.shape.box, view.patch.box
    at_side = min(abs(patch.left - box.left), abs(patch.right - box.right)) < 6
    at_end = min(abs(patch.top - box.top), abs(patch.bottom - box.bottom)) < 6
    return (
        at_side
        and at_end
        and view.shape is not view.side.ground
        and max(patch.width, patch.height) < 48
        and view.patch.mask.sum() < box.area * 0.22
    )


def _outlines(mockup: _View, page: _View) -> tuple[int, int, int]:
    """Pixels of edges at the patch: in the mockup alone, in the page alone, and in both."""
    near = cv2.dilate(np.pad(mockup.patch.mask, 9).astype(np.uint8), np.ones((11, 11), np.uint8)) > 0
    one, other = (gradient(cut(view.side.screen.bare, view.patch.box.grown(9))) for view in (mockup, page))
    reach = np.ones((9, 9), np.uint8)
    lost = (one > _EDGE) & near & (cv2.dilate(other, reach) <= _EDGE / 2)
    gained = (other > _EDGE) & near & (cv2.dilate(one, reach) <= _EDGE / 2)
    return int(lost.sum()), int(gained.sum()), int(((one > _EDGE) & near).sum() - lost.sum())


def _inks(mockup: _View, page: _View, fills: tuple[Color, Color]) -> tuple[Color, Color]:
    """The two colours of a patch. In a thin one, each is the colour that stands out most from the ground."""
    if cv2.erode(np.pad(mockup.patch.mask, 1).astype(np.uint8), np.ones((5, 5), np.uint8)).any():
        return commonest(mockup.pixels), commonest(page.pixels)
    near = cv2.dilate(np.pad(mockup.patch.mask, 4).astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    inks = []
    for view, fill in zip((mockup, page), fills, strict=True):
        pixels = cut(view.side.screen.bare, view.patch.box.grown(4))[near]
        standing_out = contrast(pixels, np.array(fill, np.uint8))
        inks.append(commonest(pixels[standing_out >= standing_out.max() * 0.9]))
    return inks[0], inks[1]


def _recolored(inquiry: Inquiry, mockup: _View, page: _View, colors: tuple[Color, Color]) -> Finding:
    boxes = []
    for view, residue, (own, other) in ((mockup, inquiry.lacking, colors), (page, inquiry.surplus, colors[::-1])):
        box = view.shape.box if _covers(view) else view.patch.box
        boxes.append(box)
        flat = (contrast(view.pixels, np.array(own, np.uint8)) < 8).mean() > 0.6
        if flat:
            residue.strike_color(around((box, view.patch.box)).grown(6), own, other)
        else:
            residue.strike(around((box, view.patch.box)).grown(6))
    named = min((mockup, page), key=lambda view: (not _covers(view), view.shape.role in ("box", "drawing")))
    detail: Message = say("pages.detail.color", expected=hex_code(colors[0]), found=hex_code(colors[1]))
    name = shape_name(named.shape, named.side)
    return Finding(Kind.COLOR, [name], detail, boxes[:1], boxes[1:], page.shape.selector, colors)


def _compare_icons(inquiry: Inquiry, twin: Twin) -> None:
    """An icon is so small that the tolerance for pixels would let any other icon pass for it."""
    one, other = twin
    if any(box.grown(6).holds(one.box) for finding in inquiry.findings for box in finding.expected):
        return
    drawn = inquiry.mockup.drawing(one), inquiry.page.drawing(other)
    sides = [max(box.width, box.height) for box in drawn]
    if abs(sides[0] - sides[1]) > max(5, min(sides) * 0.25):
        inquiry.findings.append(resized(inquiry, twin))
        return
    looks = []
    for side, box in zip((inquiry.mockup, inquiry.page), drawn, strict=True):
        half = max(box.width, box.height) / 2 + 1
        grey = cv2.cvtColor(cut(side.screen.bare, Box(box.x, box.y, box.x, box.y).grown(half)), cv2.COLOR_RGB2GRAY)
        looks.append(cv2.GaussianBlur(cv2.resize(grey, (32, 32)), (0, 0), 1.5))
    if min(sides) < 8 or min(look.std() for look in looks) < 3:
        return
    if (
        np.abs(
            cv2.matchTemplate(
                cv2.copyMakeBorder(looks[0], 2, 2, 2, 2, cv2.BORDER_REPLICATE), looks[1], cv2.TM_CCOEFF_NORMED
            )
        ).max()
        < 0.65
    ):
        detail = say("pages.detail.replaced", place=place(one.box, inquiry.mockup.screen))
        name = shape_name(one, inquiry.mockup)
        inquiry.findings.append(Finding(Kind.MISSING, [name], detail, [one.box], [other.box], other.selector))
