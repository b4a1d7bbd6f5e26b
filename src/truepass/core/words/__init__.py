"""The tokeniser for English and Korean, and the lists of words that mean the same in both. No model is asked.

This module splits a text into words and cuts their endings off. `terms.terms_of` builds on it to say what a bug report
is about, by `glossary.txt`. `skills.triggers.topics` does the same for a skill's description, by `subjects.txt`.

The lists stay apart because they group words differently. In a bug report "crash" is one way to fail and "bug" says
nothing, while for a skill both name the subject of debugging.
"""

import os
import re

_LONG_PARTICLES = "에서는 에서도 으로는 들이 들을 들은 들도 에서 으로 에게 한테 부터 까지 처럼 마다 이랑 에는 에도"
PARTICLES = (*_LONG_PARTICLES.split(), *"이가을를은는에의도만로와과랑들")
"""What Korean attaches to a noun. The long ones come first, so that 으로 is cut off whole and not only its 로."""

# What turns a noun into a verb, with all that follows it: the 했어요 of 저장했어요.
_VERB_ENDING = r"(?<=..)(?:하|해|했|한|할|함|합|되|돼|됐|된|될|됨|됩|시키|시켜|입니|이에|인데|이라|이고).*"
_CONJUGATED = "다요네고서면데지까죠며음게던니어아야줘"


def words_of(text: str, *, whole_names: bool = False) -> list[str]:
    """Split a text into lower-case words. A change of script ends a word, so "API를" gives "api" and "를".

    Names are split too: "getUser" gives "get" and "user". With `whole_names`, "PowerPoint" and "k8s" stay one word
    each, and bare numbers are left out.
    """
    if whole_names:
        return re.findall(r"[a-z][a-z\d]*|[^\W\da-z_]+", text.lower())
    return re.findall(r"[a-z]+\d*|\d+|[^\W\da-z_]+", split_camel_case(text).lower())


def split_camel_case(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)


def english_stem(word: str) -> str:
    """Cut off the ending of a plural or a tense: "retries" gives "retry", "saving" gives "sav", "status" stays."""
    if len(word) > 5 and word.endswith(("ies", "ied")):
        return f"{word[:-3]}y"
    return re.sub(r"(?<=...)(?:ing|ed|es|(?<![su])s)$", "", word)


def korean_stem(word: str) -> str:
    """Cut off what makes a noun a verb, or else a particle: 저장했어요 and 저장을 both give 저장."""
    stem = re.sub(_VERB_ENDING, "", word)
    if stem != word:
        return stem
    return next((word.removesuffix(each) for each in PARTICLES if word.endswith(each) and word != each), word)


def is_conjugated(word: str) -> bool:
    """Whether a Korean word ends as the forms of a verb do."""
    return len(word) > 1 and word[-1] in _CONJUGATED


def read_word_list(name: str) -> list[tuple[str, list[str]]]:
    """Return the lines of a word list in this folder, each as its first character and its words of both languages."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return [(line[0], line.lstrip("!~- ").replace("|", " ").split()) for line in file if line[0] != "#"]
