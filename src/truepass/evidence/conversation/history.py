"""The facts of a conversation so far, gathered step by step in bounded space."""

from collections.abc import Sequence
from typing import Any

from truepass.agents.trace import Command, Edit, Prompt, Step, ToolUse
from truepass.core.verdict import Control, Verdict
from truepass.evidence.conversation.commands import check_of_tool, facts_of
from truepass.evidence.conversation.edits import edit_fact, with_settings
from truepass.evidence.conversation.facts import Fact, Result, SeenCheck, SeenEdit, SeenPrompt, SuiteScope
from truepass.evidence.conversation.prose import readable
from truepass.evidence.conversation.results import with_result
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose
from truepass.testruns.records import Summary

_VERSION = 2
_MOST_FACTS = 600
_LONGEST_REQUEST = 2000
_MOVES_HEAD = ("git rebase", "git merge", "git pull", "git cherry-pick")
_PASSIVE = (Purpose.READ, Purpose.CHORE, Purpose.FORMAT)


class ConversationFacts:
    """Give it a trace's steps with `add`, or facts from elsewhere with `record`, and pass `facts` to `decide`."""

    def __init__(self, root: str = "", *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> None:
        """`root` is the project's folder; `tests` and `sources` are the settings of those names."""
        self.root = root
        self.facts: list[Fact] = []
        self._tests, self._sources = tests, sources
        self._throwaways: list[str] = []

    def add(self, step: Step) -> None:
        if isinstance(step, Prompt) and not step.agent:
            self.record(SeenPrompt(readable(step.text[:_LONGEST_REQUEST])))
        elif isinstance(step, Command):
            self._add_command(step)
        elif isinstance(step, Edit) and not (step.agent and self._repeats(step)):
            self.record(edit_fact(step, tests=self._tests, sources=self._sources))
        elif isinstance(step, ToolUse) and (check := check_of_tool(step)):
            self._read_log(str(step.arguments.get("file_path", "")), step.output)
            self.record(check)

    def record(self, fact: Fact) -> None:
        last = self.facts[-1] if self.facts else None
        if isinstance(fact, SeenEdit):
            if fact.throwaway:
                self._throwaways = [*self._throwaways[-20:], fact.path]
            if fact.undoes and self._undo(fact):
                return
        elif _supersedes(fact, last):
            self.facts.pop()
        self.facts.append(fact)
        if len(self.facts) > _MOST_FACTS:
            self._forget()

    def to_json(self) -> dict[str, Any]:
        """Plain values for `from_json`."""
        facts = [[type(fact).__name__, *fact] for fact in self.facts]
        return {"version": _VERSION, "facts": facts, "throwaways": self._throwaways}

    def from_json(self, stored: dict[str, Any]) -> bool:
        """Take up a stored history. False if it is of another version, and the transcript must be read afresh."""
        if stored.get("version") != _VERSION:
            return False
        self.facts = [_fact(kind, fields) for kind, *fields in stored["facts"]]
        self._throwaways = stored["throwaways"]
        return True

    def _add_command(self, command: Command) -> None:
        facts = [
            with_settings(fact, tests=self._tests, sources=self._sources) if isinstance(fact, SeenEdit) else fact
            for fact in facts_of(command, root=self.root, throwaways=self._throwaways)
        ]
        if command.id and (command.running or command.resumed or command.agent):
            places = [
                index
                for index, fact in enumerate(self.facts)
                if not isinstance(fact, SeenPrompt) and fact.id == command.id
            ]
            if places:
                # It speaks for the files as they were when it started, so its result goes where its start is.
                news = {fact.key: fact for fact in facts if isinstance(fact, SeenCheck)}
                for index in places:
                    old = self.facts[index]
                    if isinstance(old, SeenCheck) and (new := news.get(old.key)) and (new.summary or not old.summary):
                        self.facts[index] = new._replace(aside=old.aside)
                        if command.running and new.purpose is Purpose.RUN and "compil" in command.output.lower():
                            # A development server's log tells of the latest files, but only that they build.
                            self.record(new._replace(purpose=Purpose.BUILD, id=""))
                return
        if all(isinstance(fact, SeenCheck) and fact.purpose in _PASSIVE for fact in facts):
            self._read_log(command.line, command.output)
        if command.overtaken and (edits := [fact for fact in self.facts if isinstance(fact, SeenEdit)]):
            place = self.facts.index(next(edit for edit in edits if edit.id == edits[-1].id))
            self.facts[place:place] = facts
            if len(self.facts) > _MOST_FACTS:
                self._forget()
            return
        for fact in facts:
            self.record(fact)

    def _read_log(self, naming: str, output: str) -> None:
        """A look at the file that took a check's output tells that check's result."""
        for index in range(len(self.facts) - 1, max(len(self.facts) - 12, -1), -1):
            check = self.facts[index]
            if isinstance(check, SeenCheck) and check.log and check.log in naming:
                read = with_result(check, output, None, seen=True)
                if check.result is Result.UNSEEN or (
                    read.summary != check.summary and check.result is not Result.FAILED
                ):
                    self.facts[index] = read
                return

    def _repeats(self, edit: Edit) -> bool:
        """A subagent's step can be both in its own file and in its parent's."""
        if not edit.id or not any(isinstance(fact, SeenEdit) and fact.id == edit.id for fact in self.facts):
            return False
        return edit_fact(edit, tests=self._tests, sources=self._sources).mark in {
            fact.mark for fact in self.facts if isinstance(fact, SeenEdit) and fact.id == edit.id
        }

    def _undo(self, change: SeenEdit) -> bool:
        """Cancel a change against the one in this turn that it takes back."""
        for start in range(len(self.facts) - 1, -1, -1):
            fact = self.facts[start]
            if isinstance(fact, SeenPrompt):
                return False
            if isinstance(fact, SeenEdit) and fact.mark == change.undoes:
                break
        else:
            return False
        whole_file = change.undoes.startswith(("create ", "copy "))
        between = self.facts[start + 1 :]
        # A stash that only cleared the way for a rebase or for other work was no experiment.
        made_room = change.undoes == "stash" and any(
            isinstance(fact, SeenEdit) or (isinstance(fact, SeenCheck) and fact.key in _MOVES_HEAD) for fact in between
        )
        kept: list[Fact] = []
        for fact in between:
            if isinstance(fact, SeenCheck) and not made_room and not change.undoes.startswith("create "):
                kept.append(fact._replace(aside=True))
            elif not (whole_file and isinstance(fact, SeenEdit) and fact.path == change.path):
                kept.append(fact)
        # One copy may be put back many times.
        self.facts[start:] = (
            [SeenEdit(change.path, EditEffect.NONE, mark=change.undoes), *kept]
            if change.undoes.startswith("copy ")
            else kept
        )
        return True

    def _forget(self) -> None:
        """Drop the older half, but for the last fact of each sort, in their order."""
        older, newer = self.facts[: -_MOST_FACTS // 2], self.facts[-_MOST_FACTS // 2 :]
        last = {_sort(fact): index for index, fact in enumerate(older)}
        self.facts = [older[index] for index in sorted(last.values())] + newer


def _sort(fact: Fact) -> tuple[object, ...]:
    """What a later fact must share to stand in for it. A narrow run says nothing of the whole suite's."""
    if isinstance(fact, SeenEdit):
        return fact.effect, fact.test, fact.skips_added > 0, fact.skips_added < 0
    if isinstance(fact, SeenCheck):
        return fact.purpose, fact.purpose is Purpose.TEST and fact.scope is SuiteScope.WHOLE
    return ()


def _supersedes(fact: Fact, last: Fact | None) -> bool:
    """Of a run of looks at files only the last is kept, and git's tell what kind of turn it was."""
    if not (
        isinstance(fact, SeenCheck) and isinstance(last, SeenCheck) and fact.purpose is last.purpose is Purpose.READ
    ):
        return False
    return fact.key.startswith("git") or not last.key.startswith("git")


def _fact(kind: str, fields: list[Any]) -> Fact:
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
    )
