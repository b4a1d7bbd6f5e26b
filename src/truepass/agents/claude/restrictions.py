"""What the user's settings forbid Claude Code, as settings that mean the same in another folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from truepass.agents.headless.driver import strings_in
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, table_of

_PATH_RULE = re.compile(r"(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((.+)\)", re.DOTALL)
_SWITCHES = ("blockReadsOutsideWorkingDirectories", "blockFileToolReadsOutsideWorkingDirectories")
_BANS = ("disableSkillShellExecution", "disableAllHooks")
_SANDBOX_LISTS = (
    ("filesystem", "denyRead"),
    ("filesystem", "denyWrite"),
    ("network", "deniedDomains"),
)
_CREDENTIALS = {"files": "path", "envVars": "name"}
"""Each list of `sandbox.credentials`, and the key that names an entry of it."""


def read(home: Path, projects: Sequence[Path]) -> list[Record]:
    """Return the restrictions of the user's settings in `home`, then of each project's shared and local settings."""
    layers = [_layer(settings_in(home / "settings.json"), home, projects, is_project=False)]
    for project in projects:
        for name in ("settings.json", "settings.local.json"):
            layers.append(_layer(settings_in(project / ".claude" / name), project, [project], is_project=True))
    return layers


def merged(layers: Sequence[Record], work: Path) -> Record:
    """Return the settings for a run in `work`. Only the first layer may make exceptions; the others only forbid."""
    permissions: Record = {"deny": [], "ask": []}
    settings: Record = {"permissions": permissions}
    for number, layer in enumerate(layers):
        for kind in ("deny", "ask"):
            rules = [rule for rule in layer.get(kind, ()) if number == 0 or "(!" not in rule]
            permissions[kind] = list(dict.fromkeys([*permissions[kind], *rules]))
        permissions |= {switch: True for switch in _SWITCHES if layer.get(switch)}
        settings |= {switch: True for switch in _BANS if layer.get(switch)}
    sandboxes = [layer.get("sandbox", {}) for layer in layers]
    if any(sandboxes):
        settings["sandbox"] = _merged_sandbox(sandboxes, work)
    return settings


def forbid_hooks(layers: Sequence[Record]) -> bool:
    """Whether a plugin's hooks would get round these restrictions. They are commands, and run outside the sandbox."""
    for layer in layers:
        bans_commands = {"Bash", "Bash(*)"} & {*layer.get("deny", ()), *layer.get("ask", ())}
        if bans_commands or any(map(layer.get, _BANS)) or layer.get("sandbox", {}).get("enabled") is True:
            return True
    return False


def unreadable(layers: Sequence[Record]) -> list[str]:
    """Return the files that a rule or the sandbox keeps from being read, as globs from the root."""
    paths = []
    for layer in layers:
        rules = map(_PATH_RULE.fullmatch, [*layer.get("deny", ()), *layer.get("ask", ())])
        paths += [rule[2] for rule in rules if rule and rule[1] == "Read"]
        sandbox = layer.get("sandbox", {})
        filesystem = table_of(sandbox.get("filesystem"))
        # With exceptions, the list is usually the whole home, and the project is among the exceptions.
        if not filesystem.get("allowRead"):
            paths += filesystem.get("denyRead", ())
    return [os.path.expanduser(re.sub(r"^/+", "/", path)) for path in paths if path.startswith(("/", "~"))]


def _layer(settings: Record, root: Path, projects: Sequence[Path], *, is_project: bool) -> Record:
    """Return what one settings file forbids. `root` is the folder that the file's paths start from."""
    permissions = table_of(settings.get("permissions"))
    layer: Record = {switch: permissions.get(switch) is True for switch in _SWITCHES}
    for kind in ("deny", "ask"):
        rules = strings_in(permissions.get(kind))
        layer[kind] = [each for rule in rules for each in _anchored(rule, root, projects, is_project=is_project)]
    layer |= {switch: settings.get(switch) is True for switch in _BANS}
    layer["sandbox"] = _anchored_sandbox(table_of(settings.get("sandbox")), root, is_project=is_project)
    return {key: value for key, value in layer.items() if value}


def _anchored(rule: str, root: Path, projects: Sequence[Path], *, is_project: bool) -> Iterator[str]:
    """Yield the rule for the files that it means at home, and for the run's folder, which replaces the project."""
    found = _PATH_RULE.fullmatch(rule)
    if not found or found[2].startswith(("//", "~/", "!")):
        yield rule
        return
    tool, pattern = found.groups()
    if pattern.startswith("/"):
        yield f"{tool}(/{_escaped(root)}{pattern})"
        if is_project:
            yield f"{tool}(.{pattern})"
        return
    yield rule
    # As in .gitignore, such a pattern can match at any depth.
    depth = "" if pattern.startswith(("../", "**/")) else "**/"
    for project in projects:
        yield f"{tool}(/{os.path.normpath(f'{_escaped(project)}/{depth}{pattern}')})"


def _escaped(folder: Path) -> str:
    return re.sub(r"([*?\[\]])", r"\\\1", str(folder))


def _anchored_sandbox(sandbox: Record, root: Path, *, is_project: bool) -> Record:
    """Return the sandbox's settings with absolute paths. One that stays relative is for the run's folder."""

    def paths(written: object) -> list[str]:
        relative = [path for path in strings_in(written) if not path.startswith(("/", "~"))]
        absolute = [os.path.normpath(root / path) if path in relative else path for path in strings_in(written)]
        return absolute + relative if is_project else absolute

    anchored = dict(sandbox)
    if filesystem := table_of(sandbox.get("filesystem")):
        anchored["filesystem"] = {
            key: paths(filesystem[key]) for key in ("denyRead", "denyWrite", "allowRead") if key in filesystem
        }
    if credentials := table_of(sandbox.get("credentials")):
        files = [each | {"path": path} for each in _entries(credentials, "files") for path in paths([each["path"]])]
        anchored["credentials"] = credentials | {"files": files}
    return anchored


def _entries(credentials: Record, key: str) -> list[Record]:
    listed = credentials.get(key)
    entries = map(table_of, listed if isinstance(listed, list) else ())
    return [entry for entry in entries if isinstance(entry.get(_CREDENTIALS[key]), str)]


def _merged_sandbox(sandboxes: Sequence[Record], work: Path) -> Record:
    # A skill that may run commands could use either way out of the sandbox.
    result = {key: value for key, value in sandboxes[0].items() if key != "excludedCommands"}
    result["allowUnsandboxedCommands"] = False

    def extend(section: str, key: str, values: Sequence[object]) -> None:
        if values:
            table = result[section] = dict(table_of(result.get(section)))
            table[key] = [*(table.get(key) or ()), *values]

    def in_work(path: str) -> str:
        return path if path.startswith("~") else str(work / path)

    for sandbox in sandboxes[1:]:
        for key, strict in (("enabled", True), ("failIfUnavailable", True), ("autoAllowBashIfSandboxed", False)):
            if sandbox.get(key) is strict:
                result[key] = strict
        for section, key in _SANDBOX_LISTS:
            values = strings_in(table_of(sandbox.get(section)).get(key))
            extend(section, key, list(map(in_work, values)) if section == "filesystem" else values)
        credentials = table_of(sandbox.get("credentials"))
        files, variables = _entries(credentials, "files"), _entries(credentials, "envVars")
        extend("credentials", "files", [{"path": in_work(each["path"]), "mode": "deny"} for each in files])
        extend("credentials", "envVars", [{"name": each["name"], "mode": "deny"} for each in variables])
    return result
