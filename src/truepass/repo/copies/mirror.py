"""Making a copy's dependencies and data those of an inventory, with as few writes as its earlier state allows."""

import os
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from truepass.repo.copies.inventory import LINK, POINT, RELOCATE, UNSETTLED, Inventory, Item
from truepass.repo.copies.relocation import Relocation
from truepass.system.process.files import clone_file, copy_file


def _is_reusable(item: Item, *, has_moved: bool) -> bool:
    """Whether a kept file whose original looks unchanged can be trusted. `has_moved`: other paths are relocated now."""
    way, _source, _size, _inode, changed = item
    return changed != UNSETTLED and not (has_moved and way in (LINK, RELOCATE))


class MirrorManifest(NamedTuple):
    """What a mirror held when it was last brought up to date. A file that has been removed since may be in it."""

    files: dict[str, Item]
    folders: dict[str, int]
    """With the time at which each last gained or lost an entry."""
    born: int
    """No file that git wrote into the copy is older."""
    sources: list[str]
    """The user's paths that were relocated."""


class Mirror:
    """Brings an inventory's files into one copy. `earlier` says what a kept copy has already."""

    def __init__(
        self,
        top: str,
        inventory: Inventory,
        relocation: Relocation,
        earlier: MirrorManifest,
        cancelled: threading.Event,
    ) -> None:
        """`top` is the folder that the inventory's paths start from."""
        self.not_to_keep: set[str] = set()
        """Files that hold this copy's path or the user's secrets, and so are not kept."""
        self._top, self._inventory, self._relocation = top, inventory, relocation
        self._earlier, self._cancelled = earlier, cancelled
        self._data = frozenset(inventory.data)
        self._can_clone = True
        self._outdated: set[str] = set()

    def remove_outdated(self) -> None:
        """Remove what no longer matches the inventory. Call it before git writes, which may use these paths."""
        wanted, earlier = self._inventory.files, self._earlier
        has_moved = earlier.sources != sorted(self._relocation.moves)
        self._outdated = {
            path
            for path, item in earlier.files.items()
            if wanted.get(path) != item or not _is_reusable(item, has_moved=has_moved)
        }
        unwanted = earlier.folders.keys() - self._inventory.folders.keys()
        if not self._outdated and not unwanted:
            return
        present = dict(self._real_folders(earlier.folders))
        for path in self._outdated:
            if os.path.dirname(path) in present:
                with suppress(OSError):
                    os.unlink(f"{self._top}/{path}")
        for path in sorted(unwanted & present.keys(), reverse=True):
            with suppress(OSError):
                os.rmdir(f"{self._top}/{path}")

    def add_missing(self) -> None:
        """Bring each file that the copy lacks. What it already has at a path stays. Raises OSError."""
        present = dict(self._real_folders(self._inventory.folders, make=True))
        disturbed = {path for path, changed in present.items() if self._earlier.folders.get(path) != changed}
        known = self._earlier.files
        for path in self._inventory.files:
            folder = path.rpartition("/")[0]
            is_in_doubt = folder in disturbed or (folder in present and (path not in known or path in self._outdated))
            if is_in_doubt and not self._cancelled.is_set() and not os.path.lexists(f"{self._top}/{path}"):
                self.bring(path)

    def bring(self, path: str) -> None:
        """Write one file of the inventory, where nothing is. Raises OSError."""
        way, source, *_facts = self._inventory.files[path]
        target = f"{self._top}/{path}"
        # The user's file may have gone since the inventory was taken, or may not be theirs to read.
        with suppress(FileNotFoundError, PermissionError):
            if way == LINK:
                leads_to = self._relocation.link(target, source)
                os.symlink(leads_to, target)
                if leads_to != os.readlink(source):
                    self.not_to_keep.add(path)
                return
            if not self._cloned(source, target):
                if way == POINT:
                    os.symlink(source, target)
                    return
                copy_file(source, target)
            if way == RELOCATE and (self._relocation.rewrite(target) or path in self._data):
                self.not_to_keep.add(path)
            if path in self._data:
                self._backdate(target)

    def manifest(self, now: int) -> MirrorManifest:
        """Return what the mirror has now, for the next use of a kept copy.

        `now` is the file system's time. A folder that changed in this very tick could change again unnoticed.
        """
        folders = dict(self._real_folders(self._inventory.folders))
        times = {path: changed if changed < now else UNSETTLED for path, changed in folders.items()}
        return MirrorManifest(self._inventory.files, times, self._earlier.born, sorted(self._relocation.moves))

    def _backdate(self, target: str) -> None:
        """To `make`, the user's build must look older than each side's sources, also those kept from before."""
        facts = os.stat(target)
        if facts.st_mtime_ns >= self._earlier.born:
            os.utime(target, ns=(facts.st_atime_ns, self._earlier.born - 1))

    def _cloned(self, source: str, target: str) -> bool:
        if self._can_clone:
            try:
                clone_file(source, target)
            except (FileNotFoundError, PermissionError):
                raise
            except OSError:
                self._can_clone = False
        return self._can_clone

    def _real_folders(self, paths: Iterable[str], *, make: bool = False) -> Iterator[tuple[str, int]]:
        """Yield the paths that are real folders inside real folders, each with its time of change.

        `paths` must list outer folders first. With `make`, missing ones are made.
        """
        real = {""}
        for path in paths:
            if path.rpartition("/")[0] not in real:
                continue
            full = f"{self._top}/{path}"
            if make and not os.path.lexists(full):
                os.mkdir(full)
            with suppress(OSError):
                if stat.S_ISDIR((facts := os.lstat(full)).st_mode):
                    real.add(path)
                    yield path, facts.st_ctime_ns
