"""Carrying out a plan: each run is saved as it ends, then graded."""

import os
from pathlib import Path
from threading import BoundedSemaphore
from typing import NamedTuple

import msgspec

from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.records import AgentRun
from truepass.agents.trace import ToolUse
from truepass.core.errors import InputError
from truepass.core.masking import mask, mask_known, masked
from truepass.judge.accuracy import standing_of
from truepass.judge.budget import Budget, Halt, StopCause
from truepass.judge.session import Judge
from truepass.skills.evals.grading.grader import Grader
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.planning.changes import DIFF, diff_of
from truepass.skills.evals.planning.plan import EvalPlan, Slot, suite_digest
from truepass.skills.evals.planning.planner import shared_family
from truepass.skills.evals.records import SNAPSHOTS, Grading, IterationManifest, Judging, RunFacts, Stop
from truepass.skills.evals.storage import storing
from truepass.skills.evals.storage.loading import read_grading, read_manifest, read_outcome
from truepass.skills.options import JOBS, MOST_JOBS, Progress, RunOptions, Watcher
from truepass.skills.runs import traces
from truepass.skills.runs.execute import Runner, each_done, running
from truepass.skills.runs.stored import encoded, read_record, text_file
from truepass.skills.runs.workspaces import MANIFEST, held, new_folder, relative
from truepass.system.filesets import File
from truepass.system.scratch import remove

_BLOCKED_RUNS = 3


class _Ended(NamedTuple):
    failed: bool = False
    blocked_by: tuple[str, ...] | None = None
    """Of a new run with the skill: the denials that kept it from the task, if any."""
    model: str | None = None


def carry_out(
    plan: EvalPlan, how: RunOptions, budget: Budget, judge: Judge | None, *, characters: int, lang: str, watch: Watcher
) -> Path:
    """Gives the iteration. Raises InputError and OSError."""
    # In this order, so that a cluster that does not answer leaves no empty iteration.
    with running(budget, how, outside=plan.folder) as runner, held(iteration := plan.resumed or _start(plan)):
        manifest = read_manifest(iteration)
        assert manifest
        opened = opened_folders(plan.setup.allow_tools)
        scripts = ScriptRunner([plan.folder, plan.suite.path.parent], runner.site.scratch, opened)
        # A cluster may have far more threads than this machine has room for scripts and for a judge's CLI.
        is_crowded = how.cluster and not (judge and not judge.model.is_cli)
        turn = BoundedSemaphore(max(JOBS, os.cpu_count() or 0) if is_crowded else MOST_JOBS)
        campaign = _Campaign(plan, iteration, runner, Grader(judge, scripts, characters, lang), turn, how.timeout)
        # Grading what is already paid for comes first, since the budget may not last.
        slots = sorted(plan.slots, key=lambda slot: not slot.path(iteration).is_dir()) if plan.resumed else plan.slots
        ended: list[_Ended] = []
        errors, first_runs = 0, list[tuple[str, ...]]()

        def done(_slot: Slot, end: _Ended) -> None:
            nonlocal errors
            ended.append(end)
            errors += end.failed
            if end.blocked_by is not None and not plan.resumed and len(first_runs) < _BLOCKED_RUNS:
                first_runs.append(end.blocked_by)
                if all(first_runs) and len(first_runs) == min(_BLOCKED_RUNS, len(plan.cases) * plan.setup.runs):
                    denied = dict.fromkeys(denial for run in first_runs for denial in run)
                    budget.stop(Halt(StopCause.DENIED, ", ".join(list(denied)[:3])[:300]))
            watch(Progress(len(ended), len(slots), errors, budget.spent))

        def note() -> None:
            model = next((end.model for end in ended if end.model), None)
            judging = _judging(plan, judge, manifest.judging, model) if judge else manifest.judging
            stop = Stop(*budget.halt) if budget.halt else None
            storing.save_manifest(iteration, msgspec.structs.replace(manifest, judging=judging, stop=stop))

        # Also before the runs, so that an iteration that is killed still names its judge.
        note()
        try:
            each_done(campaign.fill, slots, budget, workers=runner.site.jobs, done=done)
        finally:
            note()
    return iteration


class _Campaign(NamedTuple):
    plan: EvalPlan
    iteration: Path
    runner: Runner
    grader: Grader
    turn_to_grade: BoundedSemaphore
    timeout: float

    def fill(self, slot: Slot) -> _Ended:
        """Raises Halted."""
        path, is_subject = slot.path(self.iteration), slot.arm == self.plan.arms[0]
        is_new, is_stored = False, bool(self.plan.resumed) and path.is_dir()
        earlier = _stored_grading(path) if is_stored else None
        if earlier and self.grader.is_done_with(earlier):
            return _Ended()
        # Code cannot check a masked run as it was. It keeps the grades that it has, and without any it is run again.
        is_masked = is_stored and read_record(path / "run.json", RunFacts).masked
        if is_masked and not earlier:
            remove(path)
            is_stored = False
        if is_stored:
            outcome = read_outcome(path)
        elif source := None if is_subject else self.plan.reusable.get((slot.planned.folder, slot.number)):
            outcome = read_outcome(source)
            storing.save_run(
                path, slot.planned.facts, outcome, lang=self.grader.lang, reused_from=source.parents[2].name
            )
        else:
            task = self.plan.task(slot, self.timeout)
            outcome = self.runner.run(task, lambda failure: storing.save_failure(path.parent, slot.number, failure))
            if outcome.fault:
                return _Ended(failed=True)
            storing.save_run(path, slot.planned.facts, outcome, lang=self.grader.lang)
            is_new = True
        has_skill = is_subject or self.plan.baseline is not None
        with self.turn_to_grade:
            if self.runner.budget.cancelled.is_set():
                return _Ended()
            grading = self.grader.grade(slot.planned.case, slot.planned.inputs, outcome, has_skill=has_skill)
        if self.runner.budget.cancelled.is_set():
            return _Ended()
        if is_masked and earlier:
            grading = _with_grades_by_code(grading, earlier)
        storing.save_grading(path, grading, traces.tool_counts(outcome.steps))
        return _Ended(blocked_by=_blocked_by(outcome, grading) if is_new and is_subject else None, model=outcome.model)


def _stored_grading(run: Path) -> Grading | None:
    try:
        return read_grading(run)
    except InputError:
        return None


def _with_grades_by_code(grading: Grading, earlier: Grading) -> Grading:
    kept = [grade for grade in earlier.grades if grade.by == "code"]
    grades = []
    for grade in grading.grades:
        # Two checks can have the same text once it is masked.
        same = next((each for each in kept if each.text == mask(grade.text)), None)
        if same:
            kept.remove(same)
        grades.append(same or grade)
    return msgspec.structs.replace(grading, grades=tuple(grades), aside=earlier.aside)


def _blocked_by(outcome: AgentRun, grading: Grading) -> tuple[str, ...]:
    """Its denials, if it passed nothing, or gave up at one and did not pass everything."""
    passes, calls = [grade.passed for grade in grading.graded], traces.calls_in(outcome.steps)
    gave_up = bool(calls) and bool(
        calls[-1].failed if isinstance(calls[-1], ToolUse) else getattr(calls[-1], "exit", 0)
    )
    return outcome.denials if (passes and not any(passes)) or (gave_up and not (passes and all(passes))) else ()


def _start(plan: EvalPlan) -> Path:
    manifest = IterationManifest(
        skill=plan.skill.skill.name,
        skill_path=relative(plan.folder, plan.workspace),
        setup=plan.setup,
        arms=plan.arms,
        planned=len(plan.slots),
        suite_digest=suite_digest(plan.cases),
        hypothesis=plan.hypothesis,
        changed=plan.changed,
    )
    files = {MANIFEST: File(encoded(manifest))}
    files |= {DIFF: text_file(diff_of(plan.earlier, plan.skill))} if plan.earlier else {}
    for side, bundle in (("skill", plan.skill), ("baseline", plan.baseline)):
        files |= (
            {f"{SNAPSHOTS}/{side}/{bundle.skill.name}/{n}": file for n, file in bundle.files.items()} if bundle else {}
        )
    for planned in plan.cases:
        files[f"{planned.folder}/eval_metadata.json"] = File(encoded(planned.facts))
        files |= {f"{SNAPSHOTS}/inputs/{planned.folder}/{name}": file for name, file in planned.inputs.items()}
    # A snapshot may be run again, so the example keys in a skill's text stay. Only the user's own are masked.
    return new_folder(plan.workspace, "iteration", masked(files, mask_known))


def _judging(plan: EvalPlan, judge: Judge, earlier: Judging | None, model: str | None) -> Judging:
    """With what the judge has spent on the iteration so far."""
    costs = [cost for cost in (earlier.cost if earlier else None, judge.cost) if cost is not None]
    known = earlier.shares_family if earlier and earlier.identity == judge.model.identity else None
    return Judging(
        judge=str(judge.model),
        identity=judge.model.identity,
        votes=judge.votes,
        shares_family=shared_family(judge.model, plan.agent, model) or known,
        standing=standing_of(judge.root, judge.model),
        tokens=(earlier.tokens if earlier else 0) + judge.tokens,
        cost=sum(costs) if costs else None,
    )
