"""The gate's policy: whether an agent may end its turn on a message, and what the person is told."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.claims.records import Claim, ClaimKind, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, say
from truepass.evidence.entries import MOST_BLOCKS, GateAction
from truepass.gate.blockers import Blocker, held_claim, owns_up
from truepass.repo.roles import Role
from truepass.repo.settings import Settings
from truepass.repo.staleness import EditEffect


class GateDecision(NamedTuple):
    action: GateAction
    claim: Claim | None = None
    reason: Message | None = None
    hold: Blocker | None = None
    remedy: Remedy | None = None


def gate(
    decision: Decision, situation: Situation, *, settings: Settings, blocks: int, holds: Sequence[Blocker] = ()
) -> GateDecision:
    """`decision` is the audit's on the situation, and `blocks` counts the refused stops of this turn. Pure."""
    changed_code = bool(situation.edits(EditEffect.BEHAVIOR))
    fixes = [one for one in decision.rulings if one.claim.kind is ClaimKind.FIXED and one.finding is Finding.BACKED]
    uncontrolled = fixes[0] if fixes and changed_code and not any(fix.controlled for fix in fixes) else None
    # A hold comes before a lack of evidence, because what lifts it is mostly evidence too.
    if decision.finding is not Finding.CONTRADICTED and (held := held_claim(decision, situation, holds)):
        unearned = GateDecision(GateAction.BLOCK, held[0], held[1].reason, held[1])
    elif decision.finding.flagged:
        unearned = GateDecision(
            GateAction.BLOCK, decision.rulings[0].claim, decision.reason, remedy=decision.rulings[0].remedy
        )
    elif uncontrolled and settings.mode == "strict":
        unearned = GateDecision(
            GateAction.BLOCK, uncontrolled.claim, say("gate.reason.uncontrolled"), remedy=Remedy.SHARPEN
        )
    elif uncontrolled:
        return GateDecision(GateAction.NOTE, uncontrolled.claim, say("gate.reason.never_red"))
    elif decision.unverified_edit and not owns_up(situation.message):
        return GateDecision(GateAction.NOTE, None, say("gate.reason.nothing_ran"))
    else:
        return GateDecision(GateAction.ALLOW)
    if settings.mode == "warn" or _is_docs_only(situation, settings):
        return unearned._replace(action=GateAction.WARN)
    return unearned._replace(action=GateAction.CAP) if blocks >= MOST_BLOCKS else unearned


def _is_docs_only(situation: Situation, settings: Settings) -> bool:
    if situation.edits(EditEffect.BEHAVIOR, EditEffect.TOOLING):
        return False
    return any(settings.role(change.path) is Role.DOCS for change in situation.edits(*EditEffect))
