"""The entry points of an evaluation: plan one, run one, or analyse one that is stored."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import StrPath
from truepass.judge.budget import Budget
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge
from truepass.repo.settings import project_root
from truepass.skills.evals.analysis.stopping import goes_on
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.execution import run_and_grade
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.evals.planning.planner import EvalOptions, make_plan
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult, Thresholds
from truepass.skills.evals.storage.benchmark import save_benchmark
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.runs.options import RunOptions, Watcher
from truepass.skills.runs.workspaces import RESUME_ADVICE, resume_command
from truepass.skills.skillfile import read_skill
from truepass.skills.suites import scaffold
from truepass.system.saving import writing


def evaluate_skill(
    skill: StrPath,
    what: EvalOptions | None = None,
    *,
    run: RunOptions | None = None,
    judge: JudgeOptions | None = None,
    thresholds: Thresholds | None = None,
    lang: str = "en",
    planned: Callable[[EvalPlan], None] = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> EvalResult:
    """Run each case with the skill and with its baseline, grade the runs, and say whether the skill helps.

    `planned` is shown the plan before anything is spent, and may raise to call it off. `lang` is the language of the
    stored evidence. Raises InputError.
    """
    run = run or RunOptions()
    plan = plan_evaluation(skill, what, run=run, judge=judge, thresholds=thresholds)
    budget = run.budget(plan.agent)
    planned(plan)
    return run_evaluation(plan, budget, run=run, judge=judge, thresholds=thresholds, lang=lang, progress=progress)


def run_evaluation(
    plan: EvalPlan,
    budget: Budget,
    *,
    run: RunOptions,
    judge: JudgeOptions | None = None,
    thresholds: Thresholds | None = None,
    lang: str = "en",
    progress: Watcher = lambda _progress: None,
) -> EvalResult:
    """Carry out a plan within a budget, which several evaluations may share. Raises InputError.

    `run` and `judge` are the options that the plan was made with.
    """
    judge = judge or JudgeOptions()
    thresholds = thresholds or Thresholds()
    # A bad flag or suite is refused here, before it can cost anything.
    pinned = _pinned_iteration(thresholds)
    _refuse_unfilled_cases(plan)

    with writing(advice=RESUME_ADVICE), _judge_for(plan, budget) as session:
        # Execute and grade. Each run is graded as it ends, so that whatever is finished survives an interrupt.
        rule = partial(goes_on, thresholds=thresholds, pinned=pinned)
        path = run_and_grade(plan, run, budget, session, rule, characters=judge.characters, lang=lang, watch=progress)

        # Analyse what is on disk, as `skill analyze` would.
        iteration = read_iteration(path)
        result = analyse(iteration, thresholds, pinned)

        # Report to skill-creator's viewer. The caller shows the result through `report`.
        save_benchmark(iteration, result, lang)

    if result.resume and iteration.manifest:
        # The iteration does not store the cluster's address.
        return replace(result, resume=resume_command("eval", path, iteration.manifest, run.cluster))
    return result


def plan_evaluation(
    skill: StrPath,
    what: EvalOptions | None = None,
    *,
    run: RunOptions | None = None,
    judge: JudgeOptions | None = None,
    thresholds: Thresholds | None = None,
) -> EvalPlan:
    """Return what `evaluate_skill` would do. No task is run, and nothing is written. Raises InputError."""
    options = what or EvalOptions(), run or RunOptions(), judge or JudgeOptions(), thresholds or Thresholds()
    return make_plan(read_skill(skill), *options)


def analyze_iteration(path: StrPath, *, arms: Sequence[str] = (), thresholds: Thresholds | None = None) -> EvalResult:
    """Analyse an iteration of any tool's, or the last of a workspace or a skill, without a model. Raises InputError."""
    iteration = read_iteration(iteration_at(Path(path)), arms)
    thresholds = thresholds or Thresholds()
    return analyse(iteration, thresholds, _pinned_iteration(thresholds, iteration.arms))


def _pinned_iteration(thresholds: Thresholds, arms: Sequence[str] = ()) -> Iteration | None:
    """Read the iteration that `--since` names, if it names one. Raises InputError."""
    return read_iteration(Path(thresholds.since), likely_arms=arms) if thresholds.since else None


def _refuse_unfilled_cases(plan: EvalPlan) -> None:
    """Raise InputError for a case that still has a placeholder which `skill init` wrote."""
    for planned in plan.cases:
        if scaffold.is_unfilled(planned.case):
            raise InputError(say("skill_errors.run.case_unfilled", path=plan.suite.path, label=planned.case.label))


def _judge_for(plan: EvalPlan, budget: Budget) -> AbstractContextManager[Judge | None]:
    if not plan.judge:
        return nullcontext()
    return Judge(plan.judge, root=Path(project_root()), budget=budget, votes=plan.votes)
