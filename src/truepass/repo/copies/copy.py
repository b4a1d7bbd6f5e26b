"""A disposable copy of the project: a tree's files, the user's dependencies and data, and no way back to theirs."""

import marshal
import os
import re
import stat
import threading
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path

from truepass.repo.copies import kept, pythons
from truepass.repo.copies.checkout import Checkout
from truepass.repo.copies.inventory import Inventory
from truepass.repo.copies.listing import Listing, outermost, rescan, scan
from truepass.repo.copies.mirror import Mirror, MirrorManifest
from truepass.repo.copies.needs import WrittenPath
from truepass.repo.copies.original import Original
from truepass.repo.copies.standins import StandIns
from truepass.repo.reading import text_in
from truepass.system.scratch import is_behind_link, remove

# Turborepo and Nx would otherwise replay the result of an earlier run from their caches.
_NO_REPLAYED_RESULTS = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false"}
_FOLDERS_IN_HOME = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

_TOP, _INDEX, _MANIFEST = "in", "index", "manifest"
_WORTH_KEEPING_FILES, _WORTH_KEEPING_BYTES = 500, 16 * 2**20
_BLOCK = 4096

_ONE_AT_A_TIME = threading.Lock()
"""Two threads that make many short system calls take three times as long as one, passing the interpreter's lock."""


class Copy:
    """One copy, in a folder of its own under `scratch`. It is removed with that folder, unless it was kept."""

    def __init__(
        self, original: Original, inventory: Inventory, needs: Sequence[WrittenPath], *, scratch: Path, temporary: Path
    ) -> None:
        """`temporary` is the folder to make this copy's TMPDIR in."""
        self.original = original
        self.name = f"truepass_{os.urandom(4).hex()}"
        """Unique, fit for a database or a Compose project, and silent on which side this is."""
        self.folder = scratch / self.name.removeprefix("truepass_")
        self.temporary = temporary / f"t{self.name[-7:]}"
        self._top = self.folder / _TOP
        self.root = self._top / original.name
        self.stand_ins = StandIns(self.folder / "own", original.home, {*original.caches, *original.writable}, needs)
        self.relocation = original.relocation(self._top, self.stand_ins.moves)
        self._inventory, self._needs = inventory, needs
        self._written: set[str] | None = set()
        """What has changed since `fill`, from the top. None once something may have changed unseen."""
        self._manifest: MirrorManifest | None = None
        self._was_kept = False

    def fill(self, tree: str, cancelled: threading.Event) -> None:
        """Write the tree's files, the dependencies and the home, reusing a kept copy. Raises GitError or OSError."""
        self._mirror = Mirror(str(self._top), self._inventory, self.relocation, self._take_kept(), cancelled)
        self._mirror.remove_outdated()
        self.root.mkdir(exist_ok=True)
        store, snapshot = self.original.store, self.original.snapshot
        if self.original.is_unattended:
            # The checkout would take these from the user's folder, where they may have been edited again.
            snapshot = snapshot._replace(edited=(), untracked=())
        self.checkout = Checkout(store, snapshot, self.root, self.relocation, index=self.folder / _INDEX)
        self.checkout.switch(tree)
        with _ONE_AT_A_TIME:
            self._mirror.add_missing()
            self._scanned = self._filled = scan(str(self.root))
        self.temporary.mkdir()
        self.renew_home()
        self._filled_at = self.temporary.stat().st_ctime_ns
        manifest = self._mirror.manifest(self._filled_at)
        self._folders = self._identify_folders(manifest.folders)
        self._manifest = None if cancelled.is_set() else manifest

    def keep(self) -> None:
        """Remove all that runs have left, and save the rest for the next `verify`, if that will save time."""
        if self._manifest is None or (self.original.is_unattended and not self._was_kept):
            return
        count = len(self._inventory.files) + len(self._filled)
        size = self._inventory.size + self._tracked_size()
        if count < _WORTH_KEEPING_FILES and size < _WORTH_KEEPING_BYTES:
            return
        with suppress(OSError):
            changed = self._changed_since_fill() if self._written is None else self._written
            for path in outermost({*changed, *self._mirror.not_to_keep, f"{self.root.name}/.git"}):
                if not is_behind_link(self._top, path):
                    remove(self._top / path)
                    if os.path.lexists(self._top / path):
                        return
            for entry in self.folder.iterdir():
                if entry.name not in (_TOP, _INDEX):
                    remove(entry)
            (self.folder / _MANIFEST).write_bytes(marshal.dumps(tuple(self._manifest)))
            kept.keep(self.original.root, self.folder, size + count * _BLOCK)

    def switch(self, tree: str) -> None:
        """Make the tracked files those of another tree."""
        touched = self.checkout.switch(tree)
        # Git makes and removes the folders around its files too.
        before = self.listing()
        outer = (_outermost_change(path, before, self.root) for path in touched)
        self._scanned = rescan(str(self.root), before, outer)
        # Bytecode is trusted by size and whole seconds, so an edit of equal length in the same second would be missed.
        for folder in {os.path.dirname(path) for path in touched}:
            self.delete(os.path.join(folder, "__pycache__"))

    def renew_home(self) -> None:
        self.stand_ins.make(self.relocation.folders())

    def need_for(self, path: str, named: Sequence[str]) -> WrittenPath | None:
        """Return what to copy so that a refused write to this real path succeeds, if anything would help.

        `named` are the paths in the configuration.
        """
        if path in self._inventory.pointed:
            return WrittenPath("", path)
        is_projects = Path(path).is_relative_to(self.original.root)
        need = None if is_projects else self.stand_ins.need_for(path, named)
        return None if need in self._needs else need

    def note_writes(self, paths: Iterable[str] | None) -> None:
        """Record changes in the copy's folder by their full paths. None says that some went unseen."""
        top = f"{self._top}/"
        if paths is None or self._written is None:
            self._written = None
            return
        for path in paths:
            if path.startswith(top):
                self._written.add(path.removeprefix(top))
            elif top.startswith(f"{path}/"):
                self._written = None
                return

    @property
    def data_files(self) -> list[str]:
        """The ignored files that came from the user's folder, relative to the root."""
        return [path.partition("/")[2] for path in self._inventory.data]

    @property
    def left_out(self) -> list[str]:
        """The user's ignored files and folders that the copy lacks on purpose, relative to the root."""
        return [path.partition("/")[2] for path in self._inventory.left_out]

    @property
    def dependency_folders(self) -> list[str]:
        return [str(self._top / path) for path in self._inventory.dependencies]

    def source_of(self, path: Path) -> Path | None:
        """Return the user's file from which a dependency or an ignored file of the copy was made."""
        item = self._inventory.files.get(os.path.relpath(path, self._top))
        return Path(item[1]) if item else None

    def environment(self) -> dict[str, str]:
        """Return the user's variables, changed to point into this copy."""
        original, home = self.original, self.stand_ins.home
        env = {name: self.relocation.text(value) for name, value in original.env.items()}
        for name in filter(original.env.__contains__, _FOLDERS_IN_HOME):
            if (folder := Path(original.env[name]).resolve()).is_relative_to(original.home):
                env[name] = str(home / folder.relative_to(original.home))
        env |= _NO_REPLAYED_RESULTS
        env |= {"HOME": home, "TMPDIR": str(self.temporary)}
        env |= {"COMPOSE_PROJECT_NAME": self.name, "TRUEPASS_COPY": self.name}
        env["TRUEPASS_MOVED"] = "\n".join([str(self.root), *original.spellings, *original.checkouts])
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [pythons.REDIRECT_FOLDER, env.get("PYTHONPATH")]))
        # A daemon that the user started would run the tests outside the sandbox.
        env["GRADLE_OPTS"] = f"{env.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false".strip()
        if self._shares_cargo_builds():
            env |= dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(self.folder / "target"))
        return env

    def listing(self) -> Listing:
        written = self.written()
        return scan(str(self.root)) if written is None else rescan(str(self.root), self._scanned, written)

    def written(self) -> list[str] | None:
        """Return the paths from the root at or beneath which anything changed since `fill`; None if unknown."""
        if self._written is None or self.root.name in self._written:
            return None
        inside = (path.partition("/") for path in self._written)
        return outermost(path for top, _, path in inside if top == self.root.name)

    def undo(self, paths: Set[str], pristine: Listing) -> None:
        """Put these paths back as `fill` made them; those that it did not make are removed."""
        for path in outermost(paths):
            self.delete(path)
        again = sorted(path for path in paths if path in pristine)
        for path in again:
            target = self.root / path
            (target if pristine[path] is None else target.parent).mkdir(parents=True, exist_ok=True)
            if f"{self.root.name}/{path}" in self._inventory.files:
                self._mirror.bring(f"{self.root.name}/{path}")
        if again:
            self.checkout.restore(again)

    def empty_temporary(self) -> None:
        remove(self.temporary)
        self.temporary.mkdir()

    def delete(self, path: str) -> None:
        self.note_writes([str(self.root / path)])
        if not is_behind_link(self.root, path):
            remove(self.root / path)

    def _take_kept(self) -> MirrorManifest:
        """Make the copy's folder, from a kept copy if there is a sound one, and return what it holds."""
        if kept.take(self.original.root, self.folder):
            with suppress(OSError, EOFError, ValueError, TypeError):
                manifest = MirrorManifest(*marshal.loads((self.folder / _MANIFEST).read_bytes()))
                if (self.folder / _INDEX).is_file() and self._top.is_dir():
                    self._was_kept = True
                    return manifest
            remove(self.folder)
        self._top.mkdir(parents=True)
        return MirrorManifest({}, {}, self._top.stat().st_ctime_ns, [])

    def _tracked_size(self) -> int:
        brought = set(self.data_files)
        return sum(each.size for path, each in self._filled.items() if each and path not in brought)

    def _identify_folders(self, mirrored: Iterable[str]) -> dict[str, tuple[int, int]]:
        name = self.root.name
        tracked = (f"{name}/{path}" for path, facts in self._filled.items() if facts is None)
        found = {path: os.lstat(f"{self._top}/{path}") for path in (name, *mirrored, *tracked)}
        return {path: (facts.st_ino, facts.st_mode) for path, facts in found.items()}

    def _changed_since_fill(self) -> Iterator[str]:
        """Yield what has changed. A file shows it by its ctime, and a folder by its inode and mode."""
        pending = [""]
        while pending:
            folder = pending.pop()
            for entry in os.scandir(self._top / folder):
                path, facts = os.path.join(folder, entry.name), entry.stat(follow_symlinks=False)
                if self._folders.get(path) == (facts.st_ino, facts.st_mode):
                    pending.append(path)
                elif stat.S_ISDIR(facts.st_mode) or facts.st_ctime_ns >= self._filled_at:
                    yield path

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


def _outermost_change(path: str, before: Listing, root: Path) -> str:
    """Return the outermost folder around the path that has come or gone, or else the path itself."""
    for folder in map(str, reversed(Path(path).parents[:-1])):
        was_folder = folder in before and before[folder] is None
        if not was_folder or not (root / folder).is_dir():
            return folder
    return path
