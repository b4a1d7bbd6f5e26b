"""Loading a page for a contrast. A page is loaded several times, so each side keeps its tab and warm caches."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urljoin
from weakref import WeakValueDictionary

from playwright.sync_api import Browser

from truepass.core.matchers.page import Act
from truepass.core.messages import Message, say
from truepass.pages.browser.acts import carry_out
from truepass.pages.browser.capture import Inspection, PageCapture, capture
from truepass.pages.browser.chromium import in_browser, in_browser_later
from truepass.pages.browser.sources import PageSource
from truepass.pages.browser.tab import RequestOutcome, Tab
from truepass.pages.contrast.addresses import OwnAddresses
from truepass.pages.contrast.elements import ElementTree
from truepass.pages.contrast.sights import Sight
from truepass.pages.geometry import DEFAULT_VIEWPORT, Viewport
from truepass.pages.mockups import MOST_TEXTS, doubts
from truepass.pages.records import CannotBrowse
from truepass.pages.visits import Blocked, Storage, readable_text

_MOST_TABS = 4
"""Each side, and each set up anew."""

_tabs: dict[object, Tab] = {}
"""A tab only ever shows one side, so that nothing in its caches can be the other side's."""
_spare_tabs: list[Tab] = []
_trees: WeakValueDictionary[bytes, ElementTree] = WeakValueDictionary()
"""By fingerprint, for as long as a sight of it is kept."""
_restless: set[str] = set()
"""The addresses of the pages that did not come to rest."""
_endless: set[str] = set()
"""The requests that were waited for in vain, such as a long poll. Later loads do not wait for them."""


class _Loading(NamedTuple):
    source: PageSource
    acts: Sequence[Act]
    ignore: Sequence[str]
    blocked: Blocked | None
    own: OwnAddresses

    def without_query(self, url: str) -> str:
        return self.own.plain(url.partition("?")[0])

    def is_foreign(self, url: str) -> bool:
        return self.own.is_remote(url) or bool(self.blocked and self.blocked.addresses.search(url))


def warm_up() -> None:
    """Start the browser and open a tab for each side in the background, so that they are ready when the app is."""

    def open_tabs(browser: Browser) -> None:
        while len(_spare_tabs) < 2:
            _spare_tabs.append(Tab(browser, DEFAULT_VIEWPORT))

    in_browser_later(open_tabs)


def see(
    source: PageSource,
    viewports: Sequence[Viewport],
    acts: Sequence[Act] = (),
    *,
    ignore: Sequence[str] = (),
    storage: Storage | None = None,
    timeout: float,
    blocked: Blocked | None = None,
    origins: Sequence[str],
) -> list[Sight]:
    """Load a page, and return a sight of it for each viewport. Every load starts from `storage`.

    `origins` are the addresses and folders that are this side's own. An action may change data, so with `acts` the page
    is loaded and acted on once, at the first viewport, and then resized. Raises as `visits.visit` does.
    """
    side = (tuple(origins), blocked.addresses if blocked else None)
    loading = _Loading(source, acts, ignore, blocked, OwnAddresses([*origins, source.url]))

    def work(browser: Browser) -> list[Sight]:
        tab = _take_tab(browser, side)
        sights: list[Sight] = []
        try:
            tab.timeout = timeout
            if blocked:
                tab.block(*blocked)
            while rest := viewports[len(sights) :]:
                tab.set_storage(storage)
                sights += _load(tab, loading, rest)
                tab.leave()
        except BaseException:
            tab.close()
            raise
        _tabs[side] = tab
        return sights

    return in_browser(work, limit=timeout * (4 * len(viewports) + len(acts)))


def _take_tab(browser: Browser, side: object) -> Tab:
    """Return the side's tab, or a new one. Those of a browser that has died since are of no use."""
    if any(tab.page.context.browser is not browser for tab in (*_tabs.values(), *_spare_tabs)):
        _tabs.clear()
        _spare_tabs.clear()
    if side in _tabs:
        return _tabs.pop(side)
    if len(_tabs) >= _MOST_TABS:
        _tabs.pop(next(iter(_tabs))).close()
    return _spare_tabs.pop() if _spare_tabs else Tab(browser, DEFAULT_VIEWPORT)


def _load(tab: Tab, loading: _Loading, viewports: Sequence[Viewport]) -> Iterator[Sight]:
    """Load the page at the first viewport, and yield a sight for that and for each other that this load can serve."""
    path = loading.own.plain(loading.source.url)
    tab.is_restless = path in _restless
    if tab.viewport != viewports[0]:
        tab.resize(viewports[0])
    tab.is_awaited = lambda url: loading.without_query(url) not in _endless
    tab.visit(loading.source)
    _await_app(tab, loading)
    tab.writes = 0
    has_typed = carry_out(tab, loading.acts)
    first_text = tab.shown_text()
    if loading.acts:
        _await_app(tab, loading)
        tab.camera("holdStill", {"resizing": False})
        tab.keep_hover()
    elif tab.camera("hasMeasured"):
        # Its scripts may lay it out once, for the width at which it starts.
        viewports = viewports[:1]
    for viewport in viewports:
        if viewport != tab.viewport:
            _resize(tab, viewport, is_held=bool(loading.acts))
        captured = capture(tab, loading.ignore, inspection=Inspection(loading.own.patterns, _recall))
        if not captured.rested and not tab.pending:
            _restless.add(path)
        yield _sight(tab, loading, captured, first_text, has_typed)


def _await_app(tab: Tab, loading: _Loading) -> None:
    """Wait for the app's own answers for longer than a page has to come to rest: it may be compiling them."""
    deadline = time.monotonic() + tab.timeout / 2
    while not all(map(loading.is_foreign, tab.pending)) and time.monotonic() < deadline:
        tab.rest()
    _endless.update(map(loading.without_query, tab.pending))


def _resize(tab: Tab, viewport: Viewport, *, is_held: bool) -> None:
    if not is_held:
        tab.resize(viewport)
        return
    tab.camera("holdStill", {"resizing": True})
    tab.resize(viewport)
    tab.rest()
    tab.camera("holdStill", {"resizing": False})


def _recall(fingerprint: bytes) -> PageCapture | None:
    tree = _trees.get(fingerprint)
    return tree.captured if tree else None


def _sight(tab: Tab, loading: _Loading, captured: PageCapture, first_text: str, has_typed: bool) -> Sight:
    markup, plain = captured.markup, loading.own.plain
    assert markup
    if (count := len(captured.screen.texts)) > MOST_TEXTS:
        raise CannotBrowse(say("pages.cannot.texts", count=f"{count:,}", most=f"{MOST_TEXTS:,}"))
    tree = _trees.get(markup.fingerprint)
    if not tree or tree.screen.image is not captured.screen.image:
        tree = _trees[markup.fingerprint] = ElementTree(captured.screen, captured)

    def with_paths(request: RequestOutcome) -> RequestOutcome:
        location = request.location and plain(urljoin(request.url, request.location))
        return request._replace(url=plain(request.url), location=location)

    return Sight(
        tree,
        status=tab.status,
        url=plain(tab.page.url),
        asked=plain(loading.source.url),
        hops=[*map(with_paths, tab.hops)],
        writes=tab.writes,
        storage=tab.cookies() if loading.acts else None,
        title=markup.title,
        text=readable_text(captured, has_typed),
        first_text=plain(first_text),
        last_text=plain(tab.shown_text()),
        has_acted=bool(loading.acts),
        overlay=markup.overlay,
        requests=[with_paths(one) for one in tab.requests if not loading.is_foreign(one.url)],
        unreached=[one for one in tab.requests if not one.is_answered and loading.is_foreign(one.url)],
        console=[line._replace(words=plain(line.words)) for line in tab.console],
        doubts=list(_doubts(captured, loading.ignore)),
    )


def _doubts(captured: PageCapture, ignore: Sequence[str]) -> Iterator[Message]:
    yield from doubts([captured])
    if captured.screen.height > captured.screen.box.height + 8:
        yield say("pages.unverified.below", height=round(captured.screen.box.height))
    for selector, count in zip(ignore, captured.matches, strict=True):
        yield say("pages.unverified.ignored" if count else "pages.unverified.no_match", selector=selector, count=count)
