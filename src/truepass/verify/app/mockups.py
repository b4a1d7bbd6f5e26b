"""`truepass mockup`, whose page may be a path of the project's app."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from truepass.core.messages import Message, say
from truepass.pages.api import compare_with_page
from truepass.pages.browser.sources import MARKUP_SUFFIXES, mockup_source, need_extra
from truepass.pages.records import CannotBrowse, MockupResult

if TYPE_CHECKING:
    from truepass.pages.browser.tab import Tab
    from truepass.verify.scenes.stage import Stage


def compare_mockup(
    mockup: str | os.PathLike[str],
    page: str | os.PathLike[str],
    *,
    viewports: Sequence[str] = (),
    ignore: Sequence[str] = (),
    timeout: float | None = None,
) -> MockupResult:
    """Capture a page, and name each difference from the mockup. No report is written, and nothing is recorded.

    `page` is a URL, a file, or a path of the app of the repository around the current folder, which is then started in
    a copy and signed in to. `viewports` are sizes such as "1280x800", `ignore` CSS selectors of live data, and
    `timeout` the seconds that a page has to load. Calls share one browser, which ends with the process. What keeps
    truepass from answering is the verdict `cannot_run`; only bad arguments raise InputError.
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    if not _is_path_of_app(path := os.fspath(page)):
        return compare_with_page(mockup, page, viewports=viewports, ignore=ignore, timeout=timeout)

    def compare(stage: "Stage") -> MockupResult:
        from truepass.repo.app_settings import APP

        app = stage.spec_copy.side.preparation.app
        url, left_out = stage.services.url(APP) + path, [*ignore, *(app.ignore if app else ())]
        prepare = _as_visitor(stage, path)
        return compare_with_page(mockup, url, viewports=viewports, ignore=left_out, timeout=timeout, prepare=prepare)

    # A mistake in the mockup's name is told before anything is started.
    mockup_source(mockup)
    found = _in_app(compare)
    return (
        replace(found, page=path)
        if isinstance(found, MockupResult)
        else MockupResult(os.fspath(mockup), path, (), found)
    )


def _is_path_of_app(page: str) -> bool:
    """An absolute path to a file that is not there, or into the folders of this machine, is a mistake in a name."""
    if not page.startswith("/") or os.path.isfile(page) or os.path.isfile(os.path.join(page, "index.html")):
        return False
    parent = os.path.dirname(page.rstrip("/"))
    return not (parent.count("/") > 1 and os.path.isdir(parent)) and not (
        page.endswith(MARKUP_SUFFIXES) and parent != "/"
    )


def _as_visitor(stage: "Stage", path: str) -> Callable[["Tab"], None]:
    from truepass.verify.scenes.closed_servers import blocked_for

    storage, blocked = stage.signed_in(path), blocked_for(stage)

    def prepare(tab: "Tab") -> None:
        tab.set_storage(storage)
        if blocked:
            tab.block(*blocked)

    return prepare


def _in_app(compare: Callable[["Stage"], MockupResult]) -> MockupResult | Message:
    """Return the comparison, or what kept the app from being shown."""
    # Imported here, because a URL or a file needs none of this.
    from truepass.repo.project import existing_folder, open_project
    from truepass.verify.app.api import with_running_app
    from truepass.verify.app.needs import required_app
    from truepass.verify.obstacles import OBSTACLES, as_obstacle
    from truepass.verify.request import silent
    from truepass.verify.sides.preparation import preparation_for

    try:
        need_extra()
        with open_project(existing_folder(".")) as project:
            return with_running_app(project, required_app(project), preparation_for(project), compare, silent)
    except CannotBrowse as error:
        return error.reason
    except OBSTACLES as error:
        obstacle = as_obstacle(error)
        log = obstacle.output and f"\n{obstacle.output}"
        return say("app.cannot.told", reason=obstacle.reason, advice=next(iter(obstacle.advice), ""), log=log)
