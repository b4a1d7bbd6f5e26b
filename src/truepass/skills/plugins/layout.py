"""Finding the plugin that a skill belongs to, and that plugin's other skills."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.plugins import MANIFEST, listed_paths, table_in
from truepass.agents.reader import Record, table_of
from truepass.skills.plugins.memory import remembered
from truepass.skills.plugins.trees import Tree
from truepass.skills.skillfile import FILE_NAME

_MANIFESTS = (
    *(MANIFEST, "plugin.json", ".codex-plugin/plugin.json", ".github/plugin/plugin.json"),
    *(".cursor-plugin/plugin.json", "gemini-extension.json"),
)
_MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")
_OF_THE_MARKETPLACE = ("source", "strict", "category", "tags")


class PluginLayout(NamedTuple):
    """Where a plugin is, and what it says of itself."""

    root: Path
    manifest: Record
    """Its own, with what its marketplace's entry adds. It always has a `name`."""
    skills: tuple[Path, ...]
    """The folders of its skills."""

    @property
    def name(self) -> str:
        return str(self.manifest["name"])


def layout_around(tree: Tree, skill: Path, top: Path) -> PluginLayout | None:
    """Return the nearest plugin, from the skill's folder up to `top`, that has the skill among its own."""
    folders = [each for each in (skill, *skill.parents) if each.is_relative_to(top)]
    entries = [found for folder in folders for found in _marketplace_entries(tree, folder)]
    for root in folders:
        manifests = list(filter(None, (_table(tree, root / name) for name in _MANIFESTS)))
        own = manifests[0] if manifests else {}
        for entry in [entry for source, entry in entries if source == root] or [{}]:
            added = {key: value for key, value in entry.items() if key not in _OF_THE_MARKETPLACE}
            listed = _skill_paths(tree, root, own, entry)
            if (own or entry) and skill in (layout := _layout(tree, root, added | own, listed)).skills:
                return layout
        # A plugin may keep a second set of skills for another agent.
        for other in manifests[1:]:
            listed = listed_paths(other.get("skills"))
            if listed and skill in (layout := _layout(tree, root, other, listed)).skills:
                return layout
    return None


def skill_file_name(tree: Tree, folder: Path) -> str | None:
    """Return the name of the folder's SKILL.md, in whatever case it is spelt, or None."""
    return next((name for name in tree.children(folder) if name.lower() == FILE_NAME.lower()), None)


def _marketplace_entries(tree: Tree, folder: Path) -> Iterator[tuple[Path, Record]]:
    """Yield each plugin that a marketplace in the folder keeps in its own repository: its root, and its entry."""
    marketplace = next(filter(None, (_table(tree, folder / name) for name in _MARKETPLACES)), {})
    prefix = table_of(marketplace.get("metadata")).get("pluginRoot")
    listed = marketplace.get("plugins")
    for entry in map(table_of, listed if isinstance(listed, list) else ()):
        if isinstance(source := entry.get("source"), str):
            if isinstance(prefix, str) and not source.startswith("."):
                source = f"{prefix}/{source}"
            yield Path(os.path.normpath(folder / source)), entry


def _skill_paths(tree: Tree, root: Path, own: Record, entry: Record) -> list[str]:
    """What a manifest or an entry lists adds to `skills/`, unless the plugins of a marketplace share that folder."""
    by_entry = listed_paths(entry.get("skills"))
    shares_the_root = by_entry and any(tree.size(root / name) for name in _MARKETPLACES)
    return by_entry if shares_the_root else [*_usual_paths(own), *by_entry]


def _layout(tree: Tree, root: Path, manifest: Record, listed: list[str]) -> PluginLayout:
    key = (PluginLayout, tree, root, repr(manifest), *listed)
    return remembered(key, lambda: _read_layout(tree, root, manifest, listed))


def _read_layout(tree: Tree, root: Path, manifest: Record, listed: list[str]) -> PluginLayout:
    """A skill that is linked from elsewhere in the plugin is taken where it really is, and is listed there."""
    skills, linked = [], []
    for folder in _skills_in(tree, root, listed):
        real = tree.real(folder)
        is_linked = real != folder and root in real.parents
        skills.append(real if is_linked else folder)
        linked += [real.relative_to(root).as_posix()] if is_linked else []
    given = {"skills": [*listed, *linked]} if linked or listed != _usual_paths(manifest) else {}
    return PluginLayout(root, {"name": root.name} | manifest | given, tuple(dict.fromkeys(skills)))


def _usual_paths(manifest: Record) -> list[str]:
    return ["skills", *listed_paths(manifest.get("skills"))]


def _skills_in(tree: Tree, root: Path, listed: list[str]) -> tuple[Path, ...]:
    """Each listed path is a skill, or a folder of skills. If none is, the root may be the plugin's one skill."""
    found = []
    for folder in (root / path for path in listed):
        if skill_file_name(tree, tree.real(folder)):
            found.append(folder)
        else:
            inner = (folder / name for name in tree.children(tree.real(folder)))
            found += [each for each in inner if skill_file_name(tree, tree.real(each))]
    if not found and skill_file_name(tree, root):
        return (root,)
    return tuple(found)


def _table(tree: Tree, path: Path) -> Record:
    real = tree.real(path)
    return table_in(tree.read([real])[real]) if tree.size(real) else {}
