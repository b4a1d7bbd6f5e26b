"""A call of any tool as steps: a command, edits, or a call that may have been either."""

from truepass.agents.calls import terminals
from truepass.agents.calls.commands import FOLDER_KEYS, line_of, may_run_unseen
from truepass.agents.calls.edits import edits_of
from truepass.agents.calls.endings import ending_of, is_refusal
from truepass.agents.calls.names import tool_name
from truepass.agents.reader import Reader, command_line, first_text
from truepass.agents.trace import Command, Edit, Step, ToolUse


def steps_of(reader: Reader, call: ToolUse, exit_code: int | None) -> list[Step]:
    """See `Reader.tool_steps`."""
    call = _unwrapped(call)
    name = tool_name(call.name)
    if terminals.fetches_output(reader, name, call) and (command := terminals.with_later_output(reader, name, call)):
        return [call, command]
    # Most calls only read.
    if name.is_inert:
        return [call]
    if call.failed and exit_code is None and is_refusal(call.output):
        return [call._replace(unread=False)]
    call = _with_inner_arguments(call)
    if edits := edits_of(name, call.arguments):
        return [call._replace(unread=False)] if call.failed else [_stamped(reader, edit, call) for edit in edits]
    if line := line_of(name, call):
        return [_command(reader, line, call, exit_code)]
    return [call._replace(unread=may_run_unseen(name, call))]


def _unwrapped(call: ToolUse) -> ToolUse:
    """Return the call inside one such as `use_mcp_tool`, through which some agents reach every server."""
    arguments = call.arguments
    inner = arguments.get("arguments")
    if not isinstance(inner, dict) or not (tool := first_text(arguments, "toolName", "tool_name", "tool")):
        return call
    server = first_text(arguments, "server", "server_name", "serverName") or ""
    return call._replace(name=f"mcp__{server}__{tool}", arguments=inner)


def _with_inner_arguments(call: ToolUse) -> ToolUse:
    """Return the call with the arguments that a server takes inside one table, as in `{"params": {"command": …}}`."""
    tables = [value for value in call.arguments.values() if isinstance(value, dict)]
    if len(tables) != 1 or command_line(call.arguments) or not command_line(tables[0]):
        return call
    return call._replace(arguments={**call.arguments, **tables[0]})


def _stamped(reader: Reader, edit: Edit, call: ToolUse) -> Edit:
    return edit._replace(path=reader.relative(edit.path), id=call.id, at=call.at, agent=call.agent, tool=call.name)


def _command(reader: Reader, line: str, call: ToolUse, exit_code: int | None) -> Command:
    output, code, running = ending_of(call.output, line, exit_code)
    if code is None and call.failed and not running:
        code = 1
    folder = reader.relative(first_text(call.arguments, *FOLDER_KEYS) or "")
    command = Command(line, output, code, call.id, running, folder, call.at, call.agent, tool=call.name)
    if code is None and not call.unread:
        terminals.remember_running(reader, call, command)
    return command
