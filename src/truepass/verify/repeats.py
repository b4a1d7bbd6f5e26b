"""Running a check again on one side: to count its failures, or to confirm what one attempt showed.

A confirmation is a new process or a new module registry, and never a second call of the test. A hash seed or a value
drawn at import would otherwise repeat its luck.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from truepass.testruns.records import RanTest, Repeat
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import Occasion, Trial
from truepass.verify.flips import Flip, flips_of
from truepass.verify.narrowing import quickest, slow_suite
from truepass.verify.runs import CommandRun
from truepass.verify.sides.side import Side

MOST_CONFIRMATIONS = 3
"""With the first attempts that makes eight, in which a test that fails half the time looks fixed one time in 256."""

_REPEATED_SHARE = 0.02
_MOST_RETRIED = 5
_WHOLE_BUDGET, _NARROWED_BUDGET = 15.0, 300.0
_LONG_SECONDS = 60.0
"""Beside a longer run, the time to start the runner once more does not count."""
_WHOLE_CHECK = ""
"""Stands among the names of tests for a check that names none."""

_Shown = Callable[[Attempt], set[str]]
"""Gives those of the expected results that an attempt showed again."""


class Confirmations(NamedTuple):
    attempts: tuple[Attempt, ...]
    """All the attempts of one side, from its first."""
    needs_other_tests: bool = False
    """Alone, some test never did what it had done among the others."""


def tests_to_confirm(trial: Trial) -> list[RanTest]:
    """Return the tests that went from red to green, and those that newly need a retry."""
    found = [] if trial.check.guard else flips_of(trial.base[0], trial.now[0])
    if not all(flip.green for flip in found):
        found = []
    green = list(dict.fromkeys(case for flip in found for case in flip.green))
    if not (suite := slow_suite(trial)):
        return [*green, *trial.newly_retried]
    # A failure on behaviour is the better control.
    firm = [case for flip in found if not flip.red.missing_name for case in flip.green] or green
    return [*worth_repeating(firm, suite), *worth_repeating(trial.newly_retried, suite)]


def worth_repeating(tests: Sequence[RanTest], suite: CommandRun) -> list[RanTest]:
    """Return as many of a slow suite's tests as can be run again and again at little cost, and at least one."""
    return quickest(tests, suite, _REPEATED_SHARE, keeping=tests) if tests else []


def most_confirmations(side: Side) -> int:
    """Return how often a side's result is confirmed. A run that nobody asked for must be cheap, and does so once."""
    return 1 if side.project.is_unattended else MOST_CONFIRMATIONS


def repeat_for(trial: Trial, side: Side, tests: Sequence[RanTest], times: int) -> Repeat | None:
    """Return the wish that the runner repeat these tests itself, where that saves time and keeps within the limit."""
    seconds = trial.now[0].seconds
    is_worth_it = tests and times > 0 and seconds < min(_LONG_SECONDS, side.preparation.timeout / (times + 2))
    return Repeat(tests, times) if is_worth_it else None


@dataclass(frozen=True)
class Repeats:
    trial: Trial
    side: Side
    occasion: Occasion

    def series(self, first: Attempt) -> tuple[Attempt, ...]:
        """For `--runs`: make as many attempts as the check asks for, unless one gives no answer."""
        attempts = [first]
        if first.end is not End.VACUOUS and not first.has_failed_setup:
            while len(attempts) < self.trial.check.runs and attempts[-1].end is not End.UNKNOWN:
                attempts.append(self._again())
        return tuple(attempts)

    def confirm_base(self, only: Sequence[RanTest]) -> Confirmations:
        """Run the base again, to see whether the same tests fail. Without `only`, the whole check runs."""
        first = self.trial.base[0]
        if first.last.was_retried:
            return Confirmations((first,))
        expected = {flip.red.id for flip in self._flips(only)}
        if not only:
            expected = set(first.failed_tests) or {_WHOLE_CHECK}

        def shown(attempt: Attempt) -> set[str]:
            failed = set(attempt.failed_tests)
            if attempt.end is End.FAILED:
                failed.add(_WHOLE_CHECK)
            return expected & failed

        return self._confirm(first, only, expected, shown)

    def confirm_now(self, only: Sequence[RanTest]) -> Confirmations:
        """Run the current files again, to see whether the tests that went green stay so."""
        trial, found = self.trial, self._flips(only)
        expected = {flip.red.id for flip in found} or {_WHOLE_CHECK}

        def shown(attempt: Attempt) -> set[str]:
            if not found:
                return set() if attempt.has_failed(trial.excused) else expected
            suite = attempt.suite_beside(trial.base[0])
            return expected if suite and all(flip.holds_now(suite) for flip in found) else set()

        confirmed = self._confirm(trial.now[0], only, expected, shown)
        first, fresh, *used = confirmed.attempts
        if self.side.preparation.teardown and shown(fresh) and used and not any(map(shown, used)):
            # A run may leave rows in a database that only the set-up makes anew.
            return Confirmations((first, fresh, *(self._from_scratch(only) for _ in range(MOST_CONFIRMATIONS - 1))))
        return confirmed

    def confirm_regression(self) -> list[Attempt]:
        """Run the current files again if their failures are all new. Bad luck is no fault of the code."""
        trial, first, base = self.trial, self.trial.now[0], self.trial.base[0]
        failed = [case for case in first.failed_tests.values() if case.id not in trial.excused]
        before = base.suite_beside(first)
        if failed and before:
            held_before = before.failures.keys().isdisjoint(case.id for case in failed)
        else:
            held_before = base.end is End.HELD
        if not held_before or trial.check.runs > 1 or first.last.was_retried or first.has_failed_setup:
            return []
        attempts = [self._again(failed[:_MOST_RETRIED])]
        if attempts[0].only is not None and not attempts[0].failed_tests:
            attempts.append(self._again())
        return attempts

    def holds_alone(self, tests: Sequence[RanTest]) -> bool:
        """Whether these tests pass on the side without the others."""
        return not self._again(tests).failed_tests

    def _flips(self, only: Sequence[RanTest]) -> list[Flip]:
        found = flips_of(self.trial.base[0], self.trial.now[0])
        ids = {case.id for case in only}
        return [part for flip in found if (part := flip.among(ids))] if only else found

    def _confirm(self, first: Attempt, only: Sequence[RanTest], expected: set[str], shown: _Shown) -> Confirmations:
        started, most = time.monotonic(), most_confirmations(self.side)
        later = _repeats_of(first, shown) if only and all(map(first.repeated, only)) else []
        # Where a runner's own repeats were of no use once, they are not asked for again.
        may_repeat = not first.repeats or bool(later)
        while len(later) < most:
            # A narrowed check goes on after a surprise, to tell a flaky test from one that needs the others.
            if later and (
                time.monotonic() - started >= self._budget(later[-1], only) or not (only or shown(later[-1]))
            ):
                break
            times = most - len(later) - 1 if may_repeat else 0
            attempt = self._again(only, repeat_for(self.trial, self.side, only, times))
            later += [attempt, *_repeats_of(attempt, shown)]
            may_repeat = False
        never_shown = expected.difference(*map(shown, later))
        return Confirmations((first, *later), needs_other_tests=bool(only and never_shown))

    def _budget(self, attempt: Attempt, only: Sequence[RanTest]) -> float:
        """Return how long a side's confirmations may go on. There is always one."""
        suite, whole = attempt.last.suite, sum(len(now.cases) for now in self.trial.suites_now)
        is_narrow = only and suite and (whole <= len(only) or len(suite.cases) < whole)
        return _NARROWED_BUDGET if is_narrow else _WHOLE_BUDGET

    def _again(self, only: Sequence[RanTest] = (), repeat: Repeat | None = None) -> Attempt:
        request = self.trial.request(self.occasion, only or None)
        return self.trial.check.run(self.side, request._replace(repeat=repeat))

    def _from_scratch(self, only: Sequence[RanTest]) -> Attempt:
        self.side.finish()
        return self._again(only)


def _repeats_of(attempt: Attempt, shown: _Shown) -> list[Attempt]:
    """Return a runner's own repeats, unless each one ended otherwise: they ran on the files that the first had left."""
    results = [shown(repeat) for repeat in attempt.repeats]
    is_spoilt = all(each == results[0] and not shown(attempt) <= each for each in results)
    return [] if is_spoilt else list(attempt.repeats)
