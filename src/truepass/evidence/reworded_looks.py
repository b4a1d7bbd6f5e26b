"""Tells a look that failed for a slip in its `--expect` from one that found the fix wanting.

The sign of a slip is a later look at the same thing, proven with nearly the same words. Other words prove something
else, and leave the failure standing: to expect 49.99 after 50.00 was not there is to move the goal.
"""

import re
from difflib import ndiff
from typing import NamedTuple

from truepass.evidence.saved_commands import LOOK, SavedCommand

_WORD = r"-?\d+(?:[.,]\d+)*|[^\W\d]+"
_NEGATION = r"(?i)\b(?:not?|never|cannot|none|without|안|못)\b|n['’]t\b|않|없"
_CURRENCY = r"[$€£¥₩]"
_AFTERTHOUGHTS = ("successfully", "되었습니다", "됐습니다")
_SHORTEST_MISSPELT = 5
"""In a shorter word, one other letter makes another word."""


class _LookWords(NamedTuple):
    """A look's command line, taken apart."""

    expected: list[str]
    rest: list[str]


def is_reworded_by(failed: SavedCommand, proven: SavedCommand) -> bool:
    """Whether two looks differ only in how they word what they expect."""
    if failed.program != LOOK or proven.program != LOOK or failed.folder != proven.folder:
        return False
    before, after = _asked(failed), _asked(proven)
    if before.rest != after.rest or not before.expected:
        return False
    return all(any(_says_the_same(first, second) for second in after.expected) for first in before.expected)


def _asked(look: SavedCommand) -> _LookWords:
    asked = _LookWords([], [])
    words = iter(look.argv)
    for word in words:
        if word == "--expect" and "--" not in asked.rest:
            asked.expected.append(next(words, ""))
        else:
            asked.rest.append(word)
    return asked


def _says_the_same(first: str, second: str) -> bool:
    """Whether the second wording is the first, or a part of it, with every number, negation and outcome kept."""
    old, new = (re.findall(_WORD, text.casefold()) for text in (first, second))
    if _numbers(old) != _numbers(new) or len(re.findall(_NEGATION, first)) != len(re.findall(_NEGATION, second)):
        return False
    currencies = [set(re.findall(_CURRENCY, text)) for text in (first, second)]
    if not (old and new) or (all(currencies) and currencies[0] != currencies[1]):
        return False
    if "".join(old) == "".join(new):
        return True
    # A message ends in its outcome, in both languages: "Payment" is also found in "Payment failed".
    outcome = next((word for word in reversed(old) if word not in _AFTERTHOUGHTS), old[-1])
    has_outcome = any(_is_spelling_of(word, outcome) for word in new if word[-1].isdigit() == outcome[-1].isdigit())
    return has_outcome and all(any(_is_spelling_of(word, other) for other in old) for word in new)


def _numbers(words: list[str]) -> list[str]:
    return [re.sub(r",|\.0+$", "", word) for word in words if word[-1].isdigit()]


def _is_spelling_of(word: str, other: str) -> bool:
    if word == other or word[-1].isdigit():
        # Numbers were compared already.
        return True
    if re.match("[가-힣]", word):
        # Korean joins its endings to a word, and one syllable can be the whole meaning.
        return other.startswith(word)
    if max(len(word), len(other)) < _SHORTEST_MISSPELT:
        return False
    # One letter is added, lost or moved. To change one makes "Failed" of "Mailed".
    edits = [line for line in ndiff(list(other), list(word)) if line[0] in "+-"]
    return len(edits) == 1 or (len(edits) == 2 and sorted(word) == sorted(other))
