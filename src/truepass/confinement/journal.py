"""Putting the system's temporary folders back as they were.

Tests write to fixed names there, and find what their last run by hand left. So the write is let through and undone
afterwards, where elsewhere it would be refused.
"""

import os
import shutil
import stat
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.confinement.calls import Act, Change
from truepass.process.files import is_within

_MOST_BYTES = 256 * 2**20


class _Before(NamedTuple):
    facts: os.stat_result
    saved: Path
    """A copy of the file or link. For a folder nothing is there."""


class Journal:
    """One serves all sides, since mutants that run at once may use one file. `with` it, a side is at work."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._at_work = 0
        self._made: set[str] = set()
        self._moved_here: set[str] = set()
        self._before: dict[str, _Before] = {}

    def __enter__(self) -> None:
        with self._lock:
            self._at_work += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._at_work -= 1
            if not self._at_work:
                self._undo()

    def has_made(self, path: str) -> bool:
        return path in self._made or any(is_within(path, folder) for folder in tuple(self._moved_here))

    def note(self, change: Change, facts: os.stat_result | None) -> bool:
        """Prepare to undo a change of a file, whose `facts` are None if it is new. False where it could not be."""
        with self._lock:
            is_ours = facts is None or self.has_made(change.path)
            if facts and not is_ours and not self._save(change, facts):
                return False
            if is_ours:
                self._made.add(change.path)
            if change.act is Act.MOVE_HERE:
                self._moved_here.add(change.path)
            return True

    def _save(self, change: Change, facts: os.stat_result) -> bool:
        is_folder = stat.S_ISDIR(facts.st_mode)
        if is_folder and change.act is Act.MOVE_AWAY:
            return False
        if change.path in self._before:
            return True
        # A file with a second name may be anyone's under that one.
        is_plain = stat.S_ISLNK(facts.st_mode) or (stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1)
        size = facts.st_size + sum(before.facts.st_size for before in self._before.values())
        if facts.st_uid != os.geteuid() or not (is_folder or is_plain) or size > _MOST_BYTES:
            return False
        saved = self._folder / str(len(self._before))
        try:
            if not is_folder:
                self._folder.mkdir(exist_ok=True)
                shutil.copy2(change.path, saved, follow_symlinks=False)
        except OSError:
            return False
        self._before[change.path] = _Before(facts, saved)
        return True

    def _undo(self) -> None:
        for path in sorted({*self._made, *self._moved_here}, reverse=True):
            with suppress(OSError):
                _remove(path, whole=path in self._moved_here)
        for path, before in sorted(self._before.items()):
            with suppress(OSError):
                _restore(path, before)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._made, self._moved_here, self._before = set(), set(), {}


def _remove(path: str, *, whole: bool) -> None:
    """A new folder stays if another program has put something into it meanwhile."""
    if not _is_reached_directly(path):
        return
    if os.path.islink(path) or not os.path.isdir(path):
        os.unlink(path)
    elif whole:
        shutil.rmtree(path)
    else:
        os.rmdir(path)


def _restore(path: str, before: _Before) -> None:
    if not _is_reached_directly(path):
        return
    if stat.S_ISDIR(before.facts.st_mode):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, stat.S_IMODE(before.facts.st_mode))
        return
    now = os.lstat(path) if os.path.lexists(path) else None
    if now and (now.st_ino, now.st_ctime_ns) == (before.facts.st_ino, before.facts.st_ctime_ns):
        return
    # The same file is written again where it can be, for the sake of a program that has it open.
    if now and (stat.S_ISLNK(now.st_mode) or not os.access(path, os.W_OK)):
        os.unlink(path)
    shutil.copy2(before.saved, path, follow_symlinks=False)


def _is_reached_directly(path: str) -> bool:
    """A command may have put a link in the place of one of its folders."""
    folder = os.path.dirname(path)
    return os.path.realpath(folder) == folder
