"""Bringing what git does not hold into a copy: dependencies by clone or hard link, other data by a real copy.

A folder is never symlinked: through a link, `npm ci` empties the user's `node_modules` and `uv run` repoints their
virtual environment.
"""

import os
import shutil
import threading
from collections.abc import Callable

from truepass.process.files import clone_file
from truepass.worktree import folders
from truepass.worktree.relocation import Relocation

# Package stores inside node_modules. Its other dot-folders hold generated code, such as Prisma's client.
_STORES = (".pnpm", ".store", ".bun", ".deno")
_DEEPEST = 200
_IMPORT_HOOK_ENDINGS = (".pth", ".egg-link", "_editable.py", "_editable_loader.py")


class Mirror:
    def __init__(
        self,
        relocation: Relocation,
        *,
        hard_links: bool,
        leave_out: Callable[[str], bool],
        cancelled: threading.Event,
    ) -> None:
        self.dependencies: list[str] = []
        """The dependency folders made, by their path in the copy."""
        self.data: dict[str, str] = {}
        """Each data file made, with its original."""
        self._relocation = relocation
        self._leave_out = leave_out
        self._cancelled = cancelled
        self._ways_to_share: list[Callable[[str, str], object]] = [clone_file, *([os.link] if hard_links else [])]

    def add(self, source: str, target: str) -> None:
        """Bring one file or folder. What the copy already has at a path stays."""
        if not os.path.lexists(source) or (os.path.lexists(target) and not _is_folder(target)):
            return
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            return
        if os.path.islink(source) and self._leads_to_users_data(source, target):
            named_as_dependencies = os.path.basename(source) in folders.DEPENDENCY_NAMES
            source = os.path.realpath(source)
            if named_as_dependencies:
                self.add_dependencies(source, target)
                return
        self._add_data(source, target)

    def add_dependencies(self, source: str, target: str) -> None:
        self.dependencies.append(target)
        self._share_folder(source, target, depth=0)

    def copy_data_file(self, source: str, target: str) -> None:
        if os.path.islink(source):
            os.symlink(self._relocation.link(target, source), target)
        elif os.path.isfile(source) and os.access(source, os.R_OK):
            self._copy(source, target)
            name = os.path.basename(target)
            if folders.is_env_file(name) or name.endswith(".env"):
                self._relocation.rewrite(target)
        else:
            return
        self.data[target] = source

    def _leads_to_users_data(self, link: str, target: str) -> bool:
        """Whether a link leaves the repository for something that a command could overwrite."""
        real = os.path.realpath(link)
        # A folder around the repository or the copy cannot be copied into the copy.
        if any(path.startswith(os.path.join(real, "")) for path in (link, target)):
            return False
        if self._relocation.path(real) != real and not folders.is_dependencies(link):
            return False
        is_tools = real.startswith(("/nix/store/", "/usr/", "/dev/")) or os.path.basename(link).startswith("bazel-")
        return os.access(real, os.W_OK) and not is_tools

    def _add_data(self, source: str, target: str) -> None:
        if self._leave_out(source) or folders.has_cache_name(os.path.basename(source)):
            return
        if not _is_folder(source):
            if not os.path.lexists(target):
                self.copy_data_file(source, target)
        elif folders.is_dependencies(source):
            self.add_dependencies(source, target)
        elif not folders.is_cache(source) and not _is_linked_worktree(source):
            for entry in self._open(source, target):
                self._add_data(entry.path, os.path.join(target, entry.name))

    def _share_folder(self, source: str, target: str, *, depth: int, private: bool = False) -> None:
        """`private` folders, and the files at the top, are ones that package managers rewrite in place."""
        name = os.path.basename(target)
        packages = name == "node_modules"
        scripts = name == ".bin" or (name == "bin" and depth == 1)
        site = name == "site-packages" or name.endswith(".dist-info")
        for entry in self._open(source, target):
            path = f"{target}/{entry.name}"
            try:
                if entry.is_symlink():
                    os.symlink(self._relocation.link(path, entry.path), path)
                elif entry.is_dir():
                    generated = packages and entry.name.startswith(".") and entry.name not in _STORES
                    if not (generated and (entry.name == ".cache" or folders.has_cache_name(entry.name))):
                        self._share_folder(entry.path, path, depth=depth + 1, private=private or generated)
                elif not entry.is_file():
                    continue
                elif (scripts and entry.stat().st_size < 2**20) or depth == 0 or (site and _points_at_code(entry.name)):
                    self._copy(entry.path, path)
                    self._relocation.rewrite(path)
                elif private or packages:
                    self._copy(entry.path, path)
                else:
                    self._share(entry.path, path)
            except (FileExistsError, FileNotFoundError, PermissionError):
                continue

    def _open(self, source: str, target: str) -> list[os.DirEntry[str]]:
        if self._cancelled.is_set():
            return []
        if target.count("/") > _DEEPEST:
            raise OSError(
                f"{source[:100]}… is more than {_DEEPEST} folders deep; name it under leave_out in truepass.toml"
            )
        try:
            with os.scandir(source) as entries:
                listed = list(entries)
        except (PermissionError, FileNotFoundError):
            return []
        try:
            os.mkdir(target)
        except FileExistsError:
            return listed if _is_folder(target) else []
        return listed

    def _share(self, source: str, target: str) -> None:
        """Use the cheapest way that works here, and stop trying those that do not."""
        while self._ways_to_share:
            try:
                self._ways_to_share[0](source, target)
            except (FileExistsError, FileNotFoundError):
                raise
            except OSError:
                del self._ways_to_share[0]
            else:
                return
        self._copy(source, target)

    def _copy(self, source: str, target: str) -> None:
        if os.path.lexists(target):
            raise FileExistsError(target)
        if clone_file in self._ways_to_share:
            try:
                clone_file(source, target)
            except OSError:
                self._ways_to_share.remove(clone_file)
            else:
                return
        shutil.copy2(source, target)


def _points_at_code(name: str) -> bool:
    """Whether a file in site-packages may say where an editable install's source is."""
    return name.endswith(_IMPORT_HOOK_ENDINGS) or name.startswith(("__editable__", "_editable", "direct_url.json"))


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_linked_worktree(folder: str) -> bool:
    """Another checkout, as agents keep inside a repository. Its `.git` file leads back to the user's."""
    return os.path.isfile(os.path.join(folder, ".git"))
