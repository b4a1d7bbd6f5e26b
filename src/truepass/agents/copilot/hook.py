"""Copilot CLI's hook dialect, as it is for events that have Claude Code's names. Its tool events carry no id."""

from collections.abc import Mapping
from typing import Any

from truepass.agents.copilot.folders import session_file
from truepass.agents.copilot.shell import shell_result
from truepass.agents.hook_events import (
    EventKind,
    HookEvent,
    HookReply,
    HookToolUse,
    common_event,
    last_row,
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
EDIT_TOOLS = ("Edit", "Write")

_HARNESS_PROMPTS = ("<system_notification", "<system_reminder")
_COMPACTED = b'"type":"session.compaction_complete"'


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    event = common_event(payload, EVENTS, _HARNESS_PROMPTS)
    # A subagent's stop fires both events, and only `SubagentStop` has its message.
    if not event or (event.name == "Stop" and event.subagent):
        return None
    session = text_at(payload, "parent_agent_id") or event.session
    if event.name == "Stop" and (stopped_at := text_at(payload, "timestamp")):
        # The file is written some 100 ms late. It has the final message once it has the row for this very hook.
        return event._replace(is_written=lambda _past: text_at(last_row(event.transcript), "timestamp") >= stopped_at)
    if event.kind is EventKind.STOP or event.subagent:
        return event._replace(session=session, tool=_tool(payload))
    return event._replace(tool=_tool(payload), transcript=session_file(session), compaction_sign=_COMPACTED)


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the agent. Only a line of progress is shown to the person."""
    output: dict[str, Any] = {}
    if reply.context and event.kind is not EventKind.STOP:
        output["additionalContext"] = reply.context
    if reply.refusal and event.kind is EventKind.BEFORE_TOOL:
        output |= {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.refusal:
        output |= {"decision": "block", "reason": reply.refusal}
    # The person is never shown a refusal, and `--prompt` with `--autopilot` ends without passing it to the model.
    shown = reply.notice or (reply.refusal.partition("\n")[0] if event.name == "Stop" else "")
    return [{"type": "progress", "message": shown} if shown else {}, output]


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    if payload.get("tool_name") in EDIT_TOOLS:
        return HookToolUse(written=_written(payload))
    if payload.get("tool_name") != SHELL_TOOL:
        return None
    ran = shell_result(text_at(payload, "tool_result", "text_result_for_llm"))
    command = text_at(payload, "tool_input", "command")
    return HookToolUse(command=command, output=ran.output, exit_code=ran.exit, finished=ran.exit is not None)


def _written(payload: Mapping[str, Any]) -> tuple[str, ...]:
    if path := text_at(payload, "tool_input", "path"):
        return () if text_at(payload, "tool_input", "command") == "view" else (path,)
    from truepass.agents.patches import paths_in_patch

    return paths_in_patch(text_at(payload, "tool_input") or text_at(payload, "tool_input", "input"))
