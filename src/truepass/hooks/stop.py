"""At an agent's stop: gather what was seen, apply the audit's decision and the gate's policy, record it, and answer."""

from collections.abc import Sequence

from truepass.agents.hook_events import Answer
from truepass.claims.decision import decide
from truepass.claims.gate import Action, Outcome, gate
from truepass.claims.records import Decision, Fact
from truepass.claims.situation import RUNNING, Situation
from truepass.claims.statements import has_claim
from truepass.commands import Purpose
from truepass.hooks.bookmarks import Reading, read_conversation
from truepass.hooks.claimed import remember
from truepass.hooks.holds import holds_on
from truepass.hooks.sightings import Sightings, sight
from truepass.hooks.visit import Visit
from truepass.language import say
from truepass.ledger import Entry

_STOPS_RECALLED = 200


def at_stop(visit: Visit) -> Answer:
    event = visit.event
    reading = read_conversation(visit)
    is_told = bool(reading.history.facts)
    sightings = sight(visit, reading)
    earlier = [
        entry
        for entry in visit.recall("stop", limit=_STOPS_RECALLED)
        if (entry.data["scope"], entry.data["subagent"]) == (visit.call.scope, event.subagent)
    ]
    message = _final_message(visit, reading, earlier)
    holds, issue = holds_on(visit, Situation.of(message, reading.history.facts), sightings.prompt)
    # Looking at the files is the dearest part, and only a claim or a missing transcript is worth it.
    looks = has_claim(message) or bool(holds) or not is_told
    facts = _facts_on_current_files(visit, reading, sightings) if looks else reading.history.facts
    situation, decision = Situation.of(message, facts), decide(message, facts)
    turn = [sightings.prompt.id if sightings.prompt else 0, reading.prompts]
    this_turn = _of_this_turn(earlier, turn, repeated=event.repeated)
    blocks = sum(entry.data["action"] == Action.BLOCK for entry in this_turn)
    outcome = gate(decision, situation, settings=visit.settings, blocks=blocks, holds=holds)
    answer = _answer(visit, outcome, decision, situation)
    if outcome.action is Action.NOTE and any(entry.data["notice"] == answer.notice for entry in this_turn):
        answer = Answer()
    place = {"turn": turn, "prompted_at": reading.prompted_at, "transcript": event.transcript}
    said = {"refusal": answer.refusal, "notice": answer.notice, "repeated": event.repeated, "length": len(event.text)}
    # A block that could not be recorded would never reach the cap, so a failure here lets the agent go.
    visit.record("stop", _judgement(visit, outcome, decision) | place | said, visit.snapshot if looks else None)
    remember(visit, decision, situation, outcome, issue)
    return answer


def _judgement(visit: Visit, outcome: Outcome, decision: Decision) -> dict[str, object]:
    claims = [{"kind": one.claim.kind, "quote": one.claim.quote, "finding": one.finding} for one in decision.rulings]
    data: dict[str, object] = {"action": outcome.action, "finding": decision.finding, "claims": claims}
    if outcome.action is not Action.NOTE and (claim := outcome.claim) and outcome.reason:
        data["unearned"] = {"kind": claim.kind, "quote": claim.quote, "reason": visit.text(outcome.reason)}
    return data | {"mode": visit.settings.mode}


def _final_message(visit: Visit, reading: Reading, earlier: Sequence[Entry]) -> str:
    """From the event where it is there, because the transcript may lag."""
    event, replies = visit.event, reading.replies
    if not event.whole_turn:
        return event.text or "\n\n".join(replies)
    text = event.text[earlier[0].data["length"] :] if event.repeated and earlier else event.text
    if replies and text.rstrip().endswith(replies[-1].strip()):
        return "\n\n".join(replies)
    return text or event.text


def _facts_on_current_files(visit: Visit, reading: Reading, sightings: Sightings) -> list[Fact]:
    from truepass.claims.differences import Differences
    from truepass.hooks.results import with_results
    from truepass.hooks.timeline import corrected

    facts = reading.history.facts
    lines = [check.command for check in Situation.of("", facts).checks((*RUNNING, Purpose.NOTHING))]
    products = {path for entry in sightings.commands.values() for path in entry.data.get("made", ())}
    since = sightings.prompt.id if sightings.prompt else None
    crowded = bool(visit.event.subagent) or (since is not None and visit.ledger.has_others(visit.event.session, since))
    with visit.comparisons() as known:
        differences = Differences(visit.store, visit.snapshot, visit.settings, known, commands=lines, products=products)
        stretches = corrected(visit, facts, sightings, differences, crowded=crowded)
        return with_results(visit, stretches, differences, since=None if crowded else since)


def _of_this_turn(earlier: Sequence[Entry], turn: list[int], *, repeated: bool) -> list[Entry]:
    """The stops since the person's prompt, and any that led straight to this one: a hook's reason can look like one."""
    found = []
    for entry in earlier:
        is_over = not any(turn) and entry.data["action"] != Action.BLOCK
        if not repeated and (entry.data["turn"] != turn or is_over):
            break
        found.append(entry)
        repeated = repeated and entry.data["repeated"]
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
