"""Regular expressions of JavaScript, Go and .NET, rewritten so that our engine finds what theirs would."""

import re
from enum import Enum, auto

from truepass.core.matchers import patterns
from truepass.core.messages import reworded, say

_SURROGATE_PAIR = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_TOKEN = re.compile(
    r"""\\Q.*?(?:\\E|\Z) | \\[pPxu]\{[^}]*\} | \\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w | \\k<\w+> | \\c[A-Za-z] | \\.
    | \[:\^?[a-z]+:\] | \[\^?\]? | \{\d+(?:,\d*)?\} | \(\?[a-zA-Z-]+[:)] | .""",
    re.VERBOSE | re.DOTALL,
)
_ASCII_RANGES = {
    "w": "A-Za-z0-9_",
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    # Without the four letters that match an ASCII one when case is ignored.
    "W": r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
}
_GO_RANGES = {
    r"\s": r"\t\n\f\r ",
    r"\S": r"\S\v\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000",
    "[:alpha:]": "A-Za-z",
    "[:alnum:]": "A-Za-z0-9",
    "[:word:]": "A-Za-z0-9_",
    "[:upper:]": "A-Z",
    "[:lower:]": "a-z",
    "[:digit:]": "0-9",
}
_JAVASCRIPT_ESCAPES = "bBdDwWsSfnrtvxuk"


class RegexDialect(Enum):
    JAVASCRIPT = auto()
    GO = auto()
    DOTNET = auto()


def translated(pattern: str, dialect: RegexDialect, flags: str = "") -> str:
    """Return the pattern with its flags inside. Raises ValueError if it has no equal here.

    In all three, `^` and `$` mean the whole text unless a flag says otherwise. In JavaScript and Go, `\\w` and `\\b`
    know only ASCII, so `\\bJSON\\b` is found in "JSON을".
    """
    if re.search(r"\\u[dD][89a-fA-F]", re.sub(_SURROGATE_PAIR, "", pattern)):
        raise ValueError(say("suite_errors.format.surrogate"))
    if unknown := set(flags) - set("dgimsuy"):
        raise ValueError(say("suite_errors.format.flag", flag=min(unknown)))
    by_line = "m" in flags or bool(re.search(r"\(\?[a-zA-Z]*m", pattern))
    pieces: list[str] = []
    in_class, at = False, 0
    while found := _TOKEN.match(pattern, at):
        token = _usable_part(found[0], dialect, flags, in_class=in_class)
        at += len(token)
        if dialect is RegexDialect.GO and token in _GO_RANGES:
            pieces.append(_GO_RANGES[token] if in_class else f"[{_GO_RANGES[token]}]")
        elif token[0] == "\\":
            pieces.append(_escape(token, dialect, in_class=in_class))
        elif in_class:
            if token == "[" and pieces[-1] == "-" and dialect is RegexDialect.DOTNET:
                raise ValueError(say("suite_errors.format.subtraction"))
            pieces.append(r"\[" if token == "[" else token)
            in_class = token != "]"
        else:
            pieces.append(_outside_class(token, dialect, by_line=by_line))
            in_class = token[0] == "[" and not (dialect is RegexDialect.JAVASCRIPT and token[-1] == "]")
    if re.search(r"\(\?[a-z]*x", pattern):
        # A comment would run on over the closing bracket.
        pieces.append("\n")
    on = "".join(flag for flag in "ims" if flag in flags)
    start = r"\A" if "y" in flags else ""
    result = f"{start}(?{on}{'' if 'm' in on else '-m'}:{''.join(pieces)})"
    if fault := patterns.fault_in(result):
        raise ValueError(reworded(fault, lambda text: re.sub(r" at position.*", "", text)))
    return result


def _usable_part(token: str, dialect: RegexDialect, flags: str, *, in_class: bool) -> str:
    """Return the start of a token where the whole has no meaning in this dialect or in this place."""
    if token.startswith("[:"):
        return token if in_class and dialect is RegexDialect.GO else "["
    if token.startswith(r"\Q") and dialect is not RegexDialect.GO:
        return token[:2]
    if token[0] == "\\" and token.endswith("}") and dialect is RegexDialect.JAVASCRIPT and "u" not in flags:
        return token[:2]
    return token[0] if in_class and token[0] != "\\" else token


def _outside_class(token: str, dialect: RegexDialect, *, by_line: bool) -> str:
    if token == "{":
        # Our engine would take `{e}` or `{,2}` for a quantifier.
        return r"\{"
    if token == "$" and not by_line and dialect is not RegexDialect.DOTNET:
        return r"\Z"
    if token in ("[]", "[^]") and dialect is RegexDialect.JAVASCRIPT:
        return "(?!)" if token == "[]" else r"[\s\S]"
    if token.startswith("(?"):
        # Go's flag for lazy repeats and .NET's for named groups change what is captured, and not what is found.
        kept = re.sub("[Un]", "", token).replace("-)", ")").replace("-:", ":")
        return "" if kept == "(?)" else kept
    return token


def _escape(token: str, dialect: RegexDialect, *, in_class: bool) -> str:
    if len(token) > 2:
        return _long_escape(token)
    letter = token[1:]
    if dialect is RegexDialect.JAVASCRIPT and re.fullmatch("[A-Za-z]", letter) and letter not in _JAVASCRIPT_ESCAPES:
        return letter
    if dialect is not RegexDialect.DOTNET and letter in ("w", "W", "d", "D", "b", "B"):
        return _ASCII_RANGES.get(letter, token) if in_class else f"(?a:{token})"
    return {"z": r"\Z", "Z": r"(?=\n?\Z)", "e": r"\x1b"}.get(letter, token)


def _long_escape(token: str) -> str:
    kind, rest = token[1], token[2:]
    if kind == "Q":
        return re.escape(rest.removesuffix(r"\E"))
    if kind == "k":
        return rf"\g{rest}"
    if kind == "c":
        return rf"\x{ord(rest) % 32:02x}"
    if kind in "xu" and rest[0] == "{":
        return rf"\U{int(rest[1:-1], 16):08x}"
    if kind == "u":
        return bytes.fromhex(rest.replace(r"\u", "")).decode("utf-16-be")
    return token
