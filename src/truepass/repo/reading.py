"""Reading a project's file as text, for callers that only look for hints and must not fail."""

import os

from truepass.core.errors import InputError
from truepass.core.textfile import decode, start_of


def text_in(path: str | os.PathLike[str]) -> str:
    """Return the file's text, which is empty if the file cannot be read."""
    return any_text(start_of(path))


def any_text(data: bytes) -> str:
    """Decode the bytes as `core.textfile` does, or failing that as UTF-8 with replacement characters."""
    try:
        return decode(data, name="")
    except InputError:
        return data.decode(errors="replace")
