"""One call of the hook in one repository: its settings, its ledger and its files, each opened when first needed."""

import os
import sys
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truepass.agents.hook_events import EventKind, HookEvent
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.masking.envfiles import env_files_in, env_files_under
from truepass.core.messages import Message
from truepass.evidence.entries import Data, DataT_co, Entry
from truepass.evidence.ledger import Ledger
from truepass.gate import HookArguments, stopwatch
from truepass.repo import settings
from truepass.repo.comparisons import comparisons
from truepass.repo.git import Repository, find_repository
from truepass.repo.memo import memo
from truepass.repo.snapshot import Snapshot, take_snapshot
from truepass.repo.store import Store

if TYPE_CHECKING:
    from truepass.repo.project import Project

BOOKMARKS = "bookmarks"
"""The folder in `.truepass/local` for what has been read of each transcript."""

_LEDGER_PATIENCE = 3.0


class HookContext:
    """Raises GitError outside a repository, and LedgerError where the ledger cannot be used."""

    def __init__(self, call: HookArguments, event: HookEvent) -> None:
        self.call, self.event = call, event
        self.repository = _repository(Path(event.cwd or ".").absolute())
        self.root = self.repository.root
        add_project(self.root, self._env_files)

    def _env_files(self, root: str) -> list[str]:
        """A search of the whole tree at each command or stop would be too slow, so these use the last one's result."""
        event = self.event
        may_have_changed = event.kind in (EventKind.START, EventKind.PROMPT) or (
            event.tool and ".env" in event.tool.command
        )
        with memo(self.root, "env-files", version="1", most=1) as known:
            if may_have_changed or "paths" not in known:
                known["paths"] = env_files_under(root)
            return [*env_files_in(root), *known["paths"]]

    def close(self) -> None:
        if "ledger" in vars(self):
            self.ledger.close()

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.root, patience=_LEDGER_PATIENCE)

    @cached_property
    def settings(self) -> settings.Settings:
        try:
            found = settings.load(self.root)
        except InputError as error:
            # The file may well ask for `warn`, so a guess must not block.
            found = settings.Settings(mode="warn")
            self.note_fault(str(error))
        return found._replace(mode=self.call.mode or found.mode, lang=self.call.lang or found.lang)

    @cached_property
    def store(self) -> Store:
        return Store(self.repository)

    @cached_property
    def snapshot(self) -> Snapshot:
        return take_snapshot(self.store)

    @property
    def project(self) -> "Project":
        from truepass.repo.project import Project

        return Project(self.store, self.snapshot, self.settings, self.root)

    def comparisons(self) -> AbstractContextManager[dict[str, Any]]:
        return comparisons(self.root, self.settings.tests, self.settings.sources)

    def text(self, message: Message) -> str:
        """In the project's language."""
        return message.text(self.settings.lang)

    @property
    def program(self) -> str:
        """How the agent can call truepass from its shell."""
        if any(os.access(os.path.join(folder, "truepass"), os.X_OK) for folder in os.get_exec_path()):
            return "truepass"
        import shlex

        return shlex.join([sys.executable, "-m", "truepass"])

    def record(self, data: Data, snapshot: Snapshot | None = None) -> None:
        fingerprint, tree = (snapshot.fingerprint, snapshot.tree) if snapshot else (None, None)
        # Reading the settings tells the masker of the secrets in their `env` table.
        _ = self.settings
        entry = Entry(data, fingerprint, tree, self.event.session)
        self.ledger.append(entry._replace(agent=self.call.agent, scope=self.call.scope, subagent=self.event.subagent))

    def recall(self, *kinds: type[DataT_co], limit: int) -> list[Entry[DataT_co]]:
        """This conversation's entries, the newest first."""
        return self.ledger.entries(*kinds, session=self.event.session, limit=limit)

    def note_fault(self, cause: str) -> None:
        """For a fault that the hook can work around."""
        from truepass.gate.faults import record_fault

        record_fault(self.call.agent, self.event.name, self.root, cause)


def _repository(folder: Path) -> Repository:
    repository = _plain_repository(folder) or find_repository(folder)
    # An agent that steps into a submodule is still at work on the project around it.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if project and "modules" in repository.git_dir.parts and Path(project).resolve() in repository.root.parents:
        return find_repository(Path(project))
    return repository


def _plain_repository(folder: Path) -> Repository | None:
    """The usual kind, found without starting git: with a `.git` folder beside its files."""
    if "GIT_CEILING_DIRECTORIES" in os.environ:
        return None
    root = Path(stopwatch.root_around(os.path.realpath(folder)))
    try:
        config = (root / ".git" / "config").read_bytes().lower()
    except OSError:
        return None
    git_dir = (root / ".git").resolve()
    return Repository(root, git_dir, git_dir) if b"bare = false" in config and b"worktree" not in config else None
