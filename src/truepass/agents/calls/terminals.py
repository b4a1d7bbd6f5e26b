"""Commands that a tool left running in a terminal, and the later calls that fetch their output."""

import re

from truepass.agents.calls.endings import ending_of
from truepass.agents.calls.names import Action, ToolName
from truepass.agents.reader import Reader, command_line
from truepass.agents.trace import Command, ToolUse

_TERMINALS = "terminals"
_MOST_TERMINALS = 8
_TERMINAL_KEY = r"(?i)(?:pane|session|terminal|shell|tab|window)(?:_?(?:id|name))?|target"
# `PID 4711`, `Command ID: 3f2a`, `shellId: 0` and `tmux://command/3f2a/result`.
_PROCESS_ID = (
    r"(?:\bPID|(?i:\b(?:command|terminal|shell|process|session|with) ?_?id))\W{1,3}([\w-]+)|://\w+/([\w-]{8,})"
)
_OUTPUT_WORDS = frozenset({"output", "result", "pane", "process", "command", "resource"})
_SHORTEST_ID_IN_A_URI = 8


def remember_running(reader: Reader, call: ToolUse, command: Command) -> None:
    """Keep a command under the id of its process, or else under that of the terminal which it shares with others."""
    if found := re.search(_PROCESS_ID, call.output[:1000]):
        handle, is_shared = found[1] or found[2], False
        reader.remember(_TERMINALS, handle, [is_shared, *command], most=_MOST_TERMINALS)
    terminals = [str(value) for key, value in call.arguments.items() if re.fullmatch(_TERMINAL_KEY, key)]
    if terminals or not found:
        reader.remember(_TERMINALS, terminals[0] if terminals else "", [True, *command], most=_MOST_TERMINALS)


def fetches_output(reader: Reader, name: ToolName, call: ToolUse) -> bool:
    """Whether the call looks at a terminal while a command is known to be running in one."""
    if not reader.state.get(_TERMINALS) or call.failed or name.is_elsewhere:
        return False
    # A shell that is given a line runs it.
    if name.is_shell and command_line(call.arguments):
        return False
    return name.action in (Action.READ, Action.UNKNOWN) and (name.names_terminal or bool(name.own & _OUTPUT_WORDS))


def with_later_output(reader: Reader, call: ToolUse) -> Command | None:
    """Return the running command that the call fetched, with what it shows now. None if it is about another."""
    values = [str(value) for value in call.arguments.values() if isinstance(value, str | int)]
    handle = next((each for each in reversed(reader.state[_TERMINALS]) if _is_named(each, values)), None)
    if handle is None:
        return None
    is_shared, *fields = reader.recall(_TERMINALS, handle)
    started, ending = Command(*fields), ending_of(call.output)
    output, exit_code = ending.output, ending.exit
    if is_shared:
        # A screen still shows earlier runs. Only what follows the echo of this line is its own.
        _, echo, after = call.output.rpartition(started.line)
        output, exit_code = after if echo else "", None
    if exit_code is not None:
        reader.state[_TERMINALS] = {key: kept for key, kept in reader.state[_TERMINALS].items() if kept[1:] != fields}
    return started._replace(output=output, exit=exit_code, running=ending.running, at=call.at, resumed=True)


def _is_named(handle: str, values: list[str]) -> bool:
    """The empty handle is that of a tool with only one terminal."""
    is_in_uri = len(handle) >= _SHORTEST_ID_IN_A_URI and any(handle in value for value in values)
    return not handle or handle in values or is_in_uri
