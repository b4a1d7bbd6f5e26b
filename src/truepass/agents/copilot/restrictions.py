"""What the user's settings forbid Copilot CLI, and what a run is granted, in Copilot's terms."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from truepass.agents.headless.driver import strings_in
from truepass.agents.headless.grants import tool_of
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, table_of


def read(own: Record, projects: Sequence[Path]) -> list[Record]:
    """Return the restrictions in the user's settings, then those of each project's. A project sets no sandbox."""
    sandbox = table_of(own.get("sandbox"))
    layers = [_denied_urls(own) | ({"sandbox": sandbox} if sandbox.get("enabled") is True else {})]
    for project in projects:
        for name in ("settings.json", "settings.local.json"):
            layers.append(_denied_urls(settings_in(project / ".github" / "copilot" / name)))
    return layers


def merged(layers: Sequence[Record], opened: Sequence[str]) -> Record:
    """Return the settings of a run that may also write to `opened`. The first sandbox holds, without its ways out."""
    settings: Record = {"deniedUrls": [url for layer in layers for url in layer.get("deniedUrls", ())]}
    if sandbox := next((layer["sandbox"] for layer in layers if "sandbox" in layer), None):
        filesystem = _filesystem(sandbox)
        readable = [*strings_in(filesystem.get("readonlyPaths")), *strings_in(filesystem.get("readwritePaths"))]
        paths = {
            "readonlyPaths": [path for path in readable if path not in opened],
            "readwritePaths": list(opened),
            "deniedPaths": unreadable(layers),
        }
        policy = table_of(sandbox.get("userPolicy")) | {"filesystem": filesystem | paths}
        settings["sandbox"] = sandbox | {"allowBypass": False, "userPolicy": policy}
    return settings


def unreadable(layers: Sequence[Record]) -> list[str]:
    """Return the paths that a sandbox denies."""
    lists = (_filesystem(layer.get("sandbox", {})).get("deniedPaths") for layer in layers)
    return [os.path.expanduser(path) for paths in lists for path in strings_in(paths)]


def allowing_flags(permissions: Iterable[str]) -> list[str]:
    """Return the flags that grant these permissions. One that Copilot could only grant more widely is left out."""
    rules = (_rule(permission) for permission in permissions)
    return [f"--allow-tool={rule}" for rule in dict.fromkeys(["write", *rules]) if rule]


def _rule(permission: str) -> str | None:
    pattern = permission.partition("(")[2].removesuffix(")").strip()
    match tool_of(permission):
        case "Bash" if pattern in ("", "*"):
            return "shell"
        case "Bash":
            # Copilot tells commands apart by their first words, so it cannot grant one without further arguments.
            prefix = re.fullmatch(r"([\w./@+=-]+(?: [\w./@+=:-]+?)*)[: ]\*", pattern)
            return f"shell({prefix[1]}:*)" if prefix else None
        case "WebFetch" if not pattern:
            return "url"
        case "WebFetch":
            domain = re.fullmatch(r"domain:((?:\*\.)?[\w.-]+)", pattern)
            return f"url({domain[1]})" if domain else None
    return None


def _denied_urls(settings: Record) -> Record:
    urls = strings_in(settings.get("deniedUrls"))
    return {"deniedUrls": urls} if urls else {}


def _filesystem(sandbox: Record) -> Record:
    return table_of(table_of(sandbox.get("userPolicy")).get("filesystem"))
