"""The dialect of our plugin for opencode, `plugin.js`, which passes each event on with opencode's own fields."""

import os
from collections.abc import Mapping
from typing import Any

from truepass.agents.hook_events import EventKind, HookEvent, HookReply, HookToolUse, common_event, text_at, value_at

EVENTS = {
    "session.start": EventKind.START,
    "chat.message": EventKind.PROMPT,
    "tool.execute.before": EventKind.BEFORE_TOOL,
    "tool.execute.after": EventKind.AFTER_TOOL,
    "session.idle": EventKind.STOP,
}
SHELL_TOOL = "bash"
EDIT_TOOLS = ("edit", "multiedit", "write", "apply_patch")


def read(payload: Mapping[str, Any]) -> HookEvent | None:
    """Return the event in a hook's input, or None if the gate has no use for it."""
    if not (event := common_event(payload, EVENTS)):
        return None
    if event.kind is EventKind.STOP:
        from truepass.agents.opencode.transcript import path_of

        return event._replace(transcript=path_of(event.session), can_block=payload.get("can_block") is True)
    folder = os.path.join(event.cwd, text_at(payload, "args", "workdir")).rstrip("/")
    return event._replace(cwd=folder, tool=_tool(payload))


def write(event: HookEvent, reply: HookReply) -> list[dict[str, Any]]:
    """Return the JSON objects that give the reply to the plugin."""
    return [{name: text for name, text in reply._asdict().items() if text}]


def _tool(payload: Mapping[str, Any]) -> HookToolUse | None:
    use = HookToolUse(text_at(payload, "callID"))
    if payload.get("tool") in EDIT_TOOLS:
        if path := text_at(payload, "args", "filePath"):
            return use._replace(written=(path,))
        from truepass.agents.patches import paths_in_patch

        return use._replace(written=paths_in_patch(text_at(payload, "args", "patchText")))
    if payload.get("tool") != SHELL_TOOL:
        return None
    use = use._replace(command=text_at(payload, "args", "command"), output=text_at(payload, "output"))
    # A command that timed out or was broken off has no exit code.
    code = value_at(payload, "exit")
    return use._replace(exit_code=code) if isinstance(code, int) else use._replace(finished=False)
