"""Records from a file of JSON lines, or from the one long list in a JSON document, without holding the file."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from truepass.agents.reader import Record

_WORTH_MSGSPEC = 4 * 2**20
_CHUNK = 2**20
_LONGEST_VALUE = 48 * 2**20


def line_decoder(size: int) -> Callable[[bytes], Any]:
    """A decoder that raises ValueError or RecursionError. Importing msgspec pays only for `size` of some megabytes."""
    if size < _WORTH_MSGSPEC:
        return _lenient
    import msgspec

    fast = msgspec.json.Decoder().decode

    def decode(line: bytes) -> Any:
        try:
            return fast(line)
        except ValueError:
            return _lenient(line)

    return decode


def _lenient(line: bytes) -> Any:
    """Accepts a byte order mark, bytes that are not UTF-8, lone surrogates and raw control characters."""
    return json.loads(line.decode("utf-8", "replace").lstrip("\ufeff\0"), strict=False)


def encoding_of(head: bytes) -> str:
    """Agents write UTF-8, but PowerShell's `>` saves their output as UTF-16."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def document_records(file: BinaryIO, encoding: str, keys: tuple[str, ...]) -> Iterator[Record | None]:
    """The members that stand before the list under one of `keys`, as one record; the list's items; the other members.

    None stands for a part that is cut or broken.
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
    except (ValueError, RecursionError):
        yield None
    yield members


class _Text:
    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self.file = file
        self.decoder = codecs.getincrementaldecoder(encoding)("replace")
        self.json = json.JSONDecoder(strict=False)
        self.space = re.compile(r"\s*")
        self.text = ""
        self.position = 0

    def more(self) -> bool:
        rest = self.text[self.position :]
        data = self.file.read(max(_CHUNK, len(rest))) if len(rest) < _LONGEST_VALUE else b""
        self.text, self.position = rest + self.decoder.decode(data), 0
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
            raise ValueError(f"expected {mark}")

    def value(self) -> Any:
        self.takes("")
        while True:
            try:
                value, self.position = self.json.raw_decode(self.text, self.position)
            except ValueError:
                if not self.more():
                    raise
            else:
                return value
