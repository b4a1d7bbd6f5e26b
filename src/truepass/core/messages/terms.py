"""What a text is about, in terms that English and Korean share. Words are matched, not meanings: no model is asked."""

import os
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple
from unicodedata import normalize

_LONGEST = 2000
_MOST_SENTENCES = 12
_COMMON = 0.4
_UNTRANSLATED = 0.5
_LONG_PARTICLES = "에서는 에서도 으로는 들이 들을 들은 들도 에서 으로 에게 한테 부터 까지 처럼 마다 이랑 에는 에도"
_PARTICLES = (*_LONG_PARTICLES.split(), *"이가을를은는에의도만로와과랑들")
_VERB_ENDING = r"(?<=..)(?:하|해|했|한|할|함|합|되|돼|됐|된|될|됨|됩|시키|시켜|입니|이에|인데|이라|이고).*"
_CONJUGATED = "다요네고서면데지까죠며음게던니어아야줘"
# The consonant that each initial and each final of a syllable stands for in a loanword.
_INITIALS = ("k", "k", "n", "t", "t", "l", "m", "p", "p", "s", "s", "", "j", "j", "j", "k", "t", "p", "h")
_FINALS = {1: "k", 4: "n", 8: "l", 16: "m", 17: "p", 19: "t", 21: "n"}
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
    weights: dict[str, float]
    """A term from the glossary starts with `=`, or with `!` for a way to go wrong."""
    is_korean: bool

    @property
    def faults(self) -> set[str]:
        return {term for term in self.weights if term[0] == "!"}

    @property
    def subjects(self) -> set[str]:
        return {term for term, weight in self.weights.items() if term[0] != "!" and weight > _COMMON}


class TermOverlap(NamedTuple):
    shared: frozenset[str]
    """In the first text's terms."""
    weight: float
    first: float
    """The weight of all the first text's terms."""
    second: float

    @property
    def cosine(self) -> float:
        return self.weight / sqrt(self.first * self.second) if self.weight else 0.0


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    text = normalize("NFC", text[:_LONGEST])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower()
    words = re.findall(r"[a-z]+\d*|\d+|[^\W\da-z_]+", spaced)
    glossary, weights = _glossary(), {}
    # A function's name says something even where the word does not.
    found = [(f"{name}()", 1.0) for name in re.findall(r"(\w+)\(\)", spaced)]
    place = 0
    while place < len(words):
        word, following = words[place], "".join(words[place + 1 : place + 2])
        pairs = (f"{word}_{following[:length]}" for length in ((len(following),) if word.isascii() else (3, 2, 1)))
        pair = next((glossary[key] for key in pairs if key in glossary), None)
        found += [pair] if pair else _english(word) if word.isascii() else _korean(word)
        place += 2 if pair else 1
    for term, weight in found:
        if weight:
            weights[term] = weight
    return Terms(weights, not all(word.isascii() for word in words))


def is_topical(text: str) -> bool:
    """False for "fix it", "still broken" and "계속 진행해 줘", which mean whatever came before."""
    return bool(terms_of(text).subjects)


def topical_request(requests: Sequence[str]) -> str:
    """Of a conversation's prompts, the newest first, the latest that says what it is about; if any of the last few."""
    return next(filter(is_topical, requests[:4]), "")


def keys_of(text: str) -> frozenset[str]:
    """Two texts with no key in common have no subject in common."""
    terms = terms_of(text)
    subjects = terms.subjects or set(terms.weights)
    return frozenset({*subjects, *(f"~{sound}" for sound in map(_sound, subjects) if len(sound) > 2)})


def parts_of(text: str) -> list[Terms]:
    """The whole text, then each of its first sentences: the point of a long one may be in any."""
    sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n+", text[:_LONGEST].strip()) if each][:_MOST_SENTENCES]
    return [terms_of(each) for each in (text, *(sentences if len(sentences) > 1 else ()))]


def overlap(first: Terms, second: Terms) -> TermOverlap:
    shared = set(first.weights.keys() & second.weights.keys())
    if first.is_korean or second.is_korean:
        sounds = {(_sound(term), term.isascii()) for term in second.weights if term not in shared}
        loans = (term for term in first.weights if term not in shared and len(_sound(term)) > 2)
        shared.update([term for term in loans if (_sound(term), not term.isascii()) in sounds])
    weight = sum(first.weights[term] for term in shared)
    if first.is_korean == second.is_korean:
        return TermOverlap(frozenset(shared), weight, sum(first.weights.values()), sum(second.weights.values()))
    # A word that the glossary lacks has little chance to be matched in the other language.
    totals = (
        sum(each * (1 if term[0] in "=!" or term in shared else _UNTRANSLATED) for term, each in terms.weights.items())
        for terms in (first, second)
    )
    return TermOverlap(frozenset(shared), weight, *(max(total, weight) for total in totals))


@cache
def _glossary() -> dict[str, tuple[str, float]]:
    """Each word's term and weight."""
    found: dict[str, tuple[str, float]] = {}
    with open(os.path.join(os.path.dirname(__file__), "glossary.txt"), encoding="utf-8") as file:
        for line in file:
            if line[0] != "#":
                words = line.lstrip("!~- ").replace("|", " ").split()
                entry = (("!" if line[0] == "!" else "=") + words[0], {"-": 0.0, "~": _COMMON}.get(line[0], 1.0))
                found |= dict.fromkeys(words, entry)
    return found


@lru_cache(maxsize=8192)
def _english(word: str) -> list[tuple[str, float]]:
    if len(word) < 2 or (word.isdecimal() and len(word) != 3):
        return []
    stem = re.sub(r"(?<=...)(?:ies|ied)$", "y", word)
    stem = re.sub(r"(?<=...)(?:ing|ed|es|(?<![su])s)$", "", stem)
    undoubled = stem[:-1] if stem[-1] == stem[-2] and stem != word else stem
    glossary = _glossary()
    forms = (word, word.removesuffix("s"), f"{stem}e", stem, undoubled)
    known = next((glossary[form] for form in forms if form in glossary), None)
    return [known or ((undoubled if stem[-1] not in "lsf" else stem).removesuffix("e"), 1.0)]


@lru_cache(maxsize=8192)
def _korean(word: str) -> list[tuple[str, float]]:
    """A compound gives each of its known parts."""
    if word in _PARTICLES:
        return []
    glossary, found, rest = _glossary(), list[tuple[str, float]](), word
    while rest:
        is_whole = rest[1:] in ("", *_PARTICLES) or rest[0] == "닫"
        lengths = range(min(len(rest), 7), 0 if is_whole and not found else 1, -1)
        if not (length := next((length for length in lengths if rest[:length] in glossary), 0)):
            break
        found.append(glossary[rest[:length]])
        rest = rest[length:]
    if found:
        return found
    stem = re.sub(_VERB_ENDING, "", word)
    if stem == word:
        stem = next((word.removesuffix(each) for each in _PARTICLES if word.endswith(each) and word != each), word)
    if stem == word and len(word) > 1 and word[-1] in _CONJUGATED:
        # The start of a verb is all that its forms share.
        return [(word[:2], _COMMON)]
    return [(stem, 1.0)] if len(stem) > 1 else []


@lru_cache(maxsize=8192)
def _sound(term: str) -> str:
    """A word's consonants, roughly, which a loanword keeps: "webhook" and "웹훅" both give `phk`."""
    if not term.isalpha():
        return ""
    if term.isascii():
        for pattern, sound in _SOUNDS:
            term = re.sub(pattern, sound, term)
    else:
        codes = [ord(letter) - 0xAC00 for letter in term if "가" <= letter <= "힣"]
        term = "".join(_INITIALS[code // 588] + _FINALS.get(code % 28, "") for code in codes)
    return re.sub(r"(.)\1+", r"\1", term)
