"""Linting a skill: its SKILL.md, leniently, then its suite and its trigger queries."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import without_prefix
from truepass.core.textfile import read_text
from truepass.skills.references import dead_references
from truepass.skills.skillfile import FILE_NAME, LONGEST_DESCRIPTION, LONGEST_NAME, SkillFile
from truepass.skills.suites.lint import lint_suite
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Suite
from truepass.skills.triggers.lint import lint_queries
from truepass.specs.lint import LintResult, merged
from truepass.specs.problems import Problem, Severity, cut_problem, error, warning
from truepass.system.datafiles import LARGEST
from truepass.system.datafiles.values import cut_values_in

_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools", "disable-model-invocation")
_MOST_LINES = 500

_Rules = Callable[[Suite, SkillFile], Iterator[Problem]]


def lint_skill_files(skill: SkillFile, suite: Path | None, queries: Sequence[Path]) -> LintResult:
    """Lint a skill and its files of cases and queries. Only what keeps one from being loaded or used is an error."""
    problems = [*_lint_skill_file(skill), *dead_references(skill)]
    if not suite:
        problems.append(warning(1, "no_suite.skill"))
    results = [LintResult(problems=placed(problems, skill.path, skill.text), files=1, criteria=0)]
    if suite:
        results.append(_lint_data_file(suite, lint_suite, skill))
    results += [_lint_data_file(path, lint_queries, skill) for path in queries]
    return merged(results)


def _lint_data_file(path: Path, rules: _Rules, skill: SkillFile) -> LintResult:
    try:
        text = "" if path.is_dir() else read_text(path, limit=LARGEST)
        suite = read_suite(path, skill=skill.name, skill_folder=skill.folder, text=text, located=True)
    except InputError as fault:
        return LintResult(problems=placed([unusable(path, fault)], path, ""), files=1, criteria=0)
    cuts = (cut_problem(cut, Severity.WARNING) for cut in (cut_values_in(text, path) if text else ()))
    return LintResult(problems=placed([*cuts, *rules(suite, skill)], path, text), files=1, criteria=len(suite.cases))


def unusable(path: Path, fault: InputError) -> Problem:
    """Turn an error such as `evals.json:3:7: not valid JSON` into a problem on its line."""
    place = re.match(rf"{re.escape(str(path))}:(?:(\d+):(?:\d+:)?)? *", str(fault))
    if not place:
        return error(1, "skill_files.unusable", problem=fault)
    return error(int(place[1] or 1), "skill_files.unusable", problem=without_prefix(fault, place[0]))


def placed(problems: Iterable[Problem], path: Path, text: str) -> tuple[Problem, ...]:
    """Sort the problems, and give each its file and source line. Line 1 means the whole file, and is not quoted."""
    sources = dict(enumerate(text.split("\n")[1:], 2))
    return tuple(
        replace(problem, file=problem.file or os.path.relpath(path), source=sources.get(problem.line, "").rstrip())
        for problem in sorted(problems, key=lambda each: each.line)
    )


def _lint_skill_file(skill: SkillFile) -> Iterator[Problem]:
    if skill.front is None:
        yield error(1, "front_matter.missing")
        return
    opening_line = skill.text.partition("---")[0].count("\n") + 1
    yield from (cut_problem(cut._replace(line=opening_line + cut.line), Severity.WARNING) for cut in skill.cut)
    if skill.invalid:
        yield warning(opening_line + skill.invalid.line, "front_matter.invalid", problem=skill.invalid.message)
    if skill.path.name != FILE_NAME:
        yield warning(1, "front_matter.file_name", name=skill.path.name)
    yield from _lint_name(skill)
    description, line = skill.description, skill.line("description")
    if not description or isinstance(skill.front["description"], dict):
        yield error(line, "description.missing")
    elif len(description) > LONGEST_DESCRIPTION:
        yield warning(line, "description.long", length=len(description), most=LONGEST_DESCRIPTION)
    for key in skill.front:
        if key not in _KEYS and (close := get_close_matches(key.lower(), _KEYS, n=1, cutoff=0.85)):
            yield warning(skill.line(key), "ignored_key.close", key=key, known=close[0])
    if not skill.body.strip():
        yield warning(1, "skill_body.empty")
    elif (lines := skill.body.count("\n")) > _MOST_LINES:
        yield warning(1, "skill_body.long", lines=lines, most=_MOST_LINES)


def _lint_name(skill: SkillFile) -> Iterator[Problem]:
    name, line = skill.value("name"), skill.line("name")
    # The folder's name as it stands, and as the name of a skill would spell it.
    folder_names = (os.fsdecode(skill.folder.name), skill._replace(front={}).name)
    if not name:
        yield warning(1, "skill_name.missing", folder=skill.folder.name)
    elif name != name.lower() or len(name) > LONGEST_NAME or not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", name):
        yield warning(line, "skill_name.form", name=name, better=skill.name)
    elif name not in folder_names:
        yield warning(line, "skill_name.folder", name=name, folder=skill.folder.name)
