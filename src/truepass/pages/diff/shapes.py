"""What a pair of shapes shows that loose pixels do not: the same photo stretched, another icon, another size."""

import cv2
import numpy as np

from truepass.core.messages import say
from truepass.pages.color import Image, distance
from truepass.pages.diff.drift import TOLERANCE
from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.naming import dimensions, direction, place, shape_name
from truepass.pages.diff.pixels import cut
from truepass.pages.diff.shape_matching import Twin
from truepass.pages.geometry import Box
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Screen, contrast, gradient

_RADIUS_TOLERANCE = 8


def compare_shapes(inquiry: Inquiry) -> None:
    _settle_inline(inquiry)
    for one in inquiry.mockup.shapes[1:]:
        if not (other := inquiry.twin.get(one)):
            continue
        twin = Twin(one, other)
        if one.role == other.role == "icon":
            finding = _compare_icons(inquiry, twin)
        elif "image" in (one.role, other.role):
            finding = _compare_photos(inquiry, twin)
        else:
            finding = _compare_boxes(inquiry, twin)
        if finding:
            inquiry.findings.append(finding)
            inquiry.account_for_change(one.box, other.box, whole=one.picture or one.box.area < 10_000)


def resized(inquiry: Inquiry, twin: Twin) -> DiffFinding:
    one, other = twin
    detail = say("pages.detail.size", expected=dimensions(one.box), found=dimensions(other.box))
    name = shape_name(one, inquiry.mockup)
    cause = round((other.box.width - one.box.width) / 6), round((other.box.height - one.box.height) / 6)
    return DiffFinding(DifferenceKind.SIZE, [name], detail, [one.box], [other.box], other.selector, cause, pushes=True)


def displaced(inquiry: Inquiry, twin: Twin) -> DiffFinding | None:
    """For a shape without text, which has nothing else to show that it moved."""
    one, other = twin.mockup.box, twin.page.box
    moves = [(other.x - one.x - dx, other.y - one.y - dy) for dx, dy in inquiry.forth.offsets(one)]
    slack = abs(one.width - other.width) / 2, abs(one.height - other.height) / 2
    fits = (abs(dx) <= TOLERANCE + slack[0] and abs(dy) <= TOLERANCE + slack[1] for dx, dy in moves)
    if inquiry.mockup.held(twin.mockup) or any(fits):
        return None
    detail, name = say("pages.detail.moved", way=direction(*moves[0])), shape_name(twin.mockup, inquiry.mockup)
    cause = round(moves[0][0] / 8), round(moves[0][1] / 8)
    return DiffFinding(DifferenceKind.MOVED, [name], detail, [one], [other], twin.page.selector, cause, pushes=True)


def has_other_size(inquiry: Inquiry, twin: Twin) -> bool:
    """Beyond what the texts in it, in another font, account for."""
    held = [inquiry.matching.pairs[index] for index in inquiry.mockup.held(twin.mockup)]
    wider = max((abs(pair.dxs[2] - pair.dxs[0]) for pair in held if pair.single), default=0)
    taller = sum(abs(pair.growth) for pair in held)
    one, other = twin.mockup.box, twin.page.box
    return abs(one.width - other.width) > TOLERANCE + wider or abs(one.height - other.height) > TOLERANCE + taller


def _settle_inline(inquiry: Inquiry) -> None:
    """A highlight or an icon inside a sentence goes wherever its words go."""
    sides = inquiry.mockup, inquiry.page
    for pair in inquiry.matching.pairs:
        for one in (shape for shape in sides[0].shapes_in(pair.mockup.box.grown(4, 8)) if not sides[0].held(shape)):
            fill, others = sides[0].fill(one), sides[1].shapes_in(pair.page.box.grown(4, 8))
            if alike := [other for other in others if distance(fill, sides[1].fill(other)) < 3]:
                inquiry.settled.update((one, *alike))
                inquiry.lacking.strike(one.box.grown(3))
                for other in alike:
                    inquiry.surplus.strike(other.box.grown(3))


def _compare_boxes(inquiry: Inquiry, twin: Twin) -> DiffFinding | None:
    one, other = twin
    if one in inquiry.settled or one.picture or other.picture:
        return None
    # A picture's boxes are areas of one colour, which a rule or a shadow cuts short.
    if one.node >= 0 and _is_plainly_resized(inquiry, twin):
        return resized(inquiry, twin)
    if one.radius and other.radius and abs(one.radius - other.radius) > _RADIUS_TOLERANCE:
        rounder = one.box.height - one.radius * 2 < 2 and other.box.height - other.radius * 2 < 2
        return None if rounder or not _has_edge(inquiry.page.screen, other.box, "left") else recut(inquiry, twin)
    return None


def recut(inquiry: Inquiry, twin: Twin) -> DiffFinding:
    name, detail = shape_name(twin.mockup, inquiry.mockup), say("pages.detail.corners")
    return DiffFinding(
        DifferenceKind.SIZE, [name], detail, [twin.mockup.box], [twin.page.box], twin.page.selector, "corners"
    )


def _allowance(inquiry: Inquiry, box: Box) -> tuple[float, float]:
    """How much wider and taller a box may be because of the texts in it and beside it."""
    beside = [pair for pair in inquiry.pairs.at(box) if pair.mockup.box.within(box).height > 0]
    widenings = [abs(pair.dxs[2] - pair.dxs[0]) for pair in beside if pair.single]
    wider = sum(sorted(widenings)[-6:]) if box.height < 80 else max(widenings, default=0)
    inside = [pair.dy for pair in beside if box.holds(pair.mockup.box)]
    drift = min(max(inside, default=0) - min(inside, default=0), 3 * (len(inside) - 1)) if inside else 0
    return wider, sum(abs(pair.growth) for pair in beside) + drift


def _is_plainly_resized(inquiry: Inquiry, twin: Twin) -> bool:
    """Markup may cut one visible area into other boxes, so the pixels must show both outlines."""
    if not has_other_size(inquiry, twin):
        return False
    one, other = twin.mockup.box, twin.page.box
    mockup, page = inquiry.mockup.screen, inquiry.page.screen
    is_reshaped = min(abs(one.width - other.width), abs(one.height - other.height)) > 9
    if is_reshaped and not inquiry.lacking.count(one) and not inquiry.surplus.count(other):
        # Every pixel has its counterpart, so these are different parts of one drawing.
        return False
    wider, taller = _allowance(inquiry, one)
    if abs(one.width - other.width) > max(9, one.width * 0.03) + wider:
        return _differs_along(mockup, one, page, other, ("left", "right"))
    if (
        abs(one.height - other.height) > max(9, one.height * 0.05) + taller
        and one.height < mockup.viewport.height * 0.9
    ):
        return _differs_along(mockup, one, page, other, ("top", "bottom"))
    return False


def _differs_along(mockup: Screen, one: Box, page: Screen, other: Box, sides: tuple[str, str]) -> bool:
    if not all(_has_edge(screen, box, side) for screen, box in ((mockup, one), (page, other)) for side in sides):
        return False
    start, end = sides
    extents = [getattr(box, end) - getattr(box, start) for box in (one, other)]
    screen, larger = (mockup, one) if extents[0] > extents[1] else (page, other)
    as_the_smaller = (
        (larger._replace(**{end: getattr(larger, start) + min(extents)}), end),
        (larger._replace(**{start: getattr(larger, end) - min(extents)}), start),
    )
    return not any(_has_edge(screen, box, side, least=0.95) for box, side in as_the_smaller)


def _has_edge(screen: Screen, box: Box, side: str, least: float = 0.7) -> bool:
    at = getattr(box, side)
    upright = side in ("left", "right")
    if at <= 1 or at >= (screen.box.width if upright else screen.box.height) - 1:
        return True
    inner = box.grown(-min(box.width * 0.35, 24), -min(box.height * 0.35, 24))
    strip = Box(at - 3, inner.top, at + 3, inner.bottom) if upright else Box(inner.left, at - 3, inner.right, at + 3)
    return bool((gradient(cut(screen.bare, strip)).max(axis=int(upright)) > 4).mean() >= least)


def _compare_photos(inquiry: Inquiry, twin: Twin) -> DiffFinding | None:
    one, other = twin
    if not inquiry.lacking.count(one.box) and not inquiry.surplus.count(other.box):
        return None
    mockup, page = cut(inquiry.mockup.screen.bare, one.box), cut(inquiry.page.screen.bare, other.box)
    misfit = min(_misfit(*_fitted(mockup, page, how)) for how in ("stretch", "cover", "crop"))
    wider, taller = _allowance(inquiry, one.box)
    rewidened = abs(one.box.width - other.box.width) > max(9, one.box.width * 0.03) + wider
    if rewidened or abs(one.box.height - other.box.height) > max(9, one.box.height * 0.03) + taller:
        return resized(inquiry, twin) if one.role == other.role or misfit < 0.01 else None
    if misfit < 0.002:
        inquiry.settled.update(twin)
        inquiry.lacking.strike(one.box.grown(2))
        inquiry.surplus.strike(other.box.grown(2))
        return displaced(inquiry, twin)
    is_photo = (
        max(
            len(np.unique(side.thumbnail(shape).reshape(-1, 3) // 8, axis=0))
            for side, shape in ((inquiry.mockup, one), (inquiry.page, other))
        )
        > 24
    )
    return _replaced(inquiry, twin) if misfit > 0.3 and is_photo else None


def _fitted(one: Image, other: Image, how: str) -> tuple[Image, Image]:
    """Both at one size, as `object-fit` would have made them of the same photo."""
    sizes = np.array([one.shape[1::-1], other.shape[1::-1]], float)
    parts = {"stretch": sizes, "crop": sizes.min(axis=0)[None].repeat(2, axis=0)}.get(how)
    if parts is None:
        aspect = sizes[:, 0] / sizes[:, 1]
        # Of two crops that each cover their box, either may be the one that shows less.
        target = aspect.max() if np.ptp(sizes[:, 0]) < np.ptp(sizes[:, 1]) else aspect.min()
        parts = np.minimum(sizes, sizes[:, ::-1] * (target, 1 / target))
    size = np.maximum(sizes.min(axis=0) // 2, 1).astype(int).tolist()
    fitted = []
    for image, whole, part in zip((one, other), sizes, parts, strict=True):
        box = Box(*(whole - part) / 2, *(whole + part) / 2)
        fitted.append(np.asarray(cv2.resize(cut(image, box), size, interpolation=cv2.INTER_AREA), np.uint8))
    return fitted[0], fitted[1]


def _misfit(one: Image, other: Image) -> float:
    """The share of pixels, on the worse side, that have nothing like them nearby on the other."""
    kernel, shares = np.ones((5, 5), np.uint8), []
    for source, target in ((one, other), (other, one)):
        allowed = np.clip(source, cv2.erode(target, kernel), cv2.dilate(target, kernel))
        shares.append((contrast(source, allowed) > 14).mean())
    return float(max(shares))


def _replaced(inquiry: Inquiry, twin: Twin) -> DiffFinding:
    one, other = twin
    detail = say("pages.detail.replaced", place=place(one.box, inquiry.mockup.screen))
    return DiffFinding(
        DifferenceKind.MISSING, [shape_name(one, inquiry.mockup)], detail, [one.box], [other.box], other.selector
    )


def _compare_icons(inquiry: Inquiry, twin: Twin) -> DiffFinding | None:
    """An icon is so small that the tolerance for pixels would let any other icon pass for it."""
    if any(
        box.holds(twin.mockup.box)
        for finding in inquiry.findings
        if finding.kind is DifferenceKind.MISSING
        for box in finding.expected
    ):
        return None
    drawn = inquiry.mockup.drawing(twin.mockup), inquiry.page.drawing(twin.page)
    sides = [max(box.width, box.height) for box in drawn]
    looks = []
    for side, box in zip((inquiry.mockup, inquiry.page), drawn, strict=True):
        half = max(box.width, box.height) / 2 + 1
        grey = cv2.cvtColor(cut(side.screen.bare, Box(box.x, box.y, box.x, box.y).grown(half)), cv2.COLOR_RGB2GRAY)
        looks.append(cv2.GaussianBlur(cv2.resize(grey, (32, 32)), (0, 0), 1.5))
    if min(sides) < 8 or min(look.std() for look in looks) < 3:
        return None
    padded = cv2.copyMakeBorder(looks[0], 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    if np.abs(cv2.matchTemplate(padded, looks[1], cv2.TM_CCOEFF_NORMED)).max() < 0.65:
        return _replaced(inquiry, twin)
    if abs(sides[0] - sides[1]) > max(5, min(sides) * 0.25):
        return resized(inquiry, twin)
    return None
