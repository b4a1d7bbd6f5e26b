"""The before-and-after picture: a row for each view, with the findings outlined and numbered."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from truepass.core.messages import say
from truepass.pages.annotation import LABEL_HEIGHT, Outline, banner, draw_label, draw_outline, filled, label_width
from truepass.pages.color import Color, Image
from truepass.pages.contrast.records import ViewContrast
from truepass.pages.contrast.sights import Sight
from truepass.pages.geometry import Box
from truepass.pages.images import gradient
from truepass.pages.picture_words import drawable
from truepass.pages.screen import encode_png

_WIDEST, _TALLEST = 1600, 2000
_GUTTER = 12
_LOWEST_ROW = 400
_MOST_OUTLINES = 12
"""For one finding."""
_CONTEXT = 110
"""The rows that are kept above and below a finding."""
_LESS_CONTEXT = (60, LABEL_HEIGHT + 4)
"""Where that leaves no room for every finding, fewer are kept."""
_BANNER_HEIGHT, _LEGEND_HEIGHT, _BREAK_HEIGHT = 32, 28, 22
_FURTHEST_LABEL = 80
_EDGE, _TAKEN = 24, 100
"""Levels by which a pixel stands out, and how many such pixels one under another label is worth."""
_COLORS: dict[str, Color] = {
    "broke": (215, 25, 32),
    "mended": (0, 135, 62),
    "changed": (20, 95, 220),
    "still_broken": (190, 105, 0),
}


class _NumberedFinding(NamedTuple):
    number: int
    group: str
    before: tuple[Box, ...]
    after: tuple[Box, ...]


def picture(views: Sequence[tuple[str, Sight | None, Sight | None, ViewContrast]], lang: str = "en") -> bytes:
    """Return a PNG of the named views, each given with the first load of the base and of the current files.

    The findings of each view are numbered from 1, in the order of `ViewContrast.findings`. Where there is no room for
    all views, those that differ are shown.
    """
    ranked = sorted(range(len(views)), key=lambda at: (not views[at][3].broke, not views[at][3].differs))
    shown = [views[at] for at in sorted(ranked[: _TALLEST // _LOWEST_ROW])]
    rows: list[Image] = []
    for done, (name, before, after, found) in enumerate(shown):
        room = (_TALLEST - sum(map(len, rows))) // (len(shown) - done)
        rows.append(_row(name, *_images(before, after), _marks(found), room, lang=lang))
    width = max(row.shape[1] for row in rows)
    return encode_png(np.vstack([_padded(row, len(row), width) for row in rows]))


def _images(before: Sight | None, after: Sight | None) -> tuple[Image, Image]:
    """A side that had nothing to show is grey."""
    shown = before or after
    assert shown
    blank = np.full_like(shown.screen.image, 230)
    return before.screen.image if before else blank, after.screen.image if after else blank


def _marks(found: ViewContrast) -> list[_NumberedFinding]:
    lists = (found.broke, found.mended, found.changes, found.still_broken)
    grouped = [(group, one) for group, findings in zip(_COLORS, lists, strict=True) for one in findings]
    return [
        _NumberedFinding(number, group, one.before[:_MOST_OUTLINES], one.after[:_MOST_OUTLINES])
        for number, (group, one) in enumerate(grouped, 1)
    ]


def _row(name: str, before: Image, after: Image, marks: Sequence[_NumberedFinding], room: int, *, lang: str) -> Image:
    lowest = max((box.top + 40 for mark in marks for box in (*mark.before, *mark.after)), default=0)
    height = min(max(len(before), len(after)), round(max(_drawn_height(before), _drawn_height(after), lowest)) + 40)
    width = max(before.shape[1], after.shape[1])
    scale = min((_WIDEST - _GUTTER) / 2 / width, 1)
    panels = [
        _padded(_panel(image, marks, scale, is_after=is_after), round(height * scale), max(round(width * scale), 300))
        for image, is_after in ((before, False), (after, True))
    ]
    both = np.hstack([panels[0], filled(len(panels[0]), _GUTTER), panels[1]])
    title = name[: panels[0].shape[1] // 11 - 8]
    starts = {8: "before", panels[0].shape[1] + 20: "after"}
    titles = {left: drawable(say(f"contrast.sheet.{side}", name=title), lang) for left, side in starts.items()}
    parts = [banner(_BANNER_HEIGHT, both.shape[1], titles), _legend(marks, both.shape[1], lang)]
    for top, bottom in _stretches(marks, scale, len(both), room - sum(map(len, parts))):
        if top:
            place = drawable(say("contrast.sheet.from", y=round(top / scale)), lang)
            parts.append(banner(_BREAK_HEIGHT, both.shape[1], {8: place}))
        parts.append(both[top:bottom])
    return np.vstack(parts)


def _drawn_height(image: Image) -> int:
    """Return the height without the rows at the bottom that are all alike."""
    differing = np.flatnonzero((image != image[-1]).any(axis=(1, 2)))
    return max(int(differing.max(initial=0)), _CONTEXT)


def _panel(image: Image, marks: Sequence[_NumberedFinding], scale: float, *, is_after: bool) -> Image:
    """Scale a screenshot first and mark it then, so that the labels stay readable."""
    if scale < 1:
        size = (round(image.shape[1] * scale), max(round(len(image) * scale), 1))
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    panel = image.copy()
    busy = (gradient(image) > _EDGE).astype(np.int32)
    outlines = [
        Outline(Box(*(edge * scale for edge in box)), True, str(mark.number), _COLORS[mark.group])
        for mark in marks
        for box in (mark.after if is_after else mark.before)
    ]
    # The gravest are drawn last, and so on top.
    frames = [Box(*draw_outline(panel, outline)) for outline in reversed(outlines)]
    _draw_labels(panel, list(zip(outlines, reversed(frames), strict=True)), busy)
    return panel


def _draw_labels(panel: Image, framed: Sequence[tuple[Outline, Box]], busy: NDArray[np.int32]) -> None:
    """Where a frame has no free edge, its label moves away and gets a line, or is left out if it is a repeat."""
    placed: list[tuple[Outline, Box]] = []
    for outline, frame in framed:
        place = _label_place(frame, label_width(outline.label), busy)
        if busy[place.pixels].any():
            if any(other.label == outline.label for other, _place in placed):
                continue
            place = _nearest_free(place, busy)
            end = (min(max(place.x, frame.left), frame.right), min(max(place.y, frame.top), frame.bottom))
            cv2.line(panel, (int(place.x), int(place.y)), (int(end[0]), int(end[1])), outline.color, 1, cv2.LINE_AA)
        busy[place.pixels] = _TAKEN
        placed.append((outline, place))
    for outline, place in placed:
        draw_label(panel, outline.label, outline.color, int(place.left), int(place.top))


def _nearest_free(place: Box, busy: NDArray[np.int32]) -> Box:
    """Return the nearest place of this size that hides nothing. Where there is none, as on a photo, it stays."""
    room = Box(0, 0, busy.shape[1], len(busy))
    steps = range(-_FURTHEST_LABEL, _FURTHEST_LABEL + 1, 4)
    shifts = sorted(product(steps, steps), key=lambda shift: math.hypot(*shift))
    others = (place.shifted(*shift) for shift in shifts)
    return next((other for other in others if room.holds(other, 0) and not busy[other.grown(2).pixels].any()), place)


def _label_place(frame: Box, width: int, busy: NDArray[np.int32]) -> Box:
    """Return the place at the edge of a frame where a label hides the least."""
    left, top, right, bottom = frame
    corners = [(right, top), (left - width, top), (right + width + 2, top)]
    for y in (top - LABEL_HEIGHT, bottom, top):
        corners += [(x, y) for x in (right - width, left, right - width * 2 - 2, frame.x)]
    places = (Box(x, y, x + width, y + LABEL_HEIGHT) for x, y in corners)
    room = Box(0, 0, busy.shape[1], len(busy))
    return min(places, key=lambda place: (not room.holds(place, 0), busy[place.pixels].sum()))


def _legend(marks: Sequence[_NumberedFinding], width: int, lang: str) -> Image:
    """Return a strip that says which numbers broke, were mended, changed or are still broken."""
    strip, left = banner(_LEGEND_HEIGHT, width, {} if marks else {8: drawable(say("contrast.sheet.same"), lang)}), 8
    for group, color in _COLORS.items():
        if numbers := [mark.number for mark in marks if mark.group == group]:
            span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
            label = drawable(say(f"contrast.sheet.{group}", numbers=span), lang)
            draw_label(strip, label, color, left, 2)
            left += label_width(label) + 8
    return strip


def _padded(image: Image, height: int, width: int) -> Image:
    padded = filled(height, width)
    padded[: len(image), : image.shape[1]] = image[:height]
    return padded


def _stretches(marks: Sequence[_NumberedFinding], scale: float, height: int, room: int) -> list[tuple[int, int]]:
    """Return the top and bottom of each stretch of rows to show: the top, if that has all, else around the findings."""
    boxes = [box for mark in marks for box in (*mark.after[:1], *mark.before[:1])]
    boxes += [box for mark in marks for box in (*mark.after[1:], *mark.before[1:])]
    if all(min(box.bottom * scale, box.top * scale + _CONTEXT) + 20 <= room for box in boxes) or height <= room:
        return [(0, min(height, room))]
    for context in (_CONTEXT, *_LESS_CONTEXT):
        kept, has_all = _rows_around(boxes, scale, height, room, context)
        if has_all:
            break
    return _runs(kept)


def _rows_around(
    boxes: Sequence[Box], scale: float, height: int, room: int, context: int
) -> tuple[NDArray[np.bool_], bool]:
    """Return the rows around as many of the boxes as there is room for, and whether that is all of them."""
    kept, has_all = np.zeros(height, bool), True
    for box in boxes:
        top = min(round(box.top * scale), height - 1)
        wanted = kept.copy()
        wanted[max(top - context, 0) : max(min(round(box.bottom * scale), top + context), 0) + context] = True
        if not kept.any() or wanted.sum() + len(_runs(wanted)) * _BREAK_HEIGHT <= room:
            kept = wanted
        else:
            has_all = False
    return kept, has_all


def _runs(rows: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
