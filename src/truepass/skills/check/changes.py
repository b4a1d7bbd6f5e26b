"""What a branch did to one skill: to its own files, to those that it shares, and to its tests."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.plugins import MANIFEST, table_in
from truepass.core.errors import InputError
from truepass.skills.bundles import dependencies_of
from truepass.skills.check.branch import Branch
from truepass.skills.check.records import ChangeKind
from truepass.skills.skillfile import SkillFile, read_skill, skill_file_in
from truepass.skills.suites.finding import SkillTests, find_tests
from truepass.skills.suites.inputs import Inputs
from truepass.skills.suites.places import holds_answers, is_workspace
from truepass.skills.suites.reading import read_suite
from truepass.system.filesets import Files

_MANIFESTS = ("plugin.json", "marketplace.json", "gemini-extension.json")
_FOR_PEOPLE = frozenset(
    {"$schema", "version", "description", "displayName", "author", "homepage", "repository", "license", "keywords"}
)
"""The keys of a plugin's manifest that no agent acts on. A release must not pay for every skill."""


class SkillChange(NamedTuple):
    kind: ChangeKind
    files: tuple[Path, ...] = ()
    """The changed files that concern the skill."""
    former: SkillFile | None = None
    """The skill in the copy of the base; None if it is new, unchanged or was unreadable."""
    shares_changes: bool = False
    """Whether a file changed that it depends on, outside its folder."""


def change_of(skill: SkillFile, tests: SkillTests, branch: Branch) -> SkillChange:
    """Raises GitError and OSError."""
    if not branch.changed or not skill.folder.is_relative_to(branch.root):
        return SkillChange(ChangeKind.NONE)
    was_at = branch.former_folder(skill)
    under = {path for path in branch.changed if _is_under(path, skill.folder)}
    inside = under - _stored_runs(under, skill)
    if was_at is None:
        # A skill that git ignores is in no commit, and in no change either.
        return SkillChange(ChangeKind.NEW if inside else ChangeKind.NONE, tuple(sorted(inside)))

    places = [*_test_places(skill, tests), *_former_test_places(was_at, branch)]
    of_tests = {path for path in inside | (branch.changed - under) if any(_is_under(path, place) for place in places)}
    of_tests |= {path for path in inside if holds_answers(path.relative_to(skill.folder).as_posix())}
    own = inside - of_tests
    outside = branch.changed - under
    shared = _changed_dependencies(skill.folder, was_at, branch) & outside if outside - of_tests else set()
    shared |= _lost_siblings(skill, was_at, branch)
    if was_at != skill.folder:
        kind = ChangeKind.MOVED
        shared = {path for path in shared if not _is_under(path, was_at)}
    elif own:
        kind = ChangeKind.EDITED
    elif shared:
        kind = ChangeKind.SHARED
    elif of_tests:
        kind = ChangeKind.TESTS
    else:
        return SkillChange(ChangeKind.NONE)
    return SkillChange(kind, tuple(sorted(own | shared | of_tests)), _former(was_at, branch), bool(shared))


def _is_under(path: Path, place: Path) -> bool:
    """As `Path.is_relative_to`, which is too slow for each of a thousand files and a hundred skills."""
    return f"{path}/".startswith(f"{place}/")


def _lost_siblings(skill: SkillFile, was_at: Path, branch: Branch) -> set[Path]:
    """Return the SKILL.md of each skill beside this one that the branch deletes or moves, and that it calls on.

    A name may be a common word, so it counts only as in `plugin:name`, `/name`, `$name`, "name skill" or as code.
    """
    lost = set()
    for gone in branch.gone.values():
        name = re.escape(gone.name)
        call = rf"(?:\w:|(?<![\w.])[/$]){name}(?![\w/-]|\.\w)|`{name}`|(?<![\w-]){name}\W{{1,3}}(?:skill|스킬)"
        was_beside = gone.folder != was_at and gone.folder.parent == was_at.parent
        if was_beside and not skill_file_in(skill.folder.with_name(gone.folder.name)) and re.search(call, skill.text):
            lost.add(gone.path)
    return lost


def _stored_runs(paths: set[Path], skill: SkillFile) -> set[Path]:
    """Return those of these files in a skill's folder that belong to a workspace there."""
    folders = {folder for path in paths for folder in path.parents if skill.folder in folder.parents}
    workspaces = set(filter(is_workspace, folders))
    return {path for path in paths if not workspaces.isdisjoint(path.parents)}


def _former(folder: Path, branch: Branch) -> SkillFile | None:
    try:
        return read_skill(branch.on_base(folder))
    except InputError:
        return None


def _test_places(skill: SkillFile, tests: SkillTests) -> Iterator[Path]:
    """Yield the files and folders of the skill's tests, with the inputs that its cases take from elsewhere."""
    yield from (path.resolve() for path in tests.sources)
    if tests.suite:
        # Lint reports a suite that cannot be read, and an input that is missing.
        with suppress(InputError):
            suite = read_suite(tests.suite, skill=skill.name, skill_folder=skill.folder)
            inputs = Inputs(suite, skill.folder)
            yield from (path for case in suite.cases for path in inputs.sources(case) if _is_fixture(path, skill))


def _is_fixture(path: Path, skill: SkillFile) -> bool:
    """A file of the skill's stays the skill's when a case takes it as input."""
    return not (_is_under(path, skill.folder) or _is_under(skill.folder, path))


def _former_test_places(folder: Path, branch: Branch) -> list[Path]:
    """Return where the base has the skill's tests, if the branch could have deleted them."""
    if not (branch.deletes_files and (former := _former(folder, branch))):
        return []
    copy = branch.on_base(branch.root)
    places = _test_places(former, find_tests(former))
    return [branch.root / place.relative_to(copy) for place in places if _is_under(place, copy)]


def _changed_dependencies(folder: Path, was_at: Path, branch: Branch) -> set[Path]:
    """Return the changed files that the skill depends on, or did before they were deleted."""
    manifests = {path for path in branch.changed if path.name in _MANIFESTS}
    try:
        now = dependencies_of(folder)
        then = dependencies_of(was_at, branch.commit) if manifests or branch.deletes_files else {}
    except InputError:
        # What it depends on is unknown, so it is planned, and the plan says what is wrong.
        return set(branch.changed)
    named = {branch.root / name for name in (*now, *then) if not name.endswith(MANIFEST)}
    changed = branch.changed & (named | {Path(os.path.realpath(path)) for path in named})
    return set(changed | manifests) if manifests and _settings(now) != _settings(then) else set(changed)


def _settings(dependencies: Files) -> Collection[dict[str, object]]:
    """Return what the plugin's manifest tells an agent. Which other skills it lists does not concern this one."""
    manifests = (table_in(file) for name, file in dependencies.items() if name.endswith(MANIFEST))
    return [{key: value for key, value in each.items() if key not in {*_FOR_PEOPLE, "skills"}} for each in manifests]
