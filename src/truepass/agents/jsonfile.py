"""Records from a file of JSON lines, or from the one long list in a JSON document, without holding the file."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, AnyStr, BinaryIO

from truepass.agents.reader import Record
from truepass.errors import InputError

LONGEST_RECORD = 64 * 2**20

_WORTH_MSGSPEC = 4 * 2**20
_CHUNK = 2**20


class BrokenDocument(Exception):
    """The text says where and why nothing more can be read."""


def line_decoder(size: int) -> Callable[[bytes], Record | None]:
    """It gives None for a line that is no JSON object. Importing msgspec pays only for `size` of some megabytes."""
    decoders: list[Callable[[bytes], object]] = [_lenient]
    if size >= _WORTH_MSGSPEC:
        import msgspec

        decoders.insert(0, msgspec.json.Decoder().decode)

    def decode(line: bytes) -> Record | None:
        for decoder in decoders:
            try:
                record = decoder(line)
            except (ValueError, RecursionError):
                continue
            return record if isinstance(record, dict) else None
        return None

    return decode


def _lenient(data: bytes) -> Any:
    """Accepts a byte order mark, CP949, stray bytes, lone surrogates and raw control characters."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        from truepass.textfile import decode_exactly

        text = data.decode(errors="replace")
        # A stray byte among UTF-8 spoils one letter, where another encoding spoils most.
        if text.count("\ufffd") * 3 > len(text) - len(text.encode("ascii", "ignore")):
            with suppress(InputError):
                text = decode_exactly(data, name="")[0]
    return json.loads(text.lstrip("\ufeff\0"), strict=False)


def encoding_of(head: bytes) -> str:
    """By the first four bytes. Agents write UTF-8, but PowerShell's `>` saves their output as UTF-16."""
    encoding = json.detect_encoding(head) if head.strip(b"\0") else "utf-8"
    return "utf-8-sig" if encoding == "utf-8" else encoding


def next_line(file: IO[AnyStr]) -> tuple[AnyStr, int]:
    """The line and its length, which is 0 at the end. Of one that is too long there come only its two ends."""
    line = file.readline(LONGEST_RECORD)
    if (length := len(line)) < LONGEST_RECORD:
        return line, length
    start, line = line[:1], line[-1:]
    while line[-1:] not in ("\n", b"\n") and (line := file.readline(_CHUNK)):
        length += len(line)
    return start + line[-1:], length


def document_records(file: BinaryIO, encoding: str, keys: tuple[str, ...]) -> Iterator[Record | None]:
    """The members that stand before the list under one of `keys`, as one record; the list's items; the other members.

    None stands for an item that is no object. Raises BrokenDocument.
    """
    text = _Text(file, encoding)
    members: Record = {}
    try:
        text.expect("{")
        while not text.takes("}"):
            key = text.value()
            text.expect(":")
            if key in keys and text.takes("["):
                yield members
                members = {}
                while not text.takes("]"):
                    item = text.value()
                    yield item if isinstance(item, dict) else None
                    text.takes(",")
            else:
                members[str(key)] = text.value()
            text.takes(",")
    except (ValueError, RecursionError) as error:
        yield members
        raise BrokenDocument(text.fault(error)) from error
    yield members
    if text.takes("{"):
        raise BrokenDocument(f"line {text.line(text.position)} starts a second document")


class _Text:
    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self.file = file
        errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
        self.decoder = codecs.getincrementaldecoder(encoding)(errors)
        self.json = json.JSONDecoder(strict=False)
        self.space = re.compile(r"\s*")
        self.text = ""
        self.position = self.lines_past = 0
        self.has_stray_bytes = False

    def more(self) -> bool:
        rest = self.text[self.position :]
        data = self.file.read(min(max(_CHUNK, len(rest)), max(LONGEST_RECORD - len(rest), 0)))
        self.lines_past += self.text.count("\n", 0, self.position)
        new = self.decoder.decode(data)
        self.has_stray_bytes |= not _is_unicode(new)
        self.text, self.position = rest + new, 0
        return bool(data)

    def takes(self, mark: str) -> bool:
        while True:
            spaces = self.space.match(self.text, self.position)
            self.position = spaces.end() if spaces else self.position
            if self.position < len(self.text) or not self.more():
                break
        found = self.text.startswith(mark, self.position)
        self.position += len(mark) * found
        return found

    def expect(self, mark: str) -> None:
        if not self.takes(mark):
            raise json.JSONDecodeError(f"Expecting {mark!r}", self.text, self.position)

    def value(self) -> Any:
        self.takes("")
        while True:
            try:
                value, end = self.json.raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                place = error.pos - self.position
                if not self.more():
                    raise json.JSONDecodeError(error.msg, self.text, place) from None
                continue
            length = end - self.position
            # A number may go on in the next chunk, as `12` does in `12.5` and `12e+5`.
            if not isinstance(value, int | float) or len(self.text) - end > 2 or not self.more():
                break
        self.position += length
        if self.has_stray_bytes and not _is_unicode(source := self.text[self.position - length : self.position]):
            return _lenient(source.encode(errors="surrogateescape"))
        return value

    def line(self, position: int) -> int:
        return self.lines_past + self.text.count("\n", 0, position) + 1

    def fault(self, error: Exception) -> str:
        if isinstance(error, RecursionError):
            return f"line {self.line(self.position)} starts a value that is nested too deeply"
        if len(self.text) - self.position >= LONGEST_RECORD:
            return f"line {self.line(self.position)} starts a value that is broken or over {LONGEST_RECORD >> 20} MB"
        if isinstance(error, json.JSONDecodeError):
            return f"line {self.line(error.pos)} is not JSON ({error.msg.removesuffix(' at')})"
        return f"line {self.line(self.position)} starts a value with a number that is too long"


def _is_unicode(text: str) -> bool:
    """Whether no byte failed to decode."""
    return text.isascii() or text.encode(errors="ignore").decode() == text
