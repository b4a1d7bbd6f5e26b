"""Codex's hook dialect. Its events never give a command's exit code; only its transcript does."""

from collections.abc import Mapping
from typing import Any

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
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.BEFORE_TOOL,
    "PostToolUse": EventKind.AFTER_TOOL,
    "Stop": EventKind.STOP,
    "SubagentStop": EventKind.STOP,
}
SHELL_TOOL = "Bash"
EDIT_TOOLS = ("apply_patch",)

_HARNESS_PROMPTS = ("<hook_prompt", "<subagent_notification")


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    if not (event := common_event(payload, EVENTS, _HARNESS_PROMPTS)):
        return None
    return event._replace(tool=_tool(payload))


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the agent."""
    return [common_reply(event, reply)]


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    use, given = HookToolUse(text_at(payload, "tool_use_id")), text_at(payload, "tool_input", "command")
    if payload.get("tool_name") in EDIT_TOOLS:
        from truepass.agents.patches import paths_in_patch

        return use._replace(written=paths_in_patch(given))
    if payload.get("tool_name") == SHELL_TOOL:
        return use._replace(command=given, output=text_at(payload, "tool_response"))
    return None
