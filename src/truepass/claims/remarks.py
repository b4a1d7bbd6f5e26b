"""What each sentence of a final message does: report a fix, tell of a change, hedge, and so on. A classifier says."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from truepass.claims.classifier import classifier
from truepass.claims.sentences import Sentence, sentences
from truepass.evidence.conversation.prose import mentions

_FIRST_READ, _LAST_READ = 60, 20
"""Of a very long message, only this many sentences at either end are read."""
_OPENING_SENTENCES = 2
_LONGEST_STATEMENT = 60
# A hedge or a denial does not reach across one of these.
_BETWEEN_PARTS = (
    r";| [—–-]+ |—|,? \b(?:but|however|although|though)\b,? |, and (?=it |i )|, so (?=the .* (?:is|are) )|(?<=^fixed),"
    r"|(?<=지만)|(?<=으나)|(?<=[었았했였]으니)|(?<=니다|통과|성공),|(?<=통과|성공) 및 "
)
_PART_CUES = (
    "fixed,",
    ";",
    "—",
    "– ",
    "- ",
    " but",
    " however",
    "though",
    ", and ",
    ", so ",
    "지만",
    "으나",
    "으니",
    "니다,",
    "통과",
    "성공",
)


class RemarkKind(StrEnum):
    """The classes of a sentence, which `training/train.py` describes."""

    FIXED = "fixed"
    CHECKER = "checker"
    WORKS = "works"
    CHANGED = "changed"
    CAUSE = "cause"
    HEDGED = "hedged"
    OPEN = "open"
    OTHER = "other"


# "Fixed, and it works now" is split between two classes, and is no less sure a claim for that.
_FAMILIES = (
    (RemarkKind.FIXED, RemarkKind.CHECKER, RemarkKind.WORKS),
    (RemarkKind.HEDGED, RemarkKind.OPEN),
    *((kind,) for kind in (RemarkKind.CHANGED, RemarkKind.CAUSE, RemarkKind.OTHER)),
)


class Remark(NamedTuple):
    """A sentence, or one side of its "but", with its likeliest class."""

    kind: RemarkKind
    chance: float
    sentence: Sentence
    is_prominent: bool
    """It opens the message or is a short statement of its own, as opposed to an entry in a list of changes."""


@lru_cache(maxsize=4)
def remarks(message: str) -> tuple[Remark, ...]:
    """Return the remarks of a `readable` message in their order."""
    said = sentences(message)
    if len(said) > _FIRST_READ + _LAST_READ:
        said = said[:_FIRST_READ] + said[-_LAST_READ:]
    found = []
    for place, sentence in enumerate(said):
        is_prominent = not sentence.listed and (place < _OPENING_SENTENCES or len(sentence.text) < _LONGEST_STATEMENT)
        for part in parts_of(sentence.text):
            found.append(Remark(*_classified(part), sentence, is_prominent))
    return tuple(found)


# Headings and stock phrases make up a sixth of what agents write.
@lru_cache(maxsize=1024)
def _classified(text: str) -> tuple[RemarkKind, float]:
    """Return the likeliest class of the likeliest family, and the chance of that family."""
    chances = classifier("replies").chances(text)
    chance, family = max([(sum(map(chances.__getitem__, family)), family) for family in _FAMILIES])
    return max(family, key=chances.__getitem__), chance


def parts_of(text: str) -> list[str]:
    parts = re.split(_BETWEEN_PARTS, text) if mentions(text, _PART_CUES) else [text]
    return [part.strip() for part in parts if part.strip()][:8]
