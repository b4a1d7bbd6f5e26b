"""What a plugin's files say of its parts, in Claude Code's format, which the other agents' plugins follow."""

import os
from collections.abc import Collection

from truepass.agents.headless.records import Plugin
from truepass.agents.reader import Record, table_of
from truepass.system import loosejson
from truepass.system.filesets import File

MANIFEST = ".claude-plugin/plugin.json"

USUAL_PLACES = {
    "agents": "agents",
    "commands": "commands",
    "hooks": "hooks/hooks.json",
    "outputStyles": "output-styles",
    "bin": "bin",
    "mcpServers": ".mcp.json",
    "lspServers": ".lsp.json",
    "monitors": "monitors/monitors.json",
    "settings": "settings.json",
}
"""Each part of a plugin by its key in the manifest, and where it is looked for without that key."""
_ONLY_DECLARED = ("dependencies", "userConfig", "channels", "workflows")


def table_in(file: File | None) -> Record:
    """Return the JSON object in a file, or an empty one if there is none."""
    try:
        return table_of(loosejson.documents(file.data.decode("utf-8-sig", errors="replace"))[0]) if file else {}
    except (ValueError, IndexError, RecursionError):
        return {}


def listed_paths(value: object) -> list[str]:
    """Return the paths that a manifest gives for a part, from the plugin's root. None of them leads out of it."""
    written = value if isinstance(value, list) else [value]
    paths = (os.path.normpath(each) for each in written if isinstance(each, str) and "\0" not in each)
    return [path for path in paths if not os.path.isabs(path) and path.split("/")[0] != ".."]


def places_of(part: str, manifest: Record) -> list[str]:
    """Return the files and folders that may hold one of the `USUAL_PLACES`' parts."""
    return list(dict.fromkeys([USUAL_PLACES[part], *listed_paths(manifest.get(part))]))


def parts_of(plugin: Plugin) -> list[str]:
    """Return the parts that a plugin has besides skills and plain files, by their keys in a manifest."""
    if not plugin.name:
        return []
    manifest = table_in(plugin.files.get(MANIFEST))
    declared = {key for key, value in (manifest | table_of(manifest.get("experimental"))).items() if value}
    in_files = (part for part, place in USUAL_PLACES.items() if any(is_under(name, [place]) for name in plugin.files))
    return list(dict.fromkeys([*in_files, *(key for key in (*USUAL_PLACES, *_ONLY_DECLARED) if key in declared)]))


def is_under(name: str, places: Collection[str]) -> bool:
    """Whether a path is one of these, or lies inside one. The root is `.`."""
    return any(place == "." or f"{name}/".startswith(f"{place}/") for place in places)
