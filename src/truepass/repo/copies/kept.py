"""Copies that wait in the temporary folder for the next `verify` in their repository.

A copy is moved out to be used, and moved back once all that ran in it has been cleaned away. So no two runs share one,
one that was killed is never kept, and each use has a new path, by which no tool's cache knows it.

This is the one way to be quick on every platform. An overlay needs namespaces, and a clone a file system that has them.
"""

import json
import os
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.system.scratch import remove

_EACH_REPOSITORY = 2
_MOST_BYTES = 8 * 2**30
_SHARE_OF_ROOM = 0.25
_KEPT_SECONDS = 7 * 24 * 3600
_FORMAT = 1
_LABEL = "label.json"


class _CopyLabel(NamedTuple):
    format: int
    repository: str
    size: int
    at: float


def kept_folder(temporary: Path) -> Path:
    return temporary / f"truepass-kept-{os.geteuid()}"


def take(repository: Path, target: Path) -> bool:
    """Move a kept copy of the repository to `target`, which lies in a scratch folder. False if there is none."""
    for folder, label in _labelled(kept_folder(target.parent.parent)):
        if label and label.repository == str(repository):
            with suppress(OSError):
                folder.rename(target)
                return True
    return False


def keep(repository: Path, folder: Path, size: int) -> None:
    """Move a copy out of its scratch folder, and drop the oldest ones beyond the bounds. Raises OSError."""
    kept_in = kept_folder(folder.parent.parent)
    kept_in.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(kept_in):
        return
    label = _CopyLabel(_FORMAT, str(repository), size, time.time())
    (folder / _LABEL).write_text(json.dumps(label._asdict()), encoding="utf-8")
    folder.rename(kept_in / os.urandom(8).hex())
    for surplus in _surplus(kept_in):
        # Moved away first, so that another run cannot take what is half removed.
        with suppress(OSError):
            remove(surplus.rename(folder.parent / surplus.name))


def _surplus(kept_in: Path) -> list[Path]:
    """Return the kept copies to drop: the old, the orphaned, and those beyond the bounds on number and size."""
    found = _labelled(kept_in)
    room = shutil.disk_usage(kept_in).free + sum(label.size for _folder, label in found if label)
    budget = min(_MOST_BYTES, _SHARE_OF_ROOM * room)
    staying: list[str] = []
    surplus = []
    for folder, label in found:
        is_useful = label and label.at > time.time() - _KEPT_SECONDS and os.path.isdir(label.repository)
        if label and is_useful and label.size <= budget and staying.count(label.repository) < _EACH_REPOSITORY:
            staying.append(label.repository)
            budget -= label.size
        else:
            surplus.append(folder)
    return surplus


def _labelled(kept_in: Path) -> list[tuple[Path, _CopyLabel | None]]:
    """Return the kept copies, newest first. The label is None for another release's copy or a damaged one."""
    found = [(folder, _label_of(folder)) for folder in kept_in.iterdir()] if _is_private(kept_in) else []
    return sorted(found, key=lambda pair: -pair[1].at if pair[1] else 0)


def _label_of(folder: Path) -> _CopyLabel | None:
    try:
        label = _CopyLabel(**json.loads((folder / _LABEL).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return label if label.format == _FORMAT else None


def _is_private(kept_in: Path) -> bool:
    """Anyone can make a folder of this name in a shared temporary folder, and fill it with code for us to run."""
    try:
        facts = kept_in.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(facts.st_mode) and facts.st_uid == os.geteuid() and not facts.st_mode & 0o077
