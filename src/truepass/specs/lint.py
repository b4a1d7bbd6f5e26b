"""Linting one file, a spec or a plan, before anything runs."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from truepass.specs import ENDINGS
from truepass.specs.problems import Problem, Severity, errors_in
from truepass.specs.records import Spec
from truepass.textfile import read_text
from truepass.verdict import Verdict

LARGEST = 512 * 2**10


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
    spec = None
    if is_spec(path, text):
        spec, problems = _lint_spec(text, root)
        count = len(spec.scenes) if spec else 0
    else:
        from truepass.specs.plan import read_plan
        from truepass.specs.plancheck import check_plan

        plan = read_plan(text, gherkin=path.suffix == ".feature")
        problems, count = list(check_plan(plan)), len(plan.criteria)
    problems += more(text)
    lines = text.split("\n")
    once = {(each.line, each.severity is Severity.WARNING, str(each.message)): each for each in problems}
    placed = tuple(
        replace(each, file=name or os.fspath(path), source="".join(lines[each.line - 1 : each.line]).rstrip())
        for _key, each in sorted(once.items(), key=lambda pair: pair[0][:2])
    )
    return Linted(text, placed, count, None if errors_in(placed) else spec)


def is_spec(path: Path, text: str) -> bool:
    if path.suffix.lower() in (*ENDINGS, ".json"):
        return True
    return path.suffix.lower() not in (".md", ".markdown", ".feature") and bool(re.search(r"(?m)^scenes:", text))


def _lint_spec(text: str, root: Path) -> tuple[Spec | None, list[Problem]]:
    from truepass.specs.door import check_spec
    from truepass.specs.reader import read_spec
    from truepass.specs.tree import Unreadable, read_tree

    problems: list[Problem] = []
    try:
        spec, unread = read_spec(read_tree(text), problems)
    except Unreadable as fault:
        return None, [fault.problem]
    return spec, [*problems, *check_spec(spec, unread, lambda path: os.path.exists(root / path))]
