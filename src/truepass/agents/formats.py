"""What truepass knows of each format of transcripts, and which of them a file is in."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol

from truepass.agents import AUDITED
from truepass.agents.reader import Reader, Record

FORMATS = (*AUDITED, "atif")


class SessionStore(Protocol):
    """A database that holds many sessions. Every method raises OSError if it cannot be read."""

    def sessions(self, file: str) -> list[str]:
        """Return the ids of the sessions that are no subagents, or none if the file is no such database."""

    def holds(self, file: str, session: str) -> bool:
        """Whether the file is such a database, and has this session in a form that `records` reads."""

    def written(self, file: str, session: str) -> float:
        """Return when the session was last written."""

    def fits(self, file: str, session: str, cursor: Record) -> bool:
        """Whether the session still starts with what the cursor has passed."""

    def records(self, file: str, session: str, cursor: Record) -> Iterator[Record | None]:
        """Yield the records from the cursor on, and move its `offset` and `seam`. None stands for a broken one."""


class Format(NamedTuple):
    """What a folder's `transcript` module declares: each field under its name, a constant in capitals."""

    title: str
    recognises: Callable[[Record], bool]
    """Whether a record shows that its file is in this format."""
    reader: type[Reader]
    home: Callable[[], str] = str
    """The folder in which the agent keeps its transcripts."""
    find: Callable[[str | None], list[str]] = lambda _root: []
    """The sessions that may have started in a folder or below it, or all sessions for None."""
    files_by_project: Callable[[str], bool] = lambda _root: False
    """Whether what `find` gives for a folder belongs to it, unless a transcript itself names another."""
    names_folder: bool = True
    """A transcript says where its session was started."""
    document_key: str = ""
    """Where a transcript may be one JSON document, the key of its list of records."""
    read_first: str = ""
    """A member of that document which the reader needs before the list, wherever it stands."""
    store: SessionStore | None = None


@cache
def format_named(name: str) -> Format:
    """Return a format. Only its own module is imported."""
    declared = vars(import_module(f"truepass.agents.{name}.transcript"))
    spellings = ((field, own) for field in Format._fields for own in (field, field.upper()))
    return Format(**{field: declared[own] for field, own in spellings if own in declared})


def format_of(records: Iterable[Record | None], names: Sequence[str]) -> str:
    """Return the first of these formats that recognises one of the records, or an empty text."""
    for record in filter(None, records):
        for name in names:
            if format_named(name).recognises(record):
                return name
    return ""


def titles() -> str:
    """Return the titles of all formats, for a message."""
    return ", ".join(format_named(name).title for name in FORMATS)


def session_path(file: str, session: str) -> str:
    """Return the name by which one session of a store is opened like a file."""
    return f"{file}#{session}"


def split_session(path: str) -> tuple[str, str]:
    """Return the file and the session in a `session_path`. Any other path comes back whole, with no session."""
    file, mark, session = path.rpartition("#")
    if mark and session and not os.path.lexists(path) and os.path.isfile(file):
        return file, session
    return path, ""


def store_with(file: str, session: str, names: Sequence[str] = FORMATS) -> str:
    """Return the one of these formats whose store this file is, if it holds the session. Raises OSError."""
    return next((name for name in names if (store := format_named(name).store) and store.holds(file, session)), "")
