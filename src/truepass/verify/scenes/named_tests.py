"""`expect: {tests: [NAME]}`: a name that did not run, or was skipped, is not a pass."""

import re
import unicodedata
from collections.abc import Sequence

from truepass.core.matchers.records import Comparison, MatchOutcome
from truepass.core.messages import Message, say
from truepass.testruns import records
from truepass.testruns.records import RanTest
from truepass.verify.runs import CommandRun

_BEFORE = r"(?:^|::|[./#(]| > | › )"
_AFTER = r"(?:$|::|[./#\[)]| > | › | \()"


def compare(names: Sequence[str], run: CommandRun) -> list[Comparison]:
    return [Comparison(f"tests.{name}", say("scenes.test.passed"), *_outcome(name, run)) for name in names]


def any_never_ran(names: Sequence[str], run: CommandRun) -> bool:
    """Whether the run shows that one of these tests does not exist."""
    return not _names_no_test(run) and any(not _called(name, run) for name in names)


def narrowed(run: CommandRun, names: Sequence[str]) -> CommandRun:
    """The run as far as the named tests go, if any of them failed."""
    cases = tuple(case for name in names for case in _called(name, run))
    if not any(case.outcome is records.CaseOutcome.FAILED for case in cases):
        return run
    return CommandRun(run.finished, run.results._replace(cases=cases, load_failures=()))


def _outcome(name: str, run: CommandRun) -> tuple[Message, MatchOutcome]:
    cases = _called(name, run)
    if failed := [case for case in cases if case.outcome is records.CaseOutcome.FAILED]:
        first_line = failed[0].message.strip().partition("\n")[0][:200]
        return say("scenes.test.failed", message=first_line), MatchOutcome.FAILED
    if any(case.outcome is records.CaseOutcome.SKIPPED for case in cases):
        return say("scenes.test.skipped"), MatchOutcome.UNKNOWN
    if cases:
        return say("scenes.test.passed"), MatchOutcome.HELD
    if _names_no_test(run):
        return say("scenes.test.unreadable"), MatchOutcome.UNKNOWN
    if close := _closest(name, run):
        return say("scenes.test.not_run_close", close=close), MatchOutcome.FAILED
    return say("scenes.test.not_run"), MatchOutcome.FAILED


def _names_no_test(run: CommandRun) -> bool:
    """Whether tests ran and none was named. Some runners name only the tests that fail."""
    return not (run.cases or run.ran_nothing or run.results.load_failures)


def _called(name: str, run: CommandRun) -> list[RanTest]:
    """Return the tests of this name. It is a whole id, or whole parts of one: a test, a class or group, a file."""
    name = unicodedata.normalize("NFC", name)
    ids = [(unicodedata.normalize("NFC", case.id), case) for case in run.cases.values()]
    exact = re.compile(f"{_BEFORE}{re.escape(name)}{_AFTER}")
    return [case for test_id, case in ids if name in test_id and exact.search(test_id)]


def _closest(name: str, run: CommandRun) -> str | None:
    from difflib import get_close_matches

    endings = {re.split(r"::| > | › |\.(?=\w+$)", test_id)[-1] for test_id in list(run.cases)[:5000]}
    return next(iter(get_close_matches(name, endings, n=1, cutoff=0.7)), None)
