"""A command line as a check."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from truepass.core.messages import Message, say
from truepass.testruns.records import RanTest
from truepass.verify import obstacles
from truepass.verify.attempts import Attempt, StepResult
from truepass.verify.checks import AttemptRequest, Occasion, Trial
from truepass.verify.command.result import command_result
from truepass.verify.records import SceneResult
from truepass.verify.runs import CommandRun, never_ran, run_on
from truepass.verify.sides.side import Side
from truepass.verify.verdict import Ruling

if TYPE_CHECKING:
    from truepass.verify.app.commands import BesideApp


@dataclass(frozen=True, kw_only=True)
class CommandCheck:
    argv: tuple[str, ...]
    name: str
    guard: bool = False
    runs: int = 1
    known_failures: bool = False
    looks_ahead: bool = False
    """Beside `needs_human`, a second scene says what would still be wrong once a person had accepted."""
    sides_at_once: bool = False
    """Its first runs may start together. That is for a quick check in sandboxes that reach no server."""
    beside_app: "BesideApp | None" = None
    """Set where the command talks to the project's app."""

    needs_base: ClassVar[bool] = True
    is_narrowable: ClassVar[bool] = True
    may_name_new_files: ClassVar[bool] = False

    def announcement(self, occasion: Occasion) -> Message:
        return say(f"verify.step.{occasion}")

    def run(self, side: Side, request: AttemptRequest) -> Attempt:
        if self.beside_app:
            return self.beside_app.attempt(side, request, partial(self._run, side, request))
        if failure := side.refresh():
            return self._attempt(never_ran(failure), request.occasion, request.seconds or side.preparation.timeout)
        if request.tamper:
            request.tamper()
        return self._run(side, request, {})

    def _run(self, side: Side, request: AttemptRequest, env: Mapping[str, str]) -> Attempt:
        timeout = request.seconds or side.preparation.timeout
        run = run_on(
            side,
            self.argv,
            env=env,
            only=request.only,
            others=request.others,
            repeat=request.repeat,
            fail_fast=request.fail_fast,
            timeout=timeout,
        )
        whole = _whole_files(self.argv)
        if request.occasion is Occasion.OLD_TESTS and not run.cases and whole != self.argv:
            # The command names a test that the old file lacks, perhaps an old one under a new name.
            return replace(self._attempt(run_on(side, whole, env=env), request.occasion, timeout), is_widened=True)
        repeated = _ids(request.repeat.tests) if request.repeat else None
        return replace(
            self._attempt(run, request.occasion, timeout),
            only=_ids(request.only) if request.only else None,
            stopped_early=request.fail_fast and bool(run.failures),
            repeats=tuple(
                replace(self._attempt(each, request.occasion, timeout), only=repeated) for each in run.repeats
            ),
        )

    def result(self, trial: Trial, ruling: Ruling) -> SceneResult:
        return command_result(trial, ruling)

    def _attempt(self, run: CommandRun, occasion: Occasion, timeout: float) -> Attempt:
        failures = run.failures.values()
        step_result = StepResult(
            run=run,
            suite=run,
            command=self.argv[0],
            is_red=run.red,
            vacuous=say("verify.spec.no_tests") if run.ran_nothing else None,
            missing_name=all(case.missing_name for case in failures) if failures else obstacles.lacks_a_name(run),
        )
        if run.finished.timed_out:
            side = Occasion.NOW if occasion is Occasion.EXPERIMENT else occasion
            step_result = replace(step_result, obstacle=obstacles.timed_out(run, side, timeout), timed_out=True)
        return Attempt(steps=(step_result,), seconds=run.finished.seconds)


def _ids(tests: Sequence[RanTest]) -> frozenset[str]:
    return frozenset(test.id for test in tests)


def _whole_files(argv: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the names of single tests: `a.py::test_b` becomes `a.py`, and `a.Case.test_b` becomes `a`."""
    return tuple(re.sub(r"(?<=\.py)::[^\s'\"]+|(?<=\w)\.[A-Z]\w*\.test\w*\b", "", word) for word in argv)
