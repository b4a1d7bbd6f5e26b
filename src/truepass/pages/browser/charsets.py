"""Handing the browser a UTF-8 copy of a file that declares no encoding, or another than it was saved in.

`core.textfile` alone tells how a file was saved. This module only compares that with what the file declares.
"""

import re
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.textfile import decode_exactly

_XML_TYPES = {".svg": "image/svg+xml", ".xhtml": "application/xhtml+xml"}
_UNKNOWN_TO_BROWSERS = (b"cp949", b"ms949", b"uhc")
"""Browsers know CP949 as `euc-kr`, and pass over a declaration that gives it one of these names."""
# Matches `<meta charset="utf-8">`, `<meta content="text/html; charset=euc-kr">` and `<?xml encoding="UTF-8"?>`.
_DECLARED = re.compile(rb"""<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,300}?encoding)\s*=[\s"']*([\w-]+)""", re.I)


class Recoded(NamedTuple):
    """What the browser is given in place of the file."""

    body: bytes
    type: str


def recoded(data: bytes, path: Path, *, is_mockup: bool) -> Recoded | None:
    """Return the file in UTF-8, or None if the browser is to read the file itself.

    A mockup is read as it was saved. A page is held to what it declares, since its visitors' browsers are. Raises
    InputError for a mockup that is not text.
    """
    suffix = path.suffix.lower()
    if suffix == ".mhtml" or (data.isascii() and b"\0" not in data):
        return None
    try:
        text, encoding = decode_exactly(data, name=str(path))
    except InputError:
        is_binary = b"\0" in data[:1024]
        if is_mockup and is_binary:
            raise
        # Latin-1, Shift JIS and the like are left to the browser.
        return None
    declared = _declared(data, suffix)
    if _is_read_rightly(encoding, declared, has_mark=text.startswith("\ufeff")):
        return None
    browser_would_guess = not declared and encoding in ("utf-8", "cp949")
    if not is_mockup and not browser_would_guess:
        return None
    return Recoded(text.removeprefix("\ufeff").encode(), f"{_XML_TYPES.get(suffix, 'text/html')}; charset=utf-8")


def _declared(data: bytes, suffix: str) -> bytes:
    """Return the encoding that a browser takes the file to declare, or b"". XML is UTF-8 unless it says otherwise."""
    for found in _DECLARED.finditer(data):
        if found[1].lower() not in _UNKNOWN_TO_BROWSERS:
            return found[1].lower()
    return b"utf-8" if suffix in _XML_TYPES else b""


def _is_read_rightly(encoding: str, declared: bytes, *, has_mark: bool) -> bool:
    """Whether a browser reads a file that was saved in `encoding` correctly, going by what the file declares."""
    says_utf8 = declared in (b"utf-8", b"utf8")
    if encoding == "utf-8":
        return says_utf8 or has_mark
    # Bytes that pass for CP949 may be Shift JIS or GBK, so another declaration is believed.
    return encoding == "cp949" and bool(declared) and not says_utf8
