"""Comparing the tests of a run on the base with those of a run on the current files."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from truepass.testruns.records import CaseOutcome, RanTest
from truepass.verify.attempts import Attempt
from truepass.verify.runs import CommandRun

# unittest's `setUpClass (shop.Fees)`, Mocha's `"before all" hook`, and the like in other runners.
_HOOK = re.compile(
    r"(?i)\bsetUp(Class|Module)\b|\bhook\b|\bbefore(All|Each)\b|\b(class|initialization)(Method|Error)\b"
)


class Flip(NamedTuple):
    """A failure on the base that is gone now."""

    red: RanTest
    green: tuple[RanTest, ...]
    """The same test, passing. For a file that did not load or a set-up that failed, the tests that it held back."""

    def holds_now(self, run: CommandRun) -> bool:
        return all(run.passed(case.id) for case in self.green) if self.green else not run.red

    def among(self, ids: Collection[str] | None) -> "Flip | None":
        """Return the part of it that a run narrowed to these tests can show, if there is one."""
        if ids is None:
            return self
        green = tuple(case for case in self.green if case.id in ids)
        return Flip(self.red, green) if green else None


def flips(base: CommandRun, now: CommandRun) -> list[Flip]:
    """Return the base's failures that are gone now."""
    unseen = [case for case in now.cases.values() if case.outcome is CaseOutcome.PASSED and case.id not in base.cases]
    found, held_back = [], _by_scope(unseen)
    for red in base.failures.values():
        if now.passed(red.id):
            found.append(Flip(red, (now.cases[red.id],)))
        elif red.id not in now.cases and red.id not in now.failures:
            # The failure was a file that did not load, or a set-up. The tests that it held back run now.
            if red.file in (None, "."):
                green = tuple(unseen)
            else:
                green = (*held_back.get(red.file, ()), *held_back.get(None, ()))
            if red.id in base.cases and not _holds_tests_back(red, green):
                # A test is gone, and others that never ran on the base have come. They show nothing.
                green = ()
            # Some runners name only the tests that fail.
            if green or not (now.cases or now.ran_nothing):
                found.append(Flip(red, green))
    return found


def _holds_tests_back(red: RanTest, unseen: Sequence[RanTest]) -> bool:
    """Whether a failure that the runner lists as a test is that of a file, a group or a hook."""
    is_group = any(case.id.startswith((f"{red.id} > ", f"{red.id}/", f"{red.id}::")) for case in unseen)
    return is_group or red.id == red.file or bool(_HOOK.search(red.id))


def flips_of(base: Attempt, now: Attempt) -> list[Flip]:
    """Return the flips at the step where the base failed."""
    before, after = base.last.suite, now.suite_beside(base)
    return flips(before, after) if before and after else []


def vanished(base: CommandRun, now: CommandRun) -> list[RanTest]:
    """Return the tests that failed on the base, and now neither pass nor fail."""
    flipped = {flip.red.id for flip in flips(base, now)}
    return [case for case in base.failures.values() if case.id not in flipped and case.id not in now.failures]


def dropped(base: CommandRun, now: CommandRun) -> list[RanTest]:
    """Return the tests that passed on the base, and that the new code skips or no longer collects."""
    gone = (case for case in base.cases.values() if not now.passed(case.id) and case.id not in now.failures)
    return [case for case in gone if base.passed(case.id)]


def failing_alike(runs: Sequence[CommandRun]) -> list[RanTest]:
    """Return the tests that fail in every run, each in one way."""
    first, *rest = runs
    return [
        case
        for case in first.failures.values()
        if all(case.id in run.failures and _gist(run.failures[case.id]) == _gist(case) for run in rest)
    ]


def _by_scope(cases: Sequence[RanTest]) -> dict[str | None, list[RanTest]]:
    """List each test under its file and under every folder above that, or under None if its file is unknown."""
    found: dict[str | None, list[RanTest]] = {}
    for case in cases:
        for scope in accumulate(case.file.split("/"), "{}/{}".format) if case.file else (None,):
            found.setdefault(scope, []).append(case)
    return found


def _gist(case: RanTest) -> str:
    """Return a failure's first line without what varies between runs: addresses, temporary paths, times and ports."""
    first = case.message.strip().partition("\n")[0]
    return re.sub(r"0x[0-9a-f]+|/[^\s'\"]+|\d{4,}|\d+\.\d+ ?m?s\b|\d\d:\d\d[\d:.]*|:\d+", "", first)
