"""The current files as a git tree, and their fingerprint."""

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


class _Status(NamedTuple):
    head: str
    modes: dict[str, str]
    """Tracked paths with any change, each with its mode in the work tree."""
    unstaged: list[str]
    """Those that differ from the index."""
    untracked: list[str]
    extras: list[str]


def take_snapshot(store: Store) -> Snapshot:
    """Raises GitError, or OSError where the store cannot be written."""
    cache = StatCache(store)
    status = _status(store) if has_plain_index(store, cache) else None
    tree = status and patched_tree(store, cache, status.head, status.modes, status.untracked)
    cache.save()
    if not (status and tree):
        return _through_index(store, status)
    fingerprint = fingerprint_of(store.repository.root, tree, status.extras)
    return Snapshot(tree, fingerprint, tuple(status.modes), tuple(status.untracked), tuple(status.extras))


def _through_index(store: Store, status: _Status | None) -> Snapshot:
    """`status` is given where the index is plain, so that opening it up would not change it."""
    root = store.repository.root
    with store.index() as index:
        _copy_index(store.repository.git_dir / "index", index)
        edits, submodules = _open_up(store, index)
        _head, modes, unstaged, untracked, extras = status or _status(store, index)
        edited = list(modes)
        if paths := unstaged + untracked:
            _add(store, index, paths)
        for path, recorded in submodules.items():
            if inner := store.submodule(path):
                within = take_snapshot(inner)
                edits |= store.grafted(path, within.tree)
                untracked += [f"{path}/{name}" for name in within.untracked]
                extras += [f"{path}/{name}" for name in within.extras]
                edited += [f"{path}/{name}" for name in within.edited]
                if inner.repository.commit("HEAD") != recorded:
                    edited.append(path)
        store.edit_index(index, edits)
        tree = store.git("write-tree", "--missing-ok", index=index).decode().strip()
    return Snapshot(tree, fingerprint_of(root, tree, extras), tuple(edited), tuple(untracked), tuple(extras))


def _copy_index(source: Path, target: Path) -> None:
    try:
        with source.open("rb") as file:
            written = os.fstat(file.fileno()).st_mtime_ns
            target.write_bytes(file.read())
    except FileNotFoundError:
        return
    # Git rereads a file edited in the second that the index was written, so the copy must keep that time.
    os.utime(target, ns=(written, written))


def _open_up(store: Store, index: Path) -> tuple[dict[str, Blob | None], dict[str, str]]:
    """Make the index notice every edit. Gives the edits that remove our own files, and each submodule's commit."""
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
    for flag in ("--no-assume-unchanged", "--no-skip-worktree") if overlooked else ():
        store.git("update-index", flag, "-z", "--stdin", stdin=join_paths(overlooked), index=index)
    return own, submodules


def _status(store: Store, index: Path | None = None) -> _Status:
    flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching")
    head, modes, unstaged = "", {}, []
    listed: dict[str, list[str]] = {"?": [], "!": []}
    for row in split_paths(store.git("status", *flags, "--ignore-submodules=dirty", index=index)):
        if row.startswith("# branch.oid "):
            head = row.split()[2]
        elif row[0] in listed and not _is_own(row[2:]):
            listed[row[0]].append(row[2:])
        elif row[0] in "1u":
            fields = row.split(" ", 8 if row[0] == "1" else 10)
            if not _is_own(path := fields[-1]):
                modes[path] = fields[5 if row[0] == "1" else 6]
                unstaged += [path] if fields[1][1] != "." else []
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
        if extra := _tool_folder(path, marked) or (_is_data(root, path) and path.rstrip("/")):
            extras[extra] = None
        else:
            untracked.append(path)
    return untracked, list(extras)


def _tool_folder(path: str, marked: set[str]) -> str | None:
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
    """Of a tree together with the `.env` files that are among the extras now."""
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
