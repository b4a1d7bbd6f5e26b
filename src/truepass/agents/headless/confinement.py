"""Keeping the commands of a run from writing outside its folders.

Only commands are confined, and not the agent that starts them: it must write its own state and renew its login, and
a command must be able to do neither.
"""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from truepass.system.confinement.writes import only_writing_to
from truepass.system.filesets import File, write_files

CONFINED = "TRUEPASS_CONFINED"
"""A variable that is set for the agent's commands, and not for the agent."""

_REFUSAL = re.compile(r"(?i)permission denied|operation not permitted|read-only file system")
_PATH = re.compile(r"""(?<![^\s'"‘`(])(?:/|\.\.?/)[^\s\0'"’`:,)]*""")


def own_temporary_folder(place: Path) -> dict[str, str]:
    """Make `tmp` in a run's folder, and give the variables that lead programs to it. Raises OSError."""
    folder = place / "tmp"
    folder.mkdir(exist_ok=True)
    # These give up when they cannot write their cache in the home, or for zsh its here-documents in /tmp.
    caches = {"UV_CACHE_DIR": "uv", "npm_config_cache": "npm", "GOCACHE": "go", "TMPPREFIX": "zsh"}
    return {"TMPDIR": str(folder)} | {variable: str(folder / name) for variable, name in caches.items()}


def write_wrapper(path: Path, writable: Sequence[str], argv: Sequence[str], *, may_be_nested: bool = False) -> bool:
    """Write a program that runs `argv` with its own arguments, confined. False where this system cannot confine.

    One that `may_be_nested` confines nothing under a command that is confined already, since macOS would refuse that.
    """
    confined = only_writing_to(writable, argv)
    if confined is None:
        return False
    nested = f'[ -z "${CONFINED}" ] || exec {shlex.join(argv)} "$@"\n' if may_be_nested else ""
    script = f'#!/bin/sh\n{nested}export {CONFINED}=1\nexec {shlex.join(confined)} "$@"\n'
    write_files(path.parent, {path.name: File(script.encode(errors="surrogateescape"), executable=True)})
    return True


def refused_path(output: str, folder: Path, writable: Sequence[str]) -> str | None:
    """Return the path outside `writable` that a command in `folder` complains it was refused, if any."""
    for line in output.splitlines():
        # The program may name itself first, so the last path is the one that it was refused.
        paths = _PATH.findall(line) if _REFUSAL.search(line) else []
        if not paths:
            continue
        real = Path(os.path.realpath(folder / paths[-1]))
        if not any(map(real.is_relative_to, writable)):
            return str(paths[-1])
    return None
