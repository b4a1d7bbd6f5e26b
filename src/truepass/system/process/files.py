"""File operations that differ by operating system: copying, cloning and locking."""

import errno
import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from truepass.core.messages import say

_FICLONE = 0x40049409
_CHUNK = 2**16


def clone_file(source: str, target: str) -> None:
    """Make a copy-on-write copy with the source's mode and times. Raises OSError where the file system cannot."""
    if sys.platform == "darwin":
        import ctypes

        if ctypes.CDLL(None, use_errno=True).clonefile(os.fsencode(source), os.fsencode(target), 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target)
        return
    with open(source, "rb") as original, open(target, "xb") as clone:
        try:
            fcntl.ioctl(clone, _FICLONE, original.fileno())
        except OSError:
            os.unlink(target)
            raise
        _copy_mode_and_times(original.fileno(), clone.fileno())


def copy_file(source: str, target: str) -> None:
    """Make a new file with the source's bytes, mode and times, in half the system calls of `shutil.copy2`."""
    with open(source, "rb", buffering=0) as original, open(target, "xb", buffering=_CHUNK) as copy:
        while chunk := original.read(_CHUNK):
            copy.write(chunk)
        copy.flush()
        _copy_mode_and_times(original.fileno(), copy.fileno())


def _copy_mode_and_times(original: int, copy: int) -> None:
    facts = os.fstat(original)
    os.fchmod(copy, facts.st_mode & 0o777)
    os.utime(copy, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def lock_file(path: os.PathLike[str]) -> IO[bytes]:
    """Open a file to take a lock on, and make it if need be. Raises OSError for a pipe, which would keep us waiting."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, say("errors.file.not_plain"), os.fspath(path))
    return open(path, "ab")


@contextmanager
def locked(path: os.PathLike[str]) -> Iterator[None]:
    """Wait for a lock on this file, which is made if need be. It ends with the block, or with this process."""
    with lock_file(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def try_lock(file: IO[bytes]) -> bool:
    """Try for an exclusive lock, and return whether it was free. It lasts until the file is closed."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies inside it, by the two names alone. No link is followed."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def is_real_folder(path: str | os.PathLike[str]) -> bool:
    """Whether the path is a folder and not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)
