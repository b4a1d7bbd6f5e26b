"""Lint for a branch: which errors it brought, and which files it deleted from under a skill."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_text
from truepass.skills.check.branch import Branch
from truepass.skills.check.changes import SkillChange
from truepass.skills.check.records import ChangeKind
from truepass.skills.lint import placed, unusable
from truepass.skills.plugins.trees import Disk, walk
from truepass.skills.references import Form, Reference, folders_around, references_in
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites.api import lint_skill
from truepass.skills.suites.places import holds_answers
from truepass.specs.lint import LintResult
from truepass.specs.problems import Problem, error, errors_in


def of_unreadable(skill: SkillFile, fault: InputError) -> LintResult:
    return LintResult(problems=placed([unusable(skill.path, fault)], skill.path, ""), files=1, criteria=0)


def with_removed_references(lint: LintResult, skill: SkillFile, change: SkillChange, branch: Branch) -> LintResult:
    """Add an error for each file that the base has, that is gone, and that the skill's Markdown still names."""
    if not (branch.deletes_files and change.former):
        return lint
    removed, replaced = list[Problem](), []
    for file, text, gone in _removed_references(skill, change.former):
        removed += placed((error(each.line, "dead_reference.removed", path=each.path) for each in gone), file, text)
        replaced += [say("lint.dead_reference.missing", path=each.path) for each in gone]
    others = (each for each in lint.problems if each.message not in replaced)
    return replace(lint, problems=(*removed, *others))


def old_errors(lint: LintResult, change: SkillChange) -> tuple[Problem, ...]:
    """Return the errors that the base has too. A branch is not failed for what it found."""
    errors = errors_in(lint.problems)
    if change.kind is ChangeKind.NONE:
        return tuple(errors)
    if not (errors and change.former):
        return ()
    before = Counter(map(_identity, errors_in(lint_skill(change.former.path).problems)))
    old = []
    for each in errors:
        if before[_identity(each)] > 0:
            before[_identity(each)] -= 1
            old.append(each)
    return tuple(old)


def _identity(problem: Problem) -> tuple[str, ...]:
    """Return what stays of a problem when the lines around it move. Other messages than this one may name a line."""
    words = str(problem.message) if problem.rule == "dead_reference" else problem.source.strip()
    return problem.rule, os.path.basename(problem.file), words


def _removed_references(skill: SkillFile, former: SkillFile) -> Iterator[tuple[Path, str, list[Reference]]]:
    """Yield each Markdown file of the skill, its text, and its first reference to each file that is gone."""
    files = dict(walk(Disk(), skill.folder, hide=lambda path: path.parent == skill.folder and holds_answers(path.name)))
    present = {os.path.basename(name) for name in files}
    around_now, around_then = folders_around(skill.folder), folders_around(former.folder)
    for name in (name for name in files if name.lower().endswith(".md")):
        beside = os.path.dirname(name)
        with suppress(InputError):
            text = read_text(files[name])
            gone = {
                each.path: each
                for each in reversed(references_in(text))
                if not _exists(each, [skill.folder / beside, *around_now])
                and _exists(each, [former.folder / beside, *_starts_of(each, around_then)])
                # A bare name still fits a file that only moved inside the skill.
                and (each.form is Form.LINK or each.path not in present)
            }
            yield skill.folder / name, text, list(gone.values())


def _starts_of(reference: Reference, around: list[Path]) -> list[Path]:
    """A bare name or an example, such as `package.json`, means the user's file rather than one of the repository's."""
    is_loose = reference.form is Form.EXAMPLE or (reference.form is Form.MENTION and "/" not in reference.path)
    return around[:1] if is_loose else around


def _exists(reference: Reference, folders: list[Path]) -> bool:
    return any(os.path.exists(folder / reference.path) for folder in folders)
