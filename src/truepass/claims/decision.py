"""The one decision that the audit and the gate share: do the facts back what the message claims?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.claims.statements import find_claims
from truepass.core.messages import say
from truepass.evidence.conversation.facts import RUNNING, STATIC, TESTING, Fact, Result
from truepass.repo.staleness import EditEffect

if TYPE_CHECKING:
    from truepass.evidence.conversation.observing import RecordedChecks


def decide(message: str, facts: Sequence[Fact], recorded: "RecordedChecks | None" = None) -> Decision:
    """Judge an agent's final message by the facts before it, oldest first. Pure.

    The facts after the last `Request` are the message's own turn. A check speaks for the files until a later `Change`
    to behaviour. `recorded` is what the ledger adds, where there is more than a transcript.
    """
    situation = Situation(message, facts)
    rulings = _rulings(find_claims(message), situation, recorded)
    fresh = situation.checks(RUNNING, situation.after(EditEffect.BEHAVIOR))
    unverified = bool(situation.edits(EditEffect.BEHAVIOR)) and all(
        check.result in (Result.EMPTY, Result.UNSEEN) for check in fresh
    )
    if not rulings or rulings[0].finding is Finding.NO_CLAIM:
        explained = [ruling.reason for ruling in rulings if ruling.claim.kind is not ClaimKind.DONE]
        reason = (
            say("audit.reason.unverified_edit") if unverified else next(iter(explained), say("audit.reason.no_claim"))
        )
        return Decision(Finding.NO_CLAIM, reason, tuple(rulings), unverified)
    first = rulings[0]
    command = _earning_command(first, situation) if first.finding.flagged else None
    return Decision(first.finding, first.reason, tuple(rulings), unverified, command)


def _rulings(claims: Sequence[Claim], situation: Situation, recorded: "RecordedChecks | None") -> list[ClaimRuling]:
    """The one that decides the finding first."""
    if not claims:
        return []
    # The hook runs at every stop, and most messages claim nothing.
    from truepass.claims.rulings import ruling_on

    order = list(Finding)
    rulings = [ruling_on(claim, claims, situation, recorded) for claim in claims]
    return sorted(rulings, key=lambda one: order.index(one.finding))


def _earning_command(ruling: ClaimRuling, situation: Situation) -> str | None:
    """The check to run again: the one that went stale or failed, or else the session's latest of the right kind."""
    if ruling.remedy is Remedy.REPEAT and ruling.evidence:
        return ruling.evidence.command
    static = ruling.claim.kind is ClaimKind.BUILD_PASSES or (ruling.claim.static and bool(situation.checks(STATIC)))
    kinds = [STATIC] if static else [TESTING] if ruling.claim.kind is ClaimKind.TESTS_PASS else [TESTING, RUNNING]
    for purposes in kinds:
        checks = [
            check for check in situation.checks(purposes) if check.result is not Result.EMPTY and check.repeatable
        ]
        if ruling.remedy is Remedy.WIDEN:
            checks = [check for check in checks if check.scope == "whole"]
        elif ruling.evidence in checks:
            return ruling.evidence.command if ruling.evidence else None
        if checks:
            return checks[-1].command
    return None
