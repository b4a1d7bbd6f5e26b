"""Secrets that show by the name before them: `DB_PASS=…`, `"apiKey": "…"`, `--token …`, `X-Api-Key: …`."""

import re
from collections.abc import Iterator
from enum import Enum

from truepass.core.masking.names import CUES, Holds, has_cue, what_it_holds
from truepass.core.masking.values import Span, is_stand_in, is_words, looks_random

_QUOTE = r"""'"'"'|'\\''|\\*+["']|&quot;|&#x?\d\d;"""
# Where name and value are two fields, as in `name="password" value=` and in the `env` list of Kubernetes.
_VALUE_FIELD = r""",?\s{1,40}+["']?[Vv]alue["']?[=:] ?"""
_SIGN = r"(?:: ?str)? {0,20}+(?::=|=>|=(?![=~])|:(?!:)|%3D)[ \t]{0,20}+"
# From a cue to the start of the value. To find the rare cue and then look back is quicker than to try each word.
_ASSIGNMENT = (
    rf"(?ai:{'|'.join(CUES)})[\w-]{{0,40}}+()(?P<closing>{_QUOTE})?\]?"
    rf"(?P<sign>{_VALUE_FIELD}|{_SIGN}|, ?| )(?P<opening>{_QUOTE})?"
)
# An ampersand or a comma is part of a value, unless another value or command starts with it.
_UNQUOTED = r"""(?:&amp;(?![\w.-]{1,40}=)|[&,](?=[^\s&"'])(?!#?[\w.-]{1,40}[=;:])|[^\s'"`\\<>&,;|\x1b])"""
# What shows that a quote closed a string, and opened none: `"password=" + value`, `["token=", "x"]`.
_NOT_QUOTED = r"""^(?:[\s,:;)\]}>]|/>|\+(?:\s|.*\+$))|"(?:[,:}\]>]| ?/>| [\w:-]++=)|</"""
_LONGEST_NAME = 60
_LONGEST_QUOTED = 5000
_JUDGED = 200
"""How much of a value is looked at. A text of nothing but names then still takes linear time."""


class _Style(Enum):
    """How a value is given to its name. The stricter the style, the less a value must look like a secret."""

    VARIABLE = "DB_PASS=value, --password=value"
    QUOTED = 'password = "value"'
    SETTING = "password=value, and `password: value` on a line of its own"
    LOOSE = "code and prose, as in `password = value` and `the password: value`"


def find(text: str, lowered: str) -> Iterator[Span]:
    """Yield the place of each value that its name shows to be a secret. `lowered` is the text in lower case."""
    if not has_cue(lowered):
        return
    pattern, place = re.compile(_ASSIGNMENT), 0
    while found := pattern.search(text, place):
        span = _secret_after(found, text)
        if span:
            yield span
        place = span[1] if span else found.end(1)


def is_secret_entry(name: str, value: str) -> bool:
    """Whether a field of a JSON object holds a secret. Its name and its value are two separate texts."""
    if len(name) > _LONGEST_NAME or not has_cue(name.lower()):
        return False
    # The keys of our own tables can be paths and names of tests, and their values digests.
    if not name.replace("-", "_").isidentifier() or name.startswith("test"):
        return False
    holds = what_it_holds(name)
    return holds in (Holds.PASSWORD, Holds.KEY) and _is_secret(holds, value[:_JUDGED], _Style.QUOTED)


def _secret_after(found: re.Match[str], text: str) -> Span | None:
    """Return the place of the value after a match of `_ASSIGNMENT`, if that value is a secret."""
    name_start = _start_of_name(text, found.start())
    holds = _what_follows(text[name_start : found.end(1)], found, text)
    if holds in (Holds.UNKNOWN, Holds.PUBLIC):
        return None
    start = found.end()
    end = _end_of_quoted(found, text) if found["opening"] else _end_of_unquoted(found, text)
    if not end:
        return None
    value = text[start : min(end, start + _JUDGED)]
    if not _is_secret(holds, value, _style(found, text, name_start, end)):
        return None
    if end - start == _JUDGED and (rest := re.compile(f"{_UNQUOTED}++").match(text, end)):
        end = rest.end()
    return start, end


def _what_follows(name: str, found: re.Match[str], text: str) -> Holds:
    """Return what the name and the sign after it say about the value."""
    holds = what_it_holds(name)
    if holds in (Holds.UNKNOWN, Holds.PUBLIC):
        return holds
    # A bare `key:` is what any table or cache has.
    if name.lower() in ("key", "keys", "pass", "session", "signature") and found["sign"] != "=":
        return Holds.UNKNOWN
    if found["sign"].strip() in ("", ","):
        return _what_follows_a_gap(name, holds, found, text)
    return holds


def _what_follows_a_gap(name: str, holds: Holds, found: re.Match[str], text: str) -> Holds:
    """After a mere space or comma, only a flag or a variable has a value. Anything else is prose."""
    # As in `API_KEY, DB_PASSWORD`, what follows may be the next name of a list.
    if re.match(r"[A-Z][A-Z\d]*_", text[found.end() : found.end() + _JUDGED]):
        return Holds.UNKNOWN
    if name.startswith("-") and not text.startswith("-", found.end()):
        return holds
    # As in `setenv("API_KEY", "…")` and `ENV API_KEY …`.
    is_pair = found["closing"] and found["opening"] and not name.startswith("test")
    if holds is Holds.MAYBE or not (name.isupper() or is_pair):
        return Holds.UNKNOWN
    return holds if name.isupper() and found["opening"] else Holds.MAYBE


def _start_of_name(text: str, cue: int) -> int:
    start = cue
    while start > max(cue - _LONGEST_NAME, 0) and (text[start - 1].isalnum() or text[start - 1] in "_-"):
        start -= 1
    # The letter of an escaped line end is no part of the name.
    return start + 1 if text[start - 1 : start + 1] in ("\\n", "\\r", "\\t") else start


def _end_of_quoted(found: re.Match[str], text: str) -> int | None:
    start, quote = found.end(), found["opening"]
    end = text.find(quote, start, start + _LONGEST_QUOTED)
    while end > start and len(quote) == 1 and _is_escaped(text, end):
        end = text.find(quote, end + 1, start + _LONGEST_QUOTED)
    if end < 0 or "\n" in text[start:end]:
        # The closing quote was cut off.
        return _end_of_word(text, start)
    return None if re.search(_NOT_QUOTED, text[start:end].replace('\\"', "")) else end


def _is_escaped(text: str, place: int) -> bool:
    before = text[max(place - 16, 0) : place]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1


def _end_of_unquoted(found: re.Match[str], text: str) -> int | None:
    # After a quoted name it is a number or a constant of JSON, where a mask would not be valid.
    if found["closing"] and found["sign"].strip().endswith((":", ",")):
        return None
    # An empty variable, as in `TOKEN= make test`.
    if found["sign"].startswith("= "):
        return None
    return _end_of_word(text, found.end())


def _end_of_word(text: str, start: int) -> int | None:
    word = re.compile(f"{_UNQUOTED}{{1,{_JUDGED}}}+").match(text, start)
    if not word or word[0][0] in "[{()":
        return None
    return word.end() if len(word[0]) == _JUDGED else start + len(word[0].rstrip(")]}.:"))


def _style(found: re.Match[str], text: str, name_start: int, end: int) -> _Style:
    name, sign = text[name_start : found.end(1)], found["sign"]
    if (name.isupper() and sign == "=") or (name.startswith("-") and (sign == "=" or name.endswith("password"))):
        return _Style.VARIABLE
    if found["opening"]:
        return _Style.QUOTED
    if sign == "=":
        is_argument = text[end : end + 1] in (",", ")")
        return _Style.LOOSE if is_argument else _Style.SETTING
    before = text[max(name_start - 40, 0) : name_start].rpartition("\n")[2]
    is_alone = not before.strip(" \t-") and text[end : end + 1] in ("", "\n", "\r")
    return _Style.SETTING if is_alone and sign.strip() == ":" and not name.startswith("test") else _Style.LOOSE


def _is_secret(holds: Holds, value: str, style: _Style) -> bool:
    if _is_no_credential(value, style):
        return False
    if holds is Holds.MAYBE:
        return looks_random(value)
    may_be_short = holds is Holds.PASSWORD and style is not _Style.LOOSE
    if value.replace(".", "").isdigit():
        # A count of tokens is a number too.
        return len(value) >= 12 or may_be_short
    if not is_words(value):
        return len(value) >= 6 or may_be_short
    return _are_secret_words(holds, value, style)


def _is_no_credential(value: str, style: _Style) -> bool:
    """Whether the value is a placeholder, a URL, code or a sentence, whatever name stands before it."""
    if len(value) < 4 or is_stand_in(value) or re.match(r"\w+://", value):
        return True
    if style is not _Style.QUOTED and re.match(r"[A-Za-z_][\w.]*(?:[(\[]|$)", value) and _is_code(value):
        return True
    # A message, such as "Must have 8 characters".
    return " " in value and style is not _Style.VARIABLE


def _are_secret_words(holds: Holds, value: str, style: _Style) -> bool:
    """Plain words are a secret only where the style leaves little doubt, as in `DB_PASSWORD=sunshine`."""
    if style is _Style.VARIABLE:
        return holds is Holds.PASSWORD or len(value) >= 8
    if style is _Style.QUOTED:
        return holds is Holds.PASSWORD or (value.replace("-", "").isalpha() and value.islower() and len(value) >= 14)
    # A capital or an underscore makes it a type or a variable.
    return style is _Style.SETTING and holds is Holds.PASSWORD and value.islower() and "_" not in value


def _is_code(value: str) -> bool:
    """Whether the value is a call, an index or an attribute: `get_token()`, `tokens[0]`, `self.token1`."""
    if re.match(r"(?:[A-Za-z_.]{2,}\d{0,3}[a-z_.]*|[a-z][a-z\d_.]{4,})[(\[]", value):
        return True
    return "." in value and not looks_random(value) and all(part.isidentifier() for part in value.split("."))
