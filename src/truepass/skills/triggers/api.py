"""Whether a skill fires when it should: measuring that, finding its rivals, and improving its description."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import message_of, say
from truepass.core.paths import StrPath
from truepass.judge.api import consulting
from truepass.judge.budget import Budget, Halted
from truepass.judge.options import JudgeOptions
from truepass.judge.session import JudgeAnswer
from truepass.repo.local import local_folder
from truepass.repo.settings import project_root
from truepass.skills.description import apply_description
from truepass.skills.runs.cache import RunCache
from truepass.skills.runs.execute import running
from truepass.skills.runs.options import RunOptions, Watcher
from truepass.skills.runs.workspaces import RESUME_ADVICE, locked
from truepass.skills.skillfile import read_skill
from truepass.skills.suites.places import query_files
from truepass.skills.triggers import conflicts, measuring, optimize_plan, overlaps, queries
from truepass.skills.triggers.conflicts import ConflictResult
from truepass.skills.triggers.measuring import TriggerResult
from truepass.skills.triggers.optimize_plan import OptimizeOptions
from truepass.skills.triggers.optimizing import Optimizer, OptimizeResult
from truepass.skills.triggers.plan import ProbePlan, TriggerOptions, make_plan
from truepass.skills.triggers.probing import Prober
from truepass.system.saving import create_file, writing

Planned = Callable[[ProbePlan], None]
"""Called before anything is spent or written. It may raise to call the work off."""

DRAFTED = 10
"""How many queries of each kind a draft has."""
TOP = 20
"""How many pairs of skills are listed by default."""


def measure_triggers(
    skill: StrPath,
    what: TriggerOptions | None = None,
    *,
    run: RunOptions | None = None,
    planned: Planned = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> TriggerResult:
    """Put two controls and then each query to the agent, and score when the skill fires. Raises InputError."""
    what, run = what or TriggerOptions(), run or RunOptions()
    plan = make_plan(read_skill(skill), what, run)
    budget = run.budget(plan.agent)
    planned(plan)
    return run_triggers(plan, budget, what, run=run, progress=progress)


def run_triggers(
    plan: ProbePlan,
    budget: Budget,
    what: TriggerOptions,
    *,
    run: RunOptions,
    progress: Watcher = lambda _progress: None,
) -> TriggerResult:
    """Carry out the plan of a trigger test within a budget, which may be shared. Raises InputError."""
    with writing(advice=RESUME_ADVICE), _probing(plan, budget, run, progress) as prober:
        return measuring.measure(plan, prober, what)


def draft_queries(
    skill: StrPath, *, output: StrPath | None = None, judge: JudgeOptions | None = None
) -> JudgeAnswer[Path]:
    """Have a model draft queries into a new file, for a person to review. Raises InputError."""
    read = read_skill(skill)
    path = Path(output or _draft_path(read.folder))
    if os.path.lexists(path):
        raise InputError(say("skill_errors.trigger.exists", path=path))
    with consulting(judge or JudgeOptions()) as asked:
        try:
            answer = queries.draft(asked, read, DRAFTED)
        except Halted:
            return JudgeAnswer(None, asked.budget.halt.detail if asked.budget.halt else "")
    if answer.value is None:
        return JudgeAnswer(None, answer.problem, answer.raw)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        create_file(path, queries.drafted_text(answer.value).encode(errors="replace"))
    return JudgeAnswer(path)


def _draft_path(skill: Path) -> Path:
    """Return the usual file of queries; or, for a skill that has queries, a free name that no command reads."""
    if not query_files(skill):
        return skill / "evals" / "trigger-eval.json"
    drafts = (skill / "evals" / f"trigger-draft-{number}.json" for number in count(1))
    return next(path for path in drafts if not path.exists())


def find_conflicts(
    paths: Sequence[StrPath] = (),
    *,
    top: int = TOP,
    run: RunOptions | None = None,
    max_steps: int | None = None,
    planned: Planned = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> ConflictResult:
    """Rank the pairs of skills that are likely to compete; by default among those that are installed.

    With `run`, also install them together and see who takes whose queries. Raises InputError.
    """
    root = Path(project_root())
    skills, left_out = overlaps.collect(map(Path, paths) if paths else overlaps.usual_folders(root))
    if not skills:
        key = "skill_errors.trigger.none_in" if paths else "skill_errors.trigger.none_installed"
        example = say("skill_errors.trigger.example", problem=left_out[0]) if left_out else ""
        raise InputError(say(key, paths=", ".join(map(str, paths)), example=example))
    index = overlaps.Index(skills)
    ranking = conflicts.rank(index, left_out, top)
    if run is None:
        return ranking
    plan = conflicts.make_plan(index, ranking, run, max_steps, root)
    budget = run.budget(plan.agent)
    planned(plan)
    with writing(advice=RESUME_ADVICE):
        if not run.workspace:
            local_folder(root)
        with _probing(plan, budget, run, progress) as prober:
            return conflicts.contest(plan, prober, index, ranking)


def optimize_description(
    skill: StrPath,
    what: OptimizeOptions | None = None,
    *,
    run: RunOptions | None = None,
    judge: str | None = None,
    planned: Planned = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> OptimizeResult:
    """Search for a description that fires more rightly, and confirm it on other queries. Raises InputError.

    `judge` names the model that rewrites it. SKILL.md changes only with `apply`, and only for an improvement.
    """
    what, run, read = what or OptimizeOptions(), run or RunOptions(), read_skill(skill)
    plan = optimize_plan.make_plan(read, what, run, judge)
    budget = run.budget(plan.agent)
    planned(plan)
    with (
        writing(advice=RESUME_ADVICE),
        consulting(JudgeOptions(judge=plan.judge), budget) as asked,
        _probing(plan, budget, run, progress) as prober,
    ):
        result = Optimizer(plan, prober, asked).run()
    if not (what.apply and result.description):
        return result
    try:
        with writing():
            apply_description(read, result.description)
    except InputError as error:
        return replace(result, error=message_of(error))
    return replace(result, applied=True)


@contextmanager
def _probing(plan: ProbePlan, budget: Budget, run: RunOptions, watch: Watcher) -> Iterator[Prober]:
    """Raises InputError if a cluster does not answer, or another truepass has the folder."""
    with running(budget, run, outside=plan.skills[0].skill.folder) as runner, locked(folder := plan.start()):
        cache = RunCache(plan.workspace, plan.agent, plan.skills[0].skill.folder, run, fresh=plan.setup.fresh)
        yield Prober(folder, plan.setup, plan.agent, runner, cache, run, watch, plan.polls)
