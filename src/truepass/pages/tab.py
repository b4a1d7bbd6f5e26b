"""One page in a browser context of its own: going to it, acting on it as a person would, and waiting for it."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Error, Locator, Request, Response, StorageState
from playwright.sync_api import TimeoutError as Timeout

from truepass.language import say
from truepass.pages.browser import first_line
from truepass.pages.geometry import Viewport
from truepass.pages.records import PageFailure

TALLEST = 16_000
"""Rows of pixels that one capture holds."""

DEFAULT_TIMEOUT = 30.0

_REST_LIMIT = 5.0
_LOOK_LIMIT = 5.0
_MOST_ERRORS = 100
_ENDLESS = ("eventsource", "websocket", "media")
_CLICKABLE: tuple[Any, ...] = ("button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option")


@cache
def _scripts() -> str:
    folder = files("truepass.pages") / "scripts"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in ("timers.js", "camera.js"))


class Tab:
    """Every method raises PageFailure where the page does not do its part."""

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
        self.unloaded: dict[str, str] = {}
        """The address of each resource that failed to load, with its type."""
        self.status = 200
        self._loading: set[Request] = set()
        self._context = browser.new_context(
            viewport={"width": viewport.width, "height": viewport.height},
            device_scale_factor=scale,
            accept_downloads=False,
            storage_state=storage,
        )
        self._context.add_init_script(_scripts())
        self.page = self._context.new_page()
        self.devtools = self._context.new_cdp_session(self.page)
        self.page.on("request", self._requested)
        self.page.on("requestfinished", self._finished)
        self.page.on("requestfailed", self._failed)
        self.page.on("response", self._answered)
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self._record(f"{error.name or 'Uncaught'}: {error.message}"))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def close(self) -> None:
        with suppress(Error):
            self._context.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise PageFailure(say("pages.failed.hung", url=self.page.url, seconds=f"{self.timeout:g}")) from error
        except Error as error:
            raise PageFailure(say("pages.failed.crashed", url=self.page.url, error=first_line(error))) from error

    def resize(self, viewport: Viewport) -> None:
        self.viewport = viewport
        with self.guarded():
            self.page.set_viewport_size({"width": viewport.width, "height": viewport.height})

    def visit(self, url: str) -> None:
        self.unloaded.clear()
        self._loading.clear()
        try:
            self.page.goto(url, wait_until="domcontentloaded", timeout=self.timeout * 1000)
        except Error as error:
            cause = first_line(error).removesuffix(f" at {url}")
            raise PageFailure(say("pages.failed.load", url=url, error=cause)) from error
        self.rest()

    def reload(self) -> None:
        self._loading.clear()
        with self.guarded():
            self.page.reload(wait_until="domcontentloaded", timeout=self.timeout * 1000)
        self.rest()

    def fill(self, label: str, value: str) -> None:
        """Type into a field, choose from a list, or tick a box with `true` or `false`."""
        fields = self.page.locator("input, textarea, select, [contenteditable], [role=textbox], [role=combobox]")
        name = _label_pattern(label)
        named = [self.page.get_by_label(name), self.page.get_by_placeholder(name)]
        named += [self.page.get_by_role(role, name=name) for role in ("textbox", "combobox")]
        # A caption that is not tied to its field in the markup still reads as the label of the next one.
        captioned = self.page.get_by_text(name).locator(
            "xpath=(descendant::*|following::*)[self::input[not(@type='hidden')] or self::textarea or self::select][1]"
        )
        field = self._find([*(way.and_(fields) for way in named), captioned], label, "field")
        with self._acting(label) as patience:
            kind = field.evaluate("field => field.type", timeout=patience)
            if kind in ("checkbox", "radio"):
                field.set_checked(value.strip().lower() not in ("false", "no", "off", "0", ""), timeout=patience)
            elif kind in ("select-one", "select-multiple"):
                field.select_option(value, timeout=patience)
            else:
                field.fill(value, timeout=patience)

    def click(self, label: str) -> None:
        name = _label_pattern(label)
        ways = [self.page.get_by_role(role, name=name) for role in _CLICKABLE]
        ways += [self.page.get_by_label(name), self.page.get_by_text(name), self.page.get_by_title(name)]
        target = self._find(ways, label, "target")
        with self._acting(label) as patience:
            target.click(timeout=patience)

    def shown_text(self) -> str:
        """What the markup and its styles show at this moment."""
        with self.guarded():
            return str(self.camera("shownText"))

    def forget(self) -> None:
        """Clear what this page has stored, which all files would share."""
        with self.guarded():
            self.devtools.send("Storage.clearDataForOrigin", {"origin": "file://", "storageTypes": "all"})
            self.devtools.send("Runtime.evaluate", {"expression": "sessionStorage.clear(), localStorage.clear()"})

    def storage(self) -> StorageState:
        with self.guarded():
            return self._context.storage_state()

    def rest(self, *, fully: bool = False) -> bool:
        """Wait until nothing loads or changes; `fully` also waits for timers. False if the page never came to rest."""
        deadline = time.monotonic() + min(_REST_LIMIT, self.timeout)
        with self.guarded():
            while time.monotonic() < deadline:
                if not self._loading and self.camera("atRest", fully) and not self._loading:
                    return True
                self.page.wait_for_timeout(15)
        return False

    def camera(self, method: str, argument: object = None) -> Any:
        """Call `scripts/camera.js`. Unlike `evaluate`, this gives up on a page that is stuck in a loop."""
        call = f"async value => JSON.stringify([await window.__truepassCamera.{method}(value)])"
        answer = self.page.wait_for_function(call, arg=argument, timeout=self.timeout * 1000)
        return json.loads(answer.json_value())[0]

    def _find(self, ways: list[Locator], label: str, sought: str) -> Locator:
        deadline = time.monotonic() + min(_LOOK_LIMIT, self.timeout)
        with self.guarded():
            while True:
                self.camera("atRest", False)
                for way in ways:
                    visible = way.filter(visible=True)
                    if (count := visible.count()) > 1:
                        raise PageFailure(say("pages.failed.ambiguous", label=label, count=count))
                    if count:
                        return visible
                if time.monotonic() > deadline:
                    raise PageFailure(say(f"pages.failed.no_{sought}", label=label))
                self.page.wait_for_timeout(100)

    @contextmanager
    def _acting(self, label: str) -> Iterator[float]:
        try:
            yield min(_LOOK_LIMIT * 2, self.timeout) * 1000
        except Error as error:
            causes = re.findall(
                r"element is not \w+|intercepts pointer events|did not find some options", error.message
            )
            cause = causes[-1] if causes else first_line(error)
            raise PageFailure(say("pages.failed.action", label=label, error=cause)) from error
        with self.guarded():
            # The request that an action starts is announced a moment after it.
            self.page.wait_for_timeout(30)
        self.rest()

    def _requested(self, request: Request) -> None:
        if request.resource_type not in _ENDLESS:
            self._loading.add(request)

    def _finished(self, request: Request) -> None:
        self._loading.discard(request)

    def _failed(self, request: Request) -> None:
        self._loading.discard(request)
        if request.failure != "net::ERR_ABORTED":
            self.unloaded.setdefault(request.url, request.resource_type)

    def _answered(self, response: Response) -> None:
        request = response.request
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self.status = response.status
        elif response.status >= 400 and not request.url.endswith("/favicon.ico"):
            self.unloaded[request.url] = request.resource_type

    def _logged(self, message: ConsoleMessage) -> None:
        source = message.location["url"]
        # The browser asks for a favicon on its own account.
        if message.type == "error" and not source.endswith("/favicon.ico"):
            self._record(f"{message.text} ({source})" if message.text.startswith("Failed to load") else message.text)

    def _record(self, error: str) -> None:
        if len(self.errors) < _MOST_ERRORS:
            self.errors.append(error[:1000])


def _label_pattern(label: str) -> re.Pattern[str]:
    """The whole label in any case, with or without the colon or the star of a required field."""
    words = r"\s+".join(re.sub(r"[^\w\s]", _escaped, word) for word in label.split())
    return re.compile(rf"^[\s*]*{words}[\s:*]*$", re.IGNORECASE)


def _escaped(found: re.Match[str]) -> str:
    # The pattern travels inside a Playwright selector, where quotes, slashes and `>>` have a meaning.
    return f"\\x{ord(found[0]):02x}" if found[0].isascii() else found[0]
