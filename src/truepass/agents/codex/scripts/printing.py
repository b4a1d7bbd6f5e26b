"""Setting what a script printed against the text that came out, to learn the results of its calls."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from truepass.agents.codex.scripts.values import (
    UNDEFINED,
    JsonOf,
    Member,
    Mismatch,
    PartlyKnown,
    Value,
    joined,
    parts_of,
    stringified,
)

Learnt = list[tuple[Member, Value]]

_MOST_TRIES = 2000
_NUMBER = re.compile(r"-?\d{1,18}|undefined")
_DECODER = json.JSONDecoder(strict=False)


class _Ambiguous(Exception):
    """The text can be divided among the parts in more than one way."""


def as_printed(value: Value) -> Value:
    """Return the text that Codex's `text(value)` prints."""
    return stringified(value) if type(value) in (dict, list) else joined([value])


def learnt_from(printed: Value, text: str) -> Learnt | None:
    """Return the members whose values the text shows, or None if it could be read in several ways. Raises Mismatch."""
    try:
        readings = list(islice(_Division(parts_of(printed), text).readings(0, 0), 2))
    except _Ambiguous:
        return None
    if not readings:
        raise Mismatch
    return readings[0] if len(readings) == 1 else None


class _Division:
    """The ways to divide a text among parts."""

    def __init__(self, parts: tuple[Value, ...], text: str) -> None:
        self.parts, self.text, self.tries = parts, text, 0

    def readings(self, index: int, start: int) -> Iterator[Learnt]:
        """Yield what each way to read the text from `start` on, as the parts from `index` on, would show."""
        self.tries += 1
        if self.tries > _MOST_TRIES:
            raise _Ambiguous
        if index == len(self.parts):
            if start == len(self.text):
                yield []
            return
        for end, learnt in self._ends(index, start):
            for rest in self.readings(index + 1, end):
                yield learnt + rest

    def _ends(self, index: int, start: int) -> Iterator[tuple[int, Learnt]]:
        part, text = self.parts[index], self.text
        if type(part) is str:
            if text.startswith(part, start):
                yield start + len(part), []
        elif type(part) is JsonOf:
            try:
                decoded, end = _DECODER.raw_decode(text, start)
                learnt = _paired(part.value, decoded)
            except (ValueError, Mismatch):
                return
            yield end, learnt
        elif type(part) is Member and part.name != "output":
            if found := _NUMBER.match(text, start):
                yield found.end(), [(part, UNDEFINED if found[0] == "undefined" else int(found[0]))]
        else:
            for end in self._free_ends(index, start):
                yield end, [(part, text[start:end])] if type(part) is Member else []

    def _free_ends(self, index: int, start: int) -> Iterator[int]:
        """Yield where a part that may be any text can end."""
        if index + 1 == len(self.parts):
            yield len(self.text)
        elif type(following := self.parts[index + 1]) is str:
            end = start - 1
            while (end := self.text.find(following, end + 1)) >= 0:
                yield end
        elif _are_of_one_process(self.parts[index], following):
            # Where one poll ends and the next begins makes no difference.
            yield start
        else:
            raise _Ambiguous


def _are_of_one_process(one: Value, other: Value) -> bool:
    are_outputs = all(type(part) is Member and part.name == "output" for part in (one, other))
    return are_outputs and one.call.first is other.call.first


def _paired(value: Value, decoded: Value) -> Learnt:
    """Return the members in a value, each with what stands in its place in the value's JSON."""
    if type(value) is Member:
        is_absent = decoded is None or decoded is UNDEFINED
        if value.name != "output" and is_absent:
            return [(value, UNDEFINED)]
        if type(decoded) is not (str if value.name == "output" else int):
            raise Mismatch
        return [(value, decoded)]
    if type(value) is dict and type(decoded) is dict:
        return [pair for key, each in value.items() for pair in _paired(each, decoded.get(key, UNDEFINED))]
    if type(value) is list and type(decoded) is list and len(value) == len(decoded):
        return [pair for each, other in zip(value, decoded, strict=True) for pair in _paired(each, other)]
    if type(value) is PartlyKnown and type(decoded) is str:
        return learnt_from(value, decoded) or []
    if type(value) in (dict, list, PartlyKnown) or (type(value) in (str, int, bool, type(None)) and value != decoded):
        raise Mismatch
    return []
