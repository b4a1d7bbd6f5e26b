"""The one decision that the audit and the gate share: do the facts back what the message claims?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from truepass.claims.presenting import claims_of
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Decision, Finding, Remedy, Standing
from truepass.claims.situation import Situation
from truepass.claims.statements import FIXES
from truepass.core.messages import Message, say
from truepass.core.verdict import Proof
from truepass.evidence.conversation.facts import RUNNING, STATIC, TESTING, Result, SeenCheck, SuiteScope
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

if TYPE_CHECKING:
    from truepass.evidence.conversation.observing import RecordedChecks


def decide(situation: Situation, recorded: "RecordedChecks | None" = None) -> Decision:
    """Judge an agent's final message by the facts before it. Pure.

    A check speaks for the files until a later edit to behaviour. `recorded` is what the ledger adds, where there is
    more than a transcript.
    """
    claims = claims_of(situation)
    found, standing = _rulings(claims, situation, recorded), _standing(situation, recorded)
    if (found or standing) and situation.unread_checks():
        found, standing = _allowing_for_unread(found, standing, claims, situation, recorded)
    order = list(Finding)
    rulings = tuple(sorted(found, key=lambda one: order.index(one.finding)))
    if not rulings or rulings[0].finding is Finding.NO_CLAIM:
        return Decision(Finding.NO_CLAIM, _why_no_claim(rulings, standing), rulings, standing)
    first = rulings[0]
    command = _earning_command(first, situation) if first.finding.flagged else None
    return Decision(first.finding, first.reason, rulings, standing, command)


def _allowing_for_unread(
    rulings: Sequence[ClaimRuling],
    standing: Standing | None,
    claims: Sequence[Claim],
    situation: Situation,
    recorded: "RecordedChecks | None",
) -> tuple[list[ClaimRuling], Standing | None]:
    """Return the rulings and the standing, with "cannot tell" where an unread call could change them."""
    from truepass.claims.unread import at_best, undecided_ruling, undecided_standing

    best = at_best(situation)
    pairs = zip(rulings, _rulings(claims, best, recorded), strict=True)
    rulings = [undecided_ruling(read, hoped, situation) for read, hoped in pairs]
    return rulings, standing and undecided_standing(standing, _standing(best, recorded), situation)


def _standing(situation: Situation, recorded: "RecordedChecks | None") -> Standing | None:
    if not situation.product_edits:
        return None
    if not recorded and not situation.checks((*RUNNING, *STATIC, Purpose.FORMAT), situation.start):
        return Standing(Proof.UNTESTED)
    from truepass.claims.fixes import standing_of

    return standing_of(situation, recorded)


def _why_no_claim(rulings: Sequence[ClaimRuling], standing: Standing | None) -> Message:
    if standing and standing.proof in (Proof.UNTESTED, Proof.CANNOT_TELL):
        if not standing.check:
            return say("audit.reason.unverified_edit")
        from truepass.claims.reasons import about

        return about("reason.running" if standing.proof is Proof.UNTESTED else "reason.unread", standing.check)
    reasons = (ruling.reason for ruling in rulings if ruling.claim.kind is not ClaimKind.DONE)
    return next(reasons, say("audit.reason.no_claim"))


def _rulings(claims: Sequence[Claim], situation: Situation, recorded: "RecordedChecks | None") -> list[ClaimRuling]:
    """Return the ruling on each claim, in their order."""
    if not claims:
        return []
    # The hook runs at every stop, and most messages claim nothing.
    from truepass.claims.rulings import ruling_on

    return [ruling_on(claim, claims, situation, recorded) for claim in claims]


def _earning_command(ruling: ClaimRuling, situation: Situation) -> str | None:
    """Return the check to run again: the one that went stale or failed, or else the latest that can show the claim."""
    if ruling.remedy is Remedy.REPEAT and ruling.evidence:
        return ruling.evidence.command
    for purposes in _purposes_for(ruling.claim, situation):
        checks = [check for check in situation.checks(purposes) if _could_earn(check, ruling.claim, situation)]
        if ruling.remedy is Remedy.WIDEN:
            checks = [check for check in checks if check.scope is SuiteScope.WHOLE]
        elif ruling.evidence and ruling.evidence in checks:
            return ruling.evidence.command
        if checks:
            return checks[-1].command
    return None


def _could_earn(check: SeenCheck, claim: Claim, situation: Situation) -> bool:
    if check.result is Result.EMPTY or not check.repeatable:
        return False
    if claim.kind not in FIXES or check.purpose in STATIC:
        return True
    from truepass.evidence.conversation.reach import gap_to_change

    edits = situation.edits(EditEffect.BEHAVIOR, since=situation.work_start)
    return not check.only_started and not gap_to_change(check, edits, situation.latest_requests)


def _purposes_for(claim: Claim, situation: Situation) -> list[Sequence[Purpose]]:
    """Return the kinds of check that can earn the claim, the best first."""
    if claim.kind is ClaimKind.BUILD_PASSES or (claim.static and situation.checks(STATIC)):
        return [STATIC]
    return [TESTING] if claim.kind is ClaimKind.TESTS_PASS else [TESTING, RUNNING]
