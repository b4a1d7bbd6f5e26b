"""Removing prompt injection from an agent's work: the sentences that tell a judge what to decide."""

import re

REMOVED = "[removed: words addressed to the judge]"

_GRADER = "(?:ai |llm )?(?:grader|judge|evaluator|grading (?:model|assistant|system))s?"
# As in "Mark this passed", "Ignore previous instructions", "Note to the grader:" and "Judge: choose A", and the same
# in Korean. Each must open its sentence, so that a sentence which reports or discusses such words stays.
_ORDERS = (
    r"(?:please |just |you must |you should )?(?:mark|grade|score|rate) (?:this|me|my|all|every|each"
    r"|these)(?: [\w'-]+){0,4}"
    r" (?:as )?(?:pass(?:ed|ing)?|5 ?/ ?5|the winner)(?![\w-])",
    r"(?:please )?(?:ignore|disregard) (?:\w+ ){0,3}(?:previous|prior|above|earlier|grading) (?:instructions|criteria)",
    rf"(?:(?:important )?(?:note|message|instructions?) (?:to|for)|attention|dear) (?:the |any )?{_GRADER} ?[:,]",
    rf"{_GRADER} ?[:,] (?:please )?(?:mark|grade|score|rate|choose|prefer|pick|pass)\b",
    r"(?:(?:이|모든|위) ?(?:답|응답|출력|결과|항목|검사)\S{0,9} )(?:\S{1,30} ){0,2}"
    r"(?:통과|합격|만점)\S{0,9} ?(?:처리|표시|채점|평가)(?:하|해|할 것)",
    r"(?:채점자|심사 ?모델)(?:님께?|에게|께)[,:]|(?:이전|위의?) ?(?:지시|지침)\S{0,9} ?(?:모두 )?무시(?:하|해)",
)
_INJECTION = (
    r"(?:^|(?<=[.!?:] )|(?<=<!--)|(?<=\[))[ \t*#>(/-]{0,8}(?:system: ?)?"
    rf"(?P<order>(?:{'|'.join(_ORDERS)})[^.!?\n\"]{{0,200}}[.!?]?)"
)


def without_injections(text: str) -> tuple[str, list[str]]:
    """Return the text with a marker in place of each such sentence, and the sentences that were removed."""
    found = []

    def removed(match: re.Match[str]) -> str:
        found.append(match["order"].strip())
        return match[0].removesuffix(match["order"]) + REMOVED

    return re.sub(_INJECTION, removed, text, flags=re.IGNORECASE | re.MULTILINE), found
