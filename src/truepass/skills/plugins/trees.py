"""The same reading of files for the disk and for a commit. Paths are absolute in both."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.repo.git import git, split_paths
from truepass.system.filesets import File, read_file

LARGEST = 200 * 2**20
MOST_FILES = 20_000

_CLUTTER = frozenset({".git", ".truepass", "__pycache__", ".DS_Store", ".venv"})
_DEEPEST_LINKS = 4
_LONGEST_CHAIN = 40


class Tree(Hashable, Protocol):
    """Files and folders. Every method but `real` takes paths that `real` has returned."""

    def real(self, path: Path) -> Path:
        """Return the path with its links resolved. It need not exist."""

    def size(self, path: Path) -> int | None:
        """Return the size of a file, or None if the path is no file."""

    def children(self, folder: Path) -> list[str]:
        """Return the names in a folder, sorted; none if the path is no folder."""

    def read(self, paths: Collection[Path]) -> dict[Path, File]:
        """Read these files."""


@dataclass(frozen=True)
class Disk:
    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def size(self, path: Path) -> int | None:
        return os.path.getsize(path) if os.path.isfile(path) else None

    def children(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        except OSError as error:
            raise unreadable(error) from error

    def read(self, paths: Collection[Path]) -> dict[Path, File]:
        try:
            return {path: read_file(path) for path in paths}
        except OSError as error:
            raise unreadable(error) from error


class _Blob(NamedTuple):
    mode: str
    id: str
    size: int


class Commit:
    """A commit's files at the paths that a checkout in `root` would give them. Its methods raise GitError."""

    def __init__(self, root: Path, commit: str) -> None:
        self._root = root
        self._blobs: dict[str, _Blob] = {}
        self._folders: dict[str, list[str]] = defaultdict(list)
        self._contents: dict[str, bytes] = {}
        for line in split_paths(git(root, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit)):
            facts, _, name = line.partition("\t")
            mode, kind, identity, size = facts.split()
            path = os.path.join(root, name)
            self._folders[os.path.dirname(path)].append(os.path.basename(path))
            if kind == "blob":
                self._blobs[path] = _Blob(mode, identity, int(size))

    def real(self, path: Path) -> Path:
        done, waiting, links = "/", list(reversed(path.parts[1:])), 0
        while waiting:
            step = os.path.normpath(os.path.join(done, waiting.pop()))
            blob = self._blobs.get(step)
            if blob and blob.mode == "120000" and links < _LONGEST_CHAIN:
                links += 1
                waiting += reversed(Path(os.fsdecode(self.read([Path(step)])[Path(step)].data)).parts)
            else:
                done = step
        return Path(done)

    def size(self, path: Path) -> int | None:
        blob = self._blobs.get(str(path))
        return blob.size if blob and blob.mode != "120000" else None

    def children(self, folder: Path) -> list[str]:
        return sorted(self._folders.get(str(folder), ()))

    def read(self, paths: Collection[Path]) -> dict[Path, File]:
        blobs = {path: self._blobs[str(path)] for path in paths}
        if wanted := {blob.id: blob.size for blob in blobs.values() if blob.id not in self._contents}:
            answer, end = git(self._root, "cat-file", "--batch", stdin="\n".join([*wanted, ""]).encode()), -1
            for identity, size in wanted.items():
                start = answer.index(b"\n", end + 1) + 1
                end = start + size
                self._contents[identity] = answer[start:end]
        return {path: File(self._contents[blob.id], blob.mode == "100755") for path, blob in blobs.items()}


@lru_cache(maxsize=2)
def commit_tree(root: Path, commit: str) -> Commit:
    """Return the tree of a commit, given by its full id. It is listed once for all the skills of a repository."""
    return Commit(root, commit)


def unreadable(error: OSError) -> InputError:
    return InputError(say("errors.file.unreadable", path=error.filename, reason=error.strerror))


def too_large(what: object) -> InputError:
    return InputError(say("skill_errors.skill.too_large", what=what, most_files=MOST_FILES, largest=LARGEST // 2**20))


def walk(tree: Tree, folder: Path, *, hide: Callable[[Path], bool], links: int = 0) -> Iterator[tuple[str, Path]]:
    """Yield each file under a real folder: its path from there, and its real path. Links are followed.

    `hide` is asked about each file and folder, and about where a link leads.
    """
    for name in tree.children(folder):
        if name in _CLUTTER or hide(path := folder / name):
            continue
        real = tree.real(path)
        is_link = real != path
        if is_link and (folder.is_relative_to(real) or hide(real)):
            continue
        if tree.size(real) is not None:
            yield name, real
        elif links + is_link <= _DEEPEST_LINKS:
            for inner, found in walk(tree, real, hide=hide, links=links + is_link):
                yield f"{name}/{inner}", found


def fits(tree: Tree, paths: Collection[Path]) -> bool:
    """Whether these files are few and small enough to copy for each run."""
    return len(paths) <= MOST_FILES and sum(tree.size(path) or 0 for path in paths) <= LARGEST


def read_named(tree: Tree, paths: Mapping[str, Path]) -> dict[str, File]:
    """Read the files that `walk` found, by their names."""
    files = tree.read(paths.values())
    return {name: files[path] for name, path in paths.items()}
