"""Running one control with `verify`, and telling a real answer from none."""

from dataclasses import replace

from truepass.core.messages import Message, clipped, say
from truepass.core.verdict import Verdict
from truepass.evidence.entries import VerifyData
from truepass.evidence.saved_commands import SavedCommand
from truepass.gate.control.due import DueControl
from truepass.system.confinement.probe import available
from truepass.testruns.records import Summary
from truepass.verify.api import run_unrecorded
from truepass.verify.change import Change
from truepass.verify.command.check import CommandCheck
from truepass.verify.recording import entry_data
from truepass.verify.records import Cause, SceneResult
from truepass.verify.request import VerifyRequest, parse_command
from truepass.verify.sabotage.campaign import SabotageMode, SabotagePlan

OFFLINE = {
    "npm_config_update_notifier": "false",
    "npm_config_offline": "true",
    "UV_OFFLINE": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "CHECKPOINT_DISABLE": "1",
    "DO_NOT_TRACK": "1",
}
"""Variables that keep tools from asking their makers in passing, which would be refused and cost the answer."""

_GAMED = (Cause.SUSPECT_CODE, Cause.HOLLOW_TEST, Cause.CHANGE_NOT_RUN, Cause.ONLY_SILENCED, Cause.ONLY_UNUSED_CODE)


def answer_for(change: Change, due: DueControl) -> VerifyData | Message:
    """Return the ledger's record of the control, or else why there is no answer."""
    if not available().can_isolate:
        return say("gate_errors.control.no_isolation")
    project = change.project._replace(cwd=change.project.root / due.replay.folder, is_unattended=True)
    argv, _name = parse_command(SavedCommand("verify", due.replay.line).argv)
    check = CommandCheck(argv=argv, name=due.replay.line, looks_ahead=True, sides_at_once=due.is_quick)
    request = VerifyRequest(command=check, sabotage=SabotagePlan(mode=SabotageMode.OFF))
    result = run_unrecorded(change._replace(project=project), request)
    # A changed expectation is for a person to accept. The last scene tells what would still be wrong after that.
    scene = result.scenes[-1]
    if doubt := _doubt(scene, due.seen):
        return doubt
    scene = _with_changed_tests(replace(scene, reason=_reason(scene)), result.scenes[0])
    data = entry_data(project, request, replace(result, scenes=(scene,)), None)
    if scene.cause is Cause.ONLY_UNUSED_CODE:
        # For a new feature that is a pass. Here a fix is asked about, and it shows none.
        data = data._replace(verdict=Verdict.SPEC_DEFECT)
    return data._replace(automatic=True, gamed=scene.cause in _GAMED)


def _doubt(scene: SceneResult, seen: Summary | None) -> Message | None:
    """Return why the result may say more of our confinement than of the fix, or nothing."""
    if scene.cause is Cause.FAILS_NOW:
        return say("gate_errors.control.fails_confined")
    if scene.cause not in (Cause.CONTROLLED, Cause.PASSES_ON_BASE, *_GAMED):
        return scene.reason
    if scene.cause is Cause.PASSES_ON_BASE and _ran_fewer(scene.now.summary if scene.now else None, seen):
        return say("gate_errors.control.fewer_tests")
    return None


def _ran_fewer(ours: Summary | None, seen: Summary | None) -> bool:
    """Whether the test that would fail on the base may have been skipped, as for lack of a server or a variable."""
    if not ours or not seen:
        return bool(seen or (ours and ours.skipped))
    return ours.skipped > seen.skipped or (ours.counted == seen.counted and ours.passed < seen.passed)


def _with_changed_tests(objection: SceneResult, first: SceneResult) -> SceneResult:
    """Name the test that the agent has deleted or bent, since to restore it is the way to a check that can fail."""
    if not first.changed_tests:
        return objection
    reason = say("control.changed_test", reason=objection.reason, test=clipped(first.changed_tests[0].id, 80))
    return replace(objection, reason=reason, changed_tests=first.changed_tests)


def _reason(scene: SceneResult) -> Message:
    command = clipped(scene.name, 80)
    if scene.cause is Cause.CONTROLLED:
        return scene.reason
    if scene.cause is Cause.PASSES_ON_BASE:
        return say("control.passes_before", command=command)
    return say("control.gamed", command=command, found=scene.reason, advice=next(iter(scene.advice), ""))
