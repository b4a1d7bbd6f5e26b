"""Files that a browser would misread: saved in another encoding than they declare, or declaring none."""

import re
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.textfile import decode_exactly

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
    try:
        text, encoding = decode_exactly(data, name=str(path))
    except InputError:
        # Latin-1, Shift JIS and the like are left to the browser.
        if is_mockup and b"\0" in data[:1024]:
            raise
        return None
    declared = _declared(data, suffix)
    if _is_read_rightly(encoding, declared, has_mark=text.startswith("\ufeff")):
        return None
    is_left_to_the_browser = not declared and encoding in ("utf-8", "cp949")
    if not is_mockup and not is_left_to_the_browser:
        return None
    return Recoded(text.removeprefix("\ufeff").encode(), f"{_XML_TYPES.get(suffix, 'text/html')}; charset=utf-8")


def _declared(data: bytes, suffix: str) -> bytes:
    """The encoding that a browser takes the file to declare, or nothing. XML is UTF-8 unless it says otherwise."""
    for found in _DECLARED.finditer(data):
        if found[1].lower() not in _UNKNOWN_TO_BROWSERS:
            return found[1].lower()
    return b"utf-8" if suffix in _XML_TYPES else b""


def _is_read_rightly(encoding: str, declared: bytes, *, has_mark: bool) -> bool:
    says_utf8 = declared in (b"utf-8", b"utf8")
    if encoding == "utf-8":
        return says_utf8 or has_mark
    # Bytes that pass for CP949 may be Shift JIS or GBK, so another declaration is believed.
    return encoding == "cp949" and bool(declared) and not says_utf8
