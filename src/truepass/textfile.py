"""The one reader of files that people save, whatever their encoding and line ends."""

import codecs
import io
import os
import re
import stat
import unicodedata
from contextlib import suppress

from truepass.errors import InputError

DEFAULT_LIMIT = 8 * 2**20

_WRITER_STARTS = 1
_SILENCE = 30
"""Seconds that a pipe may take to get a writer, and that its writer may stay silent."""

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def read_text(path: str | os.PathLike[str], *, limit: int = DEFAULT_LIMIT) -> str:
    """The file's text with `\\n` line ends and composed Hangul. Raises InputError, naming the file and the cause."""
    return decode(read_bytes(path, limit=limit), name=os.fspath(path))


def read_bytes(path: str | os.PathLike[str], *, limit: int = DEFAULT_LIMIT) -> bytes:
    """A pipe is read like a file, but not waited for without end. Raises InputError, naming the file and the cause."""
    try:
        with open(path, "rb", buffering=0, opener=_without_waiting) as file:
            facts = os.fstat(file.fileno())
            if facts.st_size <= limit:
                data = _read(file, facts, limit + 1)
    except IsADirectoryError as error:
        raise InputError(f"{path}: cannot be read: it is a folder, where a file is expected") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(
            f"{os.fspath(path)!r}: cannot be read: this system or locale has no such file names"
        ) from error
    if facts.st_size > limit or len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def start_of(path: str | os.PathLike[str], size: int = DEFAULT_LIMIT) -> bytes:
    """Empty for what is missing or unreadable, and for a pipe or a device, which is never opened."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size)
    return b""


def decode(data: bytes, *, name: str) -> str:
    """Decode UTF-8, UTF-16 (with or without a mark), UTF-32 or CP949. `name` is used in the error."""
    text = decode_exactly(data, name=name)[0].removeprefix("\ufeff")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def decode_exactly(data: bytes, *, name: str) -> tuple[str, str]:
    """The text with its mark and its line ends, and the encoding that turns it back into the same bytes."""
    for encoding in _candidates(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text and (encoding != "cp949" or _is_korean(text)):
            return text, encoding
    raise InputError(f"{name}: not text in UTF-8, UTF-16 or CP949. Save it as UTF-8.")


def pasted_line(text: str) -> tuple[int, str] | None:
    """What a copy from a chat or a web page left that no parser takes: its line, and `fence` or `space`."""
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
            _wait(file, _SILENCE, f"it is a pipe or a device, and nothing came from it for {_SILENCE} s")
        elif piece:
            data += piece
        elif data or not stat.S_ISFIFO(facts.st_mode):
            break
        else:
            # A named pipe seems to have ended until its writer opens it.
            _wait(file, _WRITER_STARTS, "it is a pipe that nothing writes to, where a file is expected")
            if (piece := file.read(1)) == b"":
                break
            data += piece or b""
    return bytes(data)


def _wait(file: io.FileIO, seconds: int, otherwise: str) -> None:
    import select

    if not select.select([file], [], [], seconds)[0]:
        raise OSError(0, otherwise)


def _candidates(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    sample = data[:4096]
    # Even Korean text has its spaces and line ends. One stray NUL does not make a file UTF-16.
    if sample.count(0) * 100 > len(sample) and sample.count(0) > (len(sample) > 16):
        return ("utf-16-le",) if sample[1::2].count(0) > sample[::2].count(0) else ("utf-16-be",)
    return ("utf-8", "cp949")


def _is_korean(text: str) -> bool:
    """Latin-1 text often decodes as CP949 too, but into the rare syllables outside the everyday set of EUC-KR."""
    syllables = [letter for letter in text if "가" <= letter <= "힣"]
    everyday = sum(len(letter.encode("euc-kr")) == 2 for letter in syllables)
    return everyday * 2 > len(syllables)
