"""A private git object folder that borrows the repository's objects, so that new trees never go into `.git`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from truepass.core.messages import say
from truepass.core.paths import is_repository_root
from truepass.repo.git import GitError, Repository, find_repository, git, split_paths
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file

OWN_FILES = (".truepass", "truepass.toml")
"""Left out of every tree: truepass's records and settings are no part of a change."""

STAT_CACHE = "stat-cache-1.json"

SUBMODULE = "160000"
SYMLINK = "120000"


class Blob(NamedTuple):
    mode: str
    id: str


class FileChange(NamedTuple):
    """A path that differs between two trees. A rename is a deletion and an addition."""

    path: str
    old: Blob | None
    new: Blob | None


class Store:
    """The private object folder of one repository. Its trees are flat: a submodule is an ordinary folder in them."""

    def __init__(self, repository: Repository, folder: Path | None = None) -> None:
        """`folder` defaults to `.truepass/local/objects`. Raises OSError where that cannot be written."""
        self.repository = repository
        self.folder = folder or local_folder(repository.root) / "objects"
        # A cloned repository can bring such a link, and pruning would then delete what it leads to.
        if self.folder.is_symlink():
            raise OSError(say("errors.file.is_link", path=self.folder))
        self._borrow(repository.common_dir / "objects")

    def git(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Run git so that it writes objects into this store, and uses `index` in place of the repository's index."""
        env = {"GIT_OBJECT_DIRECTORY": str(self.folder)}
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        return git(self.repository.root, *arguments, stdin=stdin, env=env)

    @contextmanager
    def index(self) -> Iterator[Path]:
        """Yield the path for a temporary index that no other process uses."""
        path = self.folder / f"index-{os.urandom(8).hex()}"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
            path.with_suffix(".lock").unlink(missing_ok=True)

    def submodule(self, path: str) -> "Store | None":
        """Return the store of a submodule, which shares this folder, or None if it is not checked out."""
        folder = self.repository.root / path
        return Store(find_repository(folder), self.folder) if is_repository_root(folder) else None

    def tree_of(self, commit: str) -> str:
        """Return the commit's files as a tree that can be compared with a snapshot's."""
        edits: dict[str, Blob | None] = dict.fromkeys(self.files(commit, *OWN_FILES))
        for path, blob in self.files(commit, mode=SUBMODULE).items():
            if inner := self.submodule(path):
                if not inner.repository.commit(blob.id):
                    raise GitError(say("errors.git.submodule_lacks", path=path, commit=blob.id[:12]))
                edits |= self.grafted(path, inner.tree_of(blob.id))
        return self.edited(commit, edits)

    def grafted(self, path: str, tree: str) -> dict[str, Blob | None]:
        """Return the edits that put a tree in the place of a submodule."""
        return {path: None} | {f"{path}/{name}": blob for name, blob in self.files(tree).items()}

    def files(self, tree: str, *paths: str, mode: str = "") -> dict[str, Blob]:
        """Return the files of a tree: all of them, those at or under `paths`, or those of one mode."""
        listing = self.git("--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", *paths)
        prefix = mode.encode()
        rows = (os.fsdecode(row).split("\t", 1) for row in listing.split(b"\0") if row and row.startswith(prefix))
        return {path: Blob(facts[:6], facts.rpartition(" ")[2]) for facts, path in rows}

    def changes(self, old: str, new: str) -> list[FileChange]:
        """Return the files that differ between two trees."""
        fields = split_paths(self.git("diff-tree", "-r", "-z", "--no-renames", "--raw", old, new))
        found = []
        for facts, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, letter = facts[1:].split()
            before = None if letter == "A" else Blob(old_mode, old_id)
            after = None if letter == "D" else Blob(new_mode, new_id)
            found.append(FileChange(path, before, after))
        return found

    def read(self, blob: Blob | None) -> bytes:
        """Return a blob's content, which is empty for None and for a submodule."""
        return self.git("cat-file", "blob", blob.id) if blob and blob.mode != SUBMODULE else b""

    def text(self, blob: Blob | None) -> str:
        """Return a blob's text. Bytes that are not UTF-8 survive a round trip through `add_text`."""
        return self.read(blob).decode(errors="surrogateescape")

    def add_text(self, text: str, *, mode: str = "100644") -> Blob:
        data = text.encode(errors="surrogateescape")
        return Blob(mode, self.git("hash-object", "-w", "--stdin", stdin=data).decode().strip())

    def edited(self, tree: str, edits: Mapping[str, Blob | None]) -> str:
        """Return a tree like this one with these paths set, or removed where the blob is None."""
        if not edits:
            return self.git("rev-parse", f"{tree}^{{tree}}").decode().strip()
        with self.index() as index:
            self.git("read-tree", tree, index=index)
            self.edit_index(index, edits)
            return self.git("write-tree", "--missing-ok", index=index).decode().strip()

    def edit_index(self, index: Path, edits: Mapping[str, Blob | None]) -> None:
        if removed := [os.fsencode(path) + b"\0" for path, blob in edits.items() if not blob]:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=b"".join(removed), index=index)
        if rows := [os.fsencode(f"{blob.mode} {blob.id}\t{path}\0") for path, blob in edits.items() if blob]:
            self.git("update-index", "--replace", "-z", "--index-info", stdin=b"".join(rows), index=index)

    def _borrow(self, objects: Path) -> None:
        """List a repository's object folder among this store's alternates, where git also looks for objects."""
        listing = self.folder / "info" / "alternates"
        known = listing.read_bytes().splitlines() if listing.exists() else []
        if os.fsencode(objects) not in known:
            listing.parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "pack").mkdir(exist_ok=True)
            replace_file(listing, b"\n".join([*filter(os.path.isdir, known), os.fsencode(objects), b""]))
