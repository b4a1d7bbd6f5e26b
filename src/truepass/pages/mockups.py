"""One comparison from start to end: capturing both sides, comparing them, and saying what was left unchecked."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple, TypeVar

from playwright.sync_api import Browser

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.pages.annotation import annotate
from truepass.pages.browser.capture import PageCapture, capture
from truepass.pages.browser.chromium import in_browser
from truepass.pages.browser.sources import PageSource
from truepass.pages.browser.tab import Tab
from truepass.pages.diff.compare import compare_matched, compare_screens
from truepass.pages.diff.naming import quote
from truepass.pages.geometry import DEFAULT_VIEWPORT, Viewport
from truepass.pages.pictures.exports import Export, read_export
from truepass.pages.pictures.lossy import may_be_artefact
from truepass.pages.pictures.reading import read_picture
from truepass.pages.records import CannotBrowse, Difference, PageFailure, ScreenComparison
from truepass.pages.screen import Screen, Sight, encode_png, gradient

Mockup = PageCapture | Export

_Result = TypeVar("_Result")
MOST_TEXTS = 20_000

_GARBLED = "\N{REPLACEMENT CHARACTER}"
_NEEDED = ("stylesheet", "script")


def load_mockup(source: PageSource, viewport: Viewport | None, ignore: Sequence[str], timeout: float) -> Mockup:
    """Without a viewport, a picture gives its own. Raises CannotRun, or InputError for a file that is no mockup."""
    if source.picture and source.path:
        return read_export(source.picture, source.path, viewport)
    return _in_tab(viewport or DEFAULT_VIEWPORT, 1, timeout, lambda tab: _shown_mockup(tab, source, ignore))


def compare_sources(
    design: PageSource, real: PageSource, viewport: Viewport | None, ignore: Sequence[str], timeout: float
) -> ScreenComparison:
    """Raises as `load_mockup` does, and PageFailure for the page."""

    def captures(mockup: Mockup, tab: Tab) -> tuple[Mockup, list[PageCapture]]:
        tab.visit(real)
        return mockup, takes(mockup, tab, ignore)

    def both(tab: Tab) -> tuple[Mockup, list[PageCapture]]:
        mockup = _shown_mockup(tab, design, ignore)
        tab.forget()
        return captures(mockup, tab)

    # A second tab would take a fifth of the time, and a file leaves no cookies in the first.
    if design.path and not design.picture:
        return compare(*_in_tab(viewport or DEFAULT_VIEWPORT, 1, timeout, both), ignore)
    mockup = load_mockup(design, viewport, ignore, timeout)
    return compare(*_in_tab(*framing(mockup), timeout, lambda tab: captures(mockup, tab)), ignore)


def _shown_mockup(tab: Tab, source: PageSource, ignore: Sequence[str]) -> PageCapture:
    try:
        tab.visit(source)
        if fault := tab.camera("xmlFault"):
            raise InputError(f"{source.path or source.url}: cannot be drawn: {fault}. Export it again.")
        mockup = capture(tab, ignore)
    except PageFailure as failure:
        raise CannotBrowse(say("pages.cannot.mockup", reason=failure.reason)) from failure
    if mockup.status >= 400:
        raise CannotBrowse(say("pages.cannot.mockup", reason=say("pages.unverified.status", status=mockup.status)))
    if lacking := [url for url, kind in mockup.unloaded.items() if kind in _NEEDED]:
        raise CannotBrowse(say("pages.cannot.mockup_part", url=lacking[0]))
    return mockup


def framing(mockup: Mockup) -> tuple[Viewport, float]:
    """The viewport and the pixel ratio at which to show the page."""
    return (mockup.viewport, mockup.scale) if isinstance(mockup, Export) else (mockup.screen.viewport, 1)


def takes(mockup: Mockup, tab: Tab, ignore: Sequence[str]) -> list[PageCapture]:
    """The captures that could answer to the mockup. A long picture may have a docked bar at either height."""
    if not isinstance(mockup, Export):
        return [capture(tab, ignore)]
    first = capture(tab, ignore, unrolled=not mockup.is_one_screen)
    return [first, capture(tab, ignore, unrolled=False)] if first.altered else [first]


def _in_tab(viewport: Viewport, scale: float, timeout: float, use: Callable[[Tab], _Result]) -> _Result:
    def work(browser: Browser) -> _Result:
        with closing(Tab(browser, viewport, scale=scale, timeout=timeout)) as tab:
            return use(tab)

    return in_browser(work, limit=timeout * 6)


def compare(mockup: Mockup, captures: Sequence[PageCapture], ignore: Sequence[str] = ()) -> ScreenComparison:
    """Needs no browser. Raises CannotRun where there is too much to compare."""
    sides = captures if isinstance(mockup, Export) else [mockup, *captures]
    if (count := max(len(side.screen.texts) for side in sides)) > MOST_TEXTS:
        raise CannotBrowse(say("pages.cannot.texts", count=f"{count:,}", most=f"{MOST_TEXTS:,}"))
    attempts = (_attempt(mockup, page, ignore) for page in captures)
    expected, found, differences, unverified, vacuous = min(attempts, key=lambda one: len(one.differences))
    pictures = expected.image, found.image, annotate(expected.image, found.image, differences)
    with ThreadPoolExecutor() as pool:
        return ScreenComparison(found.viewport, differences, unverified, vacuous, *pool.map(encode_png, pictures))


class _Compared(NamedTuple):
    expected: Screen
    found: Screen
    differences: tuple[Difference, ...]
    unverified: tuple[Message, ...]
    vacuous: Message | None


def _attempt(mockup: Mockup, page: PageCapture, ignore: Sequence[str]) -> _Compared:
    found, unverified = page.screen, list(_unverified(mockup, page, ignore))
    if isinstance(mockup, Export):
        reading = read_picture(mockup, found, page.fine)
        expected, found = reading.mockup, reading.page
        differences = compare_matched(expected, found, reading.matching)
        unverified[:0] = reading.unverified
        if mockup.is_lossy:
            differences = tuple(one for one in differences if not may_be_artefact(one))
            unverified.append(say("pages.unverified.lossy"))
    else:
        expected = mockup.screen
        differences = compare_screens(expected, found)
    if found.height > found.box.height + 8:
        unverified.append(say("pages.unverified.below", height=round(found.box.height)))
    elif mockup.is_cut if isinstance(mockup, Export) else expected.height > expected.box.height + 8:
        unverified.append(say("pages.unverified.mockup_below", height=round(expected.box.height)))
    vacuous = _vacuity(expected, found)
    return _Compared(expected, found, () if vacuous else differences, tuple(unverified), vacuous)


def _vacuity(mockup: Screen, page: Screen) -> Message | None:
    marks = gradient(mockup.image) > 2
    if not marks.any():
        return say("pages.vacuous.blank")
    for box in (*mockup.ignored, *page.ignored):
        marks[box.grown(8).pixels] = False
    return None if marks.any() else say("pages.vacuous.ignored")


def doubts(sides: Sequence[PageCapture]) -> Iterator[Message]:
    """Why what was captured may not be what the page has to show."""
    if not all(side.rested for side in sides):
        yield say("pages.unverified.restless")
    if garbled := [text for side in sides for text in side.screen.texts if text.present and _GARBLED in text.key]:
        yield say("pages.unverified.garbled", words=quote(garbled[0].words))
    if any(side.misreads_files for side in sides):
        yield say("pages.unverified.utf16")


def _unverified(mockup: Mockup, page: PageCapture, ignore: Sequence[str]) -> Iterator[Message]:
    sides = [page] if isinstance(mockup, Export) else [page, mockup]
    if page.status >= 400:
        yield say("pages.unverified.status", status=page.status)
    if unloaded := list({url: None for side in sides for url in side.unloaded}):
        yield say("pages.unverified.unloaded", url=unloaded[0][:200], count=len(unloaded))
    yield from doubts(sides)
    for index, selector in enumerate(ignore):
        count = max(side.matches[index] for side in sides)
        yield say("pages.unverified.ignored" if count else "pages.unverified.no_match", selector=selector, count=count)
    if scrolled := sum(text.sight is Sight.SCROLLED for text in page.screen.texts):
        yield say("pages.unverified.scrolled", count=scrolled)
