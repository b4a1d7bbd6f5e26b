"""What the user's configuration and rules forbid Codex, as a configuration for a run in another folder."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.headless.driver import only_keys, strings_in
from truepass.agents.reader import Record, table_of
from truepass.agents.tomlfile import read_toml
from truepass.core.errors import InputError
from truepass.core.textfile import read_text

_ROOTS = ":workspace_roots"
_PROFILE = "truepass"
_DENIED = ("deny", "none")
_BUILT_IN: dict[str, Record] = {
    ":read-only": {":root": "read"},
    ":workspace": {":root": "read", _ROOTS: {".": "write"}},
    ":danger-full-access": {":root": "read", _ROOTS: {".": "write"}},
}
_SEARCHES = ("disabled", "cached", "live")
"""From the strictest."""

# A command that a rule allows runs outside the sandbox. Rules are Starlark programs, so Codex itself sorts them.
_ONLY_FORBIDDING = """\
def forbidding_prefix_rule(pattern, decision = "allow", *more, **named):
    if decision != "allow":
        prefix_rule(pattern, decision, *more, **named)

def forbidding_network_rule(host, protocol, decision, *more, **named):
    if decision != "allow":
        network_rule(host, protocol, decision, *more, **named)

"""


def read(home: Path, projects: Sequence[Path]) -> list[Record]:
    """Return the restrictions of the user's configuration in `home`, then those of each project's."""
    own = read_toml(home / "config.toml")
    layers = [_layer(own, {}, home, projects)]
    for project in projects:
        folder = project / ".codex"
        layers.append(_layer(read_toml(folder / "config.toml"), own, folder, [project]))
    return layers


def rules_files(layers: Sequence[Record]) -> dict[str, str]:
    """Return the text of each file for the run's `rules` folder, by name."""
    texts = dict.fromkeys(text for layer in layers for text in layer.get("rules", ()))
    return {
        f"{number}.rules": _ONLY_FORBIDDING + re.sub(r"\b((?:prefix|network)_rule)\b", r"forbidding_\1", text)
        for number, text in enumerate(texts)
    }


def merged(layers: Sequence[Record], tools: Collection[str], opened: Sequence[str], *, read_only: bool) -> Record:
    """Return the sandbox, search and environment of a run that is granted `tools` and may also write to `opened`."""
    read_only = read_only or any(layer.get("read_only") for layer in layers)
    online = "WebFetch" in tools and _may_go_online(layers)
    searches = ["live" if "WebSearch" in tools else "disabled", *(layer.get("web_search", "live") for layer in layers)]
    config: Record = {
        "web_search": min(searches, key=_SEARCHES.index),
        "features": only_keys(layers[0], "network_proxy"),
    }
    excluded = [name for layer in layers for name in layer.get("excluded_variables", ())]
    config["shell_environment_policy"] = dict(layers[0].get("environment", {}))
    if excluded:
        config["shell_environment_policy"]["exclude"] = excluded
    if not any("filesystem" in layer for layer in layers):
        sandbox = {"network_access": online, "exclude_slash_tmp": True, "writable_roots": list(opened)}
        mode = "read-only" if read_only else "workspace-write"
        return config | {"sandbox_mode": mode, "sandbox_workspace_write": sandbox}
    profile = {
        "filesystem": _merged_filesystem(layers, opened, read_only=read_only),
        "network": layers[0].get("network", {}) | {"enabled": online},
    }
    return config | {"default_permissions": _PROFILE, "permissions": {_PROFILE: profile}}


def unreadable(layers: Sequence[Record]) -> list[str]:
    """Return the files that a permission profile denies in a project, as globs from the root."""
    return [path for layer in layers for path in layer.get("denied_in_project", ())]


def _may_go_online(layers: Sequence[Record]) -> bool:
    # The first layer's list of domains is passed on, and no other can be laid over it.
    has_other_lists = any(layer.get("network", {}).get("domains") for layer in layers[1:])
    return not has_other_lists and not any(layer.get("offline") for layer in layers)


def _layer(config: Record, above: Record, folder: Path, projects: Sequence[Path]) -> Record:
    """Return what one configuration forbids. `above` is the user's, whose profiles a project can choose and add to."""
    config = config | table_of(table_of(config.get("profiles")).get(str(config.get("profile"))))
    environment = table_of(config.get("shell_environment_policy"))
    layer: Record = {
        "read_only": config.get("sandbox_mode") == "read-only",
        "offline": table_of(config.get("sandbox_workspace_write")).get("network_access") is False,
        "web_search": config.get("web_search") if config.get("web_search") in _SEARCHES else None,
        "environment": only_keys(environment, "inherit include_only ignore_default_excludes filters"),
        "excluded_variables": strings_in(environment.get("exclude")),
        "network_proxy": table_of(config.get("features")).get("network_proxy"),
        "rules": _rules_in(folder / "rules"),
    }
    name = config.get("default_permissions") or (config.get("permissions") and above.get("default_permissions"))
    if isinstance(name, str):
        profile = _flattened(name, _overlaid(table_of(above.get("permissions")), table_of(config.get("permissions"))))
        layer |= _filesystem_limits(table_of(profile.get("filesystem")), projects)
        layer["network"] = table_of(profile.get("network"))
        if layer["network"].get("enabled") is not True and name != ":danger-full-access":
            layer["offline"] = True
    return {key: value for key, value in layer.items() if value}


def _filesystem_limits(filesystem: Record, projects: Sequence[Path]) -> Record:
    """Return the entries of a layer that follow from a permission profile's `filesystem` table."""
    in_roots = filesystem.get(_ROOTS, {})
    if not isinstance(in_roots, dict):
        in_roots = {".": in_roots}
    # The project is no workspace root of the run, so what is denied in it is named outright.
    denied = [f"{project}/{path}" for project in projects for path in _denials(in_roots)]
    # A denial above the project is overruled by the project being a workspace root.
    named = map(os.path.expanduser, _denials(filesystem))
    inside = [path for path in named if any(Path(path).is_relative_to(project) for project in projects)]
    limits: Record = {
        "filesystem": filesystem | {_ROOTS: in_roots} | dict.fromkeys(denied, "deny"),
        "denied_in_project": [os.path.normpath(path) for path in (*denied, *inside)],
    }
    if "write" not in [*in_roots.values(), *filesystem.values()]:
        limits["read_only"] = True
    return limits


def _rules_in(folder: Path) -> list[str]:
    texts = []
    for path in sorted(folder.glob("*.rules")):
        with suppress(InputError):
            texts.append(read_text(path))
    return texts


def _flattened(name: str, profiles: Record) -> Record:
    """Return a permission profile merged with all that it extends."""
    if name in _BUILT_IN:
        return {"filesystem": _BUILT_IN[name]}
    profile = table_of(profiles.get(name))
    if not isinstance(parent := profile.get("extends"), str):
        return profile
    others = {other: each for other, each in profiles.items() if other != name}
    return _overlaid(_flattened(parent, others), profile)


def _overlaid(under: Record, over: Record) -> Record:
    result = dict(under)
    for key, value in over.items():
        result[key] = _overlaid(table_of(under.get(key)), value) if isinstance(value, dict) else value
    return result


def _merged_filesystem(layers: Sequence[Record], opened: Sequence[str], *, read_only: bool) -> Record:
    """Return what the first layer may read, less what any layer denies. Only the run's folders are writable."""
    own = layers[0].get("filesystem") or _BUILT_IN[":workspace"]
    filesystem = _without_writes(own)
    if not read_only:
        in_roots = own[_ROOTS] if "write" in own[_ROOTS].values() else own[_ROOTS] | {".": "write"}
        filesystem |= {_ROOTS: in_roots, ":tmpdir": "write"} | dict.fromkeys(opened, "write")
    for layer in layers[1:]:
        filesystem = _overlaid(filesystem, _denials(layer.get("filesystem", {})))
    # Codex would take `~` for the run's fresh home.
    return {os.path.expanduser(path): access for path, access in filesystem.items()}


def _without_writes(table: Record) -> Record:
    result: Record = {}
    for path, access in table.items():
        if isinstance(access, dict):
            result[path] = _without_writes(access)
        else:
            result[path] = "read" if access == "write" else access
    return result


def _denials(table: Record) -> Record:
    result: Record = {}
    for path, access in table.items():
        if access in _DENIED:
            result[path] = "deny"
        elif isinstance(access, dict) and (inner := _denials(access)):
            result[path] = inner
    return result
