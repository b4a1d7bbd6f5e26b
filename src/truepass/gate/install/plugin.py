"""The gate as a plugin of Claude Code. `python -m truepass.gate.install.plugin` prints `.claude-plugin/plugin.json`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from truepass import __version__
from truepass.agents.claude.install import LAYOUT
from truepass.gate.install.hook_files import HookFile
from truepass.gate.install.hook_settings import hook_group

_COMMAND = 'sh "${CLAUDE_PLUGIN_ROOT}/.claude-plugin/gate.sh"'


def manifest() -> dict[str, Any]:
    """Return the plugin's manifest, which has the same events, tools and skill that `install` sets up."""
    return {
        "name": "truepass",
        "version": __version__,
        "description": 'Refuses a "fixed" that nothing has shown. Needs the truepass program.',
        "author": {"name": "truepass"},
        "license": "MIT",
        "skills": "./src/truepass/gate/install/skill",
        "hooks": {event: [hook_group(LAYOUT, event, f"{_COMMAND} {event}")] for event in LAYOUT.events},
    }


def enabled_by(files: Iterable[HookFile]) -> Path | None:
    """Return the settings file that switches the plugin on, from any marketplace. `files` has the weakest first."""
    switches = {
        name: file.path if is_on else None
        for file in files
        if file.layout is LAYOUT and isinstance(plugins := file.values.get("enabledPlugins"), dict)
        for name, is_on in plugins.items()
        if name.startswith("truepass@")
    }
    return next(filter(None, switches.values()), None)


if __name__ == "__main__":
    print(json.dumps(manifest(), indent=2))
