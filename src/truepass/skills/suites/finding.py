"""The suite and the trigger queries of a skill, wherever the tool that they were written for keeps them."""

from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites import places
from truepass.skills.suites.reading import NoCasesOfSkill, read_suite


class SkillTests(NamedTuple):
    suite: Path | None
    """A file, or a folder of case folders."""
    queries: tuple[Path, ...]
    """The files of trigger queries; or else the suite, if any of its cases says whether the skill should fire."""
    sources: tuple[Path, ...]
    """The files and folders that hold the tests and their fixtures. They may lie outside the skill's folder."""
    problem: Message | None = None
    """Why the suite cannot be read."""


def find_tests(skill: SkillFile) -> SkillTests:
    """Find a skill's suite and its trigger queries. A plugin's suite counts if any of its cases is about the skill."""
    path, queries = places.suite_file(skill.folder), tuple(places.query_files(skill.folder))
    if not path:
        return SkillTests(None, queries, queries)
    # A folder that is named after the skill holds nothing but its tests.
    home = path.parent if path.parent.name == skill.folder.name else path
    try:
        suite = read_suite(path, skill=skill.name, skill_folder=skill.folder)
    except NoCasesOfSkill:
        return SkillTests(None, queries, queries)
    except InputError as problem:
        return SkillTests(path, queries, (home, *queries), message_of(problem))
    sources = (*suite.parts, *queries) if path.is_dir() else (home, *suite.parts, *queries)
    if not queries and any(case.should_trigger is not None for case in suite.cases):
        queries = (path,)
    return SkillTests(path, queries, sources)
