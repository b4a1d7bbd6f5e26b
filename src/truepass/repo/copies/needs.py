"""The user's files that runs in this repository are known to write to, so that each side gets its own at once."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from truepass.repo.store import Store
from truepass.system.saving import replace_file

_FILE = "needs-1.json"
_MOST_KEPT = 200


class WrittenPath(NamedTuple):
    """A file of the user's that a run was refused a write to."""

    named: str
    """The path by which runs find it: the home, or a path in the configuration. Empty for a file of the project."""
    path: str


def known_needs(store: Store) -> list[WrittenPath]:
    """Return what earlier runs needed. The list only saves a second try, so a damaged one counts as empty."""
    try:
        found = [WrittenPath(*map(str, pair)) for pair in json.loads((store.folder / _FILE).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []
    return [need for need in found if need.path.startswith("/") and "/../" not in f"{need.path}/"]


def remember_needs(store: Store, needs: Sequence[WrittenPath]) -> None:
    with suppress(OSError):
        replace_file(store.folder / _FILE, json.dumps(needs[-_MOST_KEPT:]).encode())
