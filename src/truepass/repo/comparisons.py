"""The files that differ between two trees, remembered so that each pair of trees is compared once."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from truepass import __version__
from truepass.repo.memo import memo
from truepass.repo.store import Blob, FileChange, Store

_COMPARISONS_KEPT = 200
_MOST_FILES_KEPT = 30


def comparisons(root: Path, tests: Sequence[str], sources: Sequence[str]) -> AbstractContextManager[dict[str, Any]]:
    """Open the memo of earlier comparisons. It starts empty when the setting `tests` or `sources` has changed."""
    return memo(root, "comparisons", version=repr((__version__, tests, sources)), most=_COMPARISONS_KEPT)


def changed_files(store: Store, old: str, new: str, known: dict[str, Any]) -> list[FileChange]:
    """Return the files that differ between two trees. `known` is the memo from `comparisons`. Raises GitError."""
    if old == new:
        return []
    if (rows := known.get(key := f"{old} {new}")) is not None:
        return [FileChange(path, *(blob and Blob(*blob) for blob in blobs)) for path, *blobs in rows]
    files = store.changes(old, new)
    if len(files) <= _MOST_FILES_KEPT:
        known[key] = files
    return files
