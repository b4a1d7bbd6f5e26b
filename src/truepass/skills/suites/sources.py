"""The files that a suite names for its own use: schemas, rubrics and scripts."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.spelling import on_disk
from truepass.skills.suites.places import bounds_of

Read = TypeVar("Read")


def bounds_for(suite: Path, skill: Path) -> list[Path]:
    """Return the folders inside which the paths of a suite may lead."""
    folder = suite.resolve().parent
    if folder.name == "evals":
        return bounds_of(skill, folder, folder.parent)
    return bounds_of(skill, folder)


def find(name: str, folders: Iterable[Path]) -> Path | None:
    """Return the real path of a name in the first folder that has it, whichever its slashes and its form of Hangul."""
    paths = (folder / on_disk(folder, name.strip().replace("\\", "/")) for folder in folders)
    return next((path.resolve() for path in paths if os.path.exists(path)), None)


class Sources:
    """The files that one suite names. Each is read once, however many cases name it."""

    def __init__(self, suite: Path, skill: Path | None) -> None:
        self._suite, self._skill = suite, skill or suite.parent.parent
        self._read: dict[tuple[str, str], Any] = {}

    @cached_property
    def _bounds(self) -> list[Path]:
        return [self._suite.parent.resolve(), *bounds_for(self._suite, self._skill)]

    def find(self, name: str) -> Path | None:
        return find(name, (self._suite.parent, self._skill))

    def read(self, kind: str, name: str, reader: Callable[[Path], Read], place: Message | str) -> Read:
        """Read a file with `reader`. `kind` names a phrase for it, such as "schema". Raises InputError."""
        if (kind, name) not in self._read:
            if not (path := self.find(name)):
                raise InputError(
                    say(
                        "suite_errors.files.source_missing",
                        place=place,
                        kind=say(f"suite_errors.kind.{kind}"),
                        name=name[:200],
                    )
                )
            if not any(map(path.is_relative_to, self._bounds)):
                raise InputError(
                    say(
                        "suite_errors.files.source_leads_out",
                        place=place,
                        kind=say(f"suite_errors.kind.{kind}"),
                        name=name,
                        path=path,
                    )
                )
            self._read[kind, name] = reader(Path(os.path.relpath(path)))
        found: Read = self._read[kind, name]
        return found
