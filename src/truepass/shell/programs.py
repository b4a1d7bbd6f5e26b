"""The purpose of one simple command, from the names that developers' tools and tasks go by."""

import re
from functools import cache, lru_cache
from itertools import pairwise, takewhile

from truepass.shell import catalogue
from truepass.shell.parser import Simple
from truepass.shell.purpose import Purpose
from truepass.shell.snippets import purpose_of_snippet

_Words = tuple[str, ...]

_STRONGEST_FIRST = tuple(Purpose)
_MOST_HANDOVERS = 8
_VALUED = frozenset(catalogue.VALUED_OPTIONS.split())
_INLINE_FLAGS = ("-c", "-e", "--eval", "-p", "--print", "-r", "eval")
# With `-i`, `-p` or `-n`, these two do the work of sed. Only a switch without a value can stand before one in a word:
# in `-Ilib` and `-rminitest`, the rest is the value.
_LIKE_SED = {"perl": r"-[\dacfglstuwSTUWX]*[inp]", "ruby": r"-[\dacdlsvwySU]*[inp]"}
_LIBRARY_OPTIONS = {"perl": ("-I",), "ruby": ("-I", "-r", "-C", "-E")}
_HELP_FLAGS = frozenset({"--version", "--help"})
_FORMAT_CHECK_FLAGS = frozenset({"--check", "--diff", "-l", "-d", "--dry-run"})
_NO_TEST_FLAGS = frozenset(
    {"--collect-only", "--co", "--no-run", "--listTests", "--list", "--list-tests", "--dry-run", "-list", "-run=^$"}
    | {"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true"}
)


def purpose_of(command: Simple) -> Purpose:
    """Return what the command is for. A program that is not known counts as `Purpose.RUN`."""
    return _purpose(command.words, command.stdin, command.piped)


def is_unknown(command: Simple) -> bool:
    """Whether the command calls a program by a bare name that is in no catalogue. A path leads to a project's own."""
    word = command.words[0]
    name = tool_name(word)
    is_installed = "/" not in word or word.startswith("@") or "/bin/" in word or "/.bin/" in word
    if name in catalogue.PACKAGE_MANAGERS or not is_installed or word.startswith(("./bin/", "$")):
        return False
    known = (*catalogue.INTERPRETERS, *catalogue.TASK_RUNNERS, *catalogue.LAUNCHERS)
    return name not in known and _look_up(name, command.words) is None


def operands(words: _Words) -> list[str]:
    """Return the arguments that are neither options nor the values of well-known options."""
    return [
        word
        for before, word in pairwise(words)
        if not word.startswith(("-", "+")) and before not in _VALUED and not word.partition("=")[1]
    ]


def tool_name(word: str) -> str:
    """Return a program's plain name: `python` for `python3.12`, `tsc` for `.bin/tsc`, `biome` for `biome@latest`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    name = name.partition("@")[0] or name
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip", "pypy", "php") else name


def inline_code(command: Simple) -> str | None:
    """Return the program that an interpreter was given on its command line or in a here-document, if any."""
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
    """Return the command's purpose, or the words of the command that it hands over to, as `python -m pytest` does."""
    if not words:
        return Purpose.NOTHING
    name = tool_name(words[0])
    if name in catalogue.FRAMEWORK_PROGRAMS and (own := _of_framework_task(operands(words))):
        return own
    if name in catalogue.INTERPRETERS and (found := _of_interpreter(name, words, stdin, piped)) is not None:
        return found
    found = _of_task_runner(name, words) if name in catalogue.TASK_RUNNERS else _look_up(name, words)
    if found is None:
        return _of_unknown_program(words[0])
    if found is not Purpose.NOTHING and not _HELP_FLAGS.isdisjoint(words):
        return Purpose.READ
    return _with_flags(found, name, set(words[1:])) if isinstance(found, Purpose) else found


def _of_unknown_program(word: str) -> Purpose:
    """A script is named for its job, as `scripts/lint.sh` is. Any other program is taken for the product."""
    name = tool_name(word)
    if "/" in word or "." in name:
        named = _of_task(name.rpartition(".")[0] or name)
        if named in (Purpose.TEST, Purpose.LINT, Purpose.BUILD, Purpose.FORMAT):
            return named
    return Purpose.RUN


def _with_flags(purpose: Purpose, name: str, flags: set[str]) -> Purpose:
    """Correct a program's usual purpose for flags such as `pytest --collect-only` and `black --check`."""
    if purpose in (Purpose.TEST, Purpose.TASK) and _runs_no_test(name, flags):
        return Purpose.BUILD
    if purpose is Purpose.FORMAT and flags & _FORMAT_CHECK_FLAGS and "-w" not in flags:
        return Purpose.LINT
    return purpose


def _runs_no_test(name: str, flags: set[str]) -> bool:
    return (
        bool(flags & _NO_TEST_FLAGS)
        or (name == "go" and bool(flags & {"-c", "^$"}))
        or (name == "make" and "-n" in flags)
        or (name.startswith("gradle") and {"-x", "test"} <= flags)
    )


def _of_interpreter(name: str, words: _Words, stdin: str, piped: bool) -> Purpose | _Words | None:
    words = _without_libraries(words)
    flags = set(words[1:3])
    if name in ("python", "pypy", "py", "coverage") and "-m" in words[1:5]:
        # At the end of a pipe it lays out an answer, as `jq` does.
        return Purpose.READ if piped and "json.tool" in words else words[words.index("-m") + 1 :]
    if catalogue.SYNTAX_CHECKS.get(name) in flags:
        return Purpose.LINT
    if name in _LIKE_SED and any(re.match(_LIKE_SED[name], flag[:100]) for flag in _own_flags(words)):
        return Purpose.READ if piped else Purpose.CHORE
    if (code := _inline_code(words, stdin)) is not None:
        return purpose_of_snippet(code)
    if name in catalogue.TASK_RUNNERS:
        # What follows `bun` or `deno` may be a task as well as a script.
        return None
    return Purpose.TEST if "--test" in words else _of_script(words)


def _own_flags(words: _Words) -> list[str]:
    """Return an interpreter's options, without those of its script, such as Minitest's `-n NAME`."""
    return list(takewhile(lambda word: word.startswith("-"), words[1:]))


def _without_libraries(words: _Words) -> _Words:
    """Drop the options of Ruby and Perl whose value is a word of its own. `lib` in `ruby -I lib x.rb` is no script."""
    options = _LIBRARY_OPTIONS.get(tool_name(words[0]), ())
    place = 1
    while options and place < len(words) and words[place].startswith("-"):
        if words[place] in options:
            words = (*words[:place], *words[place + 2 :])
        else:
            place += 1
    return words


def _of_script(words: _Words) -> Purpose | _Words:
    """Hand over from an interpreter to the script that it runs."""
    rest = operands(words)
    if not rest:
        return Purpose.READ
    script, *arguments = rest
    if script.endswith("manage.py") or script in ("artisan", "setup.py"):
        task = (_of_framework_task(arguments) or _of_task(arguments[0])) if arguments else None
        return task or Purpose.RUN
    path = script if "/" in script or "." in script else f"./{script}"
    return (path, *words[words.index(script, 1) + 1 :])


def _of_framework_task(tasks: list[str]) -> Purpose | None:
    """Rails runs all the tasks that it is given, so a test among them counts."""
    if not tasks or Purpose.TEST in map(_of_task, tasks[1:]):
        return None
    name = tasks[0].partition(":")[0]
    return next((purpose for purpose, names in catalogue.FRAMEWORK_TASKS.items() if name in names.split()), None)


def _look_up(name: str, words: _Words) -> Purpose | None:
    """Return the catalogue's entry for the program with two subcommands, or else with one, or else alone."""
    rest = operands(words)
    for subcommands in (rest[:2], rest[:1], []):
        if purpose := _programs().get(":".join([name, *subcommands])):
            return purpose
    return None


def _of_task_runner(name: str, words: _Words) -> Purpose | _Words:
    is_package_manager = name in catalogue.PACKAGE_MANAGERS
    tasks = operands(words[: words.index("--")] if "--" in words else words)
    if tasks[:1] == ["workspace"]:
        tasks = tasks[2:]
    if tasks[:1] in (["run"], ["run-script"], ["task"]):
        tasks = tasks[1:]
    elif is_package_manager and tasks and tasks[0] in catalogue.PACKAGE_CHORES.split():
        return Purpose.CHORE
    elif name == "npm" and tasks and tasks[0] not in ("test", "t", "start", "restart", "exec"):
        # Unlike the others, npm runs no other script without `run`.
        return Purpose.CHORE
    return _of_package_script(tasks, words) if is_package_manager else _of_build_targets(name, tasks)


def _of_package_script(tasks: list[str], words: _Words) -> Purpose | _Words:
    """A package manager runs one task, or else a file or an installed program, as in `yarn tsc`."""
    if not tasks:
        return Purpose.CHORE
    task = tasks[1] if tasks[0] in ("exec", "dlx") and tasks[1:] else tasks[0]
    purpose = _of_task(task)
    if "." in task or (purpose is None and tool_name(task) in _programs()):
        return words[words.index(task, 1) :]
    return purpose or Purpose.TASK


def _of_build_targets(name: str, targets: list[str]) -> Purpose:
    """A tool such as make runs all its targets, so the one that gives the strongest evidence counts."""
    if not targets:
        return Purpose.BUILD
    if name.startswith(("mvn", "gradle")) and {"build", "install", "package"} & set(targets):
        # These run the tests on their way.
        return Purpose.TASK
    return min(filter(None, map(_of_task, targets)), key=_STRONGEST_FIRST.index, default=Purpose.TASK)


def _of_task(name: str) -> Purpose | None:
    """Return the purpose of a task or script by the words in its name: `test:unit`, `compileJava`, `type-check`."""
    words = [part.lower() for part in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name)]
    found = [purpose for purpose, names in catalogue.TASK_WORDS.items() if set(words) & set(names.split())]
    if Purpose.FORMAT in found and Purpose.TASK in found:
        # Such as `format:check`.
        return Purpose.LINT
    if Purpose.TEST in found and words[0] in ("compile", "build", "lint", "typecheck") and "and" not in words:
        # `compileTestJava` and `lint:tests` run no test, but `build-and-test` does.
        found.remove(Purpose.TEST)
    return found[0] if found else None


@cache
def _programs() -> dict[str, Purpose]:
    return {name: purpose for purpose, names in catalogue.PROGRAMS.items() for name in names.split()}
