"""A look into a project's file, which may be anything and is never worth an error."""

import os

from truepass.errors import InputError
from truepass.textfile import DEFAULT_LIMIT, decode


def start_of(path: str | os.PathLike[str], size: int = DEFAULT_LIMIT) -> bytes:
    """Empty for what is missing or unreadable, and for a pipe or a device, which is never opened."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size)
    except OSError:
        pass
    return b""


def text_in(path: str | os.PathLike[str]) -> str:
    return any_text(start_of(path))


def any_text(data: bytes) -> str:
    """As `textfile` decodes it, or else as far as it is UTF-8."""
    try:
        return decode(data, name="")
    except InputError:
        return data.decode(errors="replace")
