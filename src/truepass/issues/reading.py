"""Reading a record: one that truepass wrote, one edited or merged since, or one kept by hand from the start."""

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
from truepass.issues.records import ENDS, IssueEvent, IssueEventKind, is_on_calendar

_BULLET = r"(?:[-*+]|\d{1,3}[.)])\s+"
_LABEL = r"(?s)([^:：\n`]{1,45})[:：][*_]*(?:\s+|$)(.*)"
_ROW = r"\|([^|]{1,45})\|([^|]+)\|$"
_NOISE = r"(?:<{7}|>{7}|\|{7})(?: .*)?|[-=*_]{3,}|\|[-:| ]+\||<!-- truepass record .*-->"
_NOTHING = r"(?i)\W*+(?:none|nothing|n/?a|없음|해당 없음|없습니다)?\W*+"
_LISTS = (
    IssueEventKind.SAID,
    IssueEventKind.UNVERIFIED,
    IssueEventKind.LATER,
    IssueEventKind.RISK,
    IssueEventKind.NEXT,
    IssueEventKind.EARLIER,
)


class ParsedRecord(NamedTuple):
    marked: list[IssueEvent]
    loose: list[IssueEvent]
    """Written by hand, and so without a time."""
    date: float | None
    status: str


def read(text: str, *, name: str) -> ParsedRecord:
    """Raises InputError for a newer format; `name` is used there."""
    if (version := re.search(marks.VERSION, text[:2000])) and int(version[1]) > marks.FORMAT_VERSION:
        raise InputError(newer_format(name, int(version[1]), marks.FORMAT_VERSION))
    reader = _RecordReader(os.path.basename(name)[: -len(ENDING)] if version else None)
    for block in _blocks(text.split("\n")):
        reader.take(block)
    # What was written by hand, or before a secret was known, has not passed the masker.
    return masked(ParsedRecord(list(reader.marked.values()), reader.loose, reader.date, reader.status))


def as_history(reading: ParsedRecord, at: float) -> list[IssueEvent]:
    """A record that was kept by hand, as one attempt. `at` is used where it gives no date."""
    events = list(reading.loose)
    symptom = next((event for event in events if event.kind is IssueEventKind.SYMPTOM), None)
    events = [
        IssueEvent(IssueEventKind.OPEN, symptom.text if symptom else ""),
        *(each for each in events if each is not symptom),
    ]
    kinds = {event.kind for event in events}
    is_finished = IssueEventKind.FIX in kinds and kinds.isdisjoint(
        (IssueEventKind.UNVERIFIED, IssueEventKind.LATER, IssueEventKind.NEXT)
    )
    if says_fixed(reading.status) if reading.status else is_finished:
        events.append(IssueEvent(IssueEventKind.CLOSED, reading.status))
    return timed(events, after=reading.date or at)


def timed(events: Sequence[IssueEvent], *, after: float) -> list[IssueEvent]:
    return [event._replace(at=round(after + (place + 1) / 1000, 3)) for place, event in enumerate(events)]


class _Block(NamedTuple):
    text: str
    is_bullet: bool = False
    mark: re.Match[str] | None = None


def _blocks(lines: Sequence[str]) -> Iterator[_Block]:
    """Headings, bullets with their indented lines, fenced code, and paragraphs."""
    place = 0
    fence_ends: dict[str, int] = {}
    while place < len(lines):
        line, start = lines[place].strip(), place
        place += 1
        if not line or re.fullmatch(_NOISE, line):
            continue
        if bullet := re.match(_BULLET, line):
            while place < len(lines) and not _mark(lines[place - 1]):
                if lines[place][:1].strip():
                    break
                place += 1
            rest = (each[min(bullet.end(), len(each) - len(each.lstrip())) :] for each in lines[start + 1 : place])
            text = "\n".join([line[bullet.end() :], *rest]).strip()
            if mark := _mark(text):
                # In a command of several lines, the space at the end of the first may count.
                space = lines[start][len(lines[start].rstrip()) :]
                text = text[: mark.start()].replace("\n", f"{space}\n", 1).strip()
            yield _Block(text, True, mark)
            continue
        if line.startswith(("```", "~~~")):
            if fence_ends.get(fence := line[:3], 0) < place:
                ends = (at for at in range(place, len(lines)) if lines[at].strip() == fence or _mark(lines[at]))
                fence_ends[fence] = next(ends, len(lines))
            end = fence_ends[fence]
            place = place if end == len(lines) or _mark(lines[end]) else end + 1
        elif not (line.startswith("#") or _labelled(line) or _mark(line)):
            while place < len(lines) and _goes_on(lines[place].strip(), is_table=line.startswith("|")):
                place += 1
        text = "\n".join(lines[start:place]).strip()
        mark = _mark(text)
        yield _Block(text[: mark.start()].strip() if mark else text, mark=mark)


def _mark(text: str) -> re.Match[str] | None:
    start = text.rfind("<!-- ")
    return re.compile(marks.MARK).match(text, start) if start >= 0 else None


def _goes_on(line: str, *, is_table: bool) -> bool:
    if not line or line.startswith(("#", "```", "~~~")) or re.match(_BULLET, line) or _labelled(line):
        return False
    return line.startswith("|") if is_table else not re.fullmatch(_NOISE, line)


def _labelled(text: str) -> tuple[str, str] | None:
    """The part that a text's own label names, and the rest of the text."""
    found = re.match(_ROW, text) or re.match(_LABEL, text) or re.fullmatch(r"\*\*([^*]+)\*\*()", text)
    part = found and part_of(found[1].strip())
    return (part, found[2].strip()) if found and part else None


class _RecordReader:
    def __init__(self, title: str | None) -> None:
        """`title` is the one that truepass gave the record, if it wrote it."""
        self._title = title
        self.marked: dict[tuple[IssueEventKind, float, str], IssueEvent] = {}
        self.loose: list[IssueEvent] = []
        self.date: float | None = None
        self.status = ""
        self._part: str | None = None
        self._heading, self._depth = "", 0

    def take(self, block: _Block) -> None:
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
        return (block.is_bullet and self._part in _LISTS) or (self._part is IssueEventKind.EARLIER and self._depth > 0)

    def _enter(self, title: str, depth: int) -> None:
        is_inner = depth > self._depth > 1
        if is_inner and self._part is IssueEventKind.EARLIER:
            self._add(IssueEventKind.EARLIER, "" if re.fullmatch(r"[\d-]{10}", title) else title)
            return
        part, text = _labelled(title) or (part_of(title), "")
        if self._title and (folded(title) != folded(self._title) if depth == 1 else part and "(" in title):
            # Headings are written anew, so what someone added to one becomes a note.
            self.loose.append(IssueEvent(IssueEventKind.OTHER, title))
        if depth == 1 and not self._depth and (text or not part or self.marked or not self.loose):
            self._depth = 1
        elif part or not (is_inner and self._part):
            self._part, self._heading, self._depth = part, "" if part else title, depth
            self._add(part, text)
        else:
            self._add(IssueEventKind.OTHER, title)

    def _add(self, part: str | None, text: str) -> None:
        if re.fullmatch(_NOTHING, text):
            return
        if part == DATE and not self.date and (date := due_at(text, 86400.0)) and is_on_calendar(date):
            # Noon keeps the day the same in UTC, in which a record gives it.
            self.date = date + 12 * 3600 * (":" not in text)
        elif part == STATUS:
            self.status = text
            self.loose.append(IssueEvent(IssueEventKind.SAID, text, facts={"status": True}))
        elif part is None or part in (DATE, CLEARED, IssueEventKind.WITHDRAWN, *ENDS):
            self.loose.append(IssueEvent(IssueEventKind.OTHER, text, facts={"heading": self._heading}))
        else:
            self.loose.append(marks.with_text(IssueEvent(IssueEventKind(part), ""), text))
