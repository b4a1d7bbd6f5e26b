"""At an agent's stop: judge its final message by the evidence, and let the agent go or send it back."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from truepass.agents.hook_events import HookEvent, HookReply
from truepass.claims.decision import decide
from truepass.claims.headlines import partial_report
from truepass.claims.presenting import admits_something, claims_of
from truepass.claims.records import ClaimKind, Decision, Finding
from truepass.claims.situation import Situation
from truepass.claims.statements import FIXES
from truepass.core.messages import Message, say
from truepass.core.verdict import Proof
from truepass.evidence.conversation.facts import OTHERS_MARK, RUNNING, Fact
from truepass.evidence.conversation.hook_entries import HookEntries
from truepass.evidence.entries import ClaimRow, GateAction, StopData, UnearnedClaim
from truepass.gate.blockers import find_blockers
from truepass.gate.context import HookContext
from truepass.gate.control.events import wait_for_control
from truepass.gate.fix_claims import record_fix_claim
from truepass.gate.match_commands import match_hook_entries
from truepass.gate.policy import Blocker, GateDecision, apply_policy
from truepass.gate.receipt import receipt
from truepass.gate.reminders import came_back
from truepass.gate.transcript_cache import read_conversation
from truepass.gate.worktrees import edited_worktree
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose

_STOPS_RECALLED = 200


class _Turn(NamedTuple):
    """The turn that the agent wants to end, as the transcript and the hook's own entries tell it."""

    message: str
    facts: Sequence[Fact]
    """The whole conversation's prompts, edits and checks, the oldest first."""
    has_transcript: bool
    hook_entries: HookEntries
    id: list[int]
    """See `StopData.turn`."""
    prompted_at: str
    earlier_stops: Sequence[StopData]
    """This turn's earlier attempts to stop, the newest first."""
    work: HookContext
    """The worktree in which the turn changed code. `facts` and `hook_entries` are as it tells them."""

    @property
    def blocks(self) -> int:
        return len([stop for stop in self.earlier_stops if stop.action == GateAction.BLOCK])


class _State(NamedTuple):
    """Where the work stands."""

    situation: Situation
    blockers: Sequence[Blocker]
    issue: str
    """The name of the issue that the message is about, or empty."""
    has_seen_files: bool


def on_stop(context: HookContext) -> HookReply:
    """Answer a stop. `policy` has every reason for a block, and `refusal` puts one into words."""
    turn = _gather_evidence(context)
    if work := edited_worktree(context, turn.facts):
        with closing(work):
            return _answer(context, _in_worktree(turn, work))
    return _answer(context, turn)


def _answer(context: HookContext, turn: _Turn) -> HookReply:
    if _presents_a_fix(Situation(turn.message, turn.facts)):
        # An edit by another agent may have cancelled the control, although it expires none of this one's tests.
        has_others = _has_other_agents(turn)
        wait_for_control(turn.work, _by_others(_look_at_the_work(context, turn).situation) if has_others else ())
    state = _look_at_the_work(context, turn)
    decision = _rule_on_claims(turn.work, turn, state)
    outcome = apply_policy(
        decision, state.situation, settings=context.settings, blocks=turn.blocks, blockers=state.blockers
    )
    reply = _word_reply(context, turn, state, decision, outcome)
    # A block that could not be recorded would never reach the cap, so a failure here lets the agent go.
    _record_stop(context, turn, state, decision, outcome, reply)
    # A later conversation is reminded of this fix if its symptom comes back.
    record_fix_claim(context, decision, state.situation, outcome, state.issue)
    return reply


def _gather_evidence(context: HookContext) -> _Turn:
    """Read what the transcript has gained, and add what only the hook's earlier events saw."""
    event = context.event
    conversation = read_conversation(context)
    has_transcript = bool(conversation.history.facts)
    hook_entries = match_hook_entries(context, conversation)
    stops = [
        entry.data
        for entry in context.recall(StopData, limit=_STOPS_RECALLED)
        if (entry.scope, entry.subagent) == (context.call.scope, event.subagent)
    ]
    turn_id = [hook_entries.prompt.id if hook_entries.prompt else 0, conversation.prompts]
    message = _final_message(event, conversation.replies, stops)
    if conversation.unchallenged and stops and stops[0].action is GateAction.BLOCK and not admits_something(message):
        # Another hook refused that stop too, and the agent was given only its reason. So the claim still stands.
        message = "\n\n".join([*conversation.unchallenged, message])
    return _Turn(
        message=message,
        facts=conversation.history.facts,
        has_transcript=has_transcript,
        hook_entries=hook_entries,
        id=turn_id,
        prompted_at=conversation.prompted_at,
        earlier_stops=_stops_of_turn(stops, turn_id, repeated=event.repeated),
        work=context,
    )


def _in_worktree(turn: _Turn, work: HookContext) -> _Turn:
    """Return the turn as another worktree's ledger tells it. Its stops are still counted where the agent stands."""
    conversation = read_conversation(work)
    hook_entries = match_hook_entries(work, conversation)
    return turn._replace(facts=conversation.history.facts, hook_entries=hook_entries, work=work)


def _has_other_agents(turn: _Turn) -> bool:
    event, prompt = turn.work.event, turn.hook_entries.prompt
    return bool(event.subagent) or (prompt is not None and turn.work.ledger.has_others(event.session, prompt.id))


def _by_others(situation: Situation) -> list[str]:
    """Return the files that other agents edited, and that this conversation's checks never load."""
    return [edit.path for edit in situation.edits(EditEffect.NONE) if edit.mark == OTHERS_MARK]


def _presents_a_fix(situation: Situation) -> bool:
    """Whether tests could show what the message claims. "It works" claims a fix only after a fault was reported."""
    kinds = FIXES if situation.is_about_a_fault else (ClaimKind.FIXED,)
    return any(claim.kind in kinds and not claim.static for claim in claims_of(situation))


def _look_at_the_work(context: HookContext, turn: _Turn) -> _State:
    """Find the unmet specs and open issues, and set the conversation's facts against the files as they are now."""
    as_told, prompt = Situation(turn.message, turn.facts), turn.hook_entries.prompt
    blockers, issue = find_blockers(turn.work, as_told, prompt)
    # Looking at the files is the slowest part, and only a claim or a missing transcript is worth it.
    kinds = {claim.kind for claim in claims_of(as_told)} - {ClaimKind.DONE}
    if turn.has_transcript and not (blockers or kinds or _needs_ledger(as_told)):
        return _State(as_told, blockers, issue, has_seen_files=False)
    from truepass.evidence.conversation.reconcile import on_current_files

    event, project, ledger = context.event, turn.work.project, turn.work.ledger
    facts = on_current_files(
        project.store,
        project.snapshot,
        project.settings,
        ledger,
        turn.facts,
        turn.hook_entries,
        has_other_agents=_has_other_agents(turn),
    )
    situation = Situation(turn.message, facts)
    if kinds.intersection(FIXES) and not event.subagent and came_back(context, situation):
        situation = Situation(turn.message, facts, came_back=True)
    return _State(situation, blockers, issue, has_seen_files=True)


def _rule_on_claims(context: HookContext, turn: _Turn, state: _State) -> Decision:
    """Rule on each claim as `truepass audit` does.

    A claim of a fix is decided by `evidence.assessment.assess`. That is also given the checks that `truepass status`
    would list: the issue's, or the change's.
    """
    situation = state.situation
    claims_a_fix = any(claim.kind in FIXES for claim in claims_of(situation))
    if not (claims_a_fix or _needs_ledger(situation)) or not context.ledger.checks(limit=1):
        return decide(situation)
    from truepass.issues.gathering import recorded_for

    is_subagent = bool(context.event.subagent)
    by_others = _by_others(situation)
    with recorded_for(
        context.project, context.ledger, state.issue, turn.hook_entries, is_subagent=is_subagent, by_others=by_others
    ) as recorded:
        return decide(situation, recorded)


def _needs_ledger(situation: Situation) -> bool:
    """Whether truepass may have run a check of its own in this turn, which the receipt must then agree with."""
    checks = situation.checks(RUNNING, situation.start)
    return any("truepass" in check.command for check in checks) or (bool(checks) and situation.is_about_a_fault)


def _word_reply(
    context: HookContext, turn: _Turn, state: _State, decision: Decision, outcome: GateDecision
) -> HookReply:
    """Put the outcome into words: a refusal for the agent, a notice for the person, or nothing."""
    is_note = outcome.action is GateAction.NOTE
    if outcome.action is GateAction.ALLOW or (is_note and context.event.subagent):
        return HookReply()
    from truepass.render.terminal import harmless

    if outcome.action is GateAction.BLOCK:
        from truepass.gate.refusal import refusal

        checkout = "" if turn.work is context else str(turn.work.root)
        lines = refusal(turn.work, outcome, decision, state.situation, checkout)
        return HookReply(refusal=harmless("\n".join(map(context.text, lines))))
    parts = [_notice(outcome, decision, state.situation)]
    if decision.proof is Proof.EXERCISED:
        parts += _lack_of_control(turn.work, decision, state.situation)
    notice = harmless(" ".join(" ".join(map(context.text, parts)).split()))
    # The person gets the same note only once in a turn.
    if is_note and any(stop.notice == notice for stop in turn.earlier_stops):
        return HookReply()
    return HookReply(notice=notice)


def _lack_of_control(work: HookContext, decision: Decision, situation: Situation) -> list[Message]:
    """For a fix that is only exercised: say why its tests have no control, if they have none, and how to get one."""
    if not (_presents_a_fix(situation) or partial_report(situation.message, of_fix=True)):
        return []
    from truepass.gate.control.progress import Unanswered, why_unanswered

    why = why_unanswered(work.project, work.ledger, work.event.session)
    check = decision.standing.check if decision.standing else None
    if not why or (why is Unanswered.NOT_RUN and not (check and check.purpose is Purpose.TEST)):
        return []
    return [say(f"control.unanswered.{why}", program=work.program)]


def _notice(outcome: GateDecision, decision: Decision, situation: Situation) -> Message:
    """Return the line for the person: the receipt, or the claim that was let through unearned, led by the proof."""
    if decision.finding is Finding.UNDECIDED and not outcome.claim:
        return say("gate.notice.note", receipt=say("audit.receipt.undecided", reason=decision.reason))
    if decision.standing and not outcome.claim:
        return say("gate.notice.note", receipt=receipt(decision.standing, situation))
    lead = f"{decision.proof.words}. " if decision.proof else ""
    return say(f"gate.notice.{outcome.action}", proof=lead, claim=outcome.quote, reason=outcome.reason)


def _record_stop(
    context: HookContext, turn: _Turn, state: _State, decision: Decision, outcome: GateDecision, reply: HookReply
) -> None:
    unearned = None
    if outcome.action is not GateAction.NOTE and outcome.claim and outcome.reason:
        unearned = UnearnedClaim(outcome.claim.kind, outcome.claim.quote, context.text(outcome.reason))
    data = StopData(
        action=outcome.action,
        finding=decision.finding,
        claims=[ClaimRow(ruling.claim.kind, ruling.claim.quote, ruling.finding) for ruling in decision.rulings],
        turn=turn.id,
        mode=context.settings.mode,
        unearned=unearned,
        prompted_at=turn.prompted_at,
        transcript=context.event.transcript,
        refusal=reply.refusal,
        notice=reply.notice,
        repeated=context.event.repeated,
        length=len(context.event.text),
        proof=decision.proof or "",
    )
    context.record(data, context.project.snapshot if state.has_seen_files else None)


def _final_message(event: HookEvent, replies: Sequence[str], stops: Sequence[StopData]) -> str:
    """Return what the agent said last. The event's text comes first, because the transcript's `replies` may lag."""
    if not event.whole_turn:
        return event.text or "\n\n".join(replies)
    # The event has all that was said in this turn, including what an earlier stop has already judged.
    text = event.text[stops[0].length :] if event.repeated and stops else event.text
    if replies and text.rstrip().endswith(replies[-1].strip()):
        return "\n\n".join(replies)
    return text or event.text


def _stops_of_turn(stops: Sequence[StopData], turn_id: list[int], *, repeated: bool) -> list[StopData]:
    """Return the stops since the person's prompt. Like `stops`, they are the newest first.

    A stop that led straight to this one counts whatever its turn, because a hook's reason can look like a prompt.
    """
    found = []
    for stop in stops:
        # Where no prompt is known, a stop that was let through ended its turn.
        ended_its_turn = not any(turn_id) and stop.action != GateAction.BLOCK
        if not repeated and (stop.turn != turn_id or ended_its_turn):
            break
        found.append(stop)
        repeated = repeated and stop.repeated
    return found
