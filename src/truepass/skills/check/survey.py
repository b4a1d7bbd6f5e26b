"""All that can be known of one skill without running an agent."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.skills.check import linting
from truepass.skills.check.branch import Branch
from truepass.skills.check.changes import SkillChange, change_of
from truepass.skills.check.records import ChangeKind, Reason, SkillCheck, SkillCheckOptions
from truepass.skills.skillfile import SkillFile, parse_skill, read_skill, skill_file_in
from truepass.skills.suites.api import lint_skill
from truepass.skills.suites.finding import SkillTests, find_tests
from truepass.specs.lint import LintResult
from truepass.specs.problems import errors_in


class SurveyedSkill(NamedTuple):
    skill: SkillFile
    tests: SkillTests
    change: SkillChange
    row: SkillCheck
    """Its result so far."""


def survey(folder: Path, branch: Branch | None, what: SkillCheckOptions) -> SurveyedSkill:
    """Find the skill's tests and its changes, and lint it. Raises GitError and OSError."""
    unreadable = None
    try:
        skill = read_skill(folder)
    except InputError as problem:
        # One file that cannot be read must not keep the other skills from being checked.
        skill, unreadable = parse_skill(skill_file_in(folder) or folder, ""), problem
    tests = _tests(skill, what)
    change = change_of(skill, tests, branch) if branch else SkillChange(ChangeKind.UNKNOWN)
    if unreadable:
        lint = linting.of_unreadable(skill, unreadable)
    else:
        lint = lint_skill(folder, evals=what.evaluation.evals)
    if branch:
        lint = linting.with_removed_references(lint, skill, change, branch)
    old_errors = linting.old_errors(lint, change)
    new_errors = len(errors_in(lint.problems)) - len(old_errors)
    row = SkillCheck(
        name=skill.name,
        path=os.path.relpath(folder),
        change=change.kind,
        changed_files=tuple(map(os.path.relpath, change.files)),
        lint=lint,
        old_errors=old_errors,
        has_suite=tests.suite is not None,
        reasons=(Reason(Verdict.SPEC_DEFECT, say("skill_check.reason.lint", count=new_errors)),) if new_errors else (),
    )
    return SurveyedSkill(skill, tests, change, row)


def deleted(skill: SkillFile, branch: Branch) -> SkillCheck:
    """Return the result for a skill that only the base has. Whatever still refers to it fails by itself."""
    nothing = LintResult(problems=(), files=0, criteria=0)
    row = SkillCheck(name=skill.name, path=os.path.relpath(skill.folder), change=ChangeKind.DELETED, lint=nothing)
    written = sorted(path.name for path in branch.changed if path.parent == skill.folder and path.is_file())
    if not written:
        return row
    misnamed = say("skill_check.reason.misnamed", file=written[0])
    return replace(row, reasons=(Reason(Verdict.NEEDS_HUMAN, misnamed),))


def _tests(skill: SkillFile, what: SkillCheckOptions) -> SkillTests:
    found = find_tests(skill)
    if not (named := what.evaluation.evals):
        return found
    return SkillTests(Path(named), found.queries, (Path(named), *found.sources))
