"""Tests that ran on the base, and that the product's new code keeps from running."""

from collections.abc import Callable, Collection

from truepass.testruns.records import RanTest
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.checks import Trial
from truepass.verify.flips import dropped, flips, vanished
from truepass.verify.narrowing import declared_tests, names_of
from truepass.verify.records import ChangedTest
from truepass.verify.runs import CommandRun


def silenced_tests(trial: Trial, finder: ChangedTestFinder, source: Callable[[str], str]) -> list[ChangedTest]:
    """Return those that a person must decide on. `source` gives the text of a file of tests."""

    def is_switched_off(case: RanTest, now: CommandRun) -> bool:
        """Cases that are made from data come and go with it. A test that is spelt out does not lose all of them."""
        if case.id in now.cases:
            return True
        names = names_of(case) & declared_tests(source(case.file)) if case.file else set()
        return bool(names.difference(*(names_of(other) for other in now.cases.values() if other.file == case.file)))

    found: list[ChangedTest] = []
    for base, now in trial.suites() if trial.holds_now else ():
        # Beside a test that went from red to green, a red one that is gone may only have a new name.
        has_flips = bool(flips(base, now))
        red = [case for case in vanished(base, now) if not has_flips or is_switched_off(case, now)]
        green = [case for case in dropped(base, now) if is_switched_off(case, now)]
        found += finder.silenced([*red, *filter(finder.is_untouched, green)], now)
    if trial.rest_of_base and trial.holds_now:
        (now,) = trial.suites_now
        skipped = (case for case in dropped(trial.rest_of_base, now) if case.id in now.cases)
        found += finder.silenced(filter(finder.is_untouched, skipped), now)
    return found


def lost_tests(trial: Trial, *, besides: Collection[str]) -> list[RanTest]:
    """Return the tests that passed on the base and are no longer made, as when a row of the product's data is gone."""
    found: list[RanTest] = []
    for base, now in trial.suites() if trial.holds_now else ():
        # Such tests change their names with the data too, so a lost name alone says nothing.
        asked_now = [case for case in now.cases.values() if case.id in base.cases or trial.base[0].asked_for(case)]
        if len(asked_now) < len(base.cases):
            found += [case for case in dropped(base, now) if case.id not in besides]
    return found
