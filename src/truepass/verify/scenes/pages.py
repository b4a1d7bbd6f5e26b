"""The `page` action. Importing this needs the `pages` extra."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from truepass.core.errors import InputError
from truepass.core.matchers.compare import compare_number, compare_text, holds
from truepass.core.matchers.page import Page, PageExpect
from truepass.core.matchers.records import Comparison, Condition, Matcher, MatchOutcome, Operator
from truepass.core.messages import say
from truepass.core.spelling import on_disk
from truepass.pages import mockups, records
from truepass.pages.browser.sources import PageSource, mockup_source, page_source
from truepass.pages.screen import encode_png
from truepass.pages.visits import PageVisit, Storage, viewport_of, visit
from truepass.verify.attempts import StepResult, timed_out
from truepass.verify.records import CannotRun
from truepass.verify.scenes.closed_servers import blocked_for
from truepass.verify.scenes.cookies import Cookies
from truepass.verify.scenes.spec_copy import SpecContext
from truepass.verify.scenes.stage import Stage

_NO_ERROR_PAGE = Matcher((Condition(Operator.AT_MOST, 399),))
_PRESENCE = (Operator.CONTAINS, Operator.MATCHES)
_MOCKUPS_KEPT = 8

_loaded: deque[tuple[SpecContext, object, mockups.Mockup]] = deque(maxlen=_MOCKUPS_KEPT)


class Viewer:
    """The browser of one attempt. It keeps local storage between steps, and shares its cookies with `http` steps."""

    def __init__(self, stage: Stage, cookies: Cookies, signed_in: Storage | None) -> None:
        self._stage, self._spec_copy, self._services, self._cookies = stage, stage.spec_copy, stage.services, cookies
        self._storage = signed_in or Storage(cookies=[], origins=[])
        self._origins: dict[str, str] = {}

    def look(self, action: Page, expect: PageExpect, *, seconds: float, picture: str) -> StepResult:
        """`picture` is the name under which the capture is kept."""
        folder = self._spec_copy.side.copy.root
        file = folder / on_disk(folder, action.path.lstrip("/"))
        if not action.service and not os.path.isfile(file):
            return StepResult(
                fault=say("scenes.code.no_page", path=action.path), missing_name=not _names_a_value(expect)
            )
        try:
            page = PageSource(self._origin(action.service) + action.path) if action.service else page_source(file)
            mockup = _mockup(self._spec_copy.context, expect.mockup, action, seconds) if expect.mockup else None
            visited = visit(
                page, action, mockup, self._cookies.added_to(self._storage), seconds, blocked_for(self._stage)
            )
            likeness = mockups.compare(mockup, visited.captures, action.ignore) if mockup else None
        except records.CannotBrowse as error:
            return StepResult(obstacle=CannotRun(error.reason))
        except InputError as error:
            return StepResult(vacuous=say("scenes.spec.unusable", error=error))
        except records.AmbiguousTarget as ambiguity:
            return StepResult(vacuous=ambiguity.reason)
        except records.PageHung:
            return timed_out(say("scenes.what.page", path=action.path), seconds, self._services.tail(action.service))
        except records.PageFailure as failure:
            return StepResult(fault=failure.reason, output=self._services.tail(action.service))
        self._storage = visited.storage
        self._cookies.take(visited.storage)
        png = likeness.annotated_png if likeness else encode_png(visited.captures[0].screen.image)
        root = self._spec_copy.side.copy.root.as_uri()
        return StepResult(
            comparisons=(*_comparisons(expect, visited, root), *_differences(expect.mockup or "", likeness)),
            vacuous=likeness.vacuous if likeness else None,
            output=self._services.tail(action.service) if visited.status >= 500 else "\n".join(visited.errors),
            captures=self._kept(picture, png),
            unverified=likeness.unverified if likeness else tuple(mockups.doubts(visited.captures)),
        )

    def _origin(self, service: str) -> str:
        """A restart may bring a service up on another port, which must not cost it what the browser has stored."""
        origin = self._services.url(service)
        for stored in self._storage["origins"]:
            if stored["origin"] == self._origins.get(service):
                stored["origin"] = origin
        self._origins[service] = origin
        return origin

    def _kept(self, name: str, png: bytes) -> tuple[str, ...]:
        if path := self._spec_copy.kept(name):
            with suppress(OSError):
                path.write_bytes(png)
                return (os.path.relpath(path, self._spec_copy.context.root),)
        return ()


def _mockup(context: SpecContext, path: str, action: Page, seconds: float) -> mockups.Mockup:
    """Captured once for all sides and takes of one run of a spec, which has a `SpecContext` of its own."""
    key = path, action.viewport, action.ignore
    for run, known, mockup in list(_loaded):
        if run is context and known == key:
            return mockup
    mockup = mockups.load_mockup(
        mockup_source(context.root / on_disk(context.root, path)), viewport_of(action), action.ignore, seconds
    )
    _loaded.append((context, key, mockup))
    return mockup


def _comparisons(expect: PageExpect, visited: PageVisit, root: str) -> Iterator[Comparison]:
    if visited.status >= 400 and not _names_a_value(expect):
        yield from compare_number("status", _NO_ERROR_PAGE, visited.status)
    for condition in expect.text.conditions if expect.text else ():
        matcher = Matcher((condition,))
        has_passed = holds(matcher, visited.first_text) and not holds(matcher, visited.last_text)
        is_notice = condition.operator in _PRESENCE and has_passed
        yield from compare_text("text", matcher, visited.first_text if is_notice else visited.text)
    if expect.url:
        address = urlsplit(visited.url.removeprefix(root))._replace(scheme="", netloc="").geturl()
        plain = unicodedata.normalize("NFC", unquote(address))
        yield from compare_text("url", expect.url, address if holds(expect.url, address) else plain)
    if expect.console_errors:
        yield from compare_number("console_errors", expect.console_errors, visited.error_count)


def _differences(mockup: str, likeness: records.ScreenComparison | None) -> Iterator[Comparison]:
    expected = say("scenes.page.as_in", mockup=mockup)
    if likeness and not likeness.differences:
        yield Comparison("mockup", expected, say("scenes.page.matches"), MatchOutcome.HELD)
    for one in likeness.differences if likeness else ():
        yield Comparison(
            "mockup", expected, say("pages.line", element=one.element, detail=one.detail), MatchOutcome.FAILED
        )


def _names_a_value(expect: PageExpect) -> bool:
    """Otherwise an error page would meet the expectation."""
    conditions = expect.text.conditions if expect.text else ()
    return bool(expect.mockup) or any(each.operator is not Operator.NOT_CONTAINS for each in conditions)
