"""The last resort for a full disk, and for standard streams that cannot be used."""

import errno
import io
import os
import sys
from contextlib import suppress
from typing import TextIO, cast

from truepass.core.errors import InputError
from truepass.core.messages import Message, say

# A full disk is told by its message, because git, SQLite, shutil and tempfile drop the errno.
_NO_ROOM = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "database or disk is full",
    "No usable temporary directory",
)


def prepare() -> None:
    """Make the three standard streams usable. Raises InputError where no result could be printed."""
    # A closed descriptor's number would go to the next file that is opened, and a child would write into that.
    for number in range(3):
        try:
            os.fstat(number)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    has_output = sys.stdout is not None
    sys.stdin = sys.stdin or _nowhere("r")
    sys.stdout = sys.stdout or _nowhere("w")
    sys.stderr = sys.stderr or _nowhere("w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if not has_output:
        raise InputError(say("usage.output_closed"))


def give_up_broken() -> str | None:
    """Silence the streams that take no more, or Python would fail on them at exit. Says why standard output failed."""
    reason = None
    for stream in (sys.stderr, sys.stdout):
        try:
            stream.flush()
            # An unbuffered stream has nothing left to flush, and one in memory has no descriptor.
            with suppress(io.UnsupportedOperation):
                os.write(stream.fileno(), b"")
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            reason = error.strerror if stream is sys.stdout else reason
    return reason


def lack_of_room(error: BaseException) -> Message | None:
    """Return the message for an error that comes from a full disk, however it was wrapped."""
    for cause in _causes(error):
        if words := next((words for words in _NO_ROOM if words in str(cause)), None):
            path = cause.filename if isinstance(cause, OSError) else None
            where = (
                say("usage.cannot_write_file", path=path)
                if isinstance(path, str | os.PathLike)
                else say("usage.cannot_write")
            )
            return say("usage.no_room", where=where, words=words)
    return None


def _causes(error: BaseException) -> list[BaseException]:
    """Return the error with all that led to it, the root cause first."""
    found = [error]
    for each in found:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        found += [cause for cause in (each.__cause__ or each.__context__, *members) if cause and cause not in found]
    return found[::-1]


def _nowhere(mode: str) -> TextIO:
    return cast(TextIO, open(os.devnull, mode, encoding="utf-8"))
