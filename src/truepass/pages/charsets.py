"""Files that a browser would misread: saved in another encoding than they declare, or declaring none."""

import re
from pathlib import Path
from typing import NamedTuple

from truepass.errors import InputError
from truepass.textfile import decode_exactly

_XML_TYPES = {".svg": "image/svg+xml", ".xhtml": "application/xhtml+xml"}
_UNKNOWN_TO_BROWSERS = (b"cp949", b"ms949", b"uhc")
"""Browsers know this encoding only as `euc-kr`, and pass over its other names."""
_DECLARED = re.compile(rb"""<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,300}?encoding)\s*=[\s"']*([\w-]+)""", re.I)


class Recoded(NamedTuple):
    """What the browser is given in place of the file."""

    body: bytes
    type: str


def recoded(data: bytes, path: Path, *, is_mockup: bool) -> Recoded | None:
    """None where the browser is to read the file itself. Raises InputError for a mockup that is not text.

    A mockup is read as it was meant. A page is held to what it declares, since its visitors' browsers are.
    """
    suffix = path.suffix.lower()
    if suffix == ".mhtml" or (data.isascii() and b"\0" not in data):
        return None
    names = (found[1].lower() for found in _DECLARED.finditer(data))
    declared = next((name for name in names if name not in _UNKNOWN_TO_BROWSERS), b"utf8" * (suffix in _XML_TYPES))
    says_utf8 = declared in (b"utf-8", b"utf8")
    try:
        text, encoding = decode_exactly(data, name=str(path))
    except InputError:
        # Latin-1, Shift JIS and the like are left to the browser.
        if is_mockup and b"\0" in data[:1024]:
            raise
        return None
    is_marked = text.startswith("\ufeff")
    is_read_rightly = (
        says_utf8 or is_marked if encoding == "utf-8" else encoding == "cp949" and declared and not says_utf8
    )
    is_guessed = encoding in ("utf-8", "cp949") and not declared
    if is_read_rightly or not (is_mockup or is_guessed):
        return None
    return Recoded(text.removeprefix("\ufeff").encode(), f"{_XML_TYPES.get(suffix, 'text/html')}; charset=utf-8")
