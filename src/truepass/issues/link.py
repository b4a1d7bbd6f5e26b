"""Which issue a check is run for: that gives it a base, and the issue its evidence."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.evidence.entries import CheckData, Entry, PromptData, VerifyData
from truepass.evidence.ledger import LedgerError
from truepass.evidence.prompts import is_whole, turn_start
from truepass.issues.items import covered_items, issue_with
from truepass.issues.records import Issue, day
from truepass.issues.status import Status
from truepass.issues.store import IssueStore, open_issue_store
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.verify.base import Chosen, choose_base, pinned_base
from truepass.verify.records import Base, IssueResult


def issue_result(status: Status, *, reopened: bool = False) -> IssueResult:
    return IssueResult(
        name=str(status.issue),
        state=str(status.state),
        headline=status.headline,
        may_claim_fixed=status.may_claim_fixed,
        unverified=len(status.unverified),
        reopened=reopened,
    )


class IssueLink:
    """For one run. `asked` is an issue's name, None for the one that is open, or False for none.

    `options` are the flags that it takes to run the check again. A recheck has no base: it asks only whether the
    check still holds. A replay takes its `covers` from a record, where one may name an item that is gone.
    """

    def __init__(
        self,
        asked: str | Literal[False] | None,
        covers: Sequence[str] = (),
        options: Sequence[str] = (),
        *,
        is_base_named: bool = False,
        is_replay: bool = False,
        is_recheck: bool = False,
    ) -> None:
        self._asked, self._options, self._is_replay, self.is_recheck = asked, options, is_replay, is_recheck
        self._covers = [covers] if isinstance(covers, str) else list(covers)
        self._is_base_named = is_base_named and not is_recheck
        self._issue: Issue | None = None
        self.warnings: list[Message] = []

    @property
    def overrules_approval(self) -> bool:
        """Whether an approved spec's base is of no use: it lies before a fix that did not last, or none is needed."""
        return self.is_recheck or bool(self._issue and self._issue.recurrences)

    def find_issue(self, project: Project | None) -> None:
        """Before anything runs. Raises InputError for an issue or an item that does not exist."""
        is_named = isinstance(self._asked, str) or bool(self._covers)
        if is_named and (project is None or self._asked is False):
            raise InputError("--issue and --covers need an issue, in a git repository")
        if project is None or self._asked is False:
            return
        try:
            with open_issue_store(project, writes=is_named) as issue_store:
                self._issue = self._named(issue_store) if is_named else self._at_hand(issue_store)
        except LedgerError as error:
            if is_named:
                raise InputError(f"the ledger cannot be used: {error}") from error

    def base_for_command(self, project: Project, asked: str | None) -> Chosen:
        """Raises CannotRun where there is none, and InputError for a revision that does not exist."""
        pinned = self.base(project) if asked is None or self.is_recheck else None
        return pinned or choose_base(project, asked=asked)

    def base(self, project: Project) -> Chosen | None:
        """The files as they were when the issue was opened. Raises CannotRun where a shallow clone lacks them."""
        store, snapshot, issue = project.store, project.snapshot, self._issue
        if self.is_recheck:
            return Chosen(Base(rev=snapshot.tree, reason=say("issues.base.none")), snapshot.tree)
        if not issue:
            return None
        commit, tree = issue.attempt.fact("base"), issue.attempt.fact("tree")
        reason = say("issues.base.opened", name=issue.name, date=day(issue.attempt.at))
        with suppress(GitError):
            changes = store.changes(tree, snapshot.tree) if tree.isalnum() else None
            # With no edit since, the fix came before its record. After a recurrence, that would be the old fix.
            is_edited = any(project.role(file.path) is Role.SOURCE for file in changes or ())
            if changes is not None and (is_edited or issue.recurrences) and is_whole(store, changes):
                is_commit = store.repository.commit(commit) and store.tree_of(commit) == tree
                return Chosen(Base(rev=commit if is_commit else tree, reason=reason), tree)
        pinned = pinned_base(store, commit, say("issues.base.commit", name=issue.name)) if commit else None
        if commit and not pinned:
            self.warnings.append(say("issues.warn.base_gone", name=issue.name, commit=commit[:10]))
        return pinned

    def record(self, project: Project, entry: Entry[CheckData]) -> tuple[IssueResult, ...]:
        """Add the check to the ledger, and write the issue's record anew. Raises LedgerError."""
        data = entry.data._replace(options=self._options)
        if self._is_base_named and isinstance(data, VerifyData) and data.base:
            data = data._replace(options=["--base", data.base.rev, *self._options])
        if issue := self._issue:
            data = data._replace(attempt=issue.attempt.keys[0], covers=self._covers)
        with open_issue_store(project) as issue_store:
            assert issue_store.ledger
            issue_store.ledger.append(entry._replace(data=data, issue=issue.name if issue else None))
            if not issue:
                return ()
            try:
                # A closed issue's record tells how it was closed, and is not touched by each later run.
                if issue.state == "open" or (self._covers and not self._is_replay):
                    with issue_store.changing():
                        issue = issue_store.save(issue.name)
            except InputError as error:
                self.warnings.append(say("issues.warn.not_written", error=str(error)))
            return (issue_result(issue_store.status(issue)),)

    def _named(self, issue_store: IssueStore) -> Issue:
        issue = (
            issue_store.index.get(self._asked)
            if isinstance(self._asked, str)
            else issue_with(issue_store, self._covers[0])
        )
        if issue.by_hand:
            with issue_store.changing():
                issue = issue_store.save(issue.name)
        if self._covers and not self._is_replay:
            self._covers = covered_items(issue_store, issue, self._covers)
        return issue

    def _at_hand(self, issue_store: IssueStore) -> Issue | None:
        index = issue_store.index
        if len(index.at_hand) == 1 and not _is_other_work(issue_store, index.at_hand[0]):
            return index.at_hand[0]
        if names := [issue.name for issue in index.at_hand or index.open if not issue.by_hand]:
            self.warnings.append(say("issues.warn.which", names=", ".join(names[:5]) + ", …" * (len(names) > 5)))
        return None


def _is_other_work(issue_store: IssueStore, issue: Issue) -> bool:
    """Whether an agent is at work on a request that has nothing to do with the issue, and has not noted on it since."""
    if not issue_store.ledger or not (
        prompt := turn_start(issue_store.store, issue_store.ledger, after=issue.noted_at)
    ):
        return False
    from truepass.core.messages.terms import topical_request
    from truepass.issues.resemblance import touches

    prompts = issue_store.ledger.entries(PromptData, session=prompt.session, limit=4)
    request = topical_request([each.data.text for each in prompts if each.at > issue.noted_at])
    return bool(request) and not touches(issue, request)
