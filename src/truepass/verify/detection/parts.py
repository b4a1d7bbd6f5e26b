"""The folders of a project that have a manifest, with their files and scripts."""

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import Role
from truepass.verify.detection.knowledge import knowledge
from truepass.verify.detection.tooling import Script, Tooling, node_scripts, node_tooling, python_tooling
from truepass.verify.environment.declared import wanted_by
from truepass.verify.environment.lookups import folders_around, is_inside, joined
from truepass.verify.overlay.manifests import recipe_rules

_DEEPEST = 3
_MOST_READ = 1500
_MARKERS = ("manage.py",)
"""Commands run beside these, although the manifest may lie further up."""
_SOURCE_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx", ".vue", ".svelte", ".py", ".go", ".rs", "/www")


class ProjectPart:
    """One such folder. The paths that its methods take and give start there."""

    def __init__(self, project: Project, folder: str, files: Sequence[str], *, makes_environment: bool) -> None:
        self.project, self.folder, self.path = project, folder, project.root / folder
        self.files = sorted(files, key=lambda file: (file.count("/"), file))
        """Shallow ones first, and without those of the parts inside it."""
        self.kinds = {kind for kind, names in knowledge().manifests.items() if self.matching(names, deep=False)}
        self.only_supports = False
        """It lies around the user's app, or is a library of it. Its own tests and servers are not the app's."""
        self.other_apps: Sequence[str] = ()
        """On the root: the folders that were left out, as no part of the user's app."""
        self._makes_environment = makes_environment
        self.text = cache(lambda file: text_in(self.path / file))

    def matching(self, patterns: Iterable[str], *, deep: bool = True) -> list[str]:
        """Return the files that match, in the order of the patterns. With `deep`, a `*` crosses folders."""
        found = (
            file
            for pattern in patterns
            for file in fnmatch.filter(self.files, pattern)
            if deep or file.count("/") == pattern.count("/")
        )
        return list(dict.fromkeys(found))

    def is_test(self, file: str) -> bool:
        return self.project.role(joined(self.folder, file)) is Role.TEST

    def is_product(self, file: str) -> bool:
        return not self.is_test(file) and _is_products(os.path.dirname(file))

    @cached_property
    def sources(self) -> list[str]:
        return [file for file in self.files if file.endswith(_SOURCE_ENDINGS) and self.is_product(file)][:_MOST_READ]

    @cached_property
    def needs(self) -> set[str]:
        """The packages that it asks for. For Python, those of the folders around it count too."""
        places = [self.project.root / folder for folder in self.around]
        manifests = [file for place in places for name in knowledge().manifests["python"] for file in place.glob(name)]
        manifests.append(self.path / "package.json")
        return {wanted.name for file in manifests for wanted in wanted_by(str(file), text_in(file))}

    @property
    def around(self) -> list[str]:
        """Its own folder and those above it, from the root, innermost first."""
        return folders_around(joined(self.folder, "x"))

    @cached_property
    def node(self) -> Tooling:
        return node_tooling(self.project.root, self.around)

    @cached_property
    def python(self) -> Tooling:
        return python_tooling(self.project.root, self.around, makes_environment=self._makes_environment)

    @cached_property
    def scripts(self) -> list[Script]:
        return node_scripts(self.text("package.json"), self.node) if "node" in self.kinds else []

    @cached_property
    def targets(self) -> list[Script]:
        rules = recipe_rules(next(filter(None, map(self.text, ("GNUmakefile", "makefile", "Makefile"))), ""))
        return [Script(name, rule, f"make {name}") for name, rule in rules.items()]


def read_parts(project: Project, *, makes_environment: bool = False) -> list[ProjectPart]:
    """Return the root and each folder with a manifest, shallow ones first.

    With `makes_environment`, the Python of a part that has no virtual environment is one that its install makes.
    """
    paths = list(project.store.files(project.snapshot.tree))
    marked, parts = _folders_with(paths, _MARKERS), []
    for folder, files in _files_by_folder(paths, marked).items():
        is_test = bool(folder) and project.role(f"{folder}/x") is Role.TEST
        if _depth(folder) <= _DEEPEST and _is_products(folder) and not is_test:
            inside = [path.removeprefix(f"{folder}/") for path in files]
            parts.append(ProjectPart(project, folder, inside, makes_environment=makes_environment))
            if folder in marked:
                parts[-1].kinds.add("python")
    # Python needs no manifest.
    if not any("python" in part.kinds for part in parts) and any(file.endswith(".py") for file in parts[0].sources):
        parts[0].kinds.add("python")
    return parts


def _files_by_folder(paths: Sequence[str], marked: set[str]) -> dict[str, list[str]]:
    """A file belongs to the nearest manifest, and to any `marked` folder around it too."""
    owners = {"", *_folders_with(paths, [name for names in knowledge().manifests.values() for name in names])}
    files: dict[str, list[str]] = {folder: [] for folder in owners}
    for path in paths:
        files[next(folder for folder in folders_around(path) if folder in owners)].append(path)
    files |= {folder: [path for path in paths if is_inside(path, folder)] for folder in marked - owners}
    return {folder: files[folder] for folder in sorted(files, key=lambda folder: (_depth(folder), folder))}


def _folders_with(paths: Sequence[str], patterns: Sequence[str]) -> set[str]:
    named = "|".join(re.escape(pattern).replace(r"\*", "[^/]*") for pattern in patterns)
    pattern = re.compile(rf"(?:(.*?)/)??(?:{named})")
    return {found[1] or "" for found in map(pattern.fullmatch, paths) if found}


def _depth(folder: str) -> int:
    return folder.count("/") + 1 if folder else 0


def _is_products(folder: str) -> bool:
    return not any(re.fullmatch(knowledge().not_the_product, name) for name in folder.split("/"))
