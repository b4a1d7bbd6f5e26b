"""What is known of the project that a conversation works on: its folder, its worktrees and its own programs."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

from truepass.core.textfile import start_of
from truepass.repo.worktrees import other_worktrees

# Where agents and their helpers put worktrees by habit.
_WORKTREE = r"(?:.*/)?(?:\.worktrees?|(?:\.\w+/|[\w.-]+[.-])worktrees|\.git/wt|\.wt)/[^/]+(?=/|$)"
# In each manifest, the part that names the programs which the project installs.
_PROGRAM_TABLES = {
    "pyproject.toml": r"(?m)^\[(?:project|tool\.poetry)\.scripts\][^\[]*",
    "setup.cfg": r"console_scripts[^\[]*",
    "setup.py": r"console_scripts[^\]]*\]?[^\]]*",
    "package.json": r'"bin"\s*:\s*\{[^}]*|\A\s*\{\s*"name"[^,]*',
    "Cargo.toml": r"(?m)^name *=.*",
    "go.mod": r"(?m)^module .*",
}
_LARGEST_MANIFEST = 2**16


def is_rooted(path: str) -> bool:
    """Whether a path starts at a home, a variable or a drive, so that `os.path` must not join it to a folder."""
    return path.startswith(("~", "$")) or path[1:3] == ":/"


class ProjectLayout:
    """`root` is the project's folder, empty if unknown. `tests` and `sources` are the settings of those names."""

    def __init__(self, root: str = "", *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> None:
        self.root, self.tests, self.sources = root.replace("\\", "/"), tests, sources
        self.added_worktrees: list[str] = []
        """The worktrees that the conversation made. They may be gone by now."""

    def add_worktree(self, path: str) -> None:
        if (worktree := self.from_root(path)) not in self.added_worktrees:
            self.added_worktrees.append(worktree)

    def from_root(self, path: str) -> str:
        """Return a path in one spelling: relative if it lies in the project, and else absolute."""
        if not self.root or path.startswith(("~", "$")):
            return path
        whole = os.path.normpath(path if is_rooted(path) else os.path.join(self.root, path))
        return "" if whole == self.root else whole.removeprefix(f"{self.root}/")

    def split(self, path: str) -> tuple[str, str]:
        """Return the worktree that holds a path, and the path inside it. The session's own checkout is empty."""
        if path.startswith(("/", "../")) or path == ".." or path[1:3] == ":/":
            path = self.from_root(path)
        known = (*self.added_worktrees, *self._worktrees_on_disk)
        worktree = next((each for each in known if each and f"{path}/".startswith(f"{each}/")), "")
        if not worktree and ("worktree" in path or "wt/" in path) and (found := re.match(_WORKTREE, path)):
            # A transcript that names no folder has absolute paths, which may all lie in the session's own worktree.
            worktree = found[0] if self.root else ""
        if not worktree and self.root and path.startswith((f"{self.root}-", f"{self.root}.")):
            # A folder beside the project that is named after it is one too.
            worktree = self.root + path.removeprefix(self.root).partition("/")[0]
        return worktree, path[len(worktree) + 1 :] if worktree else path

    @cached_property
    def programs(self) -> set[str]:
        """The names that the product may be called by: that of its folder, and those in its manifests."""
        names = {os.path.basename(self.root)}
        for manifest, table in _PROGRAM_TABLES.items():
            if self.root and (data := start_of(f"{self.root}/{manifest}", _LARGEST_MANIFEST)):
                text = data.decode(errors="replace")
                names.update(re.findall(r"[\w-]+", " ".join(re.findall(table, text))))
        return names

    @cached_property
    def _worktrees_on_disk(self) -> list[str]:
        """The repository's other checkouts, for a project that is on this machine, the innermost first."""
        folders = other_worktrees(self.root) if os.path.isdir(self.root) else ()
        return sorted(filter(None, map(self.from_root, folders)), key=len, reverse=True)
