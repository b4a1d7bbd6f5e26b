"""The base of a spec, whose work may span many prompts and commits."""

import os
import re
from contextlib import suppress

from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.language import Message, say
from truepass.roles import Role
from truepass.specs.standing import last_runs
from truepass.verify.base import Chosen, at_commit, choose_base, pinned_base
from truepass.verify.filing import Filing
from truepass.verify.records import Base, CannotRun
from truepass.verify.scenes.loading import Loaded
from truepass.verify.scripts import is_code
from truepass.workspace import Workspace
from truepass.worktree.git import GitError


def base_of(loaded: Loaded, workspace: Workspace, asked: str | None, filing: Filing, warnings: list[Message]) -> Chosen:
    """Raises CannotRun where there is none, and InputError for a revision that does not exist."""
    store, head = workspace.store, workspace.store.repository.commit("HEAD")
    if asked is None and not filing.overrules_approval and loaded.approval and (commit := loaded.approval.base):
        if pinned := pinned_base(store, commit, say("scenes.base.approved")):
            return pinned
        warnings.append(say("scenes.warn.base_gone", spec=loaded.shown, commit=commit[:10]))
    if asked is None and (pinned := filing.base(workspace)):
        return pinned
    new_code = [path for path in workspace.snapshot.untracked if workspace.role(path) is Role.SOURCE and is_code(path)]
    try:
        usual = choose_base(workspace, asked=asked)
    except CannotRun:
        if asked is None and head and new_code:
            return at_commit(store, head, say("verify.base.uncommitted"))
        raise
    named = set(re.findall(r"[\w-]+", loaded.pin.text))
    is_named = any(named.intersection(os.path.splitext(path)[0].split("/")) for path in new_code)
    if usual.base.reason.key == "verify.base.previous" and head and is_named:
        return at_commit(store, head, say("verify.base.uncommitted"))
    return (is_snapshot(usual.base) and _earlier(loaded, workspace, head)) or usual


def is_snapshot(base: Base) -> bool:
    return base.reason.key == "verify.base.snapshot"


def _earlier(loaded: Loaded, workspace: Workspace, head: str | None) -> Chosen | None:
    """The latest prompt's files already hold what earlier prompts did for this spec, so its first base stays."""
    if not has_ledger(workspace.root):
        return None
    with suppress(LedgerError, GitError), Ledger(workspace.root) as ledger:
        runs = [run for run in last_runs(ledger) if run.name == loaded.name and run.head == head and run.base]
        if runs and (rev := runs[-1].base):
            return Chosen(Base(rev=rev, reason=say("scenes.base.earlier")), workspace.store.tree_of(rev))
    return None
