"""Commands that a tool left running in a terminal, and the later calls that fetch their output."""

import re

from truepass.agents.calls.endings import ending_of
from truepass.agents.calls.names import ToolName, Verb
from truepass.agents.reader import Reader, command_line
from truepass.agents.trace import Command, ToolUse

_TERMINALS = "terminals"
_MOST_TERMINALS = 8
_OUTPUT_KEPT = 1500
_TERMINAL_KEY = r"(?i)(?:pane|session|terminal|shell|tab|window)(?:_?(?:id|name))?|target"
# `PID 4711`, `Command ID: 3f2a`, `shellId: 0` and `tmux://command/3f2a/result`.
_PROCESS_ID = (
    r"(?:\bPID|(?i:\b(?:command|terminal|shell|process|session|with) ?_?id))\W{1,3}([\w-]+)|://\w+/([\w-]{8,})"
)
_OUTPUT_WORDS = frozenset({"output", "result", "pane", "process", "command", "resource"})
_SHORTEST_ID_IN_A_URI = 8


def remember_running(reader: Reader, call: ToolUse, command: Command) -> None:
    """Keep a command under the id of its process, or else under that of the terminal which it shares with others."""
    command = command._replace(output=command.output[-_OUTPUT_KEPT:])
    if found := re.search(_PROCESS_ID, call.output[:1000]):
        _remember(reader, found[1] or found[2], command, is_shared=False)
    terminals = [str(value) for key, value in call.arguments.items() if re.fullmatch(_TERMINAL_KEY, key)]
    if command.running and (terminals or not found):
        _remember(reader, terminals[0] if terminals else "", command, is_shared=True)


def _remember(reader: Reader, handle: str, command: Command, *, is_shared: bool) -> None:
    reader.remember(_TERMINALS, handle, [is_shared, *command], most=_MOST_TERMINALS)


def fetches_output(reader: Reader, name: ToolName, call: ToolUse) -> bool:
    """Whether the call looks at a terminal while a command is known to be running in one."""
    if not reader.state.get(_TERMINALS) or call.failed or name.is_elsewhere:
        return False
    # A shell that is given a line runs it.
    if name.is_shell and command_line(call.arguments):
        return False
    return name.verb in (Verb.READ, Verb.UNKNOWN) and (name.names_terminal or bool(name.own & _OUTPUT_WORDS))


def with_later_output(reader: Reader, name: ToolName, call: ToolUse) -> Command | None:
    """Return the running command that the call fetched, with what it shows now. None if it is about another."""
    values = [str(value) for value in call.arguments.values() if isinstance(value, str | int)]
    handle = next((each for each in reversed(reader.state[_TERMINALS]) if _is_named(each, values)), None)
    if handle is None or (not handle and not name.names_terminal):
        return None
    is_shared, *fields = reader.recall(_TERMINALS, handle)
    started, ending = Command(*fields), ending_of(call.output)
    output, exit_code = ending.output, ending.exit
    if is_shared:
        # A screen still shows earlier runs. Only what follows the echo of this line is its own.
        _, echo, after = call.output.rpartition(started.line)
        output, exit_code = after if echo else "", None
    elif started.output not in output:
        # Most servers give only what is new.
        output = f"{started.output}\n{output}"
        _remember(reader, handle, started._replace(output=output[-_OUTPUT_KEPT:]), is_shared=False)
    if exit_code is not None:
        others = {key: kept for key, kept in reader.state[_TERMINALS].items() if Command(*kept[1:]).id != started.id}
        reader.state[_TERMINALS] = others
    return started._replace(output=output, exit=exit_code, running=ending.running, at=call.at, resumed=True)


def _is_named(handle: str, values: list[str]) -> bool:
    """The empty handle is that of a tool with only one terminal."""
    is_in_uri = len(handle) >= _SHORTEST_ID_IN_A_URI and any(handle in value for value in values)
    return not handle or handle in values or is_in_uri
