"""What a copy needs beyond the files that git holds: the user's dependencies and ignored data, file by file.

A folder is never symlinked: through a link, `npm ci` would try to empty the user's `node_modules`, and Node would find
the user's code from it. Nor is a file hard-linked, since a write through either name changes both.
"""

import os
import time
from collections.abc import Callable, Collection
from functools import cached_property

from truepass.core.messages import say
from truepass.repo import folders

COPY = "copy"
RELOCATE = "relocate"
"""A copy, in which paths into the user's folder are then changed."""
LINK = "link"
"""The original is a symbolic link."""
POINT = "point"
"""Too large to write out for nothing: a clone where the file system has them, else a link to the original."""

Item = tuple[str, str, int, int, int]
"""How the file is brought, its original, and that one's size, inode and time of change.

It is a plain tuple because `marshal`, which stores a kept copy's manifest, takes no named one.
"""

UNSETTLED = -1
"""Stands for the time of a file that has only just changed, and could change again within the same tick."""

_DEEPEST = 200
_IMPORT_HOOK_ENDINGS = (".pth", ".egg-link", "_editable.py", "_editable_loader.py")

_LARGE_FILE = 64 * 2**20
_LARGE_FOLDER = 96 * 2**20
_WORTH_A_LINK = 16 * 2**10
# A script finds its neighbours from its real path, and a database is opened for writing even to be read.
_NEVER_POINTED = (".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".jar", ".db", ".sqlite", ".sqlite3", "-wal")
_SECOND, _TICK = 10**9, 50 * 10**6


class Inventory:
    """The files and folders to bring into each copy. Its paths are relative to the folder around a copy's root."""

    def __init__(
        self,
        *,
        is_moved: Callable[[str], bool],
        is_left_out: Callable[[str], bool],
        temporary: str,
        may_point: bool,
        written: Collection[str],
    ) -> None:
        """`is_moved` tells the paths that a copy has its own of. Runs are known to write to the `written` originals."""
        self.files: dict[str, Item] = {}
        self.folders: dict[str, None] = {}
        """Each after the one around it."""
        self.dependencies: list[str] = []
        self.data: list[str] = []
        """The files that are no dependencies."""
        self.left_out: list[str] = []
        """What the settings leave out, and the build folders that would carry one side's code to the other."""
        self._is_moved, self._is_left_out, self._temporary = is_moved, is_left_out, temporary
        self._may_point, self._written = may_point, written
        self._started = time.time_ns()

    @cached_property
    def size(self) -> int:
        return sum(size for way, _source, size, _inode, _time in self.files.values() if way != POINT)

    @cached_property
    def pointed(self) -> set[str]:
        return {source for way, source, *_facts in self.files.values() if way == POINT}

    def add(self, source: str, target: str) -> None:
        """Add one file or folder. Raises OSError."""
        if not os.path.lexists(source):
            return
        if os.path.islink(source) and self._leads_to_users_data(source):
            named_as_dependencies = os.path.basename(source) in folders.DEPENDENCY_NAMES
            source = os.path.realpath(source)
            if named_as_dependencies:
                self.add_dependencies(source, target)
                return
        self._add_folders_around(target)
        first = len(self.data)
        self._add_data(source, target)
        self._point_if_large(self.data[first:])

    def add_dependencies(self, source: str, target: str) -> None:
        self._add_folders_around(target)
        self.dependencies.append(target)
        self._add_packages(source, target, depth=0)

    def _add_folders_around(self, target: str) -> None:
        if (parent := os.path.dirname(target)) and parent not in self.folders:
            self._add_folders_around(parent)
            self.folders[parent] = None

    def _leads_to_users_data(self, link: str) -> bool:
        """Whether a link leaves the repository for something that a command may want to change."""
        real = os.path.realpath(link)
        # A folder around the repository or the copy cannot be copied into the copy.
        if any(f"{path}/".startswith(os.path.join(real, "")) for path in (link, self._temporary)):
            return False
        if self._is_moved(real) and not folders.is_dependencies(link):
            return False
        is_tools = real.startswith(("/nix/store/", "/usr/", "/dev/")) or os.path.basename(link).startswith("bazel-")
        return os.access(real, os.W_OK) and not is_tools

    def _add_data(self, source: str, target: str) -> None:
        name = os.path.basename(target)
        if folders.has_cache_name(os.path.basename(source)):
            return
        if self._is_left_out(source):
            self.left_out.append(target)
        elif os.path.islink(source):
            self._add_data_file(LINK, source, target)
        elif os.path.isfile(source):
            if os.access(source, os.R_OK):
                self._add_data_file(RELOCATE if folders.holds_variables(name) else COPY, source, target)
        elif folders.is_dependencies(source):
            self.add_dependencies(source, target)
        elif folders.is_cache(source):
            self.left_out.append(target)
        elif os.path.isdir(source) and not _is_linked_worktree(source):
            for entry in self._add_folder(source, target):
                self._add_data(entry.path, f"{target}/{entry.name}")

    def _add_data_file(self, way: str, source: str, target: str) -> None:
        if self._add_file(way, source, target):
            self.data.append(target)

    def _add_packages(self, source: str, target: str, *, depth: int) -> None:
        name = os.path.basename(target)
        scripts = name == ".bin" or (name == "bin" and depth == 1)
        site = name == "site-packages" or name.endswith(".dist-info")
        for entry in self._add_folder(source, target):
            path = f"{target}/{entry.name}"
            if entry.is_file(follow_symlinks=False):
                names_paths = scripts or depth == 0 or (site and _points_at_code(entry.name))
                self._add_file(RELOCATE if names_paths else COPY, entry.path, path)
            elif entry.is_symlink():
                self._add_file(LINK, entry.path, path)
            elif entry.is_dir() and not (name == "node_modules" and _is_cache_of_packages(entry.name)):
                self._add_packages(entry.path, path, depth=depth + 1)

    def _add_file(self, way: str, source: str, target: str) -> bool:
        try:
            facts = os.lstat(source)
        except OSError:
            return False
        size, changed = facts.st_size, facts.st_ctime_ns
        if size >= _LARGE_FILE and self._can_point(source):
            way = POINT
        # Some file systems count whole seconds, and the others the ticks of the kernel's clock.
        if changed > self._started - (_TICK if changed % _SECOND else 2 * _SECOND):
            changed = UNSETTLED
        self.files[target] = (way, source, size, facts.st_ino, changed)
        return True

    def _point_if_large(self, targets: list[str]) -> None:
        """A folder of data may be large by the number of its files. One that runs write into is copied all the same."""
        items = {target: self.files[target] for target in targets}
        if sum(size for way, _source, size, *_facts in items.values() if way == COPY) < _LARGE_FOLDER:
            return
        if any(source in self._written for _way, source, *_facts in items.values()):
            return
        for target, (way, source, size, inode, changed) in items.items():
            if way == COPY and size >= _WORTH_A_LINK and self._can_point(source):
                self.files[target] = (POINT, source, size, inode, changed)

    def _can_point(self, source: str) -> bool:
        return self._may_point and not source.endswith(_NEVER_POINTED) and source not in self._written

    def _add_folder(self, source: str, target: str) -> list[os.DirEntry[str]]:
        """Add a folder, and return its entries."""
        if target.count("/") > _DEEPEST:
            raise OSError(say("errors.file.too_deep", source=source[:100], deepest=_DEEPEST))
        try:
            with os.scandir(source) as entries:
                listed = list(entries)
        except (PermissionError, FileNotFoundError):
            return []
        self.folders[target] = None
        return listed


def _is_cache_of_packages(name: str) -> bool:
    return name == ".cache" or (name.startswith(".") and folders.has_cache_name(name))


def _points_at_code(name: str) -> bool:
    """Whether a file in site-packages may say where an editable install's source is."""
    return name.endswith(_IMPORT_HOOK_ENDINGS) or name.startswith(("__editable__", "_editable", "direct_url.json"))


def _is_linked_worktree(folder: str) -> bool:
    """Whether this is a worktree, as agents keep inside a repository. Its `.git` leads to the user's."""
    return os.path.isfile(os.path.join(folder, ".git"))
