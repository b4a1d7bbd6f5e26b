"""What the readers of all transcript formats share."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from truepass.agents.trace import Command, Edit, Step, ToolUse
from truepass.core.spelling import encodable

Record = dict[str, Any]

_HEAD, _TAIL = 8_000, 24_000
_MOST_KEPT = 64
MOST_CALLS = 1000
"""How many tool calls are remembered, in one message or waiting for their results at one time."""
_SHELL_TOOLS = frozenset(
    {"bash", "shell", "run_shell_command", "exec_command", "shell_command", "local_shell", "execute_bash"}
    | {"bash_command", "run_terminal_cmd", "execute_command", "run_command", "terminal", "powershell", "container.exec"}
    | {"run", "exec", "execute", "run_shell", "run_bash", "run_in_terminal", "execute_shell_command", "start_process"}
)
_EDIT_TOOLS = frozenset(
    {"edit", "multiedit", "write", "notebookedit", "replace", "write_file", "edit_file", "create_file", "write_to_file"}
    | {"str_replace_editor", "str_replace_based_edit_tool", "file_editor", "str_replace", "replace_in_file"}
    | {"editor", "edit_block", "search_replace", "apply_diff", "replace_string_in_file", "file_write", "file_edit"}
    | {"replace_symbol_body", "insert_after_symbol", "insert_before_symbol", "replace_content", "create_text_file"}
)
PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "absolute_path", "target_file", "relative_path", "file")


class Reader:
    """Turns one format's records into steps. All that it remembers is in `state`, as plain JSON values."""

    path = ""
    """The transcript's absolute path, for a format in which its place tells what its records do not."""

    def __init__(self, state: Record) -> None:
        self.state = state

    def steps(self, record: Record) -> Iterator[Step]:
        """Yield the steps in a record. It may raise on an unexpected shape; the caller then skips the record."""
        raise NotImplementedError

    def subagent_paths(self, path: str) -> list[str]:
        """Return the files that may hold the subagents' transcripts for the transcript at `path`."""
        return []

    def is_errand(self, path: str) -> bool:
        """Whether the agent held this conversation for a purpose of its own, so that no person's turn is in it."""
        return False

    def relative(self, path: str, folder: str = "") -> str:
        """Return the path relative to the session's folder if it lies inside. A relative one starts at `folder`."""
        path = os.path.normpath(os.path.join(folder, path.replace("\\", "/"))) if path else ""
        root = self.state.get("folder", "").replace("\\", "/").rstrip("/")
        if root and (path + "/").startswith(root + "/"):
            return path[len(root) + 1 :]
        return path

    def remember(self, table: str, key: str, value: object, *, most: int = _MOST_KEPT) -> None:
        """Keep a value in a table of the state, such as a call until its result arrives.

        The oldest value gives way, so that the state stays small.
        """
        kept = self.state.setdefault(table, {})
        kept[key] = value
        if len(kept) > most:
            del kept[next(iter(kept))]

    def recall(self, table: str, key: str) -> Any:
        return self.state.get(table, {}).get(key)

    def take(self, table: str, key: str) -> Any:
        """Like `recall`, but the value is also forgotten."""
        return self.state.get(table, {}).pop(key, None)

    def tool_steps(self, call: ToolUse, exit_code: int | None) -> list[Step]:
        """Turn a finished call into a command or into edits, by the names that agents give those tools."""
        name, arguments = _own_name(call.name), call.arguments
        if name in _SHELL_TOOLS and (line := command_line(arguments)):
            folder = self.relative(first_text(arguments, "workdir", "dir_path", "directory", "cwd") or "")
            return [Command(line, call.output, exit_code, call.id, False, folder, call.at, call.agent, tool=call.name)]
        edits = [] if call.failed else edits_of(name, arguments)
        stamp: dict[str, Any] = {"id": call.id, "at": call.at, "agent": call.agent, "tool": call.name}
        return [edit._replace(path=self.relative(edit.path), **stamp) for edit in edits] or [call]


def text_of(content: object) -> str:
    """Return the text in a string, a content block or a list of blocks."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := text_of(part)))
    return text_of(content.get("text")) if isinstance(content, dict) and not content.get("thought") else ""


def first_text(table: Mapping[str, object], *keys: str) -> str | None:
    """Return the value of the first of these keys that holds a text."""
    for key in keys:
        if isinstance(value := table.get(key), str):
            return value
    return None


def table_of(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def number_of(value: object) -> int | None:
    return value if isinstance(value, int) else None


def clip(output: str) -> str:
    """Shorten a long output to its start and its end."""
    return output if len(output) <= _HEAD + _TAIL else f"{output[:_HEAD]}\n…\n{output[-_TAIL:]}"


def without_preamble(text: str, *tags: str) -> str:
    """Remove the elements with these tags that a client puts before a person's words."""
    if not text.startswith("<"):
        return text
    return re.sub(rf"(?s)\A(?:<({'|'.join(tags)})>.*?(?:</\1>|\Z)\s*)*+", "", text, count=1)


def is_shell_tool(name: str) -> bool:
    return _own_name(name) in _SHELL_TOOLS


def _own_name(name: str) -> str:
    """Return a tool's name without that of the editor or MCP server that provides it."""
    return name.rpartition("__")[2].removeprefix("functions.").lower()


def command_line(arguments: Mapping[str, object]) -> str:
    """Return the command line in a shell tool's arguments, which give it as a text or as a list of words."""
    words = arguments.get("command")
    if not isinstance(words, list):
        return (first_text(arguments, "command", "cmd", "keystrokes") or "").strip()
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return str(words[2])
    import shlex

    return shlex.join(map(str, words))


def edits_of(name: str, arguments: Mapping[str, object]) -> list[Edit]:
    """Return the edits that a call of the tool with this name makes. A tool that edits nothing gives none."""
    if name == "apply_patch":
        from truepass.agents.patches import edits_of_patch

        return edits_of_patch(first_text(arguments, "input", "patch", "patchText", "command") or "")
    path = first_text(arguments, *PATH_KEYS) if name in _EDIT_TOOLS else None
    if not path or arguments.get("command") == "view":
        return []
    if (content := first_text(arguments, "content", "file_text")) is not None:
        is_new = name.startswith("create") or arguments.get("command") == "create"
        return [Edit(path, "" if is_new else None, content, whole=True)]
    listed = arguments.get("edits")
    parts = [table_of(part) for part in listed] if isinstance(listed, list) else [arguments]
    return [
        Edit(
            path,
            first_text(part, "old_string", "old_str", "oldString", "old_text", "oldText", "old"),
            first_text(part, "new_string", "new_str", "newString", "new_text", "newText", "new"),
        )
        for part in parts
    ]


def paths_in(folder: str, prefix: str = "") -> list[str]:
    """Return the sorted paths of a folder's entries whose names start with `prefix`; none if it cannot be listed."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return []
    return [os.path.join(folder, name) for name in sorted(names) if name.startswith(prefix)]


def files_in(folder: str, prefix: str = "", endings: tuple[str, ...] = (".jsonl",)) -> list[str]:
    """Like `paths_in`, for the files that may be transcripts."""
    return [path for path in paths_in(folder, prefix) if path.endswith(endings)]


def local_path(path: str) -> str:
    """Return a path from an agent's JSON in a form that is safe to hand to the system."""
    return encodable(path[:4096].replace("\0", "?"))
