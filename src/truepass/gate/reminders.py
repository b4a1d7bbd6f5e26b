"""Telling a conversation what earlier ones tried: at its start, and when a prompt resembles an earlier fix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from truepass.agents.hook_events import HookReply
from truepass.core.messages import say
from truepass.evidence.entries import ClaimData, Entry, PromptData, StartData
from truepass.gate.context import HookContext

if TYPE_CHECKING:
    from truepass.issues.recall import Memory

_MOST_RELATED = 2
_PROMPTS_RECALLED = 50


class Reminder(NamedTuple):
    """A reply to a prompt, with the times of the earlier fixes that it names, as `PromptData` stores them."""

    reply: HookReply
    recalled: Sequence[float] = ()
    related: Sequence[float] = ()


def briefing(context: HookContext, *, room: int) -> str:
    """Return the open issues and the earlier fixes, for the start of a conversation, in at most `room` characters."""
    if not _has_history(context):
        return ""
    from truepass.issues.briefing import briefing
    from truepass.render.terminal import harmless

    index = context.issue_index()
    text = harmless(briefing(index, context.text, program=context.program, room=room))
    if index.problems:
        context.note_fault(index.problems[0])
    return text


def reminder_for_prompt(context: HookContext) -> Reminder:
    """Name the earlier fixes that the prompt resembles. A conversation is told of each only once."""
    prompt = context.event.text
    if not _has_history(context) or not _names_a_problem(prompt):
        return Reminder(HookReply())
    from truepass.issues.recall import memories, recollect

    earlier = _prompts_since_start(context)
    recalled = {at for data in earlier for at in data.recalled}
    mentioned = recalled | {at for data in earlier for at in data.related}
    same, related = recollect(prompt, memories(context.issue_index()), session=context.event.session)
    if same and not recalled.issuperset(memory.at for memory in same):
        return _problem_came_back(context, same)
    unmentioned = [memory for memory in related[:_MOST_RELATED] if memory.at not in mentioned]
    if unmentioned and not same:
        return _may_be_related(context, unmentioned)
    return Reminder(HookReply())


def _has_history(context: HookContext) -> bool:
    return bool(context.ledger.entries(ClaimData, limit=1)) or context.has_issues()


def _names_a_problem(prompt: str) -> bool:
    from truepass.core.words.terms import is_topical
    from truepass.issues.resemblance import is_chore

    return is_topical(prompt) and not is_chore(prompt)


def _prompts_since_start(context: HookContext) -> list[PromptData]:
    prompts = []
    latest: list[Entry[StartData | PromptData]] = context.recall(StartData, PromptData, limit=_PROMPTS_RECALLED)
    for entry in latest:
        if isinstance(entry.data, StartData):
            break
        prompts.append(entry.data)
    return prompts


def _problem_came_back(context: HookContext, same: Sequence["Memory"]) -> Reminder:
    """Tell both the agent and the person that this problem was said to be fixed before."""
    from truepass.issues.recall import came_back
    from truepass.render.terminal import harmless

    name = next((memory.issue for memory in reversed(same) if memory.issue), "")
    step = say("issues.recall.step_issue" if name else "issues.recall.step", program=context.program, name=name)
    text = harmless(f"truepass: {context.text(came_back(same))}")
    reply = HookReply(context=f"{text}\n{context.text(step)}", notice=text)
    return Reminder(reply, recalled=[memory.at for memory in same])


def _may_be_related(context: HookContext, related: Sequence["Memory"]) -> Reminder:
    """Tell the agent alone, and only as a possibility, so that a wrong guess alarms no one."""
    from truepass.issues.recall import listed
    from truepass.render.terminal import harmless

    text = context.text(say("issues.recall.related", memories=listed([memory.summary for memory in related])))
    return Reminder(HookReply(context=harmless(text)), related=[memory.at for memory in related])
