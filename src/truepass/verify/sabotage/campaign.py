"""Trying mutants against the checks within a budget, and what the outcome does to a verdict."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from queue import SimpleQueue

from truepass.core.messages import say
from truepass.core.verdict import Control, Verdict
from truepass.repo.project import Project
from truepass.system.jobs import run_jobs
from truepass.verify.attempts import Attempt, End
from truepass.verify.checks import AttemptRequest, Check, Occasion, Trial
from truepass.verify.flips import flips_of
from truepass.verify.narrowing import slow_suite
from truepass.verify.obstacles import OBSTACLES, as_obstacle, lacking_file
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import Cause, Sabotage, SceneResult, Survivor
from truepass.verify.runs import CommandRun
from truepass.verify.sabotage.mutants import Mutant, mutants_of
from truepass.verify.sides.bounds import Refused
from truepass.verify.sides.pair import CopyPair, Progress
from truepass.verify.sides.side import Side

_FULL_BUDGET = 300.0
_SHORT_BUDGET = 20.0
_SHORT_RUNS = 4
"""A short sabotage of a slow check still has time for this many mutants."""


class MutantResult(Enum):
    NOTICED = auto()
    SURVIVED = auto()
    NOT_BUILT = auto()
    TIMED_OUT = auto()
    REFUSED = auto()


MutantTest = Callable[[Side, float], MutantResult]
"""Sets up a side that holds a mutant and runs the checks on it, each within so many seconds, until one fails."""


class SabotageMode(Enum):
    OFF = auto()
    AUTOMATIC = auto()
    """A short sabotage after a weak control, which ends at the first mutant that is noticed."""
    SHORT = auto()
    """The same, as a part of a sabotage that the user asked for."""
    WHOLE = auto()


@dataclass(frozen=True, kw_only=True)
class SabotagePlan:
    mode: SabotageMode = SabotageMode.AUTOMATIC
    budget: float | None = None
    jobs: int = 1

    @classmethod
    def from_flags(cls, sabotage: bool | None, budget: float | None, jobs: int) -> "SabotagePlan":
        """`sabotage` is True for `--sabotage`, False for `--no-sabotage`, and None for neither."""
        if sabotage is None:
            return cls(budget=budget, jobs=jobs)
        return cls(mode=SabotageMode.WHOLE if sabotage else SabotageMode.OFF, budget=budget, jobs=jobs)

    @property
    def is_whole(self) -> bool:
        return self.mode is SabotageMode.WHOLE

    def short(self) -> "SabotagePlan":
        """Return the plan for one check among several. If asked for, the whole sabotage follows for all together."""
        return SabotagePlan(mode=SabotageMode.SHORT, jobs=self.jobs) if self.is_whole else self


def overall_result(outcomes: Iterable[MutantResult]) -> MutantResult:
    """A mutant survives only if it survives every check. No check after the first that it fails is run."""
    return next((outcome for outcome in outcomes if outcome is not MutantResult.SURVIVED), MutantResult.SURVIVED)


def mutant_test(
    checks: Sequence[Check], excused: Collection[str] = (), narrowed: AttemptRequest | None = None
) -> MutantTest:
    """Return a test of mutants by these checks. The tests that are `excused` fail whatever the mutant does."""

    def test_mutant(side: Side, seconds: float) -> MutantResult:
        request = (narrowed or AttemptRequest(Occasion.EXPERIMENT))._replace(fail_fast=not excused, seconds=seconds)
        return overall_result(_result_of(check.run(side, request), excused) for check in checks)

    return test_mutant


def _result_of(attempt: Attempt, excused: Collection[str]) -> MutantResult:
    if attempt.last.timed_out:
        return MutantResult.TIMED_OUT
    if attempt.holds(excused) or attempt.fails_beyond_its_tests:
        return MutantResult.SURVIVED
    # A set-up or a service that does not start fails every check alike, whatever the check expects.
    if attempt.end is not End.FAILED or not attempt.steps or attempt.has_failed_setup:
        return MutantResult.NOT_BUILT
    failed = [case for case in attempt.failed_tests.values() if case.id not in excused]
    lacks_name = all(case.missing_name for case in failed) if excused and failed else attempt.last.missing_name
    return MutantResult.NOT_BUILT if lacks_name else MutantResult.NOTICED


def is_due(plan: SabotagePlan, scenes: Sequence[SceneResult]) -> bool:
    if plan.mode is SabotageMode.OFF or any(scene.verdict is not Verdict.PASS for scene in scenes):
        return False
    # New code that only tests use shows no fix, but a test that notices nothing of it is a defect all the same.
    is_unsettled = (scene.control is Control.WEAK or scene.cause is Cause.ONLY_UNUSED_CODE for scene in scenes)
    return plan.is_whole or any(is_unsettled)


def may_start(plan: SabotagePlan, copies: CopyPair) -> bool:
    """Code that nobody wrote runs unasked only where it can harm nothing. If not, the report says so."""
    if plan.mode is not SabotageMode.AUTOMATIC or copies.is_sealed:
        return True
    copies.warnings.append(say("confinement.warn.no_sabotage"))
    return False


def sabotage(
    project: Project,
    overlay: Overlay,
    copies: CopyPair,
    test_mutant: MutantTest,
    *,
    plan: SabotagePlan,
    seconds: float,
    guard: bool,
    progress: Progress,
) -> Sabotage:
    """Try the change's mutants within the plan's budget. A short sabotage ends at the first that is noticed.

    `seconds` is how long the checks take on the unbroken change. Under a `guard` no hunk is undone, since a
    refactor's hunks are meant to change nothing.
    """
    store, current = project.store, project.snapshot.tree
    mutants = mutants_of(project, overlay, undo=not guard)
    budget = plan.budget or (_FULL_BUDGET if plan.is_whole else max(_SHORT_BUDGET, _SHORT_RUNS * seconds))
    workers = max(1, min(plan.jobs, len(mutants)))
    # A mutant may loop for ever, so its limit follows the unbroken run.
    timeout = min(copies.now.preparation.timeout, 3 + 4 * seconds * workers)
    free: SimpleQueue[Side] = SimpleQueue()
    abandoned = threading.Event()

    def work(mutant: Mutant) -> MutantResult:
        side = free.get()
        side.abandoned = abandoned
        try:
            side.switch(store.edited(current, {mutant.file.path: mutant.blob(store)}))
            return test_mutant(side, timeout)
        except Refused:
            return MutantResult.REFUSED
        finally:
            free.put(side)

    counts: Counter[MutantResult] = Counter()
    waiting = {id(mutant): mutant for mutant in mutants}
    survivors, stopped = [], None
    try:
        for side in [copies.now, copies.base, *(copies.more(current) for _ in range(workers - 2))][:workers]:
            free.put(side)
        with closing(run_jobs(work, mutants, workers=workers, budget=budget, cancelled=abandoned)) as outcomes:
            for mutant, outcome in outcomes:
                counts[outcome] += 1
                del waiting[id(mutant)]
                progress(say("sabotage.step", done=counts.total(), count=len(mutants)))
                if outcome is MutantResult.SURVIVED:
                    survivors.append(mutant)
                elif outcome is MutantResult.NOTICED and not plan.is_whole:
                    break
    except OBSTACLES as error:
        # The verdict so far is not lost to a disk that fills up now.
        stopped = as_obstacle(error).reason
    return Sabotage(
        complete=plan.is_whole,
        noticed=counts[MutantResult.NOTICED],
        survivors=_listed(survivors),
        not_built=counts[MutantResult.NOT_BUILT],
        timed_out=counts[MutantResult.TIMED_OUT],
        refused=counts[MutantResult.REFUSED],
        untried=_listed(list(waiting.values())),
        stopped=stopped,
    )


def with_sabotage(
    result: SceneResult,
    trial: Trial,
    project: Project,
    overlay: Overlay,
    copies: CopyPair,
    plan: SabotagePlan,
    progress: Progress,
) -> tuple[SceneResult, Sabotage | None]:
    """Return a check's result after a sabotage with that check alone, where one is due."""
    if not is_due(plan, [result]) or not may_start(plan, copies):
        return result, None
    found = sabotage(
        project,
        overlay,
        copies,
        mutant_test([trial.check], trial.excused, None if plan.is_whole else _for_flipped_tests(trial)),
        plan=plan,
        seconds=trial.now[0].seconds + copies.now.setup_seconds,
        guard=trial.check.guard,
        progress=progress,
    )
    base = trial.base[0].last.run
    # A base that lacked a file which may be the check's own showed no bug, whatever else the check would notice.
    if found.noticed and base and lacking_file("\n".join(base.complaints), overlay.unclaimed):
        return result, found
    return after_sabotage(result, found, base), found


def _for_flipped_tests(trial: Trial) -> AttemptRequest | None:
    """Return a request for the tests that went from red to green, where the suite is slow and they can run alone."""
    if not slow_suite(trial) or trial.now[-1].only is None:
        return None
    green = [case for flip in flips_of(trial.base[0], trial.now[0]) for case in flip.green]
    return trial.request(Occasion.EXPERIMENT, green)


def after_sabotage(scene: SceneResult, result: Sabotage, base: CommandRun | None = None) -> SceneResult:
    """Return a passing scene with what a sabotage has shown of it.

    A noticed mutant makes a weak control firm. If none was noticed the check is defective, unless one that was not
    tried, or was refused, might have been. `base` is the run that was its control.
    """
    if result.noticed and scene.control is Control.WEAK:
        return replace(scene, control=Control.FIRM, reason=say("sabotage.firm"), advice=())
    if result.noticed or not result.survivors or result.untried or result.refused:
        return scene
    if scene.control is Control.WEAK and base and _crashed_in_product(base):
        return scene
    reason = say("sabotage.nothing_noticed", count=len(result.survivors))
    return replace(
        scene, verdict=Verdict.SPEC_DEFECT, cause=None, reason=reason, advice=(say("sabotage.do.assert_more"),)
    )


def _crashed_in_product(base: CommandRun) -> bool:
    """Whether the bug was an undefined name in the product. A check that only runs the code is enough to show that."""
    texts = [case.message for case in base.failures.values()] or [base.tail]
    return any(re.search(r"\b(NameError|UnboundLocalError|ReferenceError)\b", text) for text in texts)


def _listed(mutants: Sequence[Mutant]) -> tuple[Survivor, ...]:
    found = (Survivor(file=mutant.file.path, line=mutant.line, change=mutant.description) for mutant in mutants)
    return tuple(sorted(found, key=lambda survivor: (survivor.file, survivor.line)))
