"""The checkouts that share one repository, read from git's own records without running git."""

import os
from contextlib import suppress

from truepass.core.paths import StrPath, common_folder, git_folder, git_line


def all_worktrees(root: StrPath) -> list[str]:
    """Return the real paths of the repository's checkouts that still exist.

    The main one is first. Where there is none, as beside a bare repository, that at `root` is first.
    """
    own = git_folder(root)
    if own is None:
        return [os.path.realpath(root)]
    shared = os.path.realpath(common_folder(own))
    records, git_files = os.path.join(shared, "worktrees"), []
    with suppress(OSError):
        for name in sorted(os.listdir(records)):
            # A record names its worktree's `.git` file, perhaps by a path that starts at the record.
            record = os.path.join(records, name)
            git_files.append(os.path.join(record, os.fsdecode(git_line(f"{record}/gitdir"))))
    entries = filter(_is_git_entry, (shared, os.path.join(root, ".git"), *git_files))
    return list(dict.fromkeys(os.path.realpath(os.path.dirname(entry)) for entry in entries))


def other_worktrees(root: StrPath) -> list[str]:
    """Return the real paths of the repository's other checkouts that still exist."""
    return sorted(set(all_worktrees(root)) - {os.path.realpath(root)})


def _is_git_entry(path: str) -> bool:
    return os.path.basename(path) == ".git" and os.path.exists(path)
