"""Prompts and messages as the rules read them: in one spelling, and of a size on which patterns are quick."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from truepass.agents.trace import composed

LONGEST_SENTENCE = 2000

_LONGEST_MESSAGE = 200_000
_LONGEST_RUN = 200
# A very long word, such as encoded data, or a very long run of blanks.
_RUN = rf"(?<!\S)\S{{{_LONGEST_RUN + 1},}}|(?<![ \t])[ \t]{{{_LONGEST_RUN + 1},}}"


@lru_cache(maxsize=4)
def readable(message: str) -> str:
    """Return the text with composed Hangul and plain apostrophes. If too long, it loses its code, then its middle."""
    text = composed(message).replace("’", "'")
    if len(text) > _LONGEST_MESSAGE:
        text = without_middle("\n".join(prose_lines(text)), _LONGEST_MESSAGE, joint="\n\n")
    return re.sub(_RUN, lambda run: without_middle(run[0], _LONGEST_RUN), text) if len(text) > _LONGEST_RUN else text


def prose_lines(message: str) -> Iterator[str]:
    """Yield the lines that are neither empty nor fenced as code, without their indentation."""
    fence = ""
    for line in filter(None, map(str.strip, message.splitlines())):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif line.startswith(("```", "~~~")) and line.count("```") < 2:
            fence = line[:3]
        else:
            yield line


def mentions(text: str, cues: Iterable[str]) -> bool:
    """Whether the text holds one of the cues, also as a part of a word. It is far cheaper than compiling a pattern."""
    return any(map(text.__contains__, cues))


def without_middle(text: str, most: int, *, joint: str = "") -> str:
    """Cut a text to `most` characters. A result stands at the start or at the end, so it is the middle that goes."""
    half = (most - len(joint)) // 2
    return text if len(text) <= most else f"{text[:half]}{joint}{text[-half:]}"
