"""The facts of a conversation so far, gathered step by step in bounded space."""

from collections.abc import Sequence
from typing import Any

from truepass.agents.trace import Command, Edit, Prompt, Step, ToolUse
from truepass.core.verdict import Control, Verdict
from truepass.evidence.conversation.commands import facts_of
from truepass.evidence.conversation.edits import edit_fact
from truepass.evidence.conversation.facts import (
    COPY_MARK,
    CREATE_MARK,
    STASH_MARK,
    Fact,
    Glimpse,
    Means,
    Result,
    SeenCheck,
    SeenEdit,
    SeenPrompt,
    SuiteScope,
)
from truepass.evidence.conversation.layout import ProjectLayout
from truepass.evidence.conversation.prose import readable
from truepass.evidence.conversation.results import with_result
from truepass.evidence.conversation.tool_checks import check_of_tool
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose
from truepass.testruns.records import Summary

_VERSION = 6
_MOST_FACTS = 600
_MOST_THROWAWAYS = 21
_LOG_READ_WITHIN = 11
"""A look at a log is matched with the checks among this many latest facts."""
_LONGEST_REQUEST = 2000
_MOVES_HEAD = ("git rebase", "git merge", "git pull", "git cherry-pick")
_PASSIVE = (Purpose.READ, Purpose.CHORE, Purpose.FORMAT)


class ConversationFacts:
    """Give it the steps of a trace with `add`, and read the result from `facts`, the oldest first."""

    def __init__(self, root: str = "", *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> None:
        """`root` is the project's folder; `tests` and `sources` are the settings of those names."""
        self.layout = ProjectLayout(root, tests=tests, sources=sources)
        self.facts: list[Fact] = []
        self._throwaways: list[str] = []

    def enter_project(self, root: str, *, tests: Sequence[str], sources: Sequence[str]) -> None:
        """For a transcript that names its folder only once it is being read."""
        self.layout = ProjectLayout(root, tests=tests, sources=sources)

    def add(self, step: Step) -> None:
        if isinstance(step, Prompt) and not step.agent:
            self._append(SeenPrompt(readable(step.text[:_LONGEST_REQUEST])))
        elif isinstance(step, Command):
            self._add_command(step)
        elif isinstance(step, Edit):
            edit = edit_fact(step, self.layout)
            if not (step.agent and self._is_known(edit)):
                self._append(edit)
        elif isinstance(step, ToolUse) and (check := check_of_tool(step)):
            if not step.unread:
                self._read_log(str(step.arguments.get("file_path", "")), step.output)
            self._append(check)

    def to_json(self) -> dict[str, Any]:
        """Return the history as plain values, for `from_json`."""
        facts = [[type(fact).__name__, *fact] for fact in self.facts]
        worktrees = self.layout.added_worktrees
        return {"version": _VERSION, "facts": facts, "throwaways": self._throwaways, "worktrees": worktrees}

    def from_json(self, stored: dict[str, Any]) -> bool:
        """Take up a stored history. Return False if it is of another version: the transcript must be read afresh."""
        if stored.get("version") != _VERSION:
            return False
        self.facts = [_fact_from_json(kind, fields) for kind, *fields in stored["facts"]]
        self._throwaways, self.layout.added_worktrees = stored["throwaways"], stored["worktrees"]
        return True

    def _append(self, fact: Fact) -> None:
        if isinstance(fact, SeenEdit):
            if fact.throwaway:
                self._throwaways = [*self._throwaways, fact.path][-_MOST_THROWAWAYS:]
            if fact.undoes and self._undo(fact):
                return
        elif self.facts and _supersedes(fact, self.facts[-1]):
            self.facts.pop()
        self.facts.append(fact)
        self._limit_size()

    def _add_command(self, command: Command) -> None:
        facts = facts_of(command, self.layout, throwaways=self._throwaways)
        only_looks = all(isinstance(fact, SeenCheck) and fact.purpose in _PASSIVE for fact in facts)
        # A look that has printed nothing yet, or whose output was not recorded, tells nothing of a log.
        if only_looks and (command.output or command.exit is not None):
            self._read_log(command.line, command.output)
        if self._was_started_earlier(command):
            self._update_results(command, facts)
            return
        place = self._start_of_last_edit() if command.overtaken else None
        if place is None:
            for fact in facts:
                self._append(fact)
        else:
            # The command started before that edit, so it does not speak for the edited files.
            self.facts[place:place] = facts
            self._limit_size()

    def _was_started_earlier(self, command: Command) -> bool:
        if not command.id or not (command.running or command.resumed or command.agent):
            return False
        return any(not isinstance(fact, SeenPrompt) and fact.id == command.id for fact in self.facts)

    def _update_results(self, command: Command, facts: Sequence[Fact]) -> None:
        """Put a long-running command's results where it started: it speaks for the files as they were then."""
        latest = {fact.key: fact for fact in facts if isinstance(fact, SeenCheck)}
        builds = []
        for index, old in enumerate(self.facts):
            if not isinstance(old, SeenCheck) or old.id != command.id:
                continue
            new = latest.get(old.key)
            if not new or (old.summary and not new.summary):
                continue
            self.facts[index] = new._replace(aside=old.aside)
            if command.running and new.purpose is Purpose.RUN and "compil" in command.output.lower():
                # A development server's log tells of the latest files, but only that they build.
                builds.append(new._replace(purpose=Purpose.BUILD, id=""))
        for build in builds:
            self._append(build)

    def _start_of_last_edit(self) -> int | None:
        """Return the index of the first fact from the latest tool call that edited."""
        edits = [(index, fact.id) for index, fact in enumerate(self.facts) if isinstance(fact, SeenEdit)]
        return next((index for index, call in edits if call == edits[-1][1]), None)

    def _read_log(self, looked_at: str, output: str) -> None:
        """Take a check's result from a look at its log. `looked_at` is a path, or a command line that holds one."""
        for index in reversed(range(len(self.facts))[-_LOG_READ_WITHIN:]):
            check = self.facts[index]
            if isinstance(check, SeenCheck) and check.log and check.log in looked_at:
                read = with_result(check, output, None, seen=True)
                tells_more = read.summary != check.summary and check.result is not Result.FAILED
                if check.result is Result.UNSEEN or tells_more:
                    self.facts[index] = read
                return

    def _is_known(self, edit: SeenEdit) -> bool:
        """Whether this edit was already added: a subagent's step can be both in its own file and in its parent's."""
        edits = (fact for fact in self.facts if isinstance(fact, SeenEdit))
        return bool(edit.id) and any(known.id == edit.id and known.mark == edit.mark for known in edits)

    def _undo(self, edit: SeenEdit) -> bool:
        """Cancel an edit against the one in this turn that it takes back. Return False if there is no such edit."""
        for index in reversed(range(len(self.facts))):
            fact = self.facts[index]
            if isinstance(fact, SeenPrompt):
                break
            if isinstance(fact, SeenEdit) and fact.mark == edit.undoes:
                between = self.facts[index + 1 :]
                self.facts[index:] = _left_after_undoing(between, edit)
                # To write a test and delete it again comes to nothing, unless it was last seen failing.
                return not (edit.tests_added < 0 and _last_failed(edit.path, between))
        return False

    def _limit_size(self) -> None:
        """Once there are too many facts, drop the older half, but for the last fact of each sort."""
        if len(self.facts) <= _MOST_FACTS:
            return
        older, newer = self.facts[: -_MOST_FACTS // 2], self.facts[-_MOST_FACTS // 2 :]
        last = {_sort_of(fact): index for index, fact in enumerate(older)}
        self.facts = [older[index] for index in sorted(last.values())] + newer


def _left_after_undoing(between: Sequence[Fact], undoing: SeenEdit) -> list[Fact]:
    """Return what remains of the facts between an edit and its undoing.

    The checks among them ran on files that are gone, so they are set aside. Those after a new file still count.
    """
    mark = undoing.undoes
    # A stash that only cleared the way for a rebase or for other work was no experiment.
    only_made_room = mark == STASH_MARK and any(map(_is_other_work, between))
    sets_checks_aside = not only_made_room and not mark.startswith(CREATE_MARK)
    replaces_file = mark.startswith((CREATE_MARK, COPY_MARK))
    left: list[Fact] = []
    if mark.startswith(COPY_MARK):
        # One backup may be put back many times.
        left.append(SeenEdit(undoing.path, EditEffect.NONE, mark=mark))
    for fact in between:
        if isinstance(fact, SeenCheck) and sets_checks_aside:
            left.append(fact._replace(aside=True))
        elif not (replaces_file and isinstance(fact, SeenEdit) and fact.path == undoing.path):
            left.append(fact)
    return left


def _last_failed(path: str, facts: Sequence[Fact]) -> bool:
    """Whether the latest run that names this file of tests is a failure."""
    name = path.rpartition("/")[2]
    checks = [fact for fact in facts if isinstance(fact, SeenCheck) and fact.purpose is Purpose.TEST]
    named = [check for check in checks if name in f"{check.key} {check.failing}" or check.scope is SuiteScope.WHOLE]
    return bool(named) and named[-1].result is Result.FAILED


def _is_other_work(fact: Fact) -> bool:
    return isinstance(fact, SeenEdit) or (isinstance(fact, SeenCheck) and fact.key in _MOVES_HEAD)


def _sort_of(fact: Fact) -> tuple[object, ...]:
    """Return what a later fact must share to stand in for this one. A narrow run says nothing of the whole suite."""
    if isinstance(fact, SeenEdit):
        return fact.effect, fact.test, fact.skips_added > 0, fact.skips_added < 0
    if isinstance(fact, SeenCheck):
        return fact.purpose, fact.purpose is Purpose.TEST and fact.scope is SuiteScope.WHOLE
    return ()


def _supersedes(fact: Fact, last: Fact) -> bool:
    """Whether a look at files replaces the look before it. A look with git stays: it tells the kind of turn."""
    if not isinstance(fact, SeenCheck) or not isinstance(last, SeenCheck):
        return False
    if fact.purpose is not Purpose.READ or last.purpose is not Purpose.READ:
        return False
    return fact.key.startswith("git") or not last.key.startswith("git")


def _fact_from_json(kind: str, fields: list[Any]) -> Fact:
    if kind == SeenPrompt.__name__:
        return SeenPrompt(*fields)
    if kind == SeenEdit.__name__:
        return SeenEdit(*fields)._replace(effect=EditEffect(fields[1]))
    check = SeenCheck(*fields)
    return check._replace(
        purpose=Purpose(check.purpose),
        result=Result(check.result),
        scope=SuiteScope(check.scope),
        summary=Summary(*check.summary) if check.summary else None,
        numbers=tuple(check.numbers),
        failing=tuple(check.failing),
        verdict=Verdict(check.verdict) if check.verdict else None,
        control=Control(check.control),
        means=Means(check.means),
        glimpse=Glimpse(check.glimpse) if check.glimpse else None,
        places=tuple(check.places),
        packages=tuple(check.packages),
        lacking=tuple(check.lacking),
    )
