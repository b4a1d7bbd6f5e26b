"""The one way to write a file that matters: whole, or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import Message, say


def replace_file(path: Path, data: bytes, *, drafts: Path | None = None) -> None:
    """Write a file so that a reader, a crash or a full disk finds the old content or the new. Raises OSError.

    The file keeps its permissions. A link is replaced, not followed: to write through one, resolve the path first. A
    crash may leave a draft beside the file, or in the folder `drafts` if that is on the same file system.
    """
    folder = drafts if drafts and drafts.stat().st_dev == path.parent.stat().st_dev else path.parent
    draft = folder / f".{path.name[:48]}.{os.urandom(6).hex()}"
    try:
        _create(draft, data, _permissions(path))
        os.replace(draft, path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def create_file(path: Path, data: bytes) -> None:
    """Write a new file, and leave no part of it on failure. Raises FileExistsError or another OSError."""
    _create(path, data, None)


@contextmanager
def writing(name: str | os.PathLike[str] | None = None, *, advice: Message | None = None) -> Iterator[None]:
    """Turn an OSError in the block into an InputError that names the file and the cause.

    Without `name` the block may write many files, and print too. A broken pipe is then passed on as it is, because it
    means that the output's reader has left.
    """
    try:
        yield
    except OSError as error:
        if name is None and isinstance(error, BrokenPipeError):
            raise
        problem = say(
            "errors.file.unwritable",
            name=name or error.filename or say("errors.file.some_file"),
            reason=error.strerror or error,
        )
        raise InputError(say("errors.with_advice", problem=problem, advice=advice) if advice else problem) from error


def _create(path: Path, data: bytes, permissions: int | None) -> None:
    # A private file must not be open to others even while it is empty.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if permissions is None else 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        if permissions is not None:
            with suppress(OSError):  # Some file systems have none.
                os.chmod(path, permissions)
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise


def _permissions(path: Path) -> int | None:
    with suppress(OSError):
        if stat.S_ISREG(mode := path.lstat().st_mode):
            return stat.S_IMODE(mode)
    return None
