"""The base of a spec, whose work may span many prompts and commits."""

import os
import re
from contextlib import suppress

from truepass.core.messages import Message, say
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.issues.link import IssueLink
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.specs.active import last_runs
from truepass.specs.loading import LoadedSpec
from truepass.verify.base import Chosen, at_commit, choose_base, pinned_base
from truepass.verify.overlay.scripts import is_code
from truepass.verify.records import Base, CannotRun


def base_of(
    loaded: LoadedSpec, project: Project, asked: str | None, link: IssueLink, warnings: list[Message]
) -> Chosen:
    """Raises CannotRun where there is none, and InputError for a revision that does not exist."""
    store, head = project.store, project.store.repository.commit("HEAD")
    if asked is None and not link.overrules_approval and loaded.approval and (commit := loaded.approval.base):
        if pinned := pinned_base(store, commit, say("scenes.base.approved")):
            return pinned
        warnings.append(say("scenes.warn.base_gone", spec=loaded.shown, commit=commit[:10]))
    if asked is None and (pinned := link.base(project)):
        return pinned
    new_code = [path for path in project.snapshot.untracked if project.role(path) is Role.SOURCE and is_code(path)]
    try:
        usual = choose_base(project, asked=asked)
    except CannotRun:
        if asked is None and head and new_code:
            return at_commit(store, head, say("verify.base.uncommitted"))
        raise
    named = set(re.findall(r"[\w-]+", loaded.pin.text))
    is_named = any(named.intersection(os.path.splitext(path)[0].split("/")) for path in new_code)
    if usual.base.reason.key == "verify.base.previous" and head and is_named:
        return at_commit(store, head, say("verify.base.uncommitted"))
    return (is_snapshot(usual.base) and _earlier(loaded, project, head)) or usual


def is_snapshot(base: Base) -> bool:
    return base.reason.key == "verify.base.snapshot"


def _earlier(loaded: LoadedSpec, project: Project, head: str | None) -> Chosen | None:
    """The latest prompt's files already hold what earlier prompts did for this spec, so its first base stays."""
    if not has_ledger(project.root):
        return None
    with suppress(LedgerError, GitError), Ledger(project.root) as ledger:
        runs = [run for run in last_runs(ledger) if run.name == loaded.name and run.head == head and run.base]
        if runs and (rev := runs[-1].base):
            return Chosen(Base(rev=rev, reason=say("scenes.base.earlier")), project.store.tree_of(rev))
    return None
