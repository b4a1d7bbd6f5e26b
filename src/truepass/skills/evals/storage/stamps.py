"""When a person wrote an entry of a review. Of two entries about one thing, the later stands.

A stamp is in milliseconds since 1970, as a browser counts them. In a file it is an ISO date, as skill-creator has it.
"""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = (datetime(9000, 1, 1, tzinfo=UTC) - _EPOCH) // _MILLISECOND

Stamp = Annotated[int, msgspec.Meta(ge=0, le=_LATEST)]


def now() -> int:
    return time.time_ns() // 10**6


def changed_at(path: Path) -> int:
    """Return when the file was last written, which stands in for an entry without a date; or 0 if there is none."""
    with suppress(OSError):
        return os.stat(path).st_mtime_ns // 10**6
    return 0


def as_date(stamp: int) -> str:
    return (_EPOCH + stamp * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_date(written: object, default: int) -> int:
    """Return the stamp of an ISO date, or `default` for anything else. A date without a zone is in local time."""
    with suppress(ValueError, OverflowError):
        stamp = (datetime.fromisoformat(str(written)).astimezone(UTC) - _EPOCH) // _MILLISECOND
        if 0 <= stamp < _LATEST:
            return stamp
    return default
