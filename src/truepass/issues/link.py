"""Which issue a check is run for. The issue gives the check a base, and the check gives the issue its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.evidence.ledger import LedgerError
from truepass.issues.items import covered_items, issue_with
from truepass.issues.records import Issue, day
from truepass.issues.status import Status
from truepass.issues.store import IssueStore, open_issue_store
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.snapshot import take_snapshot
from truepass.verify.records import IssueResult
from truepass.verify.request import IssueLabel

_MOST_NAMED = 5


class IssueChoice(NamedTuple):
    """The flags `--issue`, `--no-issue` and `--covers`."""

    name: str | Literal[False] | None
    """None stands for the issue at hand, and False for no issue."""
    covers: Sequence[str] = ()
    is_replay: bool = False
    """The covers come from a record, where one may name an item that is gone. They are taken as they stand."""

    @property
    def is_named(self) -> bool:
        return isinstance(self.name, str) or bool(self.covers)


@dataclass(frozen=True)
class IssueLink:
    """The issue that one check counts for, if there is one."""

    issue: Issue | None = None
    covers: Sequence[str] = ()
    rewrites_record: bool = False
    warnings: tuple[Message, ...] = ()

    @property
    def label(self) -> IssueLabel | None:
        if not self.issue:
            return None
        attempt = self.issue.attempt
        return IssueLabel(
            name=self.issue.name,
            attempt=attempt.keys[0],
            covers=self.covers,
            opened_on=day(attempt.at),
            commit=attempt.fact("base"),
            tree=attempt.fact("tree"),
            has_recurred=bool(self.issue.recurrences),
        )

    def update(self, project: Project) -> tuple[tuple[IssueResult, ...], tuple[Message, ...]]:
        """Write the issue's record anew, once the check is in the ledger. Return where it stands, and all warnings."""
        if not self.issue:
            return (), self.warnings
        issue, warnings = self.issue, list(self.warnings)
        try:
            # The files may have been edited while the check ran, and the status is about them as they are now.
            with open_issue_store(project._replace(snapshot=take_snapshot(project.store))) as issue_store:
                try:
                    if self.rewrites_record:
                        with issue_store.changing():
                            issue = issue_store.save(issue.name)
                except InputError as error:
                    warnings.append(say("issues.warn.not_written", error=error))
                return (issue_result(issue_store.status(issue)),), tuple(warnings)
        except (LedgerError, GitError, OSError) as error:
            return (), (*warnings, say("issues.warn.not_written", error=error))


def link_to_issue(project: Project, choice: IssueChoice) -> IssueLink:
    """Find the issue before anything runs. Raises InputError for an issue or an item that does not exist."""
    if choice.name is False:
        require_no_issue(choice)
        return IssueLink()
    try:
        with open_issue_store(project, writes=choice.is_named) as issue_store:
            return _link_to_named(issue_store, choice) if choice.is_named else _link_to_issue_at_hand(issue_store)
    except LedgerError as error:
        if choice.is_named:
            raise InputError(say("errors.ledger.unusable", error=error)) from error
        return IssueLink()


def require_no_issue(choice: IssueChoice) -> None:
    """For a check that can count for no issue. Raises InputError if it was asked to."""
    if choice.is_named:
        raise InputError(say("issue_errors.needs_issue"))


def issue_result(status: Status, *, reopened: bool = False) -> IssueResult:
    return IssueResult(
        name=str(status.issue),
        state=str(status.state),
        headline=status.headline,
        may_claim_fixed=status.may_claim_fixed,
        unverified=len(status.unverified),
        reopened=reopened,
    )


def _link_to_named(issue_store: IssueStore, choice: IssueChoice) -> IssueLink:
    covers = [choice.covers] if isinstance(choice.covers, str) else list(choice.covers)
    issue = issue_store.index.get(choice.name) if isinstance(choice.name, str) else issue_with(issue_store, covers[0])
    if issue.by_hand:
        # A record that was kept by hand is taken over by its first check.
        with issue_store.changing():
            issue = issue_store.save(issue.name)
    covers_anew = bool(covers) and not choice.is_replay
    if covers_anew:
        covers = covered_items(issue_store, issue, covers)
    # A closed issue's record tells how it was closed, and is not touched by each later run.
    return IssueLink(issue, covers, rewrites_record=issue.is_open or covers_anew)


def _link_to_issue_at_hand(issue_store: IssueStore) -> IssueLink:
    index = issue_store.index
    if issue := issue_store.issue_at_hand():
        return IssueLink(issue, rewrites_record=True)
    names = [issue.name for issue in index.at_hand or index.open if not issue.by_hand]
    if not names:
        return IssueLink()
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = ["…"]
    return IssueLink(warnings=(say("issues.warn.which", names=", ".join(names)),))
