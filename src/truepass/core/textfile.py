"""The one reader of files that people save, whatever their encoding and line ends."""

import codecs
import io
import os
import re
import stat
import unicodedata
from contextlib import suppress

from truepass.core.errors import InputError
from truepass.core.messages import Message, say

DEFAULT_LIMIT = 8 * 2**20

_WRITER_STARTS = 1
_SILENCE = 30
"""Seconds that a pipe may take to get a writer, and that its writer may stay silent."""

# Among all the encodings that it knows, charset-normalizer takes a short text in CP949 for something else.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp949"]
# Its usual bound on the share of odd characters is meant for prose, and refuses settings that are mostly punctuation.
_MOST_NOISE = 1.0


def read_text(path: str | os.PathLike[str], *, limit: int = DEFAULT_LIMIT) -> str:
    """Return the file's text as `decode` gives it. Raises InputError, naming the file and the cause."""
    return decode(read_bytes(path, limit=limit), name=os.fspath(path))


def read_bytes(path: str | os.PathLike[str], *, limit: int = DEFAULT_LIMIT) -> bytes:
    """Return the file's bytes. Raises InputError, naming the file and the cause.

    A pipe is read like a file, but is not waited for without end.
    """
    try:
        with open(path, "rb", buffering=0, opener=_without_waiting) as file:
            facts = os.fstat(file.fileno())
            if facts.st_size <= limit:
                data = _read(file, facts, limit + 1)
    except IsADirectoryError as error:
        raise InputError(say("errors.file.is_folder", path=path)) from error
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=path, reason=error.strerror)) from error
    except ValueError as error:
        raise InputError(say("errors.file.impossible_name", path=os.fspath(path))) from error
    if facts.st_size > limit or len(data) > limit:
        raise InputError(say("errors.file.too_large", path=path, limit=limit))
    return data


def start_of(path: str | os.PathLike[str], size: int = DEFAULT_LIMIT) -> bytes:
    """Return at most `size` bytes of a file, or none if it cannot be read. A pipe or a device is never opened."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size)
    return b""


def decode(data: bytes, *, name: str) -> str:
    """Return the text with `\\n` line ends and composed Hangul. Raises InputError, which calls the file `name`."""
    text = decode_exactly(data, name=name)[0].removeprefix("\ufeff")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def decode_exactly(data: bytes, *, name: str) -> tuple[str, str]:
    """Return the text with its byte order mark and line ends, and the encoding that gives the bytes back."""
    encoding = encoding_of(data)
    if encoding is None or "\0" in (text := data.decode(encoding)):
        raise InputError(say("errors.file.not_text", name=name))
    return text, encoding


def decode_leniently(data: bytes) -> str:
    """Decode a file that must be read whatever it holds. Bad bytes become U+FFFD, and nothing is composed."""
    return data.decode(encoding_of(data) or "utf-8", "replace").removeprefix("\ufeff")


def encoding_of(data: bytes) -> str | None:
    """Return the codec in which the bytes were saved, such as `utf-8` or `cp949`, or None if none fits."""
    # The hook reads `truepass.toml` and `.env` at every call, and importing charset-normalizer would add 37 ms to
    # each. Valid UTF-8 leaves the library nothing to decide, so only other bytes are worth the import.
    with suppress(UnicodeDecodeError):
        data.decode("utf-8")
        return "utf-8"
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_MOST_NOISE).best()
    if match is None:
        return None
    encoding = codecs.lookup(match.encoding).name
    if encoding in ("utf-16", "utf-32"):
        # Without its byte order, the codec would write an edited file back in this machine's.
        return f"{encoding}-le" if data.startswith(codecs.BOM_LE) else f"{encoding}-be"
    return encoding


def pasted_line(text: str) -> tuple[int, str] | None:
    """Find what pasting from a chat or a web page left in a text, and no parser accepts.

    Return the line's number with `fence` for a code fence, or with `space` for a no-break or ideographic space.
    """
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("```"):
            return number, "fence"
        if re.match(r"[ \w-]*+[:=]?[\u00a0\u3000]", line):
            return number, "space"
    return None


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _read(file: io.FileIO, facts: os.stat_result, most: int) -> bytes:
    data = bytearray()
    while len(data) < most:
        piece = file.read(min(max(facts.st_size + 1, 2**16), most - len(data)))
        if piece is None:
            _wait(file, _SILENCE, say("errors.file.silent_pipe", seconds=_SILENCE))
        elif piece:
            data += piece
        elif data or not stat.S_ISFIFO(facts.st_mode):
            break
        else:
            # A named pipe seems to have ended until its writer opens it.
            _wait(file, _WRITER_STARTS, say("errors.file.unwritten_pipe"))
            if (piece := file.read(1)) == b"":
                break
            data += piece or b""
    return bytes(data)


def _wait(file: io.FileIO, seconds: int, otherwise: Message) -> None:
    import select

    if not select.select([file], [], [], seconds)[0]:
        raise OSError(0, otherwise)
