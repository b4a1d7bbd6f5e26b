"""The ruling on one claim: whether it is about code at all, and then what its kind needs."""

from collections.abc import Sequence

from truepass.claims import requests
from truepass.claims.fixes import on_fix
from truepass.claims.passes import on_build, on_tests
from truepass.claims.reasons import ruling
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Extent, Finding
from truepass.claims.situation import Situation
from truepass.claims.weakening import weakened
from truepass.evidence.conversation.facts import CODE, RUNNING, TESTING, SeenPrompt
from truepass.evidence.conversation.observing import RecordedChecks
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_RECENT_TURNS = 2


def ruling_on(
    claim: Claim, claims: Sequence[Claim], situation: Situation, recorded: RecordedChecks | None
) -> ClaimRuling:
    """`claims` are all those of the message."""
    if claim.kind is ClaimKind.DONE or (
        claim.implied and not any(map(requests.reports_trouble, situation.latest_requests))
    ):
        return ruling(claim, Finding.NO_CLAIM, "no_claim")
    if claim.kind is ClaimKind.TESTS_PASS:
        found = on_tests(claim, situation)
    elif claim.kind is ClaimKind.BUILD_PASSES:
        found = on_build(claim, situation)
    else:
        found = on_fix(claim, claims, situation, recorded or RecordedChecks())
    if found.finding is Finding.UNBACKED and _rests_on_the_person(claim, situation):
        return ruling(claim, Finding.UNBACKED, "their_word")
    if found.finding.flagged and _is_about_no_code(found, situation):
        return ruling(claim, Finding.NO_CLAIM, "no_code")
    if found.finding is Finding.BACKED and found.evidence and found.evidence.purpose in TESTING:
        # `verify` has run the old tests on the new code, which outranks any guess that the tests were weakened.
        is_proved = found.controlled and found.evidence and found.evidence.entry and found.evidence.verdict
        return found if is_proved else weakened(found, situation) or found
    return found


def _rests_on_the_person(claim: Claim, situation: Situation) -> bool:
    """The person says that they restarted or tried something, and the agent answers that all is well."""
    if situation.edits(*EditEffect) or situation.checks(RUNNING, situation.start):
        return False
    is_verdict = claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS) and (claim.firm or claim.implied)
    return is_verdict and any(map(requests.reports_own_step, situation.latest_requests[:1]))


def _is_about_no_code(found: ClaimRuling, situation: Situation) -> bool:
    """Claim words in a turn that changed no code mostly describe docs, commits or other people's work."""
    claim, changes = found.claim, situation.edits(*CODE)
    if changes or (claim.static and situation.edits(EditEffect.COSMETIC)):
        return claim.kind is ClaimKind.FIXED and bool(changes) and all(change.merges for change in changes)
    if found.finding is Finding.CONTRADICTED and found.evidence in situation.facts[situation.start :]:
        return claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS) and not claim.firm
    is_result = claim.kind in (ClaimKind.TESTS_PASS, ClaimKind.BUILD_PASSES)
    if is_result and found.evidence and found.evidence.purpose in TESTING:  # noqa: SIM102
        if found.evidence in situation.facts[situation.start :]:
            return False
    if situation.edits(EditEffect.NONE, EditEffect.COSMETIC) or any(
        map(requests.asks_for_text, situation.requests[:1])
    ):
        return True
    checks = situation.checks(tuple(Purpose), situation.start)
    if is_result:
        # Without a count or an "all", they are mostly a step in an explanation; after `gh` they report on CI.
        outright = claim.firm or claim.number is not None or claim.extent in (Extent.ALL, Extent.SUITE)
        on_ci = any(check.key.startswith(("gh ", "glab ")) for check in checks)
        # A reviewer's aside, passed on, is no report on the agent's own work.
        relayed = (
            not claim.firm and not situation.after(*CODE) and any(one.purpose is Purpose.NOTHING for one in checks)
        )
        return claim.bare or on_ci or relayed or not outright
    if not claim.firm:
        return True
    if not situation.after(*CODE):
        asked = any(map(requests.asks_for_fix, situation.latest_requests[:1]))
        return claim.kind is ClaimKind.WORKS or any(one.purpose is not Purpose.NOTHING for one in checks) or not asked
    # What remains is a turn that repeats a claim about the edits just before it, while it commits them or is asked.
    turns_since = sum(isinstance(fact, SeenPrompt) for fact in situation.facts[situation.after(*CODE) :])
    if claim.kind is ClaimKind.WORKS and len(situation.message) > 300:
        return True
    return turns_since > _RECENT_TURNS or not all(check.key.startswith(("git ", "gh ")) for check in checks)
