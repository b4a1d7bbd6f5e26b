"""Copilot CLI's `events.jsonl`, and its `--output-format json`. A subagent's events stand in its parent's file."""

import os
from collections.abc import Iterator

from truepass.agents.copilot.folders import sessions_folder
from truepass.agents.copilot.shell import shell_result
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
from truepass.agents.trace import CUT_OFF, Command, Continuation, Edit, Prompt, Reply, Step, ToolUse, Wake

TITLE = "Copilot CLI"

_EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
_SHELLS = ("bash", "powershell")
_LATER_LOOKS = frozenset(f"{verb}_{shell}" for verb in ("read", "write", "stop") for shell in _SHELLS)
_FINISHING_TOOL = "task_complete"
_OUTPUT_KEPT = 1500
_REASON_KEPT = 80


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    return record.get("type") in _EVENTS and isinstance(record.get("data"), dict)


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return sessions_folder()


def find(root: str | None) -> list[str]:
    """Return every session. They are filed by their ids, so `root` cannot narrow the search."""
    in_folders = (os.path.join(folder, "events.jsonl") for folder in paths_in(home()))
    # Early releases gave a session no folder.
    return files_in(home()) + list(filter(os.path.isfile, in_folders))


class CopilotReader(Reader):
    def steps(self, record: Record) -> Iterator[Step]:
        data, at = table_of(record.get("data")), first_text(record, "timestamp") or ""
        agent = first_text(record, "agentId") or first_text(data, "parentToolCallId") or ""
        match record.get("type"):
            case "assistant.message":
                yield from self._assistant(data, at, agent)
            case "tool.execution_start":
                self._remember_call(data)
            case "tool.execution_complete":
                yield from self._result(data, at, agent)
            case "user.message":
                yield from self._user(data, at, agent)
            case "system.notification":
                yield from self._notification(data, at, agent)
            case "hook.end" if data.get("hookType") == "agentStop" and not agent:
                self._remember_refusal(table_of(data.get("output")))
            case "session.start" | "session.resume":
                self._enter(table_of(data.get("context")))
            case "session.context_changed" if not agent:
                self._enter(data)

    def _enter(self, context: Record) -> None:
        if folder := first_text(context, "cwd"):
            self.state["cwd"] = folder
            self.state.setdefault("folder", folder)

    def _assistant(self, data: Record, at: str, agent: str) -> Iterator[Step]:
        if (text := text_of(data.get("content"))).strip():
            yield Reply(text, at, agent)
        if any(request.get("name") != _FINISHING_TOOL for request in data.get("toolRequests") or ()):
            yield Continuation(at, agent)

    def _remember_refusal(self, output: Record) -> None:
        if output.get("decision") == "block":
            self.state["refusal"] = text_of(output.get("reason")).strip()[:_REASON_KEPT]

    def _user(self, data: Record, at: str, agent: str) -> Iterator[Step]:
        """A message in the user's role may come from a hook, from Copilot itself, or from the person."""
        text, source = clip(text_of(data.get("content")).strip()), first_text(data, "source") or ""
        if agent:
            yield Prompt(text, at, agent)
        elif self._is_refusal(text, data):
            yield Wake(text, True, at)
        elif data.get("isAutopilotContinuation") or source.startswith("agent-") or text.startswith("<system_notif"):
            yield Wake(text, False, at)
        elif source == "system" or source.startswith("skill-") or text.startswith(("<system_rem", "<skill-context")):
            return
        elif text or data.get("attachments"):
            yield Prompt(text, at)

    def _is_refusal(self, text: str, data: Record) -> bool:
        """Whether a message is the reason for which a hook refused the stop, which Copilot queues as a prompt."""
        if (reason := self.state.get("refusal")) and reason in text:
            del self.state["refusal"]
            return True
        # Not every release records what a hook answered. What a person sends to an idle agent is never a refusal.
        return "truepass:" in text and data.get("delivery") != "idle"

    def _remember_call(self, data: Record) -> None:
        arguments = data.get("arguments")
        # `apply_patch` takes its patch as plain text.
        table = {"input": arguments} if isinstance(arguments, str) else table_of(arguments)
        self.remember("calls", str(data["toolCallId"]), [str(data["toolName"]), table], most=MOST_CALLS)

    def _result(self, data: Record, at: str, agent: str) -> Iterator[Step]:
        key = str(data.get("toolCallId"))
        if (pending := self.take("calls", key)) is None:
            return
        name, arguments = pending
        result, error = table_of(data.get("result")), table_of(data.get("error"))
        output = first_text(result, "content") or first_text(error, "message") or ""
        # `success` says that the tool worked. It is true for a command that failed.
        call = ToolUse(name, arguments, clip(output), data.get("success") is False, key, at, agent)
        exit_code = number_of(table_of(data.get("shellExecution")).get("exitCode"))
        if name == _FINISHING_TOOL and not call.failed:
            if summary := first_text(arguments, "summary"):
                yield Reply(summary, at, agent)
        elif name in _SHELLS:
            yield self._command(call, exit_code)
        elif name in _LATER_LOOKS:
            yield from self._later_output(call, exit_code)
        else:
            yield from self._other_tool(call, data.get("fileEdits") or [])

    def _command(self, call: ToolUse, exit_code: int | None) -> Step:
        ran, line = shell_result(call.output), first_text(call.arguments, "command")
        exit_code = ran.exit if exit_code is None else exit_code
        if not line or (call.failed and exit_code is None):
            return call
        folder = self.relative(self.state.get("cwd", ""))
        command = Command(line, ran.output, exit_code, call.id, ran.running, folder, call.at, call.agent)
        if ran.running:
            self._remember_shell(ran.shell or _shell_named(call), command)
        return command

    def _later_output(self, call: ToolUse, exit_code: int | None) -> Iterator[Step]:
        """Yield a command that was left running again, with what this look at its shell adds."""
        shell = _shell_named(call)
        if call.failed or (fields := self.recall("shells", shell)) is None:
            return
        started, ran = Command(*fields), shell_result(call.output)
        exit_code = next((code for code in (exit_code, ran.exit, started.exit) if code is not None), None)
        # Current releases give the whole output at each look, and earlier ones only what is new.
        output = ran.output if started.output in ran.output else f"{started.output}\n{ran.output}"
        if exit_code is None and started.running and call.name.startswith("stop_"):
            exit_code = CUT_OFF
        is_running = started.running and exit_code is None
        command = started._replace(output=output, exit=exit_code, running=is_running, at=call.at, resumed=True)
        self._remember_shell(shell, command)
        yield command

    def _remember_shell(self, shell: str, command: Command) -> None:
        self.remember("shells", shell, list(command._replace(output=command.output[-_OUTPUT_KEPT:])))

    def _notification(self, data: Record, at: str, agent: str) -> Iterator[Step]:
        kind = table_of(data.get("kind"))
        yield Wake(clip(text_of(data.get("content"))), False, at, agent)
        shell = str(kind.get("shellId"))
        if (fields := self.recall("shells", shell)) and (started := Command(*fields)).running:
            command = started._replace(exit=number_of(kind.get("exitCode")), running=False, at=at, resumed=True)
            self._remember_shell(shell, command)
            yield command

    def _other_tool(self, call: ToolUse, file_edits: list[Record]) -> Iterator[Step]:
        """Yield a tool's steps. `file_edits` are the files that Copilot says it changed, whatever the tool."""
        steps = self.tool_steps(call, None)
        if file_edits and not any(isinstance(step, Edit) for step in steps):
            paths = (self.relative(str(edit["path"])) for edit in file_edits)
            steps = [Edit(path, id=call.id, at=call.at, agent=call.agent, tool=call.name) for path in paths]
        yield from steps


READER = CopilotReader


def _shell_named(call: ToolUse) -> str:
    return str(call.arguments.get("shellId", call.arguments.get("sessionId")))
