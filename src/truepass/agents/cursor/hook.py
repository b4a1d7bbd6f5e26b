"""Cursor's hook dialect. Only its events tell how a command ended, and its final message has an event of its own."""

import json
import os
from collections.abc import Mapping
from typing import Any

from truepass.agents.hook_events import (
    EventKind,
    HookEvent,
    HookReply,
    HookToolUse,
    Past,
    common_event,
    last_row,
    text_at,
    value_at,
)

EVENTS = {
    "sessionStart": EventKind.START,
    "beforeSubmitPrompt": EventKind.PROMPT,
    "preToolUse": EventKind.BEFORE_TOOL,
    "postToolUse": EventKind.AFTER_TOOL,
    "postToolUseFailure": EventKind.AFTER_TOOL,
    "afterAgentResponse": EventKind.REPLY,
    "stop": EventKind.STOP,
}
SHELL_TOOL = "Shell"
EDIT_TOOLS = ("Write",)


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    if not (event := common_event({**payload, "session_id": payload.get("conversation_id")}, EVENTS)):
        return None
    event = event._replace(cwd=_folder(payload))
    if event.kind is EventKind.REPLY:
        return event._replace(text=text_at(payload, "text"))
    if event.kind is not EventKind.STOP:
        return event._replace(tool=_tool(payload))
    # A turn that the person broke off, or that an error ended, has no final message.
    if payload.get("status", "completed") != "completed":
        return None
    return event._replace(lacks_results=True, is_written=lambda past: _ends_the_turn(event.transcript, past))


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the agent. Cursor has no way to show a notice."""
    if reply.refusal and event.kind is EventKind.BEFORE_TOOL:
        return [{"permission": "deny", "user_message": reply.refusal, "agent_message": reply.refusal}]
    if reply.refusal:
        return [{"followup_message": reply.refusal}]
    if reply.context and event.kind is EventKind.PROMPT:
        return [{"continue": True, "additional_context": reply.context}]
    return [{"additional_context": reply.context}] if reply.context and event.kind is not EventKind.STOP else []


def _folder(payload: Mapping[str, Any]) -> str:
    """Return where the event took place. The hook's own folder does not tell: a user's hooks run in `~/.cursor`."""
    listed = payload.get("workspace_roots")
    roots = [root for root in listed if isinstance(root, str)] if isinstance(listed, list) else []
    own = text_at(payload, "tool_input", "working_directory") or text_at(payload, "tool_input", "cwd")
    return os.path.join(*roots[:1], text_at(payload, "cwd"), own).rstrip("/")


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    use = HookToolUse(text_at(payload, "tool_use_id"))
    if payload.get("tool_name") in EDIT_TOOLS:
        path = text_at(payload, "tool_input", "file_path") or text_at(payload, "tool_input", "path")
        return use._replace(written=(path,))
    if payload.get("tool_name") != SHELL_TOOL or payload.get("failure_type") == "permission_denied":
        return None
    use = use._replace(command=text_at(payload, "tool_input", "command"))
    return _failed(use, payload) if payload["hook_event_name"] == "postToolUseFailure" else _ended(use, payload)


def _ended(use: HookToolUse, payload: Mapping[str, Any]) -> HookToolUse:
    try:
        result = json.loads(text := text_at(payload, "tool_output"))
    except ValueError:
        return use._replace(output=text)
    # The manual shows `stdout`, and releases send `output`.
    output = "\n".join(filter(None, (text_at(result, key) for key in ("output", "stdout", "stderr"))))
    if isinstance(code := value_at(result, "exitCode"), int):
        return use._replace(output=output, exit_code=code)
    return use._replace(output=output, finished=False)


def _failed(use: HookToolUse, payload: Mapping[str, Any]) -> HookToolUse:
    message = text_at(payload, "error_message")
    if payload.get("is_interrupt") or payload.get("failure_type") == "timeout":
        return use._replace(output=message, finished=False)
    from truepass.agents.calls.endings import ending_of

    return use._replace(output=message, exit_code=ending_of(message.partition("\n")[0]).exit or 1)


def _ends_the_turn(transcript: str, past: Past) -> bool:
    """Whether the transcript, whose rows have no times, ends with the agent's last words before this very stop."""
    row = last_row(transcript)
    blocks = value_at(row, "message", "content")
    is_text = isinstance(blocks, list) and all(text_at(block, "type") != "tool_use" for block in blocks)
    is_last = row.get("type") == "turn_ended" or (row.get("role") == "assistant" and is_text)
    if not is_last or os.path.getmtime(transcript) < past.since:
        return False
    # What led to a refusal may be written after it, so the time alone does not tell.
    with open(transcript, "rb") as file:
        prompts = [line for line in file if b'"user"' in line[:20]] if past.refusals else []
    return sum(b"truepass:" in line for line in prompts[-past.refusals :]) == past.refusals
