"""Capturing a tab twice, as it is and with its text transparent. The difference is the text that is really visible."""

import base64
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.pages.browser.dom import STYLES, Node, read_snapshot
from truepass.pages.browser.reading import FormField, Observed, read_shapes, read_texts, text_color
from truepass.pages.browser.tab import Tab
from truepass.pages.color import Image
from truepass.pages.geometry import TALLEST, Box
from truepass.pages.records import CannotBrowse, PageFailure
from truepass.pages.screen import Screen, decode_png

MOST_ELEMENTS = 100_000

_ATTEMPTS = 2
_LETTERS_TRIED = 200


class PageCapture(NamedTuple):
    screen: Screen
    matches: tuple[int, ...]
    """How many elements each `ignore` selector found."""
    rested: bool
    status: int
    unloaded: dict[str, str]
    """The address of each resource that failed to load, with its type."""
    altered: bool
    """Whether unrolling changed anything."""
    fine: tuple[Image, Image]
    """The screen's `image` and `bare` as they were taken, at the tab's pixel ratio."""
    misreads_files: bool = False
    """It is in UTF-16, which the browser then takes its style sheets and scripts to be in."""
    changed: bool = False
    """The page changed while it was being captured, so the screenshots and the DOM may not agree."""


def capture(tab: Tab, ignore: Sequence[str] = (), *, unrolled: bool = True) -> PageCapture:
    """The whole page, which can be used further afterwards. Raises CannotRun if a font is missing or it is too large.

    Unrolled, an app's scrolling pane is shown in full, and what is pinned to the screen hides none of the page.
    """
    captured = None
    for _attempt in range(_ATTEMPTS):
        with suppress(_Replaced):
            captured = _at_rest(tab, ignore, unrolled)
            # A page that never came to rest would only change again.
            if not captured.changed or not captured.rested:
                return captured
    if captured:
        return captured._replace(rested=False)
    raise CannotBrowse(say("pages.cannot.reloading", url=tab.page.url))


class _Replaced(Exception):
    """The tab went on to another document between the two captures."""


def _at_rest(tab: Tab, ignore: Sequence[str], unrolled: bool) -> PageCapture:
    viewport = tab.viewport
    rested = tab.rest(fully=True)
    if (count := tab.camera("countElements")) > MOST_ELEMENTS:
        raise CannotBrowse(
            say("pages.cannot.elements", url=tab.page.url, count=f"{count:,}", most=f"{MOST_ELEMENTS:,}")
        )
    try:
        if hidden := tab.camera("hiddenInPane") * unrolled:
            tab.resize(viewport._replace(height=min(viewport.height + hidden, int(TALLEST / tab.scale))))
        if tab.camera("scrollThrough", TALLEST, is_slow=True) or hidden:
            rested = tab.rest(fully=True) if rested else False
        captured = _capture(tab, ignore, rested, unrolled)
        return captured._replace(
            screen=replace(captured.screen, viewport=viewport), altered=captured.altered or hidden > 0
        )
    finally:
        with suppress(CannotBrowse, PageFailure):
            tab.camera("thaw")
            if tab.viewport != viewport:
                tab.resize(viewport)


def _capture(tab: Tab, ignore: Sequence[str], rested: bool, unrolled: bool) -> PageCapture:
    facts = tab.camera("freeze", {"selectors": list(ignore), "unrolled": unrolled}, is_slow=True)
    if -1 in facts["ignored"]:
        raise InputError(f"ignore: {ignore[facts['ignored'].index(-1)]!r} is not a CSS selector")
    height = max(min(math.ceil(facts["height"]), int(TALLEST / tab.scale)), tab.viewport.height)
    image, fine_image = _screenshot(tab, height)
    request = {"computedStyles": STYLES, "includePaintOrder": True}
    nodes = read_snapshot(tab.ask("DOMSnapshot.captureSnapshot", request))
    fields = [FormField(Box(*one["box"]), one["words"], one["color"], one["label"]) for one in facts["fields"]]
    colors = {color for node in nodes for color in (text_color(node), node.style["background-color"])}
    colors |= {field.color for field in fields}
    described = tab.camera("describe", {"letters": _letters(nodes, fields), "colors": list(colors)})
    if lacking := described["lacking"]:
        raise CannotBrowse(say("pages.cannot.font", letters="".join(dict.fromkeys(lacking))[:8]))
    tab.camera("hideText")
    bare, fine_bare = _screenshot(tab, height)
    changed = tab.camera("hasChanged")
    if not tab.camera("isFrozen"):
        raise _Replaced
    seen = Observed(nodes, fields, described["colors"], described["faces"], image, bare, height > tab.viewport.height)
    shapes = read_shapes(seen)
    ignored = tuple(node.box for node in nodes if "data-truepass-ignored" in node.attributes)
    texts = tuple(read_texts(seen, shapes))
    screen = Screen(tab.viewport, image, bare, texts, tuple(shapes), ignored, facts["width"], facts["height"])
    matches, altered = tuple(facts["ignored"]), facts["unpinned"] > 0
    fine = fine_image, fine_bare
    return PageCapture(
        screen, matches, rested, tab.status, dict(tab.unloaded), altered, fine, facts["misreadsFiles"], changed
    )


def _letters(nodes: Sequence[Node], fields: Sequence[FormField]) -> dict[str, str]:
    """For each font family, letters beyond Latin that the page draws in it."""
    typed = {round(field.box.top): field.words for field in fields}
    words: dict[str, list[str]] = {}
    for node in nodes:
        if node.style["visibility"] == "visible" and not node.ignored:
            own = [piece for piece, _box in node.pieces]
            own += [typed.get(round(node.box.top), "")] if node.role in ("field", "button") else []
            if own:
                words.setdefault(node.style["font-family"], []).extend(own)
    return {
        family: "".join(
            [one for one in dict.fromkeys("".join(own)) if one > "\u024f" and one.isalpha()][:_LETTERS_TRIED]
        )
        for family, own in words.items()
    }


def _screenshot(tab: Tab, height: int) -> tuple[Image, Image]:
    """In CSS pixels, and as it was taken."""
    width = tab.viewport.width
    request = {
        "format": "png",
        "optimizeForSpeed": True,
        "captureBeyondViewport": height > tab.viewport.height,
        "clip": {"x": 0, "y": 0, "width": width, "height": height, "scale": tab.scale},
    }
    image = decode_png(base64.b64decode(tab.ask("Page.captureScreenshot", request)["data"]))
    if image.shape[:2] == (height, width):
        return image, image
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8), image
