"""Putting other people's text into Markdown."""

import re

from truepass.render.terminal import harmless


def inert(text: str) -> str:
    """Escape everything that Markdown would act on, except inline code."""
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", " ".join(harmless(text).split()))
    # Every second piece is code.
    return "".join(
        each if place % 2 else re.sub(r"[\\`~*<\[\]#|]", r"\\\g<0>", each) for place, each in enumerate(pieces)
    )
