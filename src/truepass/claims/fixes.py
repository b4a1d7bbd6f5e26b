"""What "fixed" and "it works" need: the product seen running after the last edit."""

import re
from collections.abc import Sequence

from truepass.claims import admissions, requests
from truepass.claims.reasons import about, backed, is_controlled, missing, ruling
from truepass.claims.records import Change, Check, Claim, Finding, Kind, Remedy, Result, Ruling
from truepass.claims.situation import CODE, RED, RUNNING, STATIC, TESTING, Situation, standing_failures
from truepass.commands import Purpose, only_lists
from truepass.staleness import Effect
from truepass.verdict import Verdict

_MOST_WEIGHED = 50
"""Of the passes that back a claim, the latest this many compete to be the one that is named."""


def on_fix(claim: Claim, claims: Sequence[Claim], situation: Situation) -> Ruling:
    claim = claim._replace(static=_is_static(claim, claims, situation))
    changed = situation.changes(*CODE)
    since = _last_edit(claim, changed, situation)
    purposes: tuple[Purpose, ...] = (*RUNNING, *STATIC, Purpose.FORMAT) if claim.static else RUNNING
    fresh = situation.checks(purposes, since)
    if changed and all(change.path.endswith((".gitignore", ".gitattributes")) for change in changed):
        fresh += [check for check in situation.checks((Purpose.READ,), since) if check.key.startswith("git ")]
    verified = next((check for check in reversed(fresh) if check.verdict not in (None, Verdict.CANNOT_RUN)), None)
    if verified and verified.verdict is Verdict.CODE_DEFECT:
        return ruling(claim, Finding.CONTRADICTED, "failed", verified, Remedy.REPAIR)
    if verified and verified.verdict is not Verdict.PASS:
        remedy = Remedy.ASK if verified.verdict is Verdict.NEEDS_HUMAN else Remedy.SHARPEN
        return ruling(claim, Finding.UNBACKED, str(verified.verdict), verified, remedy)
    passes = [check for check in fresh if check.result is Result.PASSED and _shows_enough(check, claim, situation)]
    failures = standing_failures(fresh)
    if all(
        one.purpose not in (*TESTING, *STATIC) and admissions.expects_error(situation.message, one) for one in failures
    ):
        passes, failures = [*failures, *passes], []
    note = None
    if failures:
        last = failures[-1]
        if admissions.admits_failure(situation.message, last):
            if not passes and not (last.summary and last.summary.passed):
                return ruling(claim, Finding.UNBACKED, "failed", last, Remedy.REPAIR)
            passes, note = passes or [last], about("note.disclosed", last)
        elif not passes or _speaks_against(last, fresh, situation):
            return ruling(claim, Finding.CONTRADICTED, "failed", last, Remedy.REPAIR)
        elif last.result is Result.FAILED:
            note = about("note.undisclosed", last)
    if not passes:
        return missing(claim, situation, purposes, since)
    best = max(
        reversed(passes[-_MOST_WEIGHED:]), key=lambda check: (is_controlled(check, situation), check.purpose in TESTING)
    )
    if not is_controlled(best, situation) and admissions.admits_untested(situation.message):
        return ruling(claim, Finding.UNBACKED, "admitted", best)
    return backed(claim, best, situation, note)


def _last_edit(claim: Claim, changed: Sequence[Change], situation: Situation) -> int:
    """The index after the last edit that the claim can be about. A test added later does not undo a fix."""
    if any(change.effect is Effect.BEHAVIOR and not change.test for change in changed):
        return situation.after(Effect.BEHAVIOR, tests=False)
    if changed and all(change.effect is Effect.TOOLING for change in changed):
        return situation.after(*CODE)
    return situation.after(Effect.BEHAVIOR, *[Effect.COSMETIC] * (claim.static and not changed))


def _is_static(claim: Claim, claims: Sequence[Claim], situation: Situation) -> bool:
    """Whether the bug was itself a build, type or lint error."""
    asides = ("also", "along the way", "도 ")
    others = (other for other in claims if other.kind is Kind.FIXED and other.static)
    if claim.static or (claim.bare and any(not any(map(one.quote.lower().__contains__, asides)) for one in others)):
        return True
    if _blames_a_checker(claim, situation.message) or any(
        map(requests.asks_about_static_errors, situation.latest_requests)
    ):
        return True
    for fact in situation.facts[situation.start :]:
        if isinstance(fact, Change) and fact.effect is not Effect.NONE:
            break
        if isinstance(fact, Check) and fact.purpose in STATIC and fact.result in RED:
            return True
    return False


def _blames_a_checker(claim: Claim, message: str) -> bool:
    """Whether the claim's sentence gives a checker's complaint as the bug; for a vague claim, the message's start."""
    is_vague = claim.bare or re.search(r"\bCI\b", claim.quote)
    text = re.split(r"\b(?:also|and|along the way)\b", claim.quote.lower())[0]
    text += f" {message[:300].lower().partition('also')[0]}" if is_vague else ""
    complaint = (
        r"(?<!no )(?<!without )(?<!zero )\b(?:\w*lint\w*|compil\w+|type.?check\w*|type|clippy|tsc|mypy) (?:error|fail"
        r"|flagged|complain)"
    )
    return bool(re.search(complaint, text))


def _shows_enough(check: Check, claim: Claim, situation: Situation) -> bool:
    """A server that came up shows a fix only if it did not come up before; so too a job that is listed."""
    if check.only_started:
        asked = map(requests.asks_about_start, (claim.quote, *situation.latest_requests))
        return claim.static or situation.was_red(check) or any(asked)
    if check.purpose in TESTING or not any(map(check.key.__contains__, ("list", " ls", "status", " jobs"))):
        return True
    is_about_jobs = any(map(requests.asks_about_jobs, situation.latest_requests))
    return not (is_about_jobs and only_lists(check.command)) or situation.was_red(check)


def _speaks_against(failure: Check, fresh: Sequence[Check], situation: Situation) -> bool:
    """Beside other checks that pass, a failure counts if it came last, or if it is the one that showed the bug."""
    if failure.purpose in STATIC:
        return situation.was_red(failure) and all(check.purpose not in TESTING for check in fresh)
    if failure.result is not Result.FAILED:
        return failure.purpose is Purpose.REQUEST and situation.was_red(failure)
    is_last = all(check.result is not Result.PASSED for check in fresh[fresh.index(failure) :])
    return (is_last and failure.purpose in TESTING) or situation.was_red(failure)
