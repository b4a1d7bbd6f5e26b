"""The two files by which the hook and the worker know of each other. The hook loads this at every event."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from truepass.core.paths import StrPath, repository_root


def lock_path(root: StrPath) -> str:
    """Return the file on which the worker holds a lock for as long as it lives."""
    return f"{root}/.truepass/local/control.lock"


@contextmanager
def unlabelled(root: StrPath) -> Iterator[None]:
    """Take the conversation's label out of the lock's file for a while, so that its stop does not wait."""
    with open(os.open(lock_path(root), os.O_RDWR | os.O_NOFOLLOW), "r+b", buffering=0) as file:
        label = file.read()
        file.truncate(0)
        yield
        os.pwrite(file.fileno(), label, 0)


def note_activity(folder: str) -> None:
    """Tell a running control that files may have changed. It finds out by itself whether that matters."""
    with suppress(OSError, ValueError):
        if root := repository_root(folder):
            os.unlink(_quiet_path(root))


def expect_quiet(root: StrPath) -> None:
    """Start to listen for `note_activity`. Raises OSError."""
    os.close(os.open(_quiet_path(root), os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600))


def was_quiet(root: StrPath) -> bool:
    return os.path.lexists(_quiet_path(root))


def _quiet_path(root: StrPath) -> str:
    return f"{root}/.truepass/local/control.quiet"
