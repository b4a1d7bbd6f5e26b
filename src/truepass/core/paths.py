"""The type of a path in the public API, and the one search for a repository's root."""

import os

StrPath = str | os.PathLike[str]


def repository_root(folder: StrPath) -> str | None:
    """Return the real path of the nearest folder with a `.git`, from this folder upwards. Git itself is not asked."""
    root = os.path.realpath(folder)
    while not os.path.lexists(os.path.join(root, ".git")):
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)
    return root
