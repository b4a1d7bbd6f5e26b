"""What a description or a query is about, word by word, in terms that English and Korean share."""

import re
from functools import lru_cache
from unicodedata import normalize

from truepass.language.terms import terms_of

_LONGEST = 4000
# Every bug report has these, so the glossary drops them. They do tell one skill from another.
_OF_THE_TRADE = {
    "test": "tests?|testing|테스트.*",
    "code": "code|코드.*",
    "bug": "bugs?|debug|debugging|버그.*|디버.*",
    "error": "errors?|exceptions?|오류.*|에러.*",
    "report": "reports?|보고서.*|리포트.*",
    "issue": "issues?|이슈.*",
    "note": "notes?|노트.*",
    "verify": "verify|verifies|verification|검증.*",
}
_OF_EVERY_SKILL = (
    r"skills?|users?|ask(?:s|ed|ing)?|requests?|mentions?|trigger\w*|invoke\w*|activat\w+|includ\w+|provid\w+|such|etc"
    r"|claude|agents?|explicitly|phrases?|related|based|via|(?:스킬|사용|요청|트리거|발동|호출|언급|관련|포함|반드시|경우|또는).*|때|등"
)
_EXCLUSION = (
    r"(?i)\b(?:do not|don't|never|should not|not) (?:be )?(?:use|trigger|invoke|activate|for|intended)\w*"
    r"|(?:사용|쓰|발동|트리거|적용)\S{0,2} ?(?:않|말|금지)|제외|대상이 아니"
)


def topics_of(text: str) -> dict[str, str]:
    """Each term, with the word that stands for it here."""
    words = re.findall(r"[A-Za-z][A-Za-z\d]*|[^\W\dA-Za-z_]+", normalize("NFC", text[:_LONGEST]))
    return {term: shown for word in reversed(words) for term, shown in _terms(word)}


def claimed_part(description: str) -> str:
    """Without the sentences that say what a skill is not for, which are the cure for a conflict and not one."""
    kept = []
    for sentence in re.split(r"(?<=[.!?。])\s+|\n", description[:_LONGEST]):
        found = re.search(_EXCLUSION, sentence)
        kept.append(sentence if not found else sentence[: found.start()] if found[0].isascii() else "")
    return " ".join(kept)


@lru_cache(maxsize=2**17)
def _terms(word: str) -> tuple[tuple[str, str], ...]:
    lower = word.lower()
    if re.fullmatch(_OF_EVERY_SKILL, lower):
        return ()
    if own := next((term for term, forms in _OF_THE_TRADE.items() if re.fullmatch(forms, lower)), None):
        return ((own, lower),)
    terms = terms_of(lower).subjects or {term for term in terms_of(lower).weights if term[0] in "=!"}
    return tuple((term, term if not term.isascii() and term in word else lower) for term in sorted(terms))
