"""The open issues that a message is about, and the claims that their status rules out."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truepass.claims.records import Claim, ClaimKind
from truepass.claims.situation import Situation
from truepass.core.messages import Message, clipped, say
from truepass.core.words.terms import is_topical, topical_request
from truepass.gate.context import HookContext
from truepass.gate.policy import Blocker
from truepass.gate.wording import work_claims
from truepass.issues.records import Issue
from truepass.issues.resemblance import is_about, is_chore
from truepass.issues.status import Status, StatusItem
from truepass.shell import Purpose

_ITEMS_NAMED = 3
# Matches the start of "I also fixed a typo" and "Separately, …".
_ASIDE = r"(?i)^\W*(?:(?:i|we)(?:'ve| have)? )?(?:also|along the way|unrelated|separately)\b|별도로|별개로|겸사"


class ConcernedIssue(NamedTuple):
    """An issue that a message is about."""

    issue: Issue
    claims: tuple[Claim, ...]
    """The message's claims that are about this issue."""


def issues_concerned(context: HookContext, situation: Situation) -> list[ConcernedIssue]:
    """Return the issues that are this turn's work, or that one of the message's claims is about.

    An issue is the turn's work if the agent wrote to its record, or if the request is about it.
    """
    index, claims = context.issue_index(), work_claims(situation.message)
    request = topical_request(situation.requests)
    commands = "\n".join(check.command for check in situation.checks(tuple(Purpose), situation.start))
    at_hand, found = index.at_hand, []
    for issue in index.issues:
        was_noted = _was_noted(issue, commands, is_only_one=at_hand == [issue])
        if not was_noted and (issue.state != "open" or issue.elsewhere):
            continue
        is_near = issue in at_hand or bool(re.search(rf"--issue[ =]{_name_pattern(issue)}", commands))
        is_work = was_noted or is_about(issue, request, is_at_hand=is_near and not is_chore(request))
        # Where no request says what it is about, a bare "fixed" means the first issue at hand.
        is_implied = not request and at_hand[:1] == [issue]
        own = tuple(
            claim
            for claim in claims
            if _concerns(claim, issue, is_near=is_near, is_work=is_work, is_implied=is_implied)
        )
        if own or is_work or (is_implied and not claims):
            found.append(ConcernedIssue(issue, own))
    return found


def issue_blockers(context: HookContext, concerned: Sequence[ConcernedIssue]) -> Iterator[Blocker]:
    """Yield a blocker for each open issue that a claim is about, unless its status allows "fixed"."""
    for issue, claims in concerned:
        if issue.state != "open" or not claims:
            continue
        from truepass.issues.store import IssueStore

        project = context.project
        status = IssueStore(project.store, project.snapshot, project.settings, context.ledger).status(issue)
        if not status.may_claim_fixed and (step := status.next_step(context.program)):
            kinds = (ClaimKind.FIXED, ClaimKind.WORKS, ClaimKind.DONE)
            yield Blocker(kinds, _reason(context, status), step, claims=claims)


def _was_noted(issue: Issue, commands: str, *, is_only_one: bool) -> bool:
    """Whether one of the commands opens, notes on or closes the issue."""
    if "issue" not in commands:
        return False
    name = _name_pattern(issue)
    if is_only_one:
        # The only issue at hand needs no name, so an option may follow at once.
        name += "|-"
    return bool(re.search(rf"(?i)truepass issue (?:open|note|close) (?:{name})", commands))


def _name_pattern(issue: Issue) -> str:
    return rf"['\"]?{re.escape(issue.name)}(?![\w.-])"


def _concerns(claim: Claim, issue: Issue, *, is_near: bool, is_work: bool, is_implied: bool) -> bool:
    if is_about(issue, claim.quote, is_at_hand=is_near):
        return True
    if not is_topical(claim.quote):
        return is_work or is_implied
    return is_work and not re.search(_ASIDE, claim.quote)


def _reason(context: HookContext, status: Status) -> Message:
    lines = [_item_line(context, item) for item in status.unverified[:_ITEMS_NAMED]]
    if len(status.unverified) > _ITEMS_NAMED:
        lines.append("…")
    items = "".join(f"\n- {line}" for line in lines)
    key = "gate.issue.items" if items else "gate.issue.nothing"
    return say(key, name=status.issue, headline=status.headline, items=items)


def _item_line(context: HookContext, item: StatusItem) -> str:
    command = f"`{clipped(item.command, 60)}`: " if item.command else ""
    return f"{item.id} {command}{clipped(context.text(item.text), 140)}"
