"""The root cause that a message names, for remembering it. Nothing is decided by it."""

import re

_CUES = (
    r"root cause|\bcause\b\W*(?:was|is|:|$)|원인",
    r"\b(?:problem|issue|bug|culprit|reason) (?:was|is)\b|caused by|due to|turn(?:s|ed) out|때문|탓",
    r"\bbecause\b|\b(?:was|were)(?: not|n't| never| missing| using| being)|[아어해]서 ",
)
_LONGEST_MESSAGE = 6000


def named_cause(message: str) -> str:
    """One sentence; empty where the message gives none."""
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", message[:_LONGEST_MESSAGE]).replace("**", "")
    sentences = [each for part in re.split(r"(?<=[.!?])\s+|\n", prose) if (each := part.strip("#-* \t"))]
    for cue in _CUES:
        for place, sentence in enumerate(sentences):
            if re.search(cue, sentence.lower()) and not re.search(r"(?i)unverified|미검증|\?$", sentence):
                bare = re.sub(
                    r"(?i)^(?:the )?(?:(?:root )?cause|(?:근본 ?)?원인)(?:\s*:|\s+(?:was|is)\b|은|$)\s*", "", sentence
                )
                return bare or "".join(sentences[place + 1 : place + 2])
    return ""
