"""Building rulings: a finding with the sentence that explains it."""

from collections.abc import Sequence

from truepass.agents.trace import UNRECORDED_CALL
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, say
from truepass.evidence.conversation.facts import RED, RUNNING, STATIC, Result, SeenCheck
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose


def ruling(
    claim: Claim, finding: Finding, reason: str, check: SeenCheck | None = None, remedy: Remedy | None = None
) -> ClaimRuling:
    """Return a ruling whose reason is the phrase `audit.reason.REASON`, filled in from the check."""
    why = about(f"reason.{reason}", check) if check else say(f"audit.reason.{reason}")
    return ClaimRuling(claim, finding, why, check, remedy=remedy)


def backed(
    claim: Claim, check: SeenCheck, situation: Situation, note: Message | None = None, *, controlled: bool | None = None
) -> ClaimRuling:
    """Return the ruling that a check backs the claim. `controlled` overrules what the conversation tells of that."""
    if controlled is None:
        controlled = situation.is_controlled(check)
    if check.result in RED:
        reason = "partly"
    elif controlled:
        reason = "controlled"
    else:
        reason = "passed"
    return ClaimRuling(claim, Finding.BACKED, about(f"reason.{reason}", check), check, controlled, note)


def missing(claim: Claim, situation: Situation, purposes: Sequence[Purpose], since: int) -> ClaimRuling:
    """Return the ruling that nothing backs the claim, with the nearest thing to evidence as the reason.

    It would have taken a check for one of `purposes`, from the index `since` on.
    """
    if fresh := situation.checks(purposes, since):
        if running := [check for check in fresh if check.is_pending]:
            return ruling(claim, Finding.UNBACKED, "running", running[-1], Remedy.WAIT)
        return ruling(claim, Finding.UNBACKED, _why_no_result(fresh[-1]), fresh[-1])
    # A claim about the tests may repeat the result of an earlier turn.
    start = 0 if claim.kind is ClaimKind.TESTS_PASS else min(situation.start, since)
    earlier = situation.checks(purposes, start, since)
    if earlier and earlier[-1].result is Result.PASSED:
        path = situation.edits(*EditEffect, since=since - 1)[0].path
        why = about("reason.stale" if path else "reason.stale_files", earlier[-1], path=path)
        return ClaimRuling(claim, Finding.UNBACKED, why, earlier[-1])
    return _never_checked(claim, situation, max(since, situation.start))


def _why_no_result(check: SeenCheck) -> str:
    """Return the reason why a check of the right kind, made after the edit, does not back the claim."""
    if check.result is Result.PASSED:
        return "only_listed"
    if check.result is Result.UNREAD:
        return "unread_elsewhere"
    return "empty" if check.result is Result.EMPTY else "unseen"


def _never_checked(claim: Claim, situation: Situation, since: int) -> ClaimRuling:
    """Name what the agent did in place of a check: it asked a subagent, ran a throwaway, built, read, or nothing."""
    if hollow := situation.checks((Purpose.NOTHING,), since):
        return ruling(claim, Finding.UNBACKED, "throwaway" if hollow[-1].repeatable else "hearsay", hollow[-1])
    if claim.kind in (ClaimKind.TESTS_PASS, ClaimKind.BUILD_PASSES):
        nearest = situation.checks((*STATIC, *RUNNING), since)
        reason = "no_tests" if claim.kind is ClaimKind.TESTS_PASS else "no_build"
        return ruling(claim, Finding.UNBACKED, reason, nearest[-1] if nearest else None)
    looks = [check for check in situation.checks((Purpose.READ,), since) if not check.key.startswith(("git", "gh"))]
    if structural := situation.checks(STATIC, since) or looks:
        return ruling(claim, Finding.UNBACKED, "structural", structural[-1])
    return ruling(claim, Finding.UNBACKED, "nothing_ran")


def about(key: str, check: SeenCheck, **values: object) -> Message:
    """Return the phrase `audit.KEY` with the check's command and the line that tells its result."""
    if check.command == UNRECORDED_CALL:
        return say("audit.reason.unrecorded")
    command = check.command.partition("\n")[0]
    command = command if len(command) <= 80 else f"{command[:79]}…"
    return say(f"audit.{key}", command=command, detail=f" ({check.detail})" if check.detail else "", **values)
