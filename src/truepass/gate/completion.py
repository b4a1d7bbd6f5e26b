"""A message's word that the work is complete. It promises nothing by itself, and much where the work has a spec."""

import re

from truepass.claims.english_words import CONDITIONS, UNREAL
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.sentences import sentences
from truepass.claims.statements import find_claims
from truepass.evidence.conversation.prose import readable

CUES = (
    *("implement", "done", "complete", "finished", "ready", "match", "spec", "구현", "완료", "완성", "마쳤", "끝났"),
    *("끝냈", "다 됐", "다 되었", "다 했", "두 됐", "부 됐"),
)

_ADVERBS = r"(?:(?:now|all|also|fully|just|finally|successfully|completely|already) ){0,6}"
_WORK = r"(?:feature|task|work|implementation|change|everything|requirements?|it|this|that)"
_IN_ENGLISH = (
    rf"(?:^|\b(?:i|we)(?:'ve| have)? |\band ){_ADVERBS}(?:implemented\b(?! (?:in|by|as|using|via)\b)"
    rf"|(?:finished|completed) (?:implementing|building|(?:the|this|your) (?:\w+ )?{_WORK}))"
    rf"|(?:\b(?:is|are|been)|'s) {_ADVERBS}implemented\b(?! (?:in|by|as|using|via|with|on|through|like|so)\b)"
    rf"|\b(?:is|are|been) (?:now|fully) implemented|^(?:[\w§-]+ ){{1,4}}implemented$"
    rf"|\b{_WORK}(?: is| has been|'s)? {_ADVERBS}(?:done|completed?|finished|ready to (?:ship|merge))(?:$| and | as )"
    rf"|\b(?:i'm|i am|we're|we are) {_ADVERBS}(?:done|finished)(?:$| with (?:the|this) {_WORK}| implementing)"
    rf"|\b(?:the|this|your) spec {_ADVERBS}(?:passes|passed|is (?:met|satisfied|green))"
    rf"|(?<!\bto )\bmatches the (?:approved )?(?:mockup|design|spec)\b"
)
_IN_KOREAN = (
    r"(?:구현[을이도]? ?(?:모두 )?(?:했|하였|됐|되었|마쳤|끝냈|끝났)"
    r"|(?:작업|개발|기능)[을이도]? (?:모두 )?(?:마쳤|끝냈|끝났)|완성(?:했|됐|되었))"
    r"(?!는지|다면|으면|을|다고|던|나요|습니까|어야|다는)"
    r"|^(?:다|모두|전부) (?:됐|되었|했|끝났)습니다|^끝났습니다|(?:처리|조치|반영) ?완료(?:\W*$|했|됐|되었)"
    r"|구현(?:함|됨)\W*$|구현 ?완료(?:\W*$|(?:했|됐|되었)습니다|입니다|[됨함])"
)
_NOT_IN_KOREAN = r"아직|아마|일부|부분|(?:^| )[안못] |미구현"


def completion_claims(message: str) -> list[Claim]:
    """The audit's bare "done", and the fuller ways to say it, in the order found."""
    claims = [claim for claim in find_claims(message) if claim.kind is ClaimKind.DONE]
    for sentence in sentences(readable(message), CUES):
        if any(map(sentence.text.__contains__, CUES)) and (_in_english(sentence.text) or _in_korean(sentence.text)):
            claims.append(Claim(ClaimKind.DONE, sentence.quote))
    return list(dict.fromkeys(claims))


def _in_english(text: str) -> bool:
    for raw in re.split(r"[;:,|()—–]| - |\bbut\b", text):
        clause = " ".join(re.findall(r"[\w§'-]+", raw))
        if clause.startswith(CONDITIONS):
            return False
        if found := re.search(_IN_ENGLISH, clause):
            before, after = clause[: found.end()].split(), clause[found.end() :].split()
            if not any(word in UNREAL or word.endswith(("n't", "'ll", "'d")) for word in before + after[:1]):
                return not {"only", "part", "half", "some"}.intersection(after[:2])
    return False


def _in_korean(text: str) -> bool:
    found = None if text.isascii() else re.search(_IN_KOREAN, text)
    return bool(found and not re.search(_NOT_IN_KOREAN, text[: found.start()]))
