"""Reading, linting and evaluating a skill."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from truepass.agents.headless.activation import slug
from truepass.core.errors import InputError
from truepass.core.paths import StrPath
from truepass.judge.session import Judge
from truepass.repo.settings import project_root
from truepass.skills.evals.analysis import analyse
from truepass.skills.evals.benchmark import benchmark
from truepass.skills.evals.campaign import carry_out
from truepass.skills.evals.loading import iteration_at, read_iteration
from truepass.skills.evals.plan import EvalPlan
from truepass.skills.evals.planning import EvalOptions, make_plan
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult, Thresholds
from truepass.skills.lint import lint_skill_files
from truepass.skills.options import JudgeOptions, RunOptions, Watcher
from truepass.skills.runs.stored import encoded
from truepass.skills.runs.workspaces import resume_command
from truepass.skills.skillfile import FILE_NAME, read_skill, skill_file_in
from truepass.skills.suites import places, scaffold
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Suite
from truepass.specs.lint import LintResult
from truepass.system.saving import create_file, replace_file, writing

RESUME_ADVICE = "Finished runs are kept: mend that, and go on with --resume."


def read_cases(path: StrPath) -> Suite:
    """A file of cases or of trigger queries, or a skill's own suite, as it is understood. Raises InputError."""
    if not (os.path.isdir(path) or Path(path).name.lower() == FILE_NAME.lower()):
        return read_suite(Path(path))
    skill = read_skill(path)
    return read_suite(places.required_suite(skill.folder), skill=skill.name, skill_folder=skill.folder)


def lint_skill(skill: StrPath, *, evals: StrPath | None = None, queries: StrPath | None = None) -> LintResult:
    """Lint SKILL.md, and the suite and the trigger queries that are named or found. Raises InputError."""
    read = read_skill(skill)
    suite = Path(evals) if evals else places.suite_file(read.folder)
    return lint_skill_files(read, suite, [Path(queries)] if queries else places.query_files(read.folder))


def start_suite(folder: StrPath, *, lang: str = "en") -> list[Path]:
    """Write a suite to fill in, and a SKILL.md if there is none. Gives the new files. Raises InputError."""
    folder = Path(folder).parent if Path(folder).name.lower() == FILE_NAME.lower() else Path(folder)
    if existing := places.suite_file(Path(os.path.abspath(folder))):
        raise InputError(
            f"{os.path.relpath(existing)} exists and is left as it is. See it with `truepass skill cases`."
        )
    has_skill = skill_file_in(folder) is not None
    name = read_skill(folder).name if has_skill else slug(Path(os.path.abspath(folder)).name)
    texts = {} if has_skill else {folder / FILE_NAME: scaffold.skill_text(name, lang)}
    texts[folder / "evals" / "evals.json"] = scaffold.suite_text(name, lang)
    with writing():
        (folder / "evals").mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with writing(path):
            create_file(path, text.encode())
    return list(texts)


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
