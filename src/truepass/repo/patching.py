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

_Entries = dict[bytes, tuple[bytes, bytes]]
"""A tree's names, each with its mode and raw object id."""


class StatCache:
    """Answers that hold while a file's size, times and inode stay the same."""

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
        # A file written again within the clock's tick would keep its times; some file systems tick in seconds.
        tick = 2 * 10**9 if facts.st_ctime_ns % 10**7 == 0 else 3 * 10**7
        if max(facts.st_mtime_ns, facts.st_ctime_ns) < asked - tick:
            self._used[path] = [answer, *_identity(facts)]

    def tree(self, recipe: str, make: Callable[[], str]) -> str:
        """The latest tree again, if it was made from the same commit and changes."""
        known = self._known.get("tree")
        self._used["tree"] = known if isinstance(known, list) and known[1:] == [recipe] else [make(), recipe]
        return str(self._used["tree"][0])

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
        plain = rows.count(b"\0") - 1 == rows.count(b"\0H 1") and b"\0H 160000" not in rows
        cache.put(path, facts, answer := "plain" if plain else "special", asked=asked)
    return answer == "plain"


def patched_tree(
    store: Store, cache: StatCache, head: str, tracked: Mapping[str, str], untracked: Sequence[str]
) -> str | None:
    """The tree, or None where it takes an index. `tracked` gives each changed path's mode in the work tree."""
    if len(head) != 40 or (blobs := _blobs(store, cache, dict(tracked) | dict.fromkeys(untracked, ""))) is None:
        return None
    folders = {b""}
    for path in blobs:
        while path := path.rpartition(b"/")[0]:
            folders.add(path)
    if not folders.isdisjoint(blobs):
        return None
    return cache.tree(_sha1(repr((head, blobs)).encode()).hex(), lambda: _patched(store, head, folders, blobs))


def _patched(store: Store, head: str, folders: set[bytes], blobs: dict[bytes, tuple[bytes, bytes] | None]) -> str:
    trees = _read_trees(store, head, sorted(folders))
    for name in OWN_FILES:
        trees[b""].pop(name.encode(), None)
    for path, entry in blobs.items():
        _place(trees, path, entry)
    for folder in sorted(folders - {b""}, key=len, reverse=True):
        _place(trees, folder, (_FOLDER, _write_tree(store, trees[folder])) if trees[folder] else None)
    return _write_tree(store, trees[b""]).hex()


def _blobs(store: Store, cache: StatCache, modes: dict[str, str]) -> dict[bytes, tuple[bytes, bytes] | None] | None:
    root, asked = str(store.repository.root), time.time_ns()
    ids: dict[str, str | None] = {}
    unknown = {}
    for path, mode in modes.items():
        if "\n" in path or "\r" in path or path.startswith('"'):
            return None
        if mode == "000000":
            continue
        try:
            facts = os.lstat(f"{root}/{path}")
        except OSError:
            return None
        # Whether a new file's executable bit counts is a setting of the repository.
        usual = mode in _REGULAR if mode else not facts.st_mode & stat.S_IXUSR
        if not (usual and stat.S_ISREG(facts.st_mode)):
            return None
        ids[path] = cache.get(f"{root}/{path}", facts)
        if not ids[path]:
            if mode and _has_carriage_return(f"{root}/{path}"):
                return None
            unknown[path] = facts
    if unknown:
        listing = b"".join(os.fsencode(path) + b"\n" for path in unknown)
        answers = store.git("hash-object", "-w", "--stdin-paths", stdin=listing).decode().split()
        for (path, facts), answer in zip(unknown.items(), answers, strict=True):
            ids[path] = answer
            cache.put(f"{root}/{path}", facts, answer, asked=asked)
    return {
        os.fsencode(path): ((mode or "100644").encode(), bytes.fromhex(found)) if (found := ids.get(path)) else None
        for path, mode in modes.items()
    }


def _has_carriage_return(path: str) -> bool:
    """Whether git converts a tracked file's line ends depends on its version in the index."""
    with open(path, "rb") as file:
        return any(b"\r" in chunk for chunk in iter(lambda: file.read(2**20), b""))


def _read_trees(store: Store, head: str, folders: list[bytes]) -> dict[bytes, _Entries]:
    answer = store.git("cat-file", "--batch", stdin=b"".join(b"%s:%s\n" % (head.encode(), name) for name in folders))
    trees: dict[bytes, _Entries] = {}
    at = 0
    for folder in folders:
        entries = trees[folder] = {}
        start = answer.index(b"\n", at) + 1
        *words, size = answer[at:start].split()
        if not size.isdigit():
            at = start
            continue
        at = start + int(size) + 1
        while words[1] == b"tree" and start < at - 1:
            end = answer.index(b"\0", start)
            mode, _, name = answer[start:end].partition(b" ")
            start = end + 21
            entries[name] = (mode, answer[end + 1 : start])
    return trees


def _place(trees: dict[bytes, _Entries], path: bytes, entry: tuple[bytes, bytes] | None) -> None:
    folder, _, name = path.rpartition(b"/")
    if entry:
        trees[folder][name] = entry
    else:
        trees[folder].pop(name, None)


def _write_tree(store: Store, entries: _Entries) -> bytes:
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
