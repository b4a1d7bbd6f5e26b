"""What a script did, as the steps of a trace, less those that Codex's own events have told."""

import re
from collections.abc import Iterator
from datetime import datetime
from math import inf

from truepass.agents.codex.outputs import CallOutput, is_refusal, polled, progress, unwrap
from truepass.agents.codex.scripts.cells import COMPLETED, FAILED, RUNNING, Cells, OpenScript, line_key
from truepass.agents.codex.scripts.outcomes import Action, outcome_of
from truepass.agents.codex.scripts.ways import PATCH_TOOL, POLL_TOOL
from truepass.agents.reader import clip
from truepass.agents.trace import SCRIPT_MARK, Command, Step, ToolUse

_ERROR = "Script error:\n"
_ROUNDING = 0.05
"""Codex gives a script's time to a tenth of a second."""


class ScriptSteps:
    """The steps at one output of a script. `seconds` is how long the script took, where Codex tells."""

    def __init__(self, cells: Cells, script: OpenScript, status: str, seconds: float | None, at: str) -> None:
        self.cells, self.reader = cells, cells.reader
        self.script, self.status, self.at = script, status, at
        self.is_timed = seconds is not None
        self.longest = _seconds_between(script["at"], at) if seconds is None else seconds
        """The script took no longer than this."""
        items = script["items"]
        has_error = status == FAILED and bool(items) and items[-1].startswith(_ERROR)
        self.error = items[-1].removeprefix(_ERROR) if has_error else ""
        self.outcome = outcome_of(script["source"], items[:-1] if has_error else items, is_whole=status == COMPLETED)
        self.is_unread = self.outcome.has_more

    def steps(self) -> Iterator[Step]:
        if self.error.startswith("SyntaxError") and "\n    at " not in self.error:
            # It was not even compiled. `JSON.parse` raises the same error, but from within the script.
            return
        actions, recorded = self._actions_taken(), list(self.script["commands"])
        patches = [index for index, action in enumerate(actions) if action.tool == PATCH_TOOL]
        patches_told = patches[: self.script["patches"]]
        for index, action in enumerate(actions):
            if action.text is None and index not in patches_told:
                self.is_unread = True
            elif action.tool == PATCH_TOOL:
                yield from () if index in patches_told else self._patch(action, index)
            elif action.tool == POLL_TOOL:
                yield from self._poll(action)
            elif (key := line_key(action.text or "")) in recorded:
                recorded.remove(key)
            else:
                # An event has put the patch into the trace already, ahead of the commands that came before it.
                is_overtaken = bool(patches_told) and (index < patches_told[-1] or action.races_patch)
                yield from self._command(action, index, is_overtaken=is_overtaken)
        self.script["told"] = len(actions)
        if self.is_unread and self.status != RUNNING and not self.cells.has_command_events:
            given, output = {"input": self.script["source"]}, clip("\n".join(self.script["items"]))
            yield ToolUse("exec", given, output, self.status == FAILED, self.script["id"], self.at, unread=True)

    def _actions_taken(self) -> list[Action]:
        """Return the actions that the script got to. One that still runs is taken to get as far as its next patch."""
        actions = self.outcome.actions
        if self.status == COMPLETED:
            return actions
        patches = [index for index, action in enumerate(actions) if action.tool == PATCH_TOOL]
        applied, pending = patches[: self.script["patches"]], patches[self.script["patches"] :]
        if self.status == RUNNING or (pending and re.match("apply_patch|patch rejected", self.error)):
            return actions[: pending[0]] if pending else actions
        reached = [index for index, action in enumerate(actions) if action.confirmed]
        taken = actions[: max([*reached, *applied], default=-1) + 1]
        rest = actions[len(taken) :]
        if len(rest) == 1 and rest[0].tool == "shell_command" and self.error.startswith("Exit code:"):
            return [*taken, rest[0]._replace(output=self.error)]
        if rest and not (len(rest) == 1 and is_refusal(self.error)):
            self.is_unread = True
        return taken

    def _id(self, index: int) -> str:
        return f"{self.script['id']}{SCRIPT_MARK}{index}"

    def _patch(self, action: Action, index: int) -> list[Step]:
        call = ToolUse(PATCH_TOOL, {"input": action.text}, id=self._id(index), at=self.at)
        return self.reader.tool_steps(call, None)

    def _command(self, action: Action, index: int, *, is_overtaken: bool) -> Iterator[Step]:
        line = (action.text or "").strip()
        result, is_running = _result(action, line), self._is_running(action)
        folder, is_known = self.reader.relative(action.folder), index < self.script["told"]
        command = Command(line, clip(result.text), result.exit_code, self._id(index), bool(is_running), folder, self.at)
        command = command._replace(resumed=is_known, overtaken=is_overtaken)
        if self.cells.has_command_events:
            # One that had ended would most likely have had its event.
            yield from self.cells.before_its_event(command._replace(running=is_running is not False))
        else:
            yield progress(self.reader, command, result.session)

    def _poll(self, action: Action) -> Iterator[Step]:
        if self.status == RUNNING or self.cells.has_command_events:
            return
        session = action.text or ""
        if (fields := self.reader.recall("sessions", session)) is None:
            self.is_unread = True
            return
        is_running = self._is_running(action)
        result = _result(action, Command(*fields).line)._replace(session=None if is_running is False else session)
        for command in polled(self.reader, session, result, self.at):
            yield command._replace(running=bool(is_running))

    def _is_running(self, action: Action) -> bool | None:
        """Return whether the process is still running, or None if there is no telling.

        Most scripts print only the output. A call that returned before its time was up then shows that the process
        ended. One that took all its time may also have waited for an approval, unless it only polled.
        """
        if action.running is not None:
            return action.running
        if self.status == RUNNING and not action.confirmed:
            return True
        if action.tool == "shell_command" or self.longest < action.wait - _ROUNDING:
            return False
        is_lone_poll = action.tool == POLL_TOOL and len(self.outcome.actions) == 1
        return True if is_lone_poll and self.is_timed else None


def _result(action: Action, line: str) -> CallOutput:
    if action.tool == "shell_command":
        return unwrap(action.output or "")
    # In a line of several commands, an output that was not printed would read as a silence that tells of success.
    code = None if action.output is None and re.search(r"[|;\n]", line) else action.exit
    return CallOutput(action.output or "", code, str(action.session) if action.running and action.session else None)


def _seconds_between(start: str, end: str) -> float:
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (ValueError, TypeError):
        return inf
