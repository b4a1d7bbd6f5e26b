"""Sorting a change's product files into code that can be watched, and files that cannot."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from truepass.agents.trace import Edit
from truepass.repo.project import Project
from truepass.repo.store import SUBMODULE, SYMLINK, FileChange, Store
from truepass.verify.reach.watched import WatchedFile

_CODE_ENDINGS = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".go")
_LARGEST_FILE = 2**19
_MOST_FILES = 300


class ChangedCode(NamedTuple):
    files: tuple[WatchedFile, ...]
    has_unwatched: bool
    """Whether another product file has changed that a run could notice, or one was deleted."""


def changed_code(project: Project, product: Sequence[FileChange]) -> ChangedCode:
    noticeable = [file for file in product if project.changes_behavior(Edit(file.path, None, None, whole=True))]
    code = tuple(file for file in noticeable if _is_edited_code(file))[:_MOST_FILES]
    files = _watched_files(project.store, code)
    return ChangedCode(files, len(files) < len(noticeable))


def _is_edited_code(file: FileChange) -> bool:
    if file.new is None or file.new.mode in (SYMLINK, SUBMODULE) or (file.old and file.old.mode != file.new.mode):
        return False
    return file.path.endswith(_CODE_ENDINGS)


# Every scene of a spec asks about the same change.
@lru_cache(maxsize=1)
def _watched_files(store: Store, files: tuple[FileChange, ...]) -> tuple[WatchedFile, ...]:
    if not files:
        return ()
    contents = dict(_contents(store, [blob.id for file in files for blob in (file.old, file.new) if blob]))
    found = []
    for file in files:
        old, new = (contents[blob.id] if blob else b"" for blob in (file.old, file.new))
        # A new file that is empty matters by being there, as `__init__.py` does.
        if new and max(len(old), len(new)) <= _LARGEST_FILE:
            found.append(_watched_file(file.path, old, new))
    return tuple(filter(None, found))


def _watched_file(path: str, old: bytes, new: bytes) -> WatchedFile | None:
    if path.endswith(".go"):
        from truepass.verify.reach import go

        return go.watched_file(path, old, new)
    from truepass.verify.reach import statements

    return statements.watched_file(path, old, new)


def _contents(store: Store, ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each blob's id and content, with one call of git."""
    output, start = store.git("cat-file", "--batch", stdin="".join(f"{each}\n" for each in ids).encode()), 0
    for blob_id in ids:
        head_end = output.index(b"\n", start)
        end = head_end + 1 + int(output[start:head_end].rpartition(b" ")[2])
        yield blob_id, output[head_end + 1 : end]
        start = end + 1
