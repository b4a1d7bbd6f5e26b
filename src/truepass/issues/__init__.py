"""Issues: what was said and what was observed about one symptom, across attempts and conversations.

The entry points are `api` for `truepass issue` and `status`, `verifying` for a check that counts for an issue, and
`replay` for running an issue's checks again. What stands here is all that the hook needs to see whether there are any.
"""

import os

ENDING = "-verification.md"
USUAL_FOLDERS = (".truepass/issues", ".claude")
"""Records are read from these as well as from the folder in the settings, which alone is written."""


def is_inside(path: os.PathLike[str], root: os.PathLike[str]) -> bool:
    """Whether the path lies under `root` once its links are followed. `root` must have no links itself."""
    return os.path.commonpath([os.path.realpath(path), root]) == os.fspath(root)


def record_files(root: os.PathLike[str], folder: str) -> dict[str, list[str]]:
    """Return the paths of each issue's records, by its name. A record in `folder` comes first."""
    found: dict[str, list[str]] = {}
    for place in dict.fromkeys((folder, *USUAL_FOLDERS)):
        try:
            names = sorted(os.listdir(os.path.join(root, place)))
        except OSError:
            continue
        for name in names:
            if name.lower().endswith(ENDING) and not name.startswith((".", "-")):
                found.setdefault(name[: -len(ENDING)], []).append(f"{place}/{name}")
    return found
