"""Putting the recorded reason for a failed run, or for a judge's failure, back into the user's language.

Such a reason is stored and passed on as English text: other tools read a workspace, a judge is sent it to mend its
reply, and it is often an agent's own words. Where it came from a phrase of ours, that phrase is found again here.
"""

import re
from functools import cache

from truepass.core.messages import Message, message_of, phrases, say

_TABLES = ("run_faults.agent", "run_faults.judge", "skill_errors.stored", "errors.file", "errors.data")
_DEEPEST = 4
"""How many phrases may be nested in each other."""


def recognised(text: str, depth: int = _DEEPEST) -> Message:
    """Return a message whose English is this text. Words that are no phrase of ours stay as they are."""
    if not text or not depth:
        return message_of(text)
    first, _, rest = text.partition("; ")
    if rest and _is_ours(first) and _is_ours(rest):
        return say("errors.both", first=recognised(first, depth), second=recognised(rest, depth - 1))
    for key, pattern in _patterns():
        if found := pattern.fullmatch(text):
            return say(key, **{name: recognised(value, depth - 1) for name, value in found.groupdict().items()})
    return message_of(text)


def _is_ours(text: str) -> bool:
    return any(pattern.fullmatch(text) for _key, pattern in _patterns())


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Return each phrase's key with a pattern for its English text, the most particular first."""
    english: dict[str, str] = {}
    for table in _TABLES:
        topic, name = table.split(".")
        english |= {f"{table}.{key}": phrase for key, phrase in phrases(topic, "en")[name].items()}
    # A field with a format, such as `{count:,}`, is left as literal text, so its phrase is never found.
    return [
        (key, re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(english[key])), re.DOTALL))
        for key in sorted(english, key=lambda key: -len(re.sub(r"{\w+}", "", english[key])))
    ]
