"""Reading a criterion's words, in every language at once: does it name something that could be seen to be false?"""

import re
from enum import Enum, auto
from functools import cache

from truepass.core.messages import LANGUAGES, phrases

LONGEST = 2000
"""The most characters of one criterion that are read. Not all the patterns run in linear time."""

CODE = r"`+[^`]+`+"
"""A code span of Markdown."""
LITERAL = rf"""{CODE}|"[^"]*"|“[^”]*”|‘[^’]*’|「[^」]*」|『[^』]*』|(?<![A-Za-z])'[^']+'(?![A-Za-z])"""
"""A code span or a quotation. The apostrophe of "user's" starts none."""

_QUOTED = "⟦⟧"
"""What `_unquoted` leaves in place of a quotation."""
# What reads as a value: a quotation, a number, `=`, `/path`, `{…}`, `[]`, `#fff`, `snake_case`, `a@b` or `out.csv`.
_VALUE = (
    rf"{_QUOTED}|(?<![A-Za-z\d])\d|[=≥≤]|(?<![\w/])/[a-z]|\{{.*\}}|\[\]|#[0-9a-fA-F]{{3}}"
    r"|\b[A-Za-z]+_\w|\w@\w|\w\.(?:html|csv|json|txt|pdf|png|log)\b"
)
# A quotation that is the subject of its clause, and so no expected value: "`export` looks fine".
_IS_SUBJECT = rf"^(?:(?:the|all) )?{_QUOTED}(?= ?(?:[이가은는] |(?:\w+ )?(?:is|are)\b|\w+s\b))"


class WordingKind(Enum):
    """How much a criterion says. Where its clauses differ, the kind that comes first here decides."""

    CONCRETE = auto()
    WISH = auto()
    """As in "works correctly"."""
    VAGUE = auto()
    """A judgement such as "suitably", where a value belongs."""
    TASTE = auto()
    """A judgement of taste, which only a person can make."""
    LOOSE = auto()
    """Something can be seen to happen, and little is said of it: "a reminder is sent"."""
    EMPTY = auto()
    """Names nothing in particular: "the result is shown"."""


@cache
def words(name: str) -> re.Pattern[str]:
    """Return a pattern for one list of the `criteria` phrases, in all languages. English matches whole words only."""
    choices = {lang: "|".join(phrases("criteria", lang)[name]) for lang in LANGUAGES}
    whole_words = rf"(?<![A-Za-z])(?:{choices.pop('en')})(?![A-Za-z])"
    return re.compile("(?:" + "|".join([whole_words, *choices.values()]) + ")", re.IGNORECASE)


def says(name: str, text: str) -> bool:
    """Whether the text has one of a list's words outside its quotations."""
    return bool(words(name).search(_unquoted(text)))


def _unquoted(text: str) -> str:
    return re.sub(LITERAL, _QUOTED, " ".join(text[:LONGEST].split()))


def blanked(pattern: str, text: str) -> str:
    """Overwrite each match with as many x's, so that a search skips it and positions stay the same."""
    return re.sub(pattern, lambda found: "x" * len(found[0]), text)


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
    """Whether the text is a wish and no more: "it works", but not "the expired coupon works", which is a symptom."""
    return is_wish(text) and not _count_names(re.sub(rf"{words('wish').pattern}\S*", " ", _unquoted(text), flags=re.I))


def read(expected: str) -> WordingKind:
    """Rate the expected outcome of a criterion. It is concrete if any one of its clauses is."""
    text = _without_references(_unquoted(expected))
    asides = re.findall(r"\(([^()]*)\)", text)
    parted = ", ".join([re.sub(r"\([^()]*\)", "", text), *asides])
    clauses = re.split(rf"[,;:.](?:\s|$)|[+—]|→|->|{words('joint').pattern}", parted, flags=re.IGNORECASE)
    readings = {_read_clause(clause.strip()) for clause in clauses if clause.strip()}
    found = next((reading for reading in WordingKind if reading in readings), WordingKind.EMPTY)
    if found is WordingKind.EMPTY or (found is WordingKind.LOOSE and not words("vague").search(text)):
        return WordingKind.CONCRETE if words("state").search(text) else _by_names(text)
    return found


def has_value(text: str) -> bool:
    """Whether the text names a value, other than the number of a row, a requirement or a section."""
    return _names_value(_without_references(_unquoted(text)))


def split_sentence(sentence: str) -> tuple[str, str]:
    """Split a criterion of one sentence into its action and its outcome. The action is "" if none stands apart."""
    hidden = blanked(rf"{LITERAL}|\([^()]*\)", sentence[:LONGEST])
    if arrows := list(re.finditer(r"→|⇒|-+>|=>", hidden)):
        # In "total: 10 → 20" the arrow is part of the outcome.
        cut = arrows[min(len(arrows), 2) - 1]
        return sentence[: cut.start()].strip(), sentence[cut.end() :].strip()
    marks = list(words("condition").finditer(hidden))
    if marks and marks[0].start() == 0 and (comma := re.search(r",\s|\sthen\s", hidden)):
        return sentence[: comma.start()], sentence[comma.end() :]
    # A Korean condition ends its clause, where an English one starts it.
    if closing := [mark for mark in marks if not mark[0].isascii() and hidden[mark.end() :].strip()]:
        return sentence[: closing[0].end()], sentence[closing[0].end() :].strip(", ")
    return "", sentence


def enumerated(text: str) -> int:
    """Count the things that a sentence lists: "sign up, log in and log out" has three."""
    parts = re.split(
        r",\s*(?:and\s)?|\sand\s|\s및\s|·|(?<=[가-힣])/(?=[가-힣])", re.sub(r"\([^()]*\)", "", _unquoted(text))
    )
    return sum(bool(part.strip()) for part in parts)


def _without_references(text: str) -> str:
    """Remove the numbers that point at a row, a requirement or a section. They are no expected values."""
    reference = words("reference").pattern
    pointers = rf"\(\s*{reference}[^()]*\)|{reference} ?#?\d+|[#§]\d{{1,2}}\b|(?-i:\b[A-Z]{{1,4}}-\d+\b)"
    return re.sub(pointers, " ", text, flags=re.IGNORECASE)


def _read_clause(clause: str) -> WordingKind:
    if wish := words("wish").search(clause):
        return _read_wish(clause, after=clause[wish.end() :])
    if words("taste").search(clause):
        return WordingKind.CONCRETE if _states_more_than_judgement(clause) else WordingKind.TASTE
    if words("vague").search(clause):
        return _read_vague(clause)
    if _names_value(clause) or words("state").search(clause):
        return WordingKind.CONCRETE
    return _by_names(clause)


def _names_value(text: str) -> bool:
    return bool(re.search(_VALUE, text) or words("value").search(text))


def _read_wish(clause: str, *, after: str) -> WordingKind:
    """Read a clause with words such as "works". `after` is what follows them."""
    # In "`export` works with 1000 rows" the values are what was tried, not what was seen.
    is_stated = _names_value(clause) and (words("result").search(clause) or re.search(r"[=≥≤]", clause))
    is_seen = words("event").search(after) and (has_value(after) or words("state").search(after))
    return WordingKind.CONCRETE if is_stated or is_seen else WordingKind.WISH


def _read_vague(clause: str) -> WordingKind:
    """Read a clause with a word such as "suitably". That word may be mere padding beside a definite event."""
    if _states_more_than_judgement(clause):
        return WordingKind.CONCRETE
    bare = words("manner").sub(" ", clause)
    is_padding = not words("vague").search(bare) and words("event").search(bare)
    return WordingKind.LOOSE if is_padding and _count_names(bare) >= 4 else WordingKind.VAGUE


def _states_more_than_judgement(clause: str) -> bool:
    """Whether a value or a state is left once the clause's subject and circumstances are taken away."""
    rest = re.sub(_IS_SUBJECT, "", clause, flags=re.IGNORECASE)
    rest = words("circumstance").sub(lambda found: found[0] if words("result").search(found[0]) else " ", rest)
    return has_value(rest) or bool(words("state").search(rest))


def _by_names(text: str) -> WordingKind:
    """Rate a text without a value by how many things it names. One that tells of an event needs fewer."""
    names = _count_names(text)
    if not words("event").search(text):
        return WordingKind.CONCRETE if names >= 3 else WordingKind.EMPTY
    if names >= 2:
        return WordingKind.CONCRETE
    return WordingKind.LOOSE if names else WordingKind.EMPTY


def _count_names(text: str) -> int:
    """Count the words that name something in particular, and are neither generic nor an event."""
    return sum(not words("generic").fullmatch(word) for word in re.findall(r"[\w'-]+", words("event").sub(" ", text)))
