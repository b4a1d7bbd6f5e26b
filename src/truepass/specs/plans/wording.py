"""Reading a criterion's words, in every language at once: does it name something that could be seen to be false?"""

import re
from enum import Enum, auto
from functools import cache

from truepass.core.messages import LANGUAGES, phrases

LONGEST = 2000
"""The characters of one criterion that are read. The patterns are not all linear."""

CODE = r"`+[^`]+`+"
LITERAL = rf"""{CODE}|"[^"]*"|“[^”]*”|‘[^’]*’|「[^」]*」|『[^』]*』|(?<![A-Za-z])'[^']+'(?![A-Za-z])"""

_QUOTED = "⟦⟧"
_VALUE = (
    rf"{_QUOTED}|(?<![A-Za-z\d])\d|[=≥≤]|(?<![\w/])/[a-z]|\{{.*\}}|\[\]|#[0-9a-fA-F]{{3}}"
    r"|\b[A-Za-z]+_\w|\w@\w|\w\.(?:html|csv|json|txt|pdf|png|log)\b"
)
_IS_SUBJECT = rf"^(?:(?:the|all) )?{_QUOTED}(?= ?(?:[이가은는] |(?:\w+ )?(?:is|are)\b|\w+s\b))"


class WordingKind(Enum):
    CONCRETE = auto()
    WISH = auto()
    """As in "works correctly"."""
    VAGUE = auto()
    """A judgement such as "suitably", where a value belongs."""
    TASTE = auto()
    LOOSE = auto()
    """Something can be seen to happen, and little is said of it: "a reminder is sent"."""
    EMPTY = auto()
    """Names nothing in particular: "the result is shown"."""


@cache
def words(name: str) -> re.Pattern[str]:
    """One of the lists in the `criteria` phrases, of all languages, as a pattern."""
    choices = {lang: "|".join(phrases("criteria", lang)[name]) for lang in LANGUAGES}
    whole_words = rf"(?<![A-Za-z])(?:{choices.pop('en')})(?![A-Za-z])"
    return re.compile("(?:" + "|".join([whole_words, *choices.values()]) + ")", re.IGNORECASE)


def says(name: str, text: str) -> bool:
    """Whether the text has one of a list's words outside its quotations."""
    return bool(words(name).search(unquoted(text)))


def unquoted(text: str) -> str:
    return re.sub(LITERAL, _QUOTED, " ".join(text[:LONGEST].split()))


def is_placeholder(text: str) -> bool:
    """Whether words or a command only stand for something still to be written."""
    text = text[:LONGEST].strip()
    return bool(
        re.fullmatch(r"[-–—_?.…*\s]+|<[^<>]+>|\{\{[^{}]+\}\}", text)
        or re.match(r"(?:# ?)?(?:TODO|TBD|FIXME)(?:\s*[:(—]| -)|\[NEEDS CLARIFICATION", text)
        or words("placeholder").fullmatch(text.strip("()[].:! "))
        or (re.fullmatch(r"\[[^\[\]\"'$-]+\]", text) and words("blank_name").search(text))
    )


def is_stand_in(text: str, *, strict: bool) -> bool:
    """Whether an expected value is a placeholder. `<h1>` is not; `TODO` and `...` are only where `strict`."""
    text = text.strip()
    if re.fullmatch(r"<[^<>=/]{1,80}>", text):
        return bool(words("blank_name").search(text)) or text == "<...>"
    return bool(re.fullmatch(r"TBD|FIXME|\?\?\?+", text) or (strict and re.fullmatch(r"TODO(:.*)?|\.\.\.|…|tbd", text)))


def is_wish(text: str) -> bool:
    return read(text) is WordingKind.WISH


def is_bare_wish(text: str) -> bool:
    """True of "it works", and not "the expired coupon works", which may well be the symptom."""
    return is_wish(text) and not _named(re.sub(rf"{words('wish').pattern}\S*", " ", unquoted(text), flags=re.I))


def read(expected: str) -> WordingKind:
    """A criterion is concrete if any one of its clauses is."""
    text = _without_references(unquoted(expected))
    asides = re.findall(r"\(([^()]*)\)", text)
    parted = ", ".join([re.sub(r"\([^()]*\)", "", text), *asides])
    clauses = re.split(rf"[,;:.](?:\s|$)|[+—]|→|->|{words('joint').pattern}", parted, flags=re.IGNORECASE)
    readings = {_read_clause(clause.strip()) for clause in clauses if clause.strip()}
    found = next((reading for reading in WordingKind if reading in readings), WordingKind.EMPTY)
    if found is WordingKind.EMPTY or (found is WordingKind.LOOSE and not words("vague").search(text)):
        return WordingKind.CONCRETE if words("state").search(text) else _by_names(text)
    return found


def has_value(text: str) -> bool:
    text = _without_references(unquoted(text))
    return bool(re.search(_VALUE, text) or words("value").search(text))


def split_sentence(sentence: str) -> tuple[str, str]:
    """A criterion in one sentence as its action, where it states one apart, and its outcome."""
    hidden = re.sub(rf"{LITERAL}|\([^()]*\)", lambda found: "x" * len(found[0]), sentence[:LONGEST])
    if arrows := list(re.finditer(r"→|⇒|-+>|=>", hidden)):
        # In "total: 10 → 20" the arrow is part of the outcome.
        cut = arrows[min(len(arrows), 2) - 1]
        return sentence[: cut.start()].strip(), sentence[cut.end() :].strip()
    marks = list(words("condition").finditer(hidden))
    if marks and marks[0].start() == 0 and (comma := re.search(r",\s|\sthen\s", hidden)):
        return sentence[: comma.start()], sentence[comma.end() :]
    if closing := [mark for mark in marks if not mark[0].isascii() and hidden[mark.end() :].strip()]:
        return sentence[: closing[0].end()], sentence[closing[0].end() :].strip(", ")
    return "", sentence


def enumerated(text: str) -> int:
    """How many things a sentence lists, as in "sign up, log in and log out"."""
    parts = re.split(
        r",\s*(?:and\s)?|\sand\s|\s및\s|·|(?<=[가-힣])/(?=[가-힣])", re.sub(r"\([^()]*\)", "", unquoted(text))
    )
    return sum(bool(part.strip()) for part in parts)


def _without_references(text: str) -> str:
    """Numbers that point at a row, a requirement or a section are no expected values."""
    reference = words("reference").pattern
    pointers = rf"\(\s*{reference}[^()]*\)|{reference} ?#?\d+|[#§]\d{{1,2}}\b|(?-i:\b[A-Z]{{1,4}}-\d+\b)"
    return re.sub(pointers, " ", text, flags=re.IGNORECASE)


def _read_clause(clause: str) -> WordingKind:
    valued = bool(re.search(_VALUE, clause) or words("value").search(clause))
    if wish := words("wish").search(clause):
        # In "`export` works with 1000 rows" the values are what was tried, not what was seen.
        after = clause[wish.end() :]
        stated = valued and (words("result").search(clause) or re.search(r"[=≥≤]", clause))
        seen = words("event").search(after) and (has_value(after) or words("state").search(after))
        return WordingKind.CONCRETE if stated or seen else WordingKind.WISH
    judged = (
        WordingKind.TASTE
        if words("taste").search(clause)
        else WordingKind.VAGUE
        if words("vague").search(clause)
        else None
    )
    if judged:
        rest = re.sub(_IS_SUBJECT, "", clause, flags=re.IGNORECASE)
        rest = words("circumstance").sub(lambda found: found[0] if words("result").search(found[0]) else " ", rest)
        if has_value(rest) or words("state").search(rest):
            return WordingKind.CONCRETE
        bare = words("manner").sub(" ", clause)
        is_padding = judged is WordingKind.VAGUE and not words("vague").search(bare) and words("event").search(bare)
        return WordingKind.LOOSE if is_padding and _named(bare) >= 4 else judged
    return WordingKind.CONCRETE if valued or words("state").search(clause) else _by_names(clause)


def _by_names(text: str) -> WordingKind:
    """Without a value, a claim is as concrete as the things that it names."""
    named = _named(text)
    if words("event").search(text):
        return WordingKind.CONCRETE if named >= 2 else WordingKind.LOOSE if named else WordingKind.EMPTY
    return WordingKind.CONCRETE if named >= 3 else WordingKind.EMPTY


def _named(text: str) -> int:
    return sum(not words("generic").fullmatch(word) for word in re.findall(r"[\w'-]+", words("event").sub(" ", text)))
