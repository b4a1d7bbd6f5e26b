"""What an installation found and made, so that `uninstall` can put things back exactly."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.textfile import read_bytes
from truepass.gate.faults import state_folder
from truepass.gate.install.places import InstallScope, Place
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file


class Receipt(NamedTuple):
    at: float = 0.0
    """When the hooks last changed."""
    emptied: Mapping[str, str] = {}
    """The text of each JSON container that was empty before the hooks went in. See `HookSettings`."""
    kept_folders: tuple[str, ...] = ()
    """Folders that were there before, and stay even when empty."""


def read_receipt(place: Place) -> Receipt:
    """Return a place's receipt, or an empty one if it is missing or damaged."""
    try:
        values = json.loads(read_bytes(_path(place)))
        return Receipt(float(values["at"]), dict(values["emptied"]), tuple(values["kept_folders"]))
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return Receipt()


def write_receipt(place: Place, receipt: Receipt | None) -> None:
    """Write a place's receipt, or delete it for None.

    A failure is no error: without a receipt, uninstalling only leaves fewer empty things behind.
    """
    path = _path(place)
    with suppress(OSError):
        if receipt is None:
            path.unlink(missing_ok=True)
            if [file.name for file in path.parent.iterdir()] == [".gitignore"]:
                (path.parent / ".gitignore").unlink()
            path.parent.rmdir()
            if place.scope is not InstallScope.USER:
                path.parent.parent.rmdir()
            return
        if place.scope is not InstallScope.USER:
            local_folder(place.folder.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, json.dumps({"version": 1, **receipt._asdict()}).encode())


def _path(place: Place) -> Path:
    folder = state_folder() if place.scope is InstallScope.USER else place.folder.parent / ".truepass" / "local"
    return folder / f"installed-{place.layout.agent}-{place.settings.name}"
