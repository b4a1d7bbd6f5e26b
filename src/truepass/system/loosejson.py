"""JSON as people type it: with comments, trailing commas and line ends inside strings."""

import json
import re
from typing import Any

from truepass.core.messages import say

_STRING = r'"(?:[^"\\]|\\.)*+"?'
# Both patterns match whole strings too, so that a `//` or a comma inside one is passed over.
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])", re.DOTALL)


def without_comments(text: str) -> str:
    """Return the text with spaces in the place of its comments, so that positions stay the same."""
    return _blanked(_COMMENT, text)


def documents(text: str) -> list[Any]:
    """Return every value in the text: one for JSON, one a line for JSON Lines.

    Raises ValueError and RecursionError.
    """
    try:
        return _values(text)
    except json.JSONDecodeError:
        return _values(_blanked(_LAST_COMMA, without_comments(text)))


def _values(text: str) -> list[Any]:
    decoder, space = json.JSONDecoder(strict=False, object_pairs_hook=_table), re.compile(r"\S")
    found, end = [], 0
    while start := space.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        found.append(value)
    return found


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        for key, value in pairs:
            # People write comments as keys such as `_comment` or `//`, and repeat those.
            if table[key] != value and not key.startswith(("_", "/", "#")):
                raise ValueError(say("errors.data.key_twice", key=key))
    return table


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1] or "") or found[0], text)
