"""What went wrong while a page loaded and ran: crashes, errors of the server, failed requests, console errors."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from truepass.core.messages import clipped, say
from truepass.pages.browser.tab import RequestOutcome
from truepass.pages.contrast.elements import without_numbers
from truepass.pages.contrast.records import PageFaultKind, PageFinding
from truepass.pages.contrast.sights import Sight

_NOT_THERE = (404, 405, 410)
_OF_TOOLS = re.compile(
    r"favicon|apple-touch-icon|\.map$|/\.well-known/|hmr|hot-update|__vite_ping|__nextjs|livereload|browser-sync|__reload__"
)
"""What the browser asks for on its own account, and the requests of hot reloading."""
_SAID_BY_TOOLS = re.compile(
    r"Failed to load resource|WebSocket connection to|\[vite\] failed to connect|WebSocket closed"
)
_FOLLOWS_FROM_UNREACHED = {
    "script": re.compile(r"is not defined|dynamically imported|integrity"),
    "fetch": re.compile(r"Failed to fetch|Network ?Error|CORS"),
    "xhr": re.compile(r"Network ?Error|CORS"),
}
_BUILD_HASH = re.compile(r"[.-][\w-]{8}(?=\.\w+$)")
_LOCATION = re.compile(r"\s+at \S*[/(].*|\S*/\S+\.\w+(\?\S*)?(:\d+)+\)?")


class LoadFault(NamedTuple):
    finding: PageFinding
    identity: str
    """The same on both sides although numbers, hashes and places in the source differ."""
    request: RequestOutcome | None = None
    is_uncaught: bool = False
    is_broken_image: bool = False
    """It is told of as that element, with the faults of layout."""

    @property
    def is_refusal(self) -> bool:
        """Whether a script's request was answered with a 4xx, which a page may well expect."""
        return bool(self.request and self.request.type in ("fetch", "xhr") and 400 <= self.request.status < 500)

    @property
    def status(self) -> int:
        return self.request.status if self.request else 0

    @property
    def is_server_error(self) -> bool:
        return self.status >= 500

    @property
    def is_grave(self) -> bool:
        return self.is_uncaught or self.is_server_error

    @property
    def is_not_there(self) -> bool:
        return self.status in _NOT_THERE


def find_outage(sight: Sight) -> PageFinding | None:
    """Return why there is no page to look at, if that is so."""
    page = say("pages.role.page")
    if sight.overlay is not None:
        return PageFinding(PageFaultKind.CRASH, page, say("contrast.fault.overlay", error=clipped(sight.overlay, 160)))
    if sight.status >= 500 or sight.status in _NOT_THERE:
        kind = PageFaultKind.SERVER_ERROR if sight.status >= 500 else PageFaultKind.FAILED_REQUEST
        return PageFinding(kind, page, say("contrast.fault.status", status=sight.status))
    image = sight.screen.image
    if sight.url and not sight.screen.ignored and not sight.text and (image == image[0, 0]).all():
        return PageFinding(PageFaultKind.CRASH, page, say("contrast.fault.blank"))
    return None


def find_load_faults(sight: Sight) -> dict[str, LoadFault]:
    """Return the failed requests and the console's errors, the first of each identity."""
    faults: dict[str, LoadFault] = {}
    for fault in (*_failed_requests(sight), *_errors(sight)):
        faults.setdefault(fault.identity, fault)
    return faults


def still_failing(old: Sight, new: Sight) -> list[RequestOutcome]:
    """Return the requests of the page's scripts that get a 5xx or no answer in both loads."""
    known = {fault.identity for fault in _failed_requests(old) if not fault.is_refusal}
    faults = (fault for fault in _failed_requests(new) if fault.identity in known and not fault.is_refusal)
    return [fault.request for fault in faults if fault.request and fault.request.type in ("fetch", "xhr")]


def request_key(request: RequestOutcome) -> str:
    return f"{request.method} {without_numbers(_BUILD_HASH.sub('', urlsplit(request.url).path))}"


def error_key(words: str) -> str:
    return without_numbers(_LOCATION.sub("", _headline(words)))[:200]


def _headline(words: str) -> str:
    """The browser begins the same exception with "Uncaught" in some loads, and not in others."""
    return re.sub(r"^(Uncaught:? )+", "", words.strip().partition("\n")[0])


def _failed_requests(sight: Sight) -> Iterator[LoadFault]:
    unshown = {element.style.get("unshown") for element in sight.tree.elements}
    answered = {request.url for request in sight.requests if request.is_answered}
    for request in sight.requests:
        if request.is_answered or _OF_TOOLS.search(urlsplit(request.url).path):
            continue
        if not request.status and (request.url in answered or request.type == "eventsource"):
            continue
        kind = PageFaultKind.SERVER_ERROR if request.status >= 500 else PageFaultKind.FAILED_REQUEST
        name = say("contrast.request", method=request.method, url=clipped(request.url))
        detail = say("contrast.fault.status" if request.status else "contrast.fault.unanswered", status=request.status)
        yield LoadFault(
            PageFinding(kind, name, detail), request_key(request), request, is_broken_image=request.url in unshown
        )


def _errors(sight: Sight) -> Iterator[LoadFault]:
    excuses = [_FOLLOWS_FROM_UNREACHED[one.type] for one in sight.unreached if one.type in _FOLLOWS_FROM_UNREACHED]
    for level, words in sight.console:
        if level not in ("error", "uncaught") or _SAID_BY_TOOLS.search(words):
            continue
        if not any(excuse.search(words) for excuse in excuses):
            detail = say(f"contrast.fault.{level}", error=clipped(_headline(words), 200))
            finding = PageFinding(PageFaultKind.CONSOLE_ERROR, say("contrast.console"), detail)
            yield LoadFault(finding, error_key(words), is_uncaught=level == "uncaught")
