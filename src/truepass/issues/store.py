"""Issues beside the current files: their status, and keeping their records up to date."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property

from truepass.claims.observing import observe, plain_claim
from truepass.claims.situation import Situation
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.spelling import on_disk
from truepass.core.textfile import read_bytes
from truepass.core.verdict import Verdict
from truepass.evidence.assessment import Assessment, assess
from truepass.evidence.checks import CheckStatus
from truepass.evidence.conversation.facts import Fact
from truepass.evidence.conversation.hook_entries import HookEntries
from truepass.evidence.conversation.observing import RecordedChecks
from truepass.evidence.entries import CheckData, Entry, PromptData
from truepass.evidence.ledger import Ledger, has_ledger
from truepass.evidence.observations import Observation, ObservationSource
from truepass.evidence.prompts import latest_prompt, turn_start
from truepass.evidence.recorded import observed
from truepass.issues import ENDING, is_inside, marks
from truepass.issues.files import current_files
from truepass.issues.gathering import entries_of_issue, of_change, of_issue, recent_entries, with_hook_entries
from truepass.issues.index import FULL_RECORD, LARGEST_RECORD, IssueIndex
from truepass.issues.reading import timed
from truepass.issues.recorded_checks import recorded
from truepass.issues.records import ENDS, Issue, IssueEvent, NoteKind
from truepass.issues.status import Status, status_of
from truepass.repo.local import local_folder
from truepass.repo.project import Project
from truepass.repo.settings import Settings
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import Store
from truepass.system.saving import replace_file

_PROMPTS_READ = 4
# Notes that two branches add to one record are both kept, with no conflict.
_MERGING = f"*{ENDING} merge=union"


class IssueStore:
    """Raises LedgerError where the ledger cannot be used. `ledger` may be None for reading."""

    def __init__(self, store: Store, snapshot: Snapshot, settings: Settings, ledger: Ledger | None) -> None:
        self.store, self.snapshot, self.settings, self.ledger = store, snapshot, settings, ledger
        self.root = store.repository.root
        self._project = Project(store, snapshot, settings, self.root)
        self._is_strict = settings.mode == "strict"
        self.index = self._reread()

    def issue_at_hand(self) -> Issue | None:
        """Return the one open issue that is being worked on, unless an agent is in the middle of other work."""
        at_hand = self.index.at_hand
        return at_hand[0] if len(at_hand) == 1 and not self._is_other_work(at_hand[0]) else None

    def _is_other_work(self, issue: Issue) -> bool:
        """Whether an agent is at work on a request that has nothing to do with the issue, and has not noted on it."""
        if not self.ledger or not (prompt := turn_start(self.store, self.ledger, after=issue.noted_at)):
            return False
        from truepass.core.words.terms import topical_request
        from truepass.issues.resemblance import touches

        prompts = self.ledger.entries(PromptData, session=prompt.session, limit=_PROMPTS_READ)
        request = topical_request([each.data.text for each in prompts if each.at > issue.noted_at])
        return bool(request) and not touches(issue, request)

    def checks(self, issue: Issue) -> Sequence[CheckStatus]:
        """Return the checks of the issue's latest attempt."""
        return self._assessment(issue, entries_of_issue(self.ledger, issue)).checks

    def status(self, issue: Issue) -> Status:
        return status_of(issue, self._assessment(issue, entries_of_issue(self.ledger, issue), in_context=True))

    def status_of_change(self) -> Status:
        """Return the status where there is no issue: from the checks on the current files and of the work at hand."""
        facts, hook_entries = self._conversation
        entries = recent_entries(self.ledger)
        with current_files(self._project, self.ledger, entries) as files:
            found = of_change(self._project, self.ledger, entries, files, hook_entries)
            situation = Situation("", facts)
            runs = observe(plain_claim(situation), situation, with_hook_entries(found, self._project, hook_entries))
            if not runs:
                # With nothing else to list, the latest pass tells why the files are no longer verified.
                runs = [run for run in observed(entries[:1]) if run.is_behavioral_pass and not run.automatic]
            is_changed = bool(situation.product_edits) or files.changes_product(self._base_of_change())
            requirements = found.requirements._replace(strict=self._is_strict)
            status = status_of(None, assess(runs, files, requirements, changes_product=is_changed))
            return status._replace(committed=self._is_clean)

    @property
    def _is_clean(self) -> bool:
        return not (self.snapshot.edited or self.snapshot.untracked)

    def _assessment(self, issue: Issue, entries: Sequence[Entry[CheckData]], *, in_context: bool = False) -> Assessment:
        """Assess the issue's checks. `in_context` adds what the latest conversation shows against the checks.

        A record leaves that out.
        """
        attempt, runs = issue.attempt, of_issue(entries, issue)
        requirements = attempt.requirements._replace(
            strict=self._is_strict, recurring=bool(issue.recurrences), closed=bool(attempt.end)
        )
        with current_files(self._project, self.ledger, entries) as files:
            if in_context and issue.is_open and not issue.elsewhere:
                runs = self._with_objections(runs)
            bases = filter(None, (attempt.fact("tree"), attempt.fact("base")))
            is_changed = any(run.controlled for run in runs) or not attempt.fact("base")
            is_changed = is_changed or any(base.isalnum() and files.changes_product(base) for base in bases)
            return assess([*runs, *recorded(attempt)], files, requirements, changes_product=is_changed)

    def _with_objections(self, runs: Sequence[Observation]) -> list[Observation]:
        """Only truepass's own runs verify an issue, but a failure or a gamed test counts whoever saw it."""
        facts, hook_entries = self._conversation
        situation, found = Situation("", facts), with_hook_entries(RecordedChecks(runs), self._project, hook_entries)
        return [
            run
            for run in observe(plain_claim(situation)._replace(static=False), situation, found)
            if run.source is ObservationSource.TRUEPASS or run.verdict is not Verdict.PASS or run.is_gamed
        ]

    @cached_property
    def _conversation(self) -> tuple[list[Fact], HookEntries]:
        if not self.ledger or not (prompt := latest_prompt(self.ledger)):
            return [], HookEntries(None, {})
        from truepass.issues.conversation import latest_conversation

        return latest_conversation(self._project, self.ledger, prompt)

    def _base_of_change(self) -> str:
        """Return HEAD while there is uncommitted work, or else the commit before it. Empty where there is none."""
        return self.store.repository.commit("HEAD^" if self._is_clean else "HEAD") or ""

    @contextmanager
    def changing(self) -> Iterator[IssueIndex]:
        """Lock the issues against other processes, and read them anew. Raises InputError for a file's error."""
        from truepass.system.process.files import locked

        try:
            with locked(local_folder(self.root) / "issues.lock"):
                self.index = self._reread()
                yield self.index
        except OSError as error:
            place = os.path.relpath(error.filename, self.root) if error.filename else self.settings.issue_folder
            raise InputError(say("errors.file.unwritable", name=place, reason=error.strerror)) from error

    def save(self, name: str, events: Sequence[IssueEvent] = ()) -> Issue:
        """Add to an issue, new or not, and write its record. Only within `changing`."""
        path = self._record_path(name)
        issue = self.index.find(name)
        notes = [event for event in events if event.kind not in (NoteKind.OPEN, NoteKind.WITHDRAWN, *ENDS)]
        added = sum(len(marks.marked(event).encode()) for event in notes)
        if added and added + len(_content(self.root / path)) > FULL_RECORD:
            raise InputError(say("issue_errors.record_full", path=path, full_record=FULL_RECORD))
        if issue and issue.by_hand:
            self.index.append(name, issue.events)
        if issue and events:
            # Words typed into the record get their place in time, and the checks theirs, before anything follows them.
            is_reopened = not issue.is_open and any(event.kind is NoteKind.OPEN for event in events)
            self._write(issue, path, is_final=is_reopened)
        if events:
            # A colleague's clock may have run ahead.
            self.index.append(name, timed(events, after=max(time.time(), issue.events[-1].at if issue else 0.0)))
        self.index = self._reread()
        self._write(self.index.get(name), path)
        self.index = self._reread()
        return self.index.get(name)

    def document(self, issue: Issue, lang: str, *, is_final: bool = False) -> str:
        """`is_final` keeps the checks as the record has them: an attempt that is over tells how it was closed."""
        from truepass.issues.writing import document

        assessment = self._assessment(issue, [] if is_final else entries_of_issue(self.ledger, issue))
        return document(issue, status_of(issue, assessment), assessment.checks, lang)

    def _reread(self) -> IssueIndex:
        return IssueIndex(self.store.repository, self.settings.issue_folder, self.ledger)

    def _record_path(self, name: str) -> str:
        folder = self.settings.issue_folder
        if not is_inside(self.root / folder, self.root):
            raise InputError(say("issue_errors.folder_leads_out", folder=folder))
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        issue = self.index.find(name)
        if issue and os.path.dirname(issue.record) == folder:
            return issue.record
        return f"{folder}/{on_disk(self.root / folder, name + ENDING)}"

    def _write(self, issue: Issue, path: str, *, is_final: bool = False) -> None:
        file, drafts = self.root / path, local_folder(self.root)
        attributes = file.with_name(".gitattributes")
        if not attributes.is_symlink() and _MERGING.encode() not in (rules := _content(attributes)):
            replace_file(attributes, b"\n".join([*rules.splitlines(), _MERGING.encode(), b""]), drafts=drafts)
        text = self.document(issue, self.settings.lang, is_final=is_final).encode(errors="replace")
        if len(text) > LARGEST_RECORD:
            raise InputError(say("issue_errors.record_too_large", path=path, largest_record=LARGEST_RECORD))
        if text != _content(file):
            replace_file(file, text, drafts=drafts)


@contextmanager
def open_issue_store(project: Project, *, writes: bool = True) -> Iterator[IssueStore]:
    """Raises LedgerError."""
    with Ledger(project.root) if writes or has_ledger(project.root) else nullcontext() as ledger:
        yield IssueStore(project.store, project.snapshot, project.settings, ledger)


def _content(path: os.PathLike[str]) -> bytes:
    return read_bytes(path) if os.path.lexists(path) else b""
