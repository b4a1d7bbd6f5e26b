"""`expect: {tests: [NAME]}`: a name that did not run, or was skipped, is not a pass."""

import re
import unicodedata
from collections.abc import Sequence

from truepass.expectation.records import Comparison, Outcome
from truepass.language import Message, say
from truepass.testruns import records
from truepass.testruns.records import Case
from truepass.verify.runs import Run

_BEFORE = r"(?:^|::|[./#(]| > | › )"
_AFTER = r"(?:$|::|[./#\[)]| > | › | \()"


def compare(names: Sequence[str], run: Run) -> list[Comparison]:
    return [Comparison(f"tests.{name}", say("scenes.test.passed"), *_outcome(name, run)) for name in names]


def never_ran(comparison: Comparison) -> bool:
    return comparison.actual.key.startswith("scenes.test.not_run")


def narrowed(run: Run, names: Sequence[str]) -> Run:
    """The run as far as the named tests go, if any of them failed."""
    cases = tuple(case for name in names for case in _called(name, run))
    if not any(case.outcome is records.Outcome.FAILED for case in cases):
        return run
    return Run(run.finished, run.results._replace(cases=cases, load_failures=()))


def _outcome(name: str, run: Run) -> tuple[Message, Outcome]:
    cases = _called(name, run)
    if failed := [case for case in cases if case.outcome is records.Outcome.FAILED]:
        return say("scenes.test.failed", message=failed[0].message.strip().partition("\n")[0][:200]), Outcome.FAILED
    if any(case.outcome is records.Outcome.SKIPPED for case in cases):
        return say("scenes.test.skipped"), Outcome.UNKNOWN
    if cases:
        return say("scenes.test.passed"), Outcome.HELD
    # Some runners name only the tests that fail.
    if not (run.cases or run.ran_nothing or run.results.load_failures):
        return say("scenes.test.unreadable"), Outcome.UNKNOWN
    if close := _closest(name, run):
        return say("scenes.test.not_run_close", close=close), Outcome.FAILED
    return say("scenes.test.not_run"), Outcome.FAILED


def _called(name: str, run: Run) -> list[Case]:
    """The name is a whole id, or whole parts of one: a test, a class or group, a file."""
    name = unicodedata.normalize("NFC", name)
    ids = [(unicodedata.normalize("NFC", case.id), case) for case in run.cases.values()]
    exact = re.compile(f"{_BEFORE}{re.escape(name)}{_AFTER}")
    return [case for test_id, case in ids if name in test_id and exact.search(test_id)]


def _closest(name: str, run: Run) -> str | None:
    from difflib import get_close_matches

    endings = {re.split(r"::| > | › |\.(?=\w+$)", test_id)[-1] for test_id in list(run.cases)[:5000]}
    return next(iter(get_close_matches(name, endings, n=1, cutoff=0.7)), None)
