"""Records from a file of JSON lines, without holding the file."""

import json
from collections.abc import Callable
from typing import IO, Any, AnyStr

from truepass.agents.reader import Record
from truepass.core.textfile import decode_leniently

LONGEST_RECORD = 64 * 2**20

_WORTH_MSGSPEC = 4 * 2**20
_CHUNK = 2**20


class BrokenDocument(Exception):
    """A JSON document cannot be read further. The text says where and why."""


def line_decoder(size: int) -> Callable[[bytes], Record | None]:
    """Return a function that decodes a line, and gives None for one that is no JSON object.

    `size` is how many bytes there are to read. Importing msgspec pays only for some megabytes.
    """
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
    """Decode JSON in spite of a byte order mark, CP949, stray bytes, lone surrogates and raw control characters."""
    return json.loads(record_text(data), strict=False)


def record_text(data: bytes) -> str:
    # A crash can leave NUL bytes before the line that is written next.
    return decode_leniently(data).lstrip("\0")


def json_encoding(head: bytes) -> str:
    """Return a file's encoding by its first four bytes. Agents write UTF-8, but PowerShell's `>` saves UTF-16."""
    encoding = json.detect_encoding(head) if head.strip(b"\0") else "utf-8"
    return "utf-8-sig" if encoding == "utf-8" else encoding


def next_line(file: IO[AnyStr]) -> tuple[AnyStr, int]:
    """Return the next line and its length, which is 0 at the end. A line that is too long gives only its two ends."""
    line = file.readline(LONGEST_RECORD)
    if (length := len(line)) < LONGEST_RECORD:
        return line, length
    start, line = line[:1], line[-1:]
    while line[-1:] not in ("\n", b"\n") and (line := file.readline(_CHUNK)):
        length += len(line)
    return start + line[-1:], length
