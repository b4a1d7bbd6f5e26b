"""`verify -- COMMAND`, stage by stage."""

from dataclasses import replace

from truepass.commands import evidence_class
from truepass.language import say
from truepass.verdict import EvidenceClass, Verdict
from truepass.verify.bench import Preparation, Progress, open_bench
from truepass.verify.change import Change, require_difference
from truepass.verify.decide import decide
from truepass.verify.overlay import lay_over
from truepass.verify.records import SceneResult, VerifyResult
from truepass.verify.sharing import shared_state
from truepass.verify.trial import Check, Experiment, Trial

_MOST_RECORDED = 50


def verify_change(change: Change, check: Check, preparation: Preparation, progress: Progress) -> VerifyResult:
    """Raises CannotRun, GitError or OSError."""
    require_difference(change)
    workspace = change.workspace
    overlay = lay_over(change, [check.name], folder=workspace.folder)
    progress(say("verify.step.copy"))
    lines = overlay.reach.lines
    with open_bench(workspace, overlay.base_tree, preparation, commands=lines, scripts=overlay.runnable) as bench:
        bench.warnings.extend(shared_state(bench.now, lines))
        trial = Experiment(change, overlay, bench, check, progress).run()
        scene = _with_evidence(decide(trial, check), trial)
    return VerifyResult(
        scenes=(scene,),
        base=change.base,
        laid_over=tuple(file.path for file in overlay.checks),
        warnings=tuple(bench.warnings),
    )


def _with_evidence(scene: SceneResult, trial: Trial) -> SceneResult:
    evidence = EvidenceClass.BEHAVIORAL if trial.now[0].cases else evidence_class(scene.name)
    weak = scene.verdict is Verdict.PASS and evidence is not EvidenceClass.BEHAVIORAL
    return replace(scene, evidence=evidence, advice=(*scene.advice, *([say("verify.do.run_it")] if weak else [])))


def ledger_facts(result: VerifyResult) -> dict[str, object]:
    (scene,) = result.scenes
    summary = scene.now and scene.now.summary
    return {
        "command": scene.name,
        "control": scene.control,
        "guard": scene.guard,
        "reason": str(scene.reason),
        "evidence": scene.evidence,
        "summary": summary._asdict() if summary else None,
        "red_to_green": [test.id for test in scene.red_to_green[:_MOST_RECORDED]],
    }
