"""Names and words that must mean the same with Hangul composed or not, and that can be stored as UTF-8."""

import os
import re
from unicodedata import normalize

from truepass.core.errors import InputError
from truepass.core.messages import say


def as_written(name: str) -> str:
    """Return a file's name or an argument with Hangul composed, as it would be in a text."""
    return normalize("NFC", name)


def typed_text(argument: str) -> str:
    """Like `as_written`, for words that will be saved. Raises InputError if the locale left bytes undecoded."""
    if re.search("[\ud800-\udfff]", argument):
        raise InputError(say("errors.not_in_locale", argument=argument[:60]))
    return as_written(argument)


def on_disk(folder: str | os.PathLike[str], name: str) -> str:
    """Return the spelling, composed or not, under which the folder has this path. A new path is composed."""
    if name.isascii():
        return name
    name = encodable(name)
    for form in (name, as_written(name), normalize("NFD", name)):
        if os.path.lexists(os.path.join(folder, form)):
            return form
    return as_written(name)


def encodable(text: str) -> str:
    """Replace the lone surrogates that JSON may hold with `?`. Surrogates that stand for undecoded bytes stay."""
    return text if text.isascii() else re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text)
