"""One call of the hook in one repository: its settings, its ledger and its files, each opened when first needed."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from truepass.agents.hook_events import EventKind, HookEvent
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.masking.envfiles import env_files_in, env_files_under
from truepass.core.messages import Message, message_of
from truepass.evidence.entries import Data, DataT_co, Entry, IssueData
from truepass.evidence.ledger import Ledger
from truepass.gate.hook import HookArguments
from truepass.repo import settings
from truepass.repo.git import Repository, find_plain_repository, find_repository
from truepass.repo.memo import memo

if TYPE_CHECKING:
    from truepass.issues.index import IssueIndex
    from truepass.repo.project import Project
    from truepass.repo.snapshot import Snapshot

TRANSCRIPT_CACHES = "bookmarks"
"""The folder in `.truepass/local` that keeps what has been read of each transcript."""

_LEDGER_LOCK_SECONDS = 3.0


class HookContext:
    """What every handler of an event works with.

    Raises GitError outside a repository, and LedgerError where the ledger cannot be used.
    """

    def __init__(self, call: HookArguments, event: HookEvent) -> None:
        self.call, self.event = call, event
        self.repository = _repository(Path(event.cwd or ".").absolute())
        self.root = self.repository.root
        add_project(self.root, self._env_files)

    def close(self) -> None:
        if "ledger" in vars(self):
            self.ledger.close()

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.root, patience=_LEDGER_LOCK_SECONDS)

    @cached_property
    def settings(self) -> settings.Settings:
        """The project's settings, with the hook's `--mode` and `--lang` applied."""
        try:
            found = settings.load(self.root)
        except InputError as error:
            # The file may well ask for `warn`, so a guess must not block.
            found = settings.Settings(mode="warn", lang=settings.stated_language(str(self.root)))
            self.note_fault(message_of(error))
        mode = (self.call.mode or found.mode) if self.event.can_block else "warn"
        return found._replace(mode=mode, lang=self.call.lang or found.lang)

    @cached_property
    def project(self) -> "Project":
        """The project with a snapshot of its files. That takes a run of git, which many events can do without."""
        from truepass.repo.project import Project
        from truepass.repo.snapshot import take_snapshot
        from truepass.repo.store import Store

        store = Store(self.repository)
        return Project(store, take_snapshot(store), self.settings, self.root)

    @property
    def program(self) -> str:
        """The command by which the agent can call truepass from its shell."""
        if any(os.access(os.path.join(folder, "truepass"), os.X_OK) for folder in os.get_exec_path()):
            return "truepass"
        import shlex

        return shlex.join([sys.executable, "-m", "truepass"])

    def text(self, message: Message) -> str:
        """Return the message in the project's language."""
        return message.text(self.settings.lang)

    def record(self, data: Data, snapshot: "Snapshot | None" = None) -> None:
        """Add an entry for this conversation to the ledger. `snapshot` says which files it is about."""
        fingerprint, tree = (snapshot.fingerprint, snapshot.tree) if snapshot else (None, None)
        # Reading the settings tells the masker of the secrets in their `env` table.
        _ = self.settings
        entry = Entry(data, fingerprint, tree, self.event.session)
        self.ledger.append(entry._replace(agent=self.call.agent, scope=self.call.scope, subagent=self.event.subagent))

    def recall(self, *kinds: type[DataT_co], limit: int) -> list[Entry[DataT_co]]:
        """Return this conversation's entries of these kinds, the newest first."""
        return self.ledger.entries(*kinds, session=self.event.session, limit=limit)

    def has_issues(self) -> bool:
        """Whether the project has any issue. This is far quicker than to load `issue_index`."""
        from truepass.issues import record_files

        return bool(record_files(self.root, self.settings.issue_folder) or self.ledger.entries(IssueData, limit=1))

    def issue_index(self) -> "IssueIndex":
        from truepass.issues.index import IssueIndex

        return IssueIndex(self.repository, self.settings.issue_folder, self.ledger)

    def note_fault(self, cause: Message) -> None:
        """Record, for `truepass doctor`, a fault that the hook can work around."""
        from truepass.gate.faults import record_fault

        record_fault(self.call.agent, self.event.name, self.root, cause)

    def _env_files(self, root: str) -> list[str]:
        """Return the project's `.env` files, for the masker.

        A search of the whole tree at each command or stop would be too slow, so these use the last search's result.
        """
        event = self.event
        names_env_file = event.tool is not None and ".env" in event.tool.command
        with memo(self.root, "env-files", version="1", most=1) as known:
            if event.kind in (EventKind.START, EventKind.PROMPT) or names_env_file or "paths" not in known:
                known["paths"] = env_files_under(root)
            return [*env_files_in(root), *known["paths"]]


def _repository(folder: Path) -> Repository:
    repository = find_plain_repository(folder) or find_repository(folder)
    # An agent that steps into a submodule is still at work on the project around it.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if project and "modules" in repository.git_dir.parts and Path(project).resolve() in repository.root.parents:
        return find_repository(Path(project))
    return repository
