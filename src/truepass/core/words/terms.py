"""What a bug report or a prompt is about, as weighted terms that English and Korean share.

Words are matched, not meanings. The ledger stores `keys_of` each claim, so a change to the terms that a word gives
keeps earlier claims from being recalled by that word.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple
from unicodedata import normalize

from truepass.core.words import (
    PARTICLES,
    english_stem,
    is_conjugated,
    korean_stem,
    read_word_list,
    split_camel_case,
    words_of,
)

_LONGEST = 2000
_MOST_SENTENCES = 12
_RECENT_REQUESTS = 4
_LONGEST_KOREAN_ENTRY = 7

_COMMON = 0.4
"""The weight of a word that is too common to say much. Any other word weighs 1."""
_UNTRANSLATED = 0.5
"""The share of its weight that a word outside the glossary keeps when the other text is in the other language."""
_WEIGHT_OF_MARK = {"-": 0.0, "~": _COMMON}

_SHORTEST_SOUND = 3
# The consonant that each initial and each final of a syllable stands for in a loanword.
_INITIALS = ("k", "k", "n", "t", "t", "l", "m", "p", "p", "s", "s", "", "j", "j", "j", "k", "t", "p", "h")
_FINALS = {1: "k", 4: "n", 8: "l", 16: "m", 17: "p", 19: "t", 21: "n"}
# How English spelling becomes those consonants. The rules apply in this order.
_SOUNDS = (
    (r"tion|sion", "sn"),
    (r"sch", "sk"),
    (r"t?ch|dg|g(?=e\b|er|in[ae])|z", "j"),
    (r"ph|[bfv]", "p"),
    (r"sh|c(?=[eiy])", "s"),
    (r"ng\b", "n"),
    (r"th|d", "t"),
    (r"x", "ks"),
    (r"[cgq]", "k"),
    (r"r(?![aeiouy])|[aeiouyw]", ""),
    (r"r", "l"),
)


class Terms(NamedTuple):
    """The terms of one text."""

    weights: dict[str, float]
    """A term from the glossary starts with `=`, or with `!` for a way to go wrong."""
    is_korean: bool

    @property
    def faults(self) -> set[str]:
        """The terms that name a way to go wrong, such as a crash."""
        return {term for term in self.weights if term[0] == "!"}

    @property
    def subjects(self) -> set[str]:
        """The terms that name what the text is about: neither faults nor common words."""
        return {term for term, weight in self.weights.items() if term[0] != "!" and weight > _COMMON}


class TermOverlap(NamedTuple):
    """What two texts have in common."""

    shared: frozenset[str]
    """The terms that both have, as the first text spells them."""
    weight: float
    """The weight of the shared terms."""
    first: float
    """The weight of all the first text's terms."""
    second: float

    @property
    def cosine(self) -> float:
        return self.weight / sqrt(self.first * self.second) if self.weight else 0.0


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    """Return the terms of the start of a text. Words that the glossary lists on one line give the same term."""
    text = normalize("NFC", text[:_LONGEST])
    words = words_of(text)
    found = []
    if "()" in text:
        # A function's name, such as `get()`, says something even where the word does not.
        found = [(f"{name}()", 1.0) for name in re.findall(r"(\w+)\(\)", split_camel_case(text).lower())]
    place = 0
    while place < len(words):
        word = words[place]
        if place + 1 < len(words) and (pair := _two_word_term(word, words[place + 1])):
            found.append(pair)
            place += 2
        else:
            found += _english_terms(word) if word.isascii() else _korean_terms(word)
            place += 1
    weights = {term: weight for term, weight in found if weight}
    return Terms(weights, is_korean=not all(word.isascii() for word in words))


def is_topical(text: str) -> bool:
    """Whether a text says what it is about. "Fix it" and "계속 진행해 줘" do not: they mean whatever came before."""
    return bool(terms_of(text).subjects)


def topical_request(requests: Sequence[str]) -> str:
    """Return the latest of the last few prompts that says what it is about, or "". `requests` has the newest first."""
    return next(filter(is_topical, requests[:_RECENT_REQUESTS]), "")


def keys_of(text: str) -> frozenset[str]:
    """Return keys for a quick first comparison: two texts with no key in common have no subject in common."""
    terms = terms_of(text)
    subjects = terms.subjects or set(terms.weights)
    sounds = {f"~{sound}" for sound in map(_sound, subjects) if len(sound) >= _SHORTEST_SOUND}
    return frozenset(subjects | sounds)


def parts_of(text: str) -> list[Terms]:
    """Return the terms of the whole text, then those of each early sentence: a long text's point may be in any."""
    sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n+", text[:_LONGEST].strip()) if each]
    if len(sentences) < 2:
        return [terms_of(text)]
    return [terms_of(each) for each in (text, *sentences[:_MOST_SENTENCES])]


def overlap(first: Terms, second: Terms) -> TermOverlap:
    """Compare two texts by their terms. A Korean loanword matches the English word that it sounds like."""
    shared = first.weights.keys() & second.weights.keys()
    if first.is_korean or second.is_korean:
        shared |= _loanwords(first.weights.keys() - shared, second.weights.keys() - shared)
    weight = sum(first.weights[term] for term in shared)
    if first.is_korean == second.is_korean:
        return TermOverlap(frozenset(shared), weight, sum(first.weights.values()), sum(second.weights.values()))
    totals = (max(_translatable_weight(terms, shared), weight) for terms in (first, second))
    return TermOverlap(frozenset(shared), weight, *totals)


def _loanwords(own: set[str], other: set[str]) -> set[str]:
    """Return the terms of `own` that sound like a term of `other` in the other script."""
    sounds = {(_sound(term), term.isascii()) for term in other}
    return {
        term for term in own if len(_sound(term)) >= _SHORTEST_SOUND and (_sound(term), not term.isascii()) in sounds
    }


def _translatable_weight(terms: Terms, shared: set[str]) -> float:
    """Add up the weights. A word that the glossary lacks counts less, as it can seldom match the other language."""
    return sum(
        weight if term[0] in "=!" or term in shared else weight * _UNTRANSLATED
        for term, weight in terms.weights.items()
    )


@cache
def _glossary() -> dict[str, tuple[str, float]]:
    """Map each word to its term and weight. A term is named after the first word of its line."""
    found: dict[str, tuple[str, float]] = {}
    for mark, words in read_word_list("glossary.txt"):
        prefix = "!" if mark == "!" else "="
        entry = (prefix + words[0], _WEIGHT_OF_MARK.get(mark, 1.0))
        for word in words:
            found[word] = entry
    return found


def _two_word_term(word: str, following: str) -> tuple[str, float] | None:
    """Look up an entry such as `log_in`. In Korean, as in `두_번`, the entry has only the start of the second word."""
    glossary = _glossary()
    starts = [following] if word.isascii() else [following[:3], following[:2], following[:1]]
    return next((glossary[key] for start in starts if (key := f"{word}_{start}") in glossary), None)


@lru_cache(maxsize=8192)
def _english_terms(word: str) -> list[tuple[str, float]]:
    # Only a number of three digits counts, such as the status 404.
    if len(word) < 2 or (word.isdecimal() and len(word) != 3):
        return []
    stem = english_stem(word)
    undoubled = stem[:-1] if stem[-1] == stem[-2] and stem != word else stem
    glossary = _glossary()
    for form in (word, word.removesuffix("s"), f"{stem}e", stem, undoubled):
        if form in glossary:
            return [glossary[form]]
    # "stopped" doubles its p, but the double letters of "filled", "missed" and "diffed" belong to the word.
    term = stem if stem[-1] in "lsf" else undoubled
    return [(term.removesuffix("e"), 1.0)]


@lru_cache(maxsize=8192)
def _korean_terms(word: str) -> list[tuple[str, float]]:
    if word in PARTICLES:
        return []
    if known := _glossary_parts(word):
        return known
    stem = korean_stem(word)
    if stem == word and is_conjugated(word):
        # The start of a verb is all that its forms share.
        return [(word[:2], _COMMON)]
    return [(stem, 1.0)] if len(stem) > 1 else []


def _glossary_parts(word: str) -> list[tuple[str, float]]:
    """Return the glossary's entries that a Korean compound starts with, one after another, each as long as can be."""
    glossary = _glossary()
    # Many words start with a syllable such as 표 (table) by chance, so one counts only as the whole noun.
    # 닫 (close) is the stem of a verb, and never stands alone.
    shortest = 1 if word[1:] in ("", *PARTICLES) or word[0] == "닫" else 2
    found: list[tuple[str, float]] = []
    rest = word
    while True:
        starts = (rest[:length] for length in range(min(len(rest), _LONGEST_KOREAN_ENTRY), shortest - 1, -1))
        part = next((start for start in starts if start in glossary), None)
        if part is None:
            return found
        found.append(glossary[part])
        rest, shortest = rest.removeprefix(part), 2


@lru_cache(maxsize=8192)
def _sound(term: str) -> str:
    """Return roughly the consonants of a word, which a loanword keeps: "webhook" and "웹훅" both give `phk`."""
    if not term.isalpha():
        return ""
    if term.isascii():
        for pattern, sound in _SOUNDS:
            term = re.sub(pattern, sound, term)
    else:
        # Unicode numbers a syllable by its initial, then its 21 vowels, then its 28 finals: 21 × 28 = 588.
        codes = [ord(letter) - 0xAC00 for letter in term if "가" <= letter <= "힣"]
        term = "".join(_INITIALS[code // 588] + _FINALS.get(code % 28, "") for code in codes)
    return re.sub(r"(.)\1+", r"\1", term)
