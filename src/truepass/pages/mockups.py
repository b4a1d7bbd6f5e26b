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
from truepass.pages.diff.naming import quote
from truepass.pages.geometry import DEFAULT_VIEWPORT, Viewport
from truepass.pages.images import gradient
from truepass.pages.pictures.exports import Export, read_export
from truepass.pages.pictures.lossy import may_be_artefact
from truepass.pages.records import CannotBrowse, Difference, PageFailure, ScreenComparison
from truepass.pages.rows.api import compare_with_markup, compare_with_picture
from truepass.pages.screen import Screen, Visibility, encode_png

Mockup = PageCapture | Export
"""Markup as the browser showed it, or a picture."""

_Result = TypeVar("_Result")
MOST_TEXTS = 20_000

_GARBLED = "\N{REPLACEMENT CHARACTER}"
_NEEDED_RESOURCES = ("stylesheet", "script")


def load_mockup(source: PageSource, viewport: Viewport | None, ignore: Sequence[str], timeout: float) -> Mockup:
    """Read a picture, or capture markup in a tab of its own. Without a viewport, a picture gives its own.

    Raises CannotBrowse, or InputError for a file that is no mockup.
    """
    if source.picture and source.path:
        return read_export(source.picture, source.path, viewport)
    return _in_tab(viewport or DEFAULT_VIEWPORT, 1, timeout, lambda tab: _capture_mockup(tab, source, ignore))


def compare_sources(
    design: PageSource,
    real: PageSource,
    viewport: Viewport | None,
    ignore: Sequence[str],
    timeout: float,
    prepare: Callable[[Tab], None] | None = None,
) -> ScreenComparison:
    """Capture both sides at one viewport and compare them.

    Raises as `load_mockup` does, and PageFailure if the page does not load.
    """

    def capture_real(mockup: Mockup, tab: Tab) -> list[PageCapture]:
        if prepare:
            prepare(tab)
        tab.visit(real)
        return capture_page(mockup, tab, ignore)

    def capture_both(tab: Tab) -> tuple[Mockup, list[PageCapture]]:
        mockup = _capture_mockup(tab, design, ignore)
        tab.clear_storage()
        return mockup, capture_real(mockup, tab)

    if design.path and not design.picture:
        # Opening a second tab would take a fifth of the time, and a file leaves no cookies in the first.
        mockup, captures = _in_tab(viewport or DEFAULT_VIEWPORT, 1, timeout, capture_both)
    else:
        mockup = load_mockup(design, viewport, ignore, timeout)
        captures = _in_tab(*viewport_and_scale(mockup), timeout, lambda tab: capture_real(mockup, tab))
    return compare(mockup, captures, ignore)


def _capture_mockup(tab: Tab, source: PageSource, ignore: Sequence[str]) -> PageCapture:
    try:
        tab.visit(source)
        if fault := tab.camera("xmlFault"):
            raise InputError(say("page_errors.not_drawn", path=source.path or source.url, fault=fault))
        mockup = capture(tab, ignore)
    except PageFailure as failure:
        raise CannotBrowse(say("pages.cannot.mockup", reason=failure.reason)) from failure
    if mockup.status >= 400:
        raise CannotBrowse(say("pages.cannot.mockup", reason=say("pages.unverified.status", status=mockup.status)))
    if lacking := [url for url, kind in mockup.unloaded.items() if kind in _NEEDED_RESOURCES]:
        raise CannotBrowse(say("pages.cannot.mockup_part", url=lacking[0]))
    return mockup


def viewport_and_scale(mockup: Mockup) -> tuple[Viewport, float]:
    """Return the viewport and the pixel ratio at which to show the page, so that it looks like the mockup."""
    return (mockup.viewport, mockup.scale) if isinstance(mockup, Export) else (mockup.screen.viewport, 1)


def capture_page(mockup: Mockup, tab: Tab, ignore: Sequence[str]) -> list[PageCapture]:
    """Capture the page in each way that the mockup may show it.

    A long picture may have a docked bar at its end, or where it lies on the first screen, so that takes two captures.
    """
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
    """Compare the mockup with each capture of the page, and return the comparison with the fewest differences.

    Needs no browser. Raises CannotBrowse if there is too much to compare.
    """
    sides = captures if isinstance(mockup, Export) else [mockup, *captures]
    if (count := max(len(side.screen.texts) for side in sides)) > MOST_TEXTS:
        raise CannotBrowse(say("pages.cannot.texts", count=f"{count:,}", most=f"{MOST_TEXTS:,}"))
    best = min((_compare_with(mockup, page, ignore) for page in captures), key=lambda one: len(one.differences))
    expected, found = best.expected.image, best.found.image
    with ThreadPoolExecutor() as pool:
        pngs = pool.map(encode_png, (expected, found, annotate(expected, found, best.differences)))
        return ScreenComparison(best.found.viewport, best.differences, best.unverified, best.vacuous, *pngs)


class _Compared(NamedTuple):
    expected: Screen
    found: Screen
    differences: tuple[Difference, ...]
    unverified: tuple[Message, ...]
    vacuous: Message | None


def _compare_with(mockup: Mockup, page: PageCapture, ignore: Sequence[str]) -> _Compared:
    unverified = list(_unverified(mockup, page, ignore))
    if isinstance(mockup, Export):
        expected, found, findings, notes = compare_with_picture(mockup, page)
        mockup_is_cut = mockup.is_cut
        if mockup.is_lossy:
            findings = [finding for finding in findings if not may_be_artefact(finding)]
            unverified.append(say("pages.unverified.lossy"))
    else:
        expected, found, findings, notes = compare_with_markup(mockup, page)
        mockup_is_cut = _goes_on_below(expected)
    if _goes_on_below(found):
        unverified.append(say("pages.unverified.below", height=round(found.box.height)))
    elif mockup_is_cut:
        unverified.append(say("pages.unverified.mockup_below", height=round(expected.box.height)))
    vacuous = _why_vacuous(expected, found)
    differences = () if vacuous else tuple(finding.as_difference() for finding in findings)
    return _Compared(expected, found, differences, (*notes, *unverified), vacuous)


def _goes_on_below(screen: Screen) -> bool:
    return screen.height > screen.box.height + 8


def _why_vacuous(mockup: Screen, page: Screen) -> Message | None:
    """Say why no page could have failed, if the mockup is blank or all that it shows is ignored."""
    marks = gradient(mockup.image) > 2
    if not marks.any():
        return say("pages.vacuous.blank")
    for box in (*mockup.ignored, *page.ignored):
        marks[box.grown(8).pixels] = False
    return None if marks.any() else say("pages.vacuous.ignored")


def doubts(sides: Sequence[PageCapture]) -> Iterator[Message]:
    """Yield the reasons why what was captured may not be what the page has to show."""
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
    if scrolled := sum(text.visibility is Visibility.SCROLLED for text in page.screen.texts):
        yield say("pages.unverified.scrolled", count=scrolled)
