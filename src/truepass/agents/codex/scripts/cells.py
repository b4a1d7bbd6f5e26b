"""Following scripts from their call to their last `wait`, and setting them against Codex's own events.

A "paginated" rollout has an event for each patch and for each command that ended, unless the sandbox refused it
something. A "legacy" rollout has none for commands.
"""

import re
from collections.abc import Iterator
from typing import TypedDict

from truepass.agents.reader import MOST_CALLS, Reader, table_of, text_of
from truepass.agents.trace import CUT_OFF, Command, Step

COMPLETED, RUNNING, FAILED = "completed", "running", "failed"

_MOST_OPEN = 16
_MOST_ITEMS = 200
_HEADER = r"Script (\w+)(?: with cell ID (\S+))?\nWall time:? (\d+(?:\.\d+)?) seconds.*\nOutput:\n?"
_REPEATING = ("for (", "for(", "while (", "while(", "=>", "function")


class OpenScript(TypedDict):
    """A script that has not ended yet, as the reader's state keeps it."""

    id: str
    source: str
    at: str
    items: list[str]
    """What it has printed so far."""
    commands: list[str]
    """The commands that events have told of since it started, as `line_key` gives them."""
    patches: int
    """How many patches events have told of."""
    cell: str
    """The name by which `wait` asks for more, once the script has outlasted a call."""
    told: int
    """How many of its actions were yielded while it ran."""


class Cells:
    """The scripts of one rollout. The table `early` of the state holds commands whose event may yet come."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self._state = reader, reader.state

    @property
    def has_command_events(self) -> bool:
        return bool(self._state.get("has_command_events"))

    def expect_command_events(self) -> None:
        self._state["has_command_events"] = True

    def start(self, key: str, source: str, at: str) -> None:
        if early := self._state.get("early"):
            # The event of a command that has ended would have come by now.
            self._state["early"] = {line: one for line, one in early.items() if Command(*one["command"]).running}
        script = OpenScript(id=key, source=source, at=at, items=[], commands=[], patches=0, cell="", told=0)
        self.reader.remember("scripts", key, script, most=_MOST_OPEN)

    def of_call(self, key: str) -> OpenScript | None:
        script: OpenScript | None = self.reader.recall("scripts", key)
        return script

    def of_cell(self, cell: str) -> OpenScript | None:
        return next((script for script in self._open() if script["cell"] == cell), None)

    def answered(self, script: OpenScript, output: object, at: str) -> Iterator[Step]:
        """Yield the steps that an output of `exec` or of `wait` tells of."""
        blocks = output if isinstance(output, list) else [output]
        items = [text_of(block) for block in blocks if not isinstance(block, dict) or "text" in block]
        status, seconds, has_waited = "", None, bool(script["cell"])
        if header := re.match(_HEADER, items[0] if items else ""):
            status, seconds = header[1], None if has_waited else float(header[3])
            rest = items[0][header.end() :]
            items = [rest, *items[1:]] if rest else items[1:]
            script["cell"], script["items"] = header[2] or "", (script["items"] + items)[:_MOST_ITEMS]
        if status != RUNNING:
            self.reader.take("scripts", script["id"])
        elif has_waited and not items:
            return
        if not self._is_told_by_events(script):
            from truepass.agents.codex.scripts.steps import ScriptSteps

            yield from ScriptSteps(self, script, status, seconds, at).steps()

    def note_patch(self) -> None:
        """Take note of a patch's event."""
        for script in self._open():
            script["patches"] += 1

    def with_event(self, command: Command, *, was_killed: bool) -> Command:
        """Take note of a command's event. Return the command, as the sequel of a step that has told of it."""
        self.expect_command_events()
        key = line_key(command.line)
        for script in self._open():
            script["commands"] = [*script["commands"][-MOST_CALLS:], key]
        if (early := self.reader.take("early", key)) and early["told"]:
            code = CUT_OFF if was_killed else command.exit
            return command._replace(id=Command(*early["command"]).id, exit=code, resumed=True)
        return command

    def before_its_event(self, command: Command) -> Iterator[Command]:
        """Take a script's command of which no event has told, in a rollout that has such events.

        One that still runs is held back until the agent stops, since its event will most likely come first.
        """
        key = line_key(command.line)
        was_told = table_of(self.reader.take("early", key)).get("told", False) and command.resumed
        command = command._replace(resumed=was_told)
        early = {"command": list(command), "told": was_told or not command.running, "edited": self._state.get("edited")}
        self.reader.remember("early", key, early, most=_MOST_OPEN)
        if not command.running:
            yield command

    def still_running(self) -> Iterator[Command]:
        """Yield the commands that were held back."""
        for early in self._state.get("early", {}).values():
            if not early["told"]:
                early["told"] = True
                yield Command(*early["command"])._replace(overtaken=early["edited"] != self._state.get("edited"))

    def _open(self) -> list[OpenScript]:
        return list(self._state.get("scripts", {}).values())

    def _is_told_by_events(self, script: OpenScript) -> bool:
        """Whether the script can be left unparsed, which spares the hook the import of a parser."""
        source = script["source"]
        commands = source.count("exec_command") + source.count("shell_command")
        if not self.has_command_events:
            names_no_command = not commands and "write_stdin" not in source and "tools[" not in source
            return names_no_command and (script["patches"] > 0 or "apply_patch" not in source)
        may_repeat = commands > 0 and any(cue in source for cue in _REPEATING)
        return len(script["commands"]) >= commands and not may_repeat


def line_key(line: str) -> str:
    """Return a short text by which a script's command is known again in an event."""
    line = line.strip()
    return f"{len(line)} {line[-200:]}"
