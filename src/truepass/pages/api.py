"""Comparing a real page with its mockup."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.pages.browser.sources import for_browser, mockup_source, need_extra, page_source
from truepass.pages.geometry import parse_viewport
from truepass.pages.records import CannotBrowse, MockupResult, PageFailure, ScreenComparison

if TYPE_CHECKING:
    from truepass.pages.browser.tab import Tab

MOST_VIEWPORTS = 32
MOST_SELECTORS = 1000


def compare_with_page(
    mockup: str | os.PathLike[str],
    page: str | os.PathLike[str],
    *,
    viewports: Sequence[str] = (),
    ignore: Sequence[str] = (),
    timeout: float | None = None,
    prepare: "Callable[[Tab], None] | None" = None,
) -> MockupResult:
    """Capture a page, which is a URL or a file, and name each difference from the mockup. Raises InputError.

    `prepare` is given the tab before it goes to the page. The rest is as for the public `compare_mockup`.
    """
    design, real = mockup_source(mockup), page_source(page)
    sizes = dict.fromkeys(map(parse_viewport, [viewports] if isinstance(viewports, str) else viewports))
    ignore = [for_browser(one) for one in ignore]
    for name, count, most in (
        ("viewports", len(sizes), MOST_VIEWPORTS),
        ("selectors", len(ignore), MOST_SELECTORS),
    ):
        if count > most:
            raise InputError(say(f"page_errors.too_many_{name}", count=count, most=most))
    if timeout is not None and not 0 < timeout <= 3600:
        raise InputError(say("page_errors.timeout", timeout=timeout))
    comparisons: list[ScreenComparison] = []
    obstacle: Message | None = None
    try:
        need_extra()
        from truepass.pages.browser.tab import DEFAULT_TIMEOUT
        from truepass.pages.mockups import compare_sources

        for size in sizes or [None]:
            comparisons.append(compare_sources(design, real, size, ignore, timeout or DEFAULT_TIMEOUT, prepare))
    except CannotBrowse as error:
        obstacle = error.reason
    except PageFailure as failure:
        unserved = "CONNECTION_REFUSED" in str(failure)
        obstacle = say("pages.cannot.unreachable", reason=failure.reason) if unserved else failure.reason
    return MockupResult(os.fspath(mockup), os.fspath(page), tuple(comparisons), obstacle)
