"""Commands that Claude Code runs in the background, or with its Monitor tool, and what later rows tell of them."""

import re
from collections.abc import Iterator

from truepass.agents.calls.endings import result_so_far
from truepass.agents.reader import Reader, Record, first_text
from truepass.agents.trace import CUT_OFF, Command, Delegation, Step, ToolUse

MONITOR_TOOL = "Monitor"

_STOPPING_TOOLS = ("TaskStop", "KillShell", "KillBash")
_OUTPUT_KEPT = 1500
# `completed (exit code 0)`, `failed with exit code 1`, and a monitor's `script failed (exit 1)`.
_EXIT_CODE = r"exit (?:code )?(-?\d{1,10})\)?\s*(?:</summary>|$)"


def task_of(call: ToolUse, details: Record) -> str:
    """Return the id under which a command goes on in the background, or an empty text if it has ended."""
    if task := details.get("backgroundTaskId") or (call.name == MONITOR_TOOL and details.get("taskId")):
        return str(task)
    if not call.output.startswith(("Command ", "Monitor started")):
        return ""
    found = re.match(r"(?:Command .*background.*?ID:|Monitor started \(task) (\w+)", call.output[:1000])
    return found[1] if found else ""


def later_output(reader: Reader, call: ToolUse) -> Iterator[Step]:
    """Yield a background command again if this call stopped it, fetched its output or read its output file."""
    if call.failed or not (tasks := reader.state.get("tasks")):
        return
    named = first_text(call.arguments, "task_id", "bash_id", "shell_id", "file_path", "command") or ""
    for task in [task for task in tasks if named == task or f"{task}.output" in named]:
        command = Command(*tasks[task])._replace(at=call.at, resumed=True)
        if call.name in _STOPPING_TOOLS:
            command = command._replace(running=False, exit=CUT_OFF if command.running else command.exit)
        else:
            output = re.sub(r"(?m)^ *\d+[→\t]", "", call.output) if call.name == "Read" else call.output
            command = command._replace(output=output)
            if code := re.search(r"<exit_code>(-?\d{1,10})</exit_code>", output):
                command = command._replace(exit=int(code[1]), running=False)
        _remember(reader, task, command)
        yield command


def notified(reader: Reader, text: str, at: str, agent: str) -> Iterator[Step]:
    """Yield a step for each command, monitor, subagent or workflow that a notification tells of."""
    for part in text.split("<task-id>")[1:]:
        task = part.partition("<")[0]
        if (fields := reader.recall("tasks", task)) is None:
            yield Delegation(task, True, at, agent)
            continue
        command = Command(*fields)._replace(at=at, resumed=True)
        head, _, rest = part.partition("<event>")
        if event := rest.partition("</event>")[0]:
            printed = event.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
            command = command._replace(output=f"{command.output}\n{printed}".lstrip("\n"))
        # A monitor's notification without a status only passes on some lines.
        if command.tool != MONITOR_TOOL or "<status>" in head:
            command = command._replace(exit=_exit_code(head, command), running=False)
        _remember(reader, task, command)
        if command.running:
            command = command._replace(output=result_so_far(command.output))
        yield command
        if event and command.output:
            # A monitor may follow the output file of another command.
            yield from later_output(reader, ToolUse(MONITOR_TOOL, {"command": command.line}, command.output, at=at))


def _exit_code(notification: str, command: Command) -> int:
    if code := re.search(_EXIT_CODE, notification):
        return int(code[1])
    has_ended = command.tool != MONITOR_TOOL or "stream ended" in notification
    return 0 if has_ended and "<status>completed<" in notification else CUT_OFF


def _remember(reader: Reader, task: str, command: Command) -> None:
    reader.remember("tasks", task, list(command._replace(output=command.output[-_OUTPUT_KEPT:])))
