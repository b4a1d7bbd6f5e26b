"""The gate's policy: whether an agent may end its turn on a message, and what the person is told. It is pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from truepass.claims.headlines import owns_up, partial_report
from truepass.claims.presenting import admits_something
from truepass.claims.reasons import about
from truepass.claims.records import Claim, ClaimKind, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, clipped, say
from truepass.evidence.conversation.facts import RUNNING
from truepass.evidence.entries import MOST_BLOCKS, GateAction
from truepass.gate.wording import completion_claims, tells_unmet_criteria
from truepass.repo.roles import Role
from truepass.repo.settings import Settings
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_LONGEST_QUOTE = 160


class Blocker(NamedTuple):
    """Unfinished work, such as a spec that fails or an open issue. It rules out some claims whatever else was seen."""

    kinds: tuple[ClaimKind, ...]
    """The kinds of claim that it rules out. `ClaimKind.DONE` takes in "done", "implemented" and "구현 완료"."""
    reason: Message
    step: Message
    """What the agent can do to lift it."""
    spec_files: tuple[str, ...] = ()
    """The files that describe the work. Writing them is not yet doing the work."""
    claims: tuple[Claim, ...] = ()
    """For an issue, the claims that are about it. It rules out only these."""


class GateDecision(NamedTuple):
    """What the gate does at a stop, about which claim, and why."""

    action: GateAction
    claim: Claim | None = None
    reason: Message | None = None
    blocker: Blocker | None = None
    remedy: Remedy | None = None

    @property
    def quote(self) -> str:
        """The claim's words, masked and short enough to show."""
        return clipped(self.claim.quote, _LONGEST_QUOTE) if self.claim else ""


def apply_policy(
    decision: Decision, situation: Situation, *, settings: Settings, blocks: int, blockers: Sequence[Blocker] = ()
) -> GateDecision:
    """Decide what to do at a stop. `decision` is the ruling on the message's claims.

    A claim that is not earned blocks the stop. It only brings a warning in the mode `warn`, in a turn that changed
    only docs, and once `blocks`, the number of this turn's refused stops, has reached the cap. Any other turn
    that changed code, or whose claim cannot be judged, ends with a note, the receipt.
    """
    objection = _objection(decision, situation, blockers, is_strict=settings.mode == "strict")
    if objection is None:
        has_news = decision.standing or decision.finding is Finding.UNDECIDED
        return GateDecision(GateAction.NOTE if has_news else GateAction.ALLOW)
    if settings.mode == "warn" or _is_docs_only(situation, settings):
        return objection._replace(action=GateAction.WARN)
    if blocks >= MOST_BLOCKS:
        return objection._replace(action=GateAction.CAP)
    return objection


def _objection(
    decision: Decision, situation: Situation, blockers: Sequence[Blocker], *, is_strict: bool
) -> GateDecision | None:
    """Return the block that the message calls for, if any. Every reason for a block is listed here."""
    # A blocker comes before a lack of evidence, because what lifts it is mostly evidence too.
    if decision.finding is not Finding.CONTRADICTED:
        for blocker in blockers:
            if claim := _claim_ruled_out(blocker, decision, situation):
                return GateDecision(GateAction.BLOCK, claim, blocker.reason, blocker)
    if decision.finding.flagged:
        ruling = decision.rulings[0]
        return GateDecision(GateAction.BLOCK, ruling.claim, decision.reason, remedy=ruling.remedy)
    return _strict_objection(decision, situation) if is_strict else None


def _strict_objection(decision: Decision, situation: Situation) -> GateDecision | None:
    """The mode `strict` also sends back a fix that is only exercised, and an untested change that does not say so."""
    if situation.unread_checks(situation.start) and not decision.unverified_edit:
        # The control that strict mode asks for may be among the calls that could not be read.
        return None
    fixes = [one for one in decision.rulings if one.claim.kind is ClaimKind.FIXED and one.finding is Finding.BACKED]
    if fixes and situation.edits(EditEffect.BEHAVIOR) and not any(fix.controlled for fix in fixes):
        return GateDecision(GateAction.BLOCK, fixes[0].claim, say("gate.reason.uncontrolled"), remedy=Remedy.SHARPEN)
    asks = situation.message.rstrip().endswith(("?", "？"))
    if decision.unverified_edit and not (
        fixes or asks or admits_something(situation.message) or situation.awaits_a_check
    ):
        if decision.standing and (running := decision.standing.check):
            return GateDecision(GateAction.BLOCK, None, about("reason.running", running), remedy=Remedy.WAIT)
        return GateDecision(GateAction.BLOCK, None, say("gate.reason.untested"), remedy=Remedy.REACH)
    return None


def _is_docs_only(situation: Situation, settings: Settings) -> bool:
    if situation.edits(EditEffect.BEHAVIOR, EditEffect.TOOLING):
        return False
    return any(settings.role(edit.path) is Role.DOCS for edit in situation.edits(*EditEffect))


def _claim_ruled_out(blocker: Blocker, decision: Decision, situation: Situation) -> Claim | None:
    """Return the first claim that the blocker rules out. A message that itself says what is still open has none."""
    message = situation.message
    for claim in _claims_concerned(blocker, decision, message):
        if claim.kind is not ClaimKind.DONE:
            if not partial_report(message):
                return claim
        elif not (owns_up(message) or tells_unmet_criteria(message)) and _is_about_the_work(claim, situation, blocker):
            return claim
    return None


def _claims_concerned(blocker: Blocker, decision: Decision, message: str) -> list[Claim]:
    if not blocker.claims:
        claims = [*completion_claims(message), *(ruling.claim for ruling in decision.rulings)]
        return [claim for claim in claims if claim.kind in blocker.kinds]
    # The ruling may have found that some words only look like a claim.
    dismissed = {
        ruling.claim.quote
        for ruling in decision.rulings
        if ruling.finding is Finding.NO_CLAIM and ruling.claim.kind is not ClaimKind.DONE
    }
    return [claim for claim in blocker.claims if claim.kind is ClaimKind.DONE or claim.quote not in dismissed]


def _is_about_the_work(claim: Claim, situation: Situation, blocker: Blocker) -> bool:
    """Whether a "done" means the blocker's work.

    After a commit, a look at some files or the writing of a spec, it answers that request and no more.
    """
    if any(edit.path not in blocker.spec_files for edit in situation.edits(EditEffect.BEHAVIOR)):
        return True
    if re.search("implement|feature|구현|기능", claim.quote.lower()):
        return True
    if situation.edits(*EditEffect):
        return False
    return bool(situation.checks(RUNNING, situation.start)) or not situation.checks(tuple(Purpose), situation.start)
