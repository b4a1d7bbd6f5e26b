"""Which tests a command selects, judged by its words."""

import re
from itertools import pairwise

from truepass.evidence.conversation.facts import SuiteScope
from truepass.shell import Purpose, Simple, parse
from truepass.shell.programs import operands, tool_name

_BY_NAME = frozenset({"-k", "-t", "--testNamePattern", "--test-name-pattern", "--grep", "-g", "-e", "--example"})
_FILTERS = _BY_NAME | {"-run", "--run", "--filter", "--tests", "-Dtest", "-p", "--package", "--test", "--lf", "-pl"}
_FILTERS |= {"--last-failed", "-only-testing", "--testPathPattern"}
_EXCLUDING = frozenset({"--deselect", "--ignore", "--ignore-glob", "--skip", "-skip", "--exclude", "--grep-invert"})
_EXCLUDING |= {"--testPathIgnorePatterns", "--exclude-pattern", "--exclude-group"}
_VALUED = _EXCLUDING | _FILTERS | {"-c", "--config", "--cov", "--timeout", "-timeout", "--reporter", "-n", "--junitxml"}
_VALUED |= {"-tags", "-count", "--tb", "-m", "--maxfail", "--require", "--import", "--features"}
_RUNNER_WORDS = frozenset({"test", "tests", "run", "discover", "./...", "...", ".", "spec", "src", "exec", "verify"})
_TEST_FILES = (".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".rb", ".php", ".exs", ".go", ".dart", ".bats")


def key_of(simple: Simple, purpose: Purpose) -> str:
    """Equal for two runs of the same check, whatever their pipes and verbosity."""
    words = _runner_words(simple.words)
    rest = operands(words)
    if purpose in (Purpose.TEST, Purpose.TASK):
        selection = [word for word in words[1:] if word in rest or word.partition("=")[0] in _FILTERS | _EXCLUDING]
        return " ".join([tool_name(words[0]), *selection])[:200]
    return " ".join([tool_name(words[0]), *rest, simple.stdin[:60]]).strip()[:200]


def excludes(words: tuple[str, ...]) -> bool:
    """Whether the command leaves tests out by name."""
    return any(
        word.partition("=")[0] in _EXCLUDING
        or word.startswith("-Dtest=!")
        or (before in ("-k", "-m", "--tag", "--filter") and re.search(r"\bnot |^[~!]|![=~]", word))
        for before, word in pairwise(words)
    )


def scope_of(words: tuple[str, ...]) -> SuiteScope:
    if words[:2] == ("truepass", "verify"):
        inner = parse(" ".join(words[words.index("--") + 1 :])).commands if "--" in words else ()
        if not inner:
            return SuiteScope.WHOLE
        words = inner[-1].words
    words = _runner_words(words)
    tool, flags = tool_name(words[0]), {word.partition("=")[0] for word in words}
    targets = [word for before, word in pairwise(words) if word[:1] != "-" and before not in _VALUED]
    targets = [word for word in targets if word not in ("run", "test", "nextest")]
    if tool in ("python", "node", "bash", "sh") and targets and re.search(r"run|all|manage", targets[0]):
        targets = targets[1:]
    if any(word.partition("::")[0].rstrip("0123456789:").endswith(_TEST_FILES) and "*" not in word for word in targets):
        return SuiteScope.FILE
    if not excludes(words) and _names_tests(tool, flags, targets) and "*" not in " ".join(words):
        return SuiteScope.FILE
    folders = any("/" in word.rstrip("/") and word.strip("./") not in (*_RUNNER_WORDS, "") for word in targets)
    named = tool in ("cargo", "jest", "vitest") and any(word not in _RUNNER_WORDS for word in targets)
    return SuiteScope.PART if folders or named or flags & _FILTERS else SuiteScope.WHOLE


def _names_tests(tool: str, flags: set[str], targets: list[str]) -> bool:
    if tool == "unittest":
        return bool(targets) and "discover" not in targets and "test_" in targets[0]
    if tool in ("pytest", "jest", "vitest", "mocha", "rspec", "npm", "pnpm", "yarn"):
        return bool(flags & _BY_NAME) or any(word.endswith((".test", ".spec")) for word in targets)
    by_tool = {"cargo": "--test", "dotnet": "--filter", "phpunit": "--filter"}
    return by_tool.get(tool) in flags or bool(flags & {"-Dtest", "--tests"})


def _runner_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """`python -m pytest` as `pytest`."""
    is_module = words[0].rpartition("/")[2].startswith("py") and "-m" in words[1:3] and "pytest" not in words[0]
    return (words[words.index("-m") + 1 :] or words) if is_module else words
