"""Where people keep a skill's suite, its trigger queries and its workspace."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from truepass.agents.headless.plugins import MANIFEST
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import is_repository_root
from truepass.repo.settings import project_root
from truepass.skills.plugins.layout import PluginLayout, layout_around
from truepass.skills.plugins.memory import remembered
from truepass.skills.plugins.trees import Disk
from truepass.skills.skillfile import skill_file_in
from truepass.system.datafiles import ENDINGS, keyed, read_data

_SUITES = r"evals?|cases|test[_-]?cases|suite|promptfooconfig"
_SUITES_AMONG_TESTS = r"evals?|promptfooconfig"
"""In a folder of all kinds of tests, a name such as `cases.json` says nothing."""
_QUERIES = r".*trigger.*|(?:eval[_-]?)?queries"
_QUERIES_AMONG_TESTS = r"trigger[_-](?:tests|evals?|queries|cases)|eval[_-]queries"
_HALVES = r"(?:train|validation|val|test)[_-]queries"
_LEVELS = 5
"""How far above a skill its repository's tests are looked for, as from `plugins/PLUGIN/skills/GROUP/SKILL`."""
_DEEPEST_CASE = 6


def workspace_of(skill: Path) -> Path:
    return skill.with_name(f"{skill.name}-workspace")


def is_workspace(folder: Path) -> bool:
    """Whether a folder holds the results of runs. A skill may itself have a name such as `google-workspace`."""
    if not os.path.isdir(folder) or skill_file_in(folder):
        return False
    if folder.name == "_workspace" or skill_file_in(folder.with_name(folder.name.removesuffix("-workspace") or "_")):
        return True
    if folder.name.endswith("-workspace") and any(folder.glob("iteration-*")):
        return True
    return any(folder.glob("*-[0-9]*/truepass.json"))


def bounds_of(*folders: Path) -> list[Path]:
    """Return where links and a case's files may lead: these folders, and the repository around each."""
    around = (Path(project_root(str(each))) for each in folders)
    return [each.resolve() for each in folders] + [each for each in around if each != Path.home()]


def folders_for(skill: Path) -> list[Path]:
    """Return the folders that may hold a skill's suite or queries, in the order in which they are searched."""
    workspaces = (workspace_of(skill), skill / "_workspace", skill.parent / "_workspace")
    inner = (folder for each in workspaces for folder in (each / "evals", each / skill.name / "evals", each))
    return [skill / "evals", *inner, skill]


def suite_file(skill: Path, *more: Path) -> Path | None:
    """Find a skill's suite: a file, or a folder of case folders. `more` names further folders to search."""
    return next(_suites(skill, more), None)


def suites_beside(skill: Path) -> list[Path]:
    """Find the suites that other tools may keep inside a skill, whichever suite is the skill's own."""
    return [path for folder in (skill, skill / "tests") for path in _files(folder, _SUITES_AMONG_TESTS)]


def _suites(skill: Path, more: tuple[Path, ...]) -> Iterator[Path]:
    """Yield the candidates, the skill's own before those that its repository or its plugin keeps."""
    for folder in (*folders_for(skill), *more):
        yield from _files(folder, _SUITES)
    if case_folders(skill / "evals"):
        yield skill / "evals"
    # Under any other name, a file counts only if it is the one candidate in `evals/`.
    others = [
        path
        for path in _files(skill / "evals", ".*")
        if not _is_data_file(path.name, f"{_QUERIES}|{_HALVES}|.*(?:rubric|schema|label|confirm|draft).*")
    ]
    if len(others) == 1:
        yield others[0]
    for folder in _test_folders(skill):
        yield from _files(folder, _SUITES_AMONG_TESTS)
    if (plugin := plugin_around(skill)) and case_folders(evals := _evals_of(plugin.root)):
        yield evals


def _test_folders(skill: Path) -> Iterator[Path]:
    """Yield the folders in which other tools keep a skill's tests: waza's `evals/SKILL`, and dotnet's `tests/`."""
    yield skill / "tests"
    above = _folders_above(skill)
    for root in above:
        yield root / _setting(root / ".waza.yaml", "paths", "evals") / skill.name
        yield root / "tests" / skill.name
        # Two plugins may each have a skill of one name, so the group must be one that this skill is in.
        groups = sorted((root / "tests").glob(f"*/{escape(skill.name)}"))
        yield from (folder for folder in groups if folder.parent.name in {each.name for each in above})


def _folders_above(skill: Path) -> list[Path]:
    """Return the skill's folder and those above it, the nearest first, as far as its repository's root."""
    found = []
    for folder in (skill, *skill.parents[:_LEVELS]):
        if folder == Path.home():
            break
        found.append(folder)
        if is_repository_root(folder):
            break
    return found


def plugin_around(skill: Path) -> PluginLayout | None:
    """Return the plugin that holds the skill. One with a `skills` folder needs no manifest."""
    if layout := layout_around(Disk(), skill, (_folders_above(skill) or [skill])[-1]):
        return layout
    if skill.parent.name != "skills":
        return None
    root = skill.parent.parent
    skills = remembered((plugin_around, root), lambda: tuple(filter(skill_file_in, sorted(skill.parent.iterdir()))))
    return PluginLayout(root, {"name": root.name}, skills)


def cases_of_plugin(folder: Path) -> Path | None:
    """Return the folder of cases that a user means by a plugin, by its evals or by one case."""
    return next((each for each in (_evals_of(folder), folder) if case_folders(each)), None)


def _evals_of(plugin: Path) -> Path:
    return plugin / _setting(plugin / MANIFEST, "experimental", "evals")


def _setting(path: Path, table: str, key: str) -> str:
    """Return the folder for evals that a tool's settings name, if it lies below them, or else `evals`."""
    with suppress(InputError):
        folder = keyed(keyed(read_data(path)).get(table)).get(key) if os.path.isfile(path) else None
        if isinstance(folder, str) and folder and not os.path.isabs(folder) and ".." not in Path(folder).parts:
            return folder
    return "evals"


def case_folders(evals: Path, depth: int = _DEEPEST_CASE) -> list[Path]:
    """Return the cases of `claude plugin eval` in a folder, or the folder itself if it is one."""
    if _is_case_folder(evals):
        return [evals]
    try:
        names = sorted(entry.name for entry in os.scandir(evals) if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []
    groups = [name for name in names if name not in ("results", "mocks", "node_modules") and name[0] != "."]
    return [case for name in groups for case in case_folders(evals / name, depth - 1)] if depth else []


def _is_case_folder(folder: Path) -> bool:
    """Other harnesses use the names `prompt.md` and `case.yaml` too, but without `graders/` or a `schema_version`."""
    if os.path.isfile(folder / "prompt.md") and os.path.isdir(folder / "graders"):
        return True
    with suppress(OSError):
        return os.path.isfile(folder / "case.yaml") and b"schema_version" in (folder / "case.yaml").read_bytes()
    return False


def required_suite(skill: Path, *more: Path) -> Path:
    """Find a skill's suite as `suite_file` does. Raises InputError if there is none."""
    if found := suite_file(skill, *more):
        return found
    raise InputError(say("suite_errors.suite.not_found", skill=os.path.relpath(skill), name=skill.name))


def query_files(skill: Path) -> list[Path]:
    """Find a skill's trigger queries: one file, or the training and validation halves of one set."""
    for folder in folders_for(skill):
        whole = [
            path
            for path in _files(folder, _QUERIES)
            if not _is_data_file(path.name, ".*(?:result|report|draft|confirm).*")
        ]
        if found := whole[:1] or _files(folder, _HALVES):
            return found
    return [path for folder in _test_folders(skill) for path in _files(folder, _QUERIES_AMONG_TESTS)][:1]


def confirmation_file(skill: Path) -> Path | None:
    """Find the queries that `skill optimize` keeps out of its search and confirms a gain on."""
    return next(iter(_files(skill / "evals", ".*confirm.*")), None)


def answers_of(suite: Path, skill: Path, parts: Iterable[Path] = ()) -> list[str]:
    """Return what to hide from the agent of a suite inside the skill: its folder if named for tests, else its path.

    The same goes for the suite's other `parts`, unless they are among the skill's own resources.
    """
    found = []
    for path in (suite, *parts):
        if skill.resolve() not in (real := path.resolve()).parents:
            continue
        inside = real.relative_to(skill.resolve())
        if re.search(r"(?i)test|eval|bench|cases|fixture", inside.parts[0]):
            found.append(inside.parts[0])
        elif path is suite or inside.parts[0] not in ("scripts", "references", "assets"):
            found.append(inside.as_posix())
    return found


def holds_answers(name: str) -> bool:
    """Whether a path inside a skill belongs to its tests, and so must be kept from the agent."""
    first, slash, _rest = name.partition("/")
    if first.lower() in ("evals", "_workspace") or first.endswith("-workspace"):
        return True
    return not slash and _is_data_file(
        first, rf"evals?|triggers?(?:[_-](?:evals?|queries|cases))?|eval[_-]queries|{_HALVES}"
    )


def _files(folder: Path, stems: str) -> list[Path]:
    """Return a folder's data files whose stem matches the pattern: `evals.*` first, then the shortest names."""
    try:
        names = sorted(os.listdir(folder), key=lambda name: (not name.lower().startswith("evals."), len(name), name))
    except OSError:
        return []
    return [folder / name for name in names if _is_data_file(name, stems) and os.path.isfile(folder / name)]


def _is_data_file(name: str, stems: str) -> bool:
    stem, ending = os.path.splitext(name.lower())
    return ending in ENDINGS and not stem.startswith(".") and bool(re.fullmatch(stems, stem))
