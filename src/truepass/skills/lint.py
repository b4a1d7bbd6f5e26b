"""Linting a skill: its SKILL.md, leniently, then its suite and its trigger queries."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.skills.datafile import LARGEST
from truepass.skills.skillfile import FILE_NAME, LONGEST_DESCRIPTION, SkillFile
from truepass.skills.suites.lint import lint_suite
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Suite
from truepass.skills.triggers.lint import lint_queries
from truepass.specs.lint import LintResult
from truepass.specs.problems import Problem, error, warning

_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools", "disable-model-invocation")
_LONGEST_NAME = 64
_MOST_LINES = 500

Rules = Callable[[Suite, str, SkillFile], Iterator[Problem]]


def lint_skill_files(skill: SkillFile, suite: Path | None, queries: Sequence[Path]) -> LintResult:
    """Only what keeps a skill from loading, or a file from being read, is an error."""
    problems = list(
        _placed([*_lint_front(skill), *([] if suite else [warning(1, "no_suite.skill")])], skill.path, skill.text)
    )
    files: list[tuple[Path, Rules]] = [
        *([(suite, lint_suite)] if suite else []),
        *((path, lint_queries) for path in queries),
    ]
    cases = 0
    for path, rules in files:
        try:
            text = read_text(path, limit=LARGEST)
            read = read_suite(path, skill=skill.name, skill_folder=skill.folder, text=text)
        except InputError as fault:
            place = re.match(rf"{re.escape(str(path))}:(?:(\d+):(?:\d+:)?)? *", str(fault))
            line, problem = int(place[1] or 1) if place else 1, str(fault)[place.end() if place else 0 :]
            problems += _placed([error(line, "skill_files.unusable", problem=problem)], path, "")
            continue
        cases += len(read.cases)
        problems += _placed(rules(read, text, skill), path, text)
    return LintResult(problems=tuple(problems), files=1 + len(files), criteria=cases)


def _placed(problems: Iterable[Problem], path: Path, text: str) -> Iterator[Problem]:
    lines = text.split("\n")
    for problem in sorted(problems, key=lambda each: each.line):
        source = "".join(lines[problem.line - 1 : problem.line]).rstrip() if problem.line > 1 else ""
        yield replace(problem, file=os.path.relpath(path), source=source)


def _lint_front(skill: SkillFile) -> Iterator[Problem]:
    if skill.front is None:
        yield error(1, "front_matter.missing")
        return
    if skill.invalid:
        yield warning(
            skill.text.partition("---")[0].count("\n") + 1 + skill.invalid.line,
            "front_matter.invalid",
            problem=skill.invalid.message,
        )
    if skill.path.name != FILE_NAME:
        yield warning(1, "front_matter.file_name", name=skill.path.name)
    name, line = skill.value("name"), skill.line("name")
    if not name:
        yield warning(1, "skill_name.missing", folder=skill.folder.name)
    elif name != name.lower() or len(name) > _LONGEST_NAME or not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", name):
        yield warning(line, "skill_name.form", name=name, better=skill.name)
    elif name != os.fsdecode(skill.folder.name) and name != skill._replace(front={}).name:
        yield warning(line, "skill_name.folder", name=name, folder=skill.folder.name)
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
