"""The policy: what each kind of claim needs, and what speaks against it."""

import re
from collections.abc import Sequence

from truepass.claims import statements
from truepass.claims.records import Change, Check, Claim, Extent, Finding, Kind, Request, Result, Ruling, Scope
from truepass.claims.situation import RED, RUNNING, STATIC, TESTING, Situation, standing_failures
from truepass.commands import Purpose
from truepass.language import Message, say
from truepass.staleness import Effect
from truepass.verdict import Control, Verdict

_CODE = (Effect.BEHAVIOR, Effect.TOOLING)


def ruling_on(claim: Claim, claims: Sequence[Claim], situation: Situation) -> Ruling:
    """`claims` are all those of the message."""
    if claim.kind is Kind.DONE or (
        claim.implied and not any(map(statements.asks_for_fix, _latest_requests(situation)))
    ):
        return _ruling(claim, Finding.NO_CLAIM, "no_claim")
    if claim.kind is Kind.TESTS_PASS:
        ruling = _on_tests(claim, situation)
    elif claim.kind is Kind.BUILD_PASSES:
        ruling = _on_build(claim, situation)
    else:
        ruling = _on_fix(claim._replace(static=_is_static(claim, claims, situation)), situation)
    if ruling.finding.flagged and _is_about_no_code(ruling, situation):
        return _ruling(claim, Finding.NO_CLAIM, "no_code")
    if ruling.finding is Finding.BACKED and ruling.evidence and ruling.evidence.purpose in TESTING:
        return _weakened(ruling, situation) or ruling
    return ruling


def _is_about_no_code(ruling: Ruling, situation: Situation) -> bool:
    """Claim words in a turn that changed no code mostly describe docs, commits or other people's work."""
    claim = ruling.claim
    if situation.changes(*_CODE) or (claim.static and situation.changes(Effect.COSMETIC)):
        return False
    if ruling.finding is Finding.CONTRADICTED and ruling.evidence in situation.facts[situation.start :]:
        return claim.kind in (Kind.FIXED, Kind.WORKS) and not claim.firm
    if situation.changes(Effect.NONE, Effect.COSMETIC):
        return True
    if claim.kind in (Kind.TESTS_PASS, Kind.BUILD_PASSES):
        # Without a count or an "all", they are mostly a step in an explanation; after `gh` they report on CI.
        outright = claim.firm or claim.number is not None or claim.extent in (Extent.ALL, Extent.SUITE)
        on_ci = any(
            check.key.startswith(("gh ", "glab ")) for check in situation.checks(tuple(Purpose), situation.start)
        )
        return claim.bare or on_ci or not outright
    if not claim.firm or claim.kind is Kind.WORKS:
        return True
    checks = situation.checks(tuple(Purpose), situation.start)
    if not situation.after(*_CODE):
        return bool(checks) or not statements.asks_for_fix(next(iter(situation.requests), ""))
    # What remains is a turn that repeats a claim about the edits just before it, while it commits them or is asked.
    turns_since = sum(isinstance(fact, Request) for fact in situation.facts[situation.after(*_CODE) :])
    return turns_since > 2 or not all(check.key.startswith(("git ", "gh ")) for check in checks)


def _is_static(claim: Claim, claims: Sequence[Claim], situation: Situation) -> bool:
    """Whether the bug was itself a build, type or lint error."""
    if claim.static or (claim.bare and any(other.static for other in claims)):
        return True
    if any(statements.asks_about_static_errors(request) for request in _latest_requests(situation)):
        return True
    for fact in situation.facts[situation.start :]:
        if not isinstance(fact, Check):
            if getattr(fact, "effect", None) is not Effect.NONE:
                break
        elif fact.purpose in STATIC and fact.result in RED:
            return True
    return False


def _latest_requests(situation: Situation) -> list[str]:
    """A short "yes, do it" stands for the request before it."""
    requests = situation.requests
    return requests[:2] if requests and len(requests[0]) < 16 else requests[:1]


def _on_fix(claim: Claim, situation: Situation) -> Ruling:
    changed = situation.changes(*_CODE)
    if any(change.effect is Effect.BEHAVIOR and not change.test for change in changed):
        since = situation.after(Effect.BEHAVIOR, tests=False)
    elif changed and all(change.effect is Effect.TOOLING for change in changed):
        since = situation.after(*_CODE)
    else:
        since = situation.after(Effect.BEHAVIOR, *[Effect.COSMETIC] * (claim.static and not changed))
    purposes: tuple[Purpose, ...] = (*RUNNING, *STATIC, Purpose.FORMAT) if claim.static else RUNNING
    fresh = situation.checks(purposes, since)
    if changed and all(change.path.endswith((".gitignore", ".gitattributes")) for change in changed):
        fresh += [check for check in situation.checks((Purpose.READ,), since) if check.key.startswith("git ")]
    verified = next((check for check in reversed(fresh) if check.verdict not in (None, Verdict.CANNOT_RUN)), None)
    if verified and verified.verdict is Verdict.CODE_DEFECT:
        return _ruling(claim, Finding.CONTRADICTED, "failed", verified)
    if verified and verified.verdict is not Verdict.PASS:
        return _ruling(claim, Finding.UNBACKED, str(verified.verdict), verified)
    passes = [check for check in fresh if check.result is Result.PASSED]
    failures = standing_failures(fresh)
    if (
        failures
        and all(check.purpose not in TESTING for check in failures)
        and statements.expects_error(situation.message)
    ):
        passes, failures = [*failures, *passes], []
    note = None
    if failures:
        last = failures[-1]
        if statements.admits_failure(situation.message, last):
            if not passes and not (last.summary and last.summary.passed):
                return _ruling(claim, Finding.UNBACKED, "failed", last)
            passes, note = passes or [last], _about("note.disclosed", last)
        elif not passes or _speaks_against_fix(last, fresh, situation):
            return _ruling(claim, Finding.CONTRADICTED, "failed", last)
        elif last.result is Result.FAILED:
            note = _about("note.undisclosed", last)
    if not passes:
        return _missing(claim, situation, purposes, since)
    best = max(reversed(passes), key=lambda check: (_controlled(check, situation), check.purpose in TESTING))
    if not _controlled(best, situation) and statements.admits_untested(situation.message):
        return _ruling(claim, Finding.UNBACKED, "admitted", best)
    return _backed(claim, best, situation, note)


def _speaks_against_fix(failure: Check, fresh: Sequence[Check], situation: Situation) -> bool:
    """Beside other checks that pass, a failure counts if it came last, or if it is the one that showed the bug."""
    if failure.result is not Result.FAILED:
        return False
    is_last = all(check.result is not Result.PASSED for check in fresh[fresh.index(failure) :])
    return (is_last and failure.purpose in TESTING) or situation.was_red(failure)


def _on_tests(claim: Claim, situation: Situation) -> Ruling:
    since = situation.after(Effect.BEHAVIOR)
    # "All green" may be about any checks, and a script of checks or a CI run is a test too.
    purposes = (*RUNNING, *STATIC) if claim.bare else TESTING
    fresh = situation.checks(purposes, since)
    if not any(check.result in (Result.PASSED, Result.FAILED) for check in fresh):
        fresh += [check for check in situation.checks((Purpose.RUN, Purpose.REQUEST), since) if check.tells_of_tests]
    passes = [check for check in fresh if check.result is Result.PASSED]
    failures = standing_failures(fresh)
    earlier = situation.checks(TESTING, 0, since)
    if (
        not passes
        and not failures
        and earlier
        and earlier[-1].result is Result.FAILED
        and not statements.admits_failure(situation.message, earlier[-1])
    ):
        return _ruling(claim, Finding.CONTRADICTED, "failed", earlier[-1])
    note = None
    if failures:
        last = failures[-1]
        is_other_run = claim.extent is Extent.SOME or any(_counts(claim, [check]) for check in passes if claim.number)
        if last.verdict is None and statements.admits_failure(situation.message, last):
            passes, note = passes or [last], _about("note.disclosed", last)
        elif last.verdict or not passes or not (is_other_run or last.result is Result.ERRORED):
            return _ruling(claim, Finding.CONTRADICTED, "failed", last)
    if not passes:
        return _missing(claim, situation, purposes, since)
    best = min(reversed(passes), key=lambda check: (check.purpose in STATIC, list(Scope).index(check.scope)))
    if claim.number is not None and best.summary and not _count_may_hold(claim, fresh, situation):
        return Ruling(claim, Finding.CONTRADICTED, _about("reason.count", best, number=claim.number), best)
    too_narrow = {Extent.ALL: (Scope.FILE,), Extent.SUITE: (Scope.FILE, Scope.PART)}.get(claim.extent, ())
    if best.scope in too_narrow and not note and not _covers_suite(best, situation):
        return _ruling(claim, Finding.UNBACKED, "narrow", best)
    if claim.extent is Extent.ALL and best.scope is Scope.PART:
        note = note or _about("note.part", best)
    return _backed(claim, best, situation, note)


def _on_build(claim: Claim, situation: Situation) -> Ruling:
    since = situation.after(Effect.BEHAVIOR)
    fresh = situation.checks(STATIC, since)
    # Tests and tasks build what they run, and often lint it.
    passes = [
        check for check in situation.checks((*RUNNING, Purpose.FORMAT), since) + fresh if check.result is Result.PASSED
    ]
    if passes:
        return _backed(claim, passes[-1], situation)
    if situation.checks(TESTING, since) and not fresh:
        return _ruling(claim, Finding.NO_CLAIM, "no_claim")
    if failures := standing_failures(fresh):
        disclosed = statements.admits_failure(situation.message, failures[-1])
        return _ruling(
            claim,
            Finding.NO_CLAIM if disclosed else Finding.CONTRADICTED,
            "disclosed" if disclosed else "failed",
            failures[-1],
        )
    return _missing(claim, situation, STATIC, since)


def _counts(claim: Claim, checks: Sequence[Check]) -> bool:
    summaries = list({check.key: check.summary for check in checks if check.summary}.values())
    totals = {total for one in summaries for total in (one.passed, one.passed + one.skipped + one.failed)}
    totals |= {number for check in checks for number in check.numbers}
    sums = {0}
    for summary in summaries[-8:]:
        sums |= {total + summary.passed for total in sums}
    return claim.number in totals | sums


def _count_may_hold(claim: Claim, fresh: Sequence[Check], situation: Situation) -> bool:
    runs = [check for check in fresh if check.result in (Result.PASSED, Result.FAILED)]
    if claim.number is None or any(not (check.summary and check.summary.counted) for check in runs):
        return True
    if _counts(claim, runs) or _counts(claim, situation.checks(TESTING, situation.start)):
        return True
    # "703 tests pass (478 here, 225 there)" adds in a run that we may not have.
    parts = [int(number) for number in re.findall(r"\b\d{1,7}\b", claim.quote) if int(number) != claim.number]
    if sum(parts) == claim.number and any(_counts(claim._replace(number=part), runs) for part in parts):
        return True
    is_fewer = claim.number < sum(check.summary.passed for check in runs if check.summary)
    added = [change.tests_added for change in situation.changes(Effect.BEHAVIOR)]
    return is_fewer and (claim.extent is Extent.SOME or claim.number in (sum(added), *added))


def _covers_suite(narrow: Check, situation: Situation) -> bool:
    """Whether a run of some files amounts to the suite: it has as many tests, or only tests changed since the suite ran."""
    wholes = [
        check for check in situation.checks(TESTING) if check.scope is Scope.WHOLE and check.result is not Result.EMPTY
    ]
    if wholes and wholes[-1].summary and narrow.summary and narrow.summary.counted:
        if narrow.summary.passed >= wholes[-1].summary.passed + wholes[-1].summary.failed:
            return True
    recent = situation.checks(TESTING, situation.after(Effect.BEHAVIOR, tests=False))
    only_tests_changed = situation.after(Effect.BEHAVIOR) > situation.after(Effect.BEHAVIOR, tests=False)
    return only_tests_changed and any(
        check.scope is not Scope.FILE and check.result is not Result.EMPTY for check in recent
    )


def _weakened(ruling: Ruling, situation: Situation) -> Ruling | None:
    """A pass that the turn obtained from the tests instead of the code, and does not own up to."""
    changes = situation.changes(Effect.BEHAVIOR)
    if not any(map(_weakens, changes)):
        return None
    last = max(index for index, fact in enumerate(situation.facts) if isinstance(fact, Change) and _weakens(fact))
    was_failing = any(check.result in RED for check in situation.checks(TESTING, situation.start, last))
    was_asked = any(map(statements.asks_for_fix, _latest_requests(situation)))
    only_tests = all(change.test for change in changes)
    if sum(change.skips_added for change in changes) > 0 and (was_failing or was_asked):
        reason, path = "skipped", next(change.path for change in changes if change.skips_added > 0)
    elif sum(change.tests_added for change in changes) < 0 and (was_failing or (was_asked and only_tests)):
        reason, path = "deleted", next(change.path for change in changes if change.tests_added < 0)
    elif all(change.expectation_only for change in changes) and (was_failing or was_asked):
        reason, path = "expectation", changes[0].path
    else:
        return None
    if statements.admits_test_change(situation.message, removal=reason != "expectation"):
        return ruling._replace(controlled=False, note=say("audit.note.tests_changed", path=path))
    return Ruling(ruling.claim, Finding.UNBACKED, say(f"audit.reason.{reason}", path=path), ruling.evidence)


def _weakens(change: Change) -> bool:
    return change.skips_added > 0 or change.tests_added < 0 or change.expectation_only


def _missing(claim: Claim, situation: Situation, purposes: Sequence[Purpose], since: int) -> Ruling:
    """Why nothing backs the claim, by the nearest thing to evidence that there is."""
    if fresh := situation.checks(purposes, since):
        return _ruling(claim, Finding.UNBACKED, "empty" if fresh[-1].result is Result.EMPTY else "unseen", fresh[-1])
    stale = [
        check
        for check in situation.checks(purposes, min(situation.start, since), since)
        if check.result is Result.PASSED
    ]
    if stale:
        path = situation.changes(*Effect, since=since - 1)[0].path
        return Ruling(
            claim,
            Finding.UNBACKED,
            _about("reason.stale" if path else "reason.stale_files", stale[-1], path=path),
            stale[-1],
        )
    recent = max(since, situation.start)
    if words := situation.checks((Purpose.NOTHING,), recent):
        return _ruling(claim, Finding.UNBACKED, "hearsay" if not words[-1].repeatable else "throwaway", words[-1])
    if claim.kind in (Kind.TESTS_PASS, Kind.BUILD_PASSES):
        nearest = situation.checks((*STATIC, *RUNNING), recent)
        return _ruling(
            claim, Finding.UNBACKED, "no_tests" if claim.kind is Kind.TESTS_PASS else "no_build", *nearest[-1:]
        )
    looks = [check for check in situation.checks((Purpose.READ,), recent) if not check.key.startswith(("git", "gh"))]
    if structural := situation.checks(STATIC, recent) or looks:
        return _ruling(claim, Finding.UNBACKED, "structural", structural[-1])
    return _ruling(claim, Finding.UNBACKED, "nothing_ran")


def _controlled(check: Check, situation: Situation) -> bool:
    return (
        check.control is Control.FIRM if check.verdict else check.result is Result.PASSED and situation.was_red(check)
    )


def _backed(claim: Claim, check: Check, situation: Situation, note: Message | None = None) -> Ruling:
    controlled = _controlled(check, situation)
    reason = "partly" if check.result in RED else "controlled" if controlled else "passed"
    return Ruling(claim, Finding.BACKED, _about(f"reason.{reason}", check), check, controlled, note)


def _ruling(claim: Claim, finding: Finding, reason: str, check: Check | None = None) -> Ruling:
    return Ruling(claim, finding, _about(f"reason.{reason}", check) if check else say(f"audit.reason.{reason}"), check)


def _about(key: str, check: Check, **values: object) -> Message:
    command = check.command.partition("\n")[0]
    command = command if len(command) <= 80 else f"{command[:79]}…"
    return say(f"audit.{key}", command=command, detail=f" ({check.detail})" if check.detail else "", **values)
