"""Choosing the base: the code before the change, on which a check must fail."""

import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from truepass.core.messages import Message, say
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.evidence.prompts import TurnBase, is_whole, turn_base
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.verify.change import BaseSource, Change, change_since, change_since_commit, no_change
from truepass.verify.git_history import fork_point, has_uncommitted_work, too_shallow
from truepass.verify.overlay.scripts import is_code
from truepass.verify.records import Base, CannotRun, NothingChanged
from truepass.verify.request import IssueLabel, VerifyRequest

if TYPE_CHECKING:
    from truepass.specs.loading import LoadedSpec


def find_change(project: Project, request: VerifyRequest, spec: "LoadedSpec | None", warnings: list[Message]) -> Change:
    """Return the change since the first source below that has a base. `spec` is None for a bare command.

    A base that is gone from history adds to `warnings`. Raises CannotRun where no source has a base, and InputError for
    a revision that does not exist.
    """
    if request.is_recheck:
        return no_change(project)
    if request.base is not None:
        return _since_asked(project, request.base)
    return (
        _since_approval(project, spec, request.issue, warnings)
        or _since_issue(project, request.issue, warnings)
        or _since_prompt(project, spec)
        or _from_git_history(project, spec)
    )


def _since_asked(project: Project, name: str) -> Change:
    repository = project.store.repository
    if repository.is_shallow and not repository.commit(name):
        raise too_shallow()
    commit = repository.named_base(name)
    return change_since_commit(project, commit, BaseSource.ASKED, say("verify.base.asked", name=name))


def _since_approval(
    project: Project, spec: "LoadedSpec | None", issue: IssueLabel | None, warnings: list[Message]
) -> Change | None:
    if not (spec and spec.approval and spec.approval.base):
        return None
    # After a recurrence the approved base lies before a fix that did not last, and failing there shows nothing new.
    if issue and issue.has_recurred:
        return None
    commit = spec.approval.base
    change = _since_pinned_commit(project, commit, BaseSource.APPROVAL, say("scenes.base.approved"))
    if not change:
        warnings.append(say("scenes.warn.base_gone", spec=spec.shown, commit=commit[:10]))
    return change


def _since_issue(project: Project, issue: IssueLabel | None, warnings: list[Message]) -> Change | None:
    if not issue:
        return None
    change = _since_issue_snapshot(project, issue)
    if change or not issue.commit:
        return change
    change = _since_pinned_commit(project, issue.commit, BaseSource.ISSUE, say("issues.base.commit", name=issue.name))
    if not change:
        warnings.append(say("issues.warn.base_gone", name=issue.name, commit=issue.commit[:10]))
    return change


def _since_issue_snapshot(project: Project, issue: IssueLabel) -> Change | None:
    """The snapshot is a better base than the issue's commit, since it holds the uncommitted work of that day.

    It is of no use if no code has changed since, and it is gone in another clone or after two weeks.
    """
    store = project.store
    # The id comes from a committed record, and must not reach git as an option.
    if not issue.tree.isalnum():
        return None
    with suppress(GitError):
        files = store.changes(issue.tree, project.snapshot.tree)
        # With no edit since, the fix came before its record, and the commit is the base. After a recurrence, though,
        # the commit may lie before the old fix.
        is_edited = any(project.role(file.path) is Role.SOURCE for file in files)
        if (is_edited or issue.has_recurred) and is_whole(store, files):
            is_commit = store.repository.commit(issue.commit) and store.tree_of(issue.commit) == issue.tree
            reason = say("issues.base.opened", name=issue.name, date=issue.opened_on)
            base = Base(rev=issue.commit if is_commit else issue.tree, reason=reason)
            return Change(project, base, BaseSource.ISSUE, issue.tree, tuple(files))
    return None


def _since_pinned_commit(project: Project, commit: str, source: BaseSource, reason: Message) -> Change | None:
    """Return None where history was rewritten and the commit is gone. Raises CannotRun if a shallow clone lacks it."""
    repository = project.store.repository
    if found := repository.commit(commit):
        return change_since_commit(project, found, source, reason)
    if repository.is_shallow:
        raise too_shallow()
    return None


def _since_prompt(project: Project, spec: "LoadedSpec | None") -> Change | None:
    """While the gate is installed, the base is the files as the agent found them."""
    store = project.store
    turn = turn_base(store, project.snapshot, project.settings)
    if not turn:
        return None
    head = store.repository.commit("HEAD")
    # Work on a spec spans prompts. The latest prompt's files already hold a part of it, so the first base stays.
    if spec and (earlier := _since_earlier_run(project, spec, head)):
        return earlier
    return change_since_turn(project, turn, head)


def change_since_turn(project: Project, turn: TurnBase, head: str | None) -> Change:
    store = project.store
    rev = head if head and store.tree_of(head) == turn.tree else turn.tree
    reason = say("verify.base.snapshot", time=time.strftime("%Y-%m-%d %H:%M", time.localtime(turn.at)))
    return change_since(project, Base(rev=rev, reason=reason), BaseSource.PROMPT, turn.tree)


def _since_earlier_run(project: Project, spec: "LoadedSpec", head: str | None) -> Change | None:
    from truepass.specs.active import last_runs

    if not has_ledger(project.root):
        return None
    with suppress(LedgerError, GitError), Ledger(project.root) as ledger:
        # The runs come newest first.
        bases = [run.base for run in last_runs(ledger) if run.name == spec.name and run.head == head and run.base]
        if bases:
            return change_since_commit(project, bases[-1], BaseSource.EARLIER_RUN, say("scenes.base.earlier"))
    return None


def _from_git_history(project: Project, spec: "LoadedSpec | None") -> Change:
    head = project.store.repository.commit("HEAD")
    if head is None:
        raise CannotRun(say("verify.cannot.no_commit"), say("verify.do.commit_first"))
    if has_uncommitted_work(project, head):
        return _since_head(project, head)
    if not spec:
        return _of_committed_work(project, head)
    # Untracked code alone is a stray to a command. To a spec it is the work, if the spec names it or nothing else is.
    new_code = [path for path in project.snapshot.untracked if project.role(path) is Role.SOURCE and is_code(path)]
    try:
        change = _of_committed_work(project, head)
    except CannotRun:
        if not new_code:
            raise
        return _since_head(project, head)
    if change.source is BaseSource.PREVIOUS_COMMIT and _names_any(spec.pin.text, new_code):
        return _since_head(project, head)
    return change


def _since_head(project: Project, head: str) -> Change:
    return change_since_commit(project, head, BaseSource.HEAD, say("verify.base.uncommitted"))


def _of_committed_work(project: Project, head: str) -> Change:
    """Return the branch's commits, or on the default branch the last commit."""
    repository = project.store.repository
    if fork := fork_point(repository, head):
        reason = say("verify.base.merge_base", branch=fork.branch)
        return change_since_commit(project, fork.commit, BaseSource.FORK_POINT, reason)
    if previous := repository.commit("HEAD^"):
        return change_since_commit(project, previous, BaseSource.PREVIOUS_COMMIT, say("verify.base.previous"))
    if repository.is_shallow:
        raise too_shallow()
    raise NothingChanged(say("verify.cannot.first_commit"), say("verify.do.name_base"))


def _names_any(text: str, paths: list[str]) -> bool:
    """Whether the text has a word that is the name of one of these files, or of a folder above one."""
    words = set(re.findall(r"[\w-]+", text))
    return any(words.intersection(os.path.splitext(path)[0].split("/")) for path in paths)
