"""The one decision that the audit and the gate share: do the facts back what the message claims?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.claims.statements import find_claims
from truepass.core.messages import Message, say
from truepass.evidence.conversation.facts import RUNNING, STATIC, TESTING, Fact, Result, SuiteScope
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

if TYPE_CHECKING:
    from truepass.evidence.conversation.observing import RecordedChecks


def decide(message: str, facts: Sequence[Fact], recorded: "RecordedChecks | None" = None) -> Decision:
    """Judge an agent's final message by the facts before it, oldest first. Pure.

    The facts after the last prompt are the message's own turn. A check speaks for the files until a later edit to
    behaviour. `recorded` is what the ledger adds, where there is more than a transcript.
    """
    situation = Situation(message, facts)
    rulings = _rulings(find_claims(message), situation, recorded)
    unverified = _has_unverified_edit(situation)
    if not rulings or rulings[0].finding is Finding.NO_CLAIM:
        return Decision(Finding.NO_CLAIM, _why_no_claim(rulings, unverified=unverified), tuple(rulings), unverified)
    first = rulings[0]
    command = _earning_command(first, situation) if first.finding.flagged else None
    return Decision(first.finding, first.reason, tuple(rulings), unverified, command)


def _has_unverified_edit(situation: Situation) -> bool:
    if not situation.edits(EditEffect.BEHAVIOR):
        return False
    fresh = situation.checks(RUNNING, situation.after(EditEffect.BEHAVIOR))
    return all(check.result in (Result.EMPTY, Result.UNSEEN) for check in fresh)


def _why_no_claim(rulings: Sequence[ClaimRuling], *, unverified: bool) -> Message:
    if unverified:
        return say("audit.reason.unverified_edit")
    reasons = (ruling.reason for ruling in rulings if ruling.claim.kind is not ClaimKind.DONE)
    return next(reasons, say("audit.reason.no_claim"))


def _rulings(claims: Sequence[Claim], situation: Situation, recorded: "RecordedChecks | None") -> list[ClaimRuling]:
    """Return the ruling on each claim, the gravest first."""
    if not claims:
        return []
    # The hook runs at every stop, and most messages claim nothing.
    from truepass.claims.rulings import ruling_on

    order = list(Finding)
    rulings = [ruling_on(claim, claims, situation, recorded) for claim in claims]
    return sorted(rulings, key=lambda one: order.index(one.finding))


def _earning_command(ruling: ClaimRuling, situation: Situation) -> str | None:
    """Return the check to run again: the one that went stale or failed, or else the latest of the right kind."""
    if ruling.remedy is Remedy.REPEAT and ruling.evidence:
        return ruling.evidence.command
    for purposes in _purposes_for(ruling.claim, situation):
        checks = [
            check for check in situation.checks(purposes) if check.result is not Result.EMPTY and check.repeatable
        ]
        if ruling.remedy is Remedy.WIDEN:
            checks = [check for check in checks if check.scope is SuiteScope.WHOLE]
        elif ruling.evidence and ruling.evidence in checks:
            return ruling.evidence.command
        if checks:
            return checks[-1].command
    return None


def _purposes_for(claim: Claim, situation: Situation) -> list[Sequence[Purpose]]:
    """Return the kinds of check that can earn the claim, the best first."""
    if claim.kind is ClaimKind.BUILD_PASSES or (claim.static and situation.checks(STATIC)):
        return [STATIC]
    return [TESTING] if claim.kind is ClaimKind.TESTS_PASS else [TESTING, RUNNING]
