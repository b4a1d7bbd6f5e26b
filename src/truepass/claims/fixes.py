"""The ruling on "fixed" and "it works": the assessment of the evidence, and what the message's wording adds to it."""

import re
from collections.abc import Collection, Sequence

from truepass.claims.observing import is_about_a_checker, observe, plain_claim
from truepass.claims.reaching import why_too_little
from truepass.claims.reasons import about, backed, missing, ruling
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Finding, Remedy, Standing
from truepass.claims.requests import asks_about_speed, asks_for_failure
from truepass.claims.situation import Situation
from truepass.claims.weakening import forgotten_failure, weakened
from truepass.core.messages import Message, in_languages
from truepass.core.verdict import Control, Proof, Verdict
from truepass.evidence.assessment import Assessment, Lack, assess
from truepass.evidence.checks import CheckState
from truepass.evidence.conversation.facts import RED, STATIC, TESTING, Means, Result, SeenCheck
from truepass.evidence.conversation.observing import AfterFix, RecordedChecks
from truepass.evidence.conversation.prose import mentions
from truepass.evidence.observations import Observation
from truepass.shell import Purpose

# The finding, the reason and the remedy for each state that stands in the way, the gravest first.
_OBJECTIONS = {
    CheckState.FAILING: (Finding.CONTRADICTED, "failed", Remedy.REPAIR),
    CheckState.NEEDS_HUMAN: (Finding.UNBACKED, "needs_human", Remedy.ASK),
    CheckState.NO_CONTROL: (Finding.UNBACKED, "spec_defect", Remedy.SHARPEN),
    CheckState.APPROVED: (Finding.UNBACKED, "approved", Remedy.REPEAT),
}
_OPENING = 300
_COMPLAINT = (
    r"(?<!no )(?<!without )(?<!zero )\b(?:\w*lint\w*|compil\w+|type.?check\w*|type|clippy|tsc|mypy) "
    r"(?:error|fail|flagged|complain)"
)


def on_fix(claim: Claim, claims: Sequence[Claim], situation: Situation, recorded: RecordedChecks | None) -> ClaimRuling:
    """Judge one of the message's `claims` by `assess`. A failure that the message explains is left out of that."""
    recorded = recorded or RecordedChecks()
    claim = claim._replace(static=_is_static(claim, claims, situation))
    if situation.is_second_attempt and not claim.static:
        recorded = recorded._replace(requirements=recorded.requirements._replace(recurring=True))
    observations = [run for run in observe(claim, situation, recorded) if _bears_on(claim, run, situation)]
    assessment = _assessed(observations, recorded)
    failures = _excusable_failures(assessment, situation)
    if not failures:
        return _ruling_by(assessment, claim, situation)
    last = list(failures.values())[-1]
    if all(_is_expected(check, situation) for check in failures.values()):
        return _ruling_by(_assessed(_as_passes(observations, failures), recorded), claim, situation)
    if situation.admits_failure(last):
        rest = _assessed([run for run in observations if run.place not in failures], recorded)
        return _despite_failure(last, rest, claim, situation)
    note = about("note.undisclosed", last) if last.result is Result.FAILED else None
    return _ruling_by(assessment, claim, situation, note)


def _bears_on(claim: Claim, run: Observation, situation: Situation) -> bool:
    """Tests that pass on the old files too say nothing against a mended lint, a speed-up or an aside in a feature."""
    if not run.is_automatic_objection or run.is_gamed:
        return True
    if claim.static or any(map(asks_about_speed, situation.latest_requests)):
        return False
    return situation.is_about_a_fault or (claim.kind is ClaimKind.FIXED and claim.firm)


def standing_of(situation: Situation, recorded: RecordedChecks | None) -> Standing:
    """Return how far this turn's change is proven. It must have changed product code."""
    recorded, claim = recorded or RecordedChecks(), plain_claim(situation)
    observations = observe(claim, situation, recorded)
    assessment = _assessed(observations, recorded)
    failures = _excusable_failures(assessment, situation)
    if failures and all(_is_beside_the_change(check, situation) for check in failures.values()):
        # The tests that did pass in such a run still count.
        with_passes = {place for place, check in failures.items() if check.summary and check.summary.passed}
        expected = {place for place, check in failures.items() if _is_expected(check, situation)}
        kept = [run for run in observations if run.place not in failures.keys() - with_passes - expected]
        assessment = _assessed(_as_passes(kept, failures), recorded)
    proof = assessment.proof or Proof.UNTESTED
    if proof is Proof.UNTESTED:
        running = [check for check in AfterFix(situation, static=claim.static).checks if check.is_pending]
        return Standing(proof, running[-1] if running else None)
    against = [each for each in assessment.unverified if each.state is CheckState.FAILING]
    deciding = against or assessment.verified or assessment.unverified
    best = max(reversed(deciding), key=lambda each: each.last.control is Control.FIRM)
    unreached = assessment.unreached if best.last.control is Control.FIRM and proof is Proof.EXERCISED else ()
    return Standing(proof, _check_of(best.last, situation), tuple(unreached))


def _is_beside_the_change(failure: SeenCheck, situation: Situation) -> bool:
    """Whether the message explains a failure as something else than the fault that the turn set out to mend."""
    if _is_expected(failure, situation):
        return True
    if not situation.admits_failure(failure):
        return False
    from truepass.claims.admissions import calls_a_failure_old

    return not situation.is_about_a_fault or calls_a_failure_old(situation.message)


def _as_passes(observations: Sequence[Observation], places: Collection[int]) -> list[Observation]:
    return [run._replace(verdict=Verdict.PASS) if run.place in places else run for run in observations]


def _assessed(observations: Sequence[Observation], recorded: RecordedChecks) -> Assessment:
    return assess(observations, recorded.files, recorded.requirements)


def _excusable_failures(assessment: Assessment, situation: Situation) -> dict[int, SeenCheck]:
    """Return the failing checks by their place among the facts, in order.

    Wording excuses a failed `verify` only if a later check had a control, which
    shows that the fix is not what fails.
    """
    runs = [
        check.last for check in (*assessment.unverified, *assessment.outweighed) if check.state is CheckState.FAILING
    ]
    controlled_at = max((check.last.at for check in assessment.verified if check.last.controlled), default=0.0)
    found = {}
    for run in runs:
        check = _check_of(run, situation)
        # Nor does it excuse an answer that has not changed, which is a failure without looking like one.
        if run.place is not None and check.result in RED and (not check.verdict or run.at < controlled_at):
            found[run.place] = check
    return dict(sorted(found.items()))


def _is_expected(failure: SeenCheck, situation: Situation) -> bool:
    """Whether the message presents a failure as what the change should bring about."""
    from truepass.claims.admissions import expects_error

    if failure.purpose in TESTING and any(map(asks_for_failure, situation.latest_requests)):
        return situation.admits_failure(failure)
    return failure.purpose not in (*TESTING, *STATIC) and expects_error(situation.message, failure)


def _despite_failure(failure: SeenCheck, rest: Assessment, claim: Claim, situation: Situation) -> ClaimRuling:
    """The message owns up to a failure, so the claim rests on the other checks, or on the tests that did pass."""
    note = about("note.disclosed", failure)
    if rest.verified or any(check.state in (*_OBJECTIONS, CheckState.GAMED) for check in rest.unverified):
        return _ruling_by(rest, claim, situation, note)
    if not (failure.summary and failure.summary.passed):
        return ruling(claim, Finding.UNBACKED, "failed", failure, Remedy.REPAIR)
    if situation.admits_untested:
        return ruling(claim, Finding.UNBACKED, "admitted", failure)
    return backed(claim, failure, situation, note)


def _ruling_by(assessment: Assessment, claim: Claim, situation: Situation, note: Message | None = None) -> ClaimRuling:
    if claim.kind is ClaimKind.WORKS and not situation.is_about_a_fault:
        # After a refactor or an upgrade, "it works" is just what a guard shows.
        assessment = assessment._replace(lack=None) if assessment.lack is Lack.GUARDS else assessment
    if not assessment.may_claim_fixed:
        return _objection(assessment, claim, situation)
    passes = [(each.last.control is Control.FIRM, _check_of(each.last, situation)) for each in assessment.verified]
    # A controlled check is the best evidence, then a test run, and among equals the latest.
    controlled, best = max(reversed(passes), key=lambda one: (one[0], one[1].purpose in TESTING))
    if not controlled and situation.admits_untested:
        return ruling(claim, Finding.UNBACKED, "admitted", best)
    if not controlled and (failure := forgotten_failure(situation)):
        return ruling(claim, Finding.UNBACKED, "failed_before", failure, Remedy.REPEAT)
    return backed(claim, best, situation, note, controlled=controlled)


def _objection(assessment: Assessment, claim: Claim, situation: Situation) -> ClaimRuling:
    """Return the ruling that names the gravest thing in the way of the claim."""
    latest = {check.state: check.last for check in assessment.unverified}
    found = [check.last for check in assessment.unverified if check.last.is_automatic_objection]
    if found and CheckState.FAILING not in latest:
        # Its reason is a whole sentence, which says that truepass ran it.
        run = max(found, key=lambda each: each.is_gamed)
        remedy = Remedy.RESTORE if run.changed_tests else Remedy.SHARPEN
        return ClaimRuling(claim, Finding.UNBACKED, in_languages(run.reason), _from_saved_command(run), remedy=remedy)
    for state, (finding, reason, remedy) in _OBJECTIONS.items():
        if state in latest:
            check = _check_of(latest[state], situation)
            is_unchanged = state is CheckState.FAILING and check.result is Result.PASSED
            return ruling(claim, finding, "same_answer" if is_unchanged else reason, check, remedy)
    if gamed := latest.get(CheckState.GAMED):
        as_if_earned = backed(claim, _check_of(gamed, situation), situation)
        if doubt := weakened(as_if_earned, situation):
            return doubt
    after_fix = AfterFix(situation, static=claim.static)
    for state, reason in ((CheckState.FAILED_BEFORE, "failed_before"), (CheckState.STALE, "stale_files")):
        # Where nothing at all ran since the edit, `missing` can name the file that was edited.
        if state in latest and (assessment.verified or after_fix.checks):
            return ruling(claim, Finding.UNBACKED, reason, _from_saved_command(latest[state]), Remedy.REPEAT)
    if assessment.verified and assessment.lack:
        check = _check_of(assessment.verified[-1].last, situation)
        reason = "again" if assessment.lack is Lack.RECURRING else "guards"
        return ruling(claim, Finding.UNBACKED, reason, check, Remedy.SHARPEN)
    passes = [check for check in reversed(after_fix.checks) if check.result is Result.PASSED]
    # Tests that missed the change are a more telling reason than a chore that followed them.
    for check in sorted(passes, key=lambda check: check.means is Means.UNKNOWN):
        if reason := why_too_little(check, claim, situation, after_fix):
            return ruling(claim, Finding.UNBACKED, reason, check, Remedy.REACH)
    return missing(claim, situation, after_fix.purposes, after_fix.since)


def _check_of(run: Observation, situation: Situation) -> SeenCheck:
    fact = situation.facts[run.place] if run.place is not None else None
    return fact if isinstance(fact, SeenCheck) else _from_saved_command(run)


def _from_saved_command(run: Observation) -> SeenCheck:
    """Return a check from the ledger as a fact, named by the line that runs it again."""
    result = Result.FAILED if run.verdict is Verdict.CODE_DEFECT else Result.PASSED
    return SeenCheck(run.saved_command._replace(covers=()).line, Purpose.RUN, result, detail=run.summary)


def _is_static(claim: Claim, claims: Sequence[Claim], situation: Situation) -> bool:
    """Whether the bug was itself a build, type or lint error."""
    if claim.static:
        return True
    # A bare "Fixed." is about what the other claims name, unless they name it as an aside.
    static_quotes = (other.quote.lower() for other in claims if other.kind is ClaimKind.FIXED and other.static)
    if claim.bare and any(not mentions(quote, ("also", "along the way", "도 ")) for quote in static_quotes):
        return True
    return _blames_a_checker(claim, situation.message) or is_about_a_checker(situation)


def _blames_a_checker(claim: Claim, message: str) -> bool:
    """Whether the claim's sentence gives a checker's complaint as the bug; for a vague claim, the message's start."""
    if not mentions(f"{claim.quote} {message[:_OPENING]}".lower(), ("error", "fail", "flagged", "complain")):
        return False
    text = re.split(r"\b(?:also|and|along the way)\b", claim.quote.lower())[0]
    if claim.bare or re.search(r"\bCI\b", claim.quote):
        text += " " + message[:_OPENING].lower().partition("also")[0]
    return bool(re.search(_COMPLAINT, text))
