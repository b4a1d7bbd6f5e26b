"""The one reader of files that people save, whatever their encoding and line ends."""

import codecs
import os
import unicodedata

from truepass.errors import InputError

DEFAULT_LIMIT = 8 * 2**20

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
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return decode(data, name=os.fspath(path))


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
