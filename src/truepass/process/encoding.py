"""Text to and from the system, whose locale may be C or EUC-KR while files and programs speak UTF-8."""

import codecs
import os
import re
import sys
from contextlib import suppress

_CONTROLS_AS_BYTES = {code: 0xDC00 + code for code in range(0x80, 0xA0)}
# In UTF-8, EUC-KR's 치킨 is ġŲ: a word of nothing but accented letters, which no language has.
_ACCENTS_ONLY = "(?<![A-Za-z\xe0-\u023f])[\xe0-\u023f]{2,}+(?![A-Za-z])"


def legacy_encoding() -> str | None:
    """The locale's encoding if it is neither UTF-8 nor ASCII, even where Python's UTF-8 mode overrides it."""
    from locale import getencoding

    with suppress(LookupError):
        if (name := codecs.lookup(getencoding()).name) not in ("utf-8", "ascii"):
            return name
    return None


def restart_with(option: str) -> None:
    """Start this process anew with `-X option`, since the system's encoding is fixed when Python starts."""
    if sys.orig_argv[1:3] != ["-X", option]:
        with suppress(OSError):
            os.execv(sys.executable, [sys.executable, "-X", option, *sys.orig_argv[1:]])


def to_system(text: str) -> bytes:
    """An argument or a variable in the locale's encoding, or in UTF-8 where that cannot hold it."""
    # Python decodes its arguments with the C library, which lets through as controls what its own codec refuses.
    for form in (text, text.translate(_CONTROLS_AS_BYTES)) if not text.isascii() else ():
        with suppress(UnicodeEncodeError):
            return os.fsencode(form)
    return text.encode(errors="surrogateescape")


def printed_text(data: bytes | bytearray) -> str:
    """What a program printed, in UTF-8 or the locale's encoding, whichever fits better."""
    text = data.decode(errors="replace")
    if text.isascii() or not (encoding := legacy_encoding()):
        return text
    local = data.decode(encoding, "replace")
    if "\ufffd" in text:
        return min(text, local, key=lambda each: each.count("\ufffd"))
    return local if re.fullmatch("[\0-\x7f가-힣]*+", local) and re.search(_ACCENTS_ONLY, text) else text


def readable(name: str) -> str:
    """A path or an argument from the system, as it reads when a program prints it."""
    if name.isascii():
        return name
    text = printed_text(to_system(name))
    return name if "\ufffd" in text else text


def encodable(text: str) -> str:
    """Without halves of surrogate pairs, which JSON may hold. Those that stand for undecoded bytes stay."""
    return text if text.isascii() else re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text)


def as_meant(text: str) -> str:
    """`readable` where the locale left bytes undecoded. What it could read is taken as it read it."""
    return readable(text) if not text.isascii() and re.search("[\udc80-\udcff]", text) else text


def utf8_path(text: str) -> str:
    """The path whose bytes are this text in UTF-8, as agents spell paths whatever the locale."""
    return os.fsdecode(encodable(text).encode(errors="surrogateescape"))


def utf8_text(path: str, errors: str = "replace") -> str:
    """The reverse of `utf8_path`."""
    return os.fsencode(path).decode(errors=errors)


def spellings(name: str) -> list[str]:
    """The paths that a name from a text may stand for: in the locale's encoding, then in UTF-8."""
    if name.isascii():
        return [name]
    return list(dict.fromkeys((os.fsdecode(to_system(name)), utf8_path(name))))


def spelled_in(folder: str | os.PathLike[str], name: str) -> str:
    """The spelling under which the folder has this path, or else the first."""
    first, *others = spellings(name)
    return next((other for other in others if os.path.lexists(os.path.join(folder, other))), first)
