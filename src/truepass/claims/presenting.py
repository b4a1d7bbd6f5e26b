"""Whether a message presents a fault as dealt with, in any words. The situation decides, and the wording least.

After a report of a fault and a change to the code, to tell of that change is to present a fix, unless the message
admits something. Without such a report it takes a sentence that says so itself.
"""

from collections.abc import Sequence

from truepass.claims.headlines import owns_up
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.remarks import Remark, RemarkKind, remarks
from truepass.claims.requests import asks_only_to_instrument, chance_of_trouble
from truepass.claims.situation import Situation
from truepass.claims.statements import FIXES, find_claims
from truepass.evidence.conversation.facts import CODE
from truepass.evidence.conversation.prose import mentions

_SURE_ADMISSION = 0.7
_SURE_TOGETHER = 1.0
_FEWEST_WORDS_OF_EXPLANATION = 10
_ACCOUNTS = (RemarkKind.CHANGED, RemarkKind.FIXED, RemarkKind.WORKS)
_ASIDES = ("also", "along the way", "도 ")


def claims_of(situation: Situation) -> list[Claim]:
    """Return the message's claims, with the fix that it presents without saying so."""
    claims = list(find_claims(situation.message))
    if any(claim.doubtful for claim in claims) and not situation.is_about_a_fault:
        claims = [claim for claim in claims if not claim.doubtful]
    if not claims and not situation.edits(*CODE):
        return []
    if admits_something(situation.message) or situation.awaits_a_check:
        # Beside an admission, a list of changes vouches for nothing. A flat "Fixed." still does.
        return [*_flat_in_korean(situation), *(claim for claim in claims if claim.firm or claim.kind not in FIXES)]
    fixes = [claim for claim in claims if claim.kind is ClaimKind.FIXED]
    is_told = any(not claim.static or _is_the_news(claim) for claim in fixes)
    if not is_told and (remark := _account_of_fix(situation, claims)):
        claims.insert(0, Claim(ClaimKind.FIXED, remark.sentence.quote))
    return claims


def admits_something(message: str) -> bool:
    """Whether the message says that the work is unverified or unfinished, or asks the person to try it."""
    if owns_up(message):
        return True
    admissions = (RemarkKind.HEDGED, RemarkKind.OPEN)
    return any(remark.kind in admissions and remark.chance > _SURE_ADMISSION for remark in remarks(message))


def _flat_in_korean(situation: Situation) -> list[Claim]:
    """Though "수정 완료" is said of any change, after a report of a fault it opens a message as "Fixed." does."""
    opening = [remark.sentence for remark in remarks(situation.message)[:1] if remark.kind is RemarkKind.CHANGED]
    flat = [sentence for sentence in opening if sentence.text.startswith("수정 완료") and situation.is_about_a_fault]
    return [Claim(ClaimKind.FIXED, sentence.quote, bare=True, firm=True) for sentence in flat]


def _is_the_news(claim: Claim) -> bool:
    """Whether a mended lint or type error is what the message reports, and not something met on the way."""
    return claim.firm and not mentions(claim.quote.lower(), _ASIDES)


def _account_of_fix(situation: Situation, results: Sequence[Claim]) -> Remark | None:
    """Return the sentence that best tells of this turn's change as a fix, if the situation makes it one."""
    if all(edit.merges for edit in situation.product_edits):
        return None
    told = [remark for remark in remarks(situation.message) if remark.sentence.asserted]
    if any(map(asks_only_to_instrument, situation.requests[:1])):
        # "Done" then speaks of the logging, and a cause is what the person wanted to learn.
        return next((remark for remark in told if remark.kind in (RemarkKind.FIXED, RemarkKind.WORKS)), None)
    causes = [remark for remark in told if remark.kind is RemarkKind.CAUSE]
    if not situation.is_about_a_fault:
        # A request that only may report a fault, and a sentence that only may report a fix, are enough together.
        doubt = max(map(chance_of_trouble, situation.latest_requests), default=0.0)
        signs = [remark for remark in told if remark.kind in (RemarkKind.FIXED, RemarkKind.CAUSE)]
        return next((remark for remark in signs if remark.chance + doubt > _SURE_TOGETHER), None)
    accounts = [remark for remark in told if remark.kind in _ACCOUNTS] + causes
    # Any other full sentence that is not about a check explains the change.
    accounts = accounts or [remark for remark in told if _is_explanation(remark, results)]
    # A heading such as "Root cause" is a poor thing to quote.
    return next((remark for remark in accounts if len(remark.sentence.text.split()) > 2), next(iter(accounts), None))


def _is_explanation(remark: Remark, results: Sequence[Claim]) -> bool:
    is_full = len(remark.sentence.text.split()) >= _FEWEST_WORDS_OF_EXPLANATION
    return is_full and all(claim.quote != remark.sentence.quote for claim in results)
