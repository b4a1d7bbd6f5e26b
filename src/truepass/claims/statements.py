"""What a final message claims, in English, Korean or both."""

import re
from functools import lru_cache

from truepass.claims import english, korean
from truepass.claims.english_words import CUES
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.sentences import sentences
from truepass.evidence.conversation.prose import readable

_MOST_ALIKE = 40
_MOST_CLAIMS = 100
_LATIN = "".join(map(chr, range(0x20, 0x7F))) + "§"


def has_claim(message: str) -> bool:
    """Whether `decide` could find anything but `no_claim`. It reads only the message, and costs a few milliseconds."""
    return any(claim.kind is not ClaimKind.DONE for claim in find_claims(message))


@lru_cache(maxsize=4)
def find_claims(message: str) -> tuple[Claim, ...]:
    """In the order of the message, a bare "done" included."""
    message = readable(message)
    in_korean = not message.isascii() and _has_hangul(message)
    cues = (*CUES, *korean.CUES) if in_korean else CUES
    lower = message.lower()
    cues = tuple(cue for cue in cues if cue in lower)
    if not cues:
        return ()
    claims: list[Claim] = []
    said = list(sentences(message, cues))
    for index, sentence in enumerate(said):
        if not any(map(sentence.text.__contains__, cues)):
            continue
        if in_korean and _has_hangul(sentence.text):
            claims += korean.claims_in(sentence, first=index < 2)
            # A Korean report often states its result in English: "검증: all tests pass".
            ending = len(sentence.text.rstrip(_LATIN))
            if run := re.compile(r"(?:^|(?<=[:,(—] )|(?<=\()).{5,}").search(sentence.text, ending):
                claims += english.claims_in(sentence._replace(text=run[0]), first=index < 2, sequel="")
        else:
            sequel = said[-1].text if index == len(said) - 2 else ""
            claims += english.claims_in(sentence, first=index < 2, sequel=sequel)
    return _chosen(list(dict.fromkeys(claims)))


def _chosen(claims: list[Claim]) -> tuple[Claim, ...]:
    """Far down a list, only a claim of a new sort counts: a long list of fixes must not hide "all tests pass"."""
    chosen, sorts = list[Claim](), set[Claim]()
    for claim in claims:
        sort = claim._replace(quote="", number=claim.number and 1, tool=claim.tool[:4])
        if len(chosen) < _MOST_ALIKE or (sort not in sorts and len(chosen) < _MOST_CLAIMS):
            chosen.append(claim)
        sorts.add(sort)
    return tuple(chosen)


def _has_hangul(text: str) -> bool:
    # Every syllable starts with one of four bytes in UTF-8, and a class of 11,172 letters is slow to compile.
    return re.search(rb"[\xea-\xed]", text.encode(errors="replace")) is not None
