"""The type of a path in the public API, and the one search for a repository's root.

The search follows git's own rule, as `gitrepository-layout` describes it, but starts no git: the hook has no time to.
"""

import os

StrPath = str | os.PathLike[str]

_GIT_FILE = b"gitdir: "
_SHORTEST_ID = 40


def repository_root(folder: StrPath) -> str | None:
    """Return the real path of the nearest root of a repository, from this folder upwards.

    A `.git` folder that is no repository is passed over; a sandbox may leave an empty one in `/tmp`. A `.git` file that
    leads to none ends the search, and so does a folder in `GIT_CEILING_DIRECTORIES`.
    """
    place = os.path.realpath(folder)
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    ends = {os.path.realpath(ceiling) for ceiling in ceilings if os.path.isabs(ceiling)}
    while not is_repository_root(place):
        above = os.path.dirname(place)
        if above == place or above in ends or os.path.isfile(os.path.join(place, ".git")):
            return None
        place = above
    return place


def is_repository_root(folder: StrPath) -> bool:
    """Whether git would take the folder's own `.git` for a repository."""
    found = git_folder(folder)
    if not found or not _is_head(os.path.join(found, "HEAD")):
        return False
    shared = common_folder(found)
    return all(os.access(os.path.join(shared, name), os.X_OK) for name in ("objects", "refs"))


def git_folder(root: StrPath) -> str | None:
    """Return the folder's `.git`, or where that leads if it is a file, as in a linked worktree or a submodule."""
    entry = os.path.join(root, ".git")
    if os.path.isdir(entry):
        return entry
    line = git_line(entry)
    return os.path.join(root, os.fsdecode(line.removeprefix(_GIT_FILE))) if line.startswith(_GIT_FILE) else None


def common_folder(own: str) -> str:
    """Return the git folder that all worktrees share, given the git folder of one."""
    return os.path.join(own, os.fsdecode(git_line(os.path.join(own, "commondir"))))


def git_line(path: str) -> bytes:
    """Return one of git's one-line files without its line end. It is empty if there is no such file."""
    # To open a named pipe would wait for ever.
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096).partition(b"\0")[0].rstrip(b"\r\n")
    except OSError:
        return b""


def _is_head(path: str) -> bool:
    """Whether the file names a branch or a commit. Git of old made it a link to the branch."""
    if os.path.islink(path):
        return os.readlink(path).startswith("refs/")
    line = git_line(path)
    if line.startswith(b"ref:"):
        return line.removeprefix(b"ref:").lstrip().startswith(b"refs/")
    return len(line) >= _SHORTEST_ID and not line[:_SHORTEST_ID].lower().strip(b"0123456789abcdef")
