"""Reading a record: one that truepass wrote, one edited or merged since, or one kept by hand from the start.

One kept by hand has English or Korean headings, or `Label:` lines. It is closed if its status says so, or if it has no
status, names a fix and leaves nothing to check. Of the commands in it, only test runs are run again.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truepass.core.errors import InputError, newer_format
from truepass.core.masking import masked
from truepass.issues import ENDING, marks
from truepass.issues.conditions import due_at
from truepass.issues.labels import CLEARED, DATE, STATUS, part_of, says_fixed
from truepass.issues.names import folded
from truepass.issues.records import ENDS, IssueEvent, NoteKind, is_on_calendar

_BULLET = r"(?:[-*+]|\d{1,3}[.)])\s+"
_LABEL = r"(?s)([^:：\n`]{1,45})[:：][*_]*(?:\s+|$)(.*)"
_ROW = r"\|([^|]{1,45})\|([^|]+)\|$"
# The marks of a merge conflict, rules, the line under a table's head, and our own header.
_NOISE = r"(?:<{7}|>{7}|\|{7})(?: .*)?|[-=*_]{3,}|\|[-:| ]+\||<!-- truepass record .*-->"
_NOTHING = r"(?i)\W*+(?:none|nothing|n/?a|없음|해당 없음|없습니다)?\W*+"
_LISTS = (
    NoteKind.SAID,
    NoteKind.UNVERIFIED,
    NoteKind.LATER,
    NoteKind.RISK,
    NoteKind.NEXT,
    NoteKind.EARLIER,
)


class ParsedRecord(NamedTuple):
    marked: list[IssueEvent]
    """The events that truepass wrote, each with its kind and time in a mark."""
    loose: list[IssueEvent]
    """The events that were written by hand, and so have no time."""
    date: float | None
    status: str


def read(text: str, *, name: str) -> ParsedRecord:
    """Parse a record. Raises InputError for a newer format; `name` is the file's path, for that message."""
    if (version := re.search(marks.VERSION, text[:2000])) and int(version[1]) > marks.FORMAT_VERSION:
        raise InputError(newer_format(name, int(version[1]), marks.FORMAT_VERSION))
    reader = _RecordReader(os.path.basename(name)[: -len(ENDING)] if version else None)
    for block in _blocks(text.split("\n")):
        reader.take(block)
    # What was written by hand, or before a secret was known, has not passed the masker.
    return masked(ParsedRecord(list(reader.marked.values()), reader.loose, reader.date, reader.status))


def as_history(reading: ParsedRecord, at: float) -> list[IssueEvent]:
    """Return the events of a record that was kept by hand, as one attempt. `at` is used where it gives no date."""
    events = list(reading.loose)
    symptom = next((event for event in events if event.kind is NoteKind.SYMPTOM), None)
    events = [
        IssueEvent(NoteKind.OPEN, symptom.text if symptom else ""),
        *(each for each in events if each is not symptom),
    ]
    kinds = {event.kind for event in events}
    is_finished = NoteKind.FIX in kinds and kinds.isdisjoint((NoteKind.UNVERIFIED, NoteKind.LATER, NoteKind.NEXT))
    if says_fixed(reading.status) if reading.status else is_finished:
        events.append(IssueEvent(NoteKind.CLOSED, reading.status))
    return timed(events, after=reading.date or at)


def timed(events: Sequence[IssueEvent], *, after: float) -> list[IssueEvent]:
    """Give the events times a millisecond apart, which keeps their order and tells each from the others."""
    return [event._replace(at=round(after + (place + 1) / 1000, 3)) for place, event in enumerate(events)]


class _Block(NamedTuple):
    text: str
    is_bullet: bool = False
    mark: re.Match[str] | None = None


def _blocks(lines: Sequence[str]) -> Iterator[_Block]:
    """Split a record into headings, bullets with their indented lines, fenced code, and paragraphs.

    A mark always ends a block, so that a fence that someone left open cannot swallow the notes after it.
    """
    start = 0
    fence_ends: dict[str, int] = {}
    while start < len(lines):
        line = lines[start].strip()
        if not line or re.fullmatch(_NOISE, line):
            start += 1
        elif bullet := re.match(_BULLET, line):
            end = _end_of_bullet(lines, start)
            yield _bullet(lines[start:end], indent=bullet.end())
            start = end
        else:
            is_code = line.startswith(("```", "~~~"))
            end = _end_of_code(lines, start, fence_ends) if is_code else _end_of_paragraph(lines, start)
            text = "\n".join(lines[start:end]).strip()
            mark = _mark(text)
            yield _Block(text[: mark.start()].strip() if mark else text, mark=mark)
            start = end


def _end_of_bullet(lines: Sequence[str], start: int) -> int:
    end = start + 1
    while end < len(lines) and not _mark(lines[end - 1]) and not lines[end][:1].strip():
        end += 1
    return end


def _bullet(lines: Sequence[str], *, indent: int) -> _Block:
    first, *rest = lines
    dedented = (line[min(indent, len(line) - len(line.lstrip())) :] for line in rest)
    text = "\n".join([first.strip()[indent:], *dedented]).strip()
    if mark := _mark(text):
        # In a command of several lines, the space at the end of the first may count.
        space = first[len(first.rstrip()) :]
        text = text[: mark.start()].replace("\n", f"{space}\n", 1).strip()
    return _Block(text, is_bullet=True, mark=mark)


def _end_of_code(lines: Sequence[str], start: int, fence_ends: dict[str, int]) -> int:
    """A fence that is never closed is a block of one line.

    `fence_ends` remembers where the last search for each kind of fence stopped, so that many open fences are not
    each searched to the end of the file.
    """
    fence = lines[start].strip()[:3]
    if fence_ends.get(fence, 0) <= start:
        ends = (at for at in range(start + 1, len(lines)) if lines[at].strip() == fence or _mark(lines[at]))
        fence_ends[fence] = next(ends, len(lines))
    closing = fence_ends[fence]
    is_closed = closing < len(lines) and not _mark(lines[closing])
    return closing + 1 if is_closed else start + 1


def _end_of_paragraph(lines: Sequence[str], start: int) -> int:
    first, end = lines[start].strip(), start + 1
    if first.startswith("#") or _labelled(first) or _mark(first):
        return end
    while end < len(lines) and _goes_on(lines[end].strip(), is_table=first.startswith("|")):
        end += 1
    return end


def _mark(text: str) -> re.Match[str] | None:
    start = text.rfind("<!-- ")
    return re.compile(marks.MARK).match(text, start) if start >= 0 else None


def _goes_on(line: str, *, is_table: bool) -> bool:
    if not line or line.startswith(("#", "```", "~~~")) or re.match(_BULLET, line) or _labelled(line):
        return False
    return line.startswith("|") if is_table else not re.fullmatch(_NOISE, line)


def _labelled(text: str) -> tuple[str, str] | None:
    """For a text such as "Root cause: a race", return the part that its label names and the rest of the text."""
    found = re.match(_ROW, text) or re.match(_LABEL, text) or re.fullmatch(r"\*\*([^*]+)\*\*()", text)
    part = found and part_of(found[1].strip())
    return (part, found[2].strip()) if found and part else None


class _RecordReader:
    """Takes a record's blocks in order, and keeps track of the part that they stand in."""

    def __init__(self, title: str | None) -> None:
        """`title` is the one that truepass gave the record, if it wrote it."""
        self._title = title
        self.marked: dict[tuple[NoteKind, float, str], IssueEvent] = {}
        self.loose: list[IssueEvent] = []
        self.date: float | None = None
        self.status = ""
        self._part: str | None = None
        self._heading, self._depth = "", 0

    def take(self, block: _Block) -> None:
        # A derived line that nobody has edited is worked out anew at the next writing.
        if block.mark and block.mark[1] and block.mark[1] == marks.checksum(block.text):
            return
        if block.mark and block.mark[2] and (event := marks.event_of(block.text, *block.mark.group(2, 3, 4))):
            self.marked[event.kind, event.at, event.text] = event
        elif not block.is_bullet and (heading := re.match(r"(#{1,6})\s+(.*)", block.text)):
            self._enter(marks.words_of(heading[2]).strip(" #"), len(heading[1]))
        elif not self._is_in_list(block) and (labelled := _labelled(block.text)):
            part, text = labelled
            self._add(part, text)
            if not (block.is_bullet and text) and not (part in (DATE, STATUS) and text):
                self._part, self._heading = part, ""
        else:
            self._add(self._part, block.text)

    def _is_in_list(self, block: _Block) -> bool:
        """Among the risks, "Fix: may be slow" is a risk."""
        return (block.is_bullet and self._part in _LISTS) or (self._part is NoteKind.EARLIER and self._depth > 0)

    def _enter(self, title: str, depth: int) -> None:
        """Take a heading, which may start another part of the record."""
        is_inner = depth > self._depth > 1
        if is_inner and self._part is NoteKind.EARLIER:
            self._add(NoteKind.EARLIER, "" if re.fullmatch(r"[\d-]{10}", title) else title)
            return
        part, text = _labelled(title) or (part_of(title), "")
        if self._title and (folded(title) != folded(self._title) if depth == 1 else part and "(" in title):
            # Headings are written anew, so what someone added to one becomes a note.
            self.loose.append(IssueEvent(NoteKind.OTHER, title))
        if depth == 1 and not self._depth and (text or not part or self.marked or not self.loose):
            self._depth = 1
        elif part or not (is_inner and self._part):
            self._part, self._heading, self._depth = part, "" if part else title, depth
            self._add(part, text)
        else:
            self._add(NoteKind.OTHER, title)

    def _add(self, part: str | None, text: str) -> None:
        if re.fullmatch(_NOTHING, text):
            return
        if part == DATE and not self.date and (date := due_at(text, 86400.0)) and is_on_calendar(date):
            # Noon keeps the day the same in UTC, in which a record gives it.
            has_time = ":" in text
            self.date = date if has_time else date + 12 * 3600
        elif part == STATUS:
            self.status = text
            self.loose.append(IssueEvent(NoteKind.SAID, text, facts={"status": True}))
        elif part is None or part in (DATE, CLEARED, NoteKind.WITHDRAWN, *ENDS):
            self.loose.append(IssueEvent(NoteKind.OTHER, text, facts={"heading": self._heading}))
        else:
            self.loose.append(marks.with_text(IssueEvent(NoteKind(part), ""), text))
