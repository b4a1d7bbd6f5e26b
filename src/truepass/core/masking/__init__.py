"""The one masker, which everything passes before it is stored, sent or reported. The entry point is `mask`.

A secret is found by its value (`sources`, `search`) or by what surrounds it (`shapes`, `assignments`). Masking replaces
the secret alone, never a quote or a line end, so JSON and XML stay valid. Masking twice changes nothing.

The patterns are our own, since the maintained sets are made to scan repositories. detect-secrets adds 8 MB and takes
0.2 s to load its rules, twice the time of a whole stop; Gitleaks and TruffleHog are programs of their own. None looks
for a known value that is escaped or cut.
"""

import codecs
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from truepass.core.masking import assignments, shapes
from truepass.core.masking.sources import add_project, add_variables, known_secrets
from truepass.core.masking.values import MASK, Span

__all__ = [
    "MASK",
    "Verbatim",
    "add_project",
    "add_variables",
    "holds_secret",
    "mask",
    "mask_file",
    "mask_known",
    "masked",
    "masked_end",
    "masked_start",
    "unmasked",
]

Value = TypeVar("Value")

_SHORTEST_SECRET_WORD = 12
_MARGIN = 8000
"""How far beyond a cut a secret may reach, together with what gives it away. The longest are private keys."""


class Verbatim(str):
    """Text that `masked` leaves alone, such as a picture in base64."""


def mask(text: str) -> str:
    """Return the text with `[masked]` in the place of each secret."""
    # Most texts of a record are keys and single words.
    if len(text) < _SHORTEST_SECRET_WORD and text.isalpha() and text.islower():
        return text
    lowered = text.lower()
    spans = [*known_secrets().find(text), *shapes.find(text, lowered), *assignments.find(text, lowered)]
    return _replaced(text, spans)


def mask_known(text: str) -> str:
    """Mask only the values of this user's variables and `.env` files. It is for text that must still work."""
    return _replaced(text, known_secrets().find(text))


def masked_start(text: str, length: int) -> str:
    """Return at most the first `length` characters, masked.

    Masking comes before the cut, which could otherwise part a secret from the name that gives it away.
    """
    return mask(text[: length + _MARGIN])[:length]


def masked_end(text: str, length: int) -> str:
    """Like `masked_start`, for the last characters."""
    return mask(text[-length - _MARGIN :])[-length:]


def mask_file(data: bytes, by: Callable[[str], str] = mask) -> bytes:
    """Mask a text file in its own encoding. Any other file is returned as it is, since a change would break it."""
    encoding, errors = "utf-8", "surrogateescape"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and len(data) % 2 == 0:
        encoding, errors = "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be", "surrogatepass"
    text = data.decode(encoding, errors)
    # A PDF can be all ASCII, but it finds its parts by their offsets.
    if "\0" in text or text.startswith("%PDF-"):
        return data
    return by(text).encode(encoding, errors)


def holds_secret(data: bytes) -> bool:
    """Whether one of this user's own secrets stands in the bytes, whatever their format."""
    return any(known_secrets().find(data.decode(errors="surrogateescape")))


def masked(value: Value, by: Callable[[str], str] = mask) -> Value:
    """Return the value with each text and file in it masked, through mappings, lists, tuples and named tuples."""
    texts: dict[str, str] = {}

    def mask_item(item: Any) -> Any:
        # The exact type, so that members of enums and `Verbatim` stay what they are.
        if type(item) is str:
            if item not in texts:
                texts[item] = by(item)
            return texts[item]
        if isinstance(item, bytes):
            return mask_file(item, by)
        if isinstance(item, Mapping):
            return {mask_item(key): mask_entry(key, each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return getattr(item, "_make", type(item))(map(mask_item, item))
        return item

    def mask_entry(key: object, item: object) -> object:
        if by is mask and isinstance(key, str) and type(item) is str and assignments.is_secret_entry(key, item):
            return MASK
        return mask_item(item)

    result: Value = mask_item(value)
    return result


def unmasked(stored: Iterable[str], among: Collection[str]) -> list[str]:
    """Return the real name `among` these for each stored, masked name, such as that of a test.

    A stored name that matches none is returned as it is.
    """
    names = []
    for name in stored:
        matches = [real for real in among if mask(real) == name] if MASK in name else []
        names += matches or [name]
    return names


def _replaced(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    place = 0
    for start, end in sorted(spans):
        # A span that overlaps or touches the one before it needs no mask of its own.
        if start > place or not pieces:
            pieces += [text[place:start], MASK]
        # Line ends stay, so that the lines of a report can be masked together and then told apart again.
        pieces.append(f"\n{MASK}" * text.count("\n", max(start, place), end))
        place = max(place, end)
    return "".join([*pieces, text[place:]])
