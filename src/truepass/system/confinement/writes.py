"""Confining the writes of a command that another program starts, such as an agent. No `Sandbox` can start those."""

import os
from collections.abc import Iterable, Sequence

from truepass.system.confinement.probe import can_confine_by_prefix
from truepass.system.confinement.sandbox import confining_prefix


def only_writing_to(folders: Iterable[str | os.PathLike[str]], argv: Sequence[str]) -> list[str] | None:
    """Return arguments that run the command so that it can write only beneath these folders or to these files.

    They must exist. Returns None where this system cannot confine a command.
    """
    if not can_confine_by_prefix():
        return None
    return [*confining_prefix(os.fspath(folder) for folder in folders), *argv]
