"""The current files as a git tree, and their fingerprint. The entry point is `take_snapshot`."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.repo import folders
from truepass.repo.git import join_paths, split_paths
from truepass.repo.memo import memo
from truepass.repo.patching import StatCache, has_plain_index, patched_tree
from truepass.repo.store import OWN_FILES, SUBMODULE, Blob, Store

_SETTLED_SECONDS = 2
_FINGERPRINTS_KEPT = 50
_LARGEST_UNTRACKED = 20 * 2**20
_DATA_ENDINGS = (".db", ".sqlite", ".sqlite3", ".db-wal", ".db-shm", ".db-journal")

# A row of `ls-files -v -s` that needs care: a submodule, a file whose edits git was told to overlook, or our own.
_SPECIAL_ROW = rb"\0(?=[a-zS]|. 160000|[^\t]*\t(?:\.truepass/|truepass\.toml\0))(.) (\d+) (\w+) \d\t([^\0]*)"


class Snapshot(NamedTuple):
    tree: str
    """Tracked and untracked files, as a tree in the store."""
    fingerprint: str
    """Equal for equal content, across commits: the tree and the `.env` files that git does not track."""
    edited: tuple[str, ...]
    """Tracked paths with uncommitted changes, staged or not."""
    untracked: tuple[str, ...]
    """The files in the tree that git does not track."""
    extras: tuple[str, ...]
    """Files and folders outside the tree: what git ignores, dependencies, caches, databases, other repositories."""
    head: str | None
    """The commit that is checked out; None before the first one."""


class _Status(NamedTuple):
    head: str | None
    modes: dict[str, str]
    """Tracked paths with any change, each with its mode in the work tree."""
    unstaged: list[str]
    """The tracked paths that differ from the index."""
    untracked: list[str]
    extras: list[str]


def take_snapshot(store: Store) -> Snapshot:
    """Write the current files into the store as a tree. Raises GitError, or OSError if the store cannot be written.

    The usual repository takes the quick route, which patches HEAD's tree. Any other goes through a copy of its index.
    """
    cache = StatCache(store)
    status = tree = None
    if has_plain_index(store, cache):
        status = _status(store)
        tree = patched_tree(store, cache, status.head, status.modes, status.untracked)
    cache.save()
    if status is None or tree is None:
        return _through_index(store, status)
    fingerprint = fingerprint_of(store.repository.root, tree, status.extras)
    return Snapshot(tree, fingerprint, tuple(status.modes), tuple(status.untracked), tuple(status.extras), status.head)


def _through_index(store: Store, status: _Status | None) -> Snapshot:
    """Take the snapshot by adding every change to a copy of the index.

    `status` is given where the index is plain, because `_reveal_edits` then cannot change it.
    """
    root = store.repository.root
    with store.index() as index:
        _copy_index(store.repository.git_dir / "index", index)
        edits, submodules = _reveal_edits(store, index)
        status = status or _status(store, index)
        edited, untracked, extras = list(status.modes), list(status.untracked), list(status.extras)
        if paths := status.unstaged + status.untracked:
            _add(store, index, paths)
        for path, recorded in submodules.items():
            if inner := store.submodule(path):
                within = take_snapshot(inner)
                edits |= store.grafted(path, within.tree)
                untracked += [f"{path}/{name}" for name in within.untracked]
                extras += [f"{path}/{name}" for name in within.extras]
                edited += [f"{path}/{name}" for name in within.edited]
                if within.head != recorded:
                    edited.append(path)
        store.edit_index(index, edits)
        tree = store.git("write-tree", "--missing-ok", index=index).decode().strip()
    fingerprint = fingerprint_of(root, tree, extras)
    return Snapshot(tree, fingerprint, tuple(edited), tuple(untracked), tuple(extras), status.head)


def _copy_index(source: Path, target: Path) -> None:
    try:
        with source.open("rb") as file:
            written = os.fstat(file.fileno()).st_mtime_ns
            target.write_bytes(file.read())
    except FileNotFoundError:
        return
    # Git rereads a file edited in the second that the index was written, so the copy must keep that time.
    os.utime(target, ns=(written, written))


def _reveal_edits(store: Store, index: Path) -> tuple[dict[str, Blob | None], dict[str, str]]:
    """Clear the flags by which the index overlooks edits.

    Return the edits that remove truepass's own files from it, and the commit that it records for each submodule.
    """
    own: dict[str, Blob | None] = {}
    submodules = {}
    overlooked = []
    for row in re.findall(_SPECIAL_ROW, b"\0" + store.git("ls-files", "-z", "-v", "-s", index=index)):
        _tag, mode, object_id, path = map(os.fsdecode, row)
        if _is_own(path):
            own[path] = None
        elif mode == SUBMODULE:
            submodules[path] = object_id
        elif os.path.lexists(store.repository.root / path):
            overlooked.append(path)
    if overlooked:
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            store.git("update-index", flag, "-z", "--stdin", stdin=join_paths(overlooked), index=index)
    return own, submodules


def _status(store: Store, index: Path | None = None) -> _Status:
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching")
    head, modes, unstaged = None, {}, []
    listed: dict[str, list[str]] = {"?": [], "!": []}
    for row in split_paths(store.git("status", *flags, "--ignore-submodules=dirty", index=index)):
        if row.startswith("# branch.oid ") and not row.endswith("(initial)"):
            head = row.split()[2]
        elif row[0] in listed and not _is_own(row[2:]):
            listed[row[0]].append(row[2:])
        elif row[0] in "1u":
            if row[0] == "1":
                _, states, _, _, _, mode, _, _, path = row.split(" ", 8)
            else:
                # A row for a conflict has a mode and an object id for each of three stages.
                _, states, _, _, _, _, mode, _, _, _, path = row.split(" ", 10)
            if not _is_own(path):
                modes[path] = mode
                if states[1] != ".":
                    unstaged.append(path)
    return _Status(head, modes, unstaged, *_sort_out(store.repository.root, listed["?"], listed["!"]))


def _add(store: Store, index: Path, paths: list[str]) -> None:
    root = store.repository.root
    # A file that became a folder is removed first; the folder's files come as untracked ones.
    gone = {path for path in paths if not (os.path.isfile(root / path) or os.path.islink(root / path))}
    store.edit_index(index, dict.fromkeys(path for path in gone if not os.path.exists(root / path / ".git")))
    if present := [path for path in paths if path not in gone]:
        flags = ("--add", "--remove", "--replace", "-z", "--stdin")
        store.git("update-index", *flags, stdin=join_paths(present), index=index)


def _is_own(path: str) -> bool:
    return path.partition("/")[0] in OWN_FILES


def _sort_out(root: Path, others: list[str], ignored: list[str]) -> tuple[list[str], list[str]]:
    """Split what git does not track into files of the change and extras, as a full `.gitignore` would."""
    marked = {
        folder for folder, _, name in (path.rpartition("/") for path in others + ignored) if name in folders.MARKERS
    }
    extras = dict.fromkeys(_tool_folder(path, marked) or path.rstrip("/") for path in ignored)
    untracked = []
    for path in others:
        if folder := _tool_folder(path, marked):
            extras[folder] = None
        elif _is_data(root, path):
            extras[path.rstrip("/")] = None
        else:
            untracked.append(path)
    return untracked, list(extras)


def _tool_folder(path: str, marked: set[str]) -> str | None:
    """Return the first part of the path that a tool owns, if any. `marked` are the folders with a marker file."""
    prefix = ""
    for name in path.rstrip("/").split("/"):
        prefix += name
        if prefix in marked or name in folders.DEPENDENCY_NAMES or name.endswith(".egg-info"):
            return prefix
        if folders.has_cache_name(name):
            return prefix
        prefix += "/"
    return None


def _is_data(root: Path, path: str) -> bool:
    """Whether an untracked path is local state. Git lists a nested repository with a closing slash."""
    if path.endswith(("/", *_DATA_ENDINGS)) or folders.is_env_file(os.path.basename(path)):
        return True
    try:
        if os.path.islink(root / path):
            return folders.is_dependencies(str(root / path))
        return os.path.getsize(root / path) > _LARGEST_UNTRACKED or not os.access(root / path, os.R_OK)
    except OSError:
        return True


def fingerprint_of(root: Path, tree: str, extras: Sequence[str]) -> str:
    """Return the fingerprint of a tree together with the current content of the `.env` files among `extras`."""
    paths = [path for path in extras if folders.is_env_file(os.path.basename(path)) and os.path.isfile(root / path)]
    if not paths:
        return tree[:40]
    facts = {path: os.stat(root / path) for path in sorted(paths)}
    # A file that changed a moment ago may change again within the same tick of the file system's clock.
    if any(each.st_ctime > time.time() - _SETTLED_SECONDS for each in facts.values()):
        return _digest(root, tree, paths)
    # A stop mostly asks about the same files as the command before it, and is then spared the import of hashlib.
    key = repr([tree, *((path, each.st_ino, each.st_size, each.st_ctime_ns) for path, each in facts.items())])
    with memo(root, "fingerprints", version="1", most=_FINGERPRINTS_KEPT) as known:
        if key not in known:
            known[key] = _digest(root, tree, paths)
        return str(known[key])


def _digest(root: Path, tree: str, paths: Sequence[str]) -> str:
    from hashlib import sha256

    digest = sha256(tree.encode())
    for path in sorted(paths):
        content = (root / path).read_bytes() if os.access(root / path, os.R_OK) else b""
        digest.update(b"\0" + os.fsencode(path) + b"\0" + sha256(content).digest())
    return digest.hexdigest()[:40]
