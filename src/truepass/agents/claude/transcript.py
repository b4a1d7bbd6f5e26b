"""Claude Code's transcripts, and its `stream-json` output, which has the same rows."""

import os
import re
from collections.abc import Iterator

from truepass.agents.calls.endings import ending_of, is_refusal
from truepass.agents.claude import background
from truepass.agents.reader import (
    MOST_CALLS,
    Reader,
    Record,
    clip,
    files_in,
    first_text,
    is_shell_tool,
    paths_in,
    table_of,
    text_of,
    without_preamble,
)
from truepass.agents.trace import CUT_OFF, Command, Continuation, Delegation, Edit, Prompt, Reply, Step, ToolUse, Wake
from truepass.agents.userfolders import claude_folder

TITLE = "Claude Code"

_NOT_PROMPTS = (
    "<local-command-",
    "<bash-",
    "<ide_",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
)
_NOTIFICATIONS = ("<task-notification>", "<teammate-message", "<bash-notification>")
_LOCAL_COMMANDS = "clear compact model config cost exit login mcp resume status context usage effort plugin rename"


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    return record.get("type") in ("user", "assistant") and "content" in table_of(record.get("message"))


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return os.path.join(claude_folder(), "projects")


def find(root: str | None) -> list[str]:
    """Return the sessions that may have started in `root` or below it, or all sessions for None."""
    # How many dashes stand for a letter outside ASCII depends on how it is composed and encoded.
    name = re.sub(r"[^A-Za-z0-9]", "-", re.split(r".?[^\0-\x7f]", root or "")[0])[:200]
    paths = [path for folder in paths_in(home(), name) for path in files_in(folder)]
    return [path for path in paths if not os.path.basename(path).startswith("agent-")]


def files_by_project(root: str) -> bool:
    """Whether what `find` gives for `root` belongs to it. Only an ASCII name is matched whole."""
    return root.isascii()


class ClaudeReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        names = (name for name in self.state.get("subagents", {}) if "/" not in name)
        beside = [os.path.join(os.path.dirname(path), f"agent-{name}.jsonl") for name in names]
        folder = os.path.join(path.removesuffix(".jsonl"), "subagents")
        of_workflows = [file for run in paths_in(_workflows_of(path)) for file in files_in(run, "agent-")]
        return [*files_in(folder), *of_workflows, *filter(os.path.isfile, beside)]

    def steps(self, record: Record) -> Iterator[Step]:
        kind, at, agent = record.get("type"), first_text(record, "timestamp") or "", ""
        if "folder" not in self.state and isinstance(record.get("cwd"), str):
            self.state["folder"] = record["cwd"]
        if kind == "progress" and table_of(record.get("data")).get("type") == "agent_progress":
            agent, record = str(record["data"].get("agentId") or "subagent"), table_of(record["data"].get("message"))
            kind = record.get("type")
        elif kind in ("user", "assistant"):
            agent = self._subagent_of(record)
        if kind == "assistant":
            yield from self._assistant(record, at, agent)
        elif kind == "user":
            yield from self._user(record, at, agent)
        elif kind == "attachment" and table_of(record.get("attachment")).get("type") == "queued_command":
            yield from background.notified(self, text_of(record["attachment"].get("prompt")), at, agent)

    def _subagent_of(self, record: Record) -> str:
        """Return the subagent that wrote a row into its parent's file, or an empty text for the file's own rows."""
        is_side_chain = bool(record.get("isSidechain") or record.get("parent_tool_use_id"))
        # A subagent's own file is a side chain from its first row on.
        file_is_side_chain = self.state.setdefault("side", is_side_chain)
        return str(record.get("agentId") or "subagent") if is_side_chain and not file_is_side_chain else ""

    def _assistant(self, record: Record, at: str, agent: str) -> Iterator[Step]:
        message = record["message"]
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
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
        yield from self._message(record, blocks or [content], at, agent)

    def _message(self, record: Record, blocks: list[object], at: str, agent: str) -> Iterator[Step]:
        """A message in the user's role may come from a hook, from Claude Code itself, or from the person."""
        parts = [text_of(block).strip() for block in blocks]
        whole = "\n".join(parts)
        if whole.startswith("Stop hook feedback:") or "hookFeedback" in record or "hook_feedback" in record:
            yield Wake(clip(whole.removeprefix("Stop hook feedback:").strip()), True, at, agent)
        elif whole.startswith(_NOTIFICATIONS) or table_of(record.get("origin")).get("kind") == "task-notification":
            yield Wake(clip(whole), False, at, agent)
            yield from background.notified(self, whole, at, agent)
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
        # A server's terminal has none of Claude Code's framing, in which no error means the exit code 0.
        is_own_shell = "__" not in name and (is_shell_tool(name) or name == background.MONITOR_TOOL)
        if is_own_shell and "command" in arguments:
            yield from self._command(call, details, first_text(record, "cwd") or "")
        elif name in ("Agent", "Task"):
            found = re.search(r"agentId: (\w+)", call.output)
            subagent = str(details.get("agentId") or (found[1] if found else ""))
            self.remember("subagents", subagent, key)
            yield Delegation(subagent, not details.get("isAsync"), at, agent)
            yield call
        elif name == "Workflow":
            yield Delegation(str(details.get("taskId") or key), False, at, agent)
            # A run in the cloud leaves no transcripts here, and a copied session may have lost them.
            is_recorded = os.path.isdir(os.path.join(_workflows_of(self.path), str(details.get("runId") or "")))
            yield call._replace(unread=not is_recorded and not call.failed and not details.get("error"))
        else:
            for step in self.tool_steps(call, None):
                yield _with_original(step, details) if isinstance(step, Edit) else step
            yield from background.later_output(self, call)

    def _command(self, call: ToolUse, details: Record, folder: str) -> Iterator[Step]:
        output, line = call.output, first_text(call.arguments, "command") or ""
        if call.failed and is_refusal(output):
            yield call
            return
        command = Command(line, output, 0, call.id, False, self.relative(folder), call.at, call.agent)
        if task := background.task_of(call, details):
            if call.name == background.MONITOR_TOOL:
                command = command._replace(tool=call.name)
            command = command._replace(output="", exit=None, running=True)
            self.remember("tasks", task, list(command))
        else:
            command = command._replace(exit=_exit_code(call, details))
        if output.startswith("<persisted-output>"):
            command = command._replace(output=clip(f"{output[:300]}\n{text_of(details.get('stdout')) or output[300:]}"))
        yield command
        if not task:
            yield from background.later_output(self, call)


READER = ClaudeReader


def _workflows_of(path: str) -> str:
    """Return the folder that holds one folder of agents' transcripts for each run of the Workflow tool."""
    return os.path.join(path.removesuffix(".jsonl"), "subagents", "workflows")


def _typed(text: str) -> str:
    """Return what the person typed, without the client's own additions."""
    if text.startswith(("<command-name>", "<command-message>")):
        words = " ".join(re.findall(r"<command-(?:name|args)>([^<]*)", text))
        return "" if words.lstrip("/").partition(" ")[0] in _LOCAL_COMMANDS.split() else words
    return without_preamble(text, "system-reminder")


def _exit_code(call: ToolUse, details: Record) -> int:
    """Return the exit code of a command that has ended."""
    if details.get("interrupted"):
        return CUT_OFF
    if not call.failed:
        # Claude Code reports no error for a code that it deems harmless, such as that of a `grep` with no match.
        return 1 if details.get("returnCodeInterpretation") else 0
    if "Command timed out" in call.output[:200] or "[Request interrupted" in call.output[:200]:
        return CUT_OFF
    return ending_of(call.output.partition("\n")[0]).exit or 1


def _with_original(edit: Edit, details: Record) -> Edit:
    """Add to an edit what the tool's result tells of the file before it."""
    original = details.get("originalFile")
    if edit.whole and details.get("type") == "create":
        return edit._replace(old="")
    if edit.whole:
        return edit._replace(old=original if isinstance(original, str) else None)
    if isinstance(original, str) and edit.old and (start := original.find(edit.old)) > 0:
        return edit._replace(preceding=original[:start])
    return edit
