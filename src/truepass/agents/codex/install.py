"""Codex's settings. It skips a hook that the person has not trusted, and says nothing; we only ever read that trust."""

import json
import re
from hashlib import sha256
from typing import Any

from truepass.agents.codex import hook
from truepass.agents.hook_events import value_at
from truepass.agents.install_layout import FoundInstallation, Layout, folder_from
from truepass.agents.tomlfile import read_toml
from truepass.core.messages import Message, say


def _obstacles(setup: FoundInstallation) -> list[Message]:
    path = setup.user_folder / "config.toml"
    config = read_toml(path)
    features = _table(config, "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        return [say("setup.obstacle.switched_off", setting="features.hooks", path=path)]
    events = {event: re.sub(r"\B(?=[A-Z])", "_", event).lower() for event, _group, _position in setup.places}
    keys = [f"{events[event]}:{group}:{position}" for event, group, position in setup.places]
    known = _table(config, "hooks", "state")
    states = [_table(known, f"{setup.path}:{key}") or _table(known, f"{setup.path.resolve()}:{key}") for key in keys]
    if any(state.get("enabled") is False for state in states):
        return [say("setup.obstacle.switched_off", setting="hooks.state", path=path)]
    trusted = [state.get("trusted_hash") for state in states]
    # Hooks that fire are trusted, even if a later Codex should hash them otherwise.
    if all(trusted) and (setup.has_fired or trusted == [_hash(setup, place, events) for place in setup.places]):
        return []
    return [say("setup.obstacle.codex_trust")]


def _hash(setup: FoundInstallation, place: tuple[str, int, int], events: dict[str, str]) -> str:
    """What Codex stores when a hook is trusted. Any change to the hook voids that."""
    event, group_position, position = place
    group = dict(setup.settings)[setup.path]["hooks"][event][group_position]
    identity = group | {"event_name": events[event], "hooks": [{"async": False} | group["hooks"][position]]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _table(value: Any, *keys: str) -> dict[str, Any]:
    return table if isinstance(table := value_at(value, *keys), dict) else {}


LAYOUT = Layout(
    agent="codex",
    title="Codex",
    settings_file="hooks.json",
    private_settings_file=None,
    moments=hook.MOMENTS,
    shell_tool=hook.SHELL_TOOL,
    edit_tools=hook.EDIT_TOOLS,
    user_folder=lambda: folder_from("CODEX_HOME", ".codex"),
    obstacles=_obstacles,
)
