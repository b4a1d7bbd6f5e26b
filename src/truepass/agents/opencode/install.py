"""opencode's settings. It runs no commands as hooks, so the gate is a plugin that calls ours."""

import os
from pathlib import Path

from truepass.agents.install_layout import FoundInstallation, Layout
from truepass.agents.opencode import hook
from truepass.agents.userfolders import opencode_folder
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    variables = ["OPENCODE_PURE"]
    if not setup.path.is_relative_to(setup.user_folder):
        variables.append("OPENCODE_DISABLE_PROJECT_CONFIG")
    switched_on = (name for name in variables if os.environ.get(name, "").lower() in ("1", "true"))
    return [say("setup.obstacle.variable", name=name) for name in switched_on]


LAYOUT = Layout(
    agent="opencode",
    title="opencode",
    project_folder=".opencode",
    user_folder=lambda: Path(opencode_folder("XDG_CONFIG_HOME")),
    settings_file="plugins/truepass.js",
    events=hook.EVENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    obstacles=_obstacles,
    script=Path(__file__).with_name("plugin.js"),
)
