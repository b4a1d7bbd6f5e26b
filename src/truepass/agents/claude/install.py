"""Claude Code's settings."""

import os
import sys
from pathlib import Path

from truepass.agents.claude import hook
from truepass.agents.install_layout import FoundInstallation, Layout
from truepass.agents.jsonsettings import settings_in
from truepass.agents.userfolders import claude_folder
from truepass.core.messages import Message, say

_POLICY_FOLDER = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def _obstacles(setup: FoundInstallation) -> list[Message]:
    # Hooks that fire are allowed, whichever of an organisation's files Claude Code has chosen to obey.
    return _switched_off(setup) + ([] if setup.has_fired else _forbidden(setup))


def _forbidden(setup: FoundInstallation) -> list[Message]:
    """Return what the settings of an organisation hold against these hooks. A later file overrides an earlier."""
    folder = Path(os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH") or _POLICY_FOLDER)
    paths = [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/[!.]*.json"))]
    paths.append(setup.user_folder / "remote-settings.json")
    policy = {name: (value, path) for path in paths for name, value in settings_in(path).items()}
    is_plugin = not setup.command
    for name in ("disableAllHooks", "allowManagedHooksOnly", *([] if is_plugin else ["strictPluginOnlyCustomization"])):
        value, path = policy.get(name, (False, None))
        if value is True or (isinstance(value, list) and "hooks" in value):
            return [say("setup.obstacle.managed", setting=name, path=path)]
    return []


def _switched_off(setup: FoundInstallation) -> list[Message]:
    # The strongest file that has the setting decides.
    for path, values in reversed(setup.settings):
        if values.get("disableAllHooks"):
            return [say("setup.obstacle.switched_off", setting="disableAllHooks", path=path)]
        if "disableAllHooks" in values:
            break
    return []


LAYOUT = Layout(
    agent="claude",
    title="Claude Code",
    project_folder=".claude",
    settings_file="settings.json",
    private_settings_file="settings.local.json",
    events=hook.EVENTS,
    shell_tool="|".join(hook.SHELL_TOOLS),
    edit_tools=hook.EDIT_TOOLS,
    user_folder=lambda: Path(claude_folder()),
    obstacles=_obstacles,
    takes_here_document=True,
    covers_worktrees=True,
)
