"""All the issues of a repository: the records' words and the ledger's together, so that an edit loses none."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of, say, without_prefix
from truepass.core.spelling import as_written
from truepass.core.textfile import decode, read_text
from truepass.evidence.entries import Entry, IssueData, Note
from truepass.evidence.ledger import Ledger
from truepass.issues import is_inside, record_files
from truepass.issues.names import folded
from truepass.issues.reading import ParsedRecord, as_history, read, timed
from truepass.issues.records import ENDS, Issue, IssueEvent, NoteKind, attempts_of
from truepass.repo.git import GitError, Repository, git, split_paths

IDLE_SECONDS = 4 * 24 * 3600
"""An open issue on which nothing was noted for this long is no longer taken for the work at hand."""

FULL_RECORD = 2**20
"""The bytes up to which a record takes notes."""
LARGEST_RECORD = 4 * FULL_RECORD
"""What is read. The rest is room for checks, merges and a close, so that a full record can still be finished."""

_NOTES_RECALLED = 10_000
_DECISIONS = (*ENDS, NoteKind.WITHDRAWN)


class IssueIndex:
    """Reads each issue once, when it is first asked for. Raises LedgerError where the ledger cannot be read."""

    def __init__(self, repository: Repository, folder: str, ledger: Ledger | None) -> None:
        self.repository, self.root, self.folder, self.ledger = repository, repository.root, folder, ledger
        self.problems: list[Message] = []
        """The errors of the records that `issues` could not read."""
        self._loaded: dict[str, Issue] = {}

    @cached_property
    def issues(self) -> list[Issue]:
        """All the issues that can be read, the most recently noted first."""
        found = []
        for key in {**self._files, **self._notes}:
            try:
                found.append(self._issue(key))
            except InputError as error:
                self.problems.append(message_of(error))
        return sorted(found, key=lambda issue: -issue.noted_at)

    @property
    def open(self) -> list[Issue]:
        return [issue for issue in self.issues if issue.is_open and not issue.elsewhere]

    @property
    def at_hand(self) -> list[Issue]:
        """The open issues that someone has lately worked on through truepass."""
        return [issue for issue in self.open if not issue.by_hand and issue.noted_at > time.time() - IDLE_SECONDS]

    @property
    def warnings(self) -> tuple[Message, ...]:
        """One for each record that `issues` had to pass over."""
        return tuple(say("issues.warn.unread", error=problem) for problem in self.problems)

    def find(self, name: str) -> Issue | None:
        """Raises InputError for a record that cannot be read."""
        key = folded(name)
        return self._issue(key) if key in self._files or key in self._notes else None

    def get(self, name: str) -> Issue:
        """Raises InputError."""
        if issue := self.find(name):
            return issue
        from difflib import get_close_matches

        names = [issue.name for issue in self.issues]
        if close := get_close_matches(name, names, n=1):
            raise InputError(say("issue_errors.unknown_but_close", name=name, close=close[0]))
        hint = say("issue_errors.see_list") if names else say("issue_errors.start_one")
        raise InputError(say("issue_errors.unknown", name=name, hint=hint))

    def append(self, name: str, events: Sequence[IssueEvent]) -> None:
        """Write the events to the ledger as one entry, so that all or none of them are kept."""
        assert self.ledger
        notes = [Note(each.kind, each.text, each.at, each.facts) for each in events]
        self.ledger.append(Entry(IssueData(name, self._branch, notes)))

    @cached_property
    def _files(self) -> dict[str, tuple[str, list[str]]]:
        """Each issue's name and the paths of its records, by its folded name."""
        found: dict[str, tuple[str, list[str]]] = {}
        for name, paths in record_files(self.root, self.folder).items():
            found.setdefault(folded(as_written(name)), (as_written(name), []))[1].extend(paths)
        return found

    @cached_property
    def _notes(self) -> dict[str, list[Entry[IssueData]]]:
        """The ledger's entries by their issue's folded name, the newest first."""
        found: dict[str, list[Entry[IssueData]]] = {}
        for entry in self.ledger.entries(IssueData, limit=_NOTES_RECALLED) if self.ledger else ():
            found.setdefault(folded(entry.data.name), []).append(entry)
        return found

    @cached_property
    def _branch(self) -> str:
        with suppress(OSError):
            head = (self.repository.git_dir / "HEAD").read_text(encoding="utf-8", errors="replace").strip()
            return head.removeprefix("ref: ") if head.startswith("ref: ") else ""
        return ""

    def _issue(self, key: str) -> Issue:
        if key not in self._loaded:
            self._loaded[key] = self._load(key)
        return self._loaded[key]

    def _load(self, key: str) -> Issue:
        entries = self._notes.get(key, [])
        name, paths = self._files.get(key) or (entries[0].data.name, [])
        readings = {path: self._read(path) for path in paths}
        written = {(event.kind, event.at) for reading in readings.values() for event in reading.marked}
        noted = {
            (row.kind, row.at): IssueEvent(NoteKind(row.kind), row.text, row.at, row.facts)
            for entry in entries
            for row in entry.data.events
            # What was noted on another branch holds here once the record has it.
            if entry.data.branch == self._branch or not written or (row.kind, row.at) in written
        }
        events = _joined(noted, (each for path in paths for each in self._checked(path, readings[path], noted)))
        by_hand = not events
        if by_hand:
            events = as_history(readings[paths[0]], os.path.getmtime(self.root / paths[0]))
        events += _new_words(events, readings.values())
        if not any(event.kind is NoteKind.OPEN for event in events):
            events.append(IssueEvent(NoteKind.OPEN, "", round(min(event.at for event in events) - 0.001, 3)))
        elsewhere = not paths and entries[0].data.branch != self._branch
        return Issue(name, attempts_of(events), paths[0] if paths else "", by_hand, elsewhere)

    def _read(self, path: str) -> ParsedRecord:
        file = self.root / path
        if not (is_inside(file, self.root) and os.path.isfile(file)):
            raise InputError(say("issue_errors.not_inside", path=path))
        try:
            return read(read_text(file, limit=LARGEST_RECORD), name=path)
        except InputError as error:
            raise InputError(without_prefix(error, f"{self.root}/")) from error

    def _checked(
        self, path: str, reading: ParsedRecord, noted: dict[tuple[str, float], IssueEvent]
    ) -> list[IssueEvent]:
        """Return a record's events, with uncommitted edits that only a person may make undone.

        A close or a withdrawal that was typed in is doubted, and a deleted item is put back. Both count once they are
        committed, where a review can see them.
        """
        path = self._in_git(path)
        if not reading.marked or (mark := self._uncommitted.get(path)) is None or (mark == "??" and not noted):
            return reading.marked
        try:
            committed = read(decode(git(self.root, "cat-file", "blob", f"HEAD:{path}"), name=path), name=path).marked
        except (GitError, InputError):
            committed = []
        kept = {(each.kind, each.at) for each in reading.marked}
        deleted = [each for each in committed if each.id and (each.kind, each.at) not in kept]

        decided = {(each.kind, each.at, each.text) for each in committed}

        def is_doubted(event: IssueEvent) -> bool:
            is_known = noted.get((event.kind, event.at)) == event or (event.kind, event.at, event.text) in decided
            return event.kind in _DECISIONS and not is_known

        return [*(each._replace(doubted=is_doubted(each)) for each in reading.marked), *deleted]

    def _in_git(self, path: str) -> str:
        """Git knows a file only by the path that has no link in it."""
        return os.path.relpath(os.path.realpath(self.root / path), self.root)

    @cached_property
    def _uncommitted(self) -> dict[str, str]:
        """Git's two letters for each record that differs from HEAD."""
        flags = ("--porcelain", "-z", "--no-renames", "-uall", "--ignored")
        folders = {
            os.path.dirname(self._in_git(path)) or "." for _name, paths in self._files.values() for path in paths
        }
        patterns = [
            ":(glob)" + re.sub(r"[][*?\\]", r"\\\g<0>", each) + "/*" for each in folders if each.split("/")[0] != ".."
        ]
        try:
            rows = split_paths(git(self.root, "status", *flags, "--", *patterns))
        except GitError:
            return {}
        return {row[3:]: row[:2].replace("!", "?") for row in rows}


def _joined(noted: dict[tuple[str, float], IssueEvent], recorded: Iterable[IssueEvent]) -> list[IssueEvent]:
    """Merge the ledger's notes with the record's. The record may reword a note, but not remove it or its facts."""
    events: dict[tuple[str, float, str], IssueEvent] = {}
    reworded = set()
    for event in recorded:
        kept = event
        if (own := noted.get((event.kind, event.at))) and not event.doubted:
            reworded.add((event.kind, event.at))
            kept = own._replace(text=event.text or own.text, facts={**own.facts, "id": own.id})
        events[kept.kind, kept.at, kept.text] = kept
    return [*events.values(), *(event for key, event in noted.items() if key not in reworded)]


def _new_words(events: Sequence[IssueEvent], readings: Iterable[ParsedRecord]) -> list[IssueEvent]:
    """Return what was written by hand and is not yet among the events, timed to join the latest attempt."""
    known = {(NoteKind.SYMPTOM if event.kind is NoteKind.OPEN else event.kind, event.text) for event in events}
    loose = {(event.kind, event.text): event for reading in readings for event in reading.loose}
    return timed([event for key, event in loose.items() if key not in known], after=max(event.at for event in events))
