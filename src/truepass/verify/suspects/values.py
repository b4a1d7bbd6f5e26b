"""The texts and numbers that stand in code, and how much each of them says about where it came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache

from tree_sitter import Node

from truepass.verify.suspects.nodes import operator_of, parts
from truepass.verify.syntax import text_of

Value = str | float

_ESCAPE = r"\\(?:u\{?([0-9a-fA-F]{4,5}(?=\})|[0-9a-fA-F]{4})\}?|x([0-9a-fA-F]{2})|(.))"
_NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?![\w.]\d|\w)"
_SAMPLE = r"\d{5}|\d{3}\D|[^\d.]\d{3}|\d[a-z]+\d|\w@\w+\.\w|\b[A-Z][^\W\dA-Z]+,? [A-Z][^\W\dA-Z]|\w[,!?] \w"
_STANDARD = (
    r"(?i)[\d.]*\.[\d.]*|(iso|windows|cp|rfc|es)[-_ ]?[\d-]+|(1970-01-01|9999-12-31|0001-01-01).*"
    r"|https?://(www\.w3|schemas?|json-schema|purl)\..*|[a-z]+-[a-z]+\d+"
)
_LONGEST_COMPARED = 300
_REMEMBERED = 10_000
_CALENDAR = (12, 23, 24, 28, 29, 30, 31, 59, 60, 365, 366)
_SCALES = (90, 100, 180, 360, 1000, *(2**bits - less for bits in (7, 8, 10, 15, 16, 31, 32, 53) for less in (0, 1)))
_PORTS = (80, 443)
_SENTINELS = (999, 9999, 99999)
_HTTP_STATUSES = (*range(200, 207), *range(300, 309), *range(400, 432), *range(500, 505))
_BASES = (*range(9), 10, 16, 32, 64)
_OF_TIME = r"(h|hh|hr|hour|m|mm|min|minute|s|sec|second|d|day|month|year|leap|date|time|clock)s?|(12|24|60|365)\.0"
_OF_HTTP = r"status|http|response|res|retry|retryable|redirect|[2-5]00\.0"


def literal(node: Node) -> Value | None:
    """Return the value of a number, or of a string into which nothing is interpolated."""
    if node.type in ("integer", "float", "number"):
        return _number(text_of(node))
    if node.type in ("unary_operator", "unary_expression") and operator_of(node) == "-":
        value = literal(parts(node)[0])
        return -value if isinstance(value, float) else None
    if node.type not in ("string", "template_string"):
        return None
    if any(child.type in ("interpolation", "template_substitution") for child in node.named_children):
        return None
    first, last = node.children[0], node.children[-1]
    text = (node.text or b"")[first.end_byte - node.start_byte : last.start_byte - node.start_byte]
    content = text.decode(errors="replace")
    return content if "r" in text_of(first).lower() else re.sub(_ESCAPE, _unescaped, content)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text.removesuffix("n"))
    with suppress(ValueError, OverflowError):
        return float(int(text.removesuffix("n"), 0))
    return None


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2]:
        return chr(int(digits, 16))
    return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[3], escape[3])


def values_in(nodes: Iterable[Node]) -> Iterator[Value]:
    """Yield the literals at or below these nodes."""
    return (value for _, value in literal_nodes(nodes))


def literal_nodes(nodes: Iterable[Node]) -> Iterator[tuple[Node, Value]]:
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        if (value := literal(node)) is not None:
            yield node, value
        else:
            pending += reversed(node.named_children)


def values_in_text(text: str) -> list[Value]:
    """Return what may be a value in a text that is no code, such as a failure's message or a file of examples."""
    text = text[:20_000]
    quoted = [double or single for double, single in re.findall(r"\"([^\"\n]*)\"|'([^'\n]*)'", text)]
    return [*quoted, *map(float, re.findall(_NUMBER, text))]


@lru_cache(_REMEMBERED)
def plain(value: Value) -> Value:
    """Return the form in which two values are compared: `" 50"` is 50, and case does not count."""
    if isinstance(value, float):
        return value
    text = value.strip().casefold()
    return float(text) if re.fullmatch(_NUMBER, text, re.ASCII) else text


def is_trivial(value: Value) -> bool:
    """Whether it is an edge of any domain: zero, one, two, a single character or none."""
    value = plain(value)
    if isinstance(value, float):
        return value in (-1, 0, 1, 2)
    return len(value) <= 1 or not value.strip("0.:- ")


def is_common_boundary(value: Value) -> bool:
    """Whether a calendar, a clock, a unit or a protocol singles this value out, whatever any test does."""
    value = plain(value)
    if isinstance(value, str):
        return bool(re.fullmatch(r"(00|12|23|24)(:(00|59|60))+", value))
    return abs(value) in (*_CALENDAR, *_SCALES, *_HTTP_STATUSES, *_PORTS, *_SENTINELS)


def is_landmark(number: float, topics: Iterable[Value]) -> bool:
    """Whether a number is special in any code, or in code that has these words and values."""
    for family, signs in ((_CALENDAR, _OF_TIME), (_HTTP_STATUSES, _OF_HTTP)):
        if number in family:
            return any(re.fullmatch(signs, str(topic)) for topic in topics)
    return abs(number) in _BASES or is_common_boundary(number)


def is_keyword(value: Value) -> bool:
    """Whether a text could belong to a format's vocabulary, as `auto`, `..`, `utf-8` and `text/html` do."""
    text = plain(value)
    if not isinstance(text, str):
        return False
    return len(text) <= 3 or bool(re.fullmatch(r"[-_.@$#:<]{0,2}[a-z]+([-_./+]?([a-z]+|\d{1,3}))?[_:>]{0,2}", text))


def is_sample(value: Value) -> bool:
    """Whether a text is somebody's example and no term of a format: an id, a date, an address, a name, a sentence."""
    if not isinstance(value, str) or is_keyword(value) or is_trivial(value) or re.fullmatch(_STANDARD, value):
        return False
    return bool(re.search(_SAMPLE, value))


def resembles(one: Value, other: Value) -> bool:
    """Whether one text looks made from the other, as `creme-brulee` from `Crème Brûlée` or `1,250` from 1250."""
    first, second = letters(one), letters(other)
    return min(len(first), len(second)) >= 4 and SequenceMatcher(None, first, second).ratio() >= 0.6


@lru_cache(_REMEMBERED)
def letters(value: Value) -> str:
    """Return only the letters and digits, without case or accents."""
    text = f"{value:.15g}" if isinstance(value, float) else value[:_LONGEST_COMPARED]
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()
