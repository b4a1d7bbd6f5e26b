"""`verify -- COMMAND`, stage by stage."""

from dataclasses import replace
from functools import partial

from truepass.commands import evidence_class
from truepass.evidence.entries import VerifyData
from truepass.language import say
from truepass.verdict import Control, EvidenceClass, Verdict
from truepass.verify.accepted import ledger_rows, unaccepted
from truepass.verify.bench import Bench, Progress, on_bench
from truepass.verify.change import Change, require_difference
from truepass.verify.decide import decide
from truepass.verify.flips import fails
from truepass.verify.obstacles import lacks_a_name
from truepass.verify.overlay import Overlay, lay_over
from truepass.verify.preparation import Preparation
from truepass.verify.records import ChangedTest, SceneResult, VerifyResult
from truepass.verify.rulings import answer
from truepass.verify.runs import run_on
from truepass.verify.sabotage import campaign
from truepass.verify.side import Side
from truepass.verify.trial import Check, Experiment, Trial

_MOST_RECORDED = 50


def verify_change(
    change: Change, check: Check, preparation: Preparation, plan: campaign.Plan, progress: Progress
) -> VerifyResult:
    """Raises CannotRun, GitError or OSError."""
    require_difference(change)
    overlay = lay_over(change, [check.name], folder=change.workspace.folder)
    progress(say("verify.step.copy"))
    return on_bench(
        change.workspace,
        overlay.base_tree,
        preparation,
        partial(_verified, change, overlay, check, plan, progress),
        commands=overlay.reach.lines,
        scripts=overlay.runnable,
    )


def _verified(
    change: Change, overlay: Overlay, check: Check, plan: campaign.Plan, progress: Progress, bench: Bench
) -> VerifyResult:
    workspace = change.workspace
    trial = Experiment(change, overlay, bench, check, progress).run()
    scene, sabotage = _decided(trial, check, unaccepted(workspace, overlay, trial.changed_tests)), None
    if campaign.is_due(plan, [scene]) and campaign.may_start(plan, bench):
        seconds = trial.now[0].finished.seconds + bench.now.setup_seconds
        attempt = attempt_of(check, trial.alike if check.known_failures else frozenset())
        sabotage = campaign.sabotage(
            workspace, overlay, bench, attempt, plan=plan, seconds=seconds, guard=check.guard, progress=progress
        )
        scene = campaign.judged(scene, sabotage, trial.base[0])
    scenes = [_with_evidence(scene, trial)]
    if check.looks_ahead and scene.verdict is Verdict.NEEDS_HUMAN:
        scenes += [ahead] if (ahead := _decided(trial, check, ())).verdict is not Verdict.PASS else []
    return VerifyResult(
        scenes=tuple(scenes),
        base=change.base,
        laid_over=tuple(file.path for file in overlay.checks),
        sabotage=sabotage,
        warnings=bench.finish(),
    )


def _decided(trial: Trial, check: Check, waiting: tuple[ChangedTest, ...]) -> SceneResult:
    """`waiting` are the changed tests that no person has accepted."""
    scene = decide(replace(trial, changed_tests=waiting), check)
    if trial.changed_tests and scene.control is not Control.NONE and trial.base[0].cases and not scene.red_to_green:
        # A failing test that no longer runs may be accepted, but it shows no fix.
        silenced = replace(scene, control=Control.NONE)
        return answer(silenced, Verdict.SPEC_DEFECT, say("scenes.spec.only_silenced"), say("verify.do.write_test"))
    return scene


def attempt_of(check: Check, excused: frozenset[str]) -> campaign.Attempt:
    def attempt(side: Side, timeout: float) -> campaign.Fate:
        if side.start():
            return campaign.Fate.NOT_BUILT
        run = run_on(side, check.argv, fail_fast=not excused, timeout=timeout)
        if run.finished.timed_out:
            return campaign.Fate.TIMED_OUT
        if not fails(run, excused):
            return campaign.Fate.SURVIVED
        failures = [case for case in run.failures.values() if case.id not in excused]
        lacks_name = all(case.missing_name for case in failures) if failures else lacks_a_name(run)
        return campaign.Fate.NOT_BUILT if lacks_name else campaign.Fate.NOTICED

    return attempt


def _with_evidence(scene: SceneResult, trial: Trial) -> SceneResult:
    evidence = EvidenceClass.BEHAVIORAL if trial.now[0].cases else evidence_class(scene.name)
    weak = scene.verdict is Verdict.PASS and evidence is not EvidenceClass.BEHAVIORAL
    return replace(scene, evidence=evidence, advice=(*scene.advice, *([say("verify.do.run_it")] if weak else [])))


def ledger_facts(result: VerifyResult) -> VerifyData:
    (scene,) = result.scenes
    return VerifyData(
        command=scene.name,
        control=scene.control,
        guard=scene.guard,
        reason=str(scene.reason),
        reasons=scene.reason.texts(),
        evidence=scene.evidence,
        summary=scene.now.summary if scene.now else None,
        red_to_green=[test.id for test in scene.red_to_green[:_MOST_RECORDED]],
        changed_tests=ledger_rows([scene]),
    )
