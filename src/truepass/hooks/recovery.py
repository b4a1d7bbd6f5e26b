"""The hook's memory: it stores each claim of a fix, and hands the next conversation what was tried."""

from truepass.agents.hook_events import Answer
from truepass.evidence.entries import ClaimData, Entry, IssueData, PromptData, StartData
from truepass.hooks.visit import Visit
from truepass.issues import record_files
from truepass.language import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from truepass.issues.book import Book

_MOST_RELATED = 2
_PROMPTS_RECALLED = 50


def has_issues(visit: Visit) -> bool:
    return bool(record_files(visit.root, visit.settings.issue_folder) or visit.ledger.entries(IssueData, limit=1))


def book_of(visit: Visit) -> "Book":
    from truepass.issues.book import Book

    return Book(visit.repository, visit.settings.issue_folder, visit.ledger)


def _has_history(visit: Visit) -> bool:
    return bool(visit.ledger.entries(ClaimData, limit=1)) or has_issues(visit)


def briefing(visit: Visit, *, room: int) -> str:
    if not _has_history(visit):
        return ""
    from truepass.issues.briefing import briefing
    from truepass.reports.terminal import harmless

    book = book_of(visit)
    text = harmless(briefing(book, visit.text, program=visit.program, room=room))
    for problem in book.problems[:1]:
        visit.note_fault(problem)
    return text


def reminder(visit: Visit) -> tuple[Answer, list[float]]:
    """What the prompt resembles, and the times of those memories. A conversation is told of each once."""
    if not _has_history(visit):
        return Answer(), []
    from truepass.issues.resemblance import is_chore
    from truepass.language.terms import is_topical

    prompt = visit.event.text
    if not is_topical(prompt) or is_chore(prompt):
        return Answer(), []
    from truepass.issues.recall import came_back, listed, memories, recollect
    from truepass.reports.terminal import harmless

    told: set[float] = set()
    latest: list[Entry[StartData | PromptData]] = visit.recall(StartData, PromptData, limit=_PROMPTS_RECALLED)
    for entry in latest:
        if isinstance(entry.data, StartData):
            break
        told.update(entry.data.recalled)
    same, related = recollect(prompt, memories(book_of(visit)), session=visit.event.session)
    if same and not told.issuperset(each.at for each in same):
        name = next((each.issue for each in reversed(same) if each.issue), "")
        step = say("issues.recall.step_issue" if name else "issues.recall.step", program=visit.program, name=name)
        text = harmless(f"truepass: {visit.text(came_back(same))}")
        return Answer(context=f"{text}\n{visit.text(step)}", notice=text), [each.at for each in same]
    # Told as a possibility and to the agent alone, a wrong guess is no alarm. Its time is negated to tell it apart.
    related = [each for each in related[:_MOST_RELATED] if not same and not told & {each.at, -each.at}]
    if not related:
        return Answer(), []
    context = harmless(visit.text(say("issues.recall.related", memories=listed([each.summary for each in related]))))
    return Answer(context=context), [-each.at for each in related]
