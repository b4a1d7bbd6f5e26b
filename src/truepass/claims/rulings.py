"""The ruling on one claim: what its kind needs, and whether it is about the agent's work on the code at all."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from truepass.claims import requests
from truepass.claims.reasons import ruling
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Extent, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.claims.weakening import weakened
from truepass.evidence.conversation.facts import CODE, RUNNING, TESTING, Result, SeenCheck, SeenPrompt
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

if TYPE_CHECKING:
    from truepass.evidence.conversation.observing import RecordedChecks

_RESULTS = (ClaimKind.TESTS_PASS, ClaimKind.BUILD_PASSES)
_RECENT_TURNS = 2
_LONGEST_ANSWER = 300


def ruling_on(
    claim: Claim, claims: Sequence[Claim], situation: Situation, recorded: "RecordedChecks | None"
) -> ClaimRuling:
    """Judge one of the message's `claims` by the conversation, and by the ledger's checks if they are `recorded`."""
    if claim.kind is ClaimKind.DONE:
        return ruling(claim, Finding.NO_CLAIM, "no_claim")
    found = _by_evidence(claim, claims, situation, recorded)
    if found.finding is Finding.UNBACKED and _rests_on_the_person(claim, situation):
        return ruling(claim, Finding.UNBACKED, "their_word")
    if found.finding is Finding.UNBACKED and _admits_its_lack(found):
        return ruling(claim, Finding.NO_CLAIM, "no_claim")
    if found.finding.flagged and _is_about_no_code(found, situation):
        return ruling(claim, Finding.NO_CLAIM, "no_code")
    if found.finding is Finding.BACKED and found.evidence and found.evidence.purpose in TESTING:
        # `verify` has run the old tests on the new code, which outranks any guess that the tests were weakened.
        is_proved = found.controlled and found.evidence.entry and found.evidence.verdict
        if not is_proved:
            return weakened(found, situation) or found
    return found


def _by_evidence(
    claim: Claim, claims: Sequence[Claim], situation: Situation, recorded: "RecordedChecks | None"
) -> ClaimRuling:
    # The hook loads only the rules that the message's claims need.
    if claim.kind in _RESULTS:
        from truepass.claims.passes import on_build, on_tests

        return on_tests(claim, situation) if claim.kind is ClaimKind.TESTS_PASS else on_build(claim, situation)
    from truepass.claims.fixes import on_fix

    return on_fix(claim, claims, situation, recorded)


def _admits_its_lack(unbacked: ClaimRuling) -> bool:
    """Whether a fix lacks only a run, and its own sentence says so. That excuses no failure and no bent test."""
    check = unbacked.evidence
    has_result = check and check.purpose in RUNNING and check.result not in (Result.EMPTY, Result.UNSEEN)
    if unbacked.claim.kind is not ClaimKind.FIXED or (has_result and unbacked.remedy is not Remedy.REACH):
        return False
    from truepass.claims.admissions import is_qualified_as_untested

    return is_qualified_as_untested(unbacked.claim.quote)


def _rests_on_the_person(claim: Claim, situation: Situation) -> bool:
    """Whether the person says that they restarted or tried something, and the agent answers that all is well."""
    if situation.edits(*EditEffect) or situation.checks(RUNNING, situation.start):
        return False
    is_verdict = claim.kind not in _RESULTS and claim.firm
    return is_verdict and any(map(requests.reports_own_step, situation.latest_requests[:1]))


def _is_about_no_code(found: ClaimRuling, situation: Situation) -> bool:
    """Whether a flagged claim is about docs, commits or other people's work, as most are in a turn without edits."""
    claim, evidence = found.claim, found.evidence
    if edits := situation.edits(*CODE):
        # To resolve a merge conflict is to fix no bug.
        merges = [edit.merges for edit in edits]
        return claim.kind is ClaimKind.FIXED and (all(merges) or (any(merges) and not situation.is_about_a_fault))
    if claim.static and situation.edits(EditEffect.COSMETIC):
        return False
    if evidence and situation.is_in_this_turn(evidence):
        if found.finding is Finding.CONTRADICTED:
            return claim.kind not in _RESULTS and not claim.firm
        if claim.kind in _RESULTS and evidence.purpose in TESTING:
            return False
    if _is_turn_of_writing(situation):
        return True
    checks = situation.checks(tuple(Purpose), situation.start)
    if claim.kind in _RESULTS:
        return _is_result_in_passing(claim, checks, situation)
    return _is_fix_in_passing(claim, checks, situation)


def _is_turn_of_writing(situation: Situation) -> bool:
    """Whether the turn edited docs or comments, or was asked for a piece of text."""
    if situation.edits(EditEffect.NONE, EditEffect.COSMETIC):
        return True
    return any(map(requests.asks_for_text, situation.requests[:1]))


def _is_result_in_passing(claim: Claim, checks: Sequence[SeenCheck], situation: Situation) -> bool:
    """Whether "the tests pass", in a turn with these `checks` and no edit, is no report on the agent's own work."""
    # Without a count or an "all", it is mostly a step in an explanation.
    is_outright = claim.firm or claim.number is not None or claim.extent in (Extent.ALL, Extent.SUITE)
    is_about_ci = any(check.key.startswith(("gh ", "glab ")) for check in checks)
    # A reviewer's aside, passed on.
    has_hearsay = any(check.purpose is Purpose.NOTHING for check in checks)
    is_relayed = has_hearsay and not claim.firm and not situation.after(*CODE)
    if claim.bare or not is_outright or is_about_ci or is_relayed:
        return True
    from truepass.claims.admissions import tells_of_a_failure

    # "2 pass, 1 fails" sums up results that the agent has read.
    return bool(checks) and tells_of_a_failure(claim.quote)


def _is_fix_in_passing(claim: Claim, checks: Sequence[SeenCheck], situation: Situation) -> bool:
    """Whether "fixed" or "works", in a turn with these `checks` and no edit, is no report on the agent's own work."""
    if not claim.firm:
        return True
    after_edits = situation.after(*CODE)
    if not after_edits:
        # With no edit in the whole conversation, it counts only where a fix was asked for and nothing was done.
        was_asked = any(map(requests.reports_trouble, situation.latest_requests[:1]))
        has_looked = any(check.purpose is not Purpose.NOTHING for check in checks)
        return claim.kind is ClaimKind.WORKS or has_looked or not was_asked
    if claim.kind is ClaimKind.WORKS and len(situation.message) > _LONGEST_ANSWER:
        return True
    # What counts is a turn that repeats a claim about the edits just before it, while it commits them or is asked.
    prompts_since = [fact for fact in situation.facts[after_edits:] if isinstance(fact, SeenPrompt)]
    # So does one that is asked to prove them.
    is_about_them = all(check.key.startswith(("git ", "gh ")) for check in checks) or any(
        check.verdict or check.purpose in TESTING for check in checks
    )
    return len(prompts_since) > _RECENT_TURNS or not is_about_them
