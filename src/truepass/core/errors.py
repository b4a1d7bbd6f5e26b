"""The one error that callers are meant to catch."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad usage or unreadable input. The text says where, what was found and what to do; the CLI exits 2."""


def newer_format(name: object, found: int, known: int) -> str:
    """Return the error's text for a file that a later version of truepass stored."""
    return f"{name} has format {found}; this truepass reads up to {known}. Upgrade it."


@contextmanager
def format_described_in(topic: str) -> Iterator[None]:
    """Give an InputError about a file a note: the command that prints the manual's page on that file's format."""
    try:
        yield
    except InputError as error:
        error.__notes__ = [f"truepass docs {topic}"]
        raise
