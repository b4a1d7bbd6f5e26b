"""What the user's settings and policies forbid Gemini CLI, as settings and rules for a run in a fresh home."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from truepass.agents.gemini.tools import OWN_NAMES, TOOLS
from truepass.agents.headless.driver import only_keys, strings_in
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, table_of
from truepass.agents.tomlfile import read_toml

GRANT_PRIORITY = 0
"""The priority of what truepass allows. Every rule of the user's is placed above it."""
TOP_PRIORITY = 999

_FORBIDDING = ("deny", "ask_user")


def read(home: Path, projects: Sequence[Path]) -> list[Record]:
    """Return the restrictions of the user's settings in `home`, then those of each project's."""
    return [_layer(home, Path.cwd()), *(_layer(project / ".gemini", project) for project in projects)]


def merged_settings(layers: Sequence[Record]) -> Record:
    """Return the `tools` and `security` tables. Only the first layer may choose; the others can only forbid."""
    tools, security = dict(layers[0].get("tools", {})), dict(layers[0].get("security", {}))
    for layer in layers[1:]:
        theirs = layer.get("tools", {})
        excluded = strings_in(theirs.get("exclude"))
        if "core" in theirs:
            # `core` would also approve what it lists.
            listed = {name.partition("(")[0] for name in strings_in(theirs["core"])}
            excluded += [name for name in TOOLS if name not in listed]
        for key, names in (("exclude", excluded), ("confirmationRequired", theirs.get("confirmationRequired"))):
            if strings_in(names):
                tools[key] = [*strings_in(tools.get(key)), *strings_in(names)]
        if theirs.get("sandbox") and not tools.get("sandbox"):
            tools["sandbox"] = True
        if layer.get("security", {}).get("toolSandboxing") is True:
            security["toolSandboxing"] = True
    return {"tools": tools, "security": security}


def policies(layers: Sequence[Record]) -> list[list[Record]]:
    """Return the rules of each layer that has any. They go to a file each, since one bad rule voids its file."""
    own = layers[0].get("rules", [])
    kept = [rule for rule in own if rule.get("decision") in _FORBIDDING or _is_an_exception(rule, own)]
    found = [[rule | {"priority": max(_priority(rule), GRANT_PRIORITY + 1)} for rule in kept]]
    for layer in layers[1:]:
        forbidding = [rule for rule in layer.get("rules", ()) if rule.get("decision") in _FORBIDDING]
        found.append([rule | {"priority": TOP_PRIORITY} for rule in forbidding])
    return [rules for rules in found if rules]


def has_own_sandbox(settings: Record, env: dict[str, str]) -> bool:
    if settings["security"].get("toolSandboxing"):
        return True
    if named := env.get("GEMINI_SANDBOX", "").strip().lower():
        return named not in ("0", "false")
    sandbox = settings["tools"].get("sandbox")
    return bool(sandbox.get("enabled", True) if isinstance(sandbox, dict) else sandbox)


def _layer(folder: Path, start: Path) -> Record:
    """Return what the settings in `folder` forbid. Relative paths of further policies start from `start`."""
    settings = settings_in(folder / "settings.json")
    named = [*strings_in(settings.get("policyPaths")), *strings_in(settings.get("adminPolicyPaths"))]
    places = [folder / "policies", *(start / os.path.expanduser(path) for path in named)]
    tools = "core exclude confirmationRequired sandbox sandboxNetworkAccess"
    layer = {
        "tools": only_keys(table_of(settings.get("tools")), tools),
        "security": only_keys(table_of(settings.get("security")), "toolSandboxing environmentVariableRedaction"),
        "rules": [_for_a_run(rule) for place in places for rule in _rules_in(place)],
    }
    return {key: value for key, value in layer.items() if value}


def _rules_in(place: Path) -> Iterator[Record]:
    for path in sorted(place.glob("*.toml")) if place.is_dir() else [place]:
        rules = read_toml(path).get("rule")
        yield from map(table_of, rules if isinstance(rules, list) else ())


def _for_a_run(rule: Record) -> Record:
    """Extend a rule for the default mode to `autoEdit`, which truepass chooses and which must not lift it."""
    modes = strings_in(rule.get("modes"))
    return rule | {"modes": [*modes, "autoEdit"]} if "default" in modes and "autoEdit" not in modes else rule


def _is_an_exception(rule: Record, rules: Sequence[Record]) -> bool:
    """Whether an allowing rule narrows one that forbids. Any other would only make this user's runs differ."""
    for other in rules:
        if other.get("decision") in _FORBIDDING and _priority(other) < _priority(rule):
            tools = _tools(other)
            if "*" in tools or tools & _tools(rule):
                return True
    return False


def _tools(rule: Record) -> set[str]:
    named = rule.get("toolName", OWN_NAMES["Bash"])
    return {named} if isinstance(named, str) else set(strings_in(named))


def _priority(rule: Record) -> int:
    priority = rule.get("priority")
    return priority if isinstance(priority, int) else 0
