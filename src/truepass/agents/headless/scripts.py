"""The scripts that a command names. It starts in a fresh folder, and perhaps on another machine."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from truepass.agents.headless.records import Agent
from truepass.system.filesets import File, read_file

SCRIPT_ENDINGS = r"\.(?:py|sh|bash|[mc]?js|ts|rb|pl)$"
_LARGEST = 2**20


def anchored(command: str, folders: Sequence[Path], *, unless: Collection[str] = ()) -> str:
    """Return the command with absolute paths for the scripts that it names, if found in the folders."""

    def absolute(word: str) -> str | None:
        paths = (folder / word for folder in folders if os.path.normpath(word) not in unless)
        return next((shlex.quote(os.path.abspath(path)) for path in paths if os.path.isfile(path)), None)

    return with_scripts_replaced(command, absolute)


def with_scripts_replaced(command: str, replacement: Callable[[str], str | None]) -> str:
    """Return the command with each word that looks like a script replaced, unless `replacement` gives None for it."""

    def replaced(found: re.Match[str]) -> str:
        word = found[0][1:-1] if found[0].startswith("'./") else found[0]
        is_script = re.search(rf"^\.\.?/|{SCRIPT_ENDINGS}", word) or (found.start() == 0 and "/" in word)
        return (replacement(word) if is_script else None) or found[0]

    return re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|[^\s'";|&<>()]+""", replaced, command.strip())


def scripts_of(agent: Agent) -> dict[str, File]:
    """Return the scripts of an anchored command by path. A large file is taken for an interpreter and left out."""
    words = (found[1] or found[0] for found in re.finditer(r"""'(/[^']+)'|/[^\s'";|&<>]+""", agent.command))
    paths = [word for word in words if re.search(SCRIPT_ENDINGS, word) or agent.command.lstrip("'").startswith(word)]
    return {path: read_file(path) for path in paths if os.path.isfile(path) and os.path.getsize(path) < _LARGEST}
