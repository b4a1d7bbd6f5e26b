"""Finding Chrome or Chromium, and keeping one running."""

import asyncio
import atexit
import os
import shutil
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from greenlet import greenlet  # type: ignore[import-untyped]
from playwright.sync_api import Browser, Error, Playwright, sync_playwright

from truepass.core.messages import Message, say
from truepass.pages.browser.folders import browser_environment
from truepass.pages.records import CannotBrowse

VARIABLE = "TRUEPASS_BROWSER"

_START_LIMIT = 60
"""Seconds."""
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
# The address bar's pop-ups and the spare renderer cost three more processes for every tab. This list replaces
# Playwright's own, so it also names what would upgrade an address, hold back a paint or call the browser's maker.
_FEATURES_OFF = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding"),
    *("DestroyProfileOnBrowserClose", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "Translate"),
    *("PreconnectToSearch", "LensOverlay", "AimEnabled", "AutofillServerCommunication", "msForceBrowserSignIn"),
    *("SpareRendererForSitePerProcess", "AvoidCorsURLLoaderRestartOnRedirect", "RenderDocument"),
)
# The browser asks for the page and what the page names, and for nothing of its own.
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-pings",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--force-color-profile=srgb",
    "--disable-lcd-text",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)

_Result = TypeVar("_Result")
_Job = tuple[Callable[[Browser], Any], Future[Any]]


class _BrowserLost(CannotBrowse):
    """The browser or Playwright's driver has died, so the thread that owned it is of no more use."""


class _BrowserThread(threading.Thread):
    """The thread that owns the browser. Playwright is tied to one thread, and claims its event loop."""

    def __init__(self) -> None:
        super().__init__(name="truepass-browser", daemon=True)
        self.jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._launched = ExitStack()
        self._loop: asyncio.AbstractEventLoop | None = None

    def run(self) -> None:
        while job := self.jobs.get():
            work, future = job
            try:
                future.set_result(work(self._running_browser()))
            except Exception as error:
                # Playwright reports the death of its driver with a bare Exception.
                if isinstance(error, Error) or type(error) is Exception:
                    future.set_exception(_BrowserLost(say("pages.cannot.lost", error=first_line(error))))
                else:
                    future.set_exception(error)
        with suppress(Exception):
            self._launched.close()
        with suppress(Exception):
            if self._playwright:
                self._playwright.stop()

    def abort(self) -> None:
        """Close the browser under whatever work is going on, and end the thread. Other threads call this."""
        self.jobs.put(None)
        with suppress(RuntimeError):
            if self._loop:
                self._loop.call_soon_threadsafe(_call_in_greenlet, self._close)

    def stop(self) -> None:
        self.abort()
        self.join(timeout=5)

    def _close(self) -> None:
        with suppress(Exception):
            if self._browser:
                self._browser.close()

    def _running_browser(self) -> Browser:
        if not self._playwright:
            _need_sockets()
            self._playwright = sync_playwright().start()
            self._loop = asyncio.get_running_loop()
        if not self._browser or not self._browser.is_connected():
            self._browser = self._launched.enter_context(launched(self._playwright))
        return self._browser


_threads: dict[int, _BrowserThread] = {}
"""By process id, because a forked child inherits this dictionary but none of the threads."""
_one_at_a_time = threading.Lock()


def in_browser(work: Callable[[Browser], _Result], *, limit: float) -> _Result:
    """Do the work in this process's one browser, which starts when first needed and ends with the process.

    Raises CannotBrowse if there is no browser, if it dies, or if it is silent for `limit` seconds beyond its start.
    """
    with _one_at_a_time:
        future = _submit(work)
        try:
            if not wait([future], timeout=limit + _START_LIMIT).done:
                raise CannotBrowse(say("pages.cannot.silent", seconds=f"{limit + _START_LIMIT:g}"))
            return future.result()
        finally:
            if not future.done() or isinstance(future.exception(), _BrowserLost):
                _threads.pop(os.getpid()).abort()


def in_browser_later(work: Callable[[Browser], object]) -> None:
    """Start the browser and queue the work without waiting. If the start fails, the next `in_browser` says why."""
    with _one_at_a_time:
        _submit(work)


def _submit(work: Callable[[Browser], _Result]) -> Future[_Result]:
    if not (thread := _threads.get(os.getpid())):
        thread = _threads[os.getpid()] = _BrowserThread()
        thread.start()
        atexit.register(thread.stop)
    future: Future[_Result] = Future()
    thread.jobs.put((work, future))
    return future


@contextmanager
def alarm(seconds: float, on_timeout: Callable[[], None]) -> Iterator[None]:
    """Call `on_timeout` if the block still waits by then. Many of Playwright's calls have no time limit."""
    timer = asyncio.get_running_loop().call_later(seconds, _call_in_greenlet, on_timeout)
    try:
        yield
    finally:
        timer.cancel()


def _call_in_greenlet(act: Callable[[], None]) -> None:
    # From the event loop, Playwright can be called only as its own listeners do it: in a greenlet.
    greenlet(act).switch()


def first_line(error: Exception) -> str:
    """Return Playwright's message without the name of the call and without its log."""
    return str(error).partition("\n")[0].split(": ", 1)[-1].rstrip(".")


def _need_sockets() -> None:
    # Playwright runs on asyncio, which hangs without a word where a sandbox refuses sockets.
    try:
        one, other = socket.socketpair()
        with one, other, socket.socket():
            one.send(b"x")
    except OSError as error:
        raise CannotBrowse(say("pages.cannot.sandbox", error=error.strerror or str(error))) from error


@contextmanager
def launched(playwright: Playwright) -> Iterator[Browser]:
    """Start a browser for the block. Raises CannotBrowse."""
    program = _find_program(playwright)
    with browser_environment() as env:
        try:
            # Ctrl-C is left to us: if the driver closes the browser too, it is cut short and leaves its profile behind.
            browser = playwright.chromium.launch(
                executable_path=program, args=_FLAGS, env={**env}, timeout=_START_LIMIT * 1000, handle_sigint=False
            )
        except Error as error:
            raise CannotBrowse(say("pages.cannot.start", program=program, error=first_line(error))) from error
        with closing(browser):
            yield browser


def _find_program(playwright: Playwright) -> str:
    if chosen := os.environ.get(VARIABLE):
        if found := shutil.which(os.path.expanduser(chosen)):
            return found
        raise CannotBrowse(say("pages.cannot.chosen_browser", variable=VARIABLE, program=chosen))
    apps = [
        os.path.expanduser(f"{folder}/{app}.app/Contents/MacOS/{app}")
        for app in _MAC_APPS
        for folder in ("/Applications", "~/Applications")
    ]
    for name in (*_PROGRAMS, *apps, playwright.chromium.executable_path):
        if found := shutil.which(name):
            return found
    raise CannotBrowse(_how_to_install())


def _how_to_install() -> Message:
    return say("pages.cannot.browser", command=f"{sys.executable} -m playwright install chromium", variable=VARIABLE)
