"""Codex's settings.

Codex silently skips a hook that the person has not trusted. truepass reads that trust, and never writes it.
"""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from truepass.agents.codex import hook
from truepass.agents.hook_events import value_at
from truepass.agents.install_layout import FoundInstallation, HookPosition, Layout
from truepass.agents.tomlfile import read_toml
from truepass.agents.userfolders import codex_folder
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    path = setup.user_folder / "config.toml"
    config = read_toml(path)
    features = _table(config, "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        return [say("setup.obstacle.switched_off", setting="features.hooks", path=path)]
    keys = [f"{_snake_case(found.event)}:{found.group}:{found.position}" for found in setup.positions]
    known = _table(config, "hooks", "state")
    states = [_table(known, f"{setup.path}:{key}") or _table(known, f"{setup.path.resolve()}:{key}") for key in keys]
    if any(state.get("enabled") is False for state in states):
        return [say("setup.obstacle.switched_off", setting="hooks.state", path=path)]
    trusted = [state.get("trusted_hash") for state in states]
    # Hooks that fire are trusted, even if a later Codex should hash them otherwise.
    if all(trusted) and (setup.has_fired or trusted == [_hash(setup, found) for found in setup.positions]):
        return []
    return [say("setup.obstacle.codex_trust")]


def _hash(setup: FoundInstallation, found: HookPosition) -> str:
    """Return the hash that Codex stores when a hook is trusted. Any change to the hook voids it."""
    group = dict(setup.settings)[setup.path]["hooks"][found.event][found.group]
    own = {"async": False} | group["hooks"][found.position]
    identity = group | {"event_name": _snake_case(found.event), "hooks": [own]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", event).lower()


def _table(value: Any, *keys: str) -> dict[str, Any]:
    return table if isinstance(table := value_at(value, *keys), dict) else {}


LAYOUT = Layout(
    agent="codex",
    title="Codex",
    project_folder=".codex",
    settings_file="hooks.json",
    events=hook.EVENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    user_folder=lambda: Path(codex_folder()),
    obstacles=_obstacles,
    after_change=say("setup.obstacle.codex_trust"),
)
