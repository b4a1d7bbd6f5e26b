"""The root cause that a message names, which the gate stores with a claim of a fix. No ruling depends on it."""

import re

from truepass.evidence.conversation.prose import mentions

# Ways to name a cause, the surest first: each pattern, with the cues of which a match holds one.
_WAYS = {
    r"root cause|\bcause\b\W*(?:was|is|:|$)|원인": ("cause", "원인"),
    r"\b(?:problem|issue|bug|culprit|reason) (?:was|is)\b|caused by|due to|turn(?:s|ed) out|때문|탓": (
        *(" was", " is", "caused by", "due to", " out", "때문", "탓"),
    ),
    r"\bbecause\b|\b(?:was|were)(?: not|n't| never| missing| using| being)|[아어해]서 ": (
        "because",
        "was",
        "were",
        "서 ",
    ),
}
_UNSURE = r"(?i)unverified|미검증|\?$"
_LABEL = r"(?i)^(?:the )?(?:(?:root )?cause|(?:근본 ?)?원인)(?:\s*:|\s+(?:was|is)\b|은|$)\s*"
_LONGEST_MESSAGE = 6000


def named_cause(message: str) -> str:
    """Return the sentence that names the cause, without a label like "Root cause:". It is empty if there is none."""
    text = message[:_LONGEST_MESSAGE]
    for pattern, cues in _WAYS.items():
        if not mentions(text.replace("**", "").lower(), cues):
            continue
        sentences = _sentences(text)
        for place, sentence in enumerate(sentences):
            if re.search(pattern, sentence.lower()) and not re.search(_UNSURE, sentence):
                # Where the label is a heading, the cause is in the next sentence.
                return re.sub(_LABEL, "", sentence) or "".join(sentences[place + 1 : place + 2])
    return ""


def _sentences(text: str) -> list[str]:
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", text).replace("**", "")
    return [sentence for part in re.split(r"(?<=[.!?])\s+|\n", prose) if (sentence := part.strip("#-* \t"))]
