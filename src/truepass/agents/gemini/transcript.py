"""Gemini CLI's chats: JSON lines in which a message is written again as it grows, or one older JSON document."""

import os
import re
from collections.abc import Iterator

from truepass.agents.reader import Reader, Record, clip, files_in, first_text, is_shell_tool, table_of, text_of
from truepass.trace import Command, Continuation, Delegation, Edit, Prompt, Reply, Step, ToolUse, Wake


def recognises(record: Record) -> bool:
    return ("projectHash" in record and "sessionId" in record) or (
        record.get("type") == "gemini" and "content" in record
    )


def home() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini", "tmp")


def find(root: str | None) -> list[str]:
    """The chats of the project at `root`, or of projects below it; with None, all."""
    folders = [folder for folder in files_in(home(), "", ("",)) if root is None or _belongs(folder, root)]
    return [path for folder in folders for path in files_in(f"{folder}/chats", "session-", (".json", ".jsonl"))]


def _belongs(folder: str, root: str) -> bool:
    """A project's folder is named by the hash of its path, or holds the path, or has chats that begin with the hash."""
    from hashlib import sha256

    digest = sha256(os.fsencode(root)).hexdigest()
    for path in (
        os.path.join(folder, ".project_root"),
        *files_in(f"{folder}/chats", "session-", (".json", ".jsonl"))[:1],
    ):
        try:
            with open(path, "rb") as file:
                head = os.fsdecode(file.read(4096))
        except OSError:
            continue
        if digest in head or f"{head.strip()}/".startswith(f"{root}/"):
            return True
    return os.path.basename(folder) == digest


class TranscriptReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        session = os.path.basename(self.state.get("session", ""))
        return files_in(os.path.join(os.path.dirname(path), session)) if session else []

    def steps(self, record: Record) -> Iterator[Step]:
        kind, key, at = record.get("type"), str(record.get("id")), first_text(record, "timestamp") or ""
        if "projectHash" in record:
            self.state.update(session=str(record.get("sessionId")), hash=str(record["projectHash"]))
        elif kind in ("user", "gemini"):
            text = text_of(record.get("content")).strip()
            if text and ("id" not in record or self.recall("seen", key) != len(text)):
                self.remember("seen", key, len(text))
                yield from self._user(text, record, at) if kind == "user" else [Reply(text, at)]
            for index, call in enumerate(record.get("toolCalls") or ()):
                name = f"{key} {call.get('id', index)}"
                if call.get("status", "success") in ("success", "error", "cancelled") and not self.recall("seen", name):
                    self.remember("seen", name, True)
                    yield from self._call(call, first_text(call, "timestamp") or at)
                elif not self.recall("seen", name):
                    yield Continuation(at)

    def _user(self, text: str, record: Record, at: str) -> Iterator[Step]:
        while found := re.match(r"<(hook_context|session_context|state_snapshot)>", text):
            text = text.partition(f"</{found[1]}>")[2].lstrip()
        shown = text_of(record.get("displayContent")).strip()
        # A hook's reason is sent as the user's text, and displayed as the prompt that it interrupted.
        if (shown and shown[:200] == self.state.get("prompt") and not text.startswith(shown)) or text.startswith(
            "truepass:"
        ):
            yield Wake(clip(text), True, at)
        elif text.startswith("System: "):
            yield Wake(clip(text), False, at)
        elif text:
            self.state["prompt"] = (shown or text)[:200]
            yield Prompt(clip(shown or text), at)

    def _call(self, record: Record, at: str) -> Iterator[Step]:
        result = record.get("result")
        part = table_of(result[0] if isinstance(result, list) and result else result)
        response = table_of(table_of(part.get("functionResponse")).get("response"))
        output = first_text(response, "output", "error") or text_of(result) or text_of(record.get("resultDisplay"))
        name, failed = str(record["name"]), record.get("status", "success") != "success"
        call = ToolUse(name, table_of(record.get("args")), clip(output), failed, str(record.get("id", "")), at)
        if record.get("agentId"):
            yield Delegation(str(record["agentId"]), True, at)
        if is_shell_tool(name) and failed and "Exit Code: " not in output:
            yield call
            return
        self._learn_folder(first_text(call.arguments, "file_path") or "")
        display = table_of(record.get("resultDisplay"))
        old, new = first_text(display, "originalContent"), first_text(display, "newContent")
        for step in self.tool_steps(call, 0):
            if isinstance(step, Edit) and new is not None and (old or display.get("isNewFile")):
                yield step._replace(old=old or "", new=new, whole=True)
            else:
                yield _ended(step) if isinstance(step, Command) else step

    def _learn_folder(self, path: str) -> None:
        """The chat names its project only by a hash, which one of the folders above an edited file has."""
        while "folder" not in self.state and "hash" in self.state and path.startswith("/") and path.strip("/"):
            from hashlib import sha256

            path = os.path.dirname(path)
            if sha256(path.encode(errors="replace")).hexdigest() == self.state["hash"]:
                self.state["folder"] = path


def _ended(command: Command) -> Command:
    """The command with the client's framing taken off its output, and the exit code that the framing gives."""
    text = command.output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if text.startswith(("Command moved to background", "Command is running in background")):
        return command._replace(output="", exit=None, running=True)
    if text.startswith(("Command was ", "Command cancelled")):
        return command._replace(output=text, exit=None)
    lines = re.sub(r"\A(?:Command: [\s\S]*?\nDirectory: .*\n)?(?:Output|Stdout): (?:\(empty\))?", "", text).split("\n")
    code: int | None = 0
    while lines and (
        found := re.fullmatch(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)|Error: \(none\)", lines[-1])
    ):
        lines.pop()
        if found[1] == "Exit Code":
            code = int(found[2]) if found[2].lstrip("-").isdecimal() else None
        elif found[1] == "Signal" and found[2] not in ("(none)", "0"):
            code = None
    return command._replace(output="\n".join(lines), exit=code)
