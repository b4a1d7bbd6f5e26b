"""What a skill brings along into a run, and which files it depends on."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.plugins import is_under
from truepass.agents.headless.records import Plugin
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.messages import say
from truepass.core.textfile import decode
from truepass.repo.git import GitError, Repository, find_repository
from truepass.skills.former import former_folder
from truepass.skills.plugins.layout import skill_file_name
from truepass.skills.plugins.surroundings import Surroundings
from truepass.skills.plugins.trees import Disk, Tree, commit_tree
from truepass.skills.skillfile import FILE_NAME, SkillFile, parse_skill
from truepass.system.filesets import File, Files, digest


class Bundle(NamedTuple):
    """One version of a skill, with the files that are installed for a run."""

    skill: SkillFile
    files: Files
    """Its own, without its suites and workspaces, which hold the answers."""
    plugin: Plugin | None = None
    """The rest of its plugin, or outside a plugin the shared files that it refers to."""
    left_behind: tuple[str, ...] = ()
    """The files that it refers to and that lie outside its plugin, by their paths from the skill."""
    needs: tuple[str, ...] = ()
    """Those of the plugin's files that it depends on. A snapshot does not know them."""
    siblings_tools: tuple[str, ...] = ()
    """The `allowed-tools` of the siblings that it names."""

    @property
    def digest(self) -> str:
        """It changes with any file that the skill brings along, those of its sibling skills included."""
        if not self.plugin:
            return digest(self.files)
        return digest({**self.plugin.files, **self.plugin.placed(self.skill.name, self.files)})

    @property
    def requested(self) -> tuple[str, ...]:
        """The `allowed-tools` of the skill, then those of its siblings, which it may call on."""
        return (*self.skill.allowed_tools, *self.siblings_tools)

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        """The `plugins` of a task that has the skill."""
        return (self.plugin,) if self.plugin else ()

    @property
    def plugins_without_it(self) -> tuple[Plugin, ...]:
        """The `plugins` of a task that lacks the skill. Shared files go with it, as does a plugin that is the skill."""
        stays = self.plugin and self.plugin.name and self.plugin.folders[self.skill.name] != "."
        return self.plugins if stays else ()


class NewSkill(InputError):
    """A commit does not have the skill."""


def bundle_of(skill: SkillFile, *, without: Collection[Path] = ()) -> Bundle:
    """Read the skill and its plugin, without suites, queries, workspaces and what the user's agent settings deny.

    `without` names further files and folders that an agent must not see. Raises InputError.
    """
    add_project(skill.folder)
    return _bundle(skill, Surroundings(Disk(), skill.folder, without))


def bundle_at(skill: SkillFile, revision: str, *, without: Collection[Path] = ()) -> Bundle | None:
    """Return the skill and its plugin as a commit has them, or None if the revision names no commit.

    Raises NewSkill if the commit has it under no name and in no place, and InputError.
    """
    if not (found := _commit_named(skill.folder, revision)):
        return None
    repository, commit = found
    try:
        if (inside := former_folder(skill, repository, commit)) is None:
            raise NewSkill(say("skill_errors.skill.new_in_revision", revision=revision, name=skill.name))
        tree, folder = commit_tree(repository.root, commit), repository.root / inside
        name = skill_file_name(tree, folder) or FILE_NAME
        if tree.size(real := tree.real(folder / name)) is None:
            raise InputError(
                say("skill_errors.skill.not_in_revision", revision=revision, inside=os.path.join(inside, FILE_NAME))
            )
        text = decode(tree.read([real])[real].data, name=f"{revision}:{name}")
        return _bundle(parse_skill(folder / name, text), Surroundings(tree, folder, without))
    except GitError as error:
        raise InputError(
            say("skill_errors.skill.unreadable_in_revision", revision=revision, name=skill.name, error=error)
        ) from error


def dependencies_of(skill: Path, revision: str | None = None) -> Files:
    """Return the files that the skill in this folder depends on, by their paths from the root of its repository.

    They are its own files, those that it refers to by path and those that these refer to, and its plugin's manifest,
    its hooks, and the agents that the skill names. Sibling skills, suites and workspaces are not among them. The
    manifest has what a marketplace's entry adds, so the result is best compared with that of another `revision`.
    It is empty for a revision that lacks the skill. Raises InputError.
    """
    found = None if revision is None else _commit_named(skill, revision)
    if revision is not None and not found:
        raise InputError(say("skill_errors.skill.no_revision", revision=revision, skill=skill))
    try:
        tree: Tree = commit_tree(found[0].root, found[1]) if found else Disk()
        return Surroundings(tree, skill).dependencies() if skill_file_name(tree, skill.resolve()) else {}
    except GitError as error:
        raise InputError(say("skill_errors.skill.unreadable_revision", revision=revision, error=error)) from error


def in_plugin(bundle: Bundle, plugin: Plugin | None) -> Bundle:
    """Return the bundle inside this plugin, which has a folder for it."""
    tools: list[str] = []
    for name, folder in plugin.folders.items() if plugin else ():
        file = plugin.files.get(f"{folder}/{FILE_NAME}") if plugin else None
        if file and name in bundle.skill.body:
            tools += parse_skill(Path(folder, FILE_NAME), file.data.decode(errors="replace")).allowed_tools
    return bundle._replace(plugin=plugin, siblings_tools=tuple(tools))


def plugins_of(bundles: Iterable[Bundle]) -> tuple[Plugin, ...]:
    """Return the `plugins` of a task that has all these skills. A plugin that several belong to is there once."""
    found: list[Plugin] = []
    for bundle in bundles:
        name = bundle.plugin.name if bundle.plugin else ""
        if not any(name and each.name == name and bundle.skill.name in each.folders for each in found):
            found += bundle.plugins
    return tuple(found)


def kept_from(bundle: Bundle, names: Collection[str]) -> Bundle:
    """Return the bundle without these files and folders, given by their paths inside the skill."""
    return bundle._replace(files={name: file for name, file in bundle.files.items() if not is_under(name, names)})


def _commit_named(folder: Path, revision: str) -> tuple[Repository, str] | None:
    """Return the repository around a folder, which may be gone, and the id of a commit; None if either is missing."""
    try:
        repository = find_repository(next(filter(Path.is_dir, (folder, *folder.absolute().parents))))
    except GitError:
        return None
    commit = repository.commit(revision)
    return (repository, commit) if commit else None


def _bundle(skill: SkillFile, around: Surroundings) -> Bundle:
    """Its SKILL.md is put under exactly that name and in UTF-8, as agents expect it."""
    files = around.own_files()
    files.pop(skill.path.name, None)
    files = {FILE_NAME: File(skill.text.encode()), **files}
    plugin, needs = around.plugin(skill.name)
    return in_plugin(Bundle(skill, files, left_behind=tuple(around.beyond_the_plugin()), needs=needs), plugin)
