"""Choosing the tests to run on the base, so that a verdict costs little more than one run of a slow suite."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.testruns.records import CaseOutcome, RanTest, whole_file
from truepass.testruns.variables.request import OPEN_RUNNERS
from truepass.verify.changed_tests.finder import ChangedTestFinder
from truepass.verify.checks import Trial
from truepass.verify.overlay.trees import Overlay
from truepass.verify.runs import CommandRun

SLOW_SECONDS = 3.0
"""A quicker suite runs whole on the base. Its time is mostly the runner's start, so narrowing would save little."""
_SMALL_SHARE = 0.2
"""Of the time of the whole run. Tests that only might matter are run if they take no more."""
_TINY_SHARE = 0.05
# `def test_total(`, or `it("adds up"` with a title that is not computed.
_DECLARED = re.compile(r"""(?m)^[ \t]*(?:(?:async )?def (test\w*)\(|(?:it|test)\(\s*(['"])([^\\\n]+?)\2\s*,)""")
# `it.skip("adds up"`, `describe.skip("Cart"` and `xit("adds up"`, which no code of the product can switch on.
_ALWAYS_SKIPPED = re.compile(r"""(?m)^[ \t]*(?:\w+\.(?:skip|todo)|x(?:it|test|describe))\(\s*(['"`])(.+?)\1""")


class BaseRun(NamedTuple):
    """One try at the base. The next is made only if this one shows no test going from red to green."""

    only: Sequence[RanTest] | None
    """None for the whole check."""
    stops_at_failure: bool = False
    is_a_search: bool = False
    """It is too large to be worth its time once there is a control, even a weak one."""


def slow_suite(trial: Trial) -> CommandRun | None:
    """Return the first run on the current files, if it named its tests and later runs should choose among them."""
    first = trial.now[0]
    suite = first.last.suite
    is_slow = trial.check.is_narrowable and trial.check.runs == 1 and first.seconds > SLOW_SECONDS
    return suite if is_slow and suite and suite.cases else None


def quickest(tests: Sequence[RanTest], suite: CommandRun, share: float, *, keeping: Sequence[RanTest]) -> list[RanTest]:
    """Return the quickest of the tests that fit into this share of the run, and at least one of `keeping`."""
    ranked = sorted(tests, key=lambda test: suite.share_of([test]))
    totals = accumulate(suite.share_of([test]) for test in ranked)
    fitting = [test for test, total in zip(ranked, totals, strict=True) if total <= share]
    return _once_each([min(keeping, key=lambda test: suite.share_of([test]))], fitting)


def declared_tests(source: str) -> set[str]:
    """Return the names of the tests that a Python or JavaScript file spells out."""
    return {function or title for function, _quote, title in _DECLARED.findall(source)}


def names_of(case: RanTest) -> set[str]:
    """Return what the source may call a test: the last part of its id, without the parameters of one case."""
    title, function = case.id.rpartition(" > ")[2], re.split(r"::|\.", case.id.partition("[")[0])[-1]
    return {title, function}


class BasePlan:
    """Says what to run on the base, given what the current files showed."""

    def __init__(self, project: Project, overlay: Overlay, finder: ChangedTestFinder) -> None:
        self._overlay, self._finder = overlay, finder
        self.source: Callable[[str], str] = cache(lambda path: text_in(project.root / path))

    def runs(self, trial: Trial) -> Iterator[BaseRun]:
        """Yield the tries, from the cheapest to the one that leaves out no test which could end otherwise there."""
        suite = slow_suite(trial)
        if suite is None or (suite.red and not suite.failures) or suite.ran_nothing:
            yield BaseRun(None)
            return
        touched = self.touched(suite)
        failing = list(suite.failures.values())
        if failing and not trial.check.known_failures:
            # The verdict is settled. The base only tells regressions from old failures.
            sample = quickest(_once_each(failing, touched), suite, _SMALL_SHARE, keeping=failing)
            old = [case for case in sample if self._finder.is_untouched(case)]
            yield BaseRun(_once_each(sample, _with_neighbours(old, suite, if_few=True)))
            return
        first = _once_each(touched, self.may_be_silenced(suite), _retried(suite))
        differing = self._may_differ(trial, suite)
        # A known failure must be seen among its neighbours. Alone it may fail on the base only for lack of them.
        needed = _once_each(first, _with_neighbours(failing, suite, if_few=False))
        every = None if differing is None else _once_each(needed, _with_neighbours(differing, suite, if_few=True))
        # One more start of the runner would cost more than a few tests that turn out needless.
        is_one_try = every is not None and suite.share_of(every) <= suite.share_of(first) + _TINY_SHARE
        may_stop_early = not (failing or trial.check.guard or is_one_try)
        if may_stop_early:
            yield from self._guesses(suite, first, is_needed=differing is None)
        is_large = every is None or suite.share_of(every) > _SMALL_SHARE
        if is_large and may_stop_early:
            yield BaseRun(every, stops_at_failure=True, is_a_search=True)
        yield BaseRun(every or None, is_a_search=is_large)

    def touched(self, suite: CommandRun) -> list[RanTest]:
        """Return the tests that the change added or edited."""
        ran = (case for case in suite.cases.values() if case.outcome is not CaseOutcome.SKIPPED)
        return [case for case in ran if not self._finder.is_untouched(case)]

    def _guesses(self, suite: CommandRun, first: list[RanTest], *, is_needed: bool) -> Iterator[BaseRun]:
        """Yield the change's own tests, and then, if nothing was measured, those in the files nearest to it."""
        if any(case.outcome is not CaseOutcome.SKIPPED for case in first):
            yield BaseRun(first)
        if not is_needed:
            return
        changed = {file.path for file in self._overlay.checks}
        stems = {os.path.basename(file.path).partition(".")[0] for file in self._overlay.product}
        named = re.compile(rf"\b(?:{'|'.join(map(re.escape, filter(None, stems)))})\b")
        files = {case.file for case in suite.cases.values() if case.file}
        for near in (changed, {path for path in files if named.search(self.source(path))}):
            tests = [case for case in suite.cases.values() if case.file in near]
            if tests and suite.share_of(tests) <= _SMALL_SHARE:
                yield BaseRun(_once_each(first, tests))

    def _may_differ(self, trial: Trial, suite: CommandRun) -> list[RanTest] | None:
        """Return the tests that ran changed code. Where none was seen to, the measure may have been blind."""
        if trial.same_files:
            return list(suite.cases.values())[:1]
        if not (trial.measurement and trial.reach and trial.reach.ran):
            return None
        return trial.measurement.tests_that_may_differ(list(suite.cases.values()))

    def may_be_silenced(self, suite: CommandRun) -> Iterator[RanTest]:
        """Yield the tests that do not run now, and that the product's new code may have switched off."""
        by_file: dict[str | None, list[RanTest]] = {}
        for case in suite.cases.values():
            by_file.setdefault(case.file, []).append(case)
        for path, cases in by_file.items():
            source = self.source(path) if path else ""
            for_good = {title for _quote, title in _ALWAYS_SKIPPED.findall(source)}
            skipped = (case for case in cases if case.outcome is CaseOutcome.SKIPPED)
            yield from (case for case in skipped if for_good.isdisjoint(case.id.split(" > ")))
            is_open = OPEN_RUNNERS.issuperset(suite.results.runners)
            if path and is_open and declared_tests(source).difference(*map(names_of, cases)):
                yield whole_file(path)


def _with_neighbours(tests: Sequence[RanTest], suite: CommandRun, *, if_few: bool) -> list[RanTest]:
    """Add the other tests of the same files, which may prepare or read the same state, such as a cache."""
    files = {case.file for case in tests}
    found = _once_each(tests, (case for case in suite.cases.values() if case.file in files))
    return list(tests) if if_few and suite.share_of(found) > _SMALL_SHARE else found


def _retried(suite: CommandRun) -> list[RanTest]:
    return [case for case in suite.cases.values() if case.was_retried]


def _once_each(*groups: Iterable[RanTest]) -> list[RanTest]:
    return list({case.id: case for group in groups for case in group}.values())
