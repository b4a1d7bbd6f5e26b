"""A record's lines. Each ends in a comment with its kind and time, so it means the same wherever a merge puts it."""

import json
import re
from collections.abc import Mapping
from datetime import datetime

from truepass.issues.labels import part_of
from truepass.issues.records import ID_LETTERS, Event, Kind, id_for, is_on_calendar, stamp

FORMAT_VERSION = 1

VERSION = r"<!-- truepass record (\d{1,9})\b"
MARK = r"<!-- (?:derived (\w{5})|([a-z]+) (\d{4}-[\d:.T-]{18}Z)(?: (\{.*\}))?) -->\s*$"


def marked(event: Event, label: str = "") -> str:
    text = _escaped(event.text)
    lead = (f"**{label}:** " if label else "") + (f"{event.id}: " if event.id else "")
    facts = {name: value for name, value in event.facts.items() if value and name not in ("id", "tree")}
    hidden = " " + json.dumps(facts, ensure_ascii=False).replace(">", r"\u003e") if facts else ""
    starts_block = "\n" in text and text.startswith(("```", "~~~", "|"))
    body = f"{lead.rstrip()}\n{text}" if starts_block and lead else lead + text
    joint = "\n" if "\n" in text else " "
    return f"- {body}{joint}<!-- {event.kind} {stamp(event.at)}{hidden} -->".replace("\n", "\n  ")


def derived(text: str) -> str:
    """A line that is worked out anew at each writing. Its checksum tells when someone has made it their own."""
    text = " ".join(_escaped(text).split())
    return f"- {text} <!-- derived {checksum(text)} -->"


def without_marks(document: str) -> str:
    """As a browser would show it."""
    marks = r"(?<!\s)\s*+<!-- (?:derived|truepass record|[a-z]+ \d{4}-).* -->"
    return _unescaped(re.sub(marks, "", document))


def checksum(text: str) -> str:
    return id_for("", "".join(filter(str.isalnum, text)))[1:]


def event_of(text: str, kind: str, at: str, facts: str | None) -> Event | None:
    """The reverse of `marked`, given the parts of `MARK`. None where the comment is damaged."""
    try:
        event = Event(Kind(kind), text, round(datetime.fromisoformat(at).timestamp(), 3), json.loads(facts or "{}"))
    except (ValueError, RecursionError):
        return None
    if not is_on_calendar(event.at):
        return None
    label = re.match(r"\*\*([^*]{1,30}):\*\*(?:\s|$)", text)
    if label and part_of(label[1]) == (Kind.SYMPTOM if event.kind is Kind.OPEN else event.kind):
        text = text[label.end() :]
    return with_text(event, text)


def with_text(event: Event, text: str) -> Event:
    """An item keeps its id when its words are edited."""
    facts: Mapping[str, object] = event.facts
    if event.kind in ID_LETTERS and (found := re.match(r"([ULR]-[0-9a-f]{5}):\s", text)):
        facts, text = {**facts, "id": found[1]}, text[found.end() :]
    return event._replace(text=_unescaped(text).strip(), facts=facts)


def _escaped(text: str) -> str:
    """No one's words can open a comment."""
    return re.sub(r"<(?=\\*+!--)", r"<\\", text)


def _unescaped(text: str) -> str:
    return re.sub(r"<\\(?=\\*+!--)", "<", text)
