"""The process that runs a conversation's due controls, one after the other, and then ends.

It inherits the repository's lock from the hook. Each control runs in a child, so that this process is free to watch
the agent and the files, and so that either of the two cleans up if the other is killed.
"""

import json
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

from truepass.core.messages import Message, clipped, say
from truepass.core.verdict import Control
from truepass.evidence.entries import Entry, PromptData, VerifyData
from truepass.evidence.ledger import Ledger
from truepass.evidence.prompts import turn_base
from truepass.gate.control import marks
from truepass.gate.control.due import (
    MOST_FOR_SAME_FILES,
    DueControl,
    due_controls,
    has_same_files,
    is_decisive,
    note_tried,
)
from truepass.gate.control.events import Assignment
from truepass.gate.control.progress import Unanswered, note_state
from truepass.gate.faults import record_fault
from truepass.repo.project import Project, open_project
from truepass.system.process.background import ProcessId, end_with_parent
from truepass.system.process.signals import interrupt_on_termination, uninterrupted
from truepass.system.scratch import remove_abandoned
from truepass.verify.base import change_since_turn
from truepass.verify.change import Change, changes_product

_NICENESS = 10
_LIFETIME_SECONDS = 600
_CLEANING_SECONDS = 20
_POLL_SECONDS = 0.1


class _Outdated(Exception):
    """The control is of no more use: the files have changed, the command has failed since, or the agent is gone."""


class _Round:
    """The controls of one turn on one version of the files."""

    def __init__(self, project: Project, ledger: Ledger, prompt: Entry[PromptData], assignment: Assignment) -> None:
        self._project, self._ledger, self._prompt, self._assignment = project, ledger, prompt, assignment
        self._began = time.time()
        self._tried: set[int] = set()
        self._answers: dict[int, VerifyData] = {}

    def run(self, end: float) -> None:
        """Run controls until one decides, or the monotonic clock reaches `end`. Raises _Outdated.

        The answers are stored together. Alone, one test's "passes there too" would send back a fix that the next
        test is about to prove.
        """
        while time.monotonic() < end and (due := self._next()):
            self._tried.add(due.key)
            if self._change:
                # Noted beforehand, since a worker that is killed can note nothing.
                note_state(self._project, Unanswered.CUT_SHORT)
                self._take(due, self._answer(self._change, due, end))
        if self._tried:
            self._store()

    @cached_property
    def _change(self) -> Change | None:
        """The change since the turn's base, if it is one of product code."""
        project = self._project
        turn = turn_base(project.store, project.snapshot, project.settings, session=self._assignment.session)
        change = change_since_turn(project, turn, project.snapshot.head) if turn else None
        return change if change and changes_product(change) else None

    def _due(self) -> dict[int, DueControl]:
        line, by_others = self._assignment.line, self._assignment.by_others
        found = due_controls(self._project, self._ledger, self._prompt, line, by_others=by_others)
        return {due.key: due for due in found}

    def _next(self) -> DueControl | None:
        if any(map(is_decisive, self._answers.values())) or len(self._tried) >= MOST_FOR_SAME_FILES:
            return None
        return next((due for key, due in self._due().items() if key not in self._tried), None)

    def _answer(self, change: Change, due: DueControl, end: float) -> VerifyData | Message:
        with _running(change, due) as child:
            while not child.poll(_POLL_SECONDS):
                if time.monotonic() > end:
                    return say("gate_errors.control.too_long")
                self._require_use_for(due)
            try:
                answer: VerifyData | Message = child.recv()
            except EOFError:
                return say("gate_errors.control.ended")
        return answer

    def _require_use_for(self, due: DueControl) -> None:
        if not _is_agent_running(self._assignment):
            raise _Outdated
        if not marks.was_quiet(self._project.root):
            marks.expect_quiet(self._project.root)
            if not (self._has_same_files() and due.key in self._due()):
                raise _Outdated

    def _has_same_files(self) -> bool:
        return has_same_files(self._project, self._ledger, self._assignment.session, self._assignment.by_others)

    def _take(self, due: DueControl, answer: VerifyData | Message) -> None:
        if isinstance(answer, Message):
            _note_no_answer(
                self._assignment, self._project.root, say("errors.at", place=clipped(due.replay.line), problem=answer)
            )
        else:
            self._answers[due.key] = answer

    def _store(self) -> None:
        # `verify` reads some of the user's files as it goes, and not every edit comes with an event.
        if self._change and not self._has_same_files():
            raise _Outdated
        snapshot, still_due = self._project.snapshot, self._due()
        answers = [answer for key, answer in self._answers.items() if key in still_due]
        with uninterrupted():
            # A stop that reads between two of them must not see an objection without what outweighs it.
            for answer in sorted(answers, key=lambda each: each.control is Control.NONE):
                self._ledger.append(Entry(answer, snapshot.fingerprint, snapshot.tree, at=self._began))
            note_tried(self._project, self._tried)
            if self._change:
                note_state(self._project, Unanswered.NO_ANSWER)


def _work(root: Path, assignment: Assignment) -> None:
    end = time.monotonic() + _LIFETIME_SECONDS
    while time.monotonic() < end and _is_agent_running(assignment):
        marks.expect_quiet(root)
        with suppress(_Outdated), open_project(root) as project, Ledger(root) as ledger:
            prompts = ledger.entries(PromptData, session=assignment.session, limit=1)
            if prompts and project.settings.auto_control:
                try:
                    _Round(project, ledger, prompts[0], assignment).run(end)
                finally:
                    _remove_copies(root)
            # A test may have passed on newer files meanwhile, and its hook found the lock taken.
            if marks.was_quiet(root):
                return


def _remove_copies(root: Path) -> None:
    """That takes seconds for a large `node_modules`, so a stop is told that there is nothing left to wait for."""
    with uninterrupted(), marks.unlabelled(root):
        remove_abandoned(root)


def _is_agent_running(assignment: Assignment) -> bool:
    return ProcessId(*assignment.owner).is_running


def _note_no_answer(assignment: Assignment, root: Path, why: Message) -> None:
    record_fault(assignment.agent, "control", root, say("gate_errors.control.no_answer", why=why))


@contextmanager
def _running(change: Change, due: DueControl) -> Iterator[Connection]:
    """Run the control in a child, and yield the pipe on which it answers. Its copies are left for later."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_in_child, args=(change, due, theirs, os.getpid()))
    child.start()
    theirs.close()
    try:
        yield ours
    finally:
        with uninterrupted(), ours:
            child.terminate()
            child.join(_CLEANING_SECONDS)
            child.kill()
            child.join()


def _in_child(change: Change, due: DueControl, pipe: Connection, parent: int) -> None:
    end_with_parent(parent)
    from truepass.gate.control.answers import OFFLINE, answer_for

    os.environ.update(OFFLINE)
    if not due.is_quick:
        # A long run must not slow the agent's own work. A short one races the stop's wait.
        os.nice(_NICENESS)
    try:
        pipe.send(answer_for(change, due))
    except Exception as error:
        pipe.send(say("errors.at", place=type(error).__name__, problem=error))


def main() -> None:
    # Should this process hang, the signal ends it, and that ends its child.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_LIFETIME_SECONDS + 2 * _CLEANING_SECONDS)
    interrupt_on_termination()
    root, assignment = Path.cwd(), Assignment(*json.load(sys.stdin))
    try:
        with suppress(KeyboardInterrupt):
            _work(root, assignment)
    except Exception as error:
        _note_no_answer(assignment, root, say("errors.at", place=type(error).__name__, problem=error))


if __name__ == "__main__":
    main()
