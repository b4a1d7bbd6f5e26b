"""Regular expressions that people wrote, searched within a time limit."""

import math
import re

import regex

from truepass.core.messages import Message, message_of, say

SEARCH_SECONDS = 2.0

_MOST_REPEATS = 100_000
_UNRELATED = ("qzj", "7", "Xk 40 vb\nwq", "뷁 0")


def fault_in(pattern: str) -> Message | None:
    """Return why the pattern cannot be used, or None if it can."""
    # The engine unrolls counted repeats as it compiles, before any time limit applies.
    counts = re.findall(r"(\)?)\{(\d{1,30})", pattern)
    of_groups = math.prod(max(int(count), 1) for group, count in counts if group)
    if of_groups * max((int(count) for group, count in counts if not group), default=1) > _MOST_REPEATS:
        return say("errors.too_many_repeats", most=_MOST_REPEATS)
    try:
        regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        return message_of(error)
    return None


def search(pattern: str, text: str) -> bool | None:
    """Whether the pattern occurs in the text; None if time ran out. `^` and `$` match at each line, as in grep."""
    try:
        return _first(pattern, text) is not None
    except (TimeoutError, MemoryError):
        return None


def count(pattern: str, text: str) -> int | None:
    """Return how often the pattern occurs in the text; None if time ran out."""
    try:
        return sum(1 for _found in regex.finditer(pattern, text, regex.MULTILINE, timeout=SEARCH_SECONDS))
    except (TimeoutError, MemoryError):
        return None


def matches_anything(pattern: str) -> bool:
    """Whether the pattern is found in texts that have nothing in common, as `.*`, `.+` and `ok|` are."""
    return all(search(pattern, text) for text in _UNRELATED)


def place_of(pattern: str, text: str) -> int:
    """Return the position at which a pattern that `search` has found starts."""
    try:
        found = _first(pattern, text)
    except (TimeoutError, MemoryError):
        return 0
    return found.start() if found else 0


def _first(pattern: str, text: str) -> "regex.Match[str] | None":
    return regex.search(pattern, text, regex.MULTILINE, timeout=SEARCH_SECONDS)
