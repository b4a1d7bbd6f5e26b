"""The files of a tree, written into a clone of its own."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from truepass.repo.copies.relocation import Relocation
from truepass.repo.git import git, join_paths, split_paths
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import SYMLINK, Store
from truepass.system.scratch import is_behind_link

# Filtered files are taken from the user's disk afterwards; Git LFS would go to the network for them.
_NO_DOWNLOADS = {"GIT_LFS_SKIP_SMUDGE": "1"}


class Checkout:
    """A `git clone --shared` at the user's HEAD, whose index and files are those of a tree in the store."""

    def __init__(self, store: Store, snapshot: Snapshot, root: Path, relocation: Relocation, *, index: Path) -> None:
        """Make `root` a clone. It has no `.git` yet, but may have the files of a kept copy.

        `index` is our own index of those files, apart from the one that commands in the copy use.
        """
        self.outward_links: list[str] = []
        """Where tracked links lead outside the copy."""
        self._index = index
        self._store = store
        self._snapshot = snapshot
        self._root = root
        self._relocation = relocation
        self._tree = ""
        original = store.repository.root
        no_push = ("-c", f"remote.origin.pushurl={os.devnull}")
        clone = index.with_name("clone")
        git(root.parent, "clone", "-q", "--shared", "--no-checkout", "--template=", *no_push, str(original), str(clone))
        (clone / ".git").rename(root / ".git")
        alternates = root / ".git" / "objects" / "info" / "alternates"
        alternates.parent.mkdir(exist_ok=True)
        with alternates.open("ab") as file:
            file.write(os.fsencode(store.folder) + b"\n")

    def switch(self, tree: str) -> set[str]:
        """Make the tracked files those of the tree. Returns the paths that may have been written or removed."""
        touched = set()
        if self._index.exists():
            touched.update(split_paths(self._git("diff-index", "--name-only", "--no-renames", "-z", tree)))
        if any(path.endswith(".gitattributes") for path in touched):
            # Git would leave the files that it has converted by other rules as they are.
            self._git("read-tree", "--reset", "-u", os.fsdecode(self._git("mktree")).strip())
            touched.update(self._store.files(tree))
        self._git("read-tree", "--reset", "-u", tree)
        shutil.copy2(self._index, self._root / ".git" / "index")
        # Git reads again each file of the same second as its index, in case of an edit. Ours are undone by then.
        os.utime(self._index, (time.time() + 2,) * 2)
        self._tree = tree
        differing = self._differing()
        touched |= self._mend_contents(differing)
        self._mark_as_new(differing)
        return touched | differing | self._mend_links()

    def restore(self, paths: Iterable[str]) -> None:
        """Write those of the paths that are in the tree again."""
        if wanted := set(paths).intersection(split_paths(self._git("ls-files", "-z"))):
            self._git("checkout-index", "-f", "-z", "--stdin", stdin=join_paths(sorted(wanted)))
            self._mend_contents(self._differing(), only=wanted)
            self._mend_links()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(self._root, *arguments, stdin=stdin, env={**_NO_DOWNLOADS, "GIT_INDEX_FILE": str(self._index)})

    def _differing(self) -> set[str]:
        """Return the paths at which this tree differs from the user's files."""
        return {change.path for change in self._store.changes(self._tree, self._snapshot.tree)}

    def _mend_contents(self, differing: set[str], *, only: set[str] | None = None) -> set[str]:
        """Mend files that git writes otherwise than the user has them, with converted line ends or through a filter.

        Returns the paths that may have been written.
        """
        original = self._store.repository.root
        filtered = set(split_paths(self._git("ls-files", "-z", "--", ".", ":(exclude,attr:!filter)")))
        doubtful = {*self._snapshot.edited, *self._snapshot.untracked, *filtered}
        if only is not None:
            doubtful &= only
        for path in doubtful - differing:
            if _is_plain_file(original / path) and _is_plain_file(self._root / path):
                shutil.copyfile(original / path, self._root / path)
        for path in doubtful & filtered & differing:
            if _is_plain_file(self._root / path):
                (self._root / path).write_bytes(self._store.git("cat-file", "--filters", f"{self._tree}:{path}"))
        return doubtful

    def _mark_as_new(self, paths: set[str]) -> None:
        """To `make`, a kept file must be newer than a build that the user has made since from its other version."""
        for path in paths:
            if _is_plain_file(self._root / path) and not is_behind_link(self._root, path):
                os.utime(self._root / path)

    def _mend_links(self) -> set[str]:
        """Point each tracked link at what it means in the user's folder, or the copy of that. Returns their paths."""
        links = self._store.files(self._tree, mode=SYMLINK)
        for path in links:
            if (link := self._root / path).is_symlink():
                self._relink(link, self._store.repository.root / path)
        return set(links)

    def _relink(self, link: Path, original: Path) -> None:
        target = os.readlink(link)
        if os.path.isabs(target) or not Path(os.path.normpath(link.parent / target)).is_relative_to(self._root):
            meant = os.path.normpath(original.parent / target)
            link.unlink()
            moved = self._relocation.path(meant)
            link.symlink_to(moved)
            if moved == meant:
                self.outward_links.append(meant)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
