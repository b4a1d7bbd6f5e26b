"""The files of a whole plugin, listed and read once, of which each of its skills gets all but its own."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from truepass.skills.plugins.trees import LARGEST, MOST_FILES, Tree
from truepass.skills.skillfile import FILE_NAME
from truepass.system.filesets import File


class _Entry(NamedTuple):
    """Its paths are texts that end in a slash, since comparing a `Path` is too slow for each file and each skill."""

    name: str
    path: str
    real: str
    size: int


class Contents:
    """Its methods raise InputError and GitError."""

    def __init__(self, tree: Tree, root: Path, found: Mapping[Path, Path]) -> None:
        """`found` has the real path of each file, by its path under `root`."""
        self._tree = tree
        self._entries = [
            _Entry(path.relative_to(root).as_posix(), f"{path}/", f"{real}/", tree.size(real) or 0)
            for path, real in sorted(found.items())
        ]
        self._files: dict[str, File] = {}

    def without(self, skill: Path, hidden: Collection[Path]) -> dict[str, File] | None:
        """Return the files outside the skill's folder and these places, or None if they are too large to copy."""
        places = tuple(f"{place}/" for place in hidden)
        own, names = f"{skill}/", self._names_of(skill)
        entries = [
            each
            for each in self._entries
            if not (each.path.startswith(places) or each.real.startswith(places))
            and not (each.path.startswith(own) or (each.real.startswith(own) and each.path.startswith(names)))
        ]
        if len(self._entries) > MOST_FILES or sum(each.size for each in entries) > LARGEST:
            return None
        unread = [Path(each.real) for each in entries if each.real not in self._files]
        self._files |= {f"{path}/": file for path, file in self._tree.read(unread).items()}
        return {each.name: self._files[each.real] for each in entries}

    def _names_of(self, skill: Path) -> tuple[str, ...]:
        """Return each folder that is the skill's through a link, such as `.agents/skills/NAME`."""
        file = f"{skill}/{FILE_NAME}/".lower()
        linked = (each.path for each in self._entries if each.real != each.path and each.real.lower() == file)
        return tuple(
            f"{os.path.dirname(path[:-1])}/" for path in linked if path.lower().endswith(f"/{FILE_NAME}/".lower())
        )
