"""A side's own home, and its own copy of data that the configuration names elsewhere.

The home begins as copies of the user's small files and links to the rest, so tools find their settings, and whatever
is new stays in the copy. A write through a link is refused.
The file is then noted as a `WrittenPath`, and really copied for the next try.
"""

import os
import shutil
import stat
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from truepass.repo.copies.needs import WrittenPath
from truepass.system.process.files import copy_file, is_real_folder, is_within
from truepass.system.scratch import remove

_SHARED_BY_PROGRAMS = (".config", ".cache", ".local", ".local/share", ".local/state")
_OF_MACOS = ("Library", "Library/Application Support", "Library/Caches", "Library/Logs", "Library/Preferences")
_PERSONAL = ("Desktop", "Documents", "Downloads", "Movies", "Music", "Pictures", "Applications", ".Trash")
"""macOS asks the user before a program may look into these."""

_MOST_ENTRIES_EACH, _MOST_ENTRIES_IN_ALL = 300, 1000
_SMALL_FILE = 32 * 2**10
_SMALL_ENTRIES, _SMALL_BYTES = 2000, 64 * 2**20
_LARGEST_FILE = 2**30


class StandIns:
    """The home of one copy, and its own versions of the files outside the project that runs write to."""

    def __init__(self, folder: Path, home: str, caches: Collection[str], needs: Sequence[WrittenPath]) -> None:
        """`home` and `caches` are real paths. The caches stay links, through which runs may write."""
        self._folder, self._home, self._caches = folder, home, caches
        self._needs = [need for need in needs if need.named]
        self.home = self._place(home)
        self.moves = {need.named: self._place(os.path.realpath(need.named)) for need in self._needs}
        """For the paths in the configuration. Other paths into the home stay, since tools are installed there."""
        self.moves.pop(home, None)

    def make(self, moves: Mapping[str, str]) -> None:
        """Build them anew. `moves` are the folders that the copy has its own of, to which the new home must lead."""
        remove(self._folder)
        os.makedirs(self.home)
        self._fill_folder(self._home)
        opened = {
            name: self._make_real(self._home, f"{self._home}/{name}") for name in (*_SHARED_BY_PROGRAMS, *_OF_MACOS)
        }
        self._expand_folders_in([self._home, *(f"{self._home}/{name}" for name in _SHARED_BY_PROGRAMS if opened[name])])
        for need in self._needs:
            self._copy(need)
        for original, own in moves.items():
            is_in_home = original != self._home and is_within(original, self._home) and original not in self.moves
            if is_in_home and self._make_real(self._home, os.path.dirname(original)):
                remove(Path(self._place(original)))
                os.symlink(own, self._place(original))

    def need_for(self, path: str, named: Collection[str]) -> WrittenPath | None:
        """Return what to copy so that a refused write to this real path succeeds, given the `named` paths."""
        for spelled in sorted(named, key=len, reverse=True):
            real = os.path.realpath(spelled)
            # SQLite and others write beside the file that they were given.
            is_beside = os.path.dirname(path) == os.path.dirname(real) and path.startswith(real)
            if is_within(path, real) or is_beside:
                return WrittenPath(spelled, path)
        # Git and SQLite follow a link, and then make `NAME.lock` or `NAME-journal` beside its target.
        for file in (path, path.rpartition(".")[0], path.rpartition("-")[0]):
            if is_within(file, self._home) and file != self._home and os.path.realpath(self._place(file)) == file:
                return WrittenPath(self._home, file)
        return None

    def _place(self, path: str) -> str:
        """Return where the stand-in for one of the user's paths lies."""
        if is_within(path, self._home):
            return os.path.normpath(self._folder / "home" / os.path.relpath(path, self._home))
        return f"{self._folder}/elsewhere{path}"

    def _fill_folder(self, folder: str) -> None:
        for entry in _entries(folder):
            if entry.path not in self._caches and _is_small_and_public(entry):
                with suppress(FileNotFoundError, PermissionError):
                    copy_file(entry.path, self._place(entry.path))
                continue
            # A link within the home, as managers of dotfiles make, leads to the stand-in of its target.
            target = os.path.realpath(entry) if entry.is_symlink() else entry.path
            is_inward = entry.is_symlink() and is_within(target, self._home) and target != entry.path
            os.symlink(self._place(target) if is_inward else entry.path, self._place(entry.path))

    def _make_real(self, top: str, folder: str) -> bool:
        """Turn the links from `top` down to the folder into real folders. False where the user has no such one."""
        if folder == top:
            return True
        if not self._make_real(top, os.path.dirname(folder)) or not is_real_folder(folder) or folder in self._caches:
            return False
        if os.path.islink(place := self._place(folder)):
            os.unlink(place)
            os.mkdir(place, 0o700)
            self._fill_folder(folder)
        return os.path.isdir(place)

    def _expand_folders_in(self, parents: Sequence[str]) -> None:
        """Programs' folders become real ones, since `shutil.rmtree` and its like refuse a link.

        A home can be huge, so the folders that changed last come first: a test's run by hand has just been there.
        """
        passed_over = {os.path.join(self._home, name) for name in (*_SHARED_BY_PROGRAMS, *_OF_MACOS, *_PERSONAL)}
        tops = [entry for parent in parents for entry in _entries(parent) if entry.path not in passed_over]
        left = _MOST_ENTRIES_IN_ALL
        for top in sorted(tops, key=_time_of_change, reverse=True):
            left -= self._expand_folder(top, min(left, _MOST_ENTRIES_EACH))

    def _expand_folder(self, top: os.DirEntry[str], most: int) -> int:
        """Make a folder and those in it real, outer ones first, up to `most` entries. Returns how many it took."""
        pending, count = deque([top]), 0
        while pending:
            entry = pending.popleft()
            # Git takes a folder whose HEAD is a link for no repository.
            if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                inside = _entries(entry.path, most=most - count + 1)
                if count + len(inside) <= most and self._make_real(os.path.dirname(top.path), entry.path):
                    count += len(inside)
                    pending += inside
        return count

    def _copy(self, need: WrittenPath) -> None:
        """Copy the outermost small folder around the file, since a program that writes one file may write others."""
        named = os.path.realpath(need.named)
        top = self._home if is_within(named, self._home) else os.path.dirname(named)
        if top != self._home:
            os.makedirs(self._place(top), exist_ok=True)
            with suppress(FileExistsError):
                os.symlink(named, self._place(named))
        shared = {os.path.join(self._home, name) for name in (*_SHARED_BY_PROGRAMS, *_OF_MACOS)}
        inward = [str(path) for path in (*reversed(Path(need.path).parents), need.path) if is_within(str(path), top)]
        for folder in filter(is_real_folder, inward[1:]):
            is_whole = folder not in shared and not any(is_within(cache, folder) for cache in self._caches)
            if is_whole and _is_small(folder):
                remove(Path(self._place(folder)))
                with suppress(shutil.Error):
                    shutil.copytree(folder, self._place(folder), symlinks=True)
                return
            if not self._make_real(top, folder):
                return
        self._copy_with_companions(named if need.path.startswith(named) and not is_real_folder(named) else need.path)

    def _copy_with_companions(self, path: str) -> None:
        """Copy a file and those named after it, such as `app.db-wal` beside `app.db`."""
        if os.path.islink(place := self._place(path)) and not os.path.exists(place):
            os.unlink(place)
        for entry in _entries(os.path.dirname(path)):
            is_plain = entry.path.startswith(path) and entry.is_file(follow_symlinks=False)
            if is_plain and entry.stat().st_size <= _LARGEST_FILE:
                remove(Path(self._place(entry.path)))
                shutil.copy2(entry, self._place(entry.path))


def _time_of_change(entry: os.DirEntry[str]) -> float:
    try:
        return entry.stat(follow_symlinks=False).st_mtime
    except OSError:
        return 0.0


def _is_small_and_public(entry: os.DirEntry[str]) -> bool:
    """A file that only its owner may read holds keys, and those are not copied for nothing."""
    try:
        facts = entry.stat(follow_symlinks=False)
    except OSError:
        return False
    return stat.S_ISREG(facts.st_mode) and facts.st_size <= _SMALL_FILE and bool(facts.st_mode & stat.S_IROTH)


def _is_small(folder: str) -> bool:
    pending, count, size = [folder], 0, 0
    while pending:
        entries = _entries(pending.pop(), most=_SMALL_ENTRIES + 1)
        count += len(entries)
        size += sum(entry.stat(follow_symlinks=False).st_size for entry in entries)
        if count > _SMALL_ENTRIES or size > _SMALL_BYTES:
            return False
        pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return True


def _entries(folder: str, *, most: int | None = None) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(islice(entries, most))
    except OSError:
        return []
