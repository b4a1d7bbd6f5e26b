"""Keeping from an agent the files in its working folder that would configure it, whoever put them there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from truepass.system.scratch import remove


def put_aside(place: Path, folder: str, files: Sequence[str] = ()) -> None:
    """Move out of a run's working folder these files, and all of `folder` but its skills. Raises OSError."""
    work, aside = place / "work", place / "aside"
    (aside / folder).mkdir(parents=True, exist_ok=True)
    if (work / folder).is_symlink():
        (work / folder).unlink()
    # Unlike a glob, this fails on a folder that was made unreadable to hide its files.
    inside = os.listdir(work / folder) if (work / folder).is_dir() else []
    for name in (*files, *(f"{folder}/{name}" for name in inside if name != "skills")):
        if os.path.lexists(work / name):
            remove(aside / name)
            (work / name).rename(aside / name)


def put_back(place: Path, folder: str) -> None:
    """Put back what was put aside, which would otherwise count as deleted by the agent."""
    work, aside = place / "work", place / "aside"
    for path in (*aside.glob(f"{folder}/*"), *aside.glob("*")):
        original = work / path.relative_to(aside)
        if path != aside / folder and not original.parent.is_symlink() and not os.path.lexists(original):
            with suppress(OSError):
                path.rename(original)
