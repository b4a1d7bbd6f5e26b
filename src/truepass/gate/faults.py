"""The hook's record of the times it could not do its work, for `truepass doctor`.

It stays apart from the ledger, which may be what failed. Where the project cannot be written it goes to the user's
state folder, and failing that to the temporary folder.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.masking import masked_start
from truepass.core.messages import Message, in_languages, message_of
from truepass.core.paths import repository_root
from truepass.repo.local import local_folder

UNCHECKED_CALL = "unchecked"
"""The cause that stands for a call by an agent that the gate cannot serve."""

_FILE_NAME = "faults.jsonl"
_LARGEST = 256 * 2**10


class HookFault(NamedTuple):
    """One time that the hook could not do its work."""

    at: float
    agent: str
    event: str
    folder: str
    cause: str
    """In English."""
    message: Message
    """The cause in every language, since `doctor` may be asked for another than the hook was."""


def record_fault(agent: str, event: str, folder: Path, cause: Message | str) -> None:
    """Add a fault to the first log that can be written. This never raises."""
    texts = {lang: masked_start(text, 1000) for lang, text in message_of(cause).texts().items()}
    source = {"at": time.time(), "agent": agent[:40], "event": event[:40], "folder": str(folder)}
    line = json.dumps({"version": 1, **source, "cause": texts["en"], "texts": texts}) + "\n"
    root = _root_around(folder)
    for place in _places(root):
        with suppress(OSError):
            if root and place.is_relative_to(root / ".truepass"):
                local_folder(root)
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = place / _FILE_NAME
            # A link may lead to anyone's file, and a pipe would keep us waiting.
            if place.is_symlink() or path.is_symlink() or (path.exists() and not path.is_file()):
                continue
            if path.exists() and path.stat().st_size > _LARGEST:
                path.replace(path.with_suffix(".old"))
            with path.open("a+b") as file:
                # A full disk may have cut the line before.
                file.seek(max(file.tell() - 1, 0))
                missing_end = b"" if file.read(1) in (b"", b"\n") else b"\n"
                file.write(missing_end + line.encode())
            return


def read_faults(folder: Path) -> list[HookFault]:
    """Return the faults in this folder's repository, or under the folder if it is in none, the newest first."""
    root = _root_around(folder)
    faults: list[HookFault] = []
    for place in _places(root):
        for path in ((place / _FILE_NAME).with_suffix(".old"), place / _FILE_NAME):
            with suppress(OSError):
                lines = path.read_bytes().splitlines() if path.is_file() else []
                faults += filter(None, map(_parse, lines))
    here = (fault for fault in faults if Path(fault.folder).is_relative_to(root or folder))
    return sorted(here, key=lambda fault: fault.at, reverse=True)


def _root_around(folder: Path) -> Path | None:
    """Return the root of the repository around a folder. It is found without git, which may be what failed."""
    root = repository_root(folder)
    return Path(root) if root else None


def state_folder() -> Path:
    """Return the folder for what belongs to the user and to no project."""
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")).absolute() / "truepass"


def _places(root: Path | None) -> list[Path]:
    user = os.path.basename(os.path.expanduser("~"))
    temporary = Path(os.environ.get("TMPDIR") or "/tmp") / f"truepass-faults-{user}"
    outside = [state_folder(), temporary]
    return [root / ".truepass" / "local", *outside] if root else outside


def _parse(line: bytes) -> HookFault | None:
    try:
        values = json.loads(line)
        agent, event, folder, cause = (str(values[name]) for name in ("agent", "event", "folder", "cause"))
        message = in_languages({"en": cause, **values.get("texts", {})})
        return HookFault(float(values["at"]), agent, event, folder, cause, message)
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
