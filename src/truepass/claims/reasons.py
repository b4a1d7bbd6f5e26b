"""Building rulings: a finding with the sentence that explains it."""

from collections.abc import Sequence

from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, say
from truepass.evidence.conversation.facts import RED, RUNNING, STATIC, Result, SeenCheck
from truepass.evidence.conversation.observing import is_controlled
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose


def ruling(
    claim: Claim, finding: Finding, reason: str, check: SeenCheck | None = None, remedy: Remedy | None = None
) -> ClaimRuling:
    why = about(f"reason.{reason}", check) if check else say(f"audit.reason.{reason}")
    return ClaimRuling(claim, finding, why, check, remedy=remedy)


def backed(
    claim: Claim, check: SeenCheck, situation: Situation, note: Message | None = None, *, controlled: bool | None = None
) -> ClaimRuling:
    """`controlled` is for a caller that knows more of the check than the conversation tells."""
    if controlled is None:
        controlled = is_controlled(check, situation)
    reason = "partly" if check.result in RED else "controlled" if controlled else "passed"
    return ClaimRuling(claim, Finding.BACKED, about(f"reason.{reason}", check), check, controlled, note)


def missing(claim: Claim, situation: Situation, purposes: Sequence[Purpose], since: int) -> ClaimRuling:
    """Why nothing backs the claim, by the nearest thing to evidence that there is."""
    if fresh := situation.checks(purposes, since):
        too_little = "only_started" if fresh[-1].only_started else "only_listed"
        reason = {Result.EMPTY: "empty", Result.PASSED: too_little}.get(fresh[-1].result, "unseen")
        return ruling(claim, Finding.UNBACKED, reason, fresh[-1])
    earlier = situation.checks(
        purposes, 0 if claim.kind is ClaimKind.TESTS_PASS else min(situation.start, since), since
    )
    if earlier and earlier[-1].result is Result.PASSED:
        path = situation.edits(*EditEffect, since=since - 1)[0].path
        why = about("reason.stale" if path else "reason.stale_files", earlier[-1], path=path)
        return ClaimRuling(claim, Finding.UNBACKED, why, earlier[-1])
    recent = max(since, situation.start)
    if words := situation.checks((Purpose.NOTHING,), recent):
        return ruling(claim, Finding.UNBACKED, "hearsay" if not words[-1].repeatable else "throwaway", words[-1])
    if claim.kind in (ClaimKind.TESTS_PASS, ClaimKind.BUILD_PASSES):
        nearest = situation.checks((*STATIC, *RUNNING), recent)
        reason = "no_tests" if claim.kind is ClaimKind.TESTS_PASS else "no_build"
        return ruling(claim, Finding.UNBACKED, reason, nearest[-1] if nearest else None)
    looks = [check for check in situation.checks((Purpose.READ,), recent) if not check.key.startswith(("git", "gh"))]
    if structural := situation.checks(STATIC, recent) or looks:
        return ruling(claim, Finding.UNBACKED, "structural", structural[-1])
    return ruling(claim, Finding.UNBACKED, "nothing_ran")


def about(key: str, check: SeenCheck, **values: object) -> Message:
    command = check.command.partition("\n")[0]
    command = command if len(command) <= 80 else f"{command[:79]}…"
    return say(f"audit.{key}", command=command, detail=f" ({check.detail})" if check.detail else "", **values)
