"""Reading, linting and evaluating a skill."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.paths import StrPath
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge
from truepass.repo.settings import project_root
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.execution import carry_out
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.evals.planning.planner import EvalOptions, make_plan
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult, Thresholds
from truepass.skills.evals.storage.benchmark import benchmark
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.options import RunOptions, Watcher
from truepass.skills.runs.stored import encoded
from truepass.skills.runs.workspaces import RESUME_ADVICE, resume_command
from truepass.skills.skillfile import read_skill
from truepass.skills.suites import scaffold
from truepass.system.saving import replace_file, writing


def plan_evaluation(
    skill: StrPath, what: EvalOptions | None = None, *, run: RunOptions | None = None, judge: JudgeOptions | None = None
) -> EvalPlan:
    """What `evaluate_skill` would do. Nothing is run or written. Raises InputError."""
    return make_plan(read_skill(skill), what or EvalOptions(), run or RunOptions(), judge or JudgeOptions())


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

    `planned` is called before anything is spent, and may raise to call it off. `lang` is that of the stored evidence.
    Raises InputError.
    """
    run, judge = run or RunOptions(), judge or JudgeOptions()
    plan = plan_evaluation(skill, what, run=run, judge=judge)
    budget = run.budget(plan.agent)
    pinned = _pinned(thresholds)
    planned(plan)
    if unfilled := next(
        (each.case for each in plan.cases if each.case.prompt.startswith(f"{scaffold.UNFILLED}:")), None
    ):
        raise InputError(
            f"{plan.suite.path}: case {unfilled.label} is still to be filled in. Fill it in, or delete it."
        )
    with writing(advice=RESUME_ADVICE), ExitStack() as stack:
        asked = plan.judge and stack.enter_context(
            Judge(plan.judge, root=Path(project_root()), budget=budget, votes=plan.votes)
        )
        path = carry_out(plan, run, budget, asked, characters=judge.characters, lang=lang, watch=progress)
        iteration = read_iteration(path)
        result = analyse(iteration, thresholds or Thresholds(), pinned)
        notes = [note.text(lang) for note in (result.headline, *result.warnings)]
        replace_file(path / "benchmark.json", encoded(benchmark(iteration, result, notes)))
    if result.resume and iteration.manifest:
        return replace(result, resume=resume_command("eval", path, iteration.manifest, run.cluster))
    return result


def analyze_iteration(path: StrPath, *, arms: Sequence[str] = (), thresholds: Thresholds | None = None) -> EvalResult:
    """Analyse an iteration of any tool's, or the last of a workspace or a skill, without a model. Raises InputError."""
    return analysed(read_iteration(iteration_at(Path(path)), arms), thresholds)


def analysed(iteration: Iteration, thresholds: Thresholds | None = None) -> EvalResult:
    return analyse(iteration, thresholds or Thresholds(), _pinned(thresholds, iteration.arms))


def _pinned(thresholds: Thresholds | None, arms: Sequence[str] = ()) -> Iteration | None:
    """Raises InputError."""
    return read_iteration(Path(thresholds.since), likely_arms=arms) if thresholds and thresholds.since else None
