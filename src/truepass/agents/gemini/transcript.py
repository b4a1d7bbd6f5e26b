"""Gemini CLI's chats: JSON lines in which a message is written again as it grows, or one older JSON document."""

import os
from collections.abc import Iterator

from truepass.agents.gemini.shell import shell_result
from truepass.agents.reader import (
    MOST_CALLS,
    Reader,
    Record,
    clip,
    files_in,
    first_text,
    paths_in,
    table_of,
    text_of,
    without_preamble,
)
from truepass.agents.trace import CUT_OFF, Command, Continuation, Delegation, Edit, Prompt, Reply, Step, ToolUse, Wake
from truepass.agents.userfolders import gemini_folder
from truepass.core.textfile import start_of

TITLE = "Gemini CLI"
DOCUMENT_KEY = "messages"
NAMES_FOLDER = False
_SHELL_TOOL = "run_shell_command"


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    return ("projectHash" in record and "sessionId" in record) or (
        record.get("type") == "gemini" and "content" in record
    )


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return os.path.join(gemini_folder(), "tmp")


def find(root: str | None) -> list[str]:
    """Return the chats of the project at `root` and of projects below it, or all chats for None."""
    folders = [folder for folder in paths_in(home()) if root is None or _belongs(folder, root)]
    return [path for folder in folders for path in _chats(folder)]


def files_by_project(root: str) -> bool:
    """Whether what `find` gives for `root` belongs to it."""
    return True


def _chats(folder: str) -> list[str]:
    return files_in(f"{folder}/chats", "session-", (".json", ".jsonl"))


def _belongs(folder: str, root: str) -> bool:
    """Whether a folder of chats belongs to the project at `root`.

    Such a folder is named by the hash of the project's path, or holds the path, or has chats that begin with the hash.
    """
    from hashlib import sha256

    digest = sha256(os.fsencode(root)).hexdigest()
    for path in (os.path.join(folder, ".project_root"), *_chats(folder)[:1]):
        head = os.fsdecode(start_of(path, 4096))
        if digest in head or f"{head.strip()}/".startswith(f"{root}/"):
            return True
    return os.path.basename(folder) == digest


class GeminiReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        session = os.path.basename(self.state.get("session", ""))
        return files_in(os.path.join(os.path.dirname(path), session)) if session.strip(".") else []

    def steps(self, record: Record) -> Iterator[Step]:
        kind, key, at = record.get("type"), str(record.get("id")), first_text(record, "timestamp") or ""
        if "projectHash" in record:
            self.state.update(session=str(record.get("sessionId")), hash=str(record["projectHash"]))
        elif kind in ("user", "gemini"):
            text = text_of(record.get("content")).strip()
            if text and ("id" not in record or self.recall("seen", key) != len(text)):
                self.remember("seen", key, len(text), most=MOST_CALLS)
                if kind == "user":
                    yield from self._user(text, record, at)
                else:
                    yield Reply(text, at)
            yield from self._new_calls(record, key, at)

    def _new_calls(self, message: Record, key: str, at: str) -> Iterator[Step]:
        """Yield each call of a message once, when it has ended. `key` is the message's id."""
        for index, call in enumerate(message.get("toolCalls") or ()):
            name = f"{key} {call.get('id', index)}"
            has_ended = call.get("status", "success") in ("success", "error", "cancelled")
            if self.recall("seen", name):
                continue
            if has_ended:
                self.remember("seen", name, True, most=MOST_CALLS)
                yield from self._call(call, first_text(call, "timestamp") or at)
            else:
                yield Continuation(at)

    def _user(self, text: str, record: Record, at: str) -> Iterator[Step]:
        text = without_preamble(text, "hook_context", "session_context", "state_snapshot")
        shown = without_preamble(text_of(record.get("displayContent")), "hook_context").strip()
        # A hook's reason is sent as the user's text, and displayed as the prompt that it interrupted.
        shows_last_prompt = shown and shown[:200] == self.state.get("prompt") and not text.startswith(shown)
        if shows_last_prompt or text.startswith("truepass:"):
            yield Wake(clip(text), True, at)
        elif text.startswith("System: "):
            yield Wake(clip(text), False, at)
        elif text:
            self.state["prompt"] = (shown or text)[:200]
            yield Prompt(clip(shown or text), at)

    def _call(self, record: Record, at: str) -> Iterator[Step]:
        output = _output_of(record)
        name, failed = str(record["name"]), record.get("status", "success") != "success"
        call = ToolUse(name, table_of(record.get("args")), clip(output), failed, str(record.get("id", "")), at)
        if record.get("agentId"):
            yield Delegation(str(record["agentId"]), True, at)
        # A server's terminal has none of the client's framing, in which no exit code means 0.
        is_own_shell = name == _SHELL_TOOL
        if is_own_shell and failed and "Exit Code: " not in output:
            yield call
            return
        self._learn_folder(first_text(call.arguments, "file_path") or "")
        for step in self.tool_steps(call, 0 if is_own_shell else None):
            yield _with_result(step, table_of(record.get("resultDisplay")))

    def _learn_folder(self, path: str) -> None:
        """Find the project's folder above an edited file. The chat names that folder only by its hash."""
        path = path[:4096]
        while "folder" not in self.state and "hash" in self.state and path.startswith("/") and path.strip("/"):
            from hashlib import sha256

            path = os.path.dirname(path)
            if sha256(path.encode(errors="replace")).hexdigest() == self.state["hash"]:
                self.state["folder"] = path


READER = GeminiReader


def _output_of(call: Record) -> str:
    result = call.get("result")
    part = table_of(result[0] if isinstance(result, list) and result else result)
    response = table_of(table_of(part.get("functionResponse")).get("response"))
    return first_text(response, "output", "error") or text_of(result) or text_of(call.get("resultDisplay"))


def _with_result(step: Step, display: Record) -> Step:
    """Give a command its real output and exit code, and an edit the whole file if the client displayed it."""
    if isinstance(step, Command) and step.tool == _SHELL_TOOL:
        ran = shell_result(step.output)
        exit_code = CUT_OFF if ran.stopped else ran.exit
        return step._replace(output="" if ran.running else ran.output, exit=exit_code, running=ran.running)
    old, new = first_text(display, "originalContent"), first_text(display, "newContent")
    if isinstance(step, Edit) and new is not None and (old or display.get("isNewFile")):
        return step._replace(old=old or "", new=new, whole=True)
    return step
