"""Differences in what is drawn: each patch of unexplained pixels, told as a change to a shape."""

from typing import NamedTuple

import cv2
import numpy as np

from truepass.core.messages import Message, say
from truepass.pages.color import Color, Image, commonest, distance, hex_code
from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.naming import place, shape_name
from truepass.pages.diff.pixels import Patch, Residue, cut
from truepass.pages.diff.shape_matching import ShapeSet, Twin
from truepass.pages.diff.shapes import displaced, has_other_size, recut, resized
from truepass.pages.geometry import around
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Shape, contrast, gradient

_ENOUGH_PATCHES = 300
_EDGE = 10


class _View(NamedTuple):
    """A patch, as it lies on one side."""

    side: ShapeSet
    patch: Patch
    shape: Shape

    @property
    def pixels(self) -> Image:
        return cut(self.side.screen.bare, self.patch.box)[self.patch.mask]


def find_drawn_differences(inquiry: Inquiry) -> None:
    patches = [(patch, residue) for residue in (inquiry.lacking, inquiry.surplus) for patch in residue.patches()]
    for number, (whole, residue) in enumerate(sorted(patches, key=lambda item: -item[0].mask.sum())):
        # The smallest patches are passed over only once the page has failed anyway.
        if number >= _ENOUGH_PATCHES and inquiry.findings:
            break
        # A finding may leave a part of its patch unexplained, such as an icon gone from a bar of the wrong colour.
        for _turn in range(6):
            if not (patch := residue.remains(whole)) or not _explain(inquiry, patch, residue):
                break


def _explain(inquiry: Inquiry, patch: Patch, residue: Residue) -> bool:
    """Add a finding for the patch and strike out its pixels. False if there is no more to say of it."""
    across = Patch(residue.drift.carried(patch.box), patch.mask)
    in_mockup, in_page = (patch, across) if residue is inquiry.lacking else (across, patch)
    mockup = _View(inquiry.mockup, in_mockup, inquiry.mockup.owner(in_mockup))
    page = _View(inquiry.page, in_page, inquiry.page.owner(in_page))
    if finding := _changed_twin(inquiry, mockup, page):
        if finding.kind is not DifferenceKind.SIZE and residue.is_nudged(patch):
            return False
        if not any(other.expected == finding.expected for other in inquiry.findings if other.kind is finding.kind):
            inquiry.findings.append(finding)
        for one, other in zip(finding.expected, finding.found, strict=True):
            inquiry.account_for_change(one, other, whole=finding.kind is DifferenceKind.MOVED or one.area < 40_000)
        residue.excess[patch.box.pixels][patch.mask] = 0
        return False
    if residue.is_nudged(patch):
        return False
    before = residue.count(patch.box)
    inquiry.findings.append(_repainted(inquiry, mockup, page))
    return residue.count(patch.box) < before


def _changed_twin(inquiry: Inquiry, mockup: _View, page: _View) -> DiffFinding | None:
    """The shape under the patch, if it has moved or has another size."""
    for view in sorted((mockup, page), key=lambda view: view.shape.box.area):
        other = inquiry.twin.get(view.shape)
        if not other:
            if _covers(view):
                return None
            continue
        twin = Twin(view.shape, other) if view is mockup else Twin(other, view.shape)
        if view.shape is view.side.ground or view.shape in inquiry.settled or not _at_the_rim(twin, mockup, page):
            continue
        if has_other_size(inquiry, twin):
            return resized(inquiry, twin)
        if finding := displaced(inquiry, twin):
            return finding
    return None


def _at_the_rim(twin: Twin, mockup: _View, page: _View) -> bool:
    """Whether the patch is more than a change well inside both shapes."""
    inside = twin.mockup.box.grown(-6).holds(mockup.patch.box) and twin.page.box.grown(-6).holds(page.patch.box)
    return twin.mockup.picture or twin.page.picture or not inside


def _covers(view: _View) -> bool:
    """Whether the patch is the shape, more or less, and not something on it."""
    return view.shape is not view.side.ground and view.shape.box.area < view.patch.box.grown(10).area * 3


def _repainted(inquiry: Inquiry, mockup: _View, page: _View) -> DiffFinding:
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
        inquiry.account_for([mockup.shape.box], [page.shape.box])
        return recut(inquiry, Twin(mockup.shape, page.shape))
    replaced = min(lost, gained) > max(lost, gained) * 0.3 or (twins and pictured and _covers(mockup))
    lacks = lost >= gained or (replaced and (_covers(mockup) or not _covers(page)))
    view = mockup if lacks else page
    shape = _figure(inquiry, view)
    name, where = shape_name(shape, view.side), place(shape.box, view.side.screen)
    is_trace = shape.role in ("line", "drawing") or shape not in view.side.shapes or bool(view.side.held(shape))
    if not lacks:
        inquiry.account_for(found=[around((shape.box, view.patch.box))])
        detail = say("pages.detail.extra", place=where)
        return DiffFinding(
            DifferenceKind.EXTRA, [name], detail, [], [shape.box], shape.selector, _kin(shape), not is_trace, is_trace
        )
    inquiry.account_for(expected=[around((shape.box, view.patch.box))])
    instead = [page.shape] if replaced and _covers(page) else []
    inquiry.account_for(found=[one.box for one in instead])
    detail = say("pages.detail.replaced" if replaced else "pages.detail.missing", place=where)
    found, selector = [one.box for one in instead], instead[0].selector if instead else ""
    return DiffFinding(
        DifferenceKind.MISSING,
        [name],
        detail,
        [shape.box],
        found,
        selector,
        _kin(shape),
        not (replaced or is_trace),
        is_trace,
    )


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


def _recolored(inquiry: Inquiry, mockup: _View, page: _View, colors: tuple[Color, Color]) -> DiffFinding:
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
    cause = mockup.shape if mockup.shape.picture else colors
    fills = inquiry.mockup.fill(mockup.shape), inquiry.page.fill(page.shape)
    is_trace = colors != fills and not _covers(named)
    return DiffFinding(
        DifferenceKind.COLOR, [name], detail, boxes[:1], boxes[1:], page.shape.selector, cause, is_trace=is_trace
    )
