"""The four lists and their headline, from the assessment and the notes. Pure."""

import shlex
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from truepass.core.messages import Message, clipped, in_languages, say
from truepass.core.verdict import Proof, Verdict
from truepass.evidence.assessment import Assessment, can_be_covered
from truepass.evidence.checks import CheckState, CheckStatus
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import id_for
from truepass.issues.conditions import condition_of, due_at
from truepass.issues.records import FixAttempt, Issue, IssueEvent, IssueEventKind

_LONGEST_RESULT = 200


class StatusItem(NamedTuple):
    id: str
    """For `--covers` and `--withdraw`."""
    kind: str
    """Why it stands in its list, such as `noted`, `stale` or `structural`."""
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
    state: str | None = None
    """`open`, `closed` or `abandoned`."""
    symptom: str = ""
    causes: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    recurrences: int = 0
    record: str | None = None
    """Its path from the root."""
    open_issues: tuple[str, ...] = ()
    """The other ones."""
    warnings: tuple[Message, ...] = ()
    proof: Proof | None = None
    """None where no product code changed."""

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
        """What would bring it nearer to verified."""
        kinds = {item.kind if item.command else "" for item in self.unverified}
        noted = next((item.id for item in self.unverified if item.kind in ("noted", "due")), "")
        if self.may_claim_fixed or self.state == "abandoned":
            key = "close" if self.state == "open" else ""
        elif self.state == "closed":
            key = "recheck" if kinds - {""} or not noted else "cover"
        elif kinds & {"failing", "stale", "failed_before", "said", "spec", "approved"}:
            key = "again_by_hand" if not self.issue else "repair" if "failing" in kinds else "again"
        else:
            key = "ask" if "needs_human" in kinds else "cover" if noted else "prove"
        flag = f" --issue {shlex.quote(self.issue)}" if self.issue else ""
        step = say(f"issues.next.{key}", program=program, flag=flag, id=noted, name=self.issue) if key else None
        if step and key in ("again", "repair") and (ids := [item.id for item in self.unverified if item.coverable]):
            return say("issues.next.or_cover", step=step, id=ids[0])
        return step


def status_of(issue: Issue | None, assessment: Assessment, *, now: float | None = None) -> Status:
    """The assessment as lists, with the issue's notes. Notes can add doubts, and verify nothing."""
    attempt = issue.attempt if issue else FixAttempt(())
    lists = _Lists(attempt, assessment, now or time.time())
    unverified = [*lists.of_checks(), *lists.of_notes()]
    if lack := assessment.lack:
        unverified.append(StatusItem(lack.id, lack.value, say(f"issues.lack.{lack}")))
    waiting = list(lists.waiting())
    status = Status(
        # An agent runs one command many times, and its latest run stands for all.
        verified=tuple({check.id: _of_check(check) for check in assessment.verified}.values()),
        unverified=(*unverified, *(item for item in waiting if item.kind == "due")),
        cannot_verify=tuple(item for item in waiting if item.kind != "due"),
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
        causes=tuple(attempt.texts(IssueEventKind.CAUSE)),
        fixes=tuple(attempt.texts(IssueEventKind.FIX)),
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
    is_verified = check.state is CheckState.VERIFIED
    facts = (command, result_of(last), last.at or None)
    covers = last.saved_command.covers if is_verified else ()
    return StatusItem(
        check.id, check.state.value, text, *facts, controlled=last.controlled and is_verified, covers=covers
    )


def _of_note(event: IssueEvent, kind: str) -> StatusItem:
    item = event.id or id_for("U", event.text)
    return StatusItem(item, kind, say(f"issues.note.{kind}", text=event.text), at=event.at)


class _Lists:
    def __init__(self, attempt: FixAttempt, assessment: Assessment, now: float) -> None:
        self._attempt, self._assessment, self._now = attempt, assessment, now
        self._all, self.verified = assessment.checks, assessment.verified
        self._covered = {item for check in self.verified for item in check.last.saved_command.covers}

    def of_checks(self) -> Iterator[StatusItem]:
        terms, spec = self._attempt.terms, self._attempt.fact("spec")
        for check in self._assessment.unverified:
            yield _of_check(check)._replace(coverable=can_be_covered(check, terms))
        answered = (check.last.saved_command.spec for check in self._all if check.state is not CheckState.CANNOT_RUN)
        if spec and spec not in answered and not self._attempt.is_withdrawn(item := id_for("C", spec), 0):
            yield StatusItem(item, "spec", say("issues.check.spec"), spec)

    def of_notes(self) -> Iterator[StatusItem]:
        yield from (_of_note(event, "noted") for event in self._open(IssueEventKind.UNVERIFIED, IssueEventKind.NEXT))
        if not self.verified:
            said = [event for event in self._attempt.of(IssueEventKind.SAID) if not event.facts.get("status")]
            yield from (_of_note(event, "said") for event in said)
            yield from (_of_note(event, "assumed") for event in self._attempt.of(IssueEventKind.FIX)[-1:])

    def waiting(self) -> Iterator[StatusItem]:
        for event in self._open(IssueEventKind.LATER):
            yield self._for_later(_of_note(event, "noted"), {"en": condition_of(event.text)}, event.text, event.at)
        for check in (*self.verified, *self._assessment.unverified, *self._assessment.outweighed):
            for wait in check.last.waits:
                item = StatusItem(wait.id, "", say("issues.note.noted", text=wait.scene), check.last.saved_command.spec)
                if not self._is_cleared(item.id, 0):
                    yield self._for_later(item, wait.condition, wait.condition.get("en", ""), check.last.at)
            if (run := check.obstacle) and not (run.waits and check.state is CheckState.CANNOT_RUN):
                item = _of_check(CheckStatus(CheckState.CANNOT_RUN, run))
                yield item._replace(condition=in_languages(run.reason) if run.reason else say("issues.check.unknown"))

    def risks(self) -> Iterator[StatusItem]:
        yield from (_of_note(event, "noted") for event in self._open(IssueEventKind.RISK))
        survivors = (text for check in self._all for text in check.last.survivors or ())
        for text in dict.fromkeys(survivors):
            if not self._attempt.is_withdrawn(item := id_for("R", text), 0):
                yield StatusItem(item, "survivor", say("issues.note.survivor", text=text))
        for check in self.verified:
            if check.is_unsteady:
                yield _of_check(check)._replace(kind="unsteady", text=say("issues.check.unsteady"), result=None)

    def _for_later(self, item: StatusItem, condition: Mapping[str, str], text: str, at: float) -> StatusItem:
        is_due = (due := due_at(text, at)) is not None and due <= self._now
        item = item._replace(kind="later", condition=in_languages(condition))
        return item._replace(kind="due", text=say("issues.note.due", text=item.text)) if is_due else item

    def _open(self, *kinds: IssueEventKind) -> list[IssueEvent]:
        latest = {event.id: event for event in self._attempt.of(*kinds)}
        return [event for event in latest.values() if not self._is_cleared(event.id, event.at)]

    def _is_cleared(self, item: str, since: float) -> bool:
        return item in self._covered or self._attempt.is_withdrawn(item, since)
