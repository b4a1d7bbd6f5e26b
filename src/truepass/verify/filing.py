"""Which issue a check is run for: that gives it a base, and the issue its evidence."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from truepass.baseline import is_whole, turn_start
from truepass.errors import InputError
from truepass.evidence.entries import CheckData, Entry, PromptData, VerifyData
from truepass.evidence.ledger import LedgerError
from truepass.issues.items import covered_items, issue_with
from truepass.issues.keeper import Keeper, keeper_of
from truepass.issues.records import Issue, day
from truepass.issues.status import Status
from truepass.language import Message, say
from truepass.roles import Role
from truepass.verify.base import Chosen, choose_base, pinned_base
from truepass.verify.records import Base, IssueResult
from truepass.workspace import Workspace
from truepass.worktree.git import GitError


def issue_result(status: Status, *, reopened: bool = False) -> IssueResult:
    return IssueResult(
        name=str(status.issue),
        state=str(status.state),
        headline=status.headline,
        may_claim_fixed=status.may_claim_fixed,
        unverified=len(status.unverified),
        reopened=reopened,
    )


class Filing:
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

    def find_issue(self, workspace: Workspace | None) -> None:
        """Before anything runs. Raises InputError for an issue or an item that does not exist."""
        is_named = isinstance(self._asked, str) or bool(self._covers)
        if is_named and (workspace is None or self._asked is False):
            raise InputError("--issue and --covers need an issue, in a git repository")
        if workspace is None or self._asked is False:
            return
        try:
            with keeper_of(workspace, writes=is_named) as keeper:
                self._issue = self._named(keeper) if is_named else self._at_hand(keeper)
        except LedgerError as error:
            if is_named:
                raise InputError(f"the ledger cannot be used: {error}") from error

    def base_for_command(self, workspace: Workspace, asked: str | None) -> Chosen:
        """Raises CannotRun where there is none, and InputError for a revision that does not exist."""
        pinned = self.base(workspace) if asked is None or self.is_recheck else None
        return pinned or choose_base(workspace, asked=asked)

    def base(self, workspace: Workspace) -> Chosen | None:
        """The files as they were when the issue was opened. Raises CannotRun where a shallow clone lacks them."""
        store, snapshot, issue = workspace.store, workspace.snapshot, self._issue
        if self.is_recheck:
            return Chosen(Base(rev=snapshot.tree, reason=say("issues.base.none")), snapshot.tree)
        if not issue:
            return None
        commit, tree = issue.attempt.fact("base"), issue.attempt.fact("tree")
        reason = say("issues.base.opened", name=issue.name, date=day(issue.attempt.at))
        with suppress(GitError):
            changes = store.changes(tree, snapshot.tree) if tree.isalnum() else None
            # With no edit since, the fix came before its record. After a recurrence, that would be the old fix.
            is_edited = any(workspace.role(file.path) is Role.SOURCE for file in changes or ())
            if changes is not None and (is_edited or issue.recurrences) and is_whole(store, changes):
                is_commit = store.repository.commit(commit) and store.tree_of(commit) == tree
                return Chosen(Base(rev=commit if is_commit else tree, reason=reason), tree)
        pinned = pinned_base(store, commit, say("issues.base.commit", name=issue.name)) if commit else None
        if commit and not pinned:
            self.warnings.append(say("issues.warn.base_gone", name=issue.name, commit=commit[:10]))
        return pinned

    def record(self, workspace: Workspace, entry: Entry[CheckData]) -> tuple[IssueResult, ...]:
        """Add the check to the ledger, and write the issue's record anew. Raises LedgerError."""
        data = entry.data._replace(options=self._options)
        if self._is_base_named and isinstance(data, VerifyData) and data.base:
            data = data._replace(options=["--base", data.base["rev"], *self._options])
        if issue := self._issue:
            data = data._replace(attempt=issue.attempt.keys[0], covers=self._covers)
        with keeper_of(workspace) as keeper:
            assert keeper.ledger
            keeper.ledger.append(entry._replace(data=data, issue=issue.name if issue else None))
            if not issue:
                return ()
            try:
                # A closed issue's record tells how it was closed, and is not touched by each later run.
                if issue.state == "open" or (self._covers and not self._is_replay):
                    with keeper.changing():
                        issue = keeper.save(issue.name)
            except InputError as error:
                self.warnings.append(say("issues.warn.not_written", error=str(error)))
            return (issue_result(keeper.status(issue)),)

    def _named(self, keeper: Keeper) -> Issue:
        issue = keeper.book.get(self._asked) if isinstance(self._asked, str) else issue_with(keeper, self._covers[0])
        if issue.by_hand:
            with keeper.changing():
                issue = keeper.save(issue.name)
        if self._covers and not self._is_replay:
            self._covers = covered_items(keeper, issue, self._covers)
        return issue

    def _at_hand(self, keeper: Keeper) -> Issue | None:
        book = keeper.book
        if len(book.at_hand) == 1 and not _is_other_work(keeper, book.at_hand[0]):
            return book.at_hand[0]
        if names := [issue.name for issue in book.at_hand or book.open if not issue.by_hand]:
            self.warnings.append(say("issues.warn.which", names=", ".join(names[:5]) + ", …" * (len(names) > 5)))
        return None


def _is_other_work(keeper: Keeper, issue: Issue) -> bool:
    """Whether an agent is at work on a request that has nothing to do with the issue, and has not noted on it since."""
    if not keeper.ledger or not (prompt := turn_start(keeper.store, keeper.ledger, after=issue.noted_at)):
        return False
    from truepass.issues.resemblance import touches
    from truepass.language.terms import topical_request

    prompts = keeper.ledger.entries(PromptData, session=prompt.session, limit=4)
    request = topical_request([each.data.text for each in prompts if each.at > issue.noted_at])
    return bool(request) and not touches(issue, request)
