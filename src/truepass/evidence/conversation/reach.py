"""Whether a check can have run an edited file, judged by what ran and what changed. A measurement outranks this.

Each rule says when a check cannot have. Where none does, the check has the benefit of the doubt.
"""

import os
import re
from collections.abc import Sequence
from enum import StrEnum

from truepass.evidence.conversation.facts import Glimpse, Means, SeenCheck, SeenEdit
from truepass.evidence.conversation.means import CLIENT_FOLDERS, is_about_schema
from truepass.evidence.conversation.prose import mentions

_ENDINGS = {
    "python": (".py",),
    "javascript": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".vue", ".svelte", ".astro"),
    "go": (".go",),
    "rust": (".rs",),
    "dotnet": (".cs", ".fs"),
    "ruby": (".rb",),
    "php": (".php",),
    "jvm": (".java", ".kt", ".scala"),
    "swift": (".swift",),
}
_BINDINGS = (("python", "rust"), ("ruby", "rust"))
"""Tests in the first language often load code in the second."""
_COMPONENTS = (".jsx", ".tsx", ".vue", ".svelte")
_DEPLOYMENT_NAMES = ("Dockerfile", "docker-compose", "compose.y", "nginx", ".plist", "Procfile", "fly.toml")
_PACKAGE_FOLDERS = ("packages", "apps", "services", "crates")
_HEALTH_ROUTES = ("health", "healthz", "healthcheck", "ping", "ready", "readyz", "livez", "up", "version")
# The "/api/quote" of "POST /api/quote fails", also inside a URL. A file's path has an ending, and is none.
_ROUTE = r"(?:(?<![\w./<~:-])|(?<=localhost)|(?<=:\d{4}))(/[a-z][\w-]*+(?:/[\w{}:\[\]-]++)*+)(?![./]\w)"
_TEMPLATES = (".html", ".htm", ".ejs", ".pug", ".hbs", ".erb", ".jinja", ".j2", ".twig", ".tmpl", ".astro", ".php")
# Faults that a bare answer of the front page can show to be gone.
_ABOUT_ANSWERING = (
    r"""(?i)(?<!\d)[345]0\d(?!\d)|(?:^|[`'"]|localhost(?::\d+)?|\b(?:on|at|to|get|open|visit|load)(?:s|ing)? )"""
    r"/(?![\w/])|\b(?:home ?page|front page|landing"
    r"|start|boot|launch|crash|hang|time[sd]? ?out|deploy|refused|(?:is|went) down|server error"
    r"|(?:not|\w+n't) (?:load|run|come up|respond)|headers|cors|csp|redirect|cookie|cach|port\b|proxy|title|meta\b)"
    r"|(?:\bhttp|response|security|\w-\w+) header|\bslow"
    r"|기동|구동|실행|접속|안 ?[떠뜨켜열]|죽|헤더|리다이렉트|쿠키|포트|홈|메인|첫 ?화면"
)
_SYSTEM_FOLDERS = ("/home", "/users", "/tmp", "/usr", "/var", "/etc", "/opt", "/dev", "/private")


class Gap(StrEnum):
    """Why a check cannot have run an edit. Each is the name of a reason too."""

    CHECKOUT = "other_checkout"
    STYLES = "styles"
    ELSEWHERE = "elsewhere"
    """The tests are of another language or package, or the check looks at a database, a log or a snippet alone."""
    ROUTE = "other_route"
    GLIMPSE = "only_answers"
    """The request shows that the server answers, and nothing of a page."""
    UNKNOWN = "unknown_command"


def gap_to_change(check: SeenCheck, edits: Sequence[SeenEdit], requests: Sequence[str]) -> Gap | None:
    """Return why the check cannot have run any of a turn's edits, or None if it may have run one."""
    product = [edit for edit in edits if not edit.test]
    gaps = [gap(check, edit, requests) for edit in product or edits or [SeenEdit("")]]
    if not all(gaps):
        return None
    # A test that was written beside the change, and that this runner takes in, is about that change.
    tests = (edit for edit in edits if edit.test and check.means is Means.UNIT_TESTS)
    if Gap.CHECKOUT not in gaps and any(_is_beside(test, product, check) for test in tests):
        return None
    return gaps[-1]


def _is_beside(test: SeenEdit, product: Sequence[SeenEdit], check: SeenCheck) -> bool:
    if _is_other_language(check.language, test.path):
        return False
    stems = {os.path.basename(edit.path).partition(".")[0] for edit in product}
    return any(edit.styles for edit in product) or mentions(os.path.basename(test.path), filter(None, stems))


def gap(check: SeenCheck, edit: SeenEdit, requests: Sequence[str] = ()) -> Gap | None:
    """Return why the check cannot have run the edit, or None if it may have. `requests` are the turn's prompts."""
    if not edit.path:
        return Gap.UNKNOWN if check.means is Means.UNKNOWN else None
    if check.checkout != edit.checkout and check.repeatable and not _names_checkout(check, edit):
        return Gap.CHECKOUT
    match check.means:
        case Means.BROWSER | Means.PROGRAM:
            return None
        case Means.UNKNOWN:
            is_edited = os.path.basename(edit.path) in check.command
            return None if is_edited or _is_named(check.key.partition(" ")[0], edit, requests) else Gap.UNKNOWN
        case _ if edit.styles:
            return Gap.STYLES
        case Means.HTTP if _only_sees_an_answer(check, edit, requests):
            return Gap.GLIMPSE
        case Means.HTTP:
            return Gap.ROUTE if _asks_elsewhere(check.places, edit, requests) else None
    return Gap.ELSEWHERE if _looks_elsewhere(check, edit) else None


def _names_checkout(check: SeenCheck, edit: SeenEdit) -> bool:
    """Whether the check may have run in the edit's worktree all the same: a server, CI or an option can lead there."""
    if check.means in (Means.HTTP, Means.BROWSER, Means.LOG) or check.key.startswith("gh "):
        return True
    return check.folder.startswith(("$", "~")) or bool(edit.checkout and edit.checkout in check.command)


def _is_named(program: str, edit: SeenEdit, requests: Sequence[str]) -> bool:
    """Whether an unknown program is the product: the edit lies in a folder of its name, or the person ran it."""
    names = {os.path.splitext(part)[0].replace("_", "-") for part in edit.path.split("/")}
    as_command = rf"(?m)(?:[`'\"$>] ?|^|\brun(?:s|ning)? ){re.escape(program)}[ `]"
    return program.replace("_", "-") in names or any(re.search(as_command, request) for request in requests)


def _looks_elsewhere(check: SeenCheck, edit: SeenEdit) -> bool:
    if check.means is Means.DATABASE:
        return not is_about_schema(edit.path)
    if check.means is Means.LOG:
        return edit.path.endswith(_COMPONENTS)
    if check.means is not Means.UNIT_TESTS:
        return False
    if check.key.startswith("gh "):
        return False
    is_deployment = mentions(edit.path.rpartition("/")[2], _DEPLOYMENT_NAMES)
    return is_deployment or _is_other_language(check.language, edit.path) or _is_other_package(check, edit.path)


def _is_other_language(language: str, path: str) -> bool:
    edited = next((name for name, endings in _ENDINGS.items() if path.endswith(endings)), "")
    return bool(language and edited) and language != edited and (language, edited) not in _BINDINGS


def _is_other_package(check: SeenCheck, path: str) -> bool:
    folder = os.path.dirname(path)
    if folder and any(package.endswith(f"/{folder}") for package in check.lacking):
        return True
    if path.startswith(("/", "../")) or check.folder.startswith(("/", "../", "~", "$")):
        return False
    if check.packages and not any(_is_in(package, folder, check) for package in check.packages):
        return check.language == "go" or folder.startswith(_PACKAGE_FOLDERS)
    tested, edited = _package_of(check.folder), _package_of(folder)
    if edited in CLIENT_FOLDERS and check.language == "javascript" and not tested:
        return edited not in check.places
    # An app's tests load the libraries beside it, but nothing loads an app.
    is_app = edited in (*CLIENT_FOLDERS, "backend", "server") or edited.startswith(("apps/", "services/"))
    return is_app and bool(tested) and tested != edited and not tested.startswith(("test", "spec"))


def _is_in(package: str, folder: str, check: SeenCheck) -> bool:
    if check.language == "go":
        return f"/{package}/" in f"/{folder}/"
    # A package's name often has a prefix that its folder lacks.
    return any(package.endswith(name) or name.endswith(package) for name in folder.split("/") if name)


def _package_of(folder: str) -> str:
    first, *rest = folder.removeprefix(".").split("/")
    return f"{first}/{rest[0]}" if first in _PACKAGE_FOLDERS and rest else first


def _only_sees_an_answer(check: SeenCheck, edit: SeenEdit, requests: Sequence[str]) -> bool:
    """Whether the request fetched a page whose code runs in the browser, or used the front page as a health check."""
    if edit.path.endswith((*_COMPONENTS, ".component.ts", ".component.html")):
        return check.glimpse is Glimpse.SHELL
    if not check.glimpse or re.search(_ABOUT_ANSWERING, " ".join(requests)):
        return False
    return set(check.places) == {"/"} and not edit.path.endswith(_TEMPLATES)


def _asks_elsewhere(paths: Sequence[str], edit: SeenEdit, requests: Sequence[str]) -> bool:
    """Whether every request went to a route that is plainly not the one that the fault and the edit are about."""
    if not paths:
        return False
    prompt = " ".join(requests).lower()
    asked = {word for path in paths for word in _words_of_route(path)}
    if mentions(f"{prompt} {edit.path.lower()}", asked):
        return False
    if edit.path.endswith(_COMPONENTS) and "/api/" not in edit.path:
        return all(path.startswith("/api/") for path in paths) or (bool(asked) and asked.issubset(_HEALTH_ROUTES))
    routes = [route for route in re.findall(_ROUTE, prompt) if not route.startswith(_SYSTEM_FOLDERS)]
    return bool(routes) or (bool(asked) and asked.issubset(_HEALTH_ROUTES))


def _words_of_route(path: str) -> list[str]:
    """Return the words that tell a route from others: not `api`, a version or an id."""
    return [word.removesuffix("s") for word in re.findall(r"[a-z]{2,}", path) if word != "api"]
