"""Reading one transcript into judged turns. It depends on no other, so that several processes can share a folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from truepass.agents.reader import local_path
from truepass.agents.trace import Edit, Step
from truepass.agents.transcripts import Transcript
from truepass.claims.audit.turns import Turn, judged_turns
from truepass.core.errors import InputError
from truepass.core.messages import Message
from truepass.core.paths import is_repository_root
from truepass.evidence.conversation.history import ConversationFacts
from truepass.repo.settings import Settings, load, project_root


class JudgedTranscript(NamedTuple):
    """What a transcript alone tells. The fields after `turns` are those of `Transcript`."""

    turns: list[Turn]
    format: str
    folder: str | None
    subagent_files: list[str]
    skipped: int
    broken: Message | None


class AuditedProject(NamedTuple):
    """The project in which the audit runs."""

    root: str
    settings: Settings

    def read(self, path: str, *, even_an_errand: bool = False) -> JudgedTranscript | None:
        """Judge a transcript's turns. Return None for an errand of the agent's own. Raises InputError."""
        transcript = Transcript(path)
        if transcript.is_errand and not even_an_errand:
            return None
        history = ConversationFacts(tests=self.settings.tests, sources=self.settings.sources)
        turns = list(judged_turns(self._steps(transcript, history), history))
        subagents = transcript.subagent_files
        return JudgedTranscript(
            turns, transcript.format, transcript.folder, subagents, transcript.skipped, transcript.broken
        )

    def _steps(self, transcript: Transcript, history: ConversationFacts) -> Iterator[Step]:
        """Yield the transcript's steps, and tell the history its project as soon as a step has named the folder."""
        for step in transcript.steps():
            if not history.layout.root and (folder := transcript.folder or self._folder_edited_by(step)):
                own = self._settings_of(folder)
                history.enter_project(folder, tests=own.tests, sources=own.sources)
            yield step

    def _folder_edited_by(self, step: Step) -> str | None:
        """A transcript that names no folder belongs to the project in which the audit runs, if it edits that one."""
        is_project = isinstance(step, Edit) and step.path.startswith(f"{self.root}/")
        return self.root if is_project and is_repository_root(self.root) else None

    def _settings_of(self, folder: str) -> Settings:
        """A project that was moved, or is on another machine, is taken for the one in which the audit runs."""
        if os.path.isdir(local := local_path(folder)):
            with suppress(InputError):
                return load(project_root(local))
        return self.settings
