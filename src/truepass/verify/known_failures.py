"""Where `--known-failures` cannot work: a known failure has ended the command before all of it ran."""

from collections.abc import Sequence
from itertools import pairwise

from truepass.core.messages import say
from truepass.shell import Purpose, parse, purpose_of
from truepass.shell.programs import operands
from truepass.verify.checks import Trial
from truepass.verify.records import CannotRun


def unreached_command(trial: Trial, lines: Sequence[str]) -> CannotRun | None:
    """Return an obstacle if an excused failure may stand before `&&` in one of the check's shell lines."""
    if not (trial.excused and trial.holds_now):
        return None
    files = [test.file or "" for test in trial.now[0].failed_tests.values()]
    for line in lines:
        for first, second in pairwise(parse(line).pipelines):
            runs_tests = any(purpose_of(command) is Purpose.TEST for command in first.commands)
            later = second.commands[0].words
            places = tuple(word.removeprefix("./") for word in operands(later) if word.strip("./"))
            # The failures are those of the later command if it names their files.
            if runs_tests and second.after == "&&" and not all(file.startswith(places) for file in files):
                reason = say("verify.cannot.unreached", command=" ".join(later))
                return CannotRun(reason, say("verify.do.verify_each"))
    return None
