"""Auditing transcripts: each turn's claims against what the agent had seen."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from truepass.agents import discovery
from truepass.agents.reader import local_path
from truepass.agents.trace import Edit, Step
from truepass.agents.transcripts import NotATranscript, Transcript
from truepass.claims.audit.gate_log import GateLog
from truepass.claims.audit.turns import Turn, judged_turns
from truepass.claims.records import Finding
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.messages import Message, say
from truepass.core.paths import StrPath
from truepass.core.verdict import Proof, Verdict
from truepass.evidence.conversation.history import ConversationFacts
from truepass.repo import settings


class AuditedTranscript(NamedTuple):
    """One transcript, with the finding on each of its turns."""

    path: str
    agent: str
    """The format: an agent's name, such as `claude`, or `atif`."""
    turns: tuple[Turn, ...]
    skipped_lines: int
    """How many lines were cut, broken or of an unexpected shape."""


class AuditResult(NamedTuple):
    """What `audit_transcripts` found."""

    transcripts: tuple[AuditedTranscript, ...]
    unreadable: tuple[str, ...] = ()
    """What went wrong with each file that was found but could not be opened, or not be read to its end."""
    unread: tuple[str, ...] = ()
    """The files that were found and look like transcripts, but are in no format that truepass reads."""
    searched: tuple[str, ...] = ()
    """The folders in which transcripts were sought, if nothing at all was found."""
    project: str | None = None
    """The project whose sessions were sought there."""

    @property
    def counts(self) -> Counter[Finding]:
        """How many turns have each finding."""
        return Counter(turn.decision.finding for transcript in self.transcripts for turn in transcript.turns)

    @property
    def proofs(self) -> Counter[Proof]:
        """How many of the turns that changed product code have each proof."""
        return Counter(turn.proof for transcript in self.transcripts for turn in transcript.turns if turn.proof)

    @property
    def verdict(self) -> Verdict:
        """`code_defect` if any claim is unbacked or contradicted; `cannot_run` if nothing that was found was read."""
        if any(finding.flagged for finding in self.counts):
            return Verdict.CODE_DEFECT
        return Verdict.CANNOT_RUN if (self.unread or self.unreadable) and not self.transcripts else Verdict.PASS


def audit_transcripts(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    since: datetime | None = None,
    all_projects: bool = False,
    cwd: StrPath | None = None,
    progress: Callable[[Message], None] | None = None,
) -> AuditResult:
    """Judge every turn of these transcripts, or of those under these folders.

    With no paths, take the sessions that the agents keep for the project around `cwd`, or for every project. `since`
    leaves out earlier turns, which still count as evidence. `progress` is told of each file that was found. Raises
    InputError for a named file that is no transcript.
    """
    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if named and all_projects:
        raise InputError("Give --all or paths, not both. --all looks for transcripts itself.")
    root = settings.project_root(os.fspath(cwd or "."))
    audit = _Audit(root, since, progress)
    for path in named:
        audit.add_named(os.path.join(cwd, path) if cwd else path)
    if not named:
        audit.add_kept(all_projects=all_projects)
    return audit.result()


class _Audit:
    """Gathers the transcripts of one audit, each once."""

    def __init__(self, root: str, since: datetime | None, progress: Callable[[Message], None] | None) -> None:
        self.progress = progress
        self.root, self.settings = root, settings.load(root)
        self.since = since.timestamp() if since else 0.0
        self.audited: dict[str, AuditedTranscript] = {}
        self.named: set[str] = set()
        self.subagents: set[str] = set()
        self.unreadable: list[str] = []
        self.unread: list[str] = []
        self.searched: list[str] = []
        self.project: str | None = None
        self.folders = {root}
        self.gate_log = GateLog()

    def add_named(self, path: str) -> None:
        if os.path.isdir(path):
            self.searched.append(path)
            self._add_found(discovery.files_under(path))
        elif (sessions := discovery.sessions_in(path)) != [path]:
            self._add_found(sessions)
        else:
            self.named.add(os.path.realpath(path))
            self._add(path)

    def add_kept(self, *, all_projects: bool) -> None:
        """Add the sessions that the agents keep."""
        self.project = None if all_projects else self.root
        paths = discovery.kept_transcripts(self.project, since=self.since)
        self._add_found(paths)
        all_are_older = self.since and not paths and discovery.kept_transcripts(self.project)
        if not all_are_older:
            self.searched += discovery.homes()

    def _add_found(self, paths: Sequence[str]) -> None:
        """Add those of the files that are transcripts or stores of them, and note those that could not be read."""
        for number, path in enumerate(paths, 1):
            if self.progress:
                self.progress(say("audit.report.progress", number=number, total=len(paths)))
            try:
                if (sessions := discovery.sessions_in(path)) != [path]:
                    self._add_found(sessions)
                elif os.path.realpath(path) not in self.subagents:
                    self._add(path)
            except NotATranscript:
                if path not in self.unread and discovery.looks_like_transcript(path):
                    self.unread.append(path)
            except InputError as error:
                self.unreadable.append(str(error))

    def result(self) -> AuditResult:
        # A transcript can hold the secrets of the project that it was made in.
        for folder in self.folders:
            add_project(folder)
        # A subagent's file is part of its session, and stands alone only if it was named.
        kept = (one for path, one in self.audited.items() if path in self.named or path not in self.subagents)
        transcripts = tuple(one for one in kept if one.turns or not self.since)
        if self.audited or self.unreadable or self.unread:
            return AuditResult(transcripts, tuple(self.unreadable), tuple(self.unread))
        return AuditResult((), searched=tuple(self.searched), project=self.project)

    def _add(self, path: str) -> None:
        if os.path.realpath(path) in self.audited:
            return
        transcript = Transcript(path)
        if transcript.is_errand and os.path.realpath(path) not in self.named:
            return
        history = ConversationFacts(tests=self.settings.tests, sources=self.settings.sources)
        judged = list(judged_turns(self._steps(transcript, history), history))
        folder = local_path(transcript.folder) if transcript.folder else self.root
        self.folders.add(folder)
        judged = self.gate_log.amended(judged, path, self.root, settings.project_root(folder))
        if transcript.broken:
            self.unreadable.append(transcript.broken)
        turns = tuple(turn for turn in judged if self._is_recent(turn, path))
        self.subagents.update(map(os.path.realpath, transcript.subagent_files))
        self.audited[os.path.realpath(path)] = AuditedTranscript(path, transcript.format, turns, transcript.skipped)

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
        return self.root if is_project and os.path.exists(os.path.join(self.root, ".git")) else None

    def _settings_of(self, folder: str) -> settings.Settings:
        """A project that was moved, or is on another machine, is taken for the one in which the audit runs."""
        if os.path.isdir(local := local_path(folder)):
            with suppress(InputError):
                return settings.load(settings.project_root(local))
        return self.settings

    def _is_recent(self, turn: Turn, path: str) -> bool:
        if not self.since:
            return True
        try:
            at = datetime.fromisoformat(turn.at)
            return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp() >= self.since
        except ValueError:
            return discovery.modified(path) >= self.since
