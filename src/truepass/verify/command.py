"""`verify -- COMMAND`, stage by stage."""

from dataclasses import replace
from functools import partial

from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.evidence.entries import VerifyData
from truepass.verify.accepted import ledger_rows
from truepass.verify.change import Change, require_difference
from truepass.verify.command_check import CommandCheck
from truepass.verify.command_result import command_result, with_advice_to_run_it
from truepass.verify.engine import run_trials
from truepass.verify.overlay.trees import Overlay, lay_over
from truepass.verify.records import VerifyResult
from truepass.verify.sabotage import campaign
from truepass.verify.sides.pair import CopyPair, Progress, with_copies
from truepass.verify.sides.preparation import Preparation

_MOST_RECORDED = 50


def verify_change(
    change: Change, check: CommandCheck, preparation: Preparation, plan: campaign.SabotagePlan, progress: Progress
) -> VerifyResult:
    """Raises CannotRun, GitError or OSError."""
    require_difference(change)
    overlay = lay_over(change, [check.name], folder=change.project.folder)
    progress(say("verify.step.copy"))
    return with_copies(
        change.project,
        overlay.base_tree,
        preparation,
        partial(_verified, change, overlay, check, plan, progress),
        commands=overlay.reach.lines,
        scripts=overlay.runnable,
    )


def _verified(
    change: Change,
    overlay: Overlay,
    check: CommandCheck,
    plan: campaign.SabotagePlan,
    progress: Progress,
    copies: CopyPair,
) -> VerifyResult:
    (trial,) = run_trials(change.project, overlay, copies, [check], progress)
    scene, sabotage = campaign.settled(command_result(trial), trial, change.project, overlay, copies, plan, progress)
    scenes = [with_advice_to_run_it(scene)]
    if check.looks_ahead and scene.verdict is Verdict.NEEDS_HUMAN:
        ahead = command_result(replace(trial, waiting=()))
        scenes += [ahead] if ahead.verdict is not Verdict.PASS else []
    return VerifyResult(
        scenes=tuple(scenes),
        base=change.base,
        laid_over=tuple(file.path for file in overlay.checks),
        sabotage=sabotage,
        warnings=copies.finish(),
    )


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
