"""Which pages a look goes to, and what serves them."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from truepass.core.errors import InputError
from truepass.core.matchers.page import route_of
from truepass.core.messages import Message, say
from truepass.pages.browser.sources import MARKUP_SUFFIXES
from truepass.pages.geometry import Viewport
from truepass.repo.app_settings import APP, App, AppProcess
from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import Role
from truepass.verify.app.needs import required_app
from truepass.verify.change import Change
from truepass.verify.detection.api import found_app, routes_of
from truepass.verify.records import CannotRun

_MOST_ROUTES = 4
_HTML = (".html", ".htm")
_FROM_THE_ROOT = r"""(?i)(?:\bsrc|<link\b[^>]*href)=["']?(/[^/"'\s>?#][^"'\s>?#]*)"""
_NEEDS_A_SERVER = r"""type=["']?module|\bfetch\("""
_NEEDS_ITS_APP = r"""\{%|\{\{|<%|%PUBLIC_URL%|type=["']?module"""


class Target(NamedTuple):
    name: str
    """As it is shown."""
    path: str
    """A path of the app, or with `is_file` a file from the repository's root."""
    is_file: bool = False
    ending: str = ""
    """A file's query or fragment."""


class Targets(NamedTuple):
    pages: Sequence[Target]
    app: App | None
    notes: Sequence[Message] = ()


def view_name(target: Target, size: Viewport) -> str:
    return f"{target.name} {size}"


def size_of(view: str) -> str:
    return view.rpartition(" ")[2]


def page_of(view: str) -> str:
    return view.rpartition(" ")[0]


def targets_of(change: Change, given: Sequence[str]) -> Targets:
    """Raises InputError for a file that is not there, and CannotRun where nothing could serve a page."""
    project = change.project
    if not given:
        return _served_by_the_change(change)
    pages: list[Target] = []
    for words in given:
        file = _file_for(project, words)
        if file is None:
            pages.append(Target(path := _path_in(words), path))
        elif file.lower().endswith(MARKUP_SUFFIXES) and not _belongs_to_app(project, file):
            pages.append(Target(file + (ending := _ending(words, file)), file, is_file=True, ending=ending))
        else:
            pages += [Target(path, path) for path in routes_of(project, [file])[:_MOST_ROUTES] or ["/"]]
    pages = list(dict.fromkeys(pages))
    if all(page.is_file for page in pages):
        return _as_files(project, pages)
    return Targets(pages, required_app(project))


def routes_not_loaded(change: Change, loaded: Iterable[str]) -> list[Message]:
    """Return a warning of the routes that the changed files serve besides these addresses, if there are any."""
    seen = {route_of(address) for address in loaded}
    routes = routes_of(change.project, _changed_product(change), base_tree=change.base_tree)
    return warning_of_pages([path for path in routes if route_of(path) not in seen])


def warning_of_pages(left_out: Sequence[str]) -> list[Message]:
    return [say("look.warn.more_routes", paths=", ".join(left_out[:10]))] if left_out else []


def _changed_product(change: Change) -> list[str]:
    return [file.path for file in change.files if file.new and change.project.role(file.path) is not Role.TEST]


def _served_by_the_change(change: Change) -> Targets:
    project, changed = change.project, _changed_product(change)
    if app := found_app(project):
        routes = routes_of(project, changed, base_tree=change.base_tree) or ["/"]
        notes = warning_of_pages(routes[_MOST_ROUTES:])
        return Targets([Target(path, path) for path in routes[:_MOST_ROUTES]], app, notes)
    if files := _pages_that_use(project, changed):
        return _as_files(project, [Target(file, file, is_file=True) for file in files[:_MOST_ROUTES]])
    raise CannotRun(say("look.cannot.no_page"), say("app.do.describe"), say("look.do.name_something"))


def _pages_that_use(project: Project, changed: Sequence[str]) -> list[str]:
    """Return the HTML files that changed or that name a changed file, or else the site's first page."""
    tracked = project.store.files(project.snapshot.tree)
    pages = [path for path in tracked if path.endswith(_HTML) and project.role(path) is not Role.TEST]
    pages.sort(key=lambda path: (path not in changed, path.count("/"), not path.endswith("index.html")))
    names = [os.path.basename(path) for path in changed if not path.endswith(_HTML)]
    using = [
        path for path in pages[:200] if path in changed or any(map(text_in(project.root / path).__contains__, names))
    ]
    return using or [path for path in pages if os.path.basename(path) == "index.html"][:1]


def _file_for(project: Project, words: str) -> str | None:
    """Return the file that the words name, from the root, or None if they are a path of the app."""
    name = re.split("[#?]", words)[0]
    # Without an app, `/about.html` can only mean the file.
    from_root = [project.root / name.lstrip("/")] if name.startswith("/") and not found_app(project) else []
    for place in (
        Path(os.path.realpath(each)) for each in (project.cwd / words, project.cwd / name, *from_root) if name
    ):
        file = place / "index.html" if os.path.isdir(place) else place
        if file.is_relative_to(project.root) and os.path.isfile(file):
            return str(file.relative_to(project.root))
    if words.lower().endswith(MARKUP_SUFFIXES) and not words.startswith(("/", "http")):
        raise InputError(say("verify_errors.look_no_file", words=words))
    return None


def _ending(words: str, file: str) -> str:
    found = re.search("[#?].*", words)
    return found[0] if found and not file.endswith(found[0]) else ""


def _path_in(words: str) -> str:
    """An address of the user's own dev server stands for its path, since each side has a server of its own."""
    if not re.match(r"\w+://|(localhost|127\.0\.0\.1)\b", words):
        return words if words.startswith("/") else f"/{words}"
    try:
        parts = urlsplit(words if "://" in words else f"http://{words}")
    except ValueError as error:
        raise InputError(say("page_errors.bad_url", given=words, error=error)) from error
    if parts.hostname not in ("localhost", "127.0.0.1", "::1", "0.0.0.0"):
        raise InputError(say("verify_errors.look_only_path", words=words, path=parts.path or "/"))
    return parts._replace(scheme="", netloc="", path=parts.path or "/").geturl()


def _belongs_to_app(project: Project, file: str) -> bool:
    """Whether an HTML file is a template or a bundler's entry, which shows nothing by itself."""
    return bool(re.search(_NEEDS_ITS_APP, text_in(project.root / file))) and found_app(project) is not None


def _as_files(project: Project, pages: Sequence[Target]) -> Targets:
    """A browser refuses modules and paths from the root to a page that it reads from disk, so those get a server."""
    files = [page.path for page in pages]
    texts = [text_in(project.root / file) for file in files]
    rooted = [
        (file, path) for file, text in zip(files, texts, strict=True) for path in re.findall(_FROM_THE_ROOT, text)
    ]
    if not rooted and not any(re.search(_NEEDS_A_SERVER, text) for text in texts):
        return Targets(pages, None)
    around_all = Path(os.path.commonpath([os.path.dirname(file) for file in files]))
    folders = (around_all, *around_all.parents)
    top = next(
        (each for each in folders for _file, path in rooted if (project.root / each / path[1:]).exists()), Path()
    )
    start = (
        f"{shlex.quote(sys.executable)} -I -m http.server $PORT --bind 127.0.0.1 --directory {shlex.quote(str(top))}"
    )
    served = [
        Target(page.name, "/" + quote(os.fsencode(os.path.relpath(page.path, top))) + page.ending) for page in pages
    ]
    return Targets(served, App((AppProcess(APP, start),)))
