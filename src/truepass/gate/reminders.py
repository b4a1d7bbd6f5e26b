"""The hook's memory: it stores each claim of a fix, and hands the next conversation what was tried."""

from truepass.agents.hook_events import HookReply
from truepass.core.messages import say
from truepass.evidence.entries import ClaimData, Entry, IssueData, PromptData, StartData
from truepass.gate.context import HookContext
from truepass.issues import record_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from truepass.issues.index import IssueIndex

_MOST_RELATED = 2
_PROMPTS_RECALLED = 50


def has_issues(context: HookContext) -> bool:
    return bool(record_files(context.root, context.settings.issue_folder) or context.ledger.entries(IssueData, limit=1))


def book_of(context: HookContext) -> "IssueIndex":
    from truepass.issues.index import IssueIndex

    return IssueIndex(context.repository, context.settings.issue_folder, context.ledger)


def _has_history(context: HookContext) -> bool:
    return bool(context.ledger.entries(ClaimData, limit=1)) or has_issues(context)


def briefing(context: HookContext, *, room: int) -> str:
    if not _has_history(context):
        return ""
    from truepass.issues.briefing import briefing
    from truepass.render.terminal import harmless

    index = book_of(context)
    text = harmless(briefing(index, context.text, program=context.program, room=room))
    for problem in index.problems[:1]:
        context.note_fault(problem)
    return text


def reminder(context: HookContext) -> tuple[HookReply, list[float], list[float]]:
    """What the prompt resembles, and the times of those memories. A conversation is told of each once."""
    if not _has_history(context):
        return HookReply(), [], []
    from truepass.core.messages.terms import is_topical
    from truepass.issues.resemblance import is_chore

    prompt = context.event.text
    if not is_topical(prompt) or is_chore(prompt):
        return HookReply(), [], []
    from truepass.issues.recall import came_back, listed, memories, recollect
    from truepass.render.terminal import harmless

    told: set[float] = set()
    mentioned: set[float] = set()
    latest: list[Entry[StartData | PromptData]] = context.recall(StartData, PromptData, limit=_PROMPTS_RECALLED)
    for entry in latest:
        if isinstance(entry.data, StartData):
            break
        told.update(entry.data.recalled)
        mentioned.update(entry.data.recalled, entry.data.related)
    same, related = recollect(prompt, memories(book_of(context)), session=context.event.session)
    if same and not told.issuperset(each.at for each in same):
        name = next((each.issue for each in reversed(same) if each.issue), "")
        step = say("issues.recall.step_issue" if name else "issues.recall.step", program=context.program, name=name)
        text = harmless(f"truepass: {context.text(came_back(same))}")
        return HookReply(context=f"{text}\n{context.text(step)}", notice=text), [each.at for each in same], []
    # Told as a possibility and to the agent alone, a wrong guess is no alarm.
    related = [each for each in related[:_MOST_RELATED] if not same and each.at not in mentioned]
    if not related:
        return HookReply(), [], []
    reminder = harmless(context.text(say("issues.recall.related", memories=listed([each.summary for each in related]))))
    return HookReply(context=reminder), [], [each.at for each in related]
