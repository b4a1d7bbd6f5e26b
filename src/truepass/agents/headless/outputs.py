"""The files that a run made, changed or deleted in its folder."""

import hashlib
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress

from truepass.agents.headless.driver import BaseDriver
from truepass.agents.headless.installing import skill_files
from truepass.agents.headless.records import AgentRun, Backdrop, Fixture
from truepass.core.masking import holds_secret
from truepass.system.filesets import File, entries_under, read_file

MOST_BYTES = 100 * 2**20
MOST_FILES = 2000
LONGEST_PATH = 512
"""In bytes. With the workspace's own path before it, a longer one may be more than the system takes."""

_NOT_OUTPUTS = frozenset({".git", "node_modules", "__pycache__", ".venv", ".pytest_cache"})


class OutputCollector:
    """Tells the agent's work from what was there before. It is made when the folder is ready, and before the agent."""

    def __init__(self, driver: BaseDriver) -> None:
        self._driver, self._work, self._task = driver, driver.work, driver.task
        self._unkept: list[str] = []
        self._repositories: list[str] = []
        self._room = MOST_BYTES
        # A probe and a question have no outputs.
        self._is_wanted = self._task.most_calls is None and self._task.instructions is None
        self._before = {name: _signature(file) for name, file in self._task.inputs.items() if self._is_wanted}
        self._given = dict(self._before)
        self._links: dict[str, str] = {}
        if self._is_wanted and self._task.fixture != Fixture():
            self._note_the_start()

    def with_files(self, outcome: AgentRun) -> AgentRun:
        """Return the outcome with the files that the run left. A faulty run has none."""
        if outcome.fault or not self._is_wanted:
            return outcome
        if self._work.is_symlink() or self._driver.place.is_symlink():
            # The agent has put a link in the place of its folder, and what is behind that is not its work.
            return outcome._replace(deleted=tuple(self._before))
        outputs, prepared = self._collected()
        deleted = tuple(name for name in self._before if not os.path.lexists(self._work / name))
        if self._task.fixture != Fixture():
            edited = tuple(name for name in outputs if name in self._before and name not in self._given)
            outcome = outcome._replace(backdrop=self._backdrop(prepared)._replace(edited=edited))
        return outcome._replace(outputs=outputs, deleted=deleted, unkept=tuple(self._unkept))

    def _note_the_start(self) -> None:
        """Note the files as the set-up left them."""
        self._before = {name: each for name, each in self._before.items() if os.path.lexists(self._work / name)}
        for name, entry in self._entries():
            if entry.is_symlink():
                self._links[name] = os.readlink(entry)
            elif entry.is_file():
                self._before[name] = _signature_of(entry)

    def _entries(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        self._unkept, self._repositories = [], []
        # The agent may have removed its folder.
        with suppress(OSError):
            yield from entries_under(self._work, skip=self._skips)

    def _skips(self, name: str) -> bool:
        if name.rpartition("/")[2] == ".git":
            self._repositories.append(name)
        if name in self._driver.installed or name.rpartition("/")[2] in _NOT_OUTPUTS:
            return True
        path = f"{self._work}/{name}"
        if len(os.fsencode(name)) > LONGEST_PATH or not (os.path.islink(path) or os.access(path, os.R_OK)):
            self._unkept.append(name)
            return True
        return False

    def _collected(self) -> tuple[dict[str, File], dict[str, File]]:
        """Return the files that the agent made or changed, and those that are as the set-up made them."""
        # A copy of these would let a check find the skill's own words.
        instructions = {file.data for file in skill_files(self._task).values()} | self._driver.instructions
        outputs: dict[str, File] = {}
        prepared: list[tuple[str, os.DirEntry[str]]] = []
        for name, entry in self._entries():
            if entry.is_symlink() and self._links.get(name) == os.readlink(entry):
                continue
            if not entry.is_file(follow_symlinks=False):
                self._unkept.append(name)
            elif name in self._before and self._before[name] == _signature_of(entry):
                prepared += [(name, entry)] if self._before[name] != self._given.get(name) else []
            elif len(outputs) >= MOST_FILES:
                self._unkept.append(name)
            elif (file := self._kept(name, entry)) and file.data not in instructions:
                outputs[name] = file
        return outputs, {name: file for name, entry in prepared if (file := self._kept(name, entry))}

    def _kept(self, name: str, entry: os.DirEntry[str]) -> File | None:
        """Read a file if there is room for it, and otherwise note its name."""
        if (size := entry.stat().st_size) > self._room:
            self._unkept.append(name)
            return None
        self._room -= size
        return read_file(entry)

    def _backdrop(self, prepared: dict[str, File]) -> Backdrop:
        git_files, folders = dict[str, File](), list(self._task.fixture.folders)
        for repository in self._repositories:
            if (self._work / repository).is_dir() and not (self._work / repository).is_symlink():
                git_files |= self._repository(repository)
                # Without these, git does not know the folder.
                folders += [f"{repository}/refs", f"{repository}/objects"]
        links = [(name, to) for name, to in self._links.items() if (self._work / name).is_symlink()]
        rest = Fixture(
            git_files,
            folders=tuple(name for name in dict.fromkeys(folders) if os.path.isdir(self._work / name)),
            links=tuple((name, to) for name, to in links if os.readlink(self._work / name) == to),
        )
        return Backdrop(prepared, tuple(name for name in self._given if name not in self._before), rest)

    def _repository(self, folder: str) -> dict[str, File]:
        """Read a `.git`, or none of it if it is too large or if a key was committed, which no mask could reach."""
        with suppress(OSError):
            listing = entries_under(self._work / folder, skip=lambda name: name.endswith(".sample"))
            entries = {name: entry for name, entry in listing if entry.is_file(follow_symlinks=False)}
            if (size := sum(entry.stat().st_size for entry in entries.values())) <= self._room:
                files = {f"{folder}/{name}": read_file(entry) for name, entry in entries.items()}
                if not any(holds_secret(_inflated(file.data)) for file in files.values()):
                    self._room -= size
                    return files
        self._unkept.append(folder)
        return {}


def _signature(file: File) -> tuple[bytes, bool]:
    return hashlib.sha256(file.data).digest(), file.executable


def _signature_of(entry: os.DirEntry[str]) -> tuple[bytes, bool]:
    with open(entry, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest(), bool(entry.stat().st_mode & stat.S_IXUSR)


def _inflated(data: bytes) -> bytes:
    """Return the contents of one of git's loose objects. Any other file gives none."""
    try:
        return zlib.decompressobj().decompress(data, MOST_BYTES)
    except zlib.error:
        return b""
