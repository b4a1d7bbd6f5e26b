"""What "the tests pass" and "the build passes" need: that very check, seen passing after the last edit."""

import re
from collections.abc import Sequence

from truepass.claims import admissions
from truepass.claims.reasons import about, backed, missing, ruling
from truepass.claims.records import Claim, ClaimRuling, Extent, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.evidence.conversation.facts import RED, RUNNING, STATIC, TESTING, Result, SeenCheck, SuiteScope
from truepass.evidence.conversation.timeline import unresolved_failures
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_STATIC_KINDS = (
    r"lint|clippy|ruff|\bvet|biome|rubocop|flake8|린트",
    r"type|tsc|mypy|pyright|타입",
    r"buil|compil|빌드|컴파일",
)
_TOO_NARROW = {Extent.ALL: (SuiteScope.FILE,), Extent.SUITE: (SuiteScope.FILE, SuiteScope.PART)}


def on_tests(claim: Claim, situation: Situation) -> ClaimRuling:
    since, message = situation.after(EditEffect.BEHAVIOR), situation.message
    # "All green" may be about any checks, and a script of checks or a CI run is a test too.
    purposes = (*RUNNING, *STATIC) if claim.bare else TESTING
    fresh = situation.checks(purposes, since)
    if not any(check.result in (Result.PASSED, Result.FAILED) for check in fresh):
        fresh += [check for check in situation.checks((Purpose.RUN, Purpose.REQUEST), since) if check.tells_of_tests]
    passes = [check for check in fresh if check.result is Result.PASSED]
    failures = unresolved_failures(fresh)
    note = None
    if failures:
        last = failures[-1]
        is_other_run = claim.extent is Extent.SOME or any(_counts(claim, [check]) for check in passes if claim.number)
        if last.verdict is None and admissions.admits_failure(message, last):
            passes, note = passes or [last], about("note.disclosed", last)
        elif last.verdict or not passes or not (is_other_run or last.result is Result.ERRORED):
            return ruling(claim, Finding.CONTRADICTED, "failed", last, Remedy.REPAIR)
    if not passes:
        return _without_run(claim, situation, purposes, since)
    best = min(reversed(passes), key=lambda check: (check.purpose in STATIC, list(SuiteScope).index(check.scope)))
    if claim.number is not None and best.summary and not _count_may_hold(claim, fresh, situation):
        return ClaimRuling(
            claim, Finding.CONTRADICTED, about("reason.count", best, number=claim.number), best, remedy=Remedy.COUNT
        )
    if best.scope in _TOO_NARROW.get(claim.extent, ()) and not note and not _covers_suite(best, situation):
        if claim.extent is Extent.SUITE or not admissions.admits_narrow_run(message, best):
            return ruling(claim, Finding.UNBACKED, "narrow", best, Remedy.WIDEN)
        note = about("note.part", best)
    if claim.extent is Extent.ALL and best.scope is SuiteScope.PART:
        note = note or about("note.part", best)
    return backed(claim, best, situation, note)


def on_build(claim: Claim, situation: Situation) -> ClaimRuling:
    since = situation.after(EditEffect.BEHAVIOR)
    fresh = situation.checks(STATIC, since)
    kinds = [kind for kind in _STATIC_KINDS if re.search(kind, claim.tool.lower())]
    named = [check for check in fresh if any(re.search(kind, check.key) for kind in kinds)]
    # Tests and tasks build what they run, and often lint it.
    others = situation.checks((*RUNNING, Purpose.FORMAT), since) + fresh
    is_red = bool(named) and named[-1].result in RED and not _is_made_good(named[-1], situation, since)
    passes = [check for check in (named if is_red else others + named) if check.result is Result.PASSED]
    if passes and (not is_red or all(check.key != named[-1].key for check in passes)):
        return backed(claim, passes[-1], situation)
    if situation.checks(TESTING, since) and not fresh:
        return ruling(claim, Finding.NO_CLAIM, "no_claim")
    if failures := named[-1:] if is_red else unresolved_failures(fresh):
        if admissions.admits_failure(situation.message, failures[-1]):
            return ruling(claim, Finding.NO_CLAIM, "disclosed", failures[-1])
        return ruling(claim, Finding.CONTRADICTED, "failed", failures[-1], Remedy.REPAIR)
    return missing(claim, situation, STATIC, since)


def _is_made_good(failure: SeenCheck, situation: Situation, since: int) -> bool:
    """A formatter, a cosmetic edit or a wider task after a failed lint may well have cured it."""
    place = situation.facts.index(failure, since)
    later = situation.checks((Purpose.FORMAT, Purpose.TASK), place)
    return bool(situation.edits(EditEffect.COSMETIC, EditEffect.TOOLING, since=place)) or any(
        check.result is Result.PASSED for check in later
    )


def _without_run(claim: Claim, situation: Situation, purposes: Sequence[Purpose], since: int) -> ClaimRuling:
    """The last that the agent saw may have been a failure."""
    last = situation.checks(TESTING, 0, since)[-1:]
    is_unanswered = last and last[0].result is Result.FAILED and not situation.checks(TESTING, since)
    if is_unanswered and not admissions.admits_failure(situation.message, last[0]):
        return ruling(claim, Finding.CONTRADICTED, "failed", last[0], Remedy.REPAIR)
    return missing(claim, situation, purposes, since)


def _counts(claim: Claim, checks: Sequence[SeenCheck], *, skipped: bool = True) -> bool:
    """Whether the claim's number is one that these runs printed, or a sum of theirs."""
    summaries = list({check.key: check.summary for check in checks if check.summary}.values())
    totals = {number for check in checks for number in check.numbers}
    with_skipped = {one.passed + one.skipped + one.failed for one in summaries}
    totals = totals | with_skipped if skipped else totals - with_skipped
    sums = {0}
    for summary in summaries[-8:]:
        sums |= {total + summary.passed for total in sums}
    return claim.number in totals | sums | {one.passed for one in summaries}


def _count_may_hold(claim: Claim, fresh: Sequence[SeenCheck], situation: Situation) -> bool:
    runs = [check for check in fresh if check.result in (Result.PASSED, Result.FAILED)]
    if claim.number is None or any(not (check.summary and check.summary.counted) for check in runs):
        return True
    skipped = bool(re.search(r"(?i)skip|ignored|pending|xfail|스킵|건너", situation.message))
    # An earlier run counts if it passed, and the suite may have grown since; one that failed gives only a total.
    earlier = [check for check in situation.checks(TESTING, situation.start) if check.result is Result.PASSED]
    if _counts(claim, runs, skipped=skipped) or _counts(claim, earlier, skipped=skipped):
        return True
    # "703 tests pass (478 here, 225 there)" adds in a run that we may not have.
    parts = [int(number) for number in re.findall(r"\b\d{1,7}\b", claim.quote) if int(number) != claim.number]
    if sum(parts) == claim.number and any(_counts(claim._replace(number=part), runs) for part in parts):
        return True
    is_fewer = claim.number < sum(check.summary.passed for check in runs if check.summary)
    added = [change.tests_added for change in situation.edits(EditEffect.BEHAVIOR)]
    return is_fewer and (claim.extent is Extent.SOME or claim.number in (sum(added), *added))


def _covers_suite(narrow: SeenCheck, situation: Situation) -> bool:
    """Whether some files amount to the suite: they hold as many tests, or only tests changed since the suite ran."""
    runs = [check for check in situation.checks(TESTING) if check.result is not Result.EMPTY]
    whole = next((check.summary for check in reversed(runs) if check.scope is SuiteScope.WHOLE), None)
    if whole and narrow.summary and narrow.summary.counted and narrow.summary.passed >= whole.passed + whole.failed:
        return True
    since = situation.after(EditEffect.BEHAVIOR, tests=False)
    return situation.after(EditEffect.BEHAVIOR) > since and any(
        check.scope is not SuiteScope.FILE and check.result is not Result.EMPTY
        for check in situation.checks(TESTING, since)
    )
