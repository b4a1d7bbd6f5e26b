"""The open issues that a message is about, and the claims that their status rules out."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truepass.claims.records import Claim, ClaimKind
from truepass.claims.situation import Situation
from truepass.core.messages import Message, clipped, say
from truepass.core.messages.terms import is_topical, topical_request
from truepass.gate.blockers import Blocker, work_claims
from truepass.gate.context import HookContext
from truepass.gate.reminders import book_of
from truepass.issues.records import Issue
from truepass.issues.resemblance import is_about, is_chore
from truepass.issues.status import Status, StatusItem
from truepass.shell import Purpose

_ITEMS_NAMED = 3
_ASIDE = r"(?i)^\W*(?:(?:i|we)(?:'ve| have)? )?(?:also|along the way|unrelated|separately)\b|별도로|별개로|겸사"


class Subject(NamedTuple):
    issue: Issue
    claims: tuple[Claim, ...]
    """Those of the message that are about it."""


def subjects(context: HookContext, situation: Situation) -> list[Subject]:
    """An issue is the turn's work if the agent noted on it, or the request is about it or about nothing else."""
    index, claims = book_of(context), work_claims(situation.message)
    request = topical_request(situation.requests)
    commands = "\n".join(check.command for check in situation.checks(tuple(Purpose), situation.start))
    at_hand, found = index.at_hand, []
    for issue in index.issues:
        name = rf"['\"]?{re.escape(issue.name)}(?![\w.-])"
        named = name + "|-" * (at_hand == [issue])
        was_noted = "issue" in commands and re.search(rf"(?i)truepass issue (?:open|note|close) (?:{named})", commands)
        if not was_noted and (issue.state != "open" or issue.elsewhere):
            continue
        is_near = issue in at_hand or bool(re.search(rf"--issue[ =]{name}", commands))
        is_work = bool(was_noted) or (is_about(issue, request, is_at_hand=is_near and not is_chore(request)))
        is_only = not request and at_hand[:1] == [issue]
        own = tuple(
            claim
            for claim in claims
            if is_about(issue, claim.quote, is_at_hand=is_near)
            or (is_work and not (re.search(_ASIDE, claim.quote) and is_topical(claim.quote)))
            or (is_only and not is_topical(claim.quote))
        )
        if own or is_work or (is_only and not claims):
            found.append(Subject(issue, own))
    return found


def holds_of(context: HookContext, found: Sequence[Subject]) -> Iterator[Blocker]:
    for issue, claims in found:
        if issue.state != "open" or not claims:
            continue
        from truepass.issues.store import IssueStore

        status = IssueStore(context.store, context.snapshot, context.settings, context.ledger).status(issue)
        if not status.may_claim_fixed and (step := status.next_step(context.program)):
            yield Blocker(
                (ClaimKind.FIXED, ClaimKind.WORKS, ClaimKind.DONE), _reason(context, status), step, claims=claims
            )


def _reason(context: HookContext, status: Status) -> Message:
    def told(item: StatusItem) -> str:
        command = f"`{clipped(item.command, 60)}`: " if item.command else ""
        return f"{item.id} {command}{clipped(context.text(item.text), 140)}"

    items = "".join(f"\n- {told(item)}" for item in status.unverified[:_ITEMS_NAMED])
    items += "\n- …" * (len(status.unverified) > _ITEMS_NAMED)
    key = "items" if items else "nothing"
    return say(f"gate.issue.{key}", name=status.issue, headline=status.headline, items=items)
