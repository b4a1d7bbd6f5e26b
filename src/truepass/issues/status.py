"""The four lists and their headline, from the assessment and the notes. Pure."""

import shlex
import time
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message, clipped, in_languages, say
from truepass.core.verdict import Control, Proof, Verdict
from truepass.evidence.assessment import Assessment, Lack, can_be_covered
from truepass.evidence.checks import CheckState, CheckStatus
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import id_for
from truepass.issues.conditions import condition_of, due_at
from truepass.issues.records import FixAttempt, Issue, IssueEvent, IssueState, NoteKind

_LONGEST_RESULT = 200


class ItemKind(StrEnum):
    """Why an item stands in its list, where that is not the state of a check."""

    NOTED = "noted"
    LATER = "later"
    DUE = "due"
    """A check for later whose date has come."""
    SAID = "said"
    """Someone wrote that it is verified."""
    ASSUMED = "assumed"
    """Someone wrote that it is fixed."""
    SPEC = "spec"
    """The issue's spec has not been run."""
    UNPROVEN = "unproven"
    """The issue's checks pass, and none was seen failing on the fault."""
    SURVIVOR = "survivor"
    UNSTEADY = "unsteady"


# These need no new check, only another run.
_TO_RUN_AGAIN = frozenset(
    {
        CheckState.FAILING,
        CheckState.STALE,
        CheckState.FAILED_BEFORE,
        CheckState.SAID,
        CheckState.APPROVED,
        ItemKind.SPEC,
    }
)


class StatusItem(NamedTuple):
    id: str
    """Its name for `--covers` and `--withdraw`."""
    kind: str
    """Why it stands in its list: an `ItemKind`, the state of its check, or what the checks as a whole lack."""
    text: Message
    command: str | None = None
    """The check's command, or its spec."""
    result: Message | None = None
    at: float | None = None
    """In seconds since the epoch."""
    condition: Message | None = None
    controlled: bool = False
    """The check was seen failing without the change."""
    covers: tuple[str, ...] = ()
    coverable: bool = False
    """It is a check that another may be run in the place of."""


class Status(NamedTuple):
    verified: tuple[StatusItem, ...]
    unverified: tuple[StatusItem, ...]
    cannot_verify: tuple[StatusItem, ...]
    risks: tuple[StatusItem, ...]
    issue: str | None = None
    """None for the current change."""
    state: IssueState | None = None
    symptom: str = ""
    causes: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    recurrences: int = 0
    record: str | None = None
    """The record's path from the root."""
    open_issues: tuple[str, ...] = ()
    """The names of the other open issues."""
    warnings: tuple[Message, ...] = ()
    proof: Proof | None = None
    """None where no product code changed."""
    committed: bool = False
    """There is no uncommitted work, so the current change is the last commit. False for an issue."""

    @property
    def may_claim_fixed(self) -> bool:
        return bool(self.verified) and not self.unverified

    @property
    def headline(self) -> Message:
        if self.may_claim_fixed:
            return say("issues.headline.verified")
        has_shown_something = any(item.kind in (CheckState.STRUCTURAL, CheckState.LISTING) for item in self.unverified)
        return say("issues.headline.partial" if self.verified or has_shown_something else "issues.headline.unverified")

    def next_step(self, program: str = "truepass") -> Message | None:
        """Return what to do next to bring it nearer to verified, or None if nothing is left to do."""
        noted = [item.id for item in self.unverified if item.kind in (ItemKind.NOTED, ItemKind.DUE)]
        step = self._kind_of_next_step(has_notes=bool(noted))
        if not step:
            return None
        flag = f" --issue {shlex.quote(self.issue)}" if self.issue else ""
        advice = say(f"issues.next.{step}", program=program, flag=flag, id=noted[0] if noted else "", name=self.issue)
        coverable = [item.id for item in self.unverified if item.coverable]
        if step in ("again", "repair") and coverable:
            return say("issues.next.or_cover", step=advice, id=coverable[0])
        return advice

    def _kind_of_next_step(self, *, has_notes: bool) -> str | None:
        states = {item.kind for item in self.unverified if item.command}
        if self.may_claim_fixed or self.state is IssueState.ABANDONED:
            return "close" if self.state is IssueState.OPEN else None
        if self.state is IssueState.CLOSED:
            return "cover" if has_notes and not states else "recheck"
        if states & _TO_RUN_AGAIN:
            step = "repair" if CheckState.FAILING in states else "again"
            return step if self.issue else f"{step}_by_hand"
        if CheckState.NEEDS_HUMAN in states:
            return "ask"
        return "cover" if has_notes else "prove"


def status_of(issue: Issue | None, assessment: Assessment, *, now: float | None = None) -> Status:
    """Return the assessment as lists, with the issue's notes. Notes can add doubts, and verify nothing."""
    attempt = issue.attempt if issue else FixAttempt(())
    lists = _Lists(attempt, assessment, now or time.time())
    unverified = [*lists.of_checks(), *lists.of_notes()]
    if lack := assessment.lack:
        unverified.append(StatusItem(lack.id, lack.value, say(f"issues.lack.{lack}")))
    elif issue and not unverified:
        unverified += lists.lack_of_proof()
    waiting = list(lists.waiting())
    status = Status(
        # An agent runs one command many times, and its latest run stands for all.
        verified=tuple({check.id: _of_check(check) for check in assessment.verified}.values()),
        unverified=(*unverified, *(item for item in waiting if item.kind == ItemKind.DUE)),
        cannot_verify=tuple(item for item in waiting if item.kind != ItemKind.DUE),
        risks=tuple(lists.risks()),
        proof=assessment.proof,
    )
    if status.may_claim_fixed and not (assessment.is_controlled or attempt.end):
        status = status._replace(warnings=(say("issues.warn.uncontrolled"),))
    if not issue:
        return status
    return status._replace(
        issue=issue.name,
        state=issue.state,
        symptom="; ".join(attempt.symptoms),
        causes=tuple(attempt.texts(NoteKind.CAUSE)),
        fixes=tuple(attempt.texts(NoteKind.FIX)),
        recurrences=issue.recurrences,
        record=issue.record or None,
    )


def result_of(observation: Observation) -> Message:
    key = observation.verdict.value
    if observation.verdict is Verdict.PASS and (observation.controlled or observation.guard):
        key = "controlled" if observation.controlled else "guard"
    result = say(f"issues.result.{key}")
    summary = clipped(observation.summary, _LONGEST_RESULT)
    return say("issues.result.with_summary", result=result, summary=summary) if summary else result


def _of_check(check: CheckStatus) -> StatusItem:
    last = check.last
    command = last.saved_command.spec or last.saved_command.command
    text = say(f"issues.check.{check.state}", reason=in_languages(last.reason))
    if check.state is CheckState.NO_CONTROL and last.reason:
        # Its result says already that it shows no fix.
        text = in_languages(last.reason)
    is_verified = check.state is CheckState.VERIFIED
    return StatusItem(
        id=check.id,
        kind=check.state.value,
        text=text,
        command=command,
        result=result_of(last),
        at=last.at or None,
        controlled=last.controlled and is_verified,
        covers=last.saved_command.covers if is_verified else (),
    )


def _of_note(event: IssueEvent, kind: ItemKind) -> StatusItem:
    item = event.id or id_for("U", event.text)
    return StatusItem(item, kind, say(f"issues.note.{kind}", text=event.text), at=event.at)


class _Lists:
    """Makes the items of each list, leaving out what a check has covered or a person has withdrawn."""

    def __init__(self, attempt: FixAttempt, assessment: Assessment, now: float) -> None:
        self._attempt, self._assessment, self._now = attempt, assessment, now
        self._all, self.verified = assessment.checks, assessment.verified
        self._covered = {item for check in self.verified for item in check.last.saved_command.covers}

    def of_checks(self) -> Iterator[StatusItem]:
        requirements, spec = self._attempt.requirements, self._attempt.fact("spec")
        for check in self._assessment.unverified:
            yield _of_check(check)._replace(coverable=can_be_covered(check, requirements))
        answered = (check.last.saved_command.spec for check in self._all if check.state is not CheckState.CANNOT_RUN)
        if spec and spec not in answered and not self._attempt.is_withdrawn(item := id_for("C", spec), 0):
            yield StatusItem(item, ItemKind.SPEC, say("issues.check.spec"), spec)

    def lack_of_proof(self) -> Iterator[StatusItem]:
        """An issue is verified only by proof. One that is closed only has to hold, and a person may waive it."""
        is_proven = any(check.last.control is Control.FIRM for check in self.verified)
        lacks = (ItemKind.UNPROVEN, *Lack)
        is_waived = any(self._attempt.is_withdrawn(id_for("C", lack), 0) for lack in lacks)
        if self.verified and not (is_proven or is_waived or self._attempt.end):
            yield StatusItem(id_for("C", ItemKind.UNPROVEN), ItemKind.UNPROVEN, say("issues.lack.unproven"))

    def of_notes(self) -> Iterator[StatusItem]:
        yield from (_of_note(event, ItemKind.NOTED) for event in self._open(NoteKind.UNVERIFIED, NoteKind.NEXT))
        # Until a check is verified, what people wrote is listed, so that it is not taken for evidence.
        if not self.verified:
            said = [event for event in self._attempt.of(NoteKind.SAID) if not event.facts.get("status")]
            yield from (_of_note(event, ItemKind.SAID) for event in said)
            yield from (_of_note(event, ItemKind.ASSUMED) for event in self._attempt.of(NoteKind.FIX)[-1:])

    def waiting(self) -> Iterator[StatusItem]:
        for event in self._open(NoteKind.LATER):
            yield self._for_later(
                _of_note(event, ItemKind.NOTED), {"en": condition_of(event.text)}, event.text, event.at
            )
        for check in (*self.verified, *self._assessment.unverified, *self._assessment.outweighed):
            for wait in check.last.waits:
                item = StatusItem(wait.id, "", say("issues.note.noted", text=wait.scene), check.last.saved_command.spec)
                if not self._is_cleared(item.id, 0):
                    yield self._for_later(item, wait.condition, wait.condition.get("en", ""), check.last.at)
            if (run := check.obstacle) and not (run.waits and check.state is CheckState.CANNOT_RUN):
                item = _of_check(CheckStatus(CheckState.CANNOT_RUN, run))
                yield item._replace(condition=in_languages(run.reason) if run.reason else say("issues.check.unknown"))

    def risks(self) -> Iterator[StatusItem]:
        yield from (_of_note(event, ItemKind.NOTED) for event in self._open(NoteKind.RISK))
        survivors = (text for check in self._all for text in check.last.survivors or ())
        for text in dict.fromkeys(survivors):
            if not self._attempt.is_withdrawn(item := id_for("R", text), 0):
                yield StatusItem(item, ItemKind.SURVIVOR, say("issues.note.survivor", text=text))
        for check in self.verified:
            if check.is_unsteady:
                yield _of_check(check)._replace(kind=ItemKind.UNSTEADY, text=say("issues.check.unsteady"), result=None)

    def _for_later(self, item: StatusItem, condition: Mapping[str, str], text: str, at: float) -> StatusItem:
        is_due = (due := due_at(text, at)) is not None and due <= self._now
        item = item._replace(kind=ItemKind.LATER, condition=in_languages(condition))
        return item._replace(kind=ItemKind.DUE, text=say("issues.note.due", text=item.text)) if is_due else item

    def _open(self, *kinds: NoteKind) -> list[IssueEvent]:
        latest = {event.id: event for event in self._attempt.of(*kinds)}
        return [event for event in latest.values() if not self._is_cleared(event.id, event.at)]

    def _is_cleared(self, item: str, since: float) -> bool:
        return item in self._covered or self._attempt.is_withdrawn(item, since)
