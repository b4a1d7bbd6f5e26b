"""Taking out of a run's text whatever tells which arm it belongs to."""

import re
from collections.abc import Callable, Sequence

from truepass.agents.headless.driver import skill_folders

_ARMS = r"(?:with|without|new|old|no)[_-]skill|iteration[-_]\d+"

_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)("?)')
"""The closing quote is missing where a long line was cut."""

_VERBS = (
    r"us(?:e|ed|ing)|follow(?:ed|ing)?|load(?:ed|ing)?|invok(?:e|ed|ing)|appl(?:y|ied|ying)|activat(?:e|ed|ing)"
    r"|launching"
    r"|per|with(?:out)?|according to|based on|read|have|from|in"
)


_ON_FILES = "|".join(map(re.escape, ["SKILL.md", *skill_folders()]))


_ON_SKILLS = (
    rf"\b(?:(?:{_VERBS}) (?:(?:the|this|that|a|any|my|your|no) )?(?:\S+ )?|(?:the|this|no) )skill\b"
    r"(?! (?:level|set|gap|of|in|to|development))|\b(?:available|installed) skills\b"
    r"|\bskill(?:'s)?(?: is| was)? (?:says|instruct|guid|requir|recommend|ask|loaded|activated|available"
    r"|installed|found)"
    r"|스킬(?:을|이|에|의|로)? ?(?:사용|이용|따라|따르|적용|불러|지침|가이드|문서|규칙|없|로드|활성"
    r"|지시|템플릿|형식|양식)|스킬(?:에서|대로)"
)
"""A sentence such as "Following the notes skill, ...", but not one about a person's skill level."""


def redactor_for(names: Sequence[str], request: str) -> Callable[[str], str]:
    """Return a function that removes sentences about using a skill, the skills' names and the arms' folders.

    What the request itself speaks of stays, since both sides may rightly speak of it.
    """
    escaped = [re.escape(name) for name in names if name]
    words = _telling_words(escaped, request)
    sentences = _telling_sentences(escaped, request)

    def redacted_line(line: str) -> str | None:
        # Cutting a sentence out of a line of JSON would break it, so each of its strings is taken by itself.
        if line.lstrip().startswith(("{", "[{")):
            return words.sub("", _JSON_STRING.sub(lambda found: f'"{redacted_text(found[1]) or ""}{found[2]}', line))
        return redacted_text(line)

    def redacted_text(line: str) -> str | None:
        if not sentences.search(line):
            return words.sub("", line)
        kept = [sentence for sentence in re.split(r"(?<=[.!?])\s+", line) if not sentences.search(sentence)]
        return words.sub("", " ".join(kept)) if kept else None

    def redact(text: str) -> str:
        lines = map(redacted_line, text.split("\n"))
        return "\n".join(line for line in lines if line is not None).strip()

    return redact


def _telling_words(names: Sequence[str], request: str) -> re.Pattern[str]:
    patterns = [_ARMS]
    for name in names:
        whole_word = rf"(?<![\w-]){name}(?![\w-])"
        if re.search(whole_word, request, re.IGNORECASE):
            continue
        # A name such as `pdf` or `review` is also a word of the work, unless it is written as `/pdf` or `$pdf`.
        patterns.append(whole_word if re.search(r"[-_]", name) else rf"(?<!\S)[/$]{name}\b")
    return re.compile("|".join(patterns), re.IGNORECASE)


def _telling_sentences(names: Sequence[str], request: str) -> re.Pattern[str]:
    # As in "the pdf skill", "loaded `pdf`" and "Using pdf, I ...".
    patterns = [
        rf"(?<![\w-]){name}\W{{1,3}}(?:skill|스킬)|\b(?:loaded|loading|invoked|activated) \W?{name}\b|^\W*using {name},"
        for name in names
    ]
    if not re.search(_ON_FILES, request):
        patterns.append(_ON_FILES)
    if not re.search(r"(?i)\bskill\b|스킬", request):
        patterns.append(_ON_SKILLS)
    # An empty pattern would match everywhere, and `(?!)` matches nowhere.
    return re.compile("|".join(patterns) or r"(?!)", re.IGNORECASE)
