"""Gemini CLI's hook dialect. Its tool events carry no id, and its subagents have no stop."""

from collections.abc import Mapping
from typing import Any

from truepass.agents.gemini.shell import shell_result
from truepass.agents.hook_events import (
    EventKind,
    HookEvent,
    HookReply,
    HookToolUse,
    common_event,
    common_reply,
    text_at,
)

EVENTS = {
    "SessionStart": EventKind.START,
    "BeforeAgent": EventKind.PROMPT,
    "BeforeTool": EventKind.BEFORE_TOOL,
    "AfterTool": EventKind.AFTER_TOOL,
    "AfterAgent": EventKind.STOP,
}
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = ("replace", "write_file")

# Its event `PreCompress` fires before every request, whether or not anything is compressed.
_COMPACTED = b'"type":"user","content":[{"text":"<state_snapshot>'


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    if not (event := common_event(payload, EVENTS)):
        return None
    if event.kind is EventKind.STOP:
        return event._replace(text=text_at(payload, "prompt_response"), whole_turn=True)
    text = event.text.rpartition("</hook_context>")[2].lstrip()
    return event._replace(text=text, tool=_tool(payload), compaction_sign=_COMPACTED)


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the agent."""
    if reply.refusal and event.kind is EventKind.BEFORE_TOOL:
        return [common_reply(event, reply._replace(refusal="")) | {"decision": "deny", "reason": reply.refusal}]
    return [common_reply(event, reply)]


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    if payload.get("tool_name") in EDIT_TOOLS:
        return HookToolUse(written=(text_at(payload, "tool_input", "file_path"),))
    if payload.get("tool_name") != SHELL_TOOL:
        return None
    use = HookToolUse(command=text_at(payload, "tool_input", "command"))
    told = text_at(payload, "tool_response", "llmContent")
    ran = shell_result(told)
    if ran.running or ran.stopped or text_at(payload, "tool_response", "error", "message"):
        return use._replace(output=ran.output, finished=False)
    return use._replace(output=ran.output, exit_code=ran.exit if told else None)
