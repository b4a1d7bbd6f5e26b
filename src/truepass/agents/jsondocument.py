"""Records from the one long list in a JSON document, without holding the file."""

import codecs
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any, BinaryIO

import ijson

from truepass.agents import jsonfile
from truepass.agents.jsonfile import BrokenDocument, record_text
from truepass.agents.reader import Record
from truepass.core.messages import Message, message_of, say

_CHUNK = 2**20
_DEEPEST = 500
_WORTH_HOLDING = range(2**17, 2**24)
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# Escaped backslashes and whole pairs are matched too, so that no part of one is taken for a lone half.
_SURROGATES = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f][0-9a-f]{2}))")

Events = Iterator[tuple[str, Any]]


class _Refused(ValueError):
    """JSON that ijson would accept, but that truepass does not read. The text completes "line 12 …"."""


def document_records(file: BinaryIO, encoding: str, keys: tuple[str, ...]) -> Iterator[Record | None]:
    """Yield a JSON document as records. Raises BrokenDocument.

    First come the members that stand before the list under one of `keys`, as one record. Then come the list's items,
    with None for an item that is no object, and last the other members.
    """
    source = _Source(file, encoding)
    events: Events = ijson.basic_parse(source)
    members: Record = {}
    try:
        if next(events)[0] != "start_map":
            raise _Refused(say("transcript_errors.no_object"))
        # After the object's end the loop reads on, so that ijson reports a second document.
        for event, key in events:
            if event != "map_key":
                continue
            first = next(events)
            if key in keys and first[0] == "start_array":
                yield members
                members = {}
                yield from _items(events, source)
            else:
                members[key] = _value(first, events, source)
    except (ijson.JSONError, ValueError) as error:
        yield members
        raise BrokenDocument(say("transcript_errors.line", line=source.line, problem=_fault(error))) from error
    yield members


def whole_records(file: BinaryIO, key: str) -> list[Record | None] | None:
    """Return what `document_records` yields for a flawless document in UTF-8 that is small enough to hold, else None.

    To decode it in one call is several times quicker.
    """
    if os.fstat(file.fileno()).st_size not in _WORTH_HOLDING:
        return None
    import msgspec

    try:
        members = msgspec.json.decode(file.read(), type=dict[str, Any])
    except (ValueError, RecursionError):
        return None
    finally:
        file.seek(0)
    if not isinstance(members.get(key), list):
        return None
    pairs, place = list(members.items()), list(members).index(key)
    items = (item if isinstance(item, dict) else None for item in members[key])
    return [dict(pairs[:place]), *items, dict(pairs[place + 1 :])]


class _Source:
    """The file as ijson wants it, in UTF-8. It gets a line at a time, since its errors do not say where they are."""

    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self.line = 1
        self.record_size = 0
        self._lines = _lines(file, encoding)
        self._is_at_line_end = False

    def read(self, size: int) -> bytes:
        # ijson reads nothing at first, to learn whether it will get bytes or text.
        if size == 0:
            return b""
        data = next(self._lines, b"")
        if data and self._is_at_line_end:
            self.line += 1
        self._is_at_line_end = data.endswith(b"\n")
        _check_size(self.record_size)
        self.record_size += len(data)
        if not data.isascii():
            data = record_text(data).encode()
        return _without_lone_surrogates(data)


def _without_lone_surrogates(data: bytes) -> bytes:
    """Replace the half of a surrogate pair that a cut can leave, at which ijson would give up."""
    if b"\\ud" not in data and b"\\uD" not in data:
        return data
    return _SURROGATES.sub(lambda found: rb"\ufffd" if found["lone"] else found[0], data)


def _lines(file: BinaryIO, encoding: str) -> Iterator[bytes]:
    """Yield the file's lines in UTF-8. A long line is cut at commas, so that no letter and no escape is cut in two."""
    chunks: Iterator[bytes] = iter(partial(file.read, _CHUNK), b"")
    if encoding != "utf-8-sig":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding, "replace"))
    rest = b""
    for chunk in chunks:
        whole, comma, rest = (rest + chunk).rpartition(b",")
        yield from (whole + comma).splitlines(keepends=True)
        _check_size(len(rest))
    yield from rest.splitlines(keepends=True)


def _check_size(size: int) -> None:
    if size > jsonfile.LONGEST_RECORD:
        raise _Refused(say("transcript_errors.broken_value", most=jsonfile.LONGEST_RECORD >> 20))


def _items(events: Events, source: _Source) -> Iterator[Record | None]:
    for first in events:
        if first[0] == "end_array":
            return
        item = _value(first, events, source)
        yield item if isinstance(item, dict) else None


def _value(first: tuple[str, Any], events: Events, source: _Source) -> Any:
    """Read and return the value that starts with the event `first`."""
    builder, depth = ijson.ObjectBuilder(), 0
    event, value = first
    while True:
        # ijson's own option for floats would refuse an integer of over 64 bits.
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        depth += _NESTING.get(event, 0)
        if depth == 0:
            source.record_size = 0
            return builder.value
        if depth > _DEEPEST:
            raise _Refused(say("transcript_errors.too_deep"))
        event, value = next(events)


def _fault(error: Exception) -> Message:
    if isinstance(error, _Refused):
        return message_of(error)
    # The lines after the first quote the file, which may hold a secret.
    cause = re.split(r"\n|\\n", str(error))[0]
    if "trailing garbage" in cause:
        return say("transcript_errors.second_document")
    return say("transcript_errors.not_json", cause=cause.rpartition("error: ")[2].rstrip("."))
