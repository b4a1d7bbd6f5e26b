"""The copy of a plugin that Claude Code loads. It starts no program but its hooks, and those are confined."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence

from truepass.agents.claude.skillcopy import with_name, without_keys
from truepass.agents.headless.driver import only_keys, strings_in
from truepass.agents.headless.plugins import MANIFEST, USUAL_PLACES, is_under, listed_paths, places_of, table_in
from truepass.agents.headless.records import Plugin
from truepass.agents.reader import Record, table_of
from truepass.system.filesets import File, Files

LOADED = ("agents", "commands", "outputStyles")
"""The parts of a plugin that are only text for the model."""

# The others can change the run's permissions or its folder, or are never reached without a person.
_EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "UserPromptExpansion", "Stop", "StopFailure", "Notification"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
)
_OF_A_COMMAND = "timeout async asyncRewake if once statusMessage"


def loadable(plugin: Plugin, hook_runner: Sequence[str] | None) -> Files:
    """Return the plugin's files with a manifest and hooks of our own making.

    Each hook's command line becomes the last argument of `hook_runner`. Without one, there are no hooks.
    """
    given = table_in(plugin.files.get(MANIFEST))
    manifest = only_keys(given, "version description") | {"name": _prefix(plugin)}
    if listed := _listed_skills(plugin):
        manifest["skills"] = ["./" if path == "." else f"./{path}" for path in listed]
    for part in LOADED:
        if paths := _files_of(part, given, plugin):
            manifest[part] = [f"./{path}" for path in paths]
    texts = [place for part in LOADED for place in places_of(part, given)]
    unloaded = {place for part, place in USUAL_PLACES.items() if part not in (*LOADED, "bin")} | {MANIFEST}
    files = {}
    for name, file in plugin.files.items():
        is_loaded = name.lower().endswith("skill.md") or (name.lower().endswith(".md") and is_under(name, texts))
        if name.lower() not in unloaded:
            files[name] = without_keys(file) if is_loaded else file
    for skill, folder in plugin.folders.items():
        if folder in listed:
            path = os.path.normpath(f"{folder}/SKILL.md")
            files[path] = with_name(files[path], skill)
    hooks: dict[str, list[Record]] = {}
    for event, group, hook in _hooks(plugin):
        if hook_runner and _can_run(event, hook):
            hooks.setdefault(event, []).append(only_keys(group, "matcher") | {"hooks": [_run_by(hook_runner, hook)]})
    if hooks:
        files[USUAL_PLACES["hooks"]] = File(json.dumps({"hooks": hooks}).encode())
    return files | {MANIFEST: File(json.dumps(manifest).encode())}


def command_of(skill: str, plugin: Plugin) -> str:
    """Return a skill's slash command. It goes by its folder's name, unless the manifest lists that very folder."""
    folder = plugin.folders[skill]
    return f"{_prefix(plugin)}:{skill if folder in _listed_skills(plugin) else os.path.basename(folder)}"


def shadowing_commands(plugin: Plugin) -> list[str]:
    """Return the commands that have the name of the skill under test. Claude Code would load one in its place."""
    tested = [(name, at) for name, at in plugin.folders.items() if f"{at}/SKILL.md" not in plugin.files]
    names = {f"{each}.md" for name, at in tested for each in (name, os.path.basename(at))}
    places = places_of("commands", table_in(plugin.files.get(MANIFEST)))
    return [
        path
        for place in places
        for path in (place, *(f"{place}/{name}" for name in names))
        if path in plugin.files and os.path.basename(path) in names
    ]


def without_shadowing_commands(plugin: Plugin) -> Plugin:
    dropped = shadowing_commands(plugin)
    return plugin._replace(files={name: file for name, file in plugin.files.items() if name not in dropped})


def has_hooks(plugin: Plugin) -> bool:
    return any(_can_run(event, hook) for event, _group, hook in _hooks(plugin))


def unloaded_hooks(plugin: Plugin) -> list[str]:
    """Name the hooks that are left out even where hooks run, such as `hooks.PermissionRequest`."""
    names = [
        f"hooks.{event}" + (f" ({hook.get('type')})" if event in _EVENTS else "")
        for event, _group, hook in _hooks(plugin)
        if not _can_run(event, hook)
    ]
    names += ["hooks.modules" for document in _hook_documents(plugin) if document.get("modules")]
    return list(dict.fromkeys(names))


def _prefix(plugin: Plugin) -> str:
    return re.sub(r"[\s:/@]+", "-", plugin.name)


def _listed_skills(plugin: Plugin) -> list[str]:
    """Return the paths under the manifest's `skills` that lead to a skill, and the root if that is one."""
    listed = [*listed_paths(table_in(plugin.files.get(MANIFEST)).get("skills")), "."]
    folders = set(plugin.folders.values())
    parents = {os.path.dirname(folder) or "." for folder in folders} - {"skills"}
    return [path for path in dict.fromkeys(listed) if path in folders or path in parents]


def _files_of(part: str, manifest: Record, plugin: Plugin) -> list[str]:
    """Return the Markdown files that the manifest lists for a part. Claude Code refuses a folder under `agents`."""
    written = manifest.get(part)
    if isinstance(written, dict):
        written = [table_of(each).get("source") for each in written.values()]
    places = listed_paths(written)
    return [name for name in plugin.files if name.endswith(".md") and is_under(name, places)]


def _hook_documents(plugin: Plugin) -> list[Record]:
    manifest = table_in(plugin.files.get(MANIFEST))
    written = manifest.get("hooks")
    inline = [each for each in (written if isinstance(written, list) else [written]) if isinstance(each, dict)]
    in_files = [table_in(plugin.files.get(place)) for place in places_of("hooks", manifest)]
    return [*in_files, *(each if "hooks" in each else {"hooks": each} for each in inline)]


def _hooks(plugin: Plugin) -> Iterator[tuple[str, Record, Record]]:
    """Yield each hook with its event, and with the group that has its matcher."""
    for document in _hook_documents(plugin):
        for event, groups in table_of(document.get("hooks")).items():
            for group in map(table_of, groups if isinstance(groups, list) else ()):
                listed = group.get("hooks")
                yield from ((event, group, table_of(hook)) for hook in (listed if isinstance(listed, list) else ()))


def _can_run(event: str, hook: Record) -> bool:
    is_command = hook.get("type") == "command" and isinstance(hook.get("command"), str)
    return event in _EVENTS and (is_command or hook.get("type") in ("prompt", "agent"))


def _run_by(runner: Sequence[str], hook: Record) -> Record:
    """Claude Code does not put its shell prefix before a hook that has `args`, so the runner confines every one."""
    if hook["type"] != "command":
        return only_keys(hook, "type prompt model timeout if")
    line = shlex.join([hook["command"], *strings_in(hook["args"])]) if "args" in hook else hook["command"]
    return only_keys(hook, _OF_A_COMMAND) | {"type": "command", "command": runner[0], "args": [*runner[1:], line]}
