"""Asking git where the current work began, for a base that nothing else names."""

import os
import re
from typing import NamedTuple

from truepass.core.messages import say
from truepass.repo.git import Repository
from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.verify.records import CannotRun

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_MIGRATION = r"(?i)(^|/)(migrations?|migrate|alembic/versions)/(.+/)?[^/]+\.(sql|py|rb|[jt]s|go|php|exs|cs)$"
_MOST_TESTS_READ = 50


class ForkPoint(NamedTuple):
    commit: str
    branch: str


def too_shallow() -> CannotRun:
    return CannotRun(say("verify.cannot.shallow"), say("verify.do.unshallow"))


def has_uncommitted_work(project: Project, head: str) -> bool:
    """Whether a tracked file is edited, or the untracked files are work and no strays.

    They are work if one is a migration, or if a new test names a new source file.
    """
    store, snapshot = project.store, project.snapshot
    if snapshot.edited:
        differing = {change.path for change in store.changes(store.tree_of(head), snapshot.tree)}
        if differing.difference(snapshot.untracked):
            return True
    sources = [path for path in snapshot.untracked if project.role(path) is Role.SOURCE]
    if not sources:
        return False
    return any(re.search(_MIGRATION, path) for path in sources) or _is_named_by_a_new_test(project, sources)


def _is_named_by_a_new_test(project: Project, sources: list[str]) -> bool:
    store, snapshot = project.store, project.snapshot
    tests = [path for path in snapshot.untracked if project.role(path) is Role.TEST][:_MOST_TESTS_READ]
    if not tests:
        return False
    stems = {os.path.basename(path).partition(".")[0] for path in sources}
    blobs = store.files(snapshot.tree, *tests).values()
    return any(stems.intersection(re.findall(r"[\w-]+", store.text(blob))) for blob in blobs)


def fork_point(repository: Repository, head: str) -> ForkPoint | None:
    """Return where HEAD left the default branch: the local or the remote one, whichever it left later.

    Raises CannotRun where a shallow clone does not reach back that far.
    """
    refs = _default_branches(repository)
    latest: ForkPoint | None = None
    for ref in refs:
        commit = repository.ask("merge-base", head, ref)
        if commit is None and latest is None and ref == refs[-1] and repository.is_shallow:
            raise too_shallow()
        if not commit or commit == head:
            continue
        is_ancestor_of_latest = latest is not None and repository.ask("merge-base", latest.commit, commit) == commit
        if not is_ancestor_of_latest:
            latest = ForkPoint(commit, branch=ref.split("/", 2)[2])
    return latest


def _default_branches(repository: Repository) -> list[str]:
    """Return the local and remote refs of the first likely name that exists, such as `refs/heads/main`."""
    named = repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    names = list(_USUAL_DEFAULT_BRANCHES)
    if named:
        names.insert(0, named.removeprefix("refs/remotes/origin/"))
    if configured := repository.ask("config", "init.defaultBranch"):
        names.append(configured)
    places = ("refs/heads/", "refs/remotes/origin/", "refs/remotes/upstream/")
    patterns = [place + name for name in names for place in places]
    existing = set((repository.ask("for-each-ref", "--format=%(refname)", *patterns) or "").splitlines())
    for name in names:
        if branches := [place + name for place in places if place + name in existing]:
            return branches
    return []
