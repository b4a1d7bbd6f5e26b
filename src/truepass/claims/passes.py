"""What "the tests pass" and "the build passes" need: that very check, seen passing after the last edit."""

import re
from collections.abc import Sequence

from truepass.claims.reasons import about, backed, missing, ruling
from truepass.claims.records import Claim, ClaimRuling, Extent, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.claims.weakening import forgotten_failure
from truepass.evidence.conversation.facts import (
    RED,
    RUNNING,
    STATIC,
    TESTING,
    Means,
    Result,
    SeenCheck,
    SeenEdit,
    SuiteScope,
    changes_behavior,
)
from truepass.evidence.conversation.prose import mentions
from truepass.evidence.conversation.reach import Gap, gap
from truepass.evidence.conversation.timeline import unresolved_failures
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

# A lint, a type check and a build, by the words that name each in a claim or in a command.
_STATIC_KINDS = (
    r"lint|clippy|ruff|\bvet|biome|rubocop|flake8|린트",
    r"type|tsc|mypy|pyright|타입",
    r"buil|compil|빌드|컴파일",
)
_BESIDE_THE_PRODUCT = frozenset({"scripts", "examples", "demo", "demos", "benchmarks"})
_MOST_RUNS_ADDED = 8
_NOT_KNOWN_TO_HAVE_RUN = (Result.EMPTY, Result.UNREAD)
_TOO_NARROW = {Extent.ALL: (SuiteScope.FILE,), Extent.SUITE: (SuiteScope.FILE, SuiteScope.PART)}


def on_tests(claim: Claim, situation: Situation) -> ClaimRuling:
    """Judge a claim that tests pass, with its count and its extent, by the test runs after the last edit."""
    since = _after_edits_under_test(situation)
    # "All green" may be about any checks.
    purposes = (*RUNNING, *STATIC) if claim.bare else TESTING
    fresh = _test_runs(situation, purposes, since)
    passes = [check for check in fresh if check.result is Result.PASSED]
    if passes and all(_ran_in_other_checkout(check, situation) for check in passes):
        return ruling(claim, Finding.UNBACKED, Gap.CHECKOUT, passes[-1], Remedy.REACH)
    note = None
    if failures := unresolved_failures(fresh):
        last = failures[-1]
        if last.verdict is None and situation.admits_failure(last):
            passes, note = passes or [last], about("note.disclosed", last)
        elif _contradicts(last, claim, passes):
            return ruling(claim, Finding.CONTRADICTED, "failed", last, Remedy.REPAIR)
    if not passes:
        return _without_run(claim, situation, purposes, since)
    # The widest run of tests, and the latest among equals.
    best = min(reversed(passes), key=lambda check: (check.purpose in STATIC, check.scope.rank))
    if best.summary and not _count_may_hold(claim, fresh, situation):
        reason = about("reason.count", best, number=claim.number)
        return ClaimRuling(claim, Finding.CONTRADICTED, reason, best, remedy=Remedy.COUNT)
    if not note and claim.extent in _TOO_NARROW and not claim.number and (failure := forgotten_failure(situation)):
        return ruling(claim, Finding.UNBACKED, "failed_before", failure, Remedy.REPEAT)
    # A message that owns up to a failure does not claim the whole suite.
    return backed(claim, best, situation, note) if note else _by_extent(claim, best, situation)


def on_build(claim: Claim, situation: Situation) -> ClaimRuling:
    """Judge a claim that a build, a lint or a type check passes, by the checks after the last edit."""
    since = situation.after(EditEffect.BEHAVIOR)
    fresh = situation.checks(STATIC, since)
    named = _named_by(claim, fresh)
    if named and named[-1].result in RED and not _is_made_good(named[-1], situation, since):
        failures = named[-1:]
        passes = [check for check in named if check.result is Result.PASSED]
        # Another tool of the same kind may be the one that is meant, but not an earlier run of the one that failed.
        if any(check.key == named[-1].key for check in passes):
            passes = []
    else:
        failures = unresolved_failures(fresh)
        # Tests and tasks build what they run, and often lint it. The best evidence stands last.
        candidates = [*situation.checks((*RUNNING, Purpose.FORMAT), since), *fresh, *named]
        passes = [check for check in candidates if check.result is Result.PASSED]
    if passes:
        return backed(claim, passes[-1], situation)
    if situation.checks(TESTING, since) and not fresh:
        return ruling(claim, Finding.NO_CLAIM, "no_claim")
    if failures:
        if situation.admits_failure(failures[-1]):
            return ruling(claim, Finding.NO_CLAIM, "disclosed", failures[-1])
        return ruling(claim, Finding.CONTRADICTED, "failed", failures[-1], Remedy.REPAIR)
    return missing(claim, situation, STATIC, since)


def _after_edits_under_test(situation: Situation) -> int:
    """Return the index after the last edit that the latest tests may load. One to styles expires nothing."""
    since = situation.after(EditEffect.BEHAVIOR)
    if situation.checks(TESTING, since) or not (runs := situation.checks(TESTING)):
        return since
    for place in reversed(range(since)):
        if changes_behavior(edit := situation.facts[place]) and _may_be_loaded(edit, runs[-1]):
            return place + 1
    return 0


def _may_be_loaded(edit: SeenEdit, run: SeenCheck) -> bool:
    is_beside_product = not edit.test and not _BESIDE_THE_PRODUCT.isdisjoint(edit.path.split("/")[:-1])
    if is_beside_product and run.means is Means.UNIT_TESTS:
        return edit.path.rpartition("/")[2].partition(".")[0] in run.command
    return not gap(run, edit)


def _ran_in_other_checkout(check: SeenCheck, situation: Situation) -> bool:
    edits = situation.edits(EditEffect.BEHAVIOR)
    return bool(edits) and not check.verdict and all(gap(check, edit) is Gap.CHECKOUT for edit in edits)


def _test_runs(situation: Situation, purposes: Sequence[Purpose], since: int) -> list[SeenCheck]:
    """Return the checks for these purposes. Where none has a result, a script of checks or a CI run counts too."""
    runs = situation.checks(purposes, since)
    if any(check.result in (Result.PASSED, Result.FAILED) for check in runs):
        return runs
    return runs + [check for check in situation.checks((Purpose.RUN, Purpose.REQUEST), since) if check.tells_of_tests]


def _contradicts(failure: SeenCheck, claim: Claim, passes: Sequence[SeenCheck]) -> bool:
    """Whether a failure speaks against the claim, which may be about another run that did pass."""
    if failure.verdict or not passes:
        return True
    if failure.result is Result.ERRORED or claim.extent is Extent.SOME:
        return False
    return not (claim.number and any(claim.number in _numbers_of([check]) for check in passes))


def _by_extent(claim: Claim, run: SeenCheck, situation: Situation) -> ClaimRuling:
    """Judge whether a passing run is wide enough for "all tests" or "the full suite"."""
    # A project may keep all its tests in one folder or package, and the count then tells the reader how many ran.
    runs = situation.checks(TESTING)
    is_counted = (
        claim.number and run.scope is SuiteScope.PART and all(one.scope is not SuiteScope.WHOLE for one in runs)
    )
    if run.scope in _TOO_NARROW.get(claim.extent, ()) and not is_counted and not _covers_suite(run, situation):
        from truepass.claims.admissions import admits_narrow_run

        if claim.extent is Extent.SUITE or not admits_narrow_run(situation.message, run):
            return ruling(claim, Finding.UNBACKED, "narrow", run, Remedy.WIDEN)
        return backed(claim, run, situation, about("note.part", run))
    is_part_for_all = claim.extent is Extent.ALL and run.scope is SuiteScope.PART
    return backed(claim, run, situation, about("note.part", run) if is_part_for_all else None)


def _named_by(claim: Claim, checks: Sequence[SeenCheck]) -> list[SeenCheck]:
    """Return the checks of the kinds that the claim names."""
    if not checks:
        return []
    kinds = [kind for kind in _STATIC_KINDS if re.search(kind, claim.tool.lower())]
    return [check for check in checks if any(re.search(kind, check.key) for kind in kinds)]


def _is_made_good(failure: SeenCheck, situation: Situation, since: int) -> bool:
    """Whether a formatter, a cosmetic edit or a wider task came after a failed lint, and may well have cured it."""
    place = situation.facts.index(failure, since)
    later = situation.checks((Purpose.FORMAT, Purpose.TASK), place)
    return bool(situation.edits(EditEffect.COSMETIC, EditEffect.TOOLING, since=place)) or any(
        check.result is Result.PASSED for check in later
    )


def _without_run(claim: Claim, situation: Situation, purposes: Sequence[Purpose], since: int) -> ClaimRuling:
    """Judge a claim that no run backs. It is contradicted if the last run before the edit failed."""
    last = situation.checks(TESTING, 0, since)[-1:]
    is_unanswered = last and last[0].result is Result.FAILED and not situation.checks(TESTING, since)
    if is_unanswered and not situation.admits_failure(last[0]):
        return ruling(claim, Finding.CONTRADICTED, "failed", last[0], Remedy.REPAIR)
    return missing(claim, situation, purposes, since)


def _numbers_of(checks: Sequence[SeenCheck], *, with_skipped: bool = True) -> set[int]:
    """Return the counts of passing tests that these runs can back: those that they printed, and sums of them.

    `with_skipped` allows a total that takes in skipped and failed tests.
    """
    summaries = list({check.key: check.summary for check in checks if check.summary}.values())
    printed = {number for check in checks for number in check.numbers}
    totals = {one.passed + one.skipped + one.failed for one in summaries}
    sums = {0}
    for summary in summaries[-_MOST_RUNS_ADDED:]:
        sums |= {total + summary.passed for total in sums}
    return sums | {one.passed for one in summaries} | (printed | totals if with_skipped else printed - totals)


def _count_may_hold(claim: Claim, fresh: Sequence[SeenCheck], situation: Situation) -> bool:
    """Whether the claim's number can be right. Where a run has no count, any number can."""
    runs = [check for check in fresh if check.result in (Result.PASSED, Result.FAILED)]
    if claim.number is None or not all(check.summary and check.summary.counted for check in runs):
        return True
    tells_of_skips = mentions(situation.message.lower(), ("skip", "ignored", "pending", "xfail", "스킵", "건너"))
    # An earlier run counts if it passed, and the suite may have grown since; one that failed gives only a total.
    earlier = [check for check in situation.checks(TESTING, situation.start) if check.result is Result.PASSED]
    earlier += _passes_still_standing(situation)
    if any(claim.number in _numbers_of(checks, with_skipped=tells_of_skips) for checks in (runs, earlier)):
        return True
    return _adds_up(claim, runs) or _counts_a_part(claim.number, claim.extent, runs, situation)


def _passes_still_standing(situation: Situation) -> list[SeenCheck]:
    """Return the passes of earlier turns that did not run again, and whose tests cannot load what was edited since."""
    standing = []
    edits = [edit for edit in situation.facts[situation.start :] if changes_behavior(edit)]
    keys = {check.key for check in situation.checks(TESTING, situation.start)}
    for fact in reversed(situation.facts[: situation.start]):
        if changes_behavior(fact):
            edits.append(fact)
        elif isinstance(fact, SeenCheck) and fact.summary and not fact.aside and fact.key not in keys:
            if fact.result is not Result.PASSED:
                keys.add(fact.key)
            elif not any(_may_be_loaded(edit, fact) for edit in edits if not _is_far_from(fact, edit)):
                standing.append(fact)
    return standing


def _is_far_from(run: SeenCheck, edit: SeenEdit) -> bool:
    """Whether the tests ran in a folder of the project, and the edited file lies outside the project."""
    return edit.path.startswith("/") and run.folder[:1] not in ("", "/", "~", "$")


def _adds_up(claim: Claim, runs: Sequence[SeenCheck]) -> bool:
    """Whether the claim is like "703 tests pass (478 here, 225 there)", which adds in a run that we may not have."""
    parts = [int(number) for number in re.findall(r"\b\d{1,7}\b", claim.quote) if int(number) != claim.number]
    return sum(parts) == claim.number and not _numbers_of(runs).isdisjoint(parts)


def _counts_a_part(number: int, extent: Extent, runs: Sequence[SeenCheck], situation: Situation) -> bool:
    """Whether the number is that of some of the tests that passed, such as those that this turn added."""
    if number >= sum(check.summary.passed for check in runs if check.summary):
        return False
    added = [edit.tests_added for edit in situation.edits(EditEffect.BEHAVIOR)]
    return extent is Extent.SOME or number in (sum(added), *added)


def _covers_suite(narrow: SeenCheck, situation: Situation) -> bool:
    """Whether some files amount to the suite: they hold as many tests, or only tests changed since the suite ran."""
    runs = [check for check in situation.checks(TESTING) if check.result not in _NOT_KNOWN_TO_HAVE_RUN]
    whole = next((check.summary for check in reversed(runs) if check.scope is SuiteScope.WHOLE), None)
    if whole and narrow.summary and narrow.summary.counted and narrow.summary.passed >= whole.passed + whole.failed:
        return True
    since = situation.after(EditEffect.BEHAVIOR, tests=False)
    return situation.after(EditEffect.BEHAVIOR) > since and any(
        check.scope is not SuiteScope.FILE and check.result not in _NOT_KNOWN_TO_HAVE_RUN
        for check in situation.checks(TESTING, since)
    )
