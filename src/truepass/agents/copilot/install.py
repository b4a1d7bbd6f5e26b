"""Copilot CLI's settings. It reads every file in a folder of hooks, so the gate has one of its own."""

from pathlib import Path

from truepass.agents.copilot import hook
from truepass.agents.install_layout import TIMEOUT_SECONDS, FoundInstallation, Layout
from truepass.agents.jsonsettings import settings_in
from truepass.agents.userfolders import copilot_folder
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    paths = [setup.path, setup.user_folder / "settings.json"]
    if setup.root:
        paths += [setup.root / ".github" / "copilot" / name for name in ("settings.json", "settings.local.json")]
    # The switch in our file holds for that file. Among the others, the strongest that has it decides.
    own, *others = [(path, settings_in(path).get("disableAllHooks")) for path in paths]
    switches = [own, *[(path, is_off) for path, is_off in others if is_off is not None][-1:]]
    return [say("setup.obstacle.switched_off", setting="disableAllHooks", path=path) for path, off in switches if off]


LAYOUT = Layout(
    agent="copilot",
    title="Copilot CLI",
    project_folder=".github",
    shares_folder=True,
    user_folder=lambda: Path(copilot_folder()),
    settings_file="hooks/truepass.json",
    events=hook.EVENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    obstacles=_obstacles,
    lists_hooks=True,
    hook_fields={"timeoutSec": TIMEOUT_SECONDS},
    needs_trusted_folder=True,
)
