"""Storing a claim of a fix with its request and its evidence, so that a record exists without anyone making one."""

from truepass.claims.records import ClaimKind, Decision, Finding
from truepass.claims.requests import reports_trouble
from truepass.claims.situation import Situation
from truepass.core.masking import masked_start
from truepass.evidence.entries import ClaimData, EvidenceRow
from truepass.gate.blockers import partial_report
from truepass.gate.context import HookContext
from truepass.gate.policy import GateDecision
from truepass.repo.staleness import EditEffect

_TEXT_KEPT = 500
_FILES_KEPT = 20


def remember(context: HookContext, decision: Decision, situation: Situation, outcome: GateDecision, issue: str) -> None:
    """An honest "fix applied, partially verified" is an attempt too. `issue` names the one that it is about."""
    is_repair = bool(decision.rulings) and any(map(reports_trouble, situation.latest_requests))
    kinds = (ClaimKind.FIXED, ClaimKind.WORKS) if is_repair else (ClaimKind.FIXED,)
    rulings = [one for one in decision.rulings if one.claim.kind in kinds and one.finding is not Finding.NO_CLAIM]
    # A lint error that is back is no bug come back.
    rulings = [one for one in rulings if not one.claim.static]
    ruling = min(rulings, key=lambda one: (one.claim.kind is not ClaimKind.FIXED, one.claim.bare), default=None)
    quote = ruling.claim.quote if ruling else partial_report(situation.message, of_fix=True)
    if not quote:
        return
    from truepass.claims.causes import named_cause
    from truepass.core.messages.terms import keys_of, topical_request

    request, quote = masked_start(topical_request(situation.requests), _TEXT_KEPT), masked_start(quote, _TEXT_KEPT)
    check = ruling.evidence if ruling else None
    data = ClaimData(
        request=request,
        claim=quote,
        cause=masked_start(named_cause(situation.message), _TEXT_KEPT),
        finding=ruling.finding if ruling and not outcome.hold else Finding.UNBACKED,
        controlled=bool(ruling and ruling.controlled),
        evidence=EvidenceRow(check.command, check.result, check.evidence) if check else None,
        files=list(dict.fromkeys(change.path for change in situation.edits(EditEffect.BEHAVIOR)))[:_FILES_KEPT],
        issue=issue,
        keys=" ".join(sorted(keys_of(f"{request}\n{quote}"))),
    )
    context.record(data)
