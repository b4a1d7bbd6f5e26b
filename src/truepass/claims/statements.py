"""What a final message claims, in English, Korean or both."""

import re
from collections.abc import Iterator
from functools import lru_cache

from truepass.claims.english_words import CUES
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.sentences import Sentence, sentences
from truepass.evidence.conversation.prose import mentions, readable

_MOST_ALIKE = 40
_MOST_CLAIMS = 100
_OPENING_SENTENCES = 2
_LATIN = "".join(map(chr, range(0x20, 0x7F))) + "§"


def has_claim(message: str) -> bool:
    """Whether `decide` could find anything but `no_claim`. It reads only the message."""
    return any(claim.kind is not ClaimKind.DONE for claim in find_claims(message))


@lru_cache(maxsize=4)
def find_claims(message: str) -> tuple[Claim, ...]:
    """Return the claims in the order of the message, a bare "done" included."""
    message = readable(message)
    in_korean = _has_hangul(message)
    cues = CUES
    if in_korean:
        from truepass.claims import korean

        cues += korean.CUES
    lower = message.lower()
    cues = tuple(cue for cue in cues if cue in lower)
    if not cues:
        return ()
    # The hook runs at every stop, and loads a language's rules only for a message that needs them.
    from truepass.claims import english

    claims: list[Claim] = []
    said = list(sentences(message, cues))
    for index, sentence in enumerate(said):
        if not mentions(sentence.text, cues):
            continue
        first = index < _OPENING_SENTENCES
        if in_korean and _has_hangul(sentence.text):
            claims += _claims_in_korean(sentence, first=first)
        else:
            sequel = said[-1].text if index == len(said) - 2 else ""
            claims += english.claims_in(sentence, first=first, sequel=sequel)
    return _chosen(list(dict.fromkeys(claims)))


def _claims_in_korean(sentence: Sentence, *, first: bool) -> Iterator[Claim]:
    from truepass.claims import english, korean

    yield from korean.claims_in(sentence, first=first)
    # A Korean report often states its result in English: "검증: all tests pass".
    after_hangul = len(sentence.text.rstrip(_LATIN))
    if ending := re.compile(r"(?:^|(?<=[:,(—] )|(?<=\()).{5,}").search(sentence.text, after_hangul):
        yield from english.claims_in(sentence._replace(text=ending[0]), first=first, sequel="")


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
    return not text.isascii() and any(byte in text.encode(errors="replace") for byte in b"\xea\xeb\xec\xed")
