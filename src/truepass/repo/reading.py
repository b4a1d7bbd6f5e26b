"""A look into a project's file, which may be anything and is never worth an error."""

import os

from truepass.core.errors import InputError
from truepass.core.textfile import decode, start_of


def text_in(path: str | os.PathLike[str]) -> str:
    return any_text(start_of(path))


def any_text(data: bytes) -> str:
    """As `textfile` decodes it, or else as far as it is UTF-8."""
    try:
        return decode(data, name="")
    except InputError:
        return data.decode(errors="replace")
