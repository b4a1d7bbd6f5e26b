"""Auditing transcripts: each turn's claims against what the agent had seen."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from truepass.agents import discovery
from truepass.agents.reader import local_path
from truepass.agents.transcripts import NotATranscript
from truepass.claims.audit.gate_log import GateLog
from truepass.claims.audit.reading import AuditedProject, JudgedTranscript
from truepass.claims.audit.turns import Turn
from truepass.claims.records import Finding
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.messages import Message, message_of, say
from truepass.core.paths import StrPath
from truepass.core.verdict import Proof, Verdict
from truepass.repo import settings

_Read = Callable[[str], JudgedTranscript | None]
_WORTH_SHARING = 30
"""With fewer transcripts, several processes save less than it takes to start them."""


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
    unreadable: tuple[Message, ...] = ()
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
    processes: int = 1,
) -> AuditResult:
    """Judge every turn of these transcripts, or of those under these folders.

    With no paths, take the sessions that the agents keep for the project around `cwd`, or for every project. `since`
    leaves out earlier turns, which still count as evidence. `progress` is told of each file that was found. With more
    `processes`, a large history is shared among forks, which a program with threads must not ask for. Raises
    InputError for a named file that is no transcript.
    """
    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if named and all_projects:
        raise InputError(say("usage.all_or_paths"))
    root = settings.project_root(os.fspath(cwd or "."))
    audit = _Audit(root, since, progress, processes)
    for path in named:
        audit.add_named(os.path.join(cwd, path) if cwd else path)
    if not named:
        audit.add_kept(all_projects=all_projects)
    return audit.result()


class _Audit:
    """Gathers the transcripts of one audit, each once."""

    def __init__(
        self, root: str, since: datetime | None, progress: Callable[[Message], None] | None, processes: int
    ) -> None:
        self.progress, self.processes = progress, processes
        self.root, self.read = root, AuditedProject(root, settings.load(root)).read
        self.since = since.timestamp() if since else 0.0
        self.audited: dict[str, AuditedTranscript] = {}
        self.named: set[str] = set()
        self.subagents: set[str] = set()
        self.unreadable: list[Message] = []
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
            self._add(path, partial(self.read, even_an_errand=True))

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
        sessions: list[str] = []
        for path in paths:
            with self._noting_faults(path):
                sessions += discovery.sessions_in(path)
        with self._reader_of(sessions) as read:
            for number, path in enumerate(sessions, 1):
                if self.progress:
                    self.progress(say("audit.report.progress", number=number, total=len(sessions)))
                if os.path.realpath(path) not in self.subagents:
                    with self._noting_faults(path):
                        self._add(path, read)

    @contextmanager
    def _noting_faults(self, path: str) -> Iterator[None]:
        try:
            yield
        except NotATranscript:
            if path not in self.unread and discovery.looks_like_transcript(path):
                self.unread.append(path)
        except InputError as error:
            self.unreadable.append(message_of(error))

    def _reader_of(self, paths: Sequence[str]) -> AbstractContextManager[_Read]:
        if self.processes < 2 or len(paths) < _WORTH_SHARING:
            return nullcontext(self.read)
        from truepass.system.process.ahead import working_ahead

        coming = (path for path in paths if os.path.realpath(path) not in self.subagents)
        return working_ahead(self.read, coming, self.processes)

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

    def _add(self, path: str, read: _Read) -> None:
        if os.path.realpath(path) in self.audited or not (transcript := read(path)):
            return
        folder = local_path(transcript.folder) if transcript.folder else self.root
        self.folders.add(folder)
        judged = self.gate_log.amended(transcript.turns, path, self.root, settings.project_root(folder))
        if transcript.broken:
            self.unreadable.append(transcript.broken)
        turns = tuple(turn for turn in judged if self._is_recent(turn, path))
        self.subagents.update(map(os.path.realpath, transcript.subagent_files))
        self.audited[os.path.realpath(path)] = AuditedTranscript(path, transcript.format, turns, transcript.skipped)

    def _is_recent(self, turn: Turn, path: str) -> bool:
        if not self.since:
            return True
        try:
            at = datetime.fromisoformat(turn.at)
            return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp() >= self.since
        except ValueError:
            return discovery.modified(path) >= self.since
