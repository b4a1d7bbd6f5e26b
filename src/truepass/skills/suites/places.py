"""Where people keep a skill's suite, its trigger queries and its workspace."""

import os
import re
from pathlib import Path

from truepass.core.errors import InputError
from truepass.system.datafiles import ENDINGS

_SUITES = r"evals?|cases|test[_-]?cases|suite"
_QUERIES = r".*trigger.*|(?:eval[_-]?)?queries"
_HALVES = r"(?:train|validation|val|test)[_-]queries"


def workspace_of(skill: Path) -> Path:
    return skill.with_name(f"{skill.name}-workspace")


def folders_for(skill: Path) -> list[Path]:
    """Return the folders that may hold a skill's suite or queries, in the order in which they are searched."""
    workspaces = (workspace_of(skill), skill / "_workspace", skill.parent / "_workspace")
    inner = (folder for each in workspaces for folder in (each / "evals", each / skill.name / "evals", each))
    return [skill / "evals", *inner, skill]


def suite_file(skill: Path, *more: Path) -> Path | None:
    """Find a skill's suite. `more` names further folders to search last."""
    named = (path for folder in (*folders_for(skill), *more) for path in _files(folder, _SUITES))
    # Under any other name, a file counts only if it is the one candidate in `evals/`.
    others = [
        path
        for path in _files(skill / "evals", ".*")
        if not _is_data_file(path.name, f"{_QUERIES}|{_HALVES}|.*(?:rubric|schema|label|confirm).*")
    ]
    return next(named, others[0] if len(others) == 1 else None)


def required_suite(skill: Path, *more: Path) -> Path:
    """Find a skill's suite as `suite_file` does. Raises InputError if there is none."""
    if found := suite_file(skill, *more):
        return found
    raise InputError(
        f"{os.path.relpath(skill)}: found no suite in evals/, {skill.name}-workspace/evals/ or _workspace/."
        " Name one with --evals, or start one with `truepass skill init`."
    )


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
    return []


def confirmation_file(skill: Path) -> Path | None:
    """Find the queries that `skill optimize` keeps out of its search and confirms a gain on."""
    return next(iter(_files(skill / "evals", ".*confirm.*")), None)


def answers_of(suite: Path, skill: Path) -> list[str]:
    """Return what to hide from the agent of a suite inside the skill: its folder if named for tests, else its path."""
    if not (real := suite.resolve()).is_relative_to(skill.resolve()):
        return []
    inside = real.relative_to(skill.resolve())
    return [inside.parts[0] if re.search(r"(?i)test|eval|bench|cases|fixture", inside.parts[0]) else inside.as_posix()]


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
