"""Choosing the code before the change."""

import os
import re
import time
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.evidence.prompts import turn_base
from truepass.repo.git import Repository
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.repo.store import Store
from truepass.verify.records import Base, CannotRun

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_MIGRATION = r"(?i)(^|/)(migrations?|migrate|alembic/versions)/(.+/)?[^/]+\.(sql|py|rb|[jt]s|go|php|exs|cs)$"


class Chosen(NamedTuple):
    base: Base
    tree: str


def choose_base(project: Project, *, asked: str | None = None) -> Chosen:
    """Raises CannotRun where there is no base, and InputError for a revision that does not exist."""
    store, repository = project.store, project.store.repository
    if asked is not None:
        return at_commit(store, _named_commit(repository, asked), say("verify.base.asked", name=asked))
    head = repository.commit("HEAD")
    if turn := turn_base(store, project.snapshot, project.settings):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn.at))
        rev = head if head and store.tree_of(head) == turn.tree else turn.tree
        return Chosen(Base(rev=rev, reason=say("verify.base.snapshot", time=when)), turn.tree)
    if head is None:
        raise CannotRun(say("verify.cannot.no_commit"), say("verify.do.commit_first"))
    if _has_uncommitted_work(project, head):
        return at_commit(store, head, say("verify.base.uncommitted"))
    if fork := _fork_point(repository, head):
        return at_commit(store, fork[0], say("verify.base.merge_base", branch=fork[1]))
    if previous := repository.commit("HEAD^"):
        return at_commit(store, previous, say("verify.base.previous"))
    if repository.is_shallow:
        raise _shallow()
    raise CannotRun(say("verify.cannot.first_commit"), say("verify.do.name_base"))


def at_commit(store: Store, commit: str, reason: Message) -> Chosen:
    return Chosen(Base(rev=commit, reason=reason), store.tree_of(commit))


def pinned_base(store: Store, commit: str, reason: Message) -> Chosen | None:
    """None where history was rewritten and the commit is gone. Raises CannotRun where a shallow clone lacks it."""
    if found := store.repository.commit(commit):
        return at_commit(store, found, reason)
    if store.repository.is_shallow:
        raise _shallow()
    return None


def _named_commit(repository: Repository, name: str) -> str:
    if repository.is_shallow and not repository.commit(name):
        raise _shallow()
    return repository.named_base(name)


def _shallow() -> CannotRun:
    return CannotRun(say("verify.cannot.shallow"), say("verify.do.unshallow"))


def _has_uncommitted_work(project: Project, head: str) -> bool:
    """An untracked file alone is a stray. A migration is work, and so is new code with a new test that names it."""
    store, snapshot = project.store, project.snapshot
    if snapshot.edited:
        differing = {change.path for change in store.changes(store.tree_of(head), snapshot.tree)}
        if differing.difference(snapshot.untracked):
            return True
    roles = {path: project.role(path) for path in snapshot.untracked}
    if any(re.search(_MIGRATION, path) for path, role in roles.items() if role is Role.SOURCE):
        return True
    stems = {os.path.basename(path).partition(".")[0] for path, role in roles.items() if role is Role.SOURCE}
    tests = [path for path, role in roles.items() if role is Role.TEST][:50]
    if not stems or not tests:
        return False
    blobs = store.files(snapshot.tree, *tests).values()
    return any(stems.intersection(re.findall(r"[\w-]+", store.text(blob))) for blob in blobs)


def _fork_point(repository: Repository, head: str) -> tuple[str, str] | None:
    """Where HEAD left the default branch, by the local or the remote one, whichever it left later."""
    branches = _default_branches(repository)
    found: tuple[str, str] | None = None
    for branch in branches:
        fork = repository.ask("merge-base", head, branch)
        if fork is None and repository.is_shallow and found is None and branch == branches[-1]:
            raise _shallow()
        if fork and fork != head and (found is None or repository.ask("merge-base", found[0], fork) != fork):
            found = (fork, branch.split("/", 2)[2])
    return found


def _default_branches(repository: Repository) -> list[str]:
    named = repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    names = [*([named.removeprefix("refs/remotes/origin/")] if named else []), *_USUAL_DEFAULT_BRANCHES]
    if configured := repository.ask("config", "init.defaultBranch"):
        names.append(configured)
    places = ("refs/heads/", "refs/remotes/origin/", "refs/remotes/upstream/")
    patterns = [place + name for name in names for place in places]
    existing = set((repository.ask("for-each-ref", "--format=%(refname)", *patterns) or "").splitlines())
    for name in names:
        if branches := [place + name for place in places if place + name in existing]:
            return branches
    return []
