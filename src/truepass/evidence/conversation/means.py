"""By what means a check touches the product, judged by its words and its output. `reach` sets that against an edit."""

import re
from itertools import pairwise

from truepass.evidence.conversation.facts import TESTING, Means, SeenCheck
from truepass.evidence.conversation.layout import ProjectLayout
from truepass.evidence.conversation.prose import mentions
from truepass.shell import Purpose, Simple
from truepass.shell.programs import inline_code, is_unknown, operands, tool_name
from truepass.shell.snippets import only_queries

CLIENT_FOLDERS = ("frontend", "client", "webapp", "ui")
"""At the top of a project, these hold a package of its own, which the tests at the root may well leave out."""

_LANGUAGES = {
    "python": "pytest py.test unittest python py tox nox nose2",
    "javascript": "jest vitest mocha ava node:test tap tape node bun deno tsx ts-node npm pnpm yarn jasmine",
    "go": "go gotestsum ginkgo",
    "rust": "cargo nextest",
    "dotnet": "dotnet",
    "ruby": "rspec minitest rails ruby",
    "php": "phpunit pest",
    "jvm": "mvn mvnw gradle gradlew maven",
}
_BROWSER_WORDS = ("playwright", "puppeteer", "cypress", "selenium", "browser", "chrom", "screenshot", "lighthouse")
_WHOLE_APP_WORDS = ("e2e", "smoke", "visual", "acceptance", "system", "storybook")
_HTTP_CLIENTS = ("curl", "wget", "http", "https", "xh", "httpie")
_HTTP_CALLS = ("requests.", "httpx.", "urlopen", "fetch(")
_CHORE_WORDS = ("changelog", "release", "deploy", "publish", "bump", "install", "codegen", "license")
_PACKAGE_FLAGS = {
    "cargo": ("-p", "--package"),
    "npm": ("-w", "--workspace"),
    **dict.fromkeys(("pnpm", "turbo"), ("--filter", "-F")),
    "yarn": ("workspace",),
}
_DATABASE_CLIENTS = ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "mongo", "redis-cli", "clickhouse", "sqlcmd")
MIGRATION_WORDS = ("migrat", "alembic", "db push", "db:push", "db reset", "drizzle-kit")
_SCHEMA_WORDS = (".sql", "migrat", "schema", "prisma", "alembic", "seed", "model")
_URL_PATH = r"(?:https?://|localhost|127\.0\.0\.1|\$\{?\w+\}?(?=/))[^\s/'\"]*+(/[^\s?#'\"]*+)?"
_PACKAGE_WITHOUT_TESTS = r"(?m)^\?\s+(\S+)\s+\[no test files\]"
_MOST_PLACES = 60


def with_means(check: SeenCheck, simple: Simple, output: str, layout: ProjectLayout) -> SeenCheck:
    """Return a check that runs something, with how it touches the product."""
    text = simple.text[:2000].lower()
    if check.purpose in TESTING:
        return _of_tests(check, simple, output)
    if check.purpose is Purpose.REQUEST:
        means = _means_of_request(simple, text)
        return check._replace(means=means, places=_paths_in(text) if means is Means.HTTP else ())
    if code := inline_code(simple):
        return _of_snippet(check, code.lower())
    if mentions(" ".join(simple.words[:5]), MIGRATION_WORDS):
        return check._replace(means=Means.DATABASE)
    is_stranger = is_unknown(simple) and tool_name(simple.words[0]) not in layout.programs
    scripts = [word.rpartition("/")[2] for word in simple.words[:3] if "." in word or "/" in word]
    if is_stranger or any(mentions(name, _CHORE_WORDS) for name in scripts[-1:]):
        return check._replace(means=Means.UNKNOWN)
    return check


def is_about_schema(path: str) -> bool:
    """Whether the file may say what a database holds, so that a query or a migration can show an edit to it."""
    return mentions(path.lower(), _SCHEMA_WORDS)


def _of_snippet(check: SeenCheck, code: str) -> SeenCheck:
    if mentions(code, _BROWSER_WORDS):
        return check._replace(means=Means.BROWSER)
    if mentions(code, _HTTP_CALLS) and (paths := _paths_in(code)):
        return check._replace(means=Means.HTTP, places=paths)
    return check._replace(means=Means.DATABASE if only_queries(code) else Means.SNIPPET)


def _paths_in(text: str) -> tuple[str, ...]:
    return tuple(path or "/" for path in re.findall(_URL_PATH, text)[:_MOST_PLACES])


def _packages_named(simple: Simple) -> tuple[str, ...]:
    """Return the packages to which the command limits its tests: Go's folders, or the values of `--filter` and `-p`."""
    words = simple.words
    if simple.program == "go":
        folders = [word.removeprefix("./").removesuffix("...").rstrip("/") for word in words if word.startswith("./")]
        return tuple(folders) if all(folders) else ()
    flags = _PACKAGE_FLAGS.get(simple.program, ())
    pairs = pairwise(part for word in words for part in word.split("=", 1))
    names = [value for flag, value in pairs if flag in flags]
    return () if mentions("".join(names), ("*", "...", "!", "[")) else tuple(name.rpartition("/")[2] for name in names)


def _of_tests(check: SeenCheck, simple: Simple, output: str) -> SeenCheck:
    runner = check.summary.runner if check.summary else ""
    if mentions(f"{check.key} {runner}".lower(), (*_BROWSER_WORDS, *_WHOLE_APP_WORDS)):
        return check._replace(means=Means.BROWSER)
    # A task's own output names the runner behind it, which may be of another language than the task runner's.
    language = _language_of(runner) or _language_of(tool_name(simple.words[0]))
    if check.summary and ";" in check.summary.line and not simple.program.startswith(("go", "cargo", "dotnet")):
        language = ""
    shown = f"{simple.text} {output}"
    lacking = re.findall(_PACKAGE_WITHOUT_TESTS, output) if "no test files" in output else ()
    return check._replace(
        means=Means.UNIT_TESTS,
        language=language,
        places=tuple(name for name in CLIENT_FOLDERS if name in shown),
        packages=_packages_named(simple),
        lacking=tuple(lacking[:_MOST_PLACES]),
    )


def _language_of(tool: str) -> str:
    return next((language for language, tools in _LANGUAGES.items() if tool in tools.split()), "")


def _means_of_request(simple: Simple, text: str) -> Means:
    program = tool_name(simple.words[0])
    if program in _HTTP_CLIENTS or (program == "ssh" and "curl " in text):
        return Means.HTTP
    if program == "gh":
        return Means.UNIT_TESTS
    if mentions(text if program == "ssh" else program, _DATABASE_CLIENTS + MIGRATION_WORDS):
        return Means.DATABASE
    if program == "journalctl" or {"logs", "tail", "logcat"}.intersection(operands(simple.words)[:3]):
        return Means.LOG
    if program == "ssh":
        return Means.LOG if mentions(text, (" logs", "journalctl")) else Means.UNKNOWN
    return Means.BROWSER if mentions(program, _BROWSER_WORDS) else Means.PROGRAM
