"""Pi's session files, and its `--mode json`.

The entries form a tree, but going back in it restores no file. So they are read in the order in which they were
written: what a branch edited and ran still speaks for the files, and what it claimed was still said to the person.
"""

import json
import os
import re
from collections.abc import Iterator

from truepass.agents.calls.endings import ending_of
from truepass.agents.reader import (
    MOST_CALLS,
    Reader,
    Record,
    clip,
    files_in,
    first_text,
    number_of,
    paths_in,
    table_of,
    text_of,
)
from truepass.agents.trace import CUT_OFF, PERSON, Command, Continuation, Prompt, Reply, Step, ToolUse, Wake
from truepass.core.textfile import start_of

TITLE = "Pi"

_SHELLS = ("bash", "powershell")
_DELEGATING_NAME = r"agent|spawn|delegate|^task$"
_TASK_KEYS = frozenset({"task", "tasks", "prompt", "chain", "workflowScript"})
_LARGEST_SETTINGS = 2**20


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    if record.get("type") == "session":
        return {"id", "timestamp", "cwd"} <= record.keys()
    message = table_of(record.get("message"))
    return record.get("type") == "message" and (message.get("role") == "toolResult" or "stopReason" in message)


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR") or _chosen_in(_agent_folder())
    return os.path.expanduser(chosen) if chosen else os.path.join(_agent_folder(), "sessions")


def find(root: str | None) -> list[str]:
    """Return the sessions that may have started in `root` or below it, or all sessions for None."""
    # How a letter outside ASCII is spelt in a folder's name depends on how it is composed.
    name = "--" + re.sub(r"[/\\:]", "-", re.split(r".?[^\0-\x7f]", (root or "").removeprefix("/"))[0])
    folders = [home(), *paths_in(os.path.join(_agent_folder(), "sessions"), name)]
    if root and (chosen := _chosen_in(os.path.join(root, ".pi"))):
        folders.append(os.path.join(root, os.path.expanduser(chosen)))
    return [path for folder in folders for path in files_in(folder)]


def _agent_folder() -> str:
    return os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def _chosen_in(folder: str) -> str | None:
    """Return the folder for sessions that the settings in this folder name."""
    try:
        settings = json.loads(start_of(os.path.join(folder, "settings.json"), _LARGEST_SETTINGS))
    except (ValueError, RecursionError):
        return None
    return first_text(table_of(settings), "sessionDir")


class PiReader(Reader):
    def steps(self, record: Record) -> Iterator[Step]:
        kind, at = record.get("type"), first_text(record, "timestamp") or ""
        if kind == "session" and (folder := first_text(record, "cwd")):
            self.state.setdefault("folder", folder)
        if "parentId" in record:
            # What is said on another branch does not continue the last message.
            if record["parentId"] != self.state.get("leaf", record["parentId"]):
                yield Wake("", False, at)
            self.state["leaf"] = record.get("id")
        if kind in ("message", "message_end"):
            yield from self._message(record["message"], at, "")
        elif kind == "custom_message":
            yield _from_extension(record, at, "")

    def _message(self, message: Record, at: str, agent: str) -> Iterator[Step]:
        match message.get("role"):
            case "assistant":
                yield from self._assistant(message, at, agent)
            case "toolResult":
                yield from self._result(message, at, agent)
            case "user":
                text = text_of(message.get("content")).strip()
                # `/skill:name` puts the skill's whole text before what the person typed.
                typed = re.sub(r'(?s)\A<skill name="([^"]*)".*?\n</skill>\s*', r"/skill:\1 ", text, count=1)
                yield Prompt(clip(typed.strip()), at, agent)
            case "bashExecution":
                exit_code = CUT_OFF if message.get("cancelled") else number_of(message.get("exitCode"))
                yield Command(
                    str(message["command"]), clip(text_of(message.get("output"))), exit_code, at=at, agent=PERSON
                )
            case "custom" | "hookMessage":
                yield _from_extension(message, at, agent)

    def _assistant(self, message: Record, at: str, agent: str) -> Iterator[Step]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        calls = [block for block in blocks if block.get("type") == "toolCall"]
        for call in calls:
            self.remember("calls", str(call["id"]), table_of(call.get("arguments")), most=MOST_CALLS)
        for block in blocks:
            if block.get("type") == "text" and (text := text_of(block)).strip():
                yield Reply(text, at, agent)
        # An answer that broke off is no final message. Pi asks the model again after an error.
        has_broken_off = message.get("stopReason") in ("error", "aborted") and text_of(blocks)
        if calls or has_broken_off:
            yield Continuation(at, agent)

    def _result(self, message: Record, at: str, agent: str) -> Iterator[Step]:
        key, output = str(message.get("toolCallId")), clip(text_of(message.get("content")))
        if (arguments := self.take("calls", key)) is None:
            return
        call = ToolUse(str(message["toolName"]), arguments, output, bool(message.get("isError")), key, at, agent)
        if nested := table_of(message.get("nestedCalls")):
            yield from self._nested_calls(nested, call)
        elif call.name in _SHELLS:
            yield from self._command(call)
        elif _delegates(call):
            yield from self._subagents(table_of(message.get("details")), call)
        else:
            yield from self.tool_steps(call, None)

    def _command(self, call: ToolUse) -> list[Step]:
        if not call.failed:
            return self.tool_steps(call, 0)
        output, _, last = call.output.rstrip().rpartition("\n\n")
        if not (last.startswith("Command ") and (exit_code := ending_of(last).exit)):
            # An extension may refuse a command, which it does in a line, or rewrite its output without that ending.
            has_run = "\n" in call.output.strip() and not call.output.startswith("Validation failed for tool")
            return self.tool_steps(call, 1) if has_run else [call]
        return self.tool_steps(call._replace(output=output), exit_code)

    def _nested_calls(self, nested: Record, script: ToolUse) -> Iterator[Step]:
        """Yield the calls that a script made. Pi keeps their arguments if they are short, and never their results."""
        is_complete = nested.get("complete") is not False
        for each in nested.get("calls") or ():
            name, failed = str(each["name"]), each.get("status") != "ok"
            call = ToolUse(
                name, table_of(each.get("arguments")), "", False, str(each.get("id")), script.at, script.agent
            )
            if name in _SHELLS or not failed:
                yield from self.tool_steps(call._replace(unread=True), None)
        yield script._replace(unread=not is_complete)

    def _subagents(self, details: Record, call: ToolUse) -> Iterator[Step]:
        """Yield the steps of the subagents that an extension ran. Pi's own example keeps their messages here."""
        results = details.get("results")
        histories = [table_of(result).get("messages") for result in results] if isinstance(results, list) else []
        for number, messages in enumerate(histories):
            for message in messages or ():
                yield from self._message(message, call.at, f"{call.id} {number}")
        yield call._replace(unread=not call.failed and not any(histories))


READER = PiReader


def _delegates(call: ToolUse) -> bool:
    """Whether the call hands work to another agent. Pi has no such tool, and each extension names its own."""
    return bool(re.search(_DELEGATING_NAME, call.name.lower())) and not _TASK_KEYS.isdisjoint(call.arguments)


def _from_extension(message: Record, at: str, agent: str) -> Wake:
    text = clip(text_of(message.get("content")).strip())
    return Wake(text, text.startswith("truepass:"), at, agent)
