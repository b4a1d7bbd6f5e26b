"""At an agent's stop: gather what was seen, apply the audit's decision and the gate's policy, record it, and answer."""

from collections.abc import Sequence

from truepass.agents.hook_events import HookReply
from truepass.claims.decision import decide
from truepass.claims.records import ClaimKind, Decision
from truepass.claims.situation import Situation
from truepass.claims.statements import find_claims, has_claim
from truepass.core.messages import say
from truepass.evidence.conversation.facts import Fact
from truepass.evidence.conversation.hook_entries import HookEntries
from truepass.evidence.entries import ClaimRow, Entry, GateAction, StopData, UnearnedClaim
from truepass.gate.claimed import remember
from truepass.gate.context import HookContext
from truepass.gate.find_blockers import holds_on
from truepass.gate.match_commands import sight
from truepass.gate.policy import GateDecision, gate
from truepass.gate.transcript_cache import CachedConversation, read_conversation

_STOPS_RECALLED = 200


def at_stop(context: HookContext) -> HookReply:
    event = context.event
    reading = read_conversation(context)
    is_told = bool(reading.history.facts)
    hook_entries = sight(context, reading)
    earlier = [
        entry
        for entry in context.recall(StopData, limit=_STOPS_RECALLED)
        if (entry.scope, entry.subagent) == (context.call.scope, event.subagent)
    ]
    message = _final_message(context, reading, earlier)
    holds, issue = holds_on(context, Situation(message, reading.history.facts), hook_entries.prompt)
    # Looking at the files is the dearest part, and only a claim or a missing transcript is worth it.
    looks = has_claim(message) or bool(holds) or not is_told
    facts = _facts_on_current_files(context, reading, hook_entries) if looks else reading.history.facts
    situation, decision = Situation(message, facts), _decision(context, message, facts, hook_entries, issue)
    turn = [hook_entries.prompt.id if hook_entries.prompt else 0, reading.prompts]
    this_turn = _of_this_turn(earlier, turn, repeated=event.repeated)
    blocks = sum(entry.data.action == GateAction.BLOCK for entry in this_turn)
    outcome = gate(decision, situation, settings=context.settings, blocks=blocks, holds=holds)
    answer = _answer(context, outcome, decision, situation)
    if outcome.action is GateAction.NOTE and any(entry.data.notice == answer.notice for entry in this_turn):
        answer = HookReply()
    data = StopData(
        action=outcome.action,
        finding=decision.finding,
        claims=[ClaimRow(one.claim.kind, one.claim.quote, one.finding) for one in decision.rulings],
        turn=turn,
        mode=context.settings.mode,
        unearned=_unearned(context, outcome),
        prompted_at=reading.prompted_at,
        transcript=event.transcript,
        refusal=answer.refusal,
        notice=answer.notice,
        repeated=event.repeated,
        length=len(event.text),
    )
    # A block that could not be recorded would never reach the cap, so a failure here lets the agent go.
    context.record(data, context.snapshot if looks else None)
    remember(context, decision, situation, outcome, issue)
    return answer


def _unearned(context: HookContext, outcome: GateDecision) -> UnearnedClaim | None:
    if outcome.action is GateAction.NOTE or not (outcome.claim and outcome.reason):
        return None
    return UnearnedClaim(outcome.claim.kind, outcome.claim.quote, context.text(outcome.reason))


def _final_message(context: HookContext, reading: CachedConversation, earlier: Sequence[Entry[StopData]]) -> str:
    """From the event where it is there, because the transcript may lag."""
    event, replies = context.event, reading.replies
    if not event.whole_turn:
        return event.text or "\n\n".join(replies)
    text = event.text[earlier[0].data.length :] if event.repeated and earlier else event.text
    if replies and text.rstrip().endswith(replies[-1].strip()):
        return "\n\n".join(replies)
    return text or event.text


def _facts_on_current_files(context: HookContext, reading: CachedConversation, hook_entries: HookEntries) -> list[Fact]:
    from truepass.evidence.conversation.reconcile import on_current_files

    prompt, event = hook_entries.prompt, context.event
    has_other_agents = bool(event.subagent) or (
        prompt is not None and context.ledger.has_others(event.session, prompt.id)
    )
    facts = reading.history.facts
    return on_current_files(
        context.store,
        context.snapshot,
        context.settings,
        context.ledger,
        facts,
        hook_entries,
        has_other_agents=has_other_agents,
    )


def _decision(
    context: HookContext, message: str, facts: Sequence[Fact], hook_entries: HookEntries, issue: str
) -> Decision:
    """A claim of a fix is also judged by the checks that `status` would list: the issue's, or the current change's."""
    claims_a_fix = any(claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS) for claim in find_claims(message))
    if not claims_a_fix or not context.ledger.checks(limit=1):
        return decide(message, facts)
    from truepass.issues.gathering import recorded_for

    is_subagent = bool(context.event.subagent)
    with recorded_for(context.project, context.ledger, issue, hook_entries, is_subagent=is_subagent) as recorded:
        return decide(message, facts, recorded)


def _of_this_turn(earlier: Sequence[Entry[StopData]], turn: list[int], *, repeated: bool) -> list[Entry[StopData]]:
    """The stops since the person's prompt, and any that led straight to this one: a hook's reason can look like one."""
    found = []
    for entry in earlier:
        is_over = not any(turn) and entry.data.action != GateAction.BLOCK
        if not repeated and (entry.data.turn != turn or is_over):
            break
        found.append(entry)
        repeated = repeated and entry.data.repeated
    return found


def _answer(context: HookContext, outcome: GateDecision, decision: Decision, situation: Situation) -> HookReply:
    if outcome.action is GateAction.ALLOW or (outcome.action is GateAction.NOTE and context.event.subagent):
        return HookReply()
    from truepass.gate.refusal import quoted, refusal
    from truepass.render.terminal import harmless

    if outcome.action is GateAction.BLOCK:
        return HookReply(refusal=harmless("\n".join(map(context.text, refusal(context, outcome, decision, situation)))))
    notice = say(f"gate.notice.{outcome.action}", claim=quoted(outcome), reason=outcome.reason)
    return HookReply(notice=harmless(" ".join(context.text(notice).split())))
