"""The command line that a call ran. Many tools have an argument `command` that no shell ever sees."""

import re
import shlex
from collections.abc import Mapping

from truepass.agents.calls.endings import ending_of
from truepass.agents.calls.names import ToolName, Verb
from truepass.agents.reader import command_line, first_text
from truepass.agents.trace import ToolUse

FOLDER_KEYS = (
    *("workdir", "dir_path", "directory", "cwd", "Cwd", "working_directory", "workingDirectory", "working_dir"),
    *("workingDir", "projectPath"),
)
_HOST_KEYS = ("host", "hostname", "hostAlias", "connectionName", "pod", "podName")
_TASK_KEYS = ("taskId", "task_id")
"""These name an item on a list of tasks. An editor's or a build tool's task has a name."""
_TYPED_KEYS = ("keys", "text", "input", "script")
_ENTER_KEYS = ("submit", "enter", "execute", "pressEnter", "press_enter", "addNewLine")
_INTERPRETERS = {
    **dict.fromkeys(("python", "python3", "py"), "python -c"),
    **dict.fromkeys(("javascript", "typescript", "js", "ts", "node"), "node -e"),
    "ruby": "ruby -e",
    "php": "php -r",
}
_SHELL_LANGUAGES = ("shell", "bash", "sh", "zsh", "powershell")
# A slash command, a statement in capitals as in SQL or Redis, an editor's `workbench.action.save`, or a key.
_NO_SHELL_LINE = r"/[\w:-]+(?:\s|$)|[A-Z]{3,}(?:\s|$)|\w+(?:\.\w+)*\.\w{5,}$|\\x\d\d$|[\^C]-?[a-zA-Z]$|[\[{]\s*[\"{]"


def line_of(name: ToolName, call: ToolUse) -> str:
    """Return the command line that the call ran, or an empty text if it ran none that can be read."""
    arguments = call.arguments
    if name.is_elsewhere or name.is_sandboxed or not _presses_enter(arguments):
        return ""
    is_typed = name.names_terminal and name.verb in (Verb.SEND, Verb.EDIT)
    if not is_typed and name.verb not in (Verb.RUN, Verb.UNKNOWN):
        return ""
    line = command_line(arguments) or _listed_lines(arguments)
    if not line and name.names_terminal:
        line = (first_text(arguments, *_TYPED_KEYS) or "").strip()
    if not line:
        return _line_for_code(arguments) if name.verb is Verb.RUN else ""
    is_own_shell = name.is_shell and not call.name.startswith("mcp")
    if not is_own_shell and re.match(_NO_SHELL_LINE, line):
        return ""
    host = first_text(arguments, *_HOST_KEYS)
    if name.is_remote or host not in (None, "", "localhost"):
        return shlex.join(["ssh", host or "remote", line])
    is_shell = name.is_shell or name.names_terminal
    return line if is_shell or _starts_known_program(line) or _has_shell_context(name, call, line) else ""


def may_run_unseen(name: ToolName, call: ToolUse) -> bool:
    """Whether a call whose command cannot be read may have run the project's code or edited it."""
    arguments = call.arguments
    if name.is_inert or name.is_remote or not _presses_enter(arguments):
        return False
    if "task" in name.own and not arguments.keys().isdisjoint(_TASK_KEYS):
        return False
    if (line := command_line(arguments)) and re.match(_NO_SHELL_LINE, line):
        return False
    if name.may_run_code or (name.verb in (Verb.RUN, Verb.UNKNOWN) and (line or _holds_a_program(name, call))):
        return True
    if "prompt" in arguments:
        # Another coding agent, which leaves no transcript here. It is known by being told where to work.
        return "codex" in name.own or first_text(arguments, *FOLDER_KEYS) is not None
    return name.verb in (Verb.RUN, Verb.UNKNOWN) and ending_of(call.output).exit is not None


def _holds_a_program(name: ToolName, call: ToolUse) -> bool:
    """`code` is also a country's or a coupon's, so it needs a verb in the name or a language beside it."""
    has_code = "code" in call.arguments and (name.verb is Verb.RUN or "language" in call.arguments)
    return has_code or "script" in call.arguments


def _presses_enter(arguments: Mapping[str, object]) -> bool:
    return arguments.get("noEnter") is not True and all(arguments.get(key) is not False for key in _ENTER_KEYS)


def _listed_lines(arguments: Mapping[str, object]) -> str:
    listed = arguments.get("commands")
    if not isinstance(listed, list):
        return ""
    lines = (command_line(each) if isinstance(each, dict) else str(each) for each in listed)
    return "\n".join(filter(None, lines))


def _line_for_code(arguments: Mapping[str, object]) -> str:
    """Return the command that does what a call with `language` and `code` does."""
    code, language = first_text(arguments, "code", "script"), (first_text(arguments, "language") or "").lower()
    if code and language in _INTERPRETERS:
        return f"{_INTERPRETERS[language]} {shlex.quote(code)}"
    return code.strip() if code and language in _SHELL_LANGUAGES else ""


def _starts_known_program(line: str) -> bool:
    from truepass.shell import parse
    from truepass.shell.programs import is_unknown

    first = next((command for pipeline in parse(line).pipelines for command in pipeline.commands), None)
    # To a tool that wraps one program, `test` and `build` are that program's subcommands.
    return first is not None and not is_unknown(first) and first.program not in ("test", "build", "install")


def _has_shell_context(name: ToolName, call: ToolUse, line: str) -> bool:
    """Whether an unknown program was given arguments and answered with an exit code."""
    is_subcommand = " " not in line or line.startswith(("test ", "build "))
    return not is_subcommand and not name.may_run_code and ending_of(call.output).exit is not None
