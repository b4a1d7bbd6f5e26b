"""What a skill's description or a trigger query is about, in terms that English and Korean share.

A word in `subjects.txt` counts as its subject. Any other Korean noun counts by its pairs of syllables, so that 계약서
meets 계약 without a dictionary.
"""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from truepass.core.words import is_conjugated, korean_stem, read_word_list, words_of
from truepass.core.words.terms import terms_of

_LONGEST = 4000
_SUBJECT_WEIGHT = 1.5
_VERB_WEIGHT = 0.3
_ENGLISH_TERM_LETTERS = 7

# Words that descriptions use whatever the skill does.
_OF_EVERY_SKILL = (
    r"skills?|users?|ask(?:s|ed|ing)?|requests?|mentions?|trigger\w*|invoke\w*|activat\w+|includ\w+|provid\w+|such|etc"
    r"|claude|agents?|explicitly|phrases?|related|based|via|writ(?:e|es|ing|ten)|creat\w+|generat\w+|produc(?:e|es|ing)"
    r"|lists?|new|existing|handles?|supports?|covers?|helps?|whether|across|per|guid(?:e|es|ance)"
    r"|스킬|사용자?|요청|트리거|발동|호출|언급|관련|포함|반드시|경우|또는|작성|생성|지원|제공|기반|바탕|대상|내용|필요|위해|대해|대한|통해|함께"
)
# How a description starts to say what the skill is not for: "Do not use for …", "…에는 사용하지 않는다".
_EXCLUSION = (
    r"(?i)\b(?:do not|don't|never|should not|not) (?:be )?(?:use|trigger|invoke|activate|for|intended)\w*"
    r"|(?:사용|쓰|발동|트리거|적용)\S{0,2} ?(?:않|말|금지)|제외|대상이 아니"
)


class _Topic(NamedTuple):
    term: str
    shown: str
    """The word as a report shows it."""
    weight: float


def topics_of(text: str) -> dict[str, str]:
    """Map each term of a text to the first word that stands for it there."""
    return {topic.term: topic.shown for word in reversed(_words(text)) for topic in _word_topics(word)}


def emphasis_of(text: str) -> dict[str, float]:
    """Map each term of a text to its weight there. Each repetition adds less than the one before."""
    totals: dict[str, float] = {}
    for word in _words(text):
        for term, _shown, weight in _word_topics(word):
            totals[term] = totals.get(term, 0.0) + weight
    return {term: total**0.7 if total > 1 else total for term, total in totals.items()}


def repeated_in(text: str) -> set[str]:
    """Return the terms that more than one word of a text stands for."""
    counts = Counter(topic.term for word in _words(text) for topic in _word_topics(word))
    return {term for term, count in counts.items() if count > 1}


@cache
def common_terms(mark: str) -> frozenset[str]:
    """Return the terms of the lines with this mark in `common.txt`."""
    words = (word for each, words in read_word_list("common.txt") if each == mark for word in words)
    return frozenset(topic.term for word in words for topic in _word_topics(word))


def claimed_part(description: str) -> str:
    """Return the description without what it says the skill is not for, which cures a conflict and is not one."""
    kept = []
    for sentence in re.split(r"(?<=[.!?。])\s+|\n", description[:_LONGEST]):
        exclusion = re.search(_EXCLUSION, sentence)
        if not exclusion:
            kept.append(sentence)
        elif exclusion[0].isascii():
            # English names what is excluded after these words. Korean names it before them, and loses the sentence.
            kept.append(sentence[: exclusion.start()])
    return " ".join(kept)


def _words(text: str) -> list[str]:
    return words_of(normalize("NFC", text[:_LONGEST]), whole_names=True)


@lru_cache(maxsize=2**17)
def _word_topics(word: str) -> list[_Topic]:
    return _english_topics(word) if word.isascii() else _korean_topics(word)


def _english_topics(word: str) -> list[_Topic]:
    subjects = _subjects()
    # Only plurals are tried: the list spells out the other forms that name a subject, such as "debugging".
    for form in (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)):
        if form in subjects:
            return [_Topic(subjects[form], word, _SUBJECT_WEIGHT)]
    if re.fullmatch(_OF_EVERY_SKILL, word):
        return []
    return [_Topic(term[:_ENGLISH_TERM_LETTERS], word, weight) for term, weight in terms_of(word).weights.items()]


def _korean_topics(word: str) -> list[_Topic]:
    subjects = _subjects()
    noun = word if word in subjects else korean_stem(word)
    if len(noun) < 2 or re.fullmatch(_OF_EVERY_SKILL, noun):
        return []
    topics = [_Topic(subject, noun, _SUBJECT_WEIGHT) for subject in _subjects_inside(noun)]
    if noun in subjects:
        return topics
    is_verb = noun == word and not topics and is_conjugated(word)
    pairs = [noun[at : at + 2] for at in range(len(noun) - 1)]
    # Divided so, a long noun adds as much to the length of a vector as a short one.
    weight = (_VERB_WEIGHT if is_verb else 1.0) / len(pairs) ** 0.5
    return topics + [_Topic(pair, noun, weight) for pair in pairs if pair not in subjects]


def _subjects_inside(noun: str) -> list[str]:
    """Return the subjects that a Korean compound names, in parts of two to seven syllables near its start."""
    subjects = _subjects()
    parts = (noun[start:end] for start in range(min(len(noun), 12)) for end in range(start + 2, start + 8))
    return list(dict.fromkeys(subjects[part] for part in parts if part in subjects))


@cache
def _subjects() -> dict[str, str]:
    """Map each listed word to its subject, which is `+` and the first word of its line."""
    return {word: f"+{words[0]}" for _mark, words in read_word_list("subjects.txt") for word in words}
