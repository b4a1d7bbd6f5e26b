"""Reading a transcript of any agent as steps, from its start or from where the last reading ended."""

import os
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from types import ModuleType

from truepass.agents.jsonfile import document_records, encoding_of, line_decoder
from truepass.agents.reader import Reader, Record
from truepass.errors import InputError
from truepass.trace import Delegation, Prompt, Step

FORMATS = ("claude", "codex", "gemini", "atif")
CURSOR_VERSION = 1

_DOCUMENT_KEYS = ("messages", "steps")
_DETECTION_LINES = 2000
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError)


class NotATranscript(InputError):
    """The file holds no conversation in a format that truepass reads."""


def format_module(name: str) -> ModuleType:
    return import_module(f"truepass.agents.{name}.transcript")


class Transcript:
    """One conversation on disk, with its subagents' steps merged in by time.

    `cursor` is a few kilobytes of plain JSON. Once `steps()` is exhausted, store it and pass it to a later Transcript
    to get only what is new. A cursor that no longer fits the file is dropped, and `resumed` is then False. Raises
    InputError if the file cannot be read, and NotATranscript if it is none.
    """

    def __init__(self, path: str | os.PathLike[str], cursor: Record | None = None) -> None:
        self.path = os.fspath(path)
        try:
            self._size = os.path.getsize(self.path)
            if not os.path.isfile(self.path):
                raise InputError(f"{self.path}: not a regular file. Save the transcript to one first.")
            self.resumed = bool(
                cursor
                and cursor.get("version") == CURSOR_VERSION
                and cursor["seam"] == _seam(self.path, cursor["offset"])
            )
            self.cursor: Record = cursor if cursor and self.resumed else self._start()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from error
        self._reader: Reader = format_module(self.format).TranscriptReader(self.cursor["state"])
        self.subagent_files: list[str] = []
        self.skipped = 0
        """How many lines of this reading were cut, broken or of an unexpected shape."""

    @property
    def format(self) -> str:
        return str(self.cursor["format"])

    @property
    def folder(self) -> str | None:
        """Where the session was started, once the steps read so far have told."""
        folder: str | None = self.cursor["state"].get("folder")
        return folder

    def steps(self) -> Iterator[Step]:
        subagents: dict[str, _Subagent] = {}
        if self.cursor["delegated"]:
            self._add_subagents(subagents)
        for step in self.own_steps():
            if isinstance(step, Delegation):
                self.cursor["delegated"] = True
                self._add_subagents(subagents)
            if subagents and any(subagent.next for subagent in subagents.values()):
                yield from _earlier(list(subagents.values()), step.at)
                if isinstance(step, Delegation) and step.finished and step.name in subagents:
                    yield from subagents[step.name].until_next_prompt()
            yield step
        yield from _earlier(list(subagents.values()), "~")
        self.skipped += sum(subagent.transcript.skipped for subagent in subagents.values())

    def own_steps(self) -> Iterator[Step]:
        """The steps in this file alone."""
        try:
            for record in self._document() if self.cursor["document"] else self._lines():
                try:
                    steps = list(self._reader.steps(record)) if record is not None else None
                except MALFORMED:
                    steps = None
                self.skipped += steps is None
                yield from steps or ()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from error

    def _start(self) -> Record:
        with open(self.path, "rb") as file:
            encoding = encoding_of(file.read(2))
            file.seek(0)
            first = file.readline(2**16)
            file.seek(0)
            # A document is either spread over many lines, or one line that holds its list.
            spread = not first.rstrip().endswith(b"}") and len(first) < 2**16
            if spread or any(f'"{key}"'.encode() in first for key in _DOCUMENT_KEYS):
                records = list(islice(document_records(file, encoding, _DOCUMENT_KEYS), 20))
                if len(records) > 1 and (name := _format_of(iter(records))) in ("gemini", "atif"):
                    return _cursor(name, encoding, document=True)
        self.cursor = _cursor("", encoding, document=False)
        if name := _format_of(islice(self._lines(), _DETECTION_LINES)):
            return _cursor(name, encoding, document=False)
        raise NotATranscript(
            f"{self.path}: {'holds no conversation' if self._size else 'is empty'}."
            " Give a transcript of Claude Code, Codex or Gemini CLI, or an ATIF trajectory."
        )

    def _document(self) -> Iterator[Record | None]:
        with open(self.path, "rb") as file:
            if self.format == "atif" and _mentions(self.path, b'"subagent_trajectories"'):
                # They may stand after the steps that refer to them.
                records = document_records(file, self.cursor["encoding"], _DOCUMENT_KEYS)
                yield from (record for record in records if record and "subagent_trajectories" in record)
                file.seek(0)
            yield from document_records(file, self.cursor["encoding"], _DOCUMENT_KEYS)

    def _lines(self) -> Iterator[Record | None]:
        cursor = self.cursor
        if cursor["encoding"] == "utf-16":
            decode = line_decoder(self._size)
            with open(self.path, encoding="utf-16", errors="replace") as text:
                yield from (_record(decode, line.encode()) for line in text if line.strip())
            return
        decode = line_decoder(self._size - cursor["offset"] if cursor["format"] else 0)
        for line in _lines_from(self.path, cursor["offset"]):
            record = _record(decode, line)
            if record is not None or line.strip():
                yield record
            if record is None and not line.endswith(b"\n"):
                # The agent may be writing this line now: the next reading takes it again.
                break
            cursor["offset"] += len(line)
        cursor["seam"] = _seam(self.path, cursor["offset"])

    def _add_subagents(self, subagents: "dict[str, _Subagent]") -> None:
        for path in self._reader.subagent_paths(self.path):
            name = os.path.basename(path).removesuffix(".jsonl").removeprefix("agent-")
            if name in subagents or os.path.abspath(path) == os.path.abspath(self.path):
                continue
            try:
                transcript = Transcript(path, self.cursor["subagents"].get(name))
            except InputError:
                continue
            if self.folder:
                transcript.cursor["state"].setdefault("folder", self.folder)
            self.cursor["subagents"][name] = transcript.cursor
            self.subagent_files.append(path)
            subagents[name] = _Subagent(name, transcript)


class _Subagent:
    def __init__(self, name: str, transcript: Transcript) -> None:
        self.transcript = transcript
        self._steps = (step._replace(agent=step.agent or name) for step in transcript.own_steps())
        self.next = next(self._steps, None)

    def take(self) -> Iterator[Step]:
        step, self.next = self.next, next(self._steps, None)
        if step is not None:
            yield step

    def until_next_prompt(self) -> Iterator[Step]:
        """Its report is in, so the work behind the report is past, whatever the clocks say."""
        yield from self.take() if isinstance(self.next, Prompt) and not self.transcript.cursor.get("reported") else ()
        self.transcript.cursor["reported"] = True
        while self.next is not None and not isinstance(self.next, Prompt):
            yield from self.take()


def _earlier(subagents: list[_Subagent], limit: str) -> Iterator[Step]:
    while due := [
        (one.next.at, index) for index, one in enumerate(subagents) if one.next and (one.next.at or "}") < limit
    ]:
        yield from subagents[min(due)[1]].take()


def _cursor(name: str, encoding: str, *, document: bool) -> Record:
    place: Record = {"offset": 0, "seam": None, "state": {}, "delegated": False, "subagents": {}}
    return {"version": CURSOR_VERSION, "format": name, "encoding": encoding, "document": document, **place}


def _format_of(records: Iterator[Record | None]) -> str:
    for record in records:
        for name in FORMATS if record else ():
            if format_module(name).recognises(record):
                return name
    return ""


def _seam(path: str, offset: int) -> str:
    """A checksum of the bytes before an offset, by which a rewritten file is told from one that only grew."""
    with open(path, "rb") as file:
        file.seek(max(offset - 512, 0))
        return str(int.from_bytes(file.read(min(offset, 512))) % (2**61 - 1))


def _lines_from(path: str, offset: int) -> Iterator[bytes]:
    """Keeps no file open, because a session may have hundreds of subagents waiting their turn."""
    batch = 2**12
    while True:
        with open(path, "rb", buffering=2**16) as file:
            file.seek(offset)
            lines = file.readlines(batch)
            offset = file.tell()
        if not lines:
            return
        yield from lines
        batch = min(batch * 4, 2**20)


def _record(decode: Callable[[bytes], object], line: bytes) -> Record | None:
    try:
        record = decode(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _mentions(path: str, word: bytes) -> bool:
    with open(path, "rb") as file:
        tail = b""
        while chunk := file.read(2**20):
            if word in tail + chunk:
                return True
            tail = chunk[-len(word) :]
    return False
