"""Putting the system's temporary folders back as they were.

Tests write to fixed names there, and find what their last run by hand left. So the write is let through and undone
afterwards, where elsewhere it would be refused. Undoing removes only single entries that were noted as new, never a
tree, and a file that another program is using is not let through at all, since its writes would be undone too.
"""

import os
import shutil
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.system.confinement.calls import Act, FileOperation

_MOST_BYTES = 256 * 2**20
_MOST_ENTRIES = 20_000
_IN_PLACE = (Act.PUT, Act.CHANGE)


class _Before(NamedTuple):
    facts: os.stat_result
    saved: Path
    """A copy of the file or link. For anything else nothing is there."""


class Journal:
    """Notes changes to temporary folders, and undoes them when the last `with` block on it ends.

    All sides share one journal, since mutants that run at once may use the same file.
    """

    def __init__(self, folder: Path) -> None:
        """`folder` is for the saved files, and its parent exists."""
        self._folder = folder
        self._started = folder.parent.stat().st_ctime_ns
        self._lock = threading.Lock()
        self._open_blocks = 0
        self._made: set[str] = set()
        self._before: dict[str, _Before] = {}
        self._saved_bytes = 0
        self._restored: dict[str, int] = {}
        """The files that we have put back, with the time of change that this gave them."""

    def __enter__(self) -> None:
        with self._lock:
            self._open_blocks += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._open_blocks -= 1
            if not self._open_blocks:
                self._undo()

    def has_made(self, path: str) -> bool:
        return path in self._made

    def note(self, change: FileOperation, is_in_use: Callable[[str], bool]) -> bool:
        """Prepare to undo a change, and return whether that is possible.

        `is_in_use` tells whether another program has a file open.
        """
        with self._lock:
            return all(self._note(change.act, path, is_in_use) for path in _paths_of(change))

    def _note(self, act: Act, path: str, is_in_use: Callable[[str], bool]) -> bool:
        try:
            facts = os.lstat(path)
        except OSError:
            if path not in self._before:
                self._made.add(path)
            return True
        if path in self._made:
            # Once it is gone, another program may make a file of that name.
            if act is Act.REMOVE and not stat.S_ISDIR(facts.st_mode):
                self._made.remove(path)
            return True
        return path in self._before or (self._is_left_over(act, path, facts, is_in_use) and self._save(path, facts))

    def _is_left_over(self, act: Act, path: str, facts: os.stat_result, is_in_use: Callable[[str], bool]) -> bool:
        """Whether the entry is the user's and no running program's, so that putting it back harms nobody."""
        if facts.st_uid != os.geteuid():
            return False
        if stat.S_ISDIR(facts.st_mode):
            return True
        # A file with a second name may be anyone's under that one, and a pipe leads to another program.
        if act in _IN_PLACE and (facts.st_nlink > 1 or stat.S_ISFIFO(facts.st_mode)):
            return False
        has_just_changed = facts.st_mtime_ns > self._started and facts.st_ctime_ns != self._restored.get(path)
        return not has_just_changed and not is_in_use(path)

    def _save(self, path: str, facts: os.stat_result) -> bool:
        if self._saved_bytes + facts.st_size > _MOST_BYTES or len(self._before) >= _MOST_ENTRIES:
            return False
        saved = self._folder / str(len(self._before))
        try:
            if _has_content(facts):
                self._folder.mkdir(exist_ok=True)
                shutil.copy2(path, saved, follow_symlinks=False)
        except OSError:
            return False
        self._before[path] = _Before(facts, saved)
        self._saved_bytes += facts.st_size
        return True

    def _undo(self) -> None:
        for path in sorted(self._made, reverse=True):
            with suppress(OSError):
                _remove(path)
        for path, before in sorted(self._before.items()):
            with suppress(OSError):
                _restore(path, before)
                self._restored[path] = os.lstat(path).st_ctime_ns
        shutil.rmtree(self._folder, ignore_errors=True)
        self._made, self._before, self._saved_bytes = set(), {}, 0


def _paths_of(change: FileOperation) -> Iterator[str]:
    """Yield the paths that a change affects. A folder that is moved takes everything in it along."""
    yield change.path
    moved = change.path if change.act is Act.MOVE_AWAY else change.source
    if moved and not os.path.islink(moved):
        for folder, folders, files in os.walk(moved):
            yield from (os.path.join(change.path + folder.removeprefix(moved), name) for name in (*folders, *files))


def _has_content(facts: os.stat_result) -> bool:
    return stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode)


def _remove(path: str) -> None:
    """Remove one entry. A folder stays if another program has put something into it meanwhile."""
    if _is_reached_directly(path):
        (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)


def _restore(path: str, before: _Before) -> None:
    old, now = before.facts, os.lstat(path) if os.path.lexists(path) else None
    if not _is_reached_directly(path) or (now and (now.st_ino, now.st_ctime_ns) == (old.st_ino, old.st_ctime_ns)):
        return
    if now and not (stat.S_ISDIR(now.st_mode) and stat.S_ISDIR(old.st_mode)):
        _remove(path)
    if _has_content(old):
        shutil.copy2(before.saved, path, follow_symlinks=False)
    elif stat.S_ISDIR(old.st_mode):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, stat.S_IMODE(old.st_mode))
    else:
        os.mknod(path, old.st_mode)


def _is_reached_directly(path: str) -> bool:
    """Whether no link lies on the way to the path. A command may have replaced a folder by one."""
    folder = os.path.dirname(path)
    return os.path.realpath(folder) == folder
