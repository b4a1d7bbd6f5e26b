"""Issues beside the current files: their status, and keeping their records up to date."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from truepass.claims.differences import Differences
from truepass.claims.requests import asks_about_jobs, asks_about_static_errors
from truepass.commands import Purpose, parse, purpose_of
from truepass.errors import InputError
from truepass.evidence.entries import (
    CheckData,
    Entry,
    RunData,
)
from truepass.evidence.ledger import Ledger, has_ledger
from truepass.issues import ENDING, is_inside, marks
from truepass.issues.book import FULL_RECORD, LARGEST_RECORD, Book
from truepass.issues.checks import Check, State, checks_of
from truepass.issues.observations import Observation, observed, recorded
from truepass.issues.reading import timed
from truepass.issues.records import ENDS, Event, Issue, Kind
from truepass.issues.status import Status, status_of
from truepass.roles import CHECK_WORD, has_word
from truepass.saving import replace_file
from truepass.settings import Settings
from truepass.spelling import on_disk
from truepass.staleness import Effect
from truepass.textfile import read_bytes, read_text
from truepass.verdict import EvidenceClass
from truepass.workspace import Workspace
from truepass.worktree.comparisons import comparisons
from truepass.worktree.local import local_folder
from truepass.worktree.snapshot import Snapshot
from truepass.worktree.store import Store

_CHECKS_RECALLED = 500
_RECENT_CHECKS = 200
_MOST_COMPARED = 8
_MERGING = f"*{ENDING} merge=union"


class Keeper:
    """Raises LedgerError where the ledger cannot be used. `ledger` may be None for reading."""

    def __init__(self, store: Store, snapshot: Snapshot, settings: Settings, ledger: Ledger | None) -> None:
        self.store, self.snapshot, self.settings, self.ledger = store, snapshot, settings, ledger
        self.root = store.repository.root
        self._is_strict = settings.mode == "strict"
        self.book = self._reread()

    def checks(self, issue: Issue, *, from_ledger: bool = True) -> list[Check]:
        """Those of its latest attempt."""
        keys = issue.attempt.keys
        entries = self.ledger.checks(issue=issue.name, limit=_CHECKS_RECALLED) if self.ledger and from_ledger else []
        own = [entry for entry in entries if entry.data.attempt in keys]
        runs = _weighed(observed(own), issue.attempt.symptoms)
        if issue.recurrences:
            # Against an older base, the fix that did not last would give the control.
            pinned = {issue.attempt.fact("base")}
            runs = [
                run if pinned.issuperset(run.recipe.values("--base")) else run._replace(controlled=False)
                for run in runs
            ]
        with self._files(own) as files:
            return checks_of([*runs, *recorded(issue.attempt)], files)

    def status(self, issue: Issue) -> Status:
        return status_of(issue, self.checks(issue), strict=self._is_strict)

    def status_of_change(self) -> Status:
        """From the checks that speak for the current files, and the others since the last commit."""
        entries = self.ledger.checks(limit=_RECENT_CHECKS) if self.ledger else []
        with self._files(entries) as files:
            checks = checks_of(_weighed(observed(entries), ()), files)
            committed = self.store.repository.ask("log", "-1", "--no-show-signature", "--format=%ct") if checks else 0
            own = [check for check in checks if check.last.at >= float(committed or 0) or files.holds(check.last)]
        return status_of(
            None, own or [check for check in checks[-1:] if check.state is State.STALE], strict=self._is_strict
        )

    @contextmanager
    def changing(self) -> Iterator[Book]:
        """The book as it is now, which nobody else changes meanwhile. Raises InputError for a file's error."""
        from truepass.process.files import locked

        try:
            with locked(local_folder(self.root) / "issues.lock"):
                self.book = self._reread()
                yield self.book
        except OSError as error:
            place = os.path.relpath(error.filename, self.root) if error.filename else self.settings.issue_folder
            raise InputError(f"{place}: cannot be written: {error.strerror}") from error

    def save(self, name: str, events: Sequence[Event] = ()) -> Issue:
        """Add to an issue, new or not, and write its record. Only within `changing`."""
        path = self._record_path(name)
        issue = self.book.find(name)
        notes = [event for event in events if event.kind not in (Kind.OPEN, Kind.WITHDRAWN, *ENDS)]
        added = sum(len(marks.marked(event).encode()) for event in notes)
        if added and added + len(_content(self.root / path)) > FULL_RECORD:
            raise InputError(
                f"{path} would grow past {FULL_RECORD:,} bytes, so nothing was noted. "
                "Give the gist, or go on in a new issue."
            )
        if issue and issue.by_hand:
            self.book.append(name, issue.events)
        if issue and events:
            # Words typed into the record get their place in time, and the checks theirs, before anything follows them.
            self._write(
                issue, path, is_final=any(event.kind is Kind.OPEN for event in events) and issue.state != "open"
            )
        if events:
            # A colleague's clock may have run ahead.
            self.book.append(name, timed(events, after=max(time.time(), issue.events[-1].at if issue else 0.0)))
        self.book = self._reread()
        self._write(self.book.get(name), path)
        self.book = self._reread()
        return self.book.get(name)

    def document(self, issue: Issue, lang: str, *, is_final: bool = False) -> str:
        """`is_final` keeps the checks as the record has them: an attempt that is over tells how it was closed."""
        from truepass.issues.writing import document

        checks = self.checks(issue, from_ledger=not is_final)
        return document(issue, status_of(issue, checks, strict=self._is_strict), checks, lang)

    def _reread(self) -> Book:
        return Book(self.store.repository, self.settings.issue_folder, self.ledger)

    def _record_path(self, name: str) -> str:
        folder = self.settings.issue_folder
        if not is_inside(self.root / folder, self.root):
            raise InputError(f"{folder} leads out of the repository, so no record is written there")
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        issue = self.book.find(name)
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
            raise InputError(f"{path} would be larger than the limit of {LARGEST_RECORD:,} bytes. Shorten it.")
        if text != _content(file):
            replace_file(file, text, drafts=drafts)

    @contextmanager
    def _files(self, entries: Sequence[Entry[CheckData]]) -> Iterator["_Files"]:
        with comparisons(self.root, self.settings.tests, self.settings.sources) as known:
            yield _Files(self, entries, known)


@contextmanager
def keeper_of(workspace: Workspace, *, writes: bool = True) -> Iterator[Keeper]:
    """Raises LedgerError."""
    with Ledger(workspace.root) if writes or has_ledger(workspace.root) else nullcontext() as ledger:
        yield Keeper(workspace.store, workspace.snapshot, workspace.settings, ledger)


class _Files:
    def __init__(self, keeper: Keeper, entries: Sequence[Entry[CheckData]], known: dict[str, Any]) -> None:
        self._keeper = keeper
        products = {path for entry in entries if isinstance(entry.data, RunData) for path in entry.data.made}
        self._differences = Differences(keeper.store, keeper.snapshot, keeper.settings, known, products=products)
        self._holding = {keeper.snapshot.fingerprint: True}

    def holds(self, observation: Observation) -> bool:
        if not (entry := observation.entry) or not entry.fingerprint:
            return False
        if entry.fingerprint not in self._holding and len(self._holding) <= _MOST_COMPARED:
            self._holding[entry.fingerprint] = self._differences.holds(entry)
        return self._holding.get(entry.fingerprint, False) and self._has_same_spec(observation)

    def differ(self, earlier: Observation, later: Observation) -> bool:
        if not (earlier.entry and later.entry and earlier.entry.tree and later.entry.tree):
            return False
        if (earlier.spec and earlier.spec.digest) != (later.spec and later.spec.digest):
            return False
        if earlier.entry.tree == later.entry.tree:
            # Then only a `.env` file can differ.
            return earlier.entry.fingerprint != later.entry.fingerprint
        changes = self._differences.between(earlier.entry.tree, later.entry.tree) or ()
        edited = [change for change in changes if change.effect is Effect.BEHAVIOR]
        # A check that was rewritten too may have failed for a fault of its own. Only `verify` can tell.
        return bool(edited) and not any(change.test or self._is_script(change.path, later) for change in edited)

    def _is_script(self, path: str, run: Observation) -> bool:
        """Whether the command names it, and it is the check rather than the product."""
        name = os.path.basename(path)
        is_new = path in self._keeper.snapshot.untracked
        return name in run.recipe.command and (is_new or has_word(path, CHECK_WORD))

    def _has_same_spec(self, observation: Observation) -> bool:
        if not (spec := observation.spec):
            return True
        from truepass.specs.pins import pin

        root = self._keeper.root
        try:
            return bool(pin(root, read_text(root / on_disk(root, spec.name)), spec.mockups).digest == spec.digest)
        except InputError:
            return False


def _weighed(runs: list[Observation], symptoms: Sequence[str]) -> list[Observation]:
    """What a check shows depends on the symptom: a build shows a build error gone, and a list shows no job firing."""
    if any(map(asks_about_static_errors, symptoms)):
        runs = [run._replace(evidence=EvidenceClass.BEHAVIORAL) if _builds(run) else run for run in runs]
    if not any(map(asks_about_jobs, symptoms)):
        runs = [run._replace(only_lists=False) if run.only_lists else run for run in runs]
    return runs


def _builds(run: Observation) -> bool:
    if run.evidence is not EvidenceClass.STRUCTURAL:
        return False
    return any(purpose_of(each) in (Purpose.BUILD, Purpose.LINT) for each in parse(run.recipe.command).commands)


def _content(path: os.PathLike[str]) -> bytes:
    return read_bytes(path) if os.path.lexists(path) else b""
