"""Hiding tokens, keys and passwords in text that is about to be stored."""

import re

_MASK = "[masked]"

_NAME = r"(?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"
_PATTERNS = (
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]{1,20000}",
    r"()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"()\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}",
    r"(?i)(\b(?:bearer|authorization['\"]?: ?['\"]?(?:basic|token)) )[\w.~+/=-]{8,}",
    r"(://[^\s:/@]{0,200}:)[^\s@/]{1,200}(?=@)",
    rf"(?i)({_NAME}(?:_key)?['\"]?(?:=| = |: ?)['\"]?)(?!\[masked\])[^\s'\"&,;:=][^\s'\"&,;]{{5,}}",
    rf"(?i)(--[\w-]{{0,20}}{_NAME} ['\"]?)[^\s'\"-][^\s'\"]{{5,}}",
)


def mask(text: str) -> str:
    if re.search(r"(?i)secret|token|passw|key|credential|bearer|authorization|://|[-_.A-Z0-9][\w-]{15}", text):
        for pattern in _PATTERNS:
            text = re.sub(pattern, rf"\1{_MASK}", text)
    return text
