"""Telling a failure that a full disk caused from one that says something about the code."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

_TRIAL_BYTES = 2**16
_SCARCE_BYTES = 2**30
_LOOKED_AT = 2**20
_COMPLAINTS = ("no space left on device", "enospc", "disk quota exceeded", "disk is full", "장치에 남은 공간이 없음")


def full_disk(written: Path, *others: Path, failures: Iterable[str] = ()) -> Path | None:
    """Return the folder whose disk is full, if any. A command has just worked in `written`, and perhaps in `others`.

    A command that ran out of room may have cleaned up, so a complaint among its `failures` counts too. It counts only
    where room is scarce, since a test of how the code meets a full disk prints the same words.
    """
    if _is_full(written):
        return written
    ends = "\n".join(text[:_LOOKED_AT] + text[_LOOKED_AT:][-_LOOKED_AT:] for text in failures).lower()
    if not any(complaint in ends for complaint in _COMPLAINTS):
        return None
    room = {folder: _room(folder) for folder in (written, *others, Path(os.path.expanduser("~")))}
    return min((folder for folder in room if room[folder] < _SCARCE_BYTES), key=room.__getitem__, default=None)


def check_room(written: Path) -> None:
    """Raises OSError if the disk under this folder is full."""
    if _is_full(written):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), os.fspath(written))


def _is_full(folder: Path) -> bool:
    """Find out by writing, since neither a quota nor a lack of inodes shows in the free space."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(_TRIAL_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def _room(folder: Path) -> float:
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return float("inf")
    # Some file systems tell no size.
    return usage.free if usage.total else float("inf")
