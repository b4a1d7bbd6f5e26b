"""Finding the item that `--covers` or `--withdraw` names."""

from collections.abc import Sequence

from truepass.core.errors import InputError
from truepass.core.messages import clipped, say
from truepass.evidence.assessment import Lack, can_be_covered
from truepass.evidence.checks import CheckState
from truepass.issues.names import folded
from truepass.issues.records import Issue, NoteKind
from truepass.issues.status import ItemKind, StatusItem
from truepass.issues.store import IssueStore

_MOST_LISTED = 10
_NEVER_COVERED = (ItemKind.SPEC, ItemKind.UNPROVEN, *Lack)


def item_named(issue_store: IssueStore, issue: Issue, words: str) -> StatusItem:
    """Return the open item with this id or this whole text. Raises InputError."""
    status = issue_store.status(issue)
    items = (*status.unverified, *status.cannot_verify, *status.risks)
    for item in items:
        if folded(words) in (item.id.casefold(), folded(_text(item))):
            return item
    listed = "; ".join(f"{item.id} ({clipped(_text(item), 50)})" for item in items[:_MOST_LISTED])
    problem = say("issue_errors.no_item", name=issue.name, words=words)
    raise InputError(say("issue_errors.with_items", problem=problem, listed=listed) if listed else problem)


def issue_with(issue_store: IssueStore, words: str) -> Issue:
    """Return the issue that an item belongs to, where none was named. Raises InputError."""
    index = issue_store.index
    with_item = [issue for issue in index.issues if _noted_id(issue, words)]
    found = [issue for issue in with_item if issue.is_open] or with_item or index.at_hand or index.open
    if len(found) != 1:
        raise InputError(say("issue_errors.which_for_item", words=words))
    return found[0]


def covered_items(issue_store: IssueStore, issue: Issue, given: Sequence[str]) -> list[str]:
    """Return the ids of the items that `--covers` names. Raises InputError for one that no check can clear."""
    checks = {check.id: check for check in issue_store.checks(issue)}
    covered = {item for check in checks.values() for item in check.last.saved_command.covers}
    ids = []
    for words in given:
        if known := _noted_id(issue, words) or next((item for item in covered if folded(item) == folded(words)), ""):
            ids.append(known)
            continue
        item = item_named(issue_store, issue, words)
        check = checks.get(item.id)
        if item.kind in _NEVER_COVERED or (check and not can_be_covered(check, issue.attempt.requirements)):
            fails = say("issue_errors.must_pass_itself") if check and check.state is CheckState.FAILING else item.text
            raise InputError(say("issue_errors.not_coverable", id=item.id, why=fails))
        ids.append(item.id)
    return list(dict.fromkeys(ids))


def _noted_id(issue: Issue, words: str) -> str:
    events = issue.attempt.of(NoteKind.UNVERIFIED, NoteKind.NEXT, NoteKind.LATER, NoteKind.RISK)
    return next((event.id for event in events if folded(words) in (event.id.casefold(), folded(event.text))), "")


def _text(item: StatusItem) -> str:
    return item.command if item.command and item.id.startswith("C") else item.text.text()
