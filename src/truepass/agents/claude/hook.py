"""Claude Code's hook dialect."""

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
    "PostToolUseFailure": EventKind.AFTER_TOOL,
    "Stop": EventKind.STOP,
    "SubagentStop": EventKind.STOP,
}
SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write")

_HARNESS_PROMPTS = ("<task-notification>", "<teammate-message", "Stop hook feedback:")


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    if not (event := common_event(payload, EVENTS, _HARNESS_PROMPTS)):
        return None
    if event.name == "SubagentStop" and payload.get("agent_type") == "":
        # One of Claude Code's own errands, such as the summary for a compaction. It retells claims, and makes none.
        return None
    return event._replace(tool=_tool(payload))


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the agent."""
    return [common_reply(event, reply)]


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    use = HookToolUse(text_at(payload, "tool_use_id"))
    if payload.get("tool_name") in EDIT_TOOLS:
        return use._replace(written=(text_at(payload, "tool_input", "file_path"),))
    if payload.get("tool_name") not in SHELL_TOOLS:
        return None
    use = use._replace(command=text_at(payload, "tool_input", "command"))
    if payload["hook_event_name"] == "PostToolUseFailure":
        first, _, rest = text_at(payload, "error").partition("\n")
        if (code := first.removeprefix("Exit code ")).isdecimal():
            return use._replace(output=rest, exit_code=int(code), finished=not payload.get("is_interrupt"))
        return use._replace(output=text_at(payload, "error"), finished=False)
    result = payload.get("tool_response")
    if not isinstance(result, dict):
        return use._replace(output=text_at(payload, "tool_response"))
    output = "\n".join(filter(None, (text_at(result, "stdout"), text_at(result, "stderr"))))
    if result.get("backgroundTaskId") or result.get("interrupted"):
        return use._replace(output=output, finished=False)
    # Claude Code reports success also for an exit code that it deems harmless, such as that of a `grep` with no match.
    return use._replace(output=output, exit_code=1 if result.get("returnCodeInterpretation") else 0)
