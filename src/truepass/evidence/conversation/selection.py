"""Which tests a command selects, judged by its words."""

import re
from itertools import pairwise
from typing import NamedTuple

from truepass.evidence.conversation.facts import SuiteScope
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


def key_of(simple: Simple, purpose: Purpose) -> str:
    """Return a text that is equal for two runs of the same check, whatever their pipes and verbosity."""
    words = _runner_words(simple.words)
    rest = operands(words)
    if purpose in (Purpose.TEST, Purpose.TASK):
        selection = [word for word in words[1:] if word in rest or word.partition("=")[0] in _FILTERS | _EXCLUDING]
        return " ".join([tool_name(words[0]), *selection])[:200]
    return " ".join([tool_name(words[0]), *rest, simple.stdin[:60]]).strip()[:200]


def runs_all_tests_of(wide: str, narrow: str) -> bool:
    """Whether one command line runs every test that the other does, as `pytest` does for `pytest -q test_cart.py`."""
    one, other = _only_test_run(wide), _only_test_run(narrow)
    if not (one and other):
        return False
    if key_of(one, Purpose.TEST) == key_of(other, Purpose.TEST):
        return True
    wider, narrower = _selection(one), _selection(other)
    if wider.runner != narrower.runner or wider.is_filtered:
        return False
    if not wider.paths:
        return True
    return bool(narrower.paths) and all(any(_holds(path, inner) for path in wider.paths) for inner in narrower.paths)


def is_test_run(line: str) -> bool:
    return _only_test_run(line) is not None


class _Selection(NamedTuple):
    runner: list[str]
    """The program and its subcommands or targets. `make test e2e` is another runner than `make test`."""
    paths: list[str]
    is_filtered: bool


def _selection(simple: Simple) -> _Selection:
    words = _runner_words(simple.words)
    tool = tool_name(words[0])
    targets = [word for word in _targets(tool, words) if word not in (".", "./...")]
    # `tests`, `test_cart` and `src/cart.js` are places. `e2e` and `test:e2e` may be suites that a plain run leaves out.
    paths = [word for word in targets if "/" in word or "." in word or (word.startswith("test") and ":" not in word)]
    flags = {word.partition("=")[0] for word in words}
    return _Selection(
        runner=[tool, *(word for word in targets if word not in paths)],
        paths=[path.removeprefix("./").rstrip("/") for path in paths],
        is_filtered=bool(flags & (_FILTERS | _EXCLUDING | {"-m"})),
    )


def _holds(path: str, inner: str) -> bool:
    return inner == path or inner.startswith((f"{path}/", f"{path}::", f"{path}."))


def _only_test_run(line: str) -> Simple | None:
    runs = [simple for simple in parse(line).commands if purpose_of(simple) is Purpose.TEST]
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
    is_interpreter = tool in ("python", "node", "bash", "sh")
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
    """Return the words from the runner on, so that `python -m pytest` is read as `pytest`."""
    is_module = words[0].rpartition("/")[2].startswith("py") and "-m" in words[1:3] and "pytest" not in words[0]
    return (words[words.index("-m") + 1 :] or words) if is_module else words
