"""One page in a browser context of its own: going to it, asking it, and waiting for it."""

import json
import re
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Dialog, Error, Request, Response, Route, StorageState
from playwright.sync_api import TimeoutError as Timeout

from truepass.core.messages import Message, say
from truepass.pages.browser.chromium import alarm, first_line
from truepass.pages.browser.sources import PageSource
from truepass.pages.geometry import Viewport
from truepass.pages.records import CannotBrowse, PageFailure, PageHung

DEFAULT_TIMEOUT = 30.0

_REST_LIMIT = 5.0
"""Seconds that a page has to come to rest."""
_RESTLESS_LIMIT = 1.0
_CAPTURE_LIMIT = 30.0
"""Seconds beyond the page's own timeout for work that grows with the page."""
_ERRORS_KEPT = 10
_LINES_KEPT = 500
_STORAGE_TYPES = "local_storage,indexeddb,service_workers,cache_storage"
_ENDLESS = ("eventsource", "websocket", "media")
"""Types of request that may never finish, and so are not waited for."""
_HOT_RELOADING = re.compile(r"hmr|livereload|/\?token=[\w-]{12}$")
"""The sockets of development servers, of which the last is Vite's."""
_NAVIGATED_AWAY = re.compile(
    r"navigated or closed|context was destroyed|Cannot find (default execution )?context|was collected"
)
_DIED = re.compile(r"(Page|Target) crashed|has been closed$|ERR_(INSUFFICIENT_RESOURCES|OUT_OF_MEMORY|FILE_NO_SPACE)")


@cache
def script(name: str) -> str:
    return (files("truepass.pages.browser") / "scripts" / name).read_text(encoding="utf-8")


class RequestOutcome(NamedTuple):
    method: str
    url: str
    type: str
    """Such as `fetch`, `script` or `image`."""
    status: int
    """0 if no answer came."""
    location: str = ""
    """Where it was redirected to."""

    @property
    def is_answered(self) -> bool:
        """Whether it succeeded or was redirected."""
        return 0 < self.status < 400


class ConsoleLine(NamedTuple):
    level: str
    """Such as `error` or `warning`, or `uncaught` for an exception."""
    words: str


class Tab:
    """A method raises PageFailure when the page is at fault, and CannotBrowse when the browser is."""

    def __init__(
        self,
        browser: Browser,
        viewport: Viewport,
        *,
        scale: float = 1,
        timeout: float = DEFAULT_TIMEOUT,
        storage: StorageState | None = None,
    ) -> None:
        self.viewport, self.scale, self.timeout = viewport, scale, timeout
        self.errors: list[str] = []
        """The first few of the console's errors."""
        self.error_count = 0
        self.unloaded: dict[str, str] = {}
        """The address of each resource that failed to load, with its type."""
        self.status = 200
        self.hops: list[RequestOutcome] = []
        """The last request for the page itself, and those to which it was redirected."""
        self.writes = 0
        """How many requests may have changed data: all but a GET, and links that were answered with a redirect."""
        self.requests: dict[RequestOutcome, None] = {}
        """What became of each request but that for the page itself, in order and without repeats."""
        self.console: dict[ConsoleLine, None] = {}
        self.is_restless = False
        """The page is known never to come to rest, and so is given less time to."""
        self.is_awaited: Callable[[str], bool] = lambda _url: True
        self._loading: set[Request] = set()
        self._is_listening = False
        self._url, self._is_routed = "", False
        self._origins: set[str] = set()
        self._start_script: dict[str, str] | None = None
        self._reports: dict[re.Pattern[str], Callable[[str], None]] = {}
        self._fatal_error: Exception | None = None
        self._context = browser.new_context(
            viewport={"width": viewport.width, "height": viewport.height},
            device_scale_factor=scale,
            accept_downloads=False,
            storage_state=storage,
        )
        self._context.add_init_script("\n".join(map(script, ("session.js", "timers.js", "inspector.js", "camera.js"))))
        self.page = self._context.new_page()
        self._devtools = self._context.new_cdp_session(self.page)
        self.page.on("request", self._requested)
        self.page.on("requestfinished", self._finished)
        self.page.on("requestfailed", self._failed)
        self.page.on("response", self._answered)
        self.page.on("websocket", lambda socket: self._listens_to(socket.url))
        self.page.on("console", self._logged)
        self.page.on("pageerror", self._thrown)
        self.page.on("dialog", _accept)
        self.page.on("crash", lambda _page: self._give_up(self._crashed()))

    @property
    def pending(self) -> list[str]:
        """The addresses of the requests that are waited for."""
        return [request.url for request in self._loading]

    def block(self, addresses: re.Pattern[str], report: Callable[[str], None]) -> None:
        """Stop every request and web socket whose URL matches, and report the URL."""
        is_routed = addresses in self._reports
        self._reports[addresses] = report
        if is_routed:
            return

        def stop(route: Route) -> None:
            self._reports[addresses](route.request.url)
            route.abort()

        self._context.route(addresses, stop)
        self._context.route_web_socket(addresses, lambda socket: self._reports[addresses](socket.url))

    def close(self) -> None:
        with suppress(Error):
            self._context.close()

    @contextmanager
    def guarded(self, blame: Callable[[Error], Message | None] | None = None) -> Iterator[None]:
        """Turn Playwright's errors in the block into ours.

        `blame` returns the words for an error that is the page's own fault, or None. A tab or a browser that died says
        nothing of the page.
        """
        try:
            yield
        except Error as error:
            if self._fatal_error:
                raise self._fatal_error from error
            if _DIED.search(first_line(error)):
                raise self._crashed() from error
            if reason := blame and blame(error):
                raise PageFailure(reason) from error
            if isinstance(error, Timeout):
                raise self._hung() from error
            raise CannotBrowse(say("pages.cannot.read", url=self._url, error=first_line(error))) from error

    def within(self, seconds: float) -> AbstractContextManager[None]:
        """Give the tab up if the block takes longer. Some calls wait for ever on a page that is stuck in a loop."""
        return alarm(seconds, lambda: self._give_up(self._hung()))

    def resize(self, viewport: Viewport) -> None:
        self.viewport = viewport
        with self.guarded(), self.within(self.timeout):
            self.page.set_viewport_size({"width": viewport.width, "height": viewport.height})

    def visit(self, source: PageSource) -> None:
        self._url, self._is_listening = source.url, False
        self.unloaded.clear()
        with self.guarded():
            if self._is_routed:
                self.page.unroute_all()
            self._is_routed = bool(source.recoded)
            if recoded := source.recoded:
                self.page.route(source.is_at, lambda route: route.fulfill(body=recoded.body, content_type=recoded.type))
        self._load(lambda limit: self.page.goto(source.url, wait_until="domcontentloaded", timeout=limit))

    def reload(self) -> None:
        self._load(lambda limit: self.page.reload(wait_until="domcontentloaded", timeout=limit))

    def _load(self, go: Callable[[float], object]) -> None:
        def blame(error: Error) -> Message | None:
            if isinstance(error, Timeout):
                return None
            return say("pages.failed.load", url=self._url, error=first_line(error).removesuffix(f" at {self._url}"))

        self._loading.clear()
        with self.guarded(blame):
            go(self.timeout * 1000)
        self.rest()

    def shown_text(self) -> str:
        """Return the text that the markup and its styles show at this moment."""
        return unicodedata.normalize("NFC", self.camera("shownText"))

    def clear_storage(self) -> None:
        """Clear what this page has stored, because all `file:` pages share one storage."""
        self.ask("Storage.clearDataForOrigin", {"origin": "file://", "storageTypes": "all"})
        self.ask("Runtime.evaluate", {"expression": "sessionStorage.clear(), localStorage.clear()"})

    def leave(self) -> None:
        """Leave the page, and forget its load and all that it stored. The browser's caches stay warm."""
        self.clear_storage()
        with self.guarded(), self.within(self.timeout):
            # If the page itself leaves, the next one gets the same process, with the scripts that it has compiled.
            with self.page.expect_navigation(wait_until="commit", timeout=self.timeout * 1000):
                self.ask("Runtime.evaluate", {"expression": "location.replace('about:blank')"})
            self._context.clear_cookies()
        for origin in self._origins:
            self.ask("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": _STORAGE_TYPES})
        self.status, self.error_count = 200, 0
        for record in (self.errors, self.hops, self.requests, self.console, self._origins):
            record.clear()

    def set_storage(self, storage: StorageState | None) -> None:
        """Give the next load what is stored, in a tab that is new or has left its page.

        The page also notes whether its scripts measure the view, which `hasMeasured` of the camera then tells.
        """
        origins = storage.get("origins", ()) if storage else ()
        stored = {one["origin"]: one["localStorage"] for one in origins}
        with self.guarded(), self.within(self.timeout):
            # Playwright's own way opens another page, which costs more than a capture. Only IndexedDB needs it.
            if storage and any(one.get("indexedDB") for one in origins):
                self._context.set_storage_state(storage)
            elif storage and storage.get("cookies"):
                self._context.add_cookies(cast(Any, storage["cookies"]))
        if self._start_script:
            self.ask("Page.removeScriptToEvaluateOnNewDocument", self._start_script)
        else:
            self.ask("Page.enable", {})
        source = f"({script('start.js')})({json.dumps(stored)})"
        self._start_script = self.ask("Page.addScriptToEvaluateOnNewDocument", {"source": source})

    def keep_hover(self) -> None:
        """Take the pointer away, and keep what was under it hovered however the page scrolls or is resized."""
        self.ask("DOM.enable", {})
        self.ask("CSS.enable", {})
        root = self.ask("DOM.getDocument", {"depth": 0})["root"]["nodeId"]
        for node in self.ask("DOM.querySelectorAll", {"nodeId": root, "selector": "*|*:is(:hover)"})["nodeIds"]:
            self.ask("CSS.forcePseudoState", {"nodeId": node, "forcedPseudoClasses": ["hover"]})
        self.ask("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": -1, "y": -1})

    def cookies(self) -> StorageState:
        """Return the cookies alone, which is far quicker than `storage`."""
        with self.guarded(), self.within(self.timeout):
            return {"cookies": cast(Any, self._context.cookies()), "origins": []}

    def storage(self, *, whole: bool = False) -> StorageState:
        """Return the cookies and local storage, and with `whole` also session storage and IndexedDB."""
        with self.guarded(), self.within(self.timeout):
            if whole:
                self.page.evaluate("window.__truepassKeepSession?.()")
            return self._context.storage_state(indexed_db=whole)

    def rest(self, *, fully: bool = False) -> bool:
        """Wait until nothing loads or changes; `fully` also waits for timers. False if the page never came to rest."""
        deadline = time.monotonic() + min(_RESTLESS_LIMIT if self.is_restless else _REST_LIMIT, self.timeout)
        with self.guarded():
            while time.monotonic() < deadline:
                if not self._loading and self.camera("atRest", fully) and not self._loading:
                    return True
                self.page.wait_for_timeout(15)
        return False

    def is_idle(self) -> bool:
        """Whether nothing is under way that could soon change the page: no request, socket, worker, timer or motion."""
        is_waiting = self._loading or self._is_listening or self.page.workers or len(self.page.frames) > 1
        return not is_waiting and bool(self.camera("isIdle"))

    def camera(self, method: str, argument: object = None, *, is_slow: bool = False) -> Any:
        """Call a function of `scripts/camera.js` in the page. If the page navigates meanwhile, the new one is asked.

        `is_slow` is for work that grows with the page, and gets time beyond the page's own.
        """
        call = f"window.__truepassCamera.{method}({json.dumps(argument)})"
        request = {"expression": call, "awaitPromise": True, "returnByValue": True}
        limit = self.timeout + _CAPTURE_LIMIT if is_slow else self.timeout
        with self.guarded(), self.within(limit):
            while True:
                try:
                    answer = self._devtools.send("Runtime.evaluate", request)
                    break
                except Error as error:
                    if not _NAVIGATED_AWAY.search(error.message):
                        raise
        if thrown := answer.get("exceptionDetails"):
            cause = thrown.get("exception", {}).get("description", thrown["text"]).partition("\n")[0]
            raise CannotBrowse(say("pages.cannot.read", url=self.page.url, error=cause))
        return answer["result"].get("value")

    def ask(self, method: str, request: dict[str, Any]) -> Any:
        """Call the DevTools protocol. A large page takes long to capture, however quickly it loads."""
        with self.guarded(), self.within(self.timeout + _CAPTURE_LIMIT):
            return self._devtools.send(method, request)

    def _give_up(self, cause: Exception) -> None:
        """Close the tab, which ends whichever call is waiting for it. That call then raises `cause`."""
        self._fatal_error = self._fatal_error or cause
        self.close()

    def _hung(self) -> PageHung:
        return PageHung(say("pages.failed.hung", url=self._url, seconds=f"{self.timeout:g}"))

    def _crashed(self) -> CannotBrowse:
        return CannotBrowse(say("pages.cannot.crashed", url=self._url))

    def _requested(self, request: Request) -> None:
        if request.resource_type not in _ENDLESS and self.is_awaited(request.url):
            self._loading.add(request)
        else:
            self._listens_to(request.url)

    def _listens_to(self, url: str) -> None:
        self._is_listening = self._is_listening or not _HOT_RELOADING.search(url)

    def _finished(self, request: Request) -> None:
        self._loading.discard(request)

    def _failed(self, request: Request) -> None:
        self._loading.discard(request)
        if request.failure != "net::ERR_ABORTED":
            self.unloaded.setdefault(request.url, request.resource_type)
            self.requests[RequestOutcome(request.method, request.url, request.resource_type, 0)] = None

    def _answered(self, response: Response) -> None:
        request = response.request
        if request.is_navigation_request() and request.url.startswith("http"):
            self._origins.add(urlsplit(request.url)._replace(path="", query="", fragment="").geturl())
        location = response.headers.get("location", "") if 300 <= response.status < 400 else ""
        outcome = RequestOutcome(request.method, request.url, request.resource_type, response.status, location)
        if not request.redirected_from and (request.method != "GET" or (location and request.is_navigation_request())):
            self.writes += 1
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self.status = response.status
            self.hops = [*self.hops, outcome] if request.redirected_from else [outcome]
            return
        self.requests[outcome] = None
        if response.status >= 400 and not request.url.endswith("/favicon.ico"):
            self.unloaded[request.url] = request.resource_type

    def _logged(self, message: ConsoleMessage) -> None:
        source = message.location["url"]
        self._note(message.type, _formatted(message))
        # The browser asks for a favicon on its own account.
        if message.type == "error" and not source.endswith("/favicon.ico"):
            self._record(f"{message.text} ({source})" if message.text.startswith("Failed to load") else message.text)

    def _thrown(self, error: Error) -> None:
        words = f"{error.name or 'Uncaught'}: {error.message}"
        self._note("uncaught", words)
        self._record(words)

    def _note(self, level: str, words: str) -> None:
        # A page that logs without end must not crowd out its errors.
        if len(self.console) < _LINES_KEPT * (2 if level in ("error", "uncaught") else 1):
            self.console[ConsoleLine(level, words[:1000])] = None

    def _record(self, error: str) -> None:
        self.error_count += 1
        if len(self.errors) < _ERRORS_KEPT:
            self.errors.append(error[:1000])


def _formatted(message: ConsoleMessage) -> str:
    """Return a message as the console shows it, with its arguments in the places of `%s` and the like."""
    if "%" not in message.text or len(message.args) < 2:
        return message.text
    template, *values = map(str, message.args)

    def fill(place: re.Match[str]) -> str:
        value = values.pop(0) if values else ""
        return "" if place[0] == "%c" else value

    return " ".join([re.sub(r"%[sdifoOc]", fill, template), *values])


def _accept(dialog: Dialog) -> None:
    # The page may be gone by now.
    with suppress(Error):
        dialog.accept()
