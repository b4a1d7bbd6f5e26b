"""Issues: what was said and what was observed about one symptom, across attempts and conversations."""

import os

ENDING = "-verification.md"
USUAL_FOLDERS = (".truepass/issues", ".claude")
"""Records are read from these as well as from the folder in the settings, which alone is written."""


def is_inside(path: os.PathLike[str], root: os.PathLike[str]) -> bool:
    """With its links followed. `root` has none."""
    return os.path.commonpath([os.path.realpath(path), root]) == os.fspath(root)


def record_files(root: os.PathLike[str], folder: str) -> dict[str, list[str]]:
    """The paths from the root of each name's records; the one in `folder` first."""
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
