"""Codex's rollouts. The oldest hold bare items, later ones wrap them, and current ones add `item_completed` events."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from truepass.agents.patches import edits_of_hunks
from truepass.agents.reader import (
    MOST_CALLS,
    Reader,
    Record,
    clip,
    command_line,
    files_in,
    first_text,
    is_shell_tool,
    number_of,
    paths_in,
    table_of,
    text_of,
)
from truepass.agents.trace import Command, Continuation, Delegation, Edit, Prompt, Reply, Step, ToolUse, Wake
from truepass.core.textfile import start_of

_DAYS_SEARCHED = 14
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class _CallOutput(NamedTuple):
    text: str
    exit_code: int | None = None
    session: str | None = None
    """The session in which the command is still running."""


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    kind = record.get("type")
    if kind in ("session_meta", "response_item", "event_msg", "turn_context"):
        return isinstance(record.get("payload"), dict)
    content = record.get("content")
    first = table_of(content[0]) if isinstance(content, list) and content else {}
    return kind == "message" and first.get("type") in ("input_text", "output_text")


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def find(root: str | None) -> list[str]:
    """Return every rollout that is not a subagent's. They are filed by day, so `root` cannot narrow the search."""
    tops = (os.path.join(home(), name) for name in ("sessions", "archived_sessions"))
    paths = [path for top in tops for folder, _, _ in os.walk(top) for path in files_in(folder, "rollout-")]
    return [path for path in paths if not _parent_of(path)]


class CodexReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        session = self.state.get("session")
        if not session:
            return []
        days = _days_from(os.path.dirname(os.path.abspath(path)))[:_DAYS_SEARCHED]
        return [other for day in days for other in files_in(day) if _parent_of(other) == session]

    def steps(self, record: Record) -> Iterator[Step]:
        outer, at = record.get("type"), first_text(record, "timestamp") or ""
        item = table_of(record.get("payload")) if "payload" in record else record
        kind = item.get("type")
        if outer in ("session_meta", "turn_context"):
            self.state.setdefault("session", first_text(item, "id"))
            if folder := first_text(item, "cwd"):
                self.state.setdefault("folder", folder)
        elif kind == "item_completed":
            yield from self._completion(item, at)
        elif kind in ("user_message", "agent_message") and outer == "event_msg":
            yield from self._message(kind == "user_message", text_of(item.get("message")), "event", at)
        elif kind == "message" and item.get("role") in ("user", "assistant"):
            yield from self._message(item["role"] == "user", text_of(item["content"]), "item", at)
        elif kind == "task_complete":
            self.state.pop("said", None)
        elif kind == "exec_command_end":
            yield from self._execution(item, str(item.get("call_id")), at)
        elif kind in _CALLS:
            yield from self._call(item, at)
        elif kind in _OUTPUTS:
            yield from self._output(item, at)

    def _completion(self, event: Record, at: str) -> Iterator[Step]:
        """Yield the steps of an `item_completed` event, and note when the latest edit and the latest reply ended."""
        item = event["item"]
        if item.get("type") == "FileChange":
            self.state["edited"] = number_of(event.get("completed_at_ms"))
        elif item.get("type") == "AgentMessage":
            self.state["answered"] = number_of(event.get("completed_at_ms"))
        for step in self._completed(item, at):
            yield self._timed(step, number_of(event.get("started_at_ms"))) if isinstance(step, Command) else step

    def _timed(self, command: Command, started: int | None) -> Command:
        """Mark a command that started before the latest edit or reply. Codex records it only when it ends."""
        edited, answered = self.state.get("edited") or 0, self.state.get("answered") or 0
        if started is None:
            return command
        outlasted = started < answered and bool(self.state.get("spoke"))
        return command._replace(overtaken=started < edited, resumed=command.resumed or outlasted)

    def _message(self, from_user: bool, text: str, source: str, at: str) -> Iterator[Step]:
        """Yield a message once. Most are written twice, as an event and as an item, in either order."""
        text = text.strip()
        if from_user and text.startswith("<hook_prompt"):
            yield Wake(clip(text.partition(">")[2].rpartition("</hook_prompt")[0]), True, at)
            return
        if from_user and "<cwd>" in text[:100]:
            self.state.setdefault("folder", text.partition("<cwd>")[2].partition("<")[0])
        if from_user and text.startswith("<image"):
            text = text.rpartition("</image>")[2].strip()
        if not text or (from_user and re.match(r"<[a-z_]+[ >]|# AGENTS\.md instructions|Warning: ", text)):
            return
        said = self.state.pop("said", None)
        if said and said[0] == text[-200:] and said[1] != source:
            return
        self.state.update(said=[text[-200:], source], spoke=not from_user)
        yield Prompt(clip(text), at) if from_user else Reply(text, at)

    def _completed(self, item: Record, at: str) -> Iterator[Step]:
        kind, key = item.get("type"), str(item.get("id"))
        if kind in ("UserMessage", "AgentMessage"):
            yield from self._message(kind == "UserMessage", text_of(item.get("content")), "event", at)
        elif kind == "CommandExecution":
            yield from self._execution(item, key, at)
        elif kind == "FileChange" and item.get("status") in ("completed", None):
            self.take("calls", key)
            for path, change in item["changes"].items():
                for edit in _edits(self.relative(path), change):
                    yield edit._replace(id=key, at=at)
        elif kind == "McpToolCall":
            self.take("calls", key)
            name, output = f"mcp__{item.get('server')}__{item.get('tool')}", table_of(item.get("result")).get("content")
            failed = item.get("status") == "failed"
            yield ToolUse(name, table_of(item.get("arguments")), clip(text_of(output)), failed, key, at)
        elif str(kind).startswith(("Collab", "SubAgent")):
            yield Delegation("", at=at)

    def _execution(self, item: Record, key: str, at: str) -> Iterator[Step]:
        """Yield a command from the client's own record, which outranks what the model was shown."""
        if not command_line(item):
            return
        self.take("calls", key)
        resumed = self.take("sessions", str(item.get("process_id"))) is not None
        if item.get("status") != "declined":
            output = first_text(item, "aggregated_output") or text_of(item.get("stdout")) + text_of(item.get("stderr"))
            code = number_of(item.get("exit_code"))
            folder = self.relative((first_text(item, "cwd") or "").removeprefix("file://"))
            yield Command(
                command_line(item), clip(output), None if code == -1 else code, key, False, folder, at, resumed=resumed
            )

    def _call(self, item: Record, at: str) -> Iterator[Step]:
        if self.state.pop("spoke", False):
            yield Continuation(at)
        name = str(item.get("name") or "local_shell")
        arguments = item.get("arguments") or item.get("action") or {"input": text_of(item.get("input"))}
        arguments = table_of(_loads(arguments) if isinstance(arguments, str) else arguments)
        if name.endswith(("spawn_agent", "wait_agent")) or (
            name == "exec" and "_agent(" in str(arguments.get("input"))
        ):
            yield Delegation("", at=at)
        # The output of `exec` is whatever the model's own JavaScript chose to print.
        if name != "exec":
            self.remember(
                "calls", str(item.get("call_id")), [f"{item.get('namespace') or ''}{name}", arguments], most=MOST_CALLS
            )

    def _output(self, item: Record, at: str) -> Iterator[Step]:
        key = str(item.get("call_id"))
        if (pending := self.take("calls", key)) is None:
            return
        name, arguments = pending
        output, code, session = _unwrap(item.get("output"))
        if name == "write_stdin":
            polled = str(arguments.get("session_id"))
            if (fields := self.take("sessions", polled)) is not None:
                command = Command(*fields)
                yield self._progress(
                    command._replace(output=clip(command.output + output), exit=code, at=at, resumed=True), session
                )
            return
        refused = code is None and not session and bool(re.match(r".{0,60}(?:rejected|failed|aborted)", output))
        call = ToolUse(name, arguments, clip(output), refused or (bool(code) and not is_shell_tool(name)), key, at)
        if refused:
            yield call
            return
        for step in self.tool_steps(call, code):
            yield self._progress(step, session) if isinstance(step, Command) else step

    def _progress(self, command: Command, session: str | None) -> Command:
        """Return the command, and remember it under its session if it is still running."""
        if session:
            self.remember("sessions", session, list(command._replace(output=command.output[-4000:])))
        return command._replace(running=bool(session))


TITLE = "Codex"
READER = CodexReader


def _days_from(day: str) -> list[str]:
    """Return this folder of rollouts and, if it is named like `2026/01/31`, the folders of the later days."""
    if not re.search(r"/\d{4}/\d\d/\d\d$", day):
        return [day]
    own_month = os.path.dirname(day)
    years = paths_in(os.path.dirname(os.path.dirname(own_month)))
    months = [month for year in years for month in paths_in(year) if month >= own_month]
    return [day, *(later for month in months for later in paths_in(month) if later > day)]


def _unwrap(wrapped: object) -> _CallOutput:
    """Take a call's output from its wrapping, which is either JSON or some lines before `Output:`."""
    text = text_of(wrapped) or text_of(table_of(wrapped).get("content"))
    if text.startswith('{"') and "output" in (table := table_of(_loads(text))):
        code = number_of(table_of(table.get("metadata")).get("exit_code", table.get("exit_code")))
        return _CallOutput(
            text_of(table["output"]), code, str(table["session_id"]) if table.get("session_id") else None
        )
    head, found, output = text.partition("\nOutput:")
    if not found:
        return _CallOutput(text)
    ended = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)", head)
    session = re.search(r"(?m)^Process running with session ID (\w+)", head)
    return _CallOutput(output.removeprefix("\n"), int(ended[1]) if ended else None, session[1] if session else None)


def _edits(path: str, change: Record) -> list[Edit]:
    if change.get("type") == "add":
        return [Edit(path, "", first_text(change, "content"), whole=True)]
    if change.get("type") == "delete":
        return [Edit(path, first_text(change, "content"), "", whole=True)]
    return [Edit(path)] if change.get("move_path") else edits_of_hunks(path, text_of(change.get("unified_diff")))


def _loads(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _parent_of(path: str) -> str | None:
    """Return the id of the session that started this rollout as a subagent, if one did."""
    head = start_of(path, 2**16).partition(b"\n")[0]
    found = re.search(rb'"parent_thread_id": ?"([\w-]+)"', head)
    return found[1].decode() if found else None
