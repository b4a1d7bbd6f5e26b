"""Records from a file of JSON lines, without holding the file."""

import io
import json
from collections.abc import Callable
from typing import IO, Any, AnyStr

from truepass.agents.reader import Record
from truepass.core.textfile import decode_leniently

LONGEST_RECORD = 64 * 2**20

_WORTH_MSGSPEC = 4 * 2**20
_CHUNK = 2**20
_LENIENT_DECODER = json.JSONDecoder(strict=False)

_bytes_to_read = 0


class BrokenDocument(Exception):
    """A JSON document cannot be read further. The text says where and why."""


def line_decoder(size: int) -> Callable[[bytes], Record | None]:
    """Return a function that decodes a line, and gives None for one that is no JSON object.

    `size` is how many bytes there are to read. Importing msgspec pays only for some megabytes, in one file or in many.
    """
    global _bytes_to_read  # noqa: PLW0603
    _bytes_to_read += size
    decoders: list[Callable[[bytes], object]] = [_lenient]
    if _bytes_to_read >= _WORTH_MSGSPEC:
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
    return _LENIENT_DECODER.decode(record_text(data))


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


def next_lines(file: IO[bytes], size: int) -> list[tuple[bytes, int]]:
    """Return the lines that start within the next `size` bytes, each as `next_line` would."""
    lines = io.BytesIO(file.read(min(size, LONGEST_RECORD))).readlines()
    cut = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
    found = list(zip(lines, map(len, lines), strict=True))
    if cut:
        file.seek(-len(cut), io.SEEK_CUR)
        found.append(next_line(file))
    return found
