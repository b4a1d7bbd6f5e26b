"""Carrying out a plan: each run is made or reused, saved and graded, several at once, from one look to the next."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from threading import BoundedSemaphore
from typing import NamedTuple

import msgspec

from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.records import AgentRun
from truepass.core.errors import InputError
from truepass.core.masking import mask_known, masked
from truepass.core.messages import Message
from truepass.judge.accuracy import known_accuracy
from truepass.judge.budget import Budget, Halt, StopCause
from truepass.judge.session import Judge
from truepass.skills.evals import regrading
from truepass.skills.evals.grading.grader import Grader
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.planning import report as plan_report
from truepass.skills.evals.planning.baselines import snapshot_files
from truepass.skills.evals.planning.changes import DIFF, diff_of
from truepass.skills.evals.planning.estimate import Price
from truepass.skills.evals.planning.plan import EvalPlan, Slot, suite_digest
from truepass.skills.evals.planning.planner import shared_family
from truepass.skills.evals.records import SNAPSHOTS, Grading, Iteration, IterationManifest, Judging, RunFacts, Stop
from truepass.skills.evals.storage import storing
from truepass.skills.evals.storage.corrections import carry_over
from truepass.skills.evals.storage.loading import read_iteration, read_manifest, read_outcome
from truepass.skills.runs import traces
from truepass.skills.runs.cache import KeptRun, request_of
from truepass.skills.runs.execute import Runner, each_done, running
from truepass.skills.runs.options import JOBS, MOST_JOBS, Progress, RunOptions, Watcher
from truepass.skills.runs.stored import encoded, read_record, text_file
from truepass.skills.runs.workspaces import MANIFEST, locked, new_folder, relative
from truepass.system.filesets import File
from truepass.system.scratch import remove

_BLOCKED_RUNS = 3
"""If denied tool calls block this many of the first runs with the skill, the rest are not paid for."""

StoppingRule = Callable[[Iteration, int], bool]
"""Says whether an iteration goes on after this many rounds."""


class _SlotResult(NamedTuple):
    failed: bool = False
    blocked_by: tuple[str, ...] | None = None
    """The denied calls that kept the run from its task, if any did. None unless it is a run with the skill."""
    model: str | None = None
    price: Price | None = None
    """None unless the agent was run."""
    reused: KeptRun | None = None


def run_and_grade(
    plan: EvalPlan,
    how: RunOptions,
    budget: Budget,
    judge: Judge | None,
    goes_on: StoppingRule,
    *,
    characters: int,
    lang: str,
    watch: Watcher,
) -> Path:
    """Make and grade the planned runs until the design ends or the budget halts, and return the iteration's folder.

    Raises InputError and OSError.
    """
    # The runner comes first, so that a cluster that does not answer leaves no empty iteration.
    with running(budget, how, outside=plan.folder) as runner:
        iteration = plan.resumed or _new_iteration(plan)
        with locked(iteration):
            opened = opened_folders(plan.setup.allow_tools)
            scripts = ScriptRunner([plan.suite_home, plan.suite.path.parent], runner.site.scratch, opened)
            grader = Grader(judge, scripts, characters, lang)
            _Execution(plan, iteration, runner, grader, how, watch).run(goes_on)
    return iteration


class _Execution:
    """Fills the slots of one iteration. `_fill` runs in worker threads, and the rest in the calling thread."""

    def __init__(
        self, plan: EvalPlan, iteration: Path, runner: Runner, grader: Grader, how: RunOptions, watch: Watcher
    ) -> None:
        self._plan, self._iteration = plan, iteration
        self._runner, self._grader, self._watch = runner, grader, watch
        self._budget = runner.budget
        self._timeout = how.timeout
        self._turn_to_grade = BoundedSemaphore(_most_graded_at_once(how, grader.judge))
        self._results: list[_SlotResult] = []
        self._errors = 0
        self._first_denials: list[tuple[str, ...]] = []
        self._total = 0
        self._awaits_estimate = plan.estimate() is None
        self._prices: list[Price] = []
        self._copies: dict[Path, dict[str, str]] = defaultdict(dict)
        """By the iteration that they come from, the folders of the reused runs by those of their originals."""

    def run(self, goes_on: StoppingRule) -> None:
        manifest = read_manifest(self._iteration)
        assert manifest
        looks = [look for look in self._plan.setup.design.looks if look >= self._plan.first_look]
        filled = 0
        for look in looks:
            if filled and not goes_on(read_iteration(self._iteration), filled):
                break
            slots = self._plan.slots_until(look)
            self._total = len(slots)
            manifest = msgspec.structs.replace(manifest, planned=len(slots), rounds=look)
            self._fill_all([slot for slot in slots if slot.number > filled], manifest)
            # After a halt the next look is still planned, so that the report offers to go on to it.
            if len(self._results) < len(slots):
                break
            filled = look

    def _fill_all(self, slots: list[Slot], manifest: IterationManifest) -> None:
        # Grading what is already paid for comes first, since the budget may not last.
        slots = sorted(slots, key=lambda slot: not self._is_paid_for(slot))
        # Also saved before the runs, so that an iteration that is killed still names its judge.
        self._save_manifest(manifest)
        try:
            each_done(self._fill, slots, self._budget, workers=self._runner.site.jobs, done=self._count)
        finally:
            self._save_manifest(manifest)
            while self._copies:
                earlier, copies = self._copies.popitem()
                carry_over(earlier, self._iteration, copies)

    def _is_paid_for(self, slot: Slot) -> bool:
        is_stored = self._plan.resumed is not None and slot.path(self._iteration).is_dir()
        return is_stored or self._plan.key(slot) in self._plan.reusable

    def _fill(self, slot: Slot) -> _SlotResult:
        """Grade the slot's stored run, or reuse an earlier one, or else run the agent. Raises Halted."""
        path = slot.path(self._iteration)
        if self._plan.resumed and path.is_dir() and (result := self._resume(slot, path)):
            return result
        kept = self._plan.reusable.get(self._plan.key(slot))
        if kept and (result := self._reuse(slot, path, kept)):
            return result

        task = self._plan.task(slot, self._timeout)
        outcome = self._runner.run(task, lambda failure: storing.save_failure(path.parent, slot.number, failure))
        if outcome.fault:
            return _SlotResult(failed=True)
        made = time.time()
        facts = storing.save_run(path, slot.planned.facts, outcome, lang=self._grader.lang, made=made)
        # A reused run is graded anew, and a mask could change its grade.
        if not facts.masked:
            self._plan.cache.keep(self._iteration, path, self._plan.key(slot), task, outcome, made)
        return self._graded(slot, outcome)._replace(price=(request_of(task), outcome.tokens, outcome.cost))

    def _resume(self, slot: Slot, path: Path) -> _SlotResult | None:
        """Finish grading a stored run. Return None if the run had to be removed, and must be made again."""
        earlier = regrading.stored_grading(path)
        if earlier and self._grader.is_done_with(earlier):
            return _SlotResult()
        # Code cannot check a masked run as it was. It keeps the grades that it has, and without any it is run again.
        is_masked = read_record(path / "run.json", RunFacts).masked
        if is_masked and not earlier:
            remove(path)
            return None
        outcome = read_outcome(path)
        grading = self._grade(slot, outcome, earlier=earlier, is_masked=is_masked)
        return _SlotResult(model=outcome.model if grading else None)

    def _reuse(self, slot: Slot, path: Path, kept: KeptRun) -> _SlotResult | None:
        """Copy an earlier run, and grade it against the present checks. Return None if it was damaged or edited."""
        try:
            outcome = read_outcome(kept.path)
        except InputError:
            return None
        if not kept.is_intact(outcome):
            return None
        lang, made = self._grader.lang, kept.entry.made
        storing.save_run(path, slot.planned.facts, outcome, lang=lang, made=made, reused_from=kept.folder.name)
        self._plan.cache.keep_copy(self._iteration, path, kept)
        return self._graded(slot, outcome)._replace(reused=kept)

    def _graded(self, slot: Slot, outcome: AgentRun) -> _SlotResult:
        grading = self._grade(slot, outcome)
        if not grading:
            return _SlotResult()
        is_subject = slot.arm == self._plan.arms[0]
        return _SlotResult(blocked_by=_blocked_by(outcome, grading) if is_subject else None, model=outcome.model)

    def _grade(
        self, slot: Slot, outcome: AgentRun, *, earlier: Grading | None = None, is_masked: bool = False
    ) -> Grading | None:
        """Grade a run and save the grades. A masked one keeps its earlier ones by code. Return None at an interrupt."""
        has_skill = slot.arm == self._plan.arms[0] or self._plan.baseline is not None
        with self._turn_to_grade:
            if self._budget.cancelled.is_set():
                return None
            grading = self._grader.grade(slot.planned.case, slot.planned.inputs, outcome, has_skill=has_skill)
        # An interrupt ends a check's script, and that must not be stored as the script's answer.
        if self._budget.cancelled.is_set():
            return None
        if earlier and is_masked:
            grading = regrading.with_grades_by_code(grading, earlier)
        if earlier and earlier.judge == grading.judge:
            grading = regrading.with_repeated_faults_as_unsure(grading, earlier)
        storing.save_grading(slot.path(self._iteration), grading, traces.tool_counts(outcome.steps))
        return grading

    def _count(self, slot: Slot, result: _SlotResult) -> None:
        self._results.append(result)
        if result.failed:
            self._errors += 1
        if result.blocked_by is not None and not self._plan.resumed:
            self._stop_if_blocked(result.blocked_by)
        if kept := result.reused:
            self._copies[kept.folder][kept.entry.path] = slot.path(Path()).as_posix()
        if result.price:
            self._prices.append(result.price)
        self._watch(Progress(len(self._results), self._total, self._errors, self._budget.spent, self._estimate()))

    def _estimate(self) -> Message | None:
        """Tell once what the evaluation will cost, if the plan could not and as soon as a round is paid for."""
        if not self._awaits_estimate or len(self._prices) < len(self._plan.cases) * len(self._plan.arms):
            return None
        self._awaits_estimate = False
        expected = self._plan.estimate(self._prices)
        if not expected or expected.most.runs <= len(self._prices):
            return None
        return plan_report.in_words(expected, self._grader.lang, "first_round")

    def _stop_if_blocked(self, denials: tuple[str, ...]) -> None:
        """Halt the budget if each of the first runs with the skill was blocked by denied calls."""
        first = self._first_denials
        if len(first) >= _BLOCKED_RUNS:
            return
        first.append(denials)
        if all(first) and len(first) == min(_BLOCKED_RUNS, len(self._plan.cases) * self._plan.first_look):
            denied = list(dict.fromkeys(denial for run in first for denial in run))
            self._budget.stop(Halt(StopCause.DENIED, ", ".join(denied[:3])[:300]))

    def _save_manifest(self, manifest: IterationManifest) -> None:
        """Save the manifest as it was found, with the judge's spending and the reason for a stop brought up to date."""
        judging = manifest.judging
        if judge := self._grader.judge:
            model = next((result.model for result in self._results if result.model), None)
            judging = _judging(self._plan, judge, judging, model)
        stop = Stop(*self._budget.halt) if self._budget.halt else None
        storing.save_manifest(self._iteration, msgspec.structs.replace(manifest, judging=judging, stop=stop))


def _most_graded_at_once(how: RunOptions, judge: Judge | None) -> int:
    """A cluster may have far more threads than this machine has room for scripts and for a judge's CLI."""
    is_over_http = judge is not None and not judge.model.is_cli
    if how.cluster and not is_over_http:
        return max(JOBS, os.cpu_count() or 0)
    return MOST_JOBS


def _blocked_by(outcome: AgentRun, grading: Grading) -> tuple[str, ...]:
    """Return the run's denied calls if it passed nothing, or if it ended on a failed call without passing all."""
    passes = [grade.passed for grade in grading.graded]
    passed_none = bool(passes) and not any(passes)
    passed_all = bool(passes) and all(passes)
    calls = traces.calls_in(outcome.steps)
    gave_up = bool(calls) and traces.has_failed(calls[-1])
    return outcome.denials if passed_none or (gave_up and not passed_all) else ()


def _new_iteration(plan: EvalPlan) -> Path:
    """Create the next `iteration-N`, with its manifest and with snapshots of the skill and of the inputs."""
    manifest = IterationManifest(
        skill=plan.skill.skill.name,
        skill_path=relative(plan.folder, plan.workspace),
        setup=plan.setup,
        arms=plan.arms,
        planned=len(plan.slots_until(plan.first_look)),
        rounds=plan.first_look,
        suite_digest=suite_digest(plan.cases),
        hypothesis=plan.hypothesis,
        changed=plan.changed,
    )
    files = {MANIFEST: File(encoded(manifest))}
    if plan.earlier:
        files[DIFF] = text_file(diff_of(plan.earlier, plan.skill))
    for side, bundle in (("skill", plan.skill), ("baseline", plan.baseline)):
        if bundle:
            files |= snapshot_files(side, bundle)
    for planned in plan.cases:
        files[f"{planned.folder}/eval_metadata.json"] = File(encoded(planned.facts))
        files |= {f"{SNAPSHOTS}/inputs/{planned.folder}/{name}": file for name, file in planned.inputs.items()}
    # A snapshot may be run again, so the example keys in a skill's text stay. Only the user's own are masked.
    return new_folder(plan.workspace, "iteration", masked(files, mask_known))


def _judging(plan: EvalPlan, judge: Judge, earlier: Judging | None, model: str | None) -> Judging:
    """Describe the judge for the manifest. What it has spent is added to what `earlier` sessions spent."""
    costs = [cost for cost in (earlier.cost if earlier else None, judge.cost) if cost is not None]
    known = earlier.shares_family if earlier and earlier.identity == judge.model.identity else None
    return Judging(
        judge=str(judge.model),
        identity=judge.model.identity,
        votes=judge.votes,
        shares_family=shared_family(judge.model, plan.agent, model) or known,
        calibration=known_accuracy(judge.root, judge.model),
        tokens=(earlier.tokens if earlier else 0) + judge.tokens,
        cost=sum(costs) if costs else None,
    )
