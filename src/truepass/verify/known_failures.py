"""Where `--known-failures` cannot work: a known failure has ended the check before all of it ran.

What did not run may be what the change broke, so the failure cannot be set aside.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

from truepass.core.messages import say
from truepass.repo.roles import CHECK_WORD, has_word
from truepass.shell import Purpose, Simple, parse, purpose_of
from truepass.shell.catalogue import TASK_RUNNERS
from truepass.shell.programs import operands, tool_name
from truepass.testruns.runners import RUNNERS
from truepass.testruns.stopping import option_that_stops
from truepass.verify.checks import Trial
from truepass.verify.records import CannotRun
from truepass.verify.runs import CommandRun


def early_end(trial: Trial, lines: Sequence[str], folder: Path) -> CannotRun | None:
    """Return an obstacle if an excused failure may have kept a part of the check from running.

    `lines` are the shell lines that the check leads to, and `folder` is where it starts.
    """
    if not (trial.excused and trial.holds_now):
        return None
    failures = list(trial.now[0].failed_tests.values())
    if fatal := next((test for test in failures if test.ends_run), None):
        return CannotRun(say("verify.cannot.ended_by", test=fatal.id), say("verify.do.leave_test_out"))
    runners = {name for suite in trial.suites_now for name in suite.results.runners}
    if option := option_that_stops(runners, lines, folder):
        return CannotRun(say("verify.cannot.stopped_by", option=option), say("verify.do.drop_option"))
    files = [test.file or "" for test in failures]
    if command := next(chain(_behind_and(lines, files), _runs_without_trace(lines, trial.suites_now)), None):
        return CannotRun(say("verify.cannot.unreached", command=" ".join(command.words)), say("verify.do.verify_each"))
    return None


def _behind_and(lines: Sequence[str], failing_files: Sequence[str]) -> Iterator[Simple]:
    """Yield the commands that `&&` joins to a run of tests which may have failed."""
    for line in lines:
        for first, second in pairwise(parse(line).pipelines):
            runs_tests = any(purpose_of(command) is Purpose.TEST for command in first.commands)
            later = second.commands[0]
            places = tuple(word.removeprefix("./") for word in operands(later.words) if word.strip("./"))
            # The failures are those of the later command if it names their files.
            if runs_tests and second.after == "&&" and not all(file.startswith(places) for file in failing_files):
                yield later


def _runs_without_trace(lines: Sequence[str], suites: Sequence[CommandRun]) -> Iterator[Simple]:
    """Yield the later runs of tests of which the results show nothing. Make and `set -e` stop without an `&&`."""
    commands = (command for line in lines for pipeline in parse(line).pipelines for command in pipeline.commands)
    runs = [each for each in commands if purpose_of(each) is Purpose.TEST and each.program not in TASK_RUNNERS]
    counted = (suite.results.summary.runner.split(", ") for suite in suites if suite.results.summary)
    seen = {name for suite in suites for name in suite.results.runners}.union(*counted)
    files = {case.file for suite in suites for case in suite.cases.values()}
    for command in runs[1:]:
        named = {runner.name for runner in RUNNERS}.intersection(map(tool_name, command.words))
        # In `playwright test`, that word is no folder.
        places = [_path_in(word) for word in operands(command.words) if word != "test" and has_word(word, CHECK_WORD)]
        # A test whose file is unknown may be from anywhere.
        has_tests_there = any(file is None or _names(place, file) for place in places for file in files)
        if (named and named.isdisjoint(seen)) or (places and not has_tests_there):
            yield command


def _names(place: str, file: str) -> bool:
    """Whether an argument selects tests of the file: by its path, or as unittest's `tests.test_a.Case` does."""
    dotted, module = f".{place}.", f".{file.removesuffix('.py').replace('/', '.')}."
    return place in file or dotted in module or dotted.startswith(module)


def _path_in(word: str) -> str:
    """Return the fixed start of an argument such as `./tests/*.js`, `./api/...` or `test_a.py::test_b`."""
    return re.split(r"::|[*$]|\.\.\.", word)[0].strip("./")
