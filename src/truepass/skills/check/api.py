"""The entry point of `skill check`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import clipped, say
from truepass.core.paths import StrPath
from truepass.judge.budget import Budget
from truepass.judge.options import JudgeOptions
from truepass.repo.git import GitError
from truepass.repo.settings import project_root
from truepass.skills.check.branch import Branch
from truepass.skills.check.discovery import find_skills, is_fixture
from truepass.skills.check.execution import SkillJob
from truepass.skills.check.planning import cases_of, steps_for
from truepass.skills.check.records import ChangeKind, SkillCheck, SkillCheckOptions, SkillCheckResult
from truepass.skills.check.survey import SurveyedSkill, deleted, survey
from truepass.skills.evals.planning.plan import names_of
from truepass.skills.evals.results import Thresholds
from truepass.skills.permodel import options_per_model
from truepass.skills.plugins.memory import remembering
from truepass.skills.runs.options import Progress, RunOptions, Watcher
from truepass.skills.skillfile import FILE_NAME
from truepass.system.scratch import scratch_folder

_Work = tuple[SkillCheck, SkillJob | None]
"""A row of the result, and what is still to be run for it."""


def check_skills(
    folder: StrPath = ".",
    what: SkillCheckOptions | None = None,
    *,
    run: RunOptions | None = None,
    judge: JudgeOptions | None = None,
    thresholds: Thresholds | None = None,
    lang: str = "en",
    planned: Callable[[SkillCheckResult], None] = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> SkillCheckResult:
    """Lint every skill under a folder, and test those that changed against the base, within one budget.

    `planned` is shown the plan before anything is spent, and may raise to call it off. Raises InputError.
    """
    # A resumed iteration would test the skill as it was then. A new one reuses every run that still counts.
    what, run = what or SkillCheckOptions(), replace(run or RunOptions(), resume=False)
    judge, thresholds = judge or JudgeOptions(), thresholds or Thresholds()
    top = _top(folder)
    found = find_skills(top)
    with ExitStack() as stack:
        planning = stack.enter_context(ExitStack())
        planning.enter_context(remembering())
        try:
            branch = None
            if what.base is not None:
                scratch = stack.enter_context(scratch_folder(Path(project_root(str(top)))))
                branch = Branch(top, what.base, scratch, is_merge_base=what.is_merge_base)
            skills = [survey(each, branch, what) for each in found.folders]
            gone = list(_deleted(top, skills, branch)) if branch else []
        except (GitError, OSError) as error:
            raise InputError(say("skill_errors.check.unreadable", error=error)) from error
        if not (skills or gone):
            raise InputError(say("skill_errors.check.no_skills", folder=folder, file_name=FILE_NAME))
        _refuse_flags_that_fit_none(skills, what, thresholds)

        base = branch.commit if branch else None
        work: list[_Work] = [(row, None) for row in gone]
        for each in skills:
            work += _work_for(each, what, _own_workspace(run, each, top), judge, thresholds, base)
        work.sort(key=lambda each: list(ChangeKind).index(each[0].change))
        agent = run.chosen_agent() if any(job for _row, job in work) else None
        plan = SkillCheckResult(
            base=base,
            skills=tuple(row for row, _job in work),
            agent=clipped(str(agent)) if agent else "",
            left_out=tuple(map(os.path.relpath, found.fixtures)),
        )
        budget = run.budget(agent) if agent else Budget()
        # The runs write workspaces, which no later plan may take for a part of a plugin.
        planning.close()
        planned(plan)
        rows = tuple(_carried_out(work, budget, lang, progress))
    return replace(plan, skills=rows, spent=budget.spent, stop=budget.halt)


def _top(folder: StrPath) -> Path:
    path = Path(folder).resolve()
    if path.name.lower() == FILE_NAME.lower():
        return path.parent
    if not path.is_dir():
        raise InputError(say("skill_errors.check.no_folder", folder=folder))
    return path


def _deleted(top: Path, skills: Sequence[SurveyedSkill], branch: Branch) -> Iterator[SkillCheck]:
    moved = {branch.former_folder(each.skill) for each in skills if each.change.kind is ChangeKind.MOVED}
    for skill in branch.gone.values():
        if skill.folder.is_relative_to(top) and skill.folder not in moved and not is_fixture(skill.folder, top):
            yield deleted(skill, branch)


def _refuse_flags_that_fit_none(
    skills: Sequence[SurveyedSkill], what: SkillCheckOptions, thresholds: Thresholds
) -> None:
    evaluation = what.evaluation
    if (evaluation.evals or thresholds.since) and len(skills) > 1:
        raise InputError(say("skill_errors.check.one_skill_only", count=len(skills)))
    if thresholds.since and len(set(what.models)) > 1:
        raise InputError(say("usage.since_one_model"))
    cases = [case for each in skills for case in cases_of(each)] if evaluation.cases or evaluation.tags else []
    unknown = [f"--case {name}" for name in evaluation.cases if not any(name.casefold() in names_of(c) for c in cases)]
    unknown += [f"--tag {tag}" for tag in evaluation.tags if not any(tag in case.tags for case in cases)]
    if unknown:
        raise InputError(say("skill_errors.check.in_no_suite", unknown=unknown[0]))


def _own_workspace(run: RunOptions, found: SurveyedSkill, top: Path) -> RunOptions:
    """Under `--workspace`, each skill has the path that it has in its repository."""
    if not run.workspace:
        return run
    folder, root = found.skill.folder, Path(project_root(str(top)))
    inside = folder.relative_to(root) if root in folder.parents else Path(folder.name)
    return replace(run, workspace=Path(run.workspace, inside))


def _work_for(
    found: SurveyedSkill,
    what: SkillCheckOptions,
    run: RunOptions,
    judge: JudgeOptions,
    thresholds: Thresholds,
    base: str | None,
) -> Iterator[_Work]:
    """Yield a row for each model, or one row for a skill that is not run."""
    steps, reasons = steps_for(found, what, thresholds, base)
    row = replace(found.row, reasons=(*found.row.reasons, *reasons))
    if not steps:
        yield row, None
        return
    for options in options_per_model(found.skill, run, what.models):
        job = SkillJob(skill=found.skill, steps=steps, run=options, judge=judge)
        with_plan = job.planned(replace(row, model=options.model))
        is_runnable = with_plan.reasons == row.reasons
        yield with_plan, job if is_runnable else None


def _carried_out(work: Sequence[_Work], budget: Budget, lang: str, progress: Watcher) -> Iterator[SkillCheck]:
    """Run one skill after another, and show their progress as one count of runs."""
    to_come = sum(row.planned_runs for row, _job in work)
    errors = 0

    def watch(step: Progress) -> None:
        done = step.spent.runs
        progress(Progress(done, max(done, most), errors + step.errors, step.spent))

    for row, job in work:
        most = budget.spent.runs + to_come
        done = job.carried_out(row, budget, lang, watch) if job else row
        to_come -= row.planned_runs
        errors += sum(result.errors for result in (done.trigger, done.eval) if result)
        yield done
