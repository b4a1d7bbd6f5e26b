"""What a description or a query is about, word by word, in terms that English and Korean share.

A Korean noun counts by its pairs of syllables, so that 계약서 meets 계약 without a dictionary.
"""

import os
import re
from functools import cache, lru_cache
from unicodedata import normalize

from truepass.core import messages
from truepass.core.messages.terms import terms_of

_LONGEST = 4000
_OF_EVERY_SKILL = (
    r"skills?|users?|ask(?:s|ed|ing)?|requests?|mentions?|trigger\w*|invoke\w*|activat\w+|includ\w+|provid\w+|such|etc"
    r"|claude|agents?|explicitly|phrases?|related|based|via|writ(?:e|es|ing|ten)|creat\w+|generat\w+|produc(?:e|es|ing)"
    r"|lists?|new|existing|handles?|supports?|covers?|helps?|whether|across|per|guid(?:e|es|ance)"
    r"|스킬|사용자?|요청|트리거|발동|호출|언급|관련|포함|반드시|경우|또는|작성|생성|지원|제공|기반|바탕|대상|내용|필요|위해|대해|대한|통해|함께"
)
_PARTICLE = (
    r"(?<=..)들?(?:이나|에서|으로|에게|부터|까지|처럼|마다|이랑|보다|[이가을를은는에의도만로와과나별])?[는도의]?$"
)
_DOES = r"(?<=..)(?:[하해했한할함합되돼됐된될됨됩]|시키|시켜|입니|이다|이라|이면|이고).*"
_CONJUGATED = r".*(?:[다요고서면며게지어아줘는은을던도]|거나|니까)$"
_EXCLUSION = (
    r"(?i)\b(?:do not|don't|never|should not|not) (?:be )?(?:use|trigger|invoke|activate|for|intended)\w*"
    r"|(?:사용|쓰|발동|트리거|적용)\S{0,2} ?(?:않|말|금지)|제외|대상이 아니"
)


def topics_of(text: str) -> dict[str, str]:
    """Each term, with the word that stands for it here."""
    return {term: shown for word in reversed(_words(text)) for term, shown, _weight in _terms(word)}


def emphasis_of(text: str) -> dict[str, float]:
    """How much the text says of each term."""
    found: dict[str, float] = {}
    for word in _words(text):
        for term, _shown, weight in _terms(word):
            found[term] = found.get(term, 0.0) + weight
    return {term: total**0.7 if total > 1 else total for term, total in found.items()}


def claimed_part(description: str) -> str:
    """Without the sentences that say what a skill is not for, which are the cure for a conflict and not one."""
    kept = []
    for sentence in re.split(r"(?<=[.!?。])\s+|\n", description[:_LONGEST]):
        found = re.search(_EXCLUSION, sentence)
        kept.append(sentence if not found else sentence[: found.start()] if found[0].isascii() else "")
    return " ".join(kept)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z][a-z\d]*|[^\W\da-z_]+", normalize("NFC", text[:_LONGEST]).lower())


@lru_cache(maxsize=2**17)
def _terms(word: str) -> tuple[tuple[str, str, float], ...]:
    """Each term of a word, how to show it, and its weight."""
    subjects = _subjects()
    if word.isascii():
        forms = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
        if subject := next((subjects[form] for form in forms if form in subjects), None):
            return ((subject, word, 1.5),)
        terms = () if re.fullmatch(_OF_EVERY_SKILL, word) else terms_of(word).weights.items()
        return tuple((term[:7], word, weight) for term, weight in terms)
    noun = re.sub(_DOES, "", word)
    noun = noun if noun != word else word if word in subjects else re.sub(_PARTICLE, "", word)
    if len(noun) < 2 or re.fullmatch(_OF_EVERY_SKILL, noun):
        return ()
    parts = (noun[start:end] for start in range(min(len(noun), 12)) for end in range(start + 2, start + 8))
    known = [(subject, noun, 1.5) for subject in dict.fromkeys(subjects[part] for part in parts if part in subjects)]
    if noun in subjects:
        return tuple(known)
    weight = 0.3 if noun == word and not known and re.fullmatch(_CONJUGATED, word) else 1.0
    pairs = [noun[at : at + 2] for at in range(len(noun) - 1)]
    return (*known, *((pair, noun, weight / len(pairs) ** 0.5) for pair in pairs if pair not in subjects))


@cache
def _subjects() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(messages.__file__), "subjects.txt"), encoding="utf-8") as file:
        lines = [line.replace("|", " ").split() for line in file if line[0] != "#"]
    return {word: f"+{words[0]}" for words in lines for word in words}
