"""HEAD's tree with the uncommitted changes, at a cost that follows the change and not the size of the repository.

Going through an index reads and writes an entry for every file. This route rewrites only the trees above the changed
paths. It serves the ordinary case and declines the rest, for which the index gives the same answer more slowly.
"""

import json
import os
import stat
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from truepass.repo.store import OWN_FILES, STAT_CACHE, Store
from truepass.system.saving import replace_file

_FOLDER = b"40000"
_REGULAR = ("100644", "100755")

_DELETED = "000000"

_Entry = tuple[bytes, bytes]
"""A mode and a raw object id."""
_Entries = dict[bytes, _Entry]
"""The entries of a tree, by name."""


class StatCache:
    """Answers about files, each valid as long as its file's size, times and inode stay the same.

    Only the answers that this snapshot used are saved for the next one.
    """

    def __init__(self, store: Store) -> None:
        self._path = store.folder / STAT_CACHE
        self._used: dict[str, Any] = {}
        try:
            self._known = dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._known = {}

    def get(self, path: str, facts: os.stat_result) -> str | None:
        known = self._known.get(path)
        if not isinstance(known, list) or known[1:] != _identity(facts):
            return None
        self._used[path] = known
        return str(known[0])

    def put(self, path: str, facts: os.stat_result, answer: str, *, asked: int) -> None:
        """Keep an answer, unless the file changed too shortly before `asked`, the time at which it was read."""
        # A file written again within the clock's tick would keep its times; some file systems tick in seconds.
        tick = 2 * 10**9 if facts.st_ctime_ns % 10**7 == 0 else 3 * 10**7
        if max(facts.st_mtime_ns, facts.st_ctime_ns) < asked - tick:
            self._used[path] = [answer, *_identity(facts)]

    def tree(self, inputs: str, make: Callable[[], str]) -> str:
        """Return the last snapshot's tree if it was made from the same `inputs`, and otherwise call `make`."""
        known = self._known.get("tree")
        if not isinstance(known, list) or known[1:] != [inputs]:
            known = [make(), inputs]
        self._used["tree"] = known
        return str(known[0])

    def save(self) -> None:
        if self._used != self._known:
            with suppress(OSError):
                replace_file(self._path, json.dumps(self._used).encode())


def _identity(facts: os.stat_result) -> list[int]:
    return [facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size, facts.st_ino]


def has_plain_index(store: Store, cache: StatCache) -> bool:
    """Whether the index has no submodule, no conflict and no file whose edits git was told to overlook."""
    path, asked = str(store.repository.git_dir / "index"), time.time_ns()
    try:
        facts = os.stat(path)
    except FileNotFoundError:
        return False
    if not (answer := cache.get(path, facts)):
        rows = b"\0" + store.git("ls-files", "-z", "-v", "-s")
        # The row of an ordinary file starts with `H 100644` or the like, and that of a submodule with `H 160000`.
        plain = rows.count(b"\0") - 1 == rows.count(b"\0H 1") and b"\0H 160000" not in rows
        answer = "plain" if plain else "special"
        cache.put(path, facts, answer, asked=asked)
    return answer == "plain"


def patched_tree(
    store: Store, cache: StatCache, head: str | None, tracked: Mapping[str, str], untracked: Sequence[str]
) -> str | None:
    """Return the id of HEAD's tree with these changes, or None if only an index can give it.

    `tracked` gives each changed path's mode in the work tree.
    """
    # Trees are written here with SHA-1. In a repository that uses SHA-256, `head` is longer.
    if head is None or len(head) != 40:
        return None
    blobs = _blobs(store, cache, dict(tracked) | dict.fromkeys(untracked, ""))
    if blobs is None:
        return None
    folders = {b""}
    for path in blobs:
        while path := path.rpartition(b"/")[0]:
            folders.add(path)
    # A file has become a folder, or a folder a file.
    if not folders.isdisjoint(blobs):
        return None
    return cache.tree(_sha1(repr((head, blobs)).encode()).hex(), lambda: _patched(store, head, folders, blobs))


def _patched(store: Store, head: str, folders: set[bytes], blobs: dict[bytes, _Entry | None]) -> str:
    trees = _read_trees(store, head, sorted(folders))
    for name in OWN_FILES:
        trees[b""].pop(name.encode(), None)
    for path, entry in blobs.items():
        _place(trees, path, entry)
    for folder in sorted(folders - {b""}, key=len, reverse=True):
        _place(trees, folder, (_FOLDER, _write_tree(store, trees[folder])) if trees[folder] else None)
    return _write_tree(store, trees[b""]).hex()


def _blobs(store: Store, cache: StatCache, modes: dict[str, str]) -> dict[bytes, _Entry | None] | None:
    """Return the tree entry of each changed path, which is None for a deleted one.

    `modes` is empty for an untracked path. The whole result is None if some file needs git's index.
    """
    root, asked = str(store.repository.root), time.time_ns()
    # `git hash-object --stdin-paths` takes one path a line, and unquotes a line that starts with a quote.
    if any("\n" in path or "\r" in path or path.startswith('"') for path in modes):
        return None
    present = {path: mode for path, mode in modes.items() if mode != _DELETED}
    ids, unknown = {}, {}
    for path, mode in present.items():
        facts = _stat_if_regular(f"{root}/{path}", mode)
        if facts is None:
            return None
        if known := cache.get(f"{root}/{path}", facts):
            ids[path] = known
        elif mode and _has_carriage_return(f"{root}/{path}"):
            # Whether git converts a tracked file's line ends depends on its version in the index.
            return None
        else:
            unknown[path] = facts
    for path, object_id in _write_blobs(store, list(unknown)).items():
        ids[path] = object_id
        cache.put(f"{root}/{path}", unknown[path], object_id, asked=asked)
    entries = {path: ((mode or "100644").encode(), bytes.fromhex(ids[path])) for path, mode in present.items()}
    return {os.fsencode(path): entries.get(path) for path in modes}


def _stat_if_regular(path: str, mode: str) -> os.stat_result | None:
    """Return the file's status, unless it is missing, is no regular file, or has a mode that only git can tell."""
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    # Whether a new file's executable bit counts is a setting of the repository.
    has_known_mode = mode in _REGULAR if mode else not facts.st_mode & stat.S_IXUSR
    return facts if has_known_mode and stat.S_ISREG(facts.st_mode) else None


def _write_blobs(store: Store, paths: list[str]) -> dict[str, str]:
    """Write the files into the store, and return the object id of each."""
    if not paths:
        return {}
    listing = b"".join(os.fsencode(path) + b"\n" for path in paths)
    ids = store.git("hash-object", "-w", "--stdin-paths", stdin=listing).decode().split()
    return dict(zip(paths, ids, strict=True))


def _has_carriage_return(path: str) -> bool:
    with open(path, "rb") as file:
        return any(b"\r" in chunk for chunk in iter(lambda: file.read(2**20), b""))


def _read_trees(store: Store, head: str, folders: list[bytes]) -> dict[bytes, _Entries]:
    """Return the entries that each of these folders has in the commit `head`."""
    answer = store.git("cat-file", "--batch", stdin=b"".join(b"%s:%s\n" % (head.encode(), name) for name in folders))
    trees: dict[bytes, _Entries] = {}
    at = 0
    for folder in folders:
        entries = trees[folder] = {}
        start = answer.index(b"\n", at) + 1
        *words, size = answer[at:start].split()
        if not size.isdigit():
            # Git answers "missing" for a folder that HEAD lacks.
            at = start
            continue
        at = start + int(size) + 1
        while words[1] == b"tree" and start < at - 1:
            end = answer.index(b"\0", start)
            mode, _, name = answer[start:end].partition(b" ")
            start = end + 21
            entries[name] = (mode, answer[end + 1 : start])
    return trees


def _place(trees: dict[bytes, _Entries], path: bytes, entry: _Entry | None) -> None:
    folder, _, name = path.rpartition(b"/")
    if entry:
        trees[folder][name] = entry
    else:
        trees[folder].pop(name, None)


def _write_tree(store: Store, entries: _Entries) -> bytes:
    """Write a tree as a loose object, and return its raw id."""
    # Git sorts a folder as if its name ended with a slash.
    names = sorted(entries, key=lambda name: name + b"/" if entries[name][0] == _FOLDER else name)
    body = b"".join(b"%s %s\0%s" % (entries[name][0], name, entries[name][1]) for name in names)
    data = b"tree %d\0%s" % (len(body), body)
    digest = _sha1(data)
    path = store.folder / digest[:1].hex() / digest[1:].hex()
    try:
        # The time of its last use decides when an object is pruned.
        os.utime(path)
    except OSError:
        import zlib

        path.parent.mkdir(exist_ok=True)
        replace_file(path, zlib.compress(data, 1))
    return digest


def _sha1(data: bytes) -> bytes:
    try:
        # `hashlib` would load OpenSSL, which takes longer than all the rest.
        from _sha1 import sha1  # type: ignore[import-not-found]
    except ImportError:
        from hashlib import sha1
    return bytes(sha1(data, usedforsecurity=False).digest())
