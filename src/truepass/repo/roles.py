"""What a file is for, judged by its path alone."""

import re
from collections.abc import Sequence
from enum import StrEnum

CHECK_WORD = r"(run)?(checks?|tests?)|verify|smoke|repro(duce)?|regress(ion)?s?|e2e|asserts?|selftest|ci"
"""In the name of a script that checks the product."""

AGENT_FOLDERS = (".claude/", ".codex/", ".gemini/", ".agents/")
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


_TEST_FOLDER = (
    r"tests?|e2e|cypress|fixtures|goldens?|test[-_]?(data|files|cases|suite|utils?|helpers?|support|fixtures)"
    r"|(unit|integration|functional|acceptance|regression|smoke|e2e|js|ui)[-_]?tests?|tests?[-_](unit|integration|e2e)"
    r"|__(tests?|mocks|snapshots|fixtures)__|[\w.]+\.(unit|integration)?tests?|androidtest|step_definitions"
)
_TEST_FILE = (
    r"(test_.*|.*_tests?|tests?|conftest|unittest_.*)\.py|.*[._-](test|spec|cy|test-d)\.[cm]?[jt]sx?"
    r"|(tests?|test[-_].*)\.([cm]?[jt]sx?|sh|rb|c|cc|cpp|lua)|.*_(test|spec|unittest)\.(go|rb|exs|c|cc|cpp|dart|sh|lua)"
    r"|(tests?|.*_tests?)\.rs|.*(Tests?|[a-z0-9]IT)\.(java|kt|scala|cs|php|swift)|.*\.(snap|ambr|golden|bats|feature)"
    r"|(setupTests|setup-tests|(jest|vitest)[.-]setup)\.[cm]?[jt]sx?"
)
# In other languages a `spec` folder holds an API's description, or product code.
_SPEC_ENDINGS = (".rb", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".coffee", ".lua", ".cr", ".php", ".sh")
_RUNNER_CONFIG = (
    r"\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|\.mocharc(\.\w+)?|mocha\.opts|\.rspec|\.nycrc(\.\w+)?"
    r"|(jest|vitest|playwright|cypress|ava|karma)(\.[\w-]+)*\.(config|conf|workspace)(\.[\w-]+)*\.\w+"
    r"|phpunit\.xml(\.dist)?|nextest\.toml|\.taprc|\.env\.test(ing)?"
)
_DEPENDENCIES = (
    r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|pyproject\.toml|setup\.(py|cfg)|Pipfile"
    r"|(yarn|uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer)\.lock|([\w.-]*requirements|constraints)[\w.-]*\.(txt|in)"
    r"|Cargo\.toml|go\.(mod|sum)|Gemfile|composer\.json|pom\.xml|build\.gradle(\.kts)?|environment\.ya?ml"
)
_DOCS = (
    r".*\.(md|mdx|markdown|rst|adoc)"
    r"|(readme|licen[cs]e|copying|notice|changelog|changes|history|news|authors|contributors|todo|notes)(\.txt)?"
)


def role_of(path: str, *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> Role:
    """The role of a path relative to the project's root. `tests` and `sources` are patterns that overrule the names."""
    if matches(path, sources):
        return Role.SOURCE
    if matches(path, tests):
        return Role.TEST
    *folders, name = path.split("/")
    if re.fullmatch(_RUNNER_CONFIG, name):
        return Role.RUNNER_CONFIG
    if re.fullmatch(_TEST_FILE, name) or any(re.fullmatch(_TEST_FOLDER, folder.lower()) for folder in folders):
        return Role.TEST
    if {"spec", "specs"}.intersection(folders) and name.endswith(_SPEC_ENDINGS):
        return Role.TEST
    if re.fullmatch(_DEPENDENCIES, name) or (folders[-1:] == ["requirements"] and name.endswith((".txt", ".in"))):
        return Role.DEPENDENCIES
    return Role.DOCS if re.fullmatch(_DOCS, name.lower()) else Role.SOURCE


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
