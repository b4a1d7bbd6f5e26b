"""At an agent's stop: gather what was seen, apply the audit's decision and the gate's policy, record it, and answer."""

from collections.abc import Sequence

from truepass.agents.hook_events import Answer
from truepass.claims.decision import decide
from truepass.claims.gate import Action, Outcome, gate
from truepass.claims.hooked import Sightings
from truepass.claims.records import Decision, Fact, Kind
from truepass.claims.situation import Situation
from truepass.claims.statements import find_claims, has_claim
from truepass.evidence.entries import Entry, StopData
from truepass.hooks.bookmarks import Reading, read_conversation
from truepass.hooks.claimed import remember
from truepass.hooks.holds import holds_on
from truepass.hooks.sightings import sight
from truepass.hooks.visit import Visit
from truepass.language import say

_STOPS_RECALLED = 200


def at_stop(visit: Visit) -> Answer:
    event = visit.event
    reading = read_conversation(visit)
    is_told = bool(reading.history.facts)
    sightings = sight(visit, reading)
    earlier = [
        entry
        for entry in visit.recall(StopData, limit=_STOPS_RECALLED)
        if (entry.scope, entry.subagent) == (visit.call.scope, event.subagent)
    ]
    message = _final_message(visit, reading, earlier)
    holds, issue = holds_on(visit, Situation.of(message, reading.history.facts), sightings.prompt)
    # Looking at the files is the dearest part, and only a claim or a missing transcript is worth it.
    looks = has_claim(message) or bool(holds) or not is_told
    facts = _facts_on_current_files(visit, reading, sightings) if looks else reading.history.facts
    situation, decision = Situation.of(message, facts), _decision(visit, message, facts, sightings, issue)
    turn = [sightings.prompt.id if sightings.prompt else 0, reading.prompts]
    this_turn = _of_this_turn(earlier, turn, repeated=event.repeated)
    blocks = sum(entry.data.action == Action.BLOCK for entry in this_turn)
    outcome = gate(decision, situation, settings=visit.settings, blocks=blocks, holds=holds)
    answer = _answer(visit, outcome, decision, situation)
    if outcome.action is Action.NOTE and any(entry.data.notice == answer.notice for entry in this_turn):
        answer = Answer()
    data = StopData(
        action=outcome.action,
        finding=decision.finding,
        claims=[{"kind": one.claim.kind, "quote": one.claim.quote, "finding": one.finding} for one in decision.rulings],
        turn=turn,
        mode=visit.settings.mode,
        unearned=_unearned(visit, outcome),
        prompted_at=reading.prompted_at,
        transcript=event.transcript,
        refusal=answer.refusal,
        notice=answer.notice,
        repeated=event.repeated,
        length=len(event.text),
    )
    # A block that could not be recorded would never reach the cap, so a failure here lets the agent go.
    visit.record(data, visit.snapshot if looks else None)
    remember(visit, decision, situation, outcome, issue)
    return answer


def _unearned(visit: Visit, outcome: Outcome) -> dict[str, str] | None:
    if outcome.action is Action.NOTE or not (outcome.claim and outcome.reason):
        return None
    return {"kind": outcome.claim.kind, "quote": outcome.claim.quote, "reason": visit.text(outcome.reason)}


def _final_message(visit: Visit, reading: Reading, earlier: Sequence[Entry[StopData]]) -> str:
    """From the event where it is there, because the transcript may lag."""
    event, replies = visit.event, reading.replies
    if not event.whole_turn:
        return event.text or "\n\n".join(replies)
    text = event.text[earlier[0].data.length :] if event.repeated and earlier else event.text
    if replies and text.rstrip().endswith(replies[-1].strip()):
        return "\n\n".join(replies)
    return text or event.text


def _facts_on_current_files(visit: Visit, reading: Reading, sightings: Sightings) -> list[Fact]:
    from truepass.claims.reconcile import on_current_files

    prompt, event = sightings.prompt, visit.event
    crowded = bool(event.subagent) or (prompt is not None and visit.ledger.has_others(event.session, prompt.id))
    facts = reading.history.facts
    return on_current_files(
        visit.store, visit.snapshot, visit.settings, visit.ledger, facts, sightings, crowded=crowded
    )


def _decision(visit: Visit, message: str, facts: Sequence[Fact], sightings: Sightings, issue: str) -> Decision:
    """A claim of a fix is also judged by the checks that `status` would list: the issue's, or the current change's."""
    claims_a_fix = any(claim.kind in (Kind.FIXED, Kind.WORKS) for claim in find_claims(message))
    if not claims_a_fix or not visit.ledger.checks(limit=1):
        return decide(message, facts)
    from truepass.issues.gathering import recorded_for

    is_subagent = bool(visit.event.subagent)
    with recorded_for(visit.workspace, visit.ledger, issue, sightings, is_subagent=is_subagent) as recorded:
        return decide(message, facts, recorded)


def _of_this_turn(earlier: Sequence[Entry[StopData]], turn: list[int], *, repeated: bool) -> list[Entry[StopData]]:
    """The stops since the person's prompt, and any that led straight to this one: a hook's reason can look like one."""
    found = []
    for entry in earlier:
        is_over = not any(turn) and entry.data.action != Action.BLOCK
        if not repeated and (entry.data.turn != turn or is_over):
            break
        found.append(entry)
        repeated = repeated and entry.data.repeated
    return found


def _answer(visit: Visit, outcome: Outcome, decision: Decision, situation: Situation) -> Answer:
    if outcome.action is Action.ALLOW or (outcome.action is Action.NOTE and visit.event.subagent):
        return Answer()
    from truepass.hooks.refusal import quoted, refusal
    from truepass.reports.terminal import harmless

    if outcome.action is Action.BLOCK:
        return Answer(refusal=harmless("\n".join(map(visit.text, refusal(visit, outcome, decision, situation)))))
    notice = say(f"gate.notice.{outcome.action}", claim=quoted(outcome), reason=outcome.reason)
    return Answer(notice=harmless(" ".join(visit.text(notice).split())))
