"""Which tests a command selects, judged by its words."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from truepass.evidence.conversation.facts import TESTING, SeenCheck, SuiteScope
from truepass.shell import Purpose, Simple, parse, purpose_of
from truepass.shell.programs import operands, tool_name

# Flags that select tests by name, that select them in any way, that leave some out, and that take a value.
_BY_NAME = frozenset({"-k", "-t", "--testNamePattern", "--test-name-pattern", "--grep", "-g", "-e", "--example"})
_FILTERS = _BY_NAME | {"-run", "--run", "--filter", "--tests", "-Dtest", "-p", "--package", "--test", "--lf", "-pl"}
_FILTERS |= {"--last-failed", "-only-testing", "--testPathPattern"}
_EXCLUDING = frozenset({"--deselect", "--ignore", "--ignore-glob", "--skip", "-skip", "--exclude", "--grep-invert"})
_EXCLUDING |= {"--testPathIgnorePatterns", "--exclude-pattern", "--exclude-group"}
_VALUED = _EXCLUDING | _FILTERS | {"-c", "--config", "--cov", "--timeout", "-timeout", "--reporter", "-n", "--junitxml"}
_VALUED |= {"-tags", "-count", "--tb", "-m", "--maxfail", "--require", "--import", "--features"}
_RUNNER_WORDS = frozenset({"test", "tests", "run", "discover", "./...", "...", ".", "spec", "src", "exec", "verify"})
"""Operands that select nothing less than the whole suite."""
_TEST_FILES = (".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".rb", ".php", ".exs", ".go", ".dart", ".bats")
_ENDINGS = frozenset({"test", "spec", *(ending[1:] for ending in _TEST_FILES)})
"""Parts of a path that tell no file from another, as in `cart.test.js`."""


def key_of(simple: Simple, purpose: Purpose) -> str:
    """Return a text that is equal for two runs of the same check, whatever their pipes and verbosity."""
    words = _runner_words(simple.words)
    rest = operands(words)
    if purpose in (Purpose.TEST, Purpose.TASK):
        selection = [word for word in words[1:] if word in rest or word.partition("=")[0] in _FILTERS | _EXCLUDING]
        return " ".join([tool_name(words[0]), *selection])[:200]
    return " ".join([tool_name(words[0]), *rest, simple.stdin[:60]]).strip()[:200]


def may_run_tests_of(line: str, other: str, failed: Sequence[str] = ()) -> bool:
    """Whether a command line may run the tests that another one ran, or else plainly leaves them out.

    `pytest` and `make test` may run those of `pytest test_cart.py`, and `pytest test_tax.py` does not. `failed` are the
    ids of the other line's failed tests. Where they are known, only they matter.
    """
    run, other_run = _only_test_run(line), _only_test_run(other)
    if not (run and other_run) or excludes_tests(run.words):
        return False
    selection, wanted = _selection(run), _selection(other_run)
    if selection.tool == wanted.tool and selection.suites != wanted.suites:
        return False
    if not selection.paths:
        return True
    # The two may have started in different folders, so a path is recognised by its last name.
    named = {_names_in(path)[-1] for path in selection.paths}
    places = failed or wanted.paths
    return bool(places) and all(
        any(fnmatchcase(name, pattern) for name in _names_in(place) for pattern in named) for place in places
    )


def names_tests(key: str, failure: SeenCheck) -> bool | None:
    """Whether the paths in a check's key take in a failure's tests. None unless both sides are plain paths or globs."""
    paths = _paths_in(key)
    if not paths or any(path.startswith("-") for path in paths):
        return None
    if failure.failing and all(".py::" in test for test in failure.failing):
        return all(any(_holds(path, test) for path in paths) for test in failure.failing)
    files = list(filter(_is_test_file, _paths_in(failure.key)))
    if files and all(any(_holds(path, file) for path in paths) for file in files):
        return True
    return False if files and all("*" in path for path in paths) else None


def _paths_in(key: str) -> list[str]:
    return [word.removeprefix("./").rstrip("/") for word in key.split()[1:] if word not in ("run", "test", ".")]


def _holds(path: str, test: str) -> bool:
    """Whether a path or a glob takes in a test's file. The two may have started in different folders."""
    file = test.partition("::")[0]
    if "*" in path:
        return fnmatchcase(f"/{file}", f"*/{path.replace('**/', '')}")
    return f"/{path}" in f"/{test}" or path.endswith(f"/{file}")


def is_test_run(line: str) -> bool:
    return _only_test_run(line) is not None


class _SelectedTests(NamedTuple):
    tool: str
    paths: list[str]
    suites: list[str]
    """Operands that are no path. `e2e` in `make test e2e` may be a suite that a plain run leaves out."""


def _selection(simple: Simple) -> _SelectedTests:
    words = _runner_words(simple.words)
    tool = tool_name(words[0])
    targets = [word for word in _targets(tool, words) if word not in _RUNNER_WORDS and _names_in(word)]
    paths = [word for word in targets if "/" in word or "." in word or word.startswith("test_")]
    return _SelectedTests(tool, paths, [word for word in targets if word not in paths])


def _names_in(path: str) -> list[str]:
    """Split a path or a test's id: `tests/test_cart.py::test_total` gives `tests`, `test_cart` and `test_total`."""
    return [name for name in re.split(r"[/:.\[\] ]", path) if name and name not in _ENDINGS]


def _only_test_run(line: str) -> Simple | None:
    runs = [simple for simple in parse(line).commands if purpose_of(simple) in TESTING]
    return runs[0] if len(runs) == 1 else None


def excludes_tests(words: tuple[str, ...]) -> bool:
    """Whether the command leaves tests out by name."""
    return any(
        word.partition("=")[0] in _EXCLUDING
        or word.startswith("-Dtest=!")
        or (before in ("-k", "-m", "--tag", "--filter") and re.search(r"\bnot |^[~!]|![=~]", word))
        for before, word in pairwise(words)
    )


def scope_of(words: tuple[str, ...]) -> SuiteScope:
    """Return how much of the suite a test command runs."""
    if words[:2] == ("truepass", "verify"):
        inner = parse(" ".join(words[words.index("--") + 1 :])).commands if "--" in words else ()
        if not inner:
            return SuiteScope.WHOLE
        words = inner[-1].words
    words = _runner_words(words)
    tool, flags = tool_name(words[0]), {word.partition("=")[0] for word in words}
    targets = _targets(tool, words)
    if any(map(_is_test_file, targets)):
        return SuiteScope.FILE
    if not excludes_tests(words) and _names_tests(tool, flags, targets) and "*" not in " ".join(words):
        return SuiteScope.FILE
    if flags & _FILTERS or any(_selects_part(tool, target) for target in targets):
        return SuiteScope.PART
    return SuiteScope.WHOLE


def _targets(tool: str, words: tuple[str, ...]) -> list[str]:
    """Return the operands that may select tests."""
    targets = [word for before, word in pairwise(words) if not word.startswith("-") and before not in _VALUED]
    targets = [word for word in targets if word not in ("run", "test", "nextest")]
    # A script such as `run_tests.py` or `manage.py` is the runner, and no file of tests.
    is_interpreter = tool in ("python", "node", "bash", "sh") and words[1:2] != ("test",)
    if is_interpreter and targets and any(cue in targets[0] for cue in ("run", "all", "manage")):
        return targets[1:]
    return targets


def _is_test_file(target: str) -> bool:
    """Whether an operand names one file, as `test_cart.py::test_total` and `cart_spec.rb:12` do."""
    return "*" not in target and target.partition("::")[0].rstrip("0123456789:").endswith(_TEST_FILES)


def _selects_part(tool: str, target: str) -> bool:
    """Whether an operand is a folder inside another, or a word by which the runner filters."""
    if "/" in target.rstrip("/") and target.strip("./") not in (*_RUNNER_WORDS, ""):
        return True
    return tool in ("cargo", "jest", "vitest") and target not in _RUNNER_WORDS


def _names_tests(tool: str, flags: set[str], targets: list[str]) -> bool:
    """Whether the command picks single tests or classes by their names."""
    if tool == "unittest":
        return bool(targets) and "discover" not in targets and "test_" in targets[0]
    if tool in ("pytest", "jest", "vitest", "mocha", "rspec", "npm", "pnpm", "yarn"):
        return bool(flags & _BY_NAME) or any(word.endswith((".test", ".spec")) for word in targets)
    by_tool = {"cargo": "--test", "dotnet": "--filter", "phpunit": "--filter"}
    return by_tool.get(tool) in flags or bool(flags & {"-Dtest", "--tests"})


def _runner_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the words from the runner on, so that `python -m pytest` is read as `pytest`.

    Node's `--test` is written as a subcommand, since to Cargo that flag selects one test.
    """
    if "--test" in words and tool_name(words[0]) in ("node", "tsx"):
        return (words[0], "test", *(word for word in words[1:] if word != "--test"))
    is_module = words[0].rpartition("/")[2].startswith("py") and "-m" in words[1:3] and "pytest" not in words[0]
    return (words[words.index("-m") + 1 :] or words) if is_module else words
