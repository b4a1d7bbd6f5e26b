"""Where a skill's tests lie, which hold the answers and so are kept from every run."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from truepass.core.errors import InputError
from truepass.skills.suites.places import answers_of, query_files, suite_file, suites_beside
from truepass.skills.suites.reading import read_suite


def tests_of(skill: Path) -> set[Path]:
    """Return the files and folders that hold a skill's suite and its queries."""
    found = set()
    suites = {*suites_beside(skill), suite_file(skill)}
    for path in (each.resolve() for each in (*query_files(skill), *suites) if each):
        found |= {path, *(skill / name for name in answers_of(path, skill, _parts_of(path, skill)))}
        # Elsewhere in the repository, a folder of the skill's name holds nothing but its tests.
        if path.parent.name == skill.name and path.parent != skill:
            found.add(path.parent)
    return found


def _parts_of(suite: Path, skill: Path) -> Collection[Path]:
    """Return the further files of a suite in the skill's own folder, such as waza's tasks. No name marks them."""
    if suite.parent == skill:
        with suppress(InputError):
            return read_suite(suite, skill=skill.name, skill_folder=skill).parts
    return ()
