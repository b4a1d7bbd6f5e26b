"""Claude Code's transcripts, and its `stream-json` output, which has the same rows."""

import os
import re
from collections.abc import Iterator

from truepass.agents.reader import (
    MOST_CALLS,
    Reader,
    Record,
    clip,
    files_in,
    first_text,
    is_shell_tool,
    table_of,
    text_of,
    without_preamble,
)
from truepass.agents.trace import Command, Continuation, Delegation, Edit, Prompt, Reply, Step, ToolUse, Wake

_NOT_PROMPTS = (
    "<local-command-",
    "<bash-",
    "<ide_",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
)
_LOCAL_COMMANDS = "clear compact model config cost exit login mcp resume status context usage effort plugin rename"


def recognises(record: Record) -> bool:
    return record.get("type") in ("user", "assistant") and "content" in table_of(record.get("message"))


def home() -> str:
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "projects")


def find(root: str | None) -> list[str]:
    """Candidates for the sessions started in `root` or below it; with None, all."""
    # How many dashes stand for a letter outside ASCII depends on how it is composed and encoded.
    name = re.sub(r"[^A-Za-z0-9]", "-", re.split(r".?[^\0-\x7f]", root or "")[0])[:200]
    paths = [path for folder in files_in(home(), name, ("",)) for path in files_in(folder)]
    return [path for path in paths if not os.path.basename(path).startswith("agent-")]


class TranscriptReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        names = (name for name in self.state.get("subagents", {}) if "/" not in name)
        beside = [os.path.join(os.path.dirname(path), f"agent-{name}.jsonl") for name in names]
        return files_in(os.path.join(path.removesuffix(".jsonl"), "subagents")) + list(filter(os.path.isfile, beside))

    def steps(self, record: Record) -> Iterator[Step]:
        kind, at, agent = record.get("type"), first_text(record, "timestamp") or "", ""
        if "folder" not in self.state and isinstance(record.get("cwd"), str):
            self.state["folder"] = record["cwd"]
        if kind == "progress" and table_of(record.get("data")).get("type") == "agent_progress":
            agent, record = str(record["data"].get("agentId") or "subagent"), table_of(record["data"].get("message"))
            kind = record.get("type")
        elif kind in ("user", "assistant"):
            side = bool(record.get("isSidechain") or record.get("parent_tool_use_id"))
            # A subagent's own file is a side chain from its first row on.
            if side and not self.state.setdefault("side", side):
                agent = str(record.get("agentId") or "subagent")
            self.state.setdefault("side", side)
        if kind == "assistant":
            yield from self._assistant(record, at, agent)
        elif kind == "user":
            yield from self._user(record, at, agent)
        elif kind == "attachment" and table_of(record.get("attachment")).get("type") == "queued_command":
            yield from self._notification(text_of(record["attachment"].get("prompt")), at, agent)

    def _assistant(self, record: Record, at: str, agent: str) -> Iterator[Step]:
        message = record["message"]
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block.get("type") == "text" and (text := text_of(block)).strip():
                self.state["spoke"] = True
                yield Reply(text, at, agent)
            elif block.get("type") == "tool_use":
                if self.state.pop("spoke", False):
                    yield Continuation(at, agent)
                self.remember(
                    "calls", str(block["id"]), [str(block["name"]), table_of(block.get("input"))], most=MOST_CALLS
                )

    def _user(self, record: Record, at: str, agent: str) -> Iterator[Step]:
        content = record["message"]["content"]
        blocks = [] if isinstance(content, str) else content
        results = [block for block in blocks if table_of(block).get("type") == "tool_result"]
        for block in results:
            yield from self._result(block, record, at, agent)
        if results or record.get("isCompactSummary"):
            return
        parts = [text_of(block).strip() for block in blocks or [content]]
        whole = "\n".join(parts)
        if whole.startswith("Stop hook feedback:") or "hookFeedback" in record or "hook_feedback" in record:
            yield Wake(clip(whole.removeprefix("Stop hook feedback:").strip()), True, at, agent)
        elif whole.startswith(("<task-notification>", "<teammate-message", "<bash-notification>")) or (
            table_of(record.get("origin")).get("kind") == "task-notification"
        ):
            yield Wake(clip(whole), False, at, agent)
            yield from self._notification(whole, at, agent)
        elif not record.get("isMeta") and not record.get("isSynthetic"):
            text = "\n".join(_typed(part) for part in parts if not part.startswith(_NOT_PROMPTS)).strip()
            if text or any(table_of(block).get("type") == "image" for block in blocks):
                yield Prompt(clip(text), at, agent)

    def _result(self, block: Record, record: Record, at: str, agent: str) -> Iterator[Step]:
        key = str(block.get("tool_use_id"))
        if (pending := self.take("calls", key)) is None:
            return
        name, arguments = pending
        details = table_of(record.get("toolUseResult") or record.get("tool_use_result"))
        call = ToolUse(
            name, arguments, clip(text_of(block.get("content"))), bool(block.get("is_error")), key, at, agent
        )
        if is_shell_tool(name):
            yield from self._command(call, details, first_text(record, "cwd") or "")
        elif name in ("Agent", "Task"):
            found = re.search(r"agentId: (\w+)", call.output)
            subagent = str(details.get("agentId") or (found[1] if found else ""))
            self.remember("subagents", subagent, key)
            yield Delegation(subagent, not details.get("isAsync"), at, agent)
            yield call
        else:
            original = details.get("originalFile")
            for step in self.tool_steps(call, None):
                yield (
                    _with_original(step, original, details.get("type") == "create") if isinstance(step, Edit) else step
                )
            yield from self._later_output(call)

    def _command(self, call: ToolUse, details: Record, folder: str) -> Iterator[Step]:
        output, line = call.output, first_text(call.arguments, "command") or ""
        code = re.match(r"(?:Error: )?Exit code (-?\d+)\n?", output) if call.failed else None
        refused = r"<tool_use_error>|The user doesn't want|Permission |.{0,200}(?:approval|denied|hook error|blocked)"
        if call.failed and not code and re.match(refused, output):
            yield call
            return
        command = Command(line, output, 0, call.id, False, self.relative(folder), call.at, call.agent)
        task = details.get("backgroundTaskId")
        if (
            not task
            and output.startswith("Command ")
            and (found := re.match(r".*background.*?ID: (\w+)", output[:1000]))
        ):
            task = found[1]
        if task:
            command = command._replace(output="", exit=None, running=True)
            self.remember("tasks", str(task), list(command))
        elif details.get("interrupted") or details.get("returnCodeInterpretation"):
            command = command._replace(exit=None)
        elif call.failed:
            stopped = "Command timed out" in output[:200] or "[Request interrupted" in output[:200]
            command = command._replace(exit=None if stopped else int(code[1]) if code else 1)
        if output.startswith("<persisted-output>"):
            command = command._replace(output=clip(f"{output[:300]}\n{text_of(details.get('stdout')) or output[300:]}"))
        yield command
        if not task:
            yield from self._later_output(call)

    def _later_output(self, call: ToolUse) -> Iterator[Step]:
        """A background command's output, fetched with a tool made for that or read from its file."""
        named = first_text(call.arguments, "task_id", "bash_id", "shell_id", "file_path", "command") or ""
        for task, fields in self.state.get("tasks", {}).items():
            if (named == task or f"{task}.output" in named) and not call.failed:
                command = Command(*fields)
                code = re.search(r"<exit_code>(-?\d+)</exit_code>", call.output)
                if code:
                    command = command._replace(exit=int(code[1]), running=False)
                output = re.sub(r"(?m)^ *\d+[→\t]", "", call.output) if call.name == "Read" else call.output
                self.state["tasks"][task] = list(command._replace(output=output[-1500:]))
                yield command._replace(output=output, at=call.at, resumed=True)

    def _notification(self, text: str, at: str, agent: str) -> Iterator[Step]:
        for part in text.split("<task-id>")[1:]:
            task = part.partition("<")[0]
            if (fields := self.recall("tasks", task)) is None:
                yield Delegation(task, True, at, agent)
                continue
            code = re.search(r"exit code (-?\d+)", part)
            exit_code = int(code[1]) if code else 0 if "<status>completed<" in part else None
            command = Command(*fields)._replace(exit=exit_code, running=False, at=at, resumed=True)
            self.remember("tasks", task, list(command))
            yield command


def _typed(text: str) -> str:
    """What the person typed, without the client's own additions."""
    if text.startswith(("<command-name>", "<command-message>")):
        words = " ".join(re.findall(r"<command-(?:name|args)>([^<]*)", text))
        return "" if words.lstrip("/").partition(" ")[0] in _LOCAL_COMMANDS.split() else words
    return without_preamble(text, "system-reminder")


def _with_original(edit: Edit, original: object, created: bool) -> Edit:
    if edit.whole:
        return edit._replace(old="" if created else original if isinstance(original, str) else None)
    if isinstance(original, str) and edit.old and (start := original.find(edit.old)) > 0:
        return edit._replace(preceding=original[:start])
    return edit
