"""Linting one file, a spec or a plan, before anything runs."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from truepass.core.spelling import on_disk
from truepass.core.textfile import read_text
from truepass.core.verdict import Verdict
from truepass.specs import ENDINGS, LARGEST, PLAN_ENDINGS
from truepass.specs.problems import Problem, Severity, Unreadable, errors_in
from truepass.specs.records import Spec


@dataclass(frozen=True, kw_only=True)
class LintResult:
    problems: tuple[Problem, ...]
    files: int
    criteria: int
    """The scenes and criteria that were read."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.SPEC_DEFECT if errors_in(self.problems) else Verdict.PASS


def merged(results: Sequence[LintResult]) -> LintResult:
    return LintResult(
        problems=tuple(problem for result in results for problem in result.problems),
        files=sum(result.files for result in results),
        criteria=sum(result.criteria for result in results),
    )


class Linted(NamedTuple):
    text: str
    problems: tuple[Problem, ...]
    criteria: int
    spec: Spec | None = None
    """None for a plan, and for a spec with errors."""


def lint_file(
    path: Path, *, root: Path, name: str | None = None, more: Callable[[str], Iterable[Problem]] = lambda _text: ()
) -> Linted:
    """`root` is what the spec's paths are relative to, and `name` what to call the file. Raises InputError.

    `more` finds further problems in the text.
    """
    text = read_text(path, limit=LARGEST)
    try:
        spec, problems, count = _lint_spec(text, root) if is_spec(path, text) else _lint_plan(text, path)
    except Unreadable as fault:
        spec, problems, count = None, [fault.problem], 0
    problems += more(text)
    lines = text.split("\n")
    once = {(each.line, each.severity is Severity.WARNING, str(each.message)): each for each in problems}
    placed = tuple(
        replace(each, file=name or os.fspath(path), source="".join(lines[each.line - 1 : each.line]).rstrip())
        for _key, each in sorted(once.items(), key=lambda pair: pair[0][:2])
    )
    return Linted(text, placed, count, None if errors_in(placed) else spec)


def is_gherkin(path: Path) -> bool:
    return path.suffix.lower() == ".feature"


def is_spec(path: Path, text: str) -> bool:
    if path.suffix.lower() in (*ENDINGS, ".json"):
        return True
    return path.suffix.lower() not in PLAN_ENDINGS and bool(re.search(r"(?m)^scenes:", text))


def _lint_spec(text: str, root: Path) -> tuple[Spec | None, list[Problem], int]:
    from truepass.specs.falsifiability import check_spec
    from truepass.specs.reader import read_spec
    from truepass.specs.tree import read_tree

    problems: list[Problem] = []
    spec, unread = read_spec(read_tree(text), problems)
    problems += check_spec(spec, unread, lambda path: os.path.exists(root / on_disk(root, path)))
    return spec, problems, len(spec.scenes)


def _lint_plan(text: str, path: Path) -> tuple[None, list[Problem], int]:
    from truepass.specs.plans.lint import check_plan
    from truepass.specs.plans.reader import read_plan

    plan = read_plan(text, gherkin=is_gherkin(path))
    return None, list(check_plan(plan)), len(plan.criteria)
