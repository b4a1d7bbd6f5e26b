"""Files held in memory by relative path, so that a job carries its own inputs and outputs."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple


class File(NamedTuple):
    data: bytes
    executable: bool = False


Files = Mapping[str, File]
"""Paths have forward slashes and stay inside the folder."""


def write_files(folder: str | os.PathLike[str], files: Files) -> None:
    """Write the files into the folder, which is made if need be. Raises OSError."""
    made = set()
    for name, file in files.items():
        path = os.path.join(folder, name)
        if (parent := os.path.dirname(path)) not in made:
            os.makedirs(parent, exist_ok=True)
            made.add(parent)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        try:
            with open(os.open(path, flags, 0o777 if file.executable else 0o666), "wb") as target:
                target.write(file.data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from error


def read_file(path: str | os.PathLike[str]) -> File:
    with open(path, "rb") as file:
        return File(file.read(), bool(os.fstat(file.fileno()).st_mode & stat.S_IXUSR))


def entries_under(
    folder: str | os.PathLike[str], *, skip: Callable[[str], bool]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything but folders, with its relative path, the shallowest first.

    Links are not followed. Raises OSError.
    """
    waiting = [""]
    for prefix in waiting:
        with os.scandir(os.path.join(folder, prefix)) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if skip(name := prefix + entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{name}/")
            else:
                yield name, entry


def inner_path(name: str) -> str | None:
    """Return the plain form of a relative path, or None if it could lead out of its folder."""
    path = os.path.normpath(name.strip().replace("\\", "/"))
    return None if "\0" in path or os.path.isabs(path) or path.split("/")[0] in ("..", ".", "~") else path


def digest(files: Files) -> str:
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(b"%b\0%d\0%b" % (os.fsencode(name), len(files[name].data), files[name].data))
    return total.hexdigest()[:16]
