"""The four lists of `truepass status`, from this run alone: a ledger in the checkout may be the pull request's."""

import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from truepass.ci.specs import SpecPair
from truepass.core.errors import InputError
from truepass.core.messages import Message, say, without_prefix
from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.evidence.assessment import Requirements, assess
from truepass.evidence.checks import CheckStatus
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import SavedCommand, id_for
from truepass.issues.index import IssueIndex
from truepass.issues.status import ItemKind, Status, StatusItem, status_of
from truepass.repo import settings
from truepass.repo.project import Project
from truepass.specs import APPROVALS
from truepass.specs.approvals import accepted_tests
from truepass.verify.records import Cause, SceneResult, VerifyResult

_WORKFLOWS = ".github/workflows/"


def status_for(
    result: VerifyResult,
    waiting: Sequence[SceneResult] = (),
    risks: Sequence[Message] = (),
    *,
    changes_product: bool = True,
) -> Status:
    scenes, now = result.scenes, time.time()
    newest_first = [_observation(scene, place, now) for place, scene in enumerate(scenes)][::-1]
    assessment = assess(newest_first, None, Requirements(every_check=True), changes_product=changes_product)

    def scenes_of(checks: Sequence[CheckStatus]) -> list[SceneResult]:
        return [scenes[check.last.place] for check in checks if check.last.place is not None]

    verified = [_verified(scene, now) for scene in scenes_of(assessment.verified)]
    unverified = [_not_verified(scene) for scene in scenes_of(assessment.unverified)]
    cannot = [_not_verified(scene) for scene in scenes_of(assessment.outweighed)]
    # Beside a check that did not pass, to say that the others are only guards adds nothing.
    if assessment.lack and (result.verdict is Verdict.PASS or not unverified):
        unverified.append(StatusItem(assessment.lack.id, "guards", say("ci.item.guards")))
    cannot += [_item(scene, "waiting", scene.reason) for scene in waiting]
    flaky = [say("ci.risk.flaky", test=test.id) for scene in result.scenes for test in scene.flaky]
    aside = [say("ci.risk.known_failure", test=test.id) for scene in result.scenes for test in scene.known_failures]
    noted = (StatusItem(id_for("R", str(text)), ItemKind.NOTED, text) for text in (*risks, *flaky, *aside))
    return Status(tuple(verified), tuple(unverified), tuple(cannot), tuple(noted), proof=assessment.proof)


def _observation(scene: SceneResult, place: int, now: float) -> Observation:
    is_pass = scene.verdict is Verdict.PASS
    return Observation(
        SavedCommand("verify", scene.name, spec=scene.spec or ""),
        now,
        scene.verdict,
        # A person who accepted a scene has seen the behaviour.
        EvidenceClass.BEHAVIORAL if scene.question and is_pass else scene.evidence,
        control=scene.control if is_pass else Control.NONE,
        guard=scene.control is Control.NONE and scene.cause is not Cause.ONLY_DIFFERS,
        misses_change=scene.misses_change,
        stands_alone=True,
        place=place,
    )


def _verified(scene: SceneResult, now: float) -> StatusItem:
    controlled = scene.control is not Control.NONE
    if controlled:
        shown = say("ci.item.controlled")
    elif scene.cause is Cause.ONLY_DIFFERS:
        shown = say("ci.item.differs")
    else:
        shown = say("ci.item.guard" if scene.now else "issues.result.pass")
    return _item(scene, "verified", scene.reason)._replace(result=shown, at=now, controlled=controlled)


def _not_verified(scene: SceneResult) -> StatusItem:
    if scene.verdict is Verdict.PASS:
        return _item(scene, scene.evidence.value, say(f"issues.check.{scene.evidence}"))
    return _item(scene, scene.verdict.value, say("ci.item.verdict", verdict=scene.verdict, reason=scene.reason))


def risks_of(root: Path, paths: Collection[str], pairs: Sequence[SpecPair]) -> Iterator[Message]:
    """Yield what the change does to the checks of later pull requests. `paths` are all that it touches."""
    if rules := [path for path in paths if path == settings.FILE_NAME or path.startswith(f"{APPROVALS}/")]:
        yield say("ci.risk.rules", files=", ".join(rules))
        try:
            settings.load(root)
            accepted_tests(root)
        except InputError as error:
            yield say("ci.risk.unreadable", error=without_prefix(error, f"{root}/"))
    if workflows := [path for path in paths if path.startswith(_WORKFLOWS)]:
        yield say("ci.risk.workflows", files=", ".join(workflows))
    for pair in pairs:
        if pair.dropped:
            yield say("ci.risk.dropped", spec=pair.name, scenes="; ".join(scene.name for scene in pair.dropped))


def notes_in(project: Project, paths: Collection[str]) -> Status:
    """Return what the issue records among `paths` admit. They are words, so they add doubts and verify nothing."""
    issues = IssueIndex(project.store.repository, project.settings.issue_folder, None).issues
    told = [(issue, status_of(issue, assess((), None, Requirements()))) for issue in issues if issue.record in paths]
    still_open = [item for issue, status in told if issue.is_open for item in status.unverified]
    return Status(
        verified=(),
        unverified=tuple(item for item in still_open if item.kind in (ItemKind.NOTED, ItemKind.DUE)),
        cannot_verify=tuple(item for _issue, status in told for item in status.cannot_verify),
        risks=tuple(item for _issue, status in told for item in status.risks),
    )


def joined(status: Status, notes: Status) -> Status:
    return status._replace(
        unverified=status.unverified + notes.unverified,
        cannot_verify=status.cannot_verify + notes.cannot_verify,
        risks=status.risks + notes.risks,
    )


def _item(scene: SceneResult, kind: str, text: Message) -> StatusItem:
    name = f"{scene.spec}: {scene.name}" if scene.spec not in (None, scene.name) else scene.name
    return StatusItem(id_for("C", name), kind, text, name)
