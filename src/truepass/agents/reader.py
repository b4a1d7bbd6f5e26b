"""What the readers of all transcript formats share."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from truepass.agents.calls.names import tool_name
from truepass.agents.trace import Step, ToolUse
from truepass.core.spelling import encodable

Record = dict[str, Any]

_HEAD, _TAIL = 8_000, 24_000
_MOST_KEPT = 64
MOST_CALLS = 1000
"""How many tool calls are remembered, in one message or waiting for their results at one time."""
PATH_KEYS = (
    *("file_path", "path", "filePath", "notebook_path", "absolute_path", "target_file", "relative_path", "file"),
    *("pathInProject", "filepath", "filename", "fileName", "TargetFile", "target_notebook"),
)
_COMMAND_KEYS = ("command", "cmd", "command_line", "commandLine", "CommandLine", "shell_command", "keystrokes")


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
        """Turn a call into a command or into edits, by its shape. Any other call comes back as a `ToolUse`.

        `exit_code` is the one that the agent recorded beside the output, if any. For a call whose result was not
        recorded, set `call.unread`.
        """
        # That module builds on this one.
        from truepass.agents.calls.steps import steps_of

        return steps_of(self, call, exit_code)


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
    """Whether a tool's name alone says that it runs a command line on this machine."""
    return tool_name(name).is_shell


def command_line(arguments: Mapping[str, object]) -> str:
    """Return the command line in a shell tool's arguments, which give it as a text or as a list of words."""
    words = arguments.get("command") or arguments.get("cmd") or arguments.get("argv")
    more = arguments.get("args")
    if isinstance(words, str) and isinstance(more, list) and more and " " not in words:
        words = [words, *more]
    if not isinstance(words, list):
        return (first_text(arguments, *_COMMAND_KEYS) or "").strip()
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return str(words[2])
    import shlex

    return shlex.join(map(str, words))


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
