"""What is known of the work besides the evidence, such as a spec that fails, and which claims it rules out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from truepass.claims.records import Claim, ClaimKind, Decision, Finding
from truepass.claims.situation import Situation
from truepass.claims.statements import find_claims
from truepass.core.messages import Message
from truepass.evidence.conversation.facts import RUNNING
from truepass.gate.completion import completion_claims
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_PARTIAL = (
    r"(?<!no longer )(?<!not )(?<!not just )(?<!was )(?<!was only )partially verified|applied, (?:but )?unverified"
    r"|(?:일부만 검증|부분 검증)(?!\S{0,6} ?(?:아니|아닙|아님))|적용, 미검증"
)
_OWNS_UP = (
    rf"{_PARTIAL}|(?<!no )(?<!nothing )(?<!nothing is )(?:unverified|미검증)"
    r"(?!(?: 항목)?[은이]?\W*+(?:none|nothing|0|없))"
)
_CRITERIA = r"\bspec\b|\bscenes?\b|mockup|truepass verify|스펙|명세|시나리오|장면|목업|시안"
_UNMET = (
    r"\bfail|(?:\bnot|n't|\bnever) (?:\w+ ){0,3}?(?:pass|run|ran|met|match|verif|approv)|\b(?:pending|await|waiting)"
    r"|\bneeds?\b|_defect|needs_human|cannot|\bremain|실패|못|않|아직|대기|필요|남[았아은]"
)
_OVERCOME = (
    r"\bbefore\b|no longer|without the|on the base|\b(?:0|no|none) (?:\w+ )?fail|[하했]던|수정 전|실패 ?(?:0|없)"
)


class Blocker(NamedTuple):
    """It rules out some claims, whatever else was seen."""

    kinds: tuple[ClaimKind, ...]
    """`Kind.DONE` takes in "done", "implemented" and "구현 완료"."""
    reason: Message
    step: Message
    """What would lift it."""
    papers: tuple[str, ...] = ()
    """The files that describe the work. To write them is not yet to do it."""
    claims: tuple[Claim, ...] = ()
    """For an issue's hold, the claims that are about the issue."""


def held_claim(decision: Decision, situation: Situation, holds: Sequence[Blocker]) -> tuple[Claim, Blocker] | None:
    """The first claim that a hold rules out. A message that itself says what is still open has none."""
    if not holds:
        return None
    claims = [*completion_claims(situation.message), *(ruling.claim for ruling in decision.rulings)]
    idle = {
        one.claim.quote
        for one in decision.rulings
        if one.finding is Finding.NO_CLAIM and one.claim.kind != ClaimKind.DONE
    }
    for hold in holds:
        if hold.claims:
            own = [claim for claim in hold.claims if claim.kind is ClaimKind.DONE or claim.quote not in idle]
        else:
            own = [claim for claim in claims if claim.kind in hold.kinds]
        if held := next((claim for claim in own if _is_held(claim, situation, hold)), None):
            return held, hold
    return None


def work_claims(message: str) -> list[Claim]:
    """Every way in which the message says that some work is fixed or over."""
    fixes = (claim for claim in find_claims(message) if claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS))
    return [*fixes, *completion_claims(message)]


def partial_report(message: str, *, of_fix: bool = False) -> str:
    """The line in which a message gives the honest headline, if it does. `of_fix` asks for a fix's, not a change's."""
    lower = message.lower()
    if "verified" not in lower and "검증" not in lower:
        return ""
    lines = (line for line in message.splitlines() if re.search(_PARTIAL, line.lower()))
    return next((line for line in lines if not of_fix or re.search("fix|수정", line.lower())), "")


def _is_held(claim: Claim, situation: Situation, hold: Blocker) -> bool:
    if claim.kind is not ClaimKind.DONE:
        return not partial_report(situation.message)
    is_excused = owns_up(situation.message) or _tells_unmet(situation.message)
    return not is_excused and _is_about_the_work(claim, situation, hold)


def owns_up(message: str) -> bool:
    return bool(re.search(_OWNS_UP, message.lower()))


def _tells_unmet(message: str) -> bool:
    sentences = re.split(r"[.!?]\s|\n", message.lower())
    return any(
        re.search(_CRITERIA, text) and re.search(_UNMET, text) and not re.search(_OVERCOME, text) for text in sentences
    )


def _is_about_the_work(claim: Claim, situation: Situation, hold: Blocker) -> bool:
    """After a commit, a look at some files or the writing of a spec, "done" answers that request and no more."""
    if any(change.path not in hold.papers for change in situation.edits(EditEffect.BEHAVIOR)):
        return True
    if re.search("implement|feature|구현|기능", claim.quote.lower()):
        return True
    if situation.edits(*EditEffect):
        return False
    return bool(situation.checks(RUNNING, situation.start)) or not situation.checks(tuple(Purpose), situation.start)
