"""Having the operating system keep a command's writes within some folders."""

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache

from truepass.system.process import capture, seatbelt

_LANDLOCK = os.path.join(os.path.dirname(__file__), "landlock.py")


def only_writing_to(folders: Iterable[str | os.PathLike[str]], argv: Sequence[str]) -> list[str] | None:
    """The command, started so that it can write only beneath these folders or to these files, which must exist.

    None where this system cannot see to that.
    """
    return [*_prefix(os.fspath(folder) for folder in folders), *argv] if _holds() else None


def _prefix(folders: Iterable[str]) -> list[str]:
    if sys.platform == "darwin":
        return seatbelt.prefix(map(seatbelt.allow_writes, folders))
    return [sys.executable, "-I", "-S", _LANDLOCK, *folders, "--"]


@cache
def _holds() -> bool:
    """By trial, since a container or another sandbox can take away what the kernel offers."""
    try:
        with tempfile.TemporaryDirectory() as inside, tempfile.TemporaryDirectory() as outside:
            script = 'echo > "$0/file"; echo > "$1/file"'
            capture([*_prefix([inside]), "/bin/sh", "-c", script, inside, outside], timeout=20)
            return bool(os.listdir(inside)) and not os.listdir(outside)
    except OSError:
        return False
