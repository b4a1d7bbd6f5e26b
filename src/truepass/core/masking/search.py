"""Finding known secrets in a text: whole, escaped, or cut short by whoever printed them."""

import json
import re
from collections.abc import Iterable, Iterator

from truepass.core.masking.values import Span, is_words

# The text is sampled: _PROBE characters at every _STRIDE. Any piece of _SHORTEST_PIECE characters holds one sample.
_PROBE, _STRIDE = 5, 4
_SHORTEST_PIECE = _PROBE + _STRIDE - 1
_MOST_PLACES = 8
"""How many places are kept for one probe. A secret that repeats itself must not make the search quadratic."""
_CUT_BEFORE = ("...", "…", "chars]")
_CUT_AFTER = r"\.\.\.|…|\[\d+ chars\]"
# A secret may hold a word or a year, as `production-2024-x7Kq` does. Those are no secret elsewhere.
_ORDINARY = r"(?:(?:[A-Z]?[a-z]{2,15}+|[A-Z]{2,15}+|\d++)(?:[\W_]++|$|(?<=[a-z])(?=[A-Z])))*+"
_UNRESERVED = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~")


class Secrets:
    """An index of known secrets. The time of a search grows with the text, and hardly with their number."""

    def __init__(self, values: Iterable[str]) -> None:
        self._whole: set[str] = set()
        """The secrets that are too short, or too much like words, to be recognised by a piece."""
        self._places: dict[str, list[tuple[str, int]]] = {}
        """For each probe, the secrets that contain it and its offset in them."""
        for value in sorted(values):
            if len(value) < _SHORTEST_PIECE or is_words(value):
                self._whole |= _spellings(value)
                continue
            for spelling in sorted(_spellings(value)):
                for offset in range(len(spelling) - _PROBE + 1):
                    self._places.setdefault(spelling[offset : offset + _PROBE], []).append((spelling, offset))
        for probe, places in self._places.items():
            if len(places) > _MOST_PLACES:
                self._places[probe] = _first_of_each_secret(places)

    def find(self, text: str) -> Iterator[Span]:
        for secret in self._whole:
            yield from _whole_words(secret, text)
        if not self._places:
            return
        places, reached = self._places, 0
        hits = [at for at in range(0, len(text) - _PROBE + 1, _STRIDE) if text[at : at + _PROBE] in places]
        for at in hits:
            if at + _PROBE <= reached:
                continue
            for secret, offset in places[text[at : at + _PROBE]]:
                if span := _piece_around(text, at, secret, offset):
                    reached = max(reached, span[1])
                    yield span


def _first_of_each_secret(places: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Keep the first places in each secret, which are enough to find it whole wherever the samples fall."""
    counts: dict[str, int] = {}
    kept = []
    for secret, offset in places:
        counts[secret] = counts.get(secret, 0) + 1
        if counts[secret] <= _MOST_PLACES:
            kept.append((secret, offset))
    return kept


def _spellings(value: str) -> set[str]:
    """Return the value as it stands in JSON, nested JSON, a `repr`, XML, HTML, a URL and a shell's quotes."""
    if value.isascii() and value.replace("-", "").replace("_", "").isalnum():
        return {value}
    in_json = json.dumps(value)[1:-1]
    in_xml = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    data = value.encode(errors="replace")
    in_url = "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in data)
    return {
        value,
        in_json,
        in_json.replace("/", "\\/"),
        in_json.replace("&", "\\u0026").replace("<", "\\u003c").replace(">", "\\u003e"),
        json.dumps(in_json)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        ascii(value)[1:-1],
        repr(data)[2:-1],
        in_xml,
        in_xml.replace('"', "&quot;"),
        in_xml.replace('"', "&quot;").replace("'", "&#x27;"),
        in_xml.replace('"', "&quot;").replace("'", "&apos;"),
        in_xml.replace('"', "&#34;").replace("'", "&#39;"),
        in_url,
        in_url.replace("%20", "+"),
        in_url.replace("%2F", "/"),
        value.replace("'", "'\"'\"'"),
        value.replace("'", "'\\''"),
    }


def _whole_words(secret: str, text: str) -> Iterator[Span]:
    """Find the secret in the text. One made of words is left alone inside a longer name, such as a test's."""
    start = text.find(secret)
    while start >= 0:
        end = start + len(secret)
        before, after = text[max(start - 2, 0) : start], text[end : end + 1]
        is_inside = after == "_" or before.endswith("_") or (after.isascii() and after.isalpha())
        if not (is_inside and is_words(secret)):
            yield start, end
        start = text.find(secret, end)


def _piece_around(text: str, at: int, secret: str, offset: int) -> Span | None:
    """Return the span that the text shares with a secret around a probe, if that gives the secret away.

    The probe stands at `at` in the text and at `offset` in the secret.
    """
    origin = at - offset
    if origin >= 0 and text.startswith(secret, origin):
        return origin, origin + len(secret)
    start, end = at, at + _PROBE
    while start > max(origin, 0) and text[start - 1] == secret[start - 1 - origin]:
        start -= 1
    while end < min(origin + len(secret), len(text)) and text[end] == secret[end - origin]:
        end += 1
    if end - start < _SHORTEST_PIECE:
        return None
    is_cut = text.endswith(_CUT_BEFORE, 0, start) or re.compile(_CUT_AFTER).match(text, end)
    start, end = _trimmed(text, start, end)
    if start < end and (is_cut or not re.fullmatch(_ORDINARY, text[start:end])):
        return start, end
    return None


def _trimmed(text: str, start: int, end: int) -> Span:
    """Narrow a span to letters and digits at both ends. A quote or half an escape there may be the text's own."""
    while start < end and (not text[start].isalnum() or text[start - 1 : start] == "\\"):
        start += 1
    while start < end and not text[end - 1].isalnum():
        end -= 1
    return start, end
