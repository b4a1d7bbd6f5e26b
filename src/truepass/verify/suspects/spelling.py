"""What the words of a value, or of the field that holds it, say about whether it is somebody's example."""

import re
from collections.abc import Set

from truepass.verify.suspects.values import is_keyword, is_sample, letters


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


PERSONAL = _any_of("""
    player customer author student employee patient guest person passenger username nickname surname assignee
    recipient payee buyer seller candidate pupil
""")
"""Fields whose every value is somebody's name."""

IDENTIFYING = PERSONAL | _any_of("""
    id ids uid uuid sku lot serial isbn plate batch email title login user owner member sender tenant slug
""")
"""Fields whose values tell one record from another."""

NAMING = _any_of("name label item product dish book course project team company room city town port station stop")
"""Fields that hold a term in one product, and the name of a thing in another."""

CLASSIFYING = _any_of("""
    status state kind type role category class level tier plan mode method unit currency country region locale lang
    language format scheme protocol day weekday month event action op operator tag priority severity zone code
    encoding ext extension platform os browser provider carrier service channel header key flag option
    order driver algorithm sqlstate errno
""")
"""Fields whose values come from a vocabulary."""

_RESERVED = _any_of("""
    root admin administrator anonymous guest system default unknown untitled none null nobody all any self me bot
    dependabot noreply deleted unassigned other total new latest current constructor prototype password token
    authorization cookie host index main master localhost daemon postmaster draft true false prof invalid
""")
_PLACEHOLDERS = _any_of("""
    alice bob carol charlie dave eve frank ada ann anna ben john jane mary sam tom tim zoe ana amy kim mia leo liam
    emma noah olivia maria jose omar priya raj chen smith doe jones foo baz qux acme widget gadget lorem ipsum hello
    example
""")


def _words(text: str) -> set[str]:
    return set(map(letters, re.findall(r"[^\W\d_]+", text)))


def is_reserved(text: str) -> bool:
    """Whether it names something that many systems treat specially, even in a field of names."""
    return not _RESERVED.isdisjoint(_words(text))


def is_term(text: str, fields: Set[str]) -> bool:
    """Whether it is a reserved word or a constant's name, or a word or a code in a field that has a vocabulary."""
    has_vocabulary = not fields.isdisjoint(CLASSIFYING) and fields.isdisjoint(IDENTIFYING)
    if re.fullmatch(r"[A-Z][A-Z\d]+(_[A-Z][A-Z\d]*)+", text) or (
        has_vocabulary and re.fullmatch(r"[A-Z]{0,2}\d+", text)
    ):
        return True
    return not re.search(r"\d{3}|[@,!?]", text) and (is_reserved(text) or has_vocabulary)


def is_placeholder(text: str) -> bool:
    """Whether it has a word that people make examples from."""
    return not _PLACEHOLDERS.isdisjoint(_words(text))


def is_messy(text: str) -> bool:
    """Whether it has words with stray spaces or stray capitals, as no table or protocol spells them."""
    has_stray_space = re.search(r"\w  +\w|^  +\w|\w  +$|^ \w.*\w $", text) and "\n" not in text
    return bool(has_stray_space and not is_keyword(text)) or bool(re.fullmatch(r"([A-Z]?[a-z][A-Z]){2,}[a-z]?", text))


def is_proper_name(text: str) -> bool:
    """Whether it is spelled like `Oslo` or `Nia Okafor-Reyes`, and not like `Content-Type` or `AbortError`."""
    words = text.split()
    return len(text.strip()) > 2 and words[0].isalpha() and all(word.istitle() and "." not in word for word in words)


def is_plain_words(text: str) -> bool:
    """Whether it has only words of a language, and no constant's or class's name."""
    return text.replace(" ", "").isalpha() and len(text) > 2 and not re.search(r"[a-zA-Z][A-Z]", text)


def is_unlike(text: str, rows: list[str]) -> bool:
    """Whether a new row has the marks of an example that none of the old rows has."""
    if is_messy(text):
        return not any(map(is_messy, rows))
    if is_proper_name(text) and any(row[:1].isupper() for row in rows):
        return False
    if is_placeholder(text):
        return not any(map(is_placeholder, rows))
    if re.match(r"\W+\w*\d|\d+\W", text) and all(row[:1].isalpha() for row in rows):
        return True
    return is_sample(text) and not any(is_sample(row) or re.search(r"[\d ]", row) for row in rows)


def respells(text: str, rows: list[str]) -> bool:
    """Whether a new row is an old one but for case, accents or spaces, in a table that lists no such variants."""
    # A term may have two spellings, as `utf8` and `utf-8` do.
    normal = _normal if is_keyword(text) else letters
    if len(letters(text)) < 3 or len(set(map(normal, rows))) < len(set(rows)):
        return False
    return text not in rows and normal(text) in map(normal, rows) and not (text.isalpha() and is_reserved(text))


def _normal(text: str) -> str:
    return "".join(letters(each) or each for each in " ".join(text.split()))
