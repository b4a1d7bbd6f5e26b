"""Putting a task's skills where an agent finds them, with the plugins and shared files that they belong to.

A plugin gets a folder of its own, and its skills are linked from the agent's. Put where its relative paths would lead,
a plugin's `settings.json` would configure the agent.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from truepass.agents.headless.fixtures import SetupFailed
from truepass.agents.headless.plugins import is_under
from truepass.agents.headless.records import AgentTask, Plugin
from truepass.core.messages import say
from truepass.system.filesets import File, Files, write_files
from truepass.system.scratch import is_behind_link, remove

SHARED = ".skill-files"
"""The folder for plugins and shared files. In an agent's own, a plugin's `settings.json` would configure the agent."""

_ROOT_VARIABLE = re.compile(rb"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b")
_SKILL_VARIABLE = re.compile(rb"\$\{CLAUDE_SKILL_DIR\}")
_UPWARDS = re.compile(rb"(?:\$\{CLAUDE_SKILL_DIR\}/|(?<![\w./$}-]))((?:\.\./)+[\w@%+-][\w.@%+/-]*(?<!\.))")


def whole_plugins(task: AgentTask) -> dict[str, Plugin]:
    """Return each of the task's plugins with the task's skills in it, by a folder of its own under `SHARED`."""
    found = {}
    for number, plugin in enumerate(task.plugins, 1):
        own = [name for name in plugin.folders if name in task.skills]
        replaced = [plugin.folders[name] for name in own if plugin.folders[name] != "."]
        files = {name: file for name, file in plugin.files.items() if not is_under(name, replaced)}
        for name in own:
            files = {**plugin.placed(name, task.skills[name]), **files}
        folders = {name: at for name, at in plugin.folders.items() if _skill_file(at) in files}
        found[f"{SHARED}/{number}"] = Plugin(plugin.name, files, folders)
    return found


def skill_files(task: AgentTask) -> dict[str, File]:
    """Return the SKILL.md of each skill that is installed, by name: the task's, and their siblings."""
    plugins = whole_plugins(task).values()
    siblings = {name: each.files[_skill_file(at)] for each in plugins for name, at in each.folders.items()}
    return siblings | {name: files["SKILL.md"] for name, files in task.skills.items()}


def lone_skills(task: AgentTask) -> dict[str, Files]:
    """Return the task's skills that need nothing around them."""
    return {name: files for name, files in task.skills.items() if not any(name in p.folders for p in task.plugins)}


def install(
    base: Path,
    skills_folder: str,
    skills: Mapping[str, Files],
    plugins: Mapping[str, Plugin],
    adapt: Callable[[Files], Files] = lambda files: files,
) -> list[str]:
    """Install under `base`, and return the paths from there that were made. Raises SetupFailed and OSError.

    A plugin is written whole, and each of its skills is linked into `skills_folder`. `adapt` changes a skill's files.
    """
    made = []
    for name, files in skills.items():
        made.append(path := f"{skills_folder}/{name}")
        write_files(_cleared(base, path), adapt(files))
    for path, plugin in plugins.items():
        root = _cleared(base, path)
        made.append(path)
        write_files(root, dict(_with_real_paths(plugin, root)))
        for name, folder in plugin.folders.items():
            if (link := f"{skills_folder}/{name}") in made:
                continue
            made.append(link)
            own = {"SKILL.md": File((root / folder / "SKILL.md").read_bytes())}
            write_files(root / folder, adapt(own))
            _cleared(base, link).parent.mkdir(parents=True, exist_ok=True)
            (base / link).symlink_to(os.path.relpath(root / folder, (base / link).parent))
    return made


def hide_from_git(work: Path, installed: list[str]) -> None:
    """Keep what was installed out of `git status` and `git add -A`, so that both arms see one repository."""
    exclude = ".git/info/exclude"
    if not installed or not (work / ".git").is_dir() or is_behind_link(work, exclude) or (work / exclude).is_symlink():
        return
    (work / exclude).parent.mkdir(exist_ok=True)
    with (work / exclude).open("a", encoding="utf-8") as file:
        file.write("".join(f"\n/{path}" for path in installed) + "\n")


def _skill_file(folder: str) -> str:
    return os.path.normpath(f"{folder}/SKILL.md")


def _cleared(base: Path, path: str) -> Path:
    """Remove what a case has put at this path, since a link there would lead our own writes out of the folder."""
    if is_behind_link(base, path):
        raise SetupFailed(say("run_faults.agent.skills_behind_link", path=os.path.dirname(path)))
    remove(base / path)
    return base / path


def _with_real_paths(plugin: Plugin, root: Path) -> Iterator[tuple[str, File]]:
    """Yield the plugin's files, with absolute paths in their Markdown wherever an agent could not work one out.

    Only Claude Code fills in its variables, and a file tool reads `link/../x` without following the link.
    """
    for name, file in plugin.files.items():
        if not name.lower().endswith(".md"):
            yield name, file
            continue
        data = file.data
        if folder := next((at for at in plugin.folders.values() if is_under(name, [at])), None):
            data = _with_shared_paths(data, os.path.dirname(name), folder, plugin, root)
            data = (os.fsencode(root / folder)).join(_SKILL_VARIABLE.split(data))
        if plugin.name:
            data = os.fsencode(root).join(_ROOT_VARIABLE.split(data))
        yield name, file._replace(data=data)


def _with_shared_paths(text: bytes, beside: str, skill: str, plugin: Plugin, root: Path) -> bytes:
    """Make each path absolute that leads from a file of the skill to something else of the plugin."""

    def absolute(found: re.Match[bytes]) -> bytes:
        written = os.fsdecode(found[1])
        for target in (os.path.normpath(f"{start or '.'}/{written}") for start in (beside, skill)):
            if is_under(target, [skill]) and target in plugin.files:
                break
            if not is_under(target, [skill]) and any(is_under(name, [target]) for name in plugin.files):
                return os.fsencode(root / target) + (b"/" if written.endswith("/") else b"")
        return found[0]

    return _UPWARDS.sub(absolute, text)
