"""Cursor's settings."""

from pathlib import Path

from truepass.agents.cursor import hook
from truepass.agents.install_layout import TIMEOUT_SECONDS, Layout

LAYOUT = Layout(
    agent="cursor",
    title="Cursor",
    project_folder=".cursor",
    user_folder=lambda: Path.home() / ".cursor",
    settings_file="hooks.json",
    events=hook.EVENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    lists_hooks=True,
    hook_fields={"timeout": TIMEOUT_SECONDS},
    # Cursor would send no more than five refusals in a whole conversation. The gate has a limit for each turn.
    stop_fields={"loop_limit": None},
    allows_comments=True,
    takes_here_document=True,
    needs_trusted_folder=True,
)
