"""The test commands in an agent's shell line that may be run again without anyone's leave."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from truepass.shell import Pipeline, Purpose, Simple, catalogue, parse, purpose_of
from truepass.shell.programs import operands, tool_name

_RUNNERS = frozenset(
    {"pytest", "py.test", "unittest", "doctest", "nose2", "nosetests", "jest", "vitest", "mocha", "jasmine", "rspec"}
    | {"phpunit", "pest", "paratest", "ctest", "bats", "gotestsum", "ginkgo"}
)
_WITH_SUBCOMMAND = frozenset(
    {"go", "cargo", "dotnet", "swift", "mix", "dart", "flutter", "zig", "rails", "ng", "stack", "cabal", "lein"}
    | {"meson", "forge", "hardhat", "react-scripts", "hatch", "manage.py", "artisan"}
)
_TEST_TASK = r"(?i)(?:[\w:.-]*[:_.-])?(?:unit)?(?:tests?|specs?|unit|pytest|jest|vitest)(?:[:_.-][\w:.-]*)?"
_TEST_FILE = r"(?:(?:run_?)?tests?(?:_\w+)?|[\w.-]+[._](?:test|spec))\.(?:py|[mc]?js|rb)"
_OTHER_WORK = r"(?i)deploy|migrat|publish|release|seed|prod|staging|push|watch|update|e2e|smoke|setup|reset"
_ELSEWHERE = frozenset({"docker", "docker-compose", "podman", "kubectl", "ssh", "sudo", "xargs", "doppler", "op"})
"""These run a command on another machine, as another user, or with secrets that they fetch."""
_UNREPEATABLE_FLAGS = frozenset(
    # They rewrite what the tests expect, so that any code passes.
    {"-u", "-update", "--update", "--updateSnapshot", "--update-snapshots", "--snapshot-update", "--force-regen"}
    | {"--test-update-snapshots", "--inline-snapshot"}
    # They choose tests by an earlier run or by git's state, which differ between the sides.
    | {"--lf", "--last-failed", "--sw", "--stepwise", "--testmon", "--onlyChanged", "--changed", "--changedSince"}
    | {"--onlyFailures", "--only-failures"}
    # They never end.
    | {"--watch", "--watchAll", "--pdb", "--ui"}
)
_OWN_VARIABLES = frozenset({"PWD", "HOME", "PATH", "PYTHONPATH", "TMPDIR"})
"""Each side has a value of its own for these."""
_OWN_PLACE = r"\$\((?:pwd(?: -[LP])?|mktemp(?: -[du]+)*)\)|`pwd`"
_VARIABLE = r"\$\{?([A-Za-z_]\w*)"
_OTHER_EXPANSION = r"`|<\(|\$(?!\{?[A-Za-z_]|['\"]|$)"
_WORKING_FOLDER = r"\$\{?PWD\b|[(`]pwd\b"
_ASSIGNMENT = r"[A-Za-z_]\w*=.*"


class Replay(NamedTuple):
    """One test command, as a shell line of its own."""

    line: str
    folder: str
    """Where it runs, from the root."""
    has_own_exit_code: bool
    """An exit code of 0 for the agent's whole line shows that it passed."""


def replays_in(line: str, folder: str, root: Path, output: str = "") -> list[Replay]:
    """Return the recognised test commands of a line that began in `folder`, and printed `output`.

    Each keeps the line's `cd`, its variables and its virtual environment, and loses its pipes and all else.
    """
    parsed = parse(line)
    if not parsed.understood or _runs_elsewhere(line):
        return []
    found = []
    folder_after = partial(_folder_after, first=folder, root=root, has_groups="(" in re.sub(_OWN_PLACE, "", line))
    for place, pipeline in enumerate(parsed.pipelines):
        command, before = pipeline.commands[0], [each.commands[0] for each in parsed.pipelines[:place]]
        if not _is_replayable(pipeline, output):
            continue
        if not (where := folder_after(before)):
            continue
        text = " && ".join([*_surroundings(before, where, folder_after), command.text])
        if _can_be_filled_in(text, line):
            found.append(Replay(text, where, any(command is each for each in parsed.deciding)))
    return found


def _can_be_filled_in(text: str, line: str) -> bool:
    """Whether a side's shell has every value that this part of the agent's line asks for."""
    text_alone = re.sub(_OWN_PLACE, "", text)
    return not re.search(_OTHER_EXPANSION, text_alone) and all(
        _has_value(name, text, line) for name in re.findall(_VARIABLE, text)
    )


def _has_value(name: str, text: str, line: str) -> bool:
    set_in_line = len(re.findall(rf"\b{name}\+?=|\b(?:for|read|unset)(?: -\w+)* {name}\b", line))
    if set_in_line:
        # A part of the line that is left out may have given it another value.
        return set_in_line == len(re.findall(rf"\b{name}=", text))
    return name in _OWN_VARIABLES or name in os.environ


def _runs_elsewhere(line: str) -> bool:
    """The parser drops wrappers, so they are looked for in the text. truepass gives a check its own control."""
    words = re.split(r"[\s;&|()]+", line)
    return not _ELSEWHERE.isdisjoint(words) or bool(re.search(r"truepass (?:verify|run|look)\b", line))


def _is_replayable(pipeline: Pipeline, output: str) -> bool:
    command = pipeline.commands[0]
    if pipeline.background or pipeline.negated or command.stdin or purpose_of(command) is not Purpose.TEST:
        return False
    words = _without_interpreter(command.words)
    filled_in = os.path.expandvars(" ".join(words)).split()
    flags = {word.partition("=")[0] for word in filled_in if not word.endswith("=false")}
    return _UNREPEATABLE_FLAGS.isdisjoint(flags) and (_is_known_runner(words) or _runs_own_tests(words, output))


def _runs_own_tests(words: tuple[str, ...], output: str) -> bool:
    """Whether it is a file of tests that starts their runner itself, as one that ends in `unittest.main()` does."""
    files = operands(words)[:1] if tool_name(words[0]) in ("python", "node", "ruby") else []
    if not any(re.fullmatch(_TEST_FILE, os.path.basename(file)) and not re.search(_OTHER_WORK, file) for file in files):
        return False
    from truepass.testruns.summary import read_summary

    # A name alone does not tell it from a script that tries a real service.
    summary = read_summary(output)
    return bool(summary and summary.counted and summary.passed)


def _without_interpreter(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return `pytest -q` for `python -B -m pytest -q`, and `manage.py test` for `python manage.py test`."""
    while tool_name(words[0]) in ("python", "pypy", "py", "coverage") and "-m" in words[1:-1][:4]:
        words = words[words.index("-m") + 1 :]
    is_script = tool_name(words[0]) in ("python", "php") and words[1:] and tool_name(words[1]) in _WITH_SUBCOMMAND
    return words[1:] if is_script else words


def _is_known_runner(words: tuple[str, ...]) -> bool:
    name = tool_name(words[0])
    if name in catalogue.TASK_RUNNERS:
        return _runs_only_tests(name, words)
    if name in ("node", "tsx"):
        return "--test" in words
    if name in _WITH_SUBCOMMAND:
        return not {"test", "nextest"}.isdisjoint(operands(words)[:2])
    return name in _RUNNERS


def _runs_only_tests(name: str, words: tuple[str, ...]) -> bool:
    """Whether each task is named as tests alone. What it really does is left to the confinement."""
    tasks = operands(tuple(takewhile(lambda word: word != "--", words)))
    if name in catalogue.PACKAGE_MANAGERS:
        tasks = tasks[2:] if tasks[:1] == ["workspace"] else tasks
        # What follows its one task are that task's arguments.
        tasks = [task for task in tasks if task not in ("run", "run-script", "task")][:1]
    elif "--tests" in words:
        tasks = operands(words[: words.index("--tests")])
    tasks = [task for task in tasks if task not in ("run", "clean")]
    return bool(tasks) and all(map(_is_test_task, tasks))


def _is_test_task(task: str) -> bool:
    is_script = task.endswith((".js", ".mjs", ".cjs", ".ts", ".sh", ".py"))
    return bool(re.fullmatch(_TEST_TASK, task)) and not is_script and not re.search(_OTHER_WORK, task)


def _surroundings(
    before: list[Simple], where: str, folder_after: Callable[[list[Simple]], str | None]
) -> Iterator[str]:
    """Yield the commands that only set variables, for a line that starts in `where`. Each keeps its own folder."""
    for place, command in enumerate(before):
        if not _only_sets_variables(command):
            continue
        needs_folder = command.activates_environment or re.search(_WORKING_FOLDER, command.text)
        own = needs_folder and folder_after(before[:place])
        if own and own != where:
            there, back = (shlex.quote(os.path.relpath(f"/{to}", f"/{at}")) for to, at in ((own, where), (where, own)))
            yield f"cd {there} && {command.text} && cd {back}"
        else:
            yield command.text


def _only_sets_variables(command: Simple) -> bool:
    if command.activates_environment:
        return True
    try:
        program, *assignments = shlex.split(re.sub(_OWN_PLACE, ".", command.text))
    except ValueError:
        return False
    return program == "export" and bool(assignments) and all(re.fullmatch(_ASSIGNMENT, each) for each in assignments)


def _folder_after(before: list[Simple], first: str, root: Path, *, has_groups: bool) -> str | None:
    """Return where these commands lead from the folder `first`. None if that is unknown or outside the root."""
    folder = root / first
    for command in before:
        if command.program == "popd" or (command.program in ("cd", "pushd") and len(command.words) != 2):
            return None
        if command.program in ("cd", "pushd"):
            target = os.path.expanduser(command.words[1])
            # The parser lays `(cd a && ...); (cd b && ...)` flat.
            folder = root / first / target if has_groups and not (folder / target).is_dir() else folder / target
    folder = folder.resolve()
    return folder.relative_to(root).as_posix() if folder.is_dir() and folder.is_relative_to(root) else None
