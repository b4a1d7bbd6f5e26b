"""A disposable copy of the project: a tree's files, the user's dependencies and data, and no way back to theirs."""

import os
import re
import threading
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.roles import matches
from truepass.worktree import folders, pythons
from truepass.worktree.checkout import Checkout
from truepass.worktree.git import without_repository
from truepass.worktree.mirror import Mirror
from truepass.worktree.reading import text_in
from truepass.worktree.relocation import Relocation
from truepass.worktree.scratch import is_behind_link, remove
from truepass.worktree.snapshot import Snapshot
from truepass.worktree.store import Store

Listing = dict[str, tuple[int, int, int] | None]
"""Each path in a copy, apart from dependencies and caches: a file's time, size and mode, or None for a folder."""

_NO_REPLAYED_RESULTS = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false"}


class Original(NamedTuple):
    """What every copy is made from."""

    store: Store
    snapshot: Snapshot
    env: Mapping[str, str]
    spellings: tuple[str, ...]
    """The repository's root, also as the user reaches it through symbolic links."""
    environments: tuple[str, ...]
    """Virtual environments outside the repository that each copy gets its own of."""
    hard_links: bool = True
    leave_out: tuple[str, ...] = ()


def survey(store: Store, snapshot: Snapshot, *, cwd: Path, commands: Sequence[str]) -> Original:
    """Find what the command lines that will run in the copies need from outside the repository."""
    root = store.repository.root
    env = without_repository(os.environ)
    if managed := pythons.managed_environment(commands, cwd, env):
        env["VIRTUAL_ENV"] = managed
    mentioned = (Path(path) for name in ("PWD", "VIRTUAL_ENV") if (path := env.get(name)))
    aliases = [str(folder) for path in mentioned for folder in (path, *path.parents) if folder.resolve() == root]
    spellings = tuple(dict.fromkeys([str(root), *filter(os.path.isabs, aliases)]))
    return Original(store, snapshot, env, spellings, tuple(pythons.outside_environments(commands, spellings, env)))


class Copy:
    """Lives in a folder of its own under `scratch`, and goes when that is removed."""

    def __init__(self, original: Original, scratch: Path, *, cancelled: threading.Event | None = None) -> None:
        self.original = original
        self.name = f"truepass_{os.urandom(4).hex()}"
        """Unique, fit for a database or a Compose project, and silent on which side this is."""
        self.folder = scratch / self.name.removeprefix("truepass_")
        self._source = original.store.repository.root
        self.root = self.folder / "in" / (self._source.name or "project")
        self.environments = {path: self.folder / f"venv{place}" for place, path in enumerate(original.environments)}
        moves = dict.fromkeys(original.spellings, str(self.root))
        for path, target in self._linked_environments().items():
            moves[path] = str(target)
        for path, target in self.environments.items():
            moves |= dict.fromkeys((path, os.path.realpath(path)), str(target))
        self.relocation = Relocation(moves)
        self._mirror = Mirror(
            self.relocation,
            hard_links=original.hard_links,
            leave_out=self._is_left_out,
            cancelled=cancelled or threading.Event(),
        )

    def fill(self, tree: str) -> None:
        """Raises GitError or OSError."""
        self.root.parent.mkdir(parents=True)
        (self.folder / "tmp").mkdir()
        self._checkout = Checkout(self.original.store, self.original.snapshot, self.root, self.relocation)
        self._checkout.switch(tree)
        own = [f".truepass/{path.name}" for path in (self._source / ".truepass").glob("*") if path.name != "local"]
        for path in (*self.original.snapshot.extras, *own, "truepass.toml"):
            if not is_behind_link(self.root, path):
                self._mirror.add(str(self._source / path), str(self.root / path))
        for path, target in self.environments.items():
            self._mirror.add_dependencies(os.path.realpath(path), str(target))
        # Node looks upwards, which is how a worktree inside the main checkout finds its packages.
        above = next(filter(Path.is_dir, (folder / "node_modules" for folder in self._source.parents)), None)
        if above and (self.root / "package.json").exists() and not (self.root / "node_modules").exists():
            self._mirror.add_dependencies(str(above.resolve()), str(self.root.parent / "node_modules"))

    def switch(self, tree: str) -> None:
        self._checkout.switch(tree)
        # Bytecode is trusted by size and whole seconds, so an edit of equal length in the same second would be missed.
        for path in self.listing(caches=True):
            if os.path.basename(path) == "__pycache__":
                remove(self.root / path)

    @property
    def data_files(self) -> list[str]:
        """The ignored files that were really copied, relative to the root."""
        return [os.path.relpath(path, self.root) for path in self._mirror.data]

    @property
    def dependency_folders(self) -> list[str]:
        return self._mirror.dependencies

    def environment(self) -> dict[str, str]:
        """The user's variables, pointing into this copy."""
        env = {name: self.relocation.text(value) for name, value in self.original.env.items()}
        env |= _NO_REPLAYED_RESULTS
        env |= {"TMPDIR": str(self.folder / "tmp"), "COMPOSE_PROJECT_NAME": self.name, "TRUEPASS_COPY": self.name}
        env["TRUEPASS_MOVED"] = "\n".join([str(self.root), *self.original.spellings])
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [pythons.REDIRECT_FOLDER, env.get("PYTHONPATH")]))
        if self._shares_cargo_builds():
            env |= dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(self.folder / "target"))
        return env

    def listing(self, *, caches: bool = False) -> Listing:
        """With `caches`, cache folders are named too, though not entered."""
        found: Listing = {}
        pending = [""]
        while pending:
            folder = pending.pop()
            full, prefix = f"{self.root}/{folder}", folder and f"{folder}/"
            entries = []
            with suppress(OSError), os.scandir(full) as scan:
                entries = list(scan)
            if folder and folders.may_belong_to_a_tool(full, (entry.name for entry in entries)):
                if folders.is_dependencies(full):
                    continue
                if folders.is_cache(full):
                    if caches:
                        found[folder] = None
                    continue
            if folder:
                found[folder] = None
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if folder or entry.name != ".git":
                        pending.append(prefix + entry.name)
                elif not folders.has_cache_name(entry.name):
                    try:
                        facts = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    found[prefix + entry.name] = (facts.st_mtime_ns, facts.st_size, facts.st_mode)
        return found

    def undo(self, paths: Set[str], pristine: Listing) -> None:
        """Put these paths back as `fill` made them; those that it did not make are removed."""
        for path in sorted(paths):
            if os.path.dirname(path) not in paths:
                self.delete(path)
        again = sorted(path for path in paths if path in pristine)
        for path in again:
            target = self.root / path
            (target if pristine[path] is None else target.parent).mkdir(parents=True, exist_ok=True)
            if source := self._mirror.data.get(str(target)):
                self._mirror.copy_data_file(source, str(target))
        if again:
            self._checkout.restore(again)

    def delete(self, path: str) -> None:
        if not is_behind_link(self.root, path):
            remove(self.root / path)

    def _is_left_out(self, source: str) -> bool:
        return bool(self.original.leave_out) and matches(os.path.relpath(source, self._source), self.original.leave_out)

    def _linked_environments(self) -> dict[str, Path]:
        """Dependency folders that the project reaches by a link to elsewhere, with their place in the copy."""
        links = [path for path in self.original.snapshot.extras if (self._source / path).is_symlink()]
        return {
            os.path.realpath(self._source / path): self.root / path
            for path in links
            if folders.is_dependencies(str(self._source / path))
        }

    def _shares_cargo_builds(self) -> bool:
        """Whether Cargo is set to build outside the project, where one side would find the other's binaries."""
        env = self.original.env
        if any(name in env for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")):
            return True
        home = Path(env.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
        places = ((home, ""), (self.root / ".cargo", r"""[ \t]*=[ \t]*['"](/|\.\.|\{)"""))
        return any(
            re.search(rf"(?m)^[^#\n]*(target|build)-dir{outside}", text_in(folder / name))
            for folder, outside in places
            for name in ("config.toml", "config")
        )


def differing(before: Listing, after: Listing) -> set[str]:
    return {path for path, _facts in before.items() ^ after.items()}
