"""Codex's rollouts. The oldest hold bare items, later ones wrap them, and current ones add `item_completed` events."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from truepass.agents.codex.outputs import is_refusal, loads, polled, progress, unwrap
from truepass.agents.codex.scripts.cells import Cells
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
from truepass.agents.userfolders import codex_folder
from truepass.core.textfile import start_of

_DAYS_SEARCHED = 14
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_TELLING_NOTHING = ("token_count", "reasoning")
"""A quarter of all records."""
_NESTED = "exec-"
"""How the id of a call starts that a script made."""


class _Origin(NamedTuple):
    """Who started a rollout, where no person did."""

    parent: str | None
    is_errand: bool
    """Codex started it for a purpose of its own, such as reviewing an approval or consolidating memories."""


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
    return codex_folder()


def find(root: str | None) -> list[str]:
    """Return every rollout that a person started. They are filed by day, so `root` cannot narrow the search."""
    tops = (os.path.join(home(), name) for name in ("sessions", "archived_sessions"))
    paths = [path for top in tops for folder, _, _ in os.walk(top) for path in files_in(folder, "rollout-")]
    return [path for path in paths if not any(_origin_of(path))]


class CodexReader(Reader):
    def __init__(self, state: Record) -> None:
        super().__init__(state)
        self._cells = Cells(self)

    def is_errand(self, path: str) -> bool:
        return _origin_of(path).is_errand

    def subagent_paths(self, path: str) -> list[str]:
        session = self.state.get("session")
        if not session:
            return []
        days = _days_from(os.path.dirname(os.path.abspath(path)))[:_DAYS_SEARCHED]
        return [other for day in days for other in files_in(day) if _origin_of(other) == (session, False)]

    def steps(self, record: Record) -> Iterator[Step]:
        item = table_of(record.get("payload")) if "payload" in record else record
        if (kind := item.get("type")) in _TELLING_NOTHING:
            return
        outer, at = record.get("type"), first_text(record, "timestamp") or ""
        if outer in ("session_meta", "turn_context"):
            self.state.setdefault("session", first_text(item, "id"))
            if folder := first_text(item, "cwd"):
                self.state.setdefault("folder", folder)
            if item.get("history_mode") == "paginated":
                self._cells.expect_command_events()
        elif kind == "item_completed":
            yield from self._completion(item, at)
        elif kind in ("user_message", "agent_message") and outer == "event_msg":
            yield from self._message(kind == "user_message", item, "event", at)
        elif kind == "message" and item.get("role") in ("user", "assistant"):
            yield from self._message(item["role"] == "user", item, "item", at)
        elif kind == "task_complete":
            self.state.pop("said", None)
        elif kind == "exec_command_end":
            yield from self._execution(item, str(item.get("call_id")), at)
        elif kind in _CALLS:
            yield from self._call(item, at)
        elif kind in _OUTPUTS:
            yield from self._output(item, at)
        elif kind == "patch_apply_end" and str(item.get("call_id")).startswith(_NESTED) and item.get("success"):
            yield from self._changes(item, item["call_id"], at)
        elif kind == "mcp_tool_call_end" and str(item.get("call_id")).startswith(_NESTED):
            result = table_of(item.get("result"))
            failed = "Ok" not in result or bool(result["Ok"].get("isError"))
            yield from self._mcp_call(item["invocation"], result.get("Ok"), item["call_id"], at, failed=failed)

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

    def _message(self, from_user: bool, item: Record, source: str, at: str) -> Iterator[Step]:
        """Yield a message once. Most are written twice, as an event and as an item, in either order."""
        text = text_of(item["content"] if source == "item" else item.get("content", item.get("message"))).strip()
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
        if not from_user and item.get("phase") != "commentary":
            yield from self._cells.still_running()
        yield Prompt(clip(text), at) if from_user else Reply(text, at)

    def _completed(self, item: Record, at: str) -> Iterator[Step]:
        kind, key = item.get("type"), str(item.get("id"))
        if kind in ("UserMessage", "AgentMessage"):
            yield from self._message(kind == "UserMessage", item, "event", at)
        elif kind == "CommandExecution":
            yield from self._execution(item, key, at)
        elif kind == "FileChange" and item.get("status") in ("completed", None):
            yield from self._changes(item, key, at)
        elif kind == "McpToolCall":
            yield from self._mcp_call(item, item.get("result"), key, at, failed=item.get("status") == "failed")
        elif str(kind).startswith(("Collab", "SubAgent")):
            yield Delegation("", at=at)

    def _changes(self, item: Record, key: str, at: str) -> Iterator[Step]:
        self.take("calls", key)
        self._cells.note_patch()
        for path, change in item["changes"].items():
            for edit in _edits(self.relative(path), change):
                yield edit._replace(id=key, at=at)

    def _mcp_call(self, call: Record, result: object, key: str, at: str, *, failed: bool) -> list[Step]:
        self.take("calls", key)
        name, output = f"mcp__{call.get('server')}__{call.get('tool')}", text_of(table_of(result).get("content"))
        return self.tool_steps(ToolUse(name, table_of(call.get("arguments")), clip(output), failed, key, at), None)

    def _execution(self, item: Record, key: str, at: str) -> Iterator[Step]:
        """Yield a command from the client's own record, which outranks what the model was shown."""
        if not (line := command_line(item)):
            return
        self.take("calls", key)
        resumed = self.take("sessions", str(item.get("process_id"))) is not None
        output = first_text(item, "aggregated_output") or text_of(item.get("stdout")) + text_of(item.get("stderr"))
        code = number_of(item.get("exit_code"))
        folder = self.relative((first_text(item, "cwd") or "").removeprefix("file://"))
        command = Command(line, clip(output), None if code == -1 else code, key, False, folder, at, resumed=resumed)
        if key.startswith(_NESTED):
            command = self._cells.with_event(command, was_killed=code == -1)
        if item.get("status") != "declined":
            yield command

    def _call(self, item: Record, at: str) -> Iterator[Step]:
        if self.state.pop("spoke", False):
            yield Continuation(at)
        name, key = str(item.get("name") or "local_shell"), str(item.get("call_id"))
        if name == "exec" and (source := first_text(item, "input")) is not None:
            self._cells.start(key, source, at)
            if "_agent(" in source:
                yield Delegation("", at=at)
            return
        arguments = item.get("arguments") or item.get("action") or {"input": text_of(item.get("input"))}
        arguments = table_of(loads(arguments) if isinstance(arguments, str) else arguments)
        if name.endswith(("spawn_agent", "wait_agent")):
            yield Delegation("", at=at)
        self.remember("calls", key, [f"{item.get('namespace') or ''}{name}", arguments], most=MOST_CALLS)

    def _output(self, item: Record, at: str) -> Iterator[Step]:
        key = str(item.get("call_id"))
        if (pending := self.take("calls", key)) is None:
            # What a script sends with `notify` comes as a further output, which has the tool's name.
            if not item.get("name") and (script := self._cells.of_call(key)):
                yield from self._cells.answered(script, item.get("output"), at)
            return
        name, arguments = pending
        if name == "wait" and "cell_id" in arguments:
            if script := self._cells.of_cell(str(arguments["cell_id"])):
                yield from self._cells.answered(script, item.get("output"), at)
            return
        output, code, session = result = unwrap(item.get("output"))
        if name == "write_stdin":
            yield from polled(self, str(arguments.get("session_id")), result, at)
            return
        refused = code is None and not session and is_refusal(output)
        call = ToolUse(name, arguments, clip(output), refused or (bool(code) and not is_shell_tool(name)), key, at)
        for step in [call] if refused else self.tool_steps(call, code):
            yield progress(self, step, session) if isinstance(step, Command) else step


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


def _edits(path: str, change: Record) -> list[Edit]:
    if change.get("type") == "add":
        return [Edit(path, "", first_text(change, "content"), whole=True)]
    if change.get("type") == "delete":
        return [Edit(path, first_text(change, "content"), "", whole=True)]
    return [Edit(path)] if change.get("move_path") else edits_of_hunks(path, text_of(change.get("unified_diff")))


@lru_cache(maxsize=4096)
def _origin_of(path: str) -> _Origin:
    """Return who started a rollout. Any subagent that the conversation's model did not spawn is an errand."""
    head = start_of(path, 2**16).partition(b"\n")[0]
    parent = re.search(rb'"parent_thread_id": ?"([\w-]+)"', head)
    source = re.search(rb'"source": ?\{"(?:subagent|internal)": ?\{?"(\w+)"', head)
    is_errand = source is not None and source[1] != b"thread_spawn"
    return _Origin(parent[1].decode() if parent else None, is_errand)
