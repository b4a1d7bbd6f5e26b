"""Loading the page to which a redirect leads, before and after the request, to see what the request did."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from truepass.verify.attempts import Attempt
from truepass.verify.look.records import Landing, LoadedPage, Redirect, Seen
from truepass.verify.scenes.cookies import Cookies
from truepass.verify.scenes.requests import get
from truepass.verify.scenes.stage import Stage

_MOST_REDIRECTS = 10
_LOOPBACK = ("localhost", "127.0.0.1")
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?</\1>|<[^<>]*>")
_SHOWN_VALUE = re.compile(r"""(?i)<input\b(?![^<>]*type=["']?hidden)[^<>]*?\svalue=(?:"([^"]*)"|'([^']*)')[^<>]*>""")
_PASSWORD_FIELD = re.compile(r"""(?i)\btype=["']?password""")


class LandingWatch:
    """Made before an attempt's requests, with the redirects that an earlier attempt met in each view."""

    def __init__(self, stage: Stage, redirects: Mapping[str, Redirect], *, signs_in: bool) -> None:
        self._stage, self._redirects, self._signs_in = stage, redirects, signs_in
        own = stage.spec_copy.side.app_ports
        self._app = own.url() if own else ""
        self._origins = {f"{host}:{port}" for host in _LOOPBACK for port in own.by_name.values()} if own else set()
        self._earlier = {
            view: self._twice(each.end, self._cookies()) for view, each in redirects.items() if each.may_write
        }

    def added_to(self, attempt: Attempt) -> Attempt:
        """Return the attempt with a landing in each view that is watched."""
        watched = {
            view: seen._replace(landing=self._landing(view, seen))
            for view, seen in attempt.views.items()
            if view in self._redirects
        }
        return replace(attempt, views={**attempt.views, **watched})

    def _landing(self, view: str, seen: Seen) -> Landing:
        redirect, cookies = self._redirects[view], self._cookies()
        if seen.sight and seen.sight.storage:
            cookies.take(seen.sight.storage)
        # A new record's address may differ from one attempt to the next.
        end = seen.hops[-1].url if len(seen.hops) > 1 else redirect.end
        if seen.hops and seen.hops[0].cookies:
            cookies.take_headers(urljoin(self._app, seen.hops[0].url), seen.hops[0].cookies)
        return Landing(earlier=self._earlier.get(view, ()), later=self._twice(end, cookies))

    def _cookies(self) -> Cookies:
        cookies = Cookies()
        if self._signs_in and (storage := self._stage.signed_in()):
            cookies.take(storage)
        return cookies

    def _twice(self, address: str, cookies: Cookies) -> tuple[LoadedPage, ...]:
        """What only one of two loads has is a notice that is shown once, or varies by itself."""
        return tuple(self._load(address, cookies) for _ in range(2))

    def _load(self, address: str, cookies: Cookies) -> LoadedPage:
        """Follow the redirects within the side's own app. Any other address is never asked, and gets no status."""
        url = urljoin(self._app, address)
        for _ in range(_MOST_REDIRECTS):
            if urlsplit(url).netloc not in self._origins:
                break
            status, location, body = get(url, cookies, seconds=self._stage.spec_copy.context.step_seconds)
            if not (300 <= status < 400 and location):
                path = urlsplit(url)._replace(scheme="", netloc="").geturl()
                return loaded_page(path, status, body)
            url = urljoin(url, location)
        return LoadedPage(address, status=0)


def loaded_page(url: str, status: int, body: str) -> LoadedPage:
    """Read an answer's words, with those of its fields and buttons."""
    text = _MARKUP.sub("\n", _SHOWN_VALUE.sub(r"\n\1\2\n", body))
    lines = filter(None, map(str.strip, html.unescape(text).splitlines()))
    return LoadedPage(url, status, "\n".join(lines), has_password=bool(_PASSWORD_FIELD.search(body)))


def has_changed(landing: Landing) -> bool:
    """Whether the request left something on the page, or took something from it."""
    if not landing.earlier:
        return False
    earlier, later = _lines_of(landing.earlier), _lines_of(landing.later)
    is_added = (later[0] & later[1]) - (earlier[0] | earlier[1])
    is_removed = (earlier[0] & earlier[1]) - (later[0] | later[1])
    return bool(is_added or is_removed)


def _lines_of(loads: Sequence[LoadedPage]) -> list[Counter[str]]:
    # A clock or a counter can hold still for two loads, and move on during the request.
    return [Counter(re.sub(r"\d+", "0", load.text).splitlines()) for load in loads]
