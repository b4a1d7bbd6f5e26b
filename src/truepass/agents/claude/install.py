"""Claude Code's settings."""

from truepass.agents.claude import hook
from truepass.agents.install_layout import FoundInstallation, Layout, folder_from
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    switches = [(path, values["disableAllHooks"]) for path, values in setup.settings if "disableAllHooks" in values]
    return [
        say("setup.obstacle.switched_off", setting="disableAllHooks", path=path) for path, off in switches[-1:] if off
    ]


LAYOUT = Layout(
    agent="claude",
    title="Claude Code",
    settings_file="settings.json",
    private_settings_file="settings.local.json",
    moments=hook.MOMENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    user_folder=lambda: folder_from("CLAUDE_CONFIG_DIR", ".claude"),
    obstacles=_obstacles,
)
