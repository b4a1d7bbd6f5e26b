"""A record's lines. Each ends in a comment with its kind and time, so it means the same wherever a merge puts it."""

import json
import re
from collections.abc import Mapping
from datetime import datetime

from truepass.core.masking import mask, masked
from truepass.evidence.saved_commands import id_for
from truepass.issues.escaping import escaped, unescaped
from truepass.issues.labels import part_of
from truepass.issues.records import ID_LETTERS, IssueEvent, NoteKind, is_on_calendar, stamp

FORMAT_VERSION = 1

VERSION = r"<!-- truepass record (\d{1,9})\b"
MARK = r"<!-- (?:derived (\w{5})|([a-z]+) (\d{4}-[\d:.T-]{18}Z)(?: (\{.*\}))?) -->\s*$"

_ESCAPED = "escaped"
"""A fact in a mark. It belongs to the line, since a merge can join it with lines whose backslashes are words."""


def marked(event: IssueEvent, label: str = "") -> str:
    """Return an event as a bullet, such as `- U-3f2a1: the mail arrives <!-- unverified 2026-01-05T… -->`."""
    words = mask(event.text)
    text = escaped(words)
    lead = (f"**{label}:** " if label else "") + (f"{event.id}: " if event.id else "")
    facts = {name: value for name, value in event.facts.items() if value and name not in ("id", "tree")}
    if text != words:
        facts[_ESCAPED] = True
    hidden = f" {_as_comment(facts)}" if facts else ""
    joint = "\n" if "\n" in text else " "
    line = f"- {lead}{_without_comments(text)}{joint}<!-- {event.kind} {stamp(event.at)}{hidden} -->"
    return line.replace("\n", "\n  ")


def derived(text: str) -> str:
    """Return a line that is worked out anew at each writing. If someone edits it, its checksum no longer fits."""
    text = one_line(text)
    return f"- {text} <!-- derived {checksum(text)} -->"


def one_line(text: str) -> str:
    """Return words masked, escaped and joined into one line."""
    return _without_comments(escaped(" ".join(mask(text).split())))


def words_of(markdown: str) -> str:
    """Undo the escaping of words in a record."""
    return unescaped(_with_comments(markdown))


def without_marks(document: str) -> str:
    """Return a record as a browser would show it."""
    marks = r"(?<!\s)\s*+<!-- (?:derived|truepass record|[a-z]+ \d{4}-).* -->"
    return words_of(re.sub(marks, "", document))


def checksum(text: str) -> str:
    return id_for("", "".join(filter(str.isalnum, text)))[1:]


def event_of(text: str, kind: str, at: str, facts: str | None) -> IssueEvent | None:
    """The reverse of `marked`, given the parts of `MARK`. None where the comment is damaged."""
    try:
        event = IssueEvent(
            NoteKind(kind), text, round(datetime.fromisoformat(at).timestamp(), 3), json.loads(facts or "{}")
        )
    except (ValueError, RecursionError):
        return None
    if not is_on_calendar(event.at):
        return None
    label = re.match(r"\*\*([^*]{1,30}):\*\*(?:\s|$)", text)
    if label and part_of(label[1]) == (NoteKind.SYMPTOM if event.kind is NoteKind.OPEN else event.kind):
        text = text[label.end() :]
    return with_text(event, text)


def with_text(event: IssueEvent, text: str) -> IssueEvent:
    """Return the event with a line's text. An id at the start of the line stays the item's, even if it was reworded."""
    facts: Mapping[str, object] = event.facts
    if event.kind in ID_LETTERS and (found := re.match(r"([ULR]-[0-9a-f]{5}):\s", text)):
        facts, text = {**facts, "id": found[1]}, text[found.end() :]
    text = words_of(text) if facts.get(_ESCAPED) else _with_comments(text)
    return event._replace(text=text.strip(), facts={name: value for name, value in facts.items() if name != _ESCAPED})


def _as_comment(facts: Mapping[str, object]) -> str:
    """Return JSON without what opens or ends a comment. For some renderers, two dashes are enough."""
    text = json.dumps(masked(facts), ensure_ascii=False)
    return text.replace(">", r"\u003e").replace("<", r"\u003c").replace("--", r"-\u002d")


def _without_comments(text: str) -> str:
    """Break up each `<!--`, so that no one's words can be read as a mark, even between backticks."""
    return re.sub(r"<(?=\\*+!--)", r"<\\", text)


def _with_comments(text: str) -> str:
    return re.sub(r"<\\(?=\\*+!--)", "<", text)
