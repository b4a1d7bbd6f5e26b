"""Finding the plugin that a skill belongs to, and that plugin's other skills."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.plugins import MANIFEST, listed_paths, table_in
from truepass.agents.reader import Record, table_of
from truepass.skills.plugins.trees import Tree
from truepass.skills.skillfile import FILE_NAME

_MANIFESTS = (
    *(MANIFEST, "plugin.json", ".codex-plugin/plugin.json", ".github/plugin/plugin.json"),
    *(".cursor-plugin/plugin.json", "gemini-extension.json"),
)
_MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")
_OF_THE_MARKETPLACE = ("source", "strict", "category", "tags")


class Layout(NamedTuple):
    """Where a plugin is, and what it says of itself."""

    root: Path
    manifest: Record
    """Its own, with what its marketplace's entry adds. It always has a `name`."""
    skills: tuple[Path, ...]
    """The folders of its skills."""

    @property
    def name(self) -> str:
        return str(self.manifest["name"])


def layout_around(tree: Tree, skill: Path, top: Path) -> Layout | None:
    """Return the nearest plugin, from the skill's folder up to `top`, that has the skill among its own."""
    folders = [each for each in (skill, *skill.parents) if each.is_relative_to(top)]
    entries = [found for folder in folders for found in _marketplace_entries(tree, folder)]
    for root in folders:
        own = next(filter(None, (_table(tree, root / name) for name in _MANIFESTS)), {})
        for entry in [entry for source, entry in entries if source == root] or [{}]:
            if (own or entry) and skill in (skills := _skills_of(tree, root, own, entry)):
                added = {key: value for key, value in entry.items() if key not in _OF_THE_MARKETPLACE}
                return Layout(root, {"name": root.name} | added | own, skills)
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


def _skills_of(tree: Tree, root: Path, own: Record, entry: Record) -> tuple[Path, ...]:
    """A listed path is a skill, or a folder of skills. It adds to `skills/`, unless several plugins share that."""
    by_entry = listed_paths(entry.get("skills"))
    shares_the_root = by_entry and any(tree.size(root / name) for name in _MARKETPLACES)
    listed = by_entry if shares_the_root else ["skills", *listed_paths(own.get("skills")), *by_entry]
    found = []
    for folder in (root / path for path in listed):
        if skill_file_name(tree, tree.real(folder)):
            found.append(folder)
        else:
            inner = (folder / name for name in tree.children(tree.real(folder)))
            found += [each for each in inner if skill_file_name(tree, tree.real(each))]
    if not found and skill_file_name(tree, root):
        return (root,)
    return tuple(dict.fromkeys(found))


def _table(tree: Tree, path: Path) -> Record:
    real = tree.real(path)
    return table_in(tree.read([real])[real]) if tree.size(real) else {}
