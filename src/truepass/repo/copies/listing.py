"""What a copy's files look like now, to find what a run has changed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from truepass.repo import folders

Listing = dict[str, tuple[int, int, int] | None]
"""Each path in a copy, apart from dependencies and caches: a file's time, size and mode, or None for a folder."""


def scan(root: str, start: str = "") -> Listing:
    """Of the folder `start` under the root."""
    found: Listing = {}
    pending = [start]
    while pending:
        folder = pending.pop()
        full, prefix = f"{root}/{folder}", folder and f"{folder}/"
        entries = []
        with suppress(OSError), os.scandir(full) as listed:
            entries = list(listed)
        may_be_a_tools = folder and folders.may_belong_to_a_tool(full, (entry.name for entry in entries))
        if may_be_a_tools and (folders.is_dependencies(full) or folders.is_cache(full)):
            continue
        if folder:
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
                found[prefix + entry.name] = (facts.st_mtime_ns, facts.st_size, facts.st_mode)
    return found


def rescan(root: str, before: Listing, written: Iterable[str]) -> Listing:
    """What `scan` would give now, if only the `written` paths have changed since it gave `before`."""
    tops = outermost(written)
    were_folders = tuple(f"{path}/" for path in tops if path in before and before[path] is None)
    found = dict(before)
    for path in [path for path in before if path.startswith(were_folders)] if were_folders else ():
        del found[path]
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
                found[path] = (facts.st_mtime_ns, facts.st_size, facts.st_mode)
    return found


def differing(before: Listing, after: Listing) -> set[str]:
    changed = {path for path, facts in after.items() if before.get(path, ()) != facts}
    return changed | (before.keys() - after.keys())


def outermost(paths: Iterable[str]) -> list[str]:
    """Without those that lie inside another."""
    found: list[str] = []
    for path in sorted(f"{path}/" for path in paths):
        if not (found and path.startswith(found[-1])):
            found.append(path)
    return [path[:-1] for path in found]
