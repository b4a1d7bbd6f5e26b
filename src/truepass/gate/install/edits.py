"""Changing other programs' files: all of the changes, or none."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_bytes
from truepass.system.saving import replace_file, writing


class FileEdit(NamedTuple):
    path: Path
    before: str | None
    """None where the file does not exist."""
    after: str | None


def read_if_present(path: Path) -> bytes | None:
    """Return the file's bytes, or None if it does not exist. Raises InputError."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(say("errors.file.unreadable", path=path, reason=error.strerror)) from error
    if not path.is_file():
        raise InputError(say("errors.file.not_a_file", path=path))
    return read_bytes(path)


def exact_text(path: Path) -> str | None:
    """Return a file as text that a `FileEdit` turns back into the same bytes. Raises InputError."""
    data = read_if_present(path)
    return None if data is None else data.decode(errors="surrogateescape")


def apply(edits: Sequence[FileEdit]) -> None:
    """Make the edits in order. After a failure, put back what was written and raise InputError."""
    new_folders = {folder for edit in edits for folder in edit.path.parents if not os.path.lexists(folder)}
    for done, edit in enumerate(edits):
        try:
            with writing(edit.path):
                _write(edit.path, edit.after)
        except InputError:
            for earlier in reversed(edits[:done]):
                with suppress(OSError):
                    _write(earlier.path, earlier.before)
            for folder in sorted(new_folders, reverse=True):
                with suppress(OSError):
                    folder.rmdir()
            raise


def drop_empty_folders(folder: Path, names: Collection[str]) -> None:
    """Remove the folder and its parents, as long as they are empty and have one of these names."""
    with suppress(OSError):
        while folder.name in names:
            folder.rmdir()
            folder = folder.parent


def _write(path: Path, text: str | None) -> None:
    """Write or delete the file that the path leads to. Settings are often links into a folder of dotfiles."""
    target = Path(os.path.realpath(path))
    if text is None:
        target.unlink()
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(target, text.encode(errors="surrogateescape"))
