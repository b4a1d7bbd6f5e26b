"""The user's repository as it stands: its files, its settings, and where in it they are."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.messages import say
from truepass.repo import settings
from truepass.repo.comparisons import comparisons
from truepass.repo.git import GitError, find_repository
from truepass.repo.snapshot import Snapshot, take_snapshot
from truepass.repo.store import Store

if TYPE_CHECKING:
    from truepass.repo.roles import Role
    from truepass.repo.staleness import TextEdit


class NoRepository(GitError):
    """The folder is in no git repository."""


class Project(NamedTuple):
    """A repository with its settings, a snapshot of its current files, and the folder that the user works in."""

    store: Store
    snapshot: Snapshot
    settings: settings.Settings
    cwd: Path
    accepted_tests: frozenset[str] | None = None
    """The keys of accepted changes to tests, where the approvals among these files must not count."""
    is_unattended: bool = False
    """Nobody asked for the run, and an agent works on beside it. So it is isolated, cheap, and keeps no copies."""

    @property
    def root(self) -> Path:
        return self.store.repository.root

    @property
    def folder(self) -> str:
        """The user's folder, relative to the root: `.` or `apps/web`."""
        return self.cwd.relative_to(self.root).as_posix()

    def role(self, path: str) -> "Role":
        """Return what the file at this path from the root is for, by its name and the user's settings."""
        return self.settings.role(path)

    def changes_behavior(self, edit: "TextEdit") -> bool:
        """Whether a run could notice this edit, and so whether it expires what was seen before it."""
        # Imported here, because most of the hook's events compare no edits.
        from truepass.repo.staleness import EditEffect, effect_of

        return effect_of(edit, tests=self.settings.tests, sources=self.settings.sources) is EditEffect.BEHAVIOR

    def comparisons(self) -> AbstractContextManager[dict[str, Any]]:
        """Open the memo of the comparisons between trees that were made under these settings."""
        return comparisons(self.root, self.settings.tests, self.settings.sources)


def existing_folder(cwd: str | os.PathLike[str]) -> Path:
    """Return the folder as a Path. Raises InputError if it does not exist."""
    if not os.path.isdir(cwd):
        raise InputError(say("errors.file.no_folder", folder=cwd))
    return Path(cwd)


@contextmanager
def open_project(cwd: Path) -> Iterator[Project]:
    """Find the repository around a folder, read its settings and take a snapshot.

    Raises NoRepository, another GitError, or InputError for bad settings.
    """
    cwd = cwd.resolve()
    try:
        repository = find_repository(cwd)
    except GitError as error:
        if "not a git repository" in str(error):
            raise NoRepository(say("verify.cannot.no_repository").text()) from error
        raise
    add_project(repository.root)
    configured = settings.load(repository.root)
    with ExitStack() as stack:
        try:
            store = Store(repository)
            snapshot = take_snapshot(store)
        except (OSError, GitError):
            # A read-only checkout or a full disk: the new objects live only as long as this run.
            from truepass.system.scratch import scratch_folder

            store = Store(repository, stack.enter_context(scratch_folder(repository.root)) / "objects")
            snapshot = take_snapshot(store)
        yield Project(store, snapshot, configured, cwd)
