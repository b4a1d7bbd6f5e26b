"""The files that a suite names for its own use: schemas, rubrics and scripts."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from truepass.core.errors import InputError
from truepass.core.spelling import on_disk
from truepass.skills.bundles import bounds_of

Read = TypeVar("Read")


def bounds_for(suite: Path, skill: Path) -> list[Path]:
    """Where a suite's paths may lead."""
    folder = suite.resolve().parent
    return bounds_of(skill, folder, *[folder.parent] * (folder.name == "evals"))


def find(name: str, folders: Iterable[Path]) -> Path | None:
    """The real path, whichever way the name's slashes lean, and however its Hangul is composed and encoded on disk."""
    paths = (folder / on_disk(folder, name.strip().replace("\\", "/")) for folder in folders)
    return next((path.resolve() for path in paths if os.path.exists(path)), None)


class Sources:
    """Reads each file once, however many cases name it."""

    def __init__(self, suite: Path, skill: Path | None) -> None:
        self._suite, self._skill = suite, skill or suite.parent.parent
        self._read: dict[tuple[str, str], Any] = {}

    @cached_property
    def _bounds(self) -> list[Path]:
        return [self._suite.parent.resolve(), *bounds_for(self._suite, self._skill)]

    def find(self, name: str) -> Path | None:
        return find(name, (self._suite.parent, self._skill))

    def read(self, kind: str, name: str, reader: Callable[[Path], Read], place: str) -> Read:
        """`kind` is the file's in words. Raises InputError."""
        if (kind, name) not in self._read:
            if not (path := self.find(name)):
                raise InputError(f"{place}: the {kind} {name[:200]} is not beside the suite or in the skill")
            if not any(map(path.is_relative_to, self._bounds)):
                raise InputError(f"{place}: the {kind} {name} leads to {path}, outside the skill and its repository")
            self._read[kind, name] = reader(Path(os.path.relpath(path)))
        found: Read = self._read[kind, name]
        return found
