"""The one error that callers are meant to catch.

Any error whose text may reach the user is raised with a `Message` as its one argument. `str(error)` is then English,
it survives pickling, and `message_of(error)` gives it back to whoever knows the user's language.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from truepass.core.messages import Message


class InputError(Exception):
    """Bad usage or unreadable input. The message says where, what was found and what to do; the CLI exits 2."""

    def __init__(self, message: "Message") -> None:
        super().__init__(message)


def newer_format(name: object, found: int, known: int) -> "Message":
    """Return the error's message for a file that a later version of truepass stored."""
    # Imported here, because the hook loads this module for events about which it says nothing.
    from truepass.core.messages import say

    return say("errors.newer_format", name=name, found=found, known=known)


@contextmanager
def format_described_in(topic: str) -> Iterator[None]:
    """Give an InputError about a file a note: the command that prints the manual's page on that file's format."""
    try:
        yield
    except InputError as error:
        error.__notes__ = [f"truepass docs {topic}"]
        raise
