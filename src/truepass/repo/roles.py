"""What a file is for, judged by its path alone."""

import re
from collections.abc import Sequence
from enum import StrEnum

CHECK_WORD = r"(run)?(checks?|tests?)|verify|smoke|repro(duce)?|regress(ion)?s?|e2e|asserts?|selftest|ci"
"""Matches a word that marks a script as a check of the product, as in `smoke.sh`. For `has_word`."""

AGENT_FOLDERS = (
    *(".claude/", ".codex/", ".gemini/", ".cursor/", ".opencode/", ".agents/"),
    *(".github/hooks/", ".github/skills/", ".github/copilot/"),
)
"""Agents keep their settings here and rewrite them as they work. That changes no code."""


class Role(StrEnum):
    SOURCE = "source"
    """Anything that may change what the product does, data and configuration included."""
    TEST = "test"
    """A test, or a fixture, snapshot or support file of tests."""
    RUNNER_CONFIG = "runner_config"
    """A file that only configures a test runner."""
    DEPENDENCIES = "dependencies"
    """A manifest or a lock file."""
    DOCS = "docs"


# The hook asks for roles at a stop, and compiling a pattern costs far more than matching it. So plain names are in
# sets, and each pattern is tried only on a name that could match it.
_TEST_FOLDERS = {"e2e", "cypress", "fixtures", "golden", "goldens", "step_definitions"}
_TEST_FOLDERS |= {"test", "tests", "__mocks__", "__snapshots__", "__fixtures__"}
_FOLDER_NAMED_TEST = (
    r"test[-_]?(data|files|cases|suite|utils?|helpers?|support|fixtures)|tests?[-_](unit|integration|e2e)"
    r"|(unit|integration|functional|acceptance|regression|smoke|e2e|js|ui)[-_]?tests?"
    r"|__tests?__|[\w.]+\.(unit|integration)?tests?|androidtest"
)
_TEST_ENDINGS = (".snap", ".ambr", ".golden", ".bats", ".feature")
_TEST_CUES = ("test", "Test", "jest", "spec", "cy.", "IT.")
"""Every name that `_TEST_FILE` matches has one of these in it."""
_TEST_FILE = (
    r"(test_.*|.*_tests?|tests?|conftest|unittest_.*)\.py|.*[._-](test|spec|cy|test-d)\.[cm]?[jt]sx?"
    r"|(tests?|test[-_].*)\.([cm]?[jt]sx?|sh|rb|c|cc|cpp|lua)|.*_(test|spec|unittest)\.(go|rb|exs|c|cc|cpp|dart|sh|lua)"
    r"|(tests?|.*_tests?)\.rs|.*(Tests?|[a-z0-9]IT)\.(java|kt|scala|cs|php|swift)"
    r"|(setupTests|setup-tests|(jest|vitest)[.-]setup)\.[cm]?[jt]sx?"
)
# In other languages a `spec` folder holds an API's description, or product code.
_SPEC_ENDINGS = (".rb", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".coffee", ".lua", ".cr", ".php", ".sh")

_RUNNER_FILES = """
    pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc mocha.opts .rspec phpunit.xml
    phpunit.xml.dist nextest.toml .taprc .env.test .env.testing
""".split()  # noqa: SIM905
_CONFIGURED_RUNNERS = ("jest", "vitest", "playwright", "cypress", "ava", "karma")
# What follows the runner's name in `jest.config.js` and `vitest.e2e.config.mts`.
_RUNNER_CONFIG = r"([\w-]+\.)*(config|conf|workspace)(\.[\w-]+)*\.\w+"

_DEPENDENCY_FILES = """
    package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb pyproject.toml
    setup.py setup.cfg Pipfile Pipfile.lock uv.lock poetry.lock pdm.lock environment.yml environment.yaml Cargo.toml
    Cargo.lock go.mod go.sum Gemfile Gemfile.lock composer.json composer.lock pom.xml build.gradle build.gradle.kts
""".split()  # noqa: SIM905
_REQUIREMENTS = r"([\w.-]*requirements|constraints)[\w.-]*"

_DOC_ENDINGS = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_DOC_NAMES = """
    readme licence license copying notice changelog changes history news authors contributors todo notes
""".split()  # noqa: SIM905


def role_of(path: str, *, tests: Sequence[str], sources: Sequence[str]) -> Role:
    """Return the role of a path that is relative to the project's root.

    `tests` and `sources` are the user's settings of those names, which overrule what the name suggests. Where there is
    a project, ask `Project.role`, which passes them.
    """
    if matches(path, sources):
        return Role.SOURCE
    if matches(path, tests):
        return Role.TEST
    return role_by_name(path)


def role_by_name(path: str) -> Role:
    """Return the role that a path suggests. This ignores the user's settings, so it is for code that has none."""
    *folders, name = path.split("/")
    if _is_runner_config(name):
        return Role.RUNNER_CONFIG
    if _is_test_file(name) or any(_is_test_folder(folder.lower()) for folder in folders):
        return Role.TEST
    if {"spec", "specs"}.intersection(folders) and name.endswith(_SPEC_ENDINGS):
        return Role.TEST
    if _lists_dependencies(folders, name):
        return Role.DEPENDENCIES
    if name.lower().endswith(_DOC_ENDINGS) or name.lower().removesuffix(".txt") in _DOC_NAMES:
        return Role.DOCS
    return Role.SOURCE


def _is_runner_config(name: str) -> bool:
    if name.startswith((".mocharc", ".nycrc")):
        return bool(re.fullmatch(r"\.(mocharc|nycrc)(\.\w+)?", name))
    runner, _, rest = name.partition(".")
    if runner in _CONFIGURED_RUNNERS:
        return bool(re.fullmatch(_RUNNER_CONFIG, rest))
    return name in _RUNNER_FILES


def _is_test_file(name: str) -> bool:
    if name.endswith(_TEST_ENDINGS):
        return True
    return any(cue in name for cue in _TEST_CUES) and bool(re.fullmatch(_TEST_FILE, name))


def _is_test_folder(name: str) -> bool:
    return name in _TEST_FOLDERS or ("test" in name and bool(re.fullmatch(_FOLDER_NAMED_TEST, name)))


def _lists_dependencies(folders: list[str], name: str) -> bool:
    if name.endswith((".txt", ".in")):
        return folders[-1:] == ["requirements"] or bool(re.fullmatch(_REQUIREMENTS, name.rpartition(".")[0]))
    return name in _DEPENDENCY_FILES


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a shell pattern matches the path or a folder above it. `*` crosses folders."""
    if not patterns:
        return False
    from fnmatch import fnmatchcase

    bare = (pattern.removeprefix("./").strip("/") for pattern in patterns)
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in bare)


def has_word(path: str, word: str) -> bool:
    """Whether a whole word of the path matches this pattern: `check` is in `checkSums.js`, not in `checkout.js`."""
    return any(re.fullmatch(word, part.lower()) for part in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", path))
