"""Reading a folder among a case's files with all that a copy needs to be the same: `.git`, links, modes."""

import os
import re
import stat
from collections.abc import Callable, Collection
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.plugins.trees import LARGEST, MOST_FILES, too_large, unreadable
from truepass.system.filesets import File, read_file

_OF_THIS_MACHINE = frozenset({".truepass", ".venv"})
_DEEPEST_LINKS = 4
_TIES_TO_THE_ORIGINAL = re.compile(rb"(?im)^[ \t]*(?:worktree|extraheader)[ \t]*=.*\n?|(?<=://)[^/@\s]+:[^/@\s]+@")
"""In a repository's settings: the path of its files, and the logins for its remotes."""


class InputFolder:
    """The contents of a file or folder, by their paths from it. A lone file has the empty path."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.git_files: dict[str, File] = {}
        self.empty: list[str] = []
        self.links: dict[str, str] = {}
        self.modes: dict[str, int] = {}
        self.left_out: list[str] = []


def read_input(source: Path, *, within: Collection[Path], hide: Callable[[Path], bool]) -> InputFolder:
    """Read a file or folder, given its real path. Raises InputError.

    A link that stays inside the folder is kept. One that leads out is followed, if it stays `within`.
    """
    reader = _Reader(source, within, hide)
    try:
        reader.add("", source, in_git=source.name == ".git", links=0)
    except OSError as error:
        raise unreadable(error) from error
    return reader.found


class _Reader:
    def __init__(self, source: Path, within: Collection[Path], hide: Callable[[Path], bool]) -> None:
        self._source, self._within, self._hide = source, within, hide
        self.found = InputFolder()
        self._size = self._count = 0

    def add(self, name: str, path: Path, *, in_git: bool, links: int) -> None:
        facts = path.lstat()
        self._size, self._count = self._size + facts.st_size, self._count + 1
        if self._size > LARGEST or self._count > MOST_FILES:
            raise too_large(self._source)
        if name and (self._hide(path) or path.name in _OF_THIS_MACHINE):
            self.found.left_out.append(name)
        elif path.is_symlink():
            self._add_link(name, path, in_git=in_git, links=links)
        elif path.name == ".git" and not in_git:
            self._add_repository(name, path, links)
        elif path.is_dir():
            self._add_folder(name, path, in_git=in_git, links=links)
        elif not path.is_file():
            self.found.left_out.append(name)
        elif in_git:
            file = read_file(path)
            is_settings = path.name == "config"
            self.found.git_files[name] = File(_TIES_TO_THE_ORIGINAL.sub(b"", file.data)) if is_settings else file
        else:
            self.found.files[name] = read_file(path)
            self._note_mode(name, facts.st_mode)

    def _add_folder(self, name: str, path: Path, *, in_git: bool, links: int) -> None:
        names = sorted(os.listdir(path))
        if not names:
            self.found.empty.append(name)
        if name and not in_git:
            self._note_mode(name, path.stat().st_mode)
        for inner in names:
            self.add(os.path.join(name, inner), path / inner, in_git=in_git, links=links)

    def _add_link(self, name: str, path: Path, *, in_git: bool, links: int) -> None:
        written, real = os.readlink(path), Path(os.path.realpath(path))
        is_inside = not os.path.normpath(os.path.join(os.path.dirname(name), written)).startswith(("..", "/"))
        if not real.exists() or (is_inside and not links):
            self.found.links[name] = written
        elif real.is_relative_to(self._source) and not links:
            self.found.links[name] = os.path.relpath(real, path.parent)
        elif not any(map(real.is_relative_to, self._within)):
            raise InputError(say("skill_errors.skill.links_out", path=path, target=real))
        elif links >= _DEEPEST_LINKS or path.is_relative_to(real):
            self.found.left_out.append(name)
        else:
            self.add(name, real, in_git=in_git, links=links + 1)

    def _add_repository(self, name: str, path: Path, links: int) -> None:
        """Add a `.git`. That of a submodule is a file, which names a folder in the outer repository's own."""
        folder = path
        if path.is_file():
            named = os.fsdecode(path.read_bytes()).removeprefix("gitdir:").strip()
            folder = Path(os.path.realpath(path.parent / named))
        borrows = any((folder / each).exists() for each in ("commondir", "objects/info/alternates"))
        if borrows or not folder.is_dir() or not any(map(folder.is_relative_to, self._within)):
            raise InputError(say("suite_errors.files.history_elsewhere", path=path))
        if self._hide(folder):
            self.found.left_out.append(name)
        else:
            self._add_folder(name, folder, in_git=True, links=links)

    def _note_mode(self, name: str, mode: int) -> None:
        """Note a mode unless it is what a checkout gives under a usual umask."""
        if stat.S_IMODE(mode) & 0o777 not in (0o644, 0o664, 0o666, 0o755, 0o775, 0o777):
            self.found.modes[name] = stat.S_IMODE(mode) & 0o777
