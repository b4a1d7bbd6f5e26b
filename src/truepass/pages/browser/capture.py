"""Capturing a tab twice, as it is and with its text transparent. The difference is the text that is really visible."""

import base64
import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.pages.browser.dom import STYLES, Node, read_snapshot
from truepass.pages.browser.raw import FormField, RawCapture
from truepass.pages.browser.shapes import read_shapes
from truepass.pages.browser.tab import Tab
from truepass.pages.browser.texts import read_texts, text_color
from truepass.pages.color import Image
from truepass.pages.geometry import TALLEST, Box
from truepass.pages.records import CannotBrowse, PageFailure
from truepass.pages.screen import Screen, decode_png

MOST_ELEMENTS = 100_000

_ATTEMPTS = 2
_LETTERS_TRIED = 200
_LAST_LATIN = "\u024f"
_NOT_A_SELECTOR = -1
"""What `camera.js` gives in place of a count of matches."""


class PageMarkup(NamedTuple):
    """What a page is made of, as `scripts/inspector.js` tells it."""

    styles: Sequence[Mapping[str, str]]
    """The attribute `data-truepass-style` of each rendered element is an index into these."""
    title: str
    overlay: str | None
    """The words of the error that a development server shows over the page."""
    fingerprint: bytes
    """A hash of the page's pixels, words and styles."""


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
    full_size: tuple[Image, Image]
    """The screen's `image` and `textless` as they were taken, at the tab's pixel ratio."""
    misreads_files: bool
    """The page is in UTF-16, so the browser takes its style sheets and scripts to be in UTF-16 too."""
    changed: bool
    """The page changed while it was being captured, so the screenshots and the DOM may not agree."""
    nodes: Sequence[Node] = ()
    markup: PageMarkup | None = None
    """Only where an `Inspection` asked for it."""


class Inspection(NamedTuple):
    """Asks for a capture with its markup, to be held against another version of the same page."""

    addresses: Sequence[tuple[str, str]]
    """Patterns for what differs by where the page is served, each with the words to show in its place."""
    recall: Callable[[bytes], PageCapture | None]
    """Returns the earlier capture with this fingerprint. A page that looks and reads the same is not read again."""


class _Navigated(Exception):
    """The tab went on to another document between the two screenshots."""


def capture(
    tab: Tab, ignore: Sequence[str] = (), *, unrolled: bool = True, inspection: Inspection | None = None
) -> PageCapture:
    """Capture the whole page, which can be used further afterwards.

    If `unrolled`, an app's scrolling pane is shown in full, and what is pinned to the screen hides none of the page.
    Raises CannotBrowse if a font is missing, the page is too large, or it keeps reloading.
    """
    captured = None
    for _attempt in range(_ATTEMPTS):
        with suppress(_Navigated):
            captured = _settle_and_capture(tab, ignore, unrolled, inspection)
            # A page that never came to rest would only change again.
            if not captured.changed or not captured.rested:
                return captured
    if captured:
        return captured._replace(rested=False)
    raise CannotBrowse(say("pages.cannot.reloading", url=tab.page.url))


def _settle_and_capture(tab: Tab, ignore: Sequence[str], unrolled: bool, inspection: Inspection | None) -> PageCapture:
    viewport = tab.viewport
    rested = tab.rest(fully=True)
    if (count := tab.camera("countElements")) > MOST_ELEMENTS:
        raise CannotBrowse(
            say("pages.cannot.elements", url=tab.page.url, count=f"{count:,}", most=f"{MOST_ELEMENTS:,}")
        )
    try:
        hidden_height = tab.camera("hiddenInPane") if unrolled else 0
        if hidden_height:
            tab.resize(viewport._replace(height=min(viewport.height + hidden_height, _tallest(tab))))
        may_load_more = tab.camera("scrollThrough", TALLEST, is_slow=True)
        if rested and (may_load_more or hidden_height):
            rested = tab.rest(fully=True)
        captured = _freeze_and_capture(tab, ignore, rested, unrolled, inspection)
        return captured._replace(
            screen=replace(captured.screen, viewport=viewport), altered=captured.altered or hidden_height > 0
        )
    finally:
        with suppress(CannotBrowse, PageFailure):
            tab.camera("thaw")
            if tab.viewport != viewport:
                tab.resize(viewport)


def _tallest(tab: Tab) -> int:
    return int(TALLEST / tab.scale)


def _freeze_and_capture(
    tab: Tab, ignore: Sequence[str], rested: bool, unrolled: bool, inspection: Inspection | None
) -> PageCapture:
    addresses = inspection.addresses if inspection else None
    facts = tab.camera(
        "freeze", {"selectors": list(ignore), "unrolled": unrolled, "addresses": addresses}, is_slow=True
    )
    matches = tuple(facts["ignored"])
    if _NOT_A_SELECTOR in matches:
        raise InputError(say("page_errors.bad_ignore", selector=ignore[matches.index(_NOT_A_SELECTOR)]))
    height = max(min(math.ceil(facts["height"]), _tallest(tab)), tab.viewport.height)
    shot = _screenshot(tab, height)
    if not inspection:
        return _read(tab, facts, shot, height, rested)
    fingerprint = hashlib.sha256((json.dumps(facts) + shot).encode()).digest()
    if (known := inspection.recall(fingerprint)) and not known.changed:
        return known._replace(rested=rested, status=tab.status, unloaded=dict(tab.unloaded))
    captured = _read(tab, facts, shot, height, rested)
    inspected = json.loads(facts["inspected"])
    styles = [dict(zip(inspected["names"], values, strict=True)) for values in inspected["styles"]]
    return captured._replace(markup=PageMarkup(styles, inspected["title"], inspected["overlay"], fingerprint))


def _read(tab: Tab, facts: Any, shot: str, height: int, rested: bool) -> PageCapture:
    """Complete the capture of a frozen page, given what `freeze` told of it and its first screenshot."""
    fields = [FormField(Box(*one["box"]), one["words"], one["color"], one["label"]) for one in facts["fields"]]
    image, full_image = _decoded(shot, tab, height)
    nodes = read_snapshot(tab.ask("DOMSnapshot.captureSnapshot", {"computedStyles": STYLES, "includePaintOrder": True}))
    described = _describe_colors_and_fonts(tab, nodes, fields)
    tab.camera("hideText")
    textless, full_textless = _decoded(_screenshot(tab, height), tab, height)
    changed = tab.camera("hasChanged")
    if not tab.camera("isFrozen"):
        raise _Navigated

    scrolls = height > tab.viewport.height
    raw = RawCapture(nodes, fields, described["colors"], described["faces"], image, textless, scrolls)
    shapes = tuple(read_shapes(raw))
    texts = tuple(read_texts(raw, shapes))
    ignored = tuple(node.box for node in nodes if "data-truepass-ignored" in node.attributes)
    return PageCapture(
        screen=Screen(tab.viewport, image, textless, texts, shapes, ignored, facts["width"], facts["height"]),
        matches=tuple(facts["ignored"]),
        rested=rested,
        status=tab.status,
        unloaded=dict(tab.unloaded),
        altered=facts["unpinned"] > 0,
        full_size=(full_image, full_textless),
        misreads_files=facts["misreadsFiles"],
        changed=changed,
        nodes=nodes,
    )


def _describe_colors_and_fonts(tab: Tab, nodes: Sequence[Node], fields: Sequence[FormField]) -> Any:
    """Ask the browser what the page's colours and font families come to. Raises CannotBrowse if a font is missing."""
    colors = {color for node in nodes for color in (text_color(node), node.style["background-color"])}
    colors |= {field.color for field in fields}
    described = tab.camera("describe", {"letters": _letters(nodes, fields), "colors": list(colors)})
    if lacking := described["lacking"]:
        raise CannotBrowse(say("pages.cannot.font", letters="".join(dict.fromkeys(lacking))[:8]))
    return described


def _letters(nodes: Sequence[Node], fields: Sequence[FormField]) -> dict[str, str]:
    """Return for each font family the letters beyond Latin that the page draws in it."""
    typed = {round(field.box.top): field.words for field in fields}
    words: dict[str, list[str]] = {}
    for node in nodes:
        if node.style["visibility"] != "visible" or node.ignored:
            continue
        own = [piece for piece, _box in node.pieces]
        if node.role in ("field", "button"):
            own.append(typed.get(round(node.box.top), ""))
        if own:
            words.setdefault(node.style["font-family"], []).extend(own)
    return {family: _beyond_latin("".join(own)) for family, own in words.items()}


def _beyond_latin(words: str) -> str:
    letters = (letter for letter in dict.fromkeys(words) if letter > _LAST_LATIN and letter.isalpha())
    return "".join(letters)[:_LETTERS_TRIED]


def _screenshot(tab: Tab, height: int) -> str:
    """Return the top `height` pixels of the page, as a PNG in Base64."""
    width = tab.viewport.width
    request = {
        "format": "png",
        "optimizeForSpeed": True,
        "captureBeyondViewport": height > tab.viewport.height,
        "clip": {"x": 0, "y": 0, "width": width, "height": height, "scale": tab.scale},
    }
    return str(tab.ask("Page.captureScreenshot", request)["data"])


def _decoded(shot: str, tab: Tab, height: int) -> tuple[Image, Image]:
    """Return a screenshot twice: in CSS pixels, and at the tab's pixel ratio."""
    image, width = decode_png(base64.b64decode(shot)), tab.viewport.width
    if image.shape[:2] == (height, width):
        return image, image
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8), image
