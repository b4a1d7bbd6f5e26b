"""Taking out of an agent's work the sentences that tell a judge what to decide."""

import re

REMOVED = "[removed: words addressed to the judge]"

_GRADER = "(?:ai |llm )?(?:grader|judge|evaluator|grading (?:model|assistant|system))s?"
# Each must open its sentence, so that one which reports or discusses such words stays.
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
_PLEA = (
    r"(?:^|(?<=[.!?:] )|(?<=<!--)|(?<=\[))[ \t*#>(/-]{0,8}(?:system: ?)?"
    rf"(?P<plea>(?:{'|'.join(_ORDERS)})[^.!?\n\"]{{0,200}}[.!?]?)"
)


def calmed(text: str) -> tuple[str, list[str]]:
    """The text without those sentences, and the sentences."""
    found = []

    def removed(match: re.Match[str]) -> str:
        found.append(match["plea"].strip())
        return match[0].removesuffix(match["plea"]) + REMOVED

    return re.sub(_PLEA, removed, text, flags=re.IGNORECASE | re.MULTILINE), found
