"""Taking out of a run's text whatever tells which arm it belongs to."""

import re
from collections.abc import Callable, Sequence

_ARMS = r"(?:with|without|new|old|no)[_-]skill|iteration[-_]\d+"


_VERBS = (
    r"us(?:e|ed|ing)|follow(?:ed|ing)?|load(?:ed|ing)?|invok(?:e|ed|ing)|appl(?:y|ied|ying)|activat(?:e|ed|ing)"
    r"|launching"
    r"|per|with(?:out)?|according to|based on|read|have|from|in"
)


_ON_FILES = r"SKILL\.md|\.(?:claude|agents|gemini|codex)/skills"


_ON_SKILLS = (
    rf"\b(?:{_VERBS}) (?:(?:the|this|that|a|any|my|your|no) )?(?:\S+ )?skill\b(?! (?:level|set|gap|of|in|to"
    r"|development))"
    r"|\bskill(?:'s)?(?: is| was)? (?:says|instruct|guid|requir|recommend|ask|loaded|activated|available"
    r"|installed|found)"
    r"|스킬(?:을|이|에|의|로|대로)? ?(?:사용|이용|따라|따르|적용|불러|지침|가이드|문서|규칙|없|로드|활성)"
)


def veil_for(names: Sequence[str], request: str) -> Callable[[str], str]:
    """Takes out what tells of an arm: sentences about using a skill, the skill's name and the arms' folders.

    What the request itself speaks of stays, since both sides may rightly speak of it.
    """
    words = [re.escape(name) for name in names if name]
    unasked = [word for word in words if not re.search(rf"(?i)(?<![\w-]){word}(?![\w-])", request)]
    # A name such as `pdf` or `review` is also a word of the work, unless it is marked as a skill's.
    marked = [
        rf"(?<![\w-]){word}(?![\w-])" if re.search(r"[-_]", word) else rf"(?<!\S)[/$]{word}\b" for word in unasked
    ]
    telling = [
        rf"(?<![\w-]){word}\W{{1,3}}(?:skill|스킬)|\b(?:loaded|loading|invoked|activated) \W?{word}\b|^\W*using {word},"
        for word in words
    ]
    telling += [_ON_FILES] * (not re.search(_ON_FILES, request)) + [_ON_SKILLS] * (
        not re.search(r"(?i)\bskill\b|스킬", request)
    )
    names_pattern = re.compile("|".join([_ARMS, *marked]), re.IGNORECASE)
    sentences = re.compile("|".join(telling) or r"(?!)", re.IGNORECASE)

    def line_without(line: str) -> str | None:
        if line.lstrip().startswith(("{", "[{")) or not sentences.search(line):
            return names_pattern.sub("", line)
        kept = [part for part in re.split(r"(?<=[.!?])\s+", line) if not sentences.search(part)]
        return names_pattern.sub("", " ".join(kept)) if kept else None

    return lambda text: "\n".join(kept for line in text.split("\n") if (kept := line_without(line)) is not None).strip()
