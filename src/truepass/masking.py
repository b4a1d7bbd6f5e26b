"""Hiding tokens, keys and passwords in text that is about to be stored."""

import os
import re
from collections.abc import Mapping

_MASK = "[masked]"

_NAME = r"(?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"
_PATTERNS = (
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:[^-]|-(?!----)){1,20000}",
    r"()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"()\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}",
    r"(?i)(\b(?:bearer|authorization['\"]?: ?['\"]?(?:basic|token)) )[\w.~+/=-]{8,}",
    r"(://[^\s:/@]{0,200}:)[^\s@/]{1,200}(?=@)",
    rf"(?i)(?!(?:token|secret): (?-i:[a-z]{{2,12}} [a-z]))({_NAME}(?:_key)?['\"]?(?:=| = |: ?)['\"]?)"
    r"(?!\[masked\])[^\s'\"&,;:=][^\s'\"&,;]{5,}",
    rf"(?i)(--[\w-]{{0,20}}{_NAME} ['\"]?)[^\s'\"-][^\s'\"]{{5,}}",
)

# For each pattern, words of which a match holds one. Compiling the patterns takes a hook longer than its own work.
_NAMES = "secret token passw key credential"
_CUES = (
    "-----begin",
    "sk- k_live_ k_test_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox npm_ pypi- hf_ aiza",
    "akia asia",
    "eyj",
    "bearer authorization",
    "://",
    _NAMES,
    _NAMES,
)


def mask(text: str) -> str:
    folded = text.casefold()
    for cues, pattern in zip(_CUES, _PATTERNS, strict=True):
        if any(map(folded.__contains__, cues.split())):
            text = re.sub(pattern, rf"\1{_MASK}", text)
    return text


def without_keys(data: bytes) -> bytes:
    """Without the values of this process's API keys, which an agent can print. All else stays as it is."""
    for key in _own_keys():
        data = data.replace(key, _MASK.encode())
    return data


def _own_keys() -> list[bytes]:
    names = ("_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN", "_SECRET_ACCESS_KEY")
    values = (os.environ.get(name, "") for name in os.environ if name.endswith(names))
    return [os.fsencode(value.strip()) for value in values if len(value) > 7]


def masked(value: object) -> object:
    """Plain JSON values, with every text among them masked."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, Mapping):
        return {key: masked(item) for key, item in value.items()}
    return [masked(item) for item in value] if isinstance(value, list | tuple) else value
