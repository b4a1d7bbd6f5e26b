"""Names that the locale could not decode, such as Korean ones under C, as they were meant."""

import re
import sys
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from truepass.process.encoding import readable

Record = TypeVar("Record")

_UNDECODED = "[\x80-\x9f\udc80-\udcff]"


def legible(record: Record) -> Record:
    """The same record, for showing."""
    return record if sys.getfilesystemencoding() == "utf-8" else _mended(record)


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return re.sub(r"[^ \n]+", _word, value) if re.search(_UNDECODED, value) else value
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: _mended(getattr(value, field.name)) for field in fields(value)})
    if isinstance(value, dict):
        return {key: _mended(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_mended, value))
    return value


def _word(found: re.Match[str]) -> str:
    return readable(found[0]) if re.search(_UNDECODED, found[0]) else found[0]
