"""What a failed attempt said, in which to look for a cause outside the code."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.testruns.records import RanTest
from truepass.testruns.summary import strip_escapes
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import Trial
from truepass.verify.records import CannotRun

_LOOKED_AT = 100_000


class Shortage(NamedTuple):
    """Something that the copies lack, through no fault of the code."""

    reason: Message
    advice: Message


def output_of(attempt: Attempt) -> str:
    """Return all that an attempt which did not hold printed at its last step, with its tests' messages."""
    if attempt.end is End.HELD:
        return ""
    step = attempt.last
    printed = step.run.finished.output if step.run else ""
    if len(printed) > 2 * _LOOKED_AT:
        printed = f"{printed[:_LOOKED_AT]}\n{printed[-_LOOKED_AT:]}"
    messages = dict.fromkeys(test.message for test in attempt.failed_tests.values())
    lines = strip_escapes("\n".join([*messages, printed, step.output])).split("\n")
    return "\n".join(line[:1000] for line in lines)


def complaint_of(test: RanTest, attempt: Attempt) -> str:
    """Return why a test failed. Of a file that did not load, some runners tell that only in their output."""
    is_unloaded = attempt.last.suite is not None and test.id not in attempt.last.suite.cases
    return output_of(attempt) if is_unloaded and "error" not in test.message.lower() else test.message


def own_failures(trial: Trial) -> set[str]:
    """Return the tests that fail now and that the base ran too, without those that `--known-failures` could excuse."""
    return {test.id for test in trial.deciding.failed_tests.values() if trial.base[0].asked_for(test)} - trial.alike


def with_lack(trial: Trial, lack_in: Callable[[str], Shortage | None], warnings: list[Message]) -> Trial:
    """Return the trial with an obstacle if its failure now comes from a lack that `lack_in` finds in a text.

    Where other tests fail too, and `--known-failures` could not excuse them, the lack is only a warning.
    """
    now = trial.deciding
    output = now.last.run.tail if now.last.run else now.last.output
    if not now.failed_tests:
        lack = None if now.last.suite and now.last.suite.cases else lack_in(output_of(now))
        return replace(trial, obstacle=CannotRun(*lack, output=output)) if lack else trial
    found = {test.id: lack for test in now.failed_tests.values() if (lack := lack_in(complaint_of(test, now)))}
    if not found:
        return trial
    lack = next(iter(found.values()))
    if own_failures(trial) - found.keys():
        warnings.append(lack.reason)
        return trial if trial.check.known_failures else replace(trial, alike=trial.alike.difference(found))
    suite = now.last.suite
    if trial.holds_now and suite and any(map(suite.passed, suite.cases)):
        warnings.append(lack.reason)
        # The test that would have failed on the base may be one of those that could not run.
        return trial if trial.check.guard else replace(trial, stale_base=CannotRun(*lack))
    return replace(trial, obstacle=CannotRun(*lack, output=output))
