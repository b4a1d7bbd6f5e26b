"""A skill's own files, and what it needs from around it, as the disk or a commit has them."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

from truepass.agents.headless.plugins import MANIFEST, listed_paths, places_of
from truepass.agents.headless.records import Plugin
from truepass.agents.reader import table_of
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import repository_root
from truepass.core.textfile import decode
from truepass.repo.git import GitError, git, split_paths
from truepass.skills.plugins.answers import tests_of
from truepass.skills.plugins.contents import Contents
from truepass.skills.plugins.layout import layout_around, skill_file_name
from truepass.skills.plugins.memory import remembered
from truepass.skills.plugins.references import References
from truepass.skills.plugins.trees import MOST_FILES, Disk, Tree, fits, read_named, too_large, walk
from truepass.skills.runs.restrictions import DeniedFiles
from truepass.skills.skillfile import FILE_NAME, parse_skill
from truepass.skills.suites.places import (
    holds_answers,
    is_workspace,
)
from truepass.system.filesets import File

_TESTS_OF_A_PLUGIN = re.compile(r"(?i)tests?|benchmarks?|evaluations?")
_REPORT = re.compile(r"(?!package\b|settings\.|requirements)[^./][^/]*\.(?:xml|html|jsonl?|md|log|txt|out)")
_MANUAL = re.compile(r"(?i)(?:docs?/.*|README.*|CHANGELOG|CONTRIBUTING)\.md")
_PRIVATE = re.compile(r"\.env(?:\.(?!example$|sample$|template$).*)?|\.git")


class Surroundings:
    """Reads one skill and what surrounds it, without what holds the answers. Its methods raise InputError."""

    def __init__(self, tree: Tree, skill: Path, without: Collection[Path] = ()) -> None:
        """`without` names further files and folders that an agent must not see."""
        self._tree, self._skill = tree, skill.resolve()
        self._repository = _repository_of(self._skill)
        self.layout = layout_around(tree, self._skill, self._repository or _below_home(self._skill))
        # Each file of the plugin is looked up among them, which a tuple would make slow for hundreds of skills.
        self._skills = dict.fromkeys(self.layout.skills if self.layout else (self._skill,)).keys()
        # Without a repository or a plugin, nothing says where a project ends. Two folders up is the usual layout.
        near = self._skill.parent.parent if self._skill.parent.name == "skills" else self._skill.parent
        self.top = self._repository or (self.layout.root if self.layout else max(near, _below_home(self._skill)))
        """The folder beyond which nothing is read."""
        self._root = self.layout.root if self.layout else self.top
        named = table_of(self.layout.manifest.get("experimental")).get("evals") if self.layout else None
        suites = [*tests_of(self._skill), *(self._root / path for path in listed_paths(named))]
        self._tests_of = cache(tests_of)
        # Hiding a folder that holds the skill would hide the skill itself.
        self._hidden = {real for real in map(Path.resolve, [*without, *suites]) if not self._skill.is_relative_to(real)}
        self._denied = DeniedFiles(skill)
        self._references = References(
            tree, bound=self._root, plugin=self.layout and self.layout.root, hide=self._is_hidden_around
        )

    def own_files(self) -> dict[str, File]:
        return read_named(self._tree, self._own)

    def dependencies(self) -> dict[str, File]:
        """Return the files that `bundles.dependencies_of` describes, by their paths from `top`."""
        files = read_named(self._tree, _named_from(self.top, self._needed))
        if self.layout:
            files[(self._root / MANIFEST).relative_to(self.top).as_posix()] = self._manifest
        return files

    def plugin(self, name: str) -> tuple[Plugin | None, tuple[str, ...]]:
        """Return what goes into a run beside the skill of this name, if anything, and the files of it that it needs."""
        shared = {path: real for path, real in self._needed.items() if not path.is_relative_to(self._skill)}
        if not fits(self._tree, shared.values()):
            raise too_large(say("skill_errors.skill.what_it_refers_to", skill=self._skill))
        if not self.layout:
            if not shared:
                return None, ()
            root = Path(os.path.commonpath([self._skill, *shared]))
            files = read_named(self._tree, _named_from(root, shared))
            return Plugin("", files, {name: self._skill.relative_to(root).as_posix()}), tuple(files)
        files = self._plugin_files() | read_named(self._tree, _named_from(self._root, shared))
        folders = dict(self._siblings(files)) | {name: self._skill.relative_to(self._root).as_posix()}
        return Plugin(self.layout.name, files | {MANIFEST: self._manifest}, folders), tuple(
            _named_from(self._root, shared)
        )

    def beyond_the_plugin(self) -> list[str]:
        """Return the files that the skill refers to and that an installed plugin lacks, as paths from the skill."""
        beyond = self._references.beyond if self._needed else ()
        return sorted(os.path.relpath(path, self._skill) for path in beyond if path.is_relative_to(self.top))

    @cached_property
    def _own(self) -> dict[str, Path]:
        found = dict(islice(walk(self._tree, self._skill, hide=self._is_hidden), MOST_FILES + 1))
        within = self._repository or (self._root if self.layout else self._skill)
        for name, real in found.items():
            if not real.is_relative_to(within):
                raise InputError(say("skill_errors.skill.links_out", path=self._skill / name, target=real))
        if not fits(self._tree, found.values()):
            raise too_large(str(self._skill))
        return found

    @cached_property
    def _needed(self) -> dict[Path, Path]:
        """The skill's files, the plugin's hooks, the agents that either names, and all that those refer to."""
        start = {self._skill / name: real for name, real in self._own.items()}
        if not self.layout:
            return self._references.closure(start, self._skill)
        hooks = self._under(["hooks", *places_of("hooks", self.layout.manifest)])
        # Hooks may be written into the manifest.
        if isinstance(self.layout.manifest.get("hooks"), dict):
            hooks |= self._under([MANIFEST])
        found = self._references.closure(start, self._skill)
        found |= self._references.closure(hooks, self._skill, ends_at=self._is_manual)
        prose = self._tree.read([real for path, real in found.items() if path.suffix == ".md"])
        words = set(re.findall(rb"[\w-]+", b"\n".join(file.data for file in prose.values())))
        parts = self._under([*places_of("agents", self.layout.manifest), "bin"])
        named = {path: real for path, real in parts.items() if os.fsencode(path.stem) in words}
        return found | self._references.closure(named, self._skill)

    def _is_manual(self, path: Path) -> bool:
        """A hook's message may name a page for people, from which links lead all over the repository."""
        return bool(_MANUAL.fullmatch(path.relative_to(self._root).as_posix()))

    def _plugin_files(self) -> dict[str, File]:
        """Return the plugin as it is installed, without the skill. Of one that is too large, only its usual parts."""
        assert self.layout
        if self._root == self._skill:
            return {}
        if (found := self._contents(".").without(self._skill, self._hidden)) is None:
            usual = [place for part in ("agents", "commands") for place in places_of(part, self.layout.manifest)]
            skills = (each.relative_to(self._root).as_posix() for each in self._skills)
            found = self._contents(*usual, *skills).without(self._skill, self._hidden)
        if found is None:
            raise too_large(str(self._root))
        return found

    def _contents(self, *places: str) -> Contents:
        """Return the plugin's files at these places, less those that are kept from each of its skills."""
        key = (Contents, self._tree, self._root, tuple(self._skills), places)
        return remembered(key, lambda: Contents(self._tree, self._root, self._listed(places, self._is_withheld_around)))

    def _under(self, places: Collection[str]) -> dict[Path, Path]:
        """Return the plugin's files at these places, less the skill's own and what it must not see."""
        return self._listed(places, lambda path: path == self._skill or self._is_hidden_around(path))

    def _listed(self, places: Collection[str], is_hidden: Callable[[Path], bool]) -> dict[Path, Path]:
        """Return the real path of each file at these places that is not hidden, and that git does not ignore."""

        def hide(path: Path) -> bool:
            return is_hidden(path) or path in self._ignored or is_stranger(path)

        def is_stranger(path: Path) -> bool:
            # Plugins of one marketplace may share `skills/`, and an agent would load all that it finds there.
            is_beside = path.parent == self._root / "skills" and path not in self._skills
            return is_beside and bool(skill_file_name(self._tree, self._tree.real(path)))

        found: dict[Path, Path] = {}
        for path in (self._root / place for place in places):
            if self._tree.size(real := self._tree.real(path)) is not None:
                found |= {} if hide(real) else {path: real}
            elif not (path in self._skills and is_hidden(path)):
                found |= {path / name: at for name, at in islice(walk(self._tree, real, hide=hide), MOST_FILES + 1)}
        return found

    def _siblings(self, files: dict[str, File]) -> Iterator[tuple[str, str]]:
        """Yield the name and the folder of each other skill of the plugin."""
        for folder in self._skills:
            inside = remembered((self._root, folder), partial(folder.relative_to, self._root)).as_posix()
            if folder != self._skill and (file := files.get(f"{inside}/{FILE_NAME}")):
                yield remembered((folder, file), partial(_name_of, folder, file)), inside

    @cached_property
    def _holding_skills(self) -> set[Path]:
        """The folders of the plugin's skills, and all that lie above them."""
        return remembered((_with_all_above, *self._skills), partial(_with_all_above, self._skills))

    @cached_property
    def _manifest(self) -> File:
        assert self.layout
        return File(json.dumps(self.layout.manifest, indent=2).encode())

    @cached_property
    def _ignored(self) -> set[Path]:
        """What is not published with a plugin: what git ignores, and reports that were left in its root."""
        if not isinstance(self._tree, Disk) or not self._repository:
            return set()
        found: list[str] = []
        with suppress(GitError):
            listing = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
            found += split_paths(git(self._root, *listing, "--ignored"))
            found += filter(_REPORT.fullmatch, split_paths(git(self._root, *listing)))
        return {self._root / name for name in found} - self._holding_skills

    def _is_hidden(self, path: Path) -> bool:
        """Whether a file or folder holds a skill's tests or results, or the user's agent settings deny reading it."""
        return path in self._hidden or path in self._denied or self._is_of_tests(path)

    def _is_of_tests(self, path: Path) -> bool:
        if path.parent not in self._skills or path in self._skills:
            return False
        return holds_answers(path.name) or path in self._tests_of(path.parent)

    def _is_hidden_around(self, path: Path) -> bool:
        """As `_is_hidden`, for the files around the skill, of which the author did not choose each."""
        if path.is_relative_to(self._skill):
            return self._is_hidden(path)
        return path in self._hidden or self._is_withheld_around(path)

    def _is_withheld_around(self, path: Path) -> bool:
        """The part of `_is_hidden_around` that is the same for each skill of a plugin."""
        if not path.is_relative_to(self.top) or _PRIVATE.fullmatch(path.name):
            return True
        if self._denied.matches(path) or self._is_of_tests(path):
            return True
        if path in self._holding_skills:
            return False
        # Around such a skill may be an agent's own folder, with its login.
        if path.name.startswith(".") and not self.layout and not self._repository:
            return True
        is_tests = path.name.lower() == "evals" or (
            path.parent == self._root and _TESTS_OF_A_PLUGIN.fullmatch(path.name)
        )
        if is_tests or any(path in self._tests_of(each) for each in path.parents if each in self._skills):
            return True
        return self._tree.size(path) is None and is_workspace(path)


def _with_all_above(folders: Collection[Path]) -> set[Path]:
    return {*folders, *(above for parent in {each.parent for each in folders} for above in (parent, *parent.parents))}


def _name_of(folder: Path, skill_file: File) -> str:
    path = folder / FILE_NAME
    return parse_skill(path, decode(skill_file.data, name=str(path)), quickly=True).name


def _repository_of(folder: Path) -> Path | None:
    """Return the repository around the folder. One in the home, for its dotfiles, is no project."""
    root = repository_root(folder)
    return Path(root) if root and Path(root) != Path.home().resolve() else None


def _below_home(folder: Path) -> Path:
    """Return the highest folder around this one that is neither the user's home nor above it."""
    home = Path.home().resolve()
    return next((each for each in reversed(folder.parents) if not home.is_relative_to(each)), folder)


def _named_from(root: Path, paths: dict[Path, Path]) -> dict[str, Path]:
    return {path.relative_to(root).as_posix(): real for path, real in sorted(paths.items())}
