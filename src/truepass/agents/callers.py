"""Which agent is calling a hook. Some also run the hooks in another agent's settings, with their own payloads."""

import os
from collections.abc import Mapping
from typing import Any

HOSTS = ("claude", "copilot")
"""The agents whose settings others read."""
UNCHECKED = {"vscode": "VS Code"}
"""The titles of the callers whose dialect the gate does not speak."""


def caller_of(installed_for: str, payload: Mapping[str, Any]) -> str:
    """Return the agent that sent this payload to a hook that was installed for `installed_for`.

    The payload decides where it can, because one agent that starts another hands on its variables.
    """
    if installed_for not in HOSTS or "permission_mode" in payload:
        return installed_for
    if "cursor_version" in payload or (not payload and "CURSOR_VERSION" in os.environ):
        return "cursor"
    if "tool_result" in payload or "stop_reason" in payload:
        return "copilot"
    if "timestamp" in payload:
        # Before the stop, Copilot CLI names neither the transcript nor the tool call.
        return "copilot" if payload.keys().isdisjoint(("transcript_path", "tool_use_id", "hookEventName")) else "vscode"
    return "copilot" if "COPILOT_CLI" in os.environ and "CLAUDE_CODE_ENTRYPOINT" not in os.environ else installed_for
