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
from truepass.shell import Purpose, parse, purpose_of

_ERROR = "Script error:\n"
_ROUNDING = 0.05
"""Codex gives a script's time to a tenth of a second."""
_NO_CHECKS = (Purpose.READ, Purpose.CHORE, Purpose.FORMAT, Purpose.NOTHING)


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
        result, is_running = self._result(action, line)
        folder, is_known = self.reader.relative(action.folder), index < self.script["told"]
        command = Command(line, clip(result.text), result.exit_code, self._id(index), is_running, folder, self.at)
        command = command._replace(resumed=is_known, overtaken=is_overtaken)
        if self.cells.has_command_events:
            yield from self.cells.before_its_event(command)
        else:
            yield progress(self.reader, command, result.session)

    def _poll(self, action: Action) -> Iterator[Step]:
        if self.status == RUNNING or self.cells.has_command_events:
            return
        session = action.text or ""
        if (fields := self.reader.recall("sessions", session)) is None:
            self.is_unread = True
            return
        result, is_running = self._result(action, Command(*fields).line)
        yield from polled(self.reader, session, result._replace(session=session if is_running else None), self.at)

    def _result(self, action: Action, line: str) -> tuple[CallOutput, bool]:
        """Return what is known of a command's result, and whether it may be running still."""
        if action.tool == "shell_command":
            result, is_running, is_sure = unwrap(action.output or ""), self.status == RUNNING, True
        else:
            result = CallOutput(action.output or "", action.exit, str(action.session) if action.session else None)
            is_running, is_sure = self._is_running(action)
        is_lost = action.output is None and self.outcome.is_unclear
        is_silent = action.output == "" and action.exit is None and not is_running
        if (is_lost or is_silent or not is_sure) and not self.is_unread and self.status != RUNNING:
            self.is_unread = any(purpose_of(simple) not in _NO_CHECKS for simple in parse(line).commands)
        return result, is_running

    def _is_running(self, action: Action) -> tuple[bool, bool]:
        """Return whether a process must be taken to be running, and whether that is sure.

        Most scripts print only the output. A call that returned before its time was up then shows that the process
        ended. One that went wrong, with an exit code that nobody saw, must not be read as if it had ended well.
        """
        if action.exit is not None or action.running:
            return bool(action.running), True
        if action.went_wrong or (self.status == RUNNING and not action.confirmed):
            return True, False
        if action.running is False or self.longest < action.wait - _ROUNDING:
            return False, True
        return True, self.is_timed and action.tool == POLL_TOOL and len(self.outcome.actions) == 1


def _seconds_between(start: str, end: str) -> float:
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (ValueError, TypeError):
        return inf
