"""Gemini CLI's settings."""

from pathlib import Path

from truepass.agents.gemini import hook
from truepass.agents.install_layout import TIMEOUT_SECONDS, FoundInstallation, Layout
from truepass.agents.userfolders import gemini_folder
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    configs = [
        (path, config) for path, values in setup.settings if isinstance(config := values.get("hooksConfig"), dict)
    ]
    switches = [(path, config["enabled"]) for path, config in configs if "enabled" in config]
    # The strongest file that has the switch decides, but a list in any file disables the hooks that it names.
    off = [("hooksConfig.enabled", path) for path, enabled in switches[-1:] if not enabled]
    lists = [(path, config["disabled"]) for path, config in configs if isinstance(config.get("disabled"), list)]
    off += [("hooksConfig.disabled", path) for path, disabled in lists if setup.command in disabled]
    return [say("setup.obstacle.switched_off", setting=setting, path=path) for setting, path in off]


LAYOUT = Layout(
    agent="gemini",
    title="Gemini CLI",
    project_folder=".gemini",
    settings_file="settings.json",
    events=hook.EVENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    user_folder=lambda: Path(gemini_folder()),
    obstacles=_obstacles,
    hook_fields={"timeout": TIMEOUT_SECONDS * 1000},
    needs_trusted_folder=True,
    allows_comments=True,
)
