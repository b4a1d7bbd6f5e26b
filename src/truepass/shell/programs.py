"""The purpose of one simple command, from the names that developers' tools and tasks go by."""

import re
from functools import cache, lru_cache
from itertools import pairwise

from truepass.shell import catalogue
from truepass.shell.parser import Simple
from truepass.shell.purpose import Purpose
from truepass.shell.snippets import purpose_of_snippet

_Words = tuple[str, ...]

_STRONGEST_FIRST = tuple(Purpose)
_MOST_HANDOVERS = 8
_VALUED = frozenset(catalogue.VALUED_OPTIONS.split())
_INLINE_FLAGS = ("-c", "-e", "--eval", "-p", "--print", "-r", "eval")


def purpose_of(command: Simple) -> Purpose:
    return _purpose(command.words, command.stdin, command.piped)


def operands(words: _Words) -> list[str]:
    """The arguments that are neither options nor the values of well-known options."""
    return [
        word
        for before, word in pairwise(words)
        if not word.startswith(("-", "+")) and before not in _VALUED and not word.partition("=")[1]
    ]


def tool_name(word: str) -> str:
    """`python3.12`, `./node_modules/.bin/tsc` and `biome@latest` as `python`, `tsc` and `biome`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    name = name.partition("@")[0] or name
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip", "pypy", "php") else name


def inline_code(command: Simple) -> str | None:
    """The program that an interpreter was given on its command line or in a here-document."""
    return _inline_code(command.words, command.stdin) if tool_name(command.program) in catalogue.INTERPRETERS else None


def _inline_code(words: _Words, stdin: str) -> str | None:
    for flag, value in pairwise(words[1:]):
        if flag in _INLINE_FLAGS:
            return value
        if not flag.startswith("-") or flag == "-m":
            break
    return stdin if stdin and ("-" in words or not operands(words)) else None


@lru_cache(maxsize=256)
def _purpose(words: _Words, stdin: str, piped: bool) -> Purpose:
    for _ in range(_MOST_HANDOVERS):
        found = _own_purpose(words, stdin, piped)
        if isinstance(found, Purpose):
            return found
        words, stdin, piped = found, "", False
    return Purpose.RUN


def _own_purpose(words: _Words, stdin: str, piped: bool) -> Purpose | _Words:
    """Words are those of the program that this one hands over to, as `python -m pytest` does."""
    if not words:
        return Purpose.NOTHING
    name = tool_name(words[0])
    if name in catalogue.INTERPRETERS and (found := _interpreted(name, words, stdin, piped)) is not None:
        return found
    purpose = _known(name, words)
    if isinstance(purpose, tuple):
        return Purpose.READ if {"--version", "--help"}.intersection(words) else purpose
    if purpose is None:
        # A script is named for its job, as `scripts/lint.sh` is.
        named = _task(name.rpartition(".")[0] or name) if "/" in words[0] or "." in name else None
        return named if named in (Purpose.TEST, Purpose.LINT, Purpose.BUILD, Purpose.FORMAT) else Purpose.RUN
    flags = set(words[1:])
    if purpose is not Purpose.NOTHING and flags & {"--version", "--help"}:
        return Purpose.READ
    if purpose in (Purpose.TEST, Purpose.TASK) and _runs_no_test(name, flags):
        return Purpose.BUILD
    if purpose is Purpose.FORMAT and flags & {"--check", "--diff", "-l", "-d", "--dry-run"} and "-w" not in flags:
        return Purpose.LINT
    return purpose


def _runs_no_test(name: str, flags: set[str]) -> bool:
    dry = {
        "--collect-only",
        "--co",
        "--no-run",
        "--listTests",
        "--list",
        "--list-tests",
        "--dry-run",
        "-list",
        "-run=^$",
    }
    skipped = {"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true"}
    return (
        bool(flags & (dry | skipped))
        or (name == "go" and bool(flags & {"-c", "^$"}))
        or (name == "make" and "-n" in flags)
        or (name.startswith("gradle") and {"-x", "test"} <= flags)
    )


def _interpreted(name: str, words: _Words, stdin: str, piped: bool) -> Purpose | _Words | None:
    flags = set(words[1:3])
    if name in ("python", "pypy", "py", "coverage") and "-m" in words[1:5]:
        return words[words.index("-m") + 1 :]
    if name in catalogue.SYNTAX_CHECKS and catalogue.SYNTAX_CHECKS[name] in flags:
        return Purpose.LINT
    if name in ("perl", "ruby") and any(re.fullmatch(r"-\w*i[\w.]*|-\w*[pn]e?", flag[:100]) for flag in flags):
        return Purpose.READ if piped else Purpose.CHORE
    if (code := _inline_code(words, stdin)) is not None:
        return purpose_of_snippet(code)
    if name in ("bun", "deno"):
        return None
    if "--test" in words:
        return Purpose.TEST
    rest = operands(words)
    if not rest:
        return Purpose.READ
    if rest[0].endswith("manage.py") or rest[0] in ("artisan", "setup.py"):
        return _task(rest[1]) or Purpose.RUN if rest[1:] else Purpose.RUN
    script = rest[0] if "/" in rest[0] or "." in rest[0] else f"./{rest[0]}"
    return (script, *words[words.index(rest[0], 1) + 1 :])


def _known(name: str, words: _Words) -> Purpose | _Words | None:
    table = _table()
    if name in catalogue.TASK_RUNNERS:
        return _runner(name, words)
    rest = operands(words)
    for key in (":".join([name, *rest[:2]]), ":".join([name, *rest[:1]]), name):
        if key in table:
            return table[key]
    return None


def _runner(name: str, words: _Words) -> Purpose | _Words:
    rest = operands(words[: words.index("--")] if "--" in words else words)
    if rest[:1] == ["workspace"]:
        rest = rest[2:]
    if rest[:1] in (["run"], ["run-script"], ["task"]):
        rest = rest[1:]
    elif rest and name in catalogue.PACKAGE_MANAGERS and rest[0] in catalogue.PACKAGE_CHORES.split():
        return Purpose.CHORE
    if not rest:
        return Purpose.CHORE if name in catalogue.PACKAGE_MANAGERS else Purpose.BUILD
    if name not in catalogue.PACKAGE_MANAGERS:
        if name.startswith(("mvn", "gradle")) and {"build", "install", "package"} & set(rest):
            return Purpose.TASK
        found = [purpose for task in rest if (purpose := _task(task))]
        return min(found, key=_STRONGEST_FIRST.index, default=Purpose.TASK)
    if rest[0] in ("exec", "dlx") and rest[1:]:
        rest = rest[1:]
    if "." in rest[0] or (tool_name(rest[0]) in _table() and _task(rest[0]) is None):
        return words[words.index(rest[0], 1) :]
    return _task(rest[0]) or Purpose.TASK


def _task(name: str) -> Purpose | None:
    """The purpose of a task or script by the words in its name: `test:unit`, `compileJava`, `type-check`."""
    parts = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name)
    words = [part.lower() for part in parts]
    found = {purpose for purpose, names in catalogue.TASK_WORDS.items() if set(words) & set(names.split())}
    if found >= {Purpose.FORMAT, Purpose.TASK}:
        return Purpose.LINT
    if words[:1] in (["compile"], ["build"], ["lint"], ["typecheck"]) and "and" not in words:
        found.discard(Purpose.TEST)
    order = (Purpose.TEST, Purpose.LINT, Purpose.FORMAT, Purpose.BUILD, Purpose.TASK, Purpose.RUN, Purpose.CHORE)
    return next((purpose for purpose in order if purpose in found), None)


@cache
def _table() -> dict[str, Purpose]:
    return {name: purpose for purpose, names in catalogue.PROGRAMS.items() for name in names.split()}
