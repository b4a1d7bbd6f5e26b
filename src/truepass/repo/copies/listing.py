"""What a copy's files look like now, to find what a run has changed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from truepass.repo import folders


class ListedFile(NamedTuple):
    modified: int
    size: int
    mode: int


Listing = dict[str, ListedFile | None]
"""Each path in a copy, apart from dependencies and caches. A folder has None."""


def scan(root: str, start: str = "") -> Listing:
    """Return the listing of the folder `start` under the root."""
    found: Listing = {}
    pending = [start]
    while pending:
        folder = pending.pop()
        full, prefix = f"{root}/{folder}", folder and f"{folder}/"
        entries = []
        with suppress(OSError), os.scandir(full) as listed:
            entries = list(listed)
        if folder:
            if _belongs_to_a_tool(full, entries):
                continue
            found[folder] = None
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if folder or entry.name != ".git":
                    pending.append(prefix + entry.name)
            elif not folders.has_cache_name(entry.name):
                try:
                    facts = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                found[prefix + entry.name] = _listed(facts)
    return found


def _belongs_to_a_tool(folder: str, entries: list[os.DirEntry[str]]) -> bool:
    # The names at hand rule out most folders without a further look at the disk.
    is_possible = folders.may_belong_to_a_tool(folder, (entry.name for entry in entries))
    return is_possible and (folders.is_dependencies(folder) or folders.is_cache(folder))


def _listed(facts: os.stat_result) -> ListedFile:
    return ListedFile(facts.st_mtime_ns, facts.st_size, facts.st_mode)


def rescan(root: str, before: Listing, written: Iterable[str]) -> Listing:
    """Return what `scan` would now, given that only the `written` paths have changed since it returned `before`."""
    tops = outermost(written)
    were_folders = tuple(f"{path}/" for path in tops if path in before and before[path] is None)
    found = dict(before)
    if were_folders:
        found = {path: facts for path, facts in before.items() if not path.startswith(were_folders)}
    for path in tops:
        found.pop(path, None)
        parent, name = os.path.split(path)
        if path == ".git" or (parent and parent not in found):
            continue
        with suppress(OSError):
            facts = os.lstat(f"{root}/{path}")
            if stat.S_ISDIR(facts.st_mode):
                found |= scan(root, path)
            elif not folders.has_cache_name(name):
                found[path] = _listed(facts)
    return found


def differing(before: Listing, after: Listing) -> set[str]:
    """Return the paths that were added, changed or removed."""
    changed = {path for path, facts in after.items() if before.get(path, ()) != facts}
    return changed | (before.keys() - after.keys())


def outermost(paths: Iterable[str]) -> list[str]:
    """Return the paths that do not lie inside another of them, sorted."""
    found: list[str] = []
    for path in sorted(f"{path}/" for path in paths):
        if not (found and path.startswith(found[-1])):
            found.append(path)
    return [path[:-1] for path in found]
