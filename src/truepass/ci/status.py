"""The four lists of `truepass status`, from this run alone: a ledger in the checkout may be the pull request's."""

import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from truepass import settings
from truepass.ci.specs import Pair
from truepass.errors import InputError
from truepass.issues.book import Book
from truepass.issues.records import id_for
from truepass.issues.status import Status, StatusItem, status_of
from truepass.language import Message, say
from truepass.specs import APPROVALS
from truepass.specs.approvals import accepted_tests
from truepass.verdict import Control, EvidenceClass, Verdict
from truepass.verify.records import SceneResult, VerifyResult
from truepass.workspace import Workspace

_WORKFLOWS = ".github/workflows/"


def status_for(result: VerifyResult, waiting: Sequence[SceneResult] = (), risks: Sequence[Message] = ()) -> Status:
    now = time.time()
    verified, unverified, cannot = [], [], []
    for scene in result.scenes:
        if scene.verdict is Verdict.CANNOT_RUN:
            cannot.append(
                _item(scene, "cannot_run", say("ci.item.verdict", verdict=scene.verdict, reason=scene.reason))
            )
        elif scene.verdict is not Verdict.PASS:
            text = say("ci.item.verdict", verdict=scene.verdict, reason=scene.reason)
            unverified.append(_item(scene, scene.verdict.value, text))
        elif scene.evidence is not EvidenceClass.BEHAVIORAL and not scene.question:
            unverified.append(_item(scene, scene.evidence.value, say(f"issues.check.{scene.evidence}")))
        else:
            controlled = scene.control is not Control.NONE
            shown = say("ci.item.controlled" if controlled else "ci.item.guard" if scene.now else "issues.result.pass")
            verified.append(
                _item(scene, "verified", scene.reason)._replace(result=shown, at=now, controlled=controlled)
            )
    if result.verdict is Verdict.PASS and not result.shows_fix:
        unverified.append(StatusItem(id_for("C", "guards"), "guards", say("ci.item.guards")))
    cannot += [_item(scene, "waiting", scene.reason) for scene in waiting]
    flaky = [say("ci.risk.flaky", test=test.id) for scene in result.scenes for test in scene.flaky]
    aside = [say("ci.risk.known_failure", test=test.id) for scene in result.scenes for test in scene.known_failures]
    noted = (StatusItem(id_for("R", str(text)), "noted", text) for text in (*risks, *flaky, *aside))
    return Status(tuple(verified), tuple(unverified), tuple(cannot), tuple(noted))


def risks_of(root: Path, paths: Collection[str], pairs: Sequence[Pair]) -> Iterator[Message]:
    """What the change does to the checks of later ones. `paths` are all that it touches."""
    if rules := [path for path in paths if path == settings.FILE_NAME or path.startswith(f"{APPROVALS}/")]:
        yield say("ci.risk.rules", files=", ".join(rules))
        try:
            settings.load(root)
            accepted_tests(root)
        except InputError as error:
            yield say("ci.risk.unreadable", error=str(error).removeprefix(f"{root}/"))
    if workflows := [path for path in paths if path.startswith(_WORKFLOWS)]:
        yield say("ci.risk.workflows", files=", ".join(workflows))
    for pair in pairs:
        if pair.dropped:
            yield say("ci.risk.dropped", spec=pair.name, scenes="; ".join(scene.name for scene in pair.dropped))


def notes_in(workspace: Workspace, paths: Collection[str]) -> Status:
    """What the issue records among `paths` admit. They are words, so they can add doubts and verify nothing."""
    issues = Book(workspace.store.repository, workspace.settings.issue_folder, None).issues
    told = [(issue, status_of(issue, ())) for issue in issues if issue.record in paths]
    still_open = [item for issue, status in told if issue.state == "open" for item in status.unverified]
    return Status(
        verified=(),
        unverified=tuple(item for item in still_open if item.kind in ("noted", "due")),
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
