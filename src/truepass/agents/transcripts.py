"""Reading a transcript of any agent as steps, from its start or from where the last reading ended."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, BinaryIO

from truepass.agents.formats import FORMATS, format_named, format_of, split_session, store_with, titles
from truepass.agents.jsonfile import BrokenDocument, json_encoding, line_decoder, next_line, next_lines
from truepass.agents.reader import Reader, Record
from truepass.agents.trace import Delegation, Prompt, Reply, Step, composed
from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of, say

if TYPE_CHECKING:
    from truepass.agents.subagents import Subagents

CURSOR_VERSION = 1

_DETECTION_LINES = 2000
_DETECTION_ITEMS = 20
_LONGEST_FIRST_LINE = 2**20
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError)
"""What reading JSON of an unexpected shape may raise."""


class NotATranscript(InputError):
    """The file holds no conversation in a format that truepass reads."""


def cannot_be_read(path: str, error: OSError) -> InputError:
    return InputError(say("errors.file.unreadable", path=path, reason=error.strerror))


class Transcript:
    """One conversation on disk, with its subagents' steps merged in by time.

    `path` names a file, or one session of a store as `formats.session_path` does. The `expected` format is tried first,
    which spares the hook the import of every other reader.

    `cursor` is a few kilobytes of plain JSON. Once `steps()` is exhausted, store it and pass it to a later Transcript
    to get only what is new. A cursor that no longer fits the file is dropped, and `resumed` is then False. Raises
    InputError if the file cannot be read, and NotATranscript if it is none.
    """

    def __init__(self, path: str | os.PathLike[str], cursor: Record | None = None, *, expected: str = "") -> None:
        self.path = os.fspath(path)
        self._file, self._session = split_session(self.path)
        try:
            self._size = os.path.getsize(self._file)
            if not os.path.isfile(self._file):
                raise InputError(say("transcript_errors.not_a_file", path=self.path))
            self.resumed = bool(cursor and cursor.get("version") == CURSOR_VERSION and self._fits(cursor))
            self.cursor: Record = cursor if cursor and self.resumed else self._start(expected)
        except OSError as error:
            raise cannot_be_read(self.path, error) from error
        self._format = format_named(self.format)
        self._reader: Reader = self._format.reader(self.cursor["state"])
        self._reader.path = os.path.abspath(self.path)
        self._subagents: dict[str, Transcript] = {}
        self.skipped = 0
        """How many lines of this reading were cut, broken or of an unexpected shape."""
        self.broken: Message | None = None
        """Where and why this reading of a document ended early, if it did."""

    @property
    def subagent_files(self) -> list[str]:
        return [transcript.path for transcript in self._subagents.values()]

    @property
    def is_errand(self) -> bool:
        return self._reader.is_errand(self.path)

    @property
    def format(self) -> str:
        return str(self.cursor["format"])

    @property
    def folder(self) -> str | None:
        """Where the session was started, once the steps read so far have told."""
        folder: str | None = self.cursor["state"].get("folder")
        return folder

    def skip_to_last(self, size: int) -> bool:
        """Move the cursor of a file of lines on until only `size` bytes are left. Return whether it moved."""
        if self._session or self.cursor["document"] or self.cursor["offset"] >= self._size - size:
            return False
        self.cursor["offset"] = self._size - size
        return True

    def steps(self) -> Iterator[Step]:
        """Yield the steps that the cursor has not passed yet, with those of subagents merged in by time."""
        own = self.own_steps()
        if not self.cursor["delegated"]:
            # Most conversations have no subagent, and need no merging.
            for step in own:
                if isinstance(step, Delegation):
                    own = chain([step], own)
                    break
                yield step
            else:
                return
        yield from self._with_subagents(own)

    def _with_subagents(self, own: Iterator[Step]) -> Iterator[Step]:
        from truepass.agents.subagents import Subagents

        subagents = Subagents()
        if self.cursor["delegated"]:
            self._add_subagents(subagents)
        sought: set[str] = set()
        for step in own:
            # A name that is known has its file, and one that was sought in vain has none.
            if isinstance(step, Delegation) and step.name not in subagents and step.name not in sought:
                sought.add(step.name)
                self.cursor["delegated"] = True
                self._add_subagents(subagents)
            if subagents.waiting:
                yield from subagents.before(step.at)
                if isinstance(step, Delegation) and step.finished and step.name in subagents:
                    cursor = self._subagents[step.name].cursor
                    yield from subagents.until_next_prompt(step.name, first=not cursor.get("reported"))
                    cursor["reported"] = True
            yield step
        yield from subagents.rest()
        self.skipped += sum(transcript.skipped for transcript in self._subagents.values())

    def own_steps(self) -> Iterator[Step]:
        """Yield the steps in this file alone, without those of subagents."""
        try:
            for record in self._records():
                yield from self._steps_of(record)
        except OSError as error:
            raise cannot_be_read(self.path, error) from error

    def _records(self) -> Iterator[Record | None]:
        if self._session and (store := self._format.store):
            return store.records(self._file, self._session, self.cursor)
        return self._document() if self.cursor["document"] else self._lines()

    def _steps_of(self, record: Record | None) -> list[Step]:
        """Return all of a record's steps, or none if it is broken. It then counts as skipped."""
        if record is not None:
            try:
                return [_with_composed_text(step) for step in self._reader.steps(record)]
            except MALFORMED:
                pass
        self.skipped += 1
        return []

    def _fits(self, cursor: Record) -> bool:
        if not self._session:
            return bool(cursor["seam"] == _seam(self.path, cursor["offset"]))
        store = format_named(cursor["format"]).store
        return bool(store and store.fits(self._file, self._session, cursor))

    def _start(self, expected: str) -> Record:
        """Detect the format and the encoding, and return a cursor at the start."""
        if expected in FORMATS:
            with suppress(NotATranscript):
                return self._start_as((expected,))
        try:
            return self._start_as(FORMATS)
        except NotATranscript as error:
            raise NotATranscript(
                say("transcript_errors.unknown", path=self.path, error=error, titles=titles())
            ) from None

    def _start_as(self, names: Sequence[str]) -> Record:
        """Return a cursor at the start if the transcript is in one of these formats. Raises NotATranscript."""
        if self._session:
            if name := store_with(self._file, self._session, names):
                return _cursor(name, "", document=False)
            raise NotATranscript(say("transcript_errors.no_session"))
        with open(self.path, "rb") as file:
            encoding = json_encoding(file.read(4))
            file.seek(0)
            name, broken = _format_of_document(file, encoding, names)
        if name:
            return _cursor(name, encoding, document=True)
        self.cursor = _cursor("", encoding, document=False)
        if name := format_of(islice(self._lines(), _DETECTION_LINES), names):
            return _cursor(name, encoding, document=False)
        problem = say("transcript_errors.no_conversation" if self._size else "transcript_errors.empty")
        raise NotATranscript(say("errors.at", place=problem, problem=broken) if broken else problem)

    def _document(self) -> Iterator[Record | None]:
        """Yield the records of a file that is one JSON document. None stands for a broken one."""
        from truepass.agents.jsondocument import document_records, whole_records

        encoding, keys, first = self.cursor["encoding"], (self._format.document_key,), self._format.read_first
        with open(self.path, "rb") as file:
            if first and (encoding != "utf-8-sig" or _mentions(self.path, f'"{first}"'.encode())):
                with suppress(BrokenDocument):
                    yield from (each for each in document_records(file, encoding, keys) if each and first in each)
                file.seek(0)
            try:
                yield from whole_records(file, keys[0]) or document_records(file, encoding, keys)
            except BrokenDocument as error:
                self.broken = say("transcript_errors.rest_unread", path=self.path, error=error)
                yield None

    def _lines(self) -> Iterator[Record | None]:
        """Yield the records of a file of JSON lines from the cursor on, and move it. None stands for a broken one."""
        cursor = self.cursor
        decode = line_decoder(self._size - cursor["offset"] if cursor["format"] else 0)
        if cursor["encoding"] != "utf-8-sig":
            with open(self.path, encoding=cursor["encoding"], errors="replace") as file:
                while text := next_line(file)[0]:
                    if text.strip():
                        yield decode(text.encode())
            return
        for line, length in _lines_from(self.path, cursor["offset"]):
            record = decode(line)
            if record is not None or line.strip():
                yield record
            if record is None and not line.endswith(b"\n"):
                # The agent may be writing this line now: the next reading takes it again.
                break
            cursor["offset"] += length
        cursor["seam"] = _seam(self.path, cursor["offset"])

    def _add_subagents(self, subagents: "Subagents") -> None:
        for path in self._reader.subagent_paths(self.path):
            name = split_session(path)[1] or os.path.basename(path).removesuffix(".jsonl").removeprefix("agent-")
            if name in subagents or os.path.abspath(path) == os.path.abspath(self.path):
                continue
            try:
                transcript = Transcript(path, self.cursor["subagents"].get(name), expected=self.format)
            except InputError:
                continue
            if self.folder:
                transcript.cursor["state"].setdefault("folder", self.folder)
            self.cursor["subagents"][name] = transcript.cursor
            self._subagents[name] = transcript
            subagents.add(name, transcript.own_steps())


def _format_of_document(file: BinaryIO, encoding: str, names: Sequence[str]) -> tuple[str, Message | None]:
    """Return which of these formats a file is a JSON document of, if any, and why it broke off early if it did."""
    names = [name for name in names if format_named(name).document_key]
    keys = tuple(format_named(name).document_key for name in names)
    # The usual transcript shows by its first line that it is no document, which spares the hook the import of ijson.
    first_line = line_decoder(0)(file.readline(_LONGEST_FIRST_LINE)) if keys else {}
    if first_line is not None and first_line.keys().isdisjoint(keys):
        return "", None
    from truepass.agents.jsondocument import document_records

    file.seek(0)
    records: list[Record | None] = []
    broken = None
    try:
        for record in islice(document_records(file, encoding, keys), _DETECTION_ITEMS):
            records.append(record)
            if len(records) > 1 and format_of(records, names):
                break
    except BrokenDocument as error:
        broken = message_of(error)
    name = format_of(records, names)
    # A file of JSON lines gives one record at most.
    return name if len(records) > 1 else "", broken if name else None


def _with_composed_text(step: Step) -> Step:
    if isinstance(step, (Prompt, Reply)) and not step.text.isascii():
        return step._replace(text=composed(step.text))
    return step


def _cursor(name: str, encoding: str, *, document: bool) -> Record:
    place: Record = {"offset": 0, "seam": None, "state": {}, "delegated": False, "subagents": {}}
    return {"version": CURSOR_VERSION, "format": name, "encoding": encoding, "document": document, **place}


def _seam(path: str, offset: int) -> str:
    """Return a checksum of the bytes before an offset, by which a rewritten file is told from one that only grew."""
    with open(path, "rb") as file:
        file.seek(max(offset - 512, 0))
        return str(int.from_bytes(file.read(min(offset, 512))) % (2**61 - 1))


def _lines_from(path: str, offset: int) -> Iterator[tuple[bytes, int]]:
    """Yield each line from an offset on, with its length.

    No file stays open between batches, because a session may have hundreds of subagents waiting their turn.
    """
    batch = 2**12
    while True:
        with open(path, "rb", buffering=2**16) as file:
            file.seek(offset)
            lines = next_lines(file, batch)
            offset = file.tell()
        if not lines:
            return
        yield from lines
        batch = min(batch * 4, 2**18)


def _mentions(path: str, word: bytes) -> bool:
    with open(path, "rb") as file:
        tail = b""
        while chunk := file.read(2**20):
            if word in tail + chunk:
                return True
            tail = chunk[-len(word) :]
    return False
