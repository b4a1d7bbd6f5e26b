"""Questions about the project's files, for finding out how it is built and what it imports."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from truepass.repo.git import GitError, git, join_paths, split_paths
from truepass.repo.project import Project
from truepass.shell import Simple, parse

_MOST_MATCHES = 20_000


def folders_around(path: str) -> list[str]:
    """Return the folders around a path from the root, innermost first. The root is the empty string."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in reversed(range(len(parts)))]


def nearest_with(root: Path, path: str, *names: str) -> str | None:
    """Return the innermost folder around the path that holds a file of one of these names."""
    holding = (folder for folder in folders_around(path) if any((root / folder / name).is_file() for name in names))
    return next(holding, None)


def joined(folder: str, path: str) -> str:
    """Return the normal form of a path that starts in the folder. The root is the empty string."""
    whole = os.path.normpath(os.path.join(folder, path))
    return "" if whole == "." else whole


def is_inside(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def ignored_among(project: Project, paths: Iterable[str]) -> set[str]:
    """Return those of the paths that git ignores, whether they exist or not."""
    root = project.root
    # Git gives up on the whole list at a path that leaves the repository or lies behind a link.
    inside = (path for path in paths if path and not path.startswith(("/", "..", ":")))
    asked = [path for path in inside if os.path.realpath((root / path).parent) == str((root / path).parent)]
    try:
        return set(split_paths(git(root, "check-ignore", "-z", "--stdin", stdin=join_paths(asked)))) if asked else set()
    except GitError:
        return set()


def matching_lines(project: Project, tree: str, pattern: str, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each line that matches an extended regular expression, in files of these globs."""
    plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
    try:
        found = project.store.git("grep", "-I", "-z", "-E", *plain, "-e", pattern, tree, "--", *files)
    except GitError:
        return
    for row in found.split(b"\n", _MOST_MATCHES)[:_MOST_MATCHES]:
        path, separator, line = os.fsdecode(row[:2000]).removeprefix(f"{tree}:").partition("\0")
        if separator:
            yield path, line


def commands_in(lines: Iterable[str]) -> list[Simple]:
    return [command for line in lines for command in parse(line).commands if command.words]
