"""Writing a verify result into the ledger, where `status`, the gate and `approve` find it."""

from dataclasses import replace

from truepass.core.messages import say
from truepass.core.verdict import Control, EvidenceClass, Proof, Verdict
from truepass.evidence.assessment import Requirements, assess
from truepass.evidence.entries import BaseRow, ChangedTestRow, Entry, SceneRow, SpecRow, VerifyData
from truepass.evidence.ledger import Ledger, LedgerError
from truepass.evidence.recorded import observed
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.snapshot import take_snapshot
from truepass.specs.approvals import SUSPECT
from truepass.verify.change import SpecChanges
from truepass.verify.records import Cause, SceneResult, SpecResult, VerifyResult
from truepass.verify.request import VerifyRequest

_MOST_RISKS = 100
_MOST_TESTS = 50
_MOST_FILES = 200


def record(
    project: Project, request: VerifyRequest, result: VerifyResult, changes: SpecChanges | None = None
) -> VerifyResult:
    """Append the result to the ledger, and return it with its fingerprint.

    A ledger that cannot be written costs a warning, and never the verdict.
    """
    snapshot, issue = project.snapshot, request.issue
    warnings = list(result.warnings)
    try:
        if take_snapshot(project.store).fingerprint != snapshot.fingerprint:
            warnings.append(say("verify.warn.edited_meanwhile"))
        data = entry_data(project, request, result, changes)
        with Ledger(project.root) as ledger:
            ledger.append(Entry(data, snapshot.fingerprint, snapshot.tree, issue=issue.name if issue else None))
        result = replace(result, recorded=True)
    except (LedgerError, GitError, OSError) as error:
        warnings.append(say("verify.warn.not_recorded", error=error))
    return replace(result, fingerprint=snapshot.fingerprint, warnings=tuple(warnings))


def proof_of(project: Project, request: VerifyRequest, result: VerifyResult) -> Proof | None:
    snapshot = project.snapshot
    return proof_alone(Entry(entry_data(project, request, result, None), snapshot.fingerprint, snapshot.tree))


def proof_alone(entry: Entry[VerifyData]) -> Proof | None:
    """Return the proof that `status` would give if this were the only run."""
    # Without its entry, an observation is taken to be of the current files.
    observations = [each._replace(entry=None) for each in observed([entry])]
    return assess(observations, None, Requirements(every_check=True)).proof


def entry_data(
    project: Project, request: VerifyRequest, result: VerifyResult, changes: SpecChanges | None
) -> VerifyData:
    data = _of_command(request, result)
    if result.specs:
        data = _with_specs(data, request, result, changes or SpecChanges({}, None))
    if request.issue:
        data = data._replace(attempt=request.issue.attempt, covers=request.issue.covers)
    flags = request.saved_flags
    if request.base is not None and result.base:
        # The name that the user gave, such as `main`, may mean another commit when the check is run again.
        flags = ["--base", result.base.rev, *flags]
    changed_tests = {test.key: test for scene in result.scenes for test in scene.changed_tests}.values()
    return data._replace(
        cwd=project.folder,
        options=flags,
        verdict=result.verdict,
        shows_fix=result.shows_fix,
        base=BaseRow(result.base.rev, str(result.base.reason)) if result.base else None,
        risks=[f"{risk.file}:{risk.line}: {risk.change}" for risk in result.risks[:_MOST_RISKS]],
        sabotaged=bool(result.sabotage and result.sabotage.complete and not result.sabotage.stopped),
        changed_tests=[ChangedTestRow(t.key, t.id, t.file, t.how, t.old, t.new) for t in changed_tests]
        + [ChangedTestRow(s.key, f"{s.file}:{s.line}", s.file, SUSPECT, "", s.code) for s in result.suspects if s.key],
    )


def _of_command(request: VerifyRequest, result: VerifyResult) -> VerifyData:
    """Return the fields that tell of the command. They stay empty if the request had none, or it never ran."""
    name = request.command.name if request.command else request.look and request.look.line
    scene = next((scene for scene in result.scenes if scene.name == name and not scene.spec), None)
    if not scene:
        return VerifyData()
    return VerifyData(
        command=scene.name,
        control=scene.control,
        guard=_shows_no_fix(scene),
        misses_change=scene.misses_change,
        unreached=scene.unreached[:_MOST_FILES],
        unproven=scene.unproven[:_MOST_FILES],
        reason=str(scene.reason),
        reasons=scene.reason.texts(),
        evidence=scene.evidence,
        summary=scene.now.summary if scene.now else None,
        unmended=next((f"{fault.element} {fault.detail}" for view in scene.views for fault in view.unmended), ""),
        red_to_green=[test.id for test in scene.red_to_green[:_MOST_TESTS]],
    )


def _with_specs(data: VerifyData, request: VerifyRequest, result: VerifyResult, changes: SpecChanges) -> VerifyData:
    controls = {scene.control for scene in result.scenes}
    classes = {scene.evidence for scene in result.scenes}
    # Both enums list their strongest member first.
    return data._replace(
        control=next(control for control in Control if control in controls),
        evidence=next(each for each in EvidenceClass if each in classes),
        reason=str(next(scene.reason for scene in result.scenes if scene.verdict is result.verdict)),
        scenes=[_scene_row(scene) for scene in result.scenes],
        specs=[_spec_row(spec, request, result, changes) for spec in result.specs],
    )


def _spec_row(spec: SpecResult, request: VerifyRequest, result: VerifyResult, changes: SpecChanges) -> SpecRow:
    loaded = next(loaded for loaded in request.specs if loaded.name == spec.name)
    change = changes.by_spec.get(spec.name)
    unsettled = [scene for scene in result.scenes if scene.spec == spec.name and scene.verdict is not Verdict.PASS]
    return SpecRow(
        name=spec.name,
        verdict=spec.verdict,
        digest=loaded.pin.digest,
        mockups=loaded.spec.mockups if loaded.spec else [],
        waiting=bool(unsettled) and all(scene.cause in (Cause.OPEN_QUESTION, Cause.LATER) for scene in unsettled),
        open_scenes=[scene.name for scene in unsettled],
        questions=[scene.name for scene in unsettled if scene.cause is Cause.OPEN_QUESTION],
        base=change.base.rev if change and not request.is_recheck else None,
        head=changes.head,
        files=[file.path for file in change.files[:_MOST_FILES]] if change else [],
    )


def _scene_row(scene: SceneResult) -> SceneRow:
    return SceneRow(
        spec=scene.spec,
        name=scene.name,
        verdict=scene.verdict,
        control=scene.control,
        evidence=scene.evidence,
        reason=str(scene.reason),
        reasons=scene.reason.texts(),
        covers=scene.covers,
        guard=_shows_no_fix(scene),
        later=scene.cause is Cause.LATER,
        misses_change=scene.misses_change,
    )


def _shows_no_fix(scene: SceneResult) -> bool:
    return scene.guard or scene.cause is Cause.ONLY_UNUSED_CODE
