"""A person's part in a verdict: answers to `human` scenes, and a spec that changed after its approval."""

import shlex
from dataclasses import replace

from truepass.agents.trace import Edit
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.specs.approvals import ApprovalState, HumanAnswer
from truepass.specs.loading import LoadedSpec
from truepass.verify.records import Cause, SceneResult
from truepass.verify.results import overruled

_MOST_COMPARED = 100


def with_answer(scene: SceneResult, loaded: LoadedSpec, project: Project) -> SceneResult:
    """Return the scene's result once the spec's approval and a person's answer are taken into account."""
    spec = shlex.quote(loaded.shown)
    if loaded.state is ApprovalState.CHANGED:
        reason = say("scenes.human.changed", verdict=scene.verdict, reason=scene.reason)
        return overruled(scene, Verdict.NEEDS_HUMAN, reason, say("scenes.do.approve_again", spec=spec))
    if not scene.question or scene.verdict is not Verdict.PASS:
        return scene
    given = loaded.approval.answers.get(scene.name) if loaded.approval else None
    if given is None or not _still_holds(given, project):
        reason = say("scenes.human.open_again" if given else "scenes.human.open", question=scene.question)
        waiting = overruled(scene, Verdict.NEEDS_HUMAN, reason, say("scenes.do.answer", spec=spec))
        return replace(waiting, cause=Cause.OPEN_QUESTION)
    words = {"date": str(given.at)[:10], "question": scene.question, "note": f" ({given.note})" if given.note else ""}
    if given.accepted is True:
        return overruled(replace(scene, output=""), Verdict.PASS, say("scenes.human.yes", **words))
    return overruled(scene, Verdict.CODE_DEFECT, say("scenes.human.no", **words), say("scenes.do.fix_code"))


def _still_holds(given: HumanAnswer, project: Project) -> bool:
    """Whether the files differ from those that the person looked at in docs, comments and formatting at most.

    Unlike a run's evidence, an answer expires with any new picture or data file too, since it is about looks.
    """
    store = project.store
    if given.tree == project.snapshot.tree:
        return True
    try:
        changes = store.changes(given.tree, project.snapshot.tree) if str(given.tree).isalnum() else None
        if changes is None or len(changes) > _MOST_COMPARED:
            return False
        edits = (Edit(file.path, store.text(file.old), store.text(file.new), whole=True) for file in changes)
        return not any(map(project.changes_behavior, edits))
    except GitError:
        return False
