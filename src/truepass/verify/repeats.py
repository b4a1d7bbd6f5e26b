"""Running a check again on one side: to count its failures, or to confirm what one attempt showed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from truepass.testruns.records import RanTest
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.flips import flips_of
from truepass.verify.sides.side import Side

MOST_CONFIRMATIONS = 3
"""A check that fails half the time would go from red to green one try in four, so each side runs again."""

_QUICK_SECONDS = 1.5
"""A longer run is confirmed on the tests that matter alone."""
_WHOLE_CHECK = ""
"""Stands among the names of tests for a check that names none."""


@dataclass(frozen=True)
class Repeats:
    check: Check
    side: Side
    occasion: Occasion

    def series(self, first: Attempt) -> tuple[Attempt, ...]:
        """For `--runs`: make as many attempts as the check asks for, unless one gives no answer."""
        attempts = [first]
        if first.end is not End.VACUOUS and not first.has_failed_setup:
            while len(attempts) < self.check.runs and attempts[-1].end is not End.UNKNOWN:
                attempts.append(self._again())
        return tuple(attempts)

    def confirm_failure(self, first: Attempt) -> list[Attempt]:
        """Run the base again, to see whether the same tests fail. Return the new attempts."""
        expected = set(first.failed_tests) or {_WHOLE_CHECK}
        is_narrowable = first.last.suite and not first.last.suite.results.load_failures

        def repeated(attempt: Attempt) -> set[str]:
            failed = set(attempt.failed_tests)
            if attempt.end is End.FAILED:
                failed.add(_WHOLE_CHECK)
            return expected & failed

        return self._confirm(first, list(first.failed_tests.values()) if is_narrowable else [], expected, repeated)

    def confirm_pass(self, trial: Trial) -> list[Attempt]:
        """Run the current files again, to see whether the tests that went green stay so. Return the new attempts."""
        base, now = trial.base[0], trial.now[0]
        flips = flips_of(base, now)
        expected = {flip.red.id for flip in flips} or {_WHOLE_CHECK}

        def repeated(attempt: Attempt) -> set[str]:
            if not flips:
                return set() if attempt.has_failed(trial.excused) else expected
            suite = attempt.suite_beside(base)
            return expected if suite and all(flip.holds_now(suite) for flip in flips) else set()

        green = list(dict.fromkeys(case for flip in flips for case in flip.green))
        attempts = self._confirm(now, green, expected, repeated)
        if self.side.preparation.teardown and len(attempts) == 1 and not repeated(attempts[0]):
            # The first run may have left rows in a database that only the set-up makes anew.
            return [self._from_scratch() for _ in range(MOST_CONFIRMATIONS)]
        return attempts

    def _confirm(
        self, first: Attempt, only: Sequence[RanTest], expected: set[str], repeated: Callable[[Attempt], set[str]]
    ) -> list[Attempt]:
        """Repeat a slow check on the tests `only`, and a quick one whole.

        `repeated` gives those of the `expected` results that an attempt showed again.
        """
        least = 1
        if only and first.seconds > _QUICK_SECONDS:
            narrowed = self._repeat(only, least, go_on=lambda _attempt: True)
            if set().union(*map(repeated, narrowed)) == expected:
                return narrowed
            # Alone, a test never does what it did in the suite: it depends on the others, so run them all.
            least = 2
        return self._repeat(None, least, go_on=lambda attempt: bool(repeated(attempt)))

    def _repeat(self, only: Sequence[RanTest] | None, least: int, *, go_on: Callable[[Attempt], bool]) -> list[Attempt]:
        deadline = time.monotonic() + self.check.confirming_seconds
        attempts = [self._again(only)]
        while go_on(attempts[-1]) and len(attempts) < MOST_CONFIRMATIONS:
            if len(attempts) >= least and time.monotonic() >= deadline:
                break
            attempts.append(self._again(only))
        return attempts

    def _again(self, only: Sequence[RanTest] | None = None) -> Attempt:
        return self.check.run(self.side, AttemptRequest(self.occasion, only))

    def _from_scratch(self) -> Attempt:
        self.side.finish()
        return self._again()
