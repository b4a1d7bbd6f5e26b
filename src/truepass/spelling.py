"""Names that are committed. They must mean the same file in every locale, and with Hangul composed or not."""

import os
from unicodedata import normalize

from truepass.process.encoding import as_meant, readable, spellings
from truepass.textfile import decode


def as_written(name: str) -> str:
    """A file's name as a text would have it."""
    return name if name.isascii() else normalize("NFC", readable(name))


def as_typed(argument: str) -> str:
    """Words from the command line. Those that the locale could read are taken as it read them."""
    return normalize("NFC", as_meant(argument))


def typed_text(argument: str) -> str:
    """As `as_typed`, but what the locale could not read must be text as a file's is. Raises InputError."""
    return decode(argument.encode(errors="surrogateescape"), name=repr(argument[:60]))


def on_disk(folder: str | os.PathLike[str], name: str) -> str:
    """The spelling under which the folder has this path. For a new one it is UTF-8, which every clone can read."""
    if name.isascii():
        return name
    forms = (each for text in (name, as_typed(name), normalize("NFD", name)) for each in spellings(text))
    return next((form for form in forms if os.path.lexists(os.path.join(folder, form))), spellings(as_typed(name))[-1])
