"""What an agent should know before it starts: open issues, checks now due, and what was tried. Short at any length."""

import time
from collections.abc import Callable, Iterator, Sequence

from truepass.core.messages import Message, clipped, say
from truepass.evidence.recorded import observed
from truepass.issues.accounts import recorded
from truepass.issues.conditions import due_at
from truepass.issues.index import IssueIndex
from truepass.issues.recall import Memory, memories
from truepass.issues.records import Issue, IssueEventKind

_MOST_OPEN, _MOST_DUE, _MOST_FIXED, _MOST_TRIED = 3, 3, 6, 2
_CHECKS_RECALLED = 200
_CLAIMS_KEPT_SECONDS = 30 * 24 * 3600


def briefing(index: IssueIndex, text: Callable[[Message], str], *, program: str, room: int) -> str:
    """At most `room` characters; empty where there is nothing to tell."""
    known = memories(index)
    waiting = {issue.name: _waiting(index, issue) for issue in index.issues if not issue.elsewhere}
    due = [
        say("issues.brief.due", name=name, id=item, text=clipped(words, 100))
        for name, items in waiting.items()
        for item, (words, is_due) in items.items()
        if is_due
    ]
    opened = [_open_issue(issue, known, waiting[issue.name]) for issue in index.open]
    fixed = list(_fixed(known, {issue.name for issue in index.open}))
    groups = [opened[:_MOST_OPEN], [[line] for line in due[:_MOST_DUE]], [[line] for line in fixed[:_MOST_FIXED]]]
    if not any(groups):
        return ""
    head = text(say("issues.brief.head", program=program))
    total = len(opened) + len(due) + len(fixed)
    room -= len(head) + len(text(say("issues.brief.more", count=total, program=program))) + 2
    chosen: dict[tuple[int, int, int], str] = {}
    # The first of each kind comes before the second of any, and an issue's details after the first lines.
    wanted = sorted(
        ((place, min(depth, 1), group, depth), message)
        for group, entries in enumerate(groups)
        for place, lines in enumerate(entries)
        for depth, message in enumerate(lines)
    )
    for (place, _is_detail, group, depth), message in wanted:
        line = text(message)
        if len(line) < room and (not depth or (group, place, 0) in chosen):
            chosen[group, place, depth] = line
            room -= len(line) + 1
    left = total - sum(not depth for _group, _place, depth in chosen)
    more = [text(say("issues.brief.more", count=left, program=program))] if left else []
    return "\n".join([head, *(line for _key, line in sorted(chosen.items())), *more])


def _open_issue(issue: Issue, known: Sequence[Memory], waiting: dict[str, tuple[str, bool]]) -> list[Message]:
    attempt = issue.attempt
    symptom = clipped(next(iter(attempt.symptoms), ""), 110)
    lines = [say("issues.brief.open", name=issue.name, symptom=symptom, record=issue.record or "-")]
    tried = [memory for memory in known if memory.issue == issue.name]
    lines += [say("issues.brief.tried", told=memory.told) for memory in tried[:_MOST_TRIED]]
    if causes := [
        text for text in attempt.texts(IssueEventKind.CAUSE) if not any(text in memory.causes for memory in tried)
    ]:
        lines.append(say("issues.brief.suspected", text=clipped(causes[-1], 110)))
    if left := [words for words, is_due in waiting.values() if not is_due]:
        lines.append(say("issues.brief.left", text=clipped("; ".join(left), 140)))
    return lines


def _waiting(index: IssueIndex, issue: Issue) -> dict[str, tuple[str, bool]]:
    """The items that no check has yet covered, by id, each with its words and whether its date has come."""
    attempt, now = issue.attempt, time.time()
    events = attempt.of(IssueEventKind.UNVERIFIED, IssueEventKind.NEXT, IssueEventKind.LATER)
    if issue.state == "abandoned" or not (
        events or any(each.facts.get("waits") for each in attempt.of(IssueEventKind.CHECK))
    ):
        return {}
    entries = index.ledger.checks(issue=issue.name, limit=_CHECKS_RECALLED) if index.ledger else []
    runs = [*observed(entry for entry in entries if entry.data.attempt in attempt.keys), *recorded(attempt)]
    covered = {item for run in runs if run.is_behavioral_pass for item in run.saved_command.covers}
    found = {
        event.id: (event.text, event.kind is IssueEventKind.LATER and (due_at(event.text, event.at) or now) < now)
        for event in events
        if event.id not in covered and not attempt.is_withdrawn(event.id, event.at)
    }
    for run in {run.saved_command.id: run for run in reversed(runs)}.values():
        for wait in run.waits:
            if wait.id not in covered and not attempt.is_withdrawn(wait.id, 0):
                found[wait.id] = (wait.scene, (due_at(wait.condition.get("en", ""), run.at) or now) < now)
    return found


def _fixed(known: Sequence[Memory], skipped: set[str]) -> Iterator[Message]:
    """Those that came back first, then the newest."""
    groups: dict[object, list[Memory]] = {}
    for memory in known:
        if memory.issue not in skipped and (memory.issue or memory.at > time.time() - _CLAIMS_KEPT_SECONDS):
            groups.setdefault(memory.issue or memory.symptoms[0], []).append(memory)
    for group in sorted(groups.values(), key=lambda group: len(group) < 2):
        yield say("issues.brief.fixed", count=len(group), summary=group[0].summary)
