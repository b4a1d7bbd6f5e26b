"""Finding the skills under a folder."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from truepass.repo.git import GitError, git, split_paths
from truepass.skills.evals.records import SNAPSHOTS
from truepass.skills.skillfile import FILE_NAME, skill_file_in
from truepass.skills.suites.places import is_workspace
from truepass.skills.triggers.overlaps import skill_files_under

_NOT_THE_AUTHORS = ("node_modules", "site-packages", ".truepass", SNAPSHOTS)
_OF_TESTS = ("evals", "fixtures", "__fixtures__", "testdata", "test", "tests", "__tests__")
_OF_GROUPS = ("skills", "plugins")
"""A folder in one of these is a group of skills or a plugin, even if it is called `test`."""


class FoundSkills(NamedTuple):
    folders: list[Path]
    fixtures: list[Path]
    """The skills that lie among tests, as their input."""


def find_skills(top: Path) -> FoundSkills:
    """Return the real folders of the skills at or under `top`, without those that git ignores or a run has stored."""
    holds_runs = cache(is_workspace)
    listed = [
        folder
        for folder in _listed(top)
        if skill_file_in(folder)
        and not any(each.name in _NOT_THE_AUTHORS or holds_runs(each) for each in _between(top, folder))
    ]
    fixtures = [folder for folder in listed if is_fixture(folder, top)]
    return FoundSkills(sorted({folder.resolve() for folder in listed if folder not in fixtures}), fixtures)


def is_fixture(folder: Path, top: Path) -> bool:
    return any(each.name in _OF_TESTS and each.parent.name not in _OF_GROUPS for each in _between(top, folder))


def _between(top: Path, folder: Path) -> list[Path]:
    return [each for each in folder.parents if top in each.parents]


def _listed(top: Path) -> list[Path]:
    """Git knows what is ignored. Folders are walked outside a repository, and where it has only links to skills."""
    with suppress(GitError):
        listing = git(
            top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":(icase,glob)**/{FILE_NAME}"
        )
        if folders := [(top / name).parent for name in split_paths(listing)]:
            return folders
    return [Path(os.path.dirname(file)) for file in skill_files_under(str(top), set())]
