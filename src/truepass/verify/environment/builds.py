"""The builds whose command is evident, and which of them to run on each side."""

import re
from collections.abc import Collection, Sequence

from truepass.repo.project import Project
from truepass.repo.roles import Role
from truepass.shell import Purpose, Simple, purpose_of
from truepass.verify.environment.lookups import commands_in, joined, nearest_with
from truepass.verify.environment.native_builds import (
    MAKEFILES,
    NATIVE_SOURCES,
    extension_builds,
    folder_builds,
    make_builds,
)
from truepass.verify.environment.node_builds import node_builds
from truepass.verify.environment.records import EvidentBuild
from truepass.verify.overlay.trees import Overlay
from truepass.verify.sides.provision import Build

# These build first whatever a task needs, if the project's rules say so.
_MAY_BUILD = frozenset({"make", "gmake", "just", "turbo", "nx", "lerna", "wireit"})


def evident_builds(project: Project, overlay: Overlay, lines: Sequence[str]) -> list[EvidentBuild]:
    """Return the builds that the check may need, in the order in which they would run."""
    changed = [file.path for file in (*overlay.product, *overlay.checks) if project.role(file.path) is not Role.DOCS]
    changed = changed or _native_sources(project)
    extensions = list(extension_builds(project, changed, lines))
    # Beside a `setup.py`, a Makefile is only another way to start it.
    made = [] if any(each.is_outdated for each in extensions) else list(make_builds(project, changed, lines))
    compiled = [*extensions, *made, *node_builds(project, overlay, lines)]
    if any(map(_may_build, commands_in(lines))):
        # Whether it does shows afterwards, by the files that it has written.
        compiled = [each._replace(is_used=False) for each in compiled]
    return [*folder_builds(project, lines), *compiled]


def in_order(chosen: Collection[Build], builds: Sequence[EvidentBuild]) -> tuple[Build, ...]:
    """Return the chosen builds with those that they need. Packages that share a command are built by one run of it."""
    wanted = {*chosen, *(needed for each in builds if each.build in chosen for needed in each.after)}
    by_command: dict[str, Build] = {}
    for build in (each.build for each in builds if each.build in wanted):
        earlier = by_command.get(build.command, build)
        by_command[build.command] = build._replace(leftovers=tuple({*earlier.leftovers, *build.leftovers}))
    return tuple(by_command.values())


def _native_sources(project: Project) -> list[str]:
    """Where nothing changed, as when a closed issue is checked again, the user's build may lag behind any source."""
    if nearest_with(project.root, joined(project.folder, "x"), "setup.py", *MAKEFILES) is None:
        return []
    return [path for path in project.store.files(project.snapshot.tree) if path.endswith(NATIVE_SOURCES)]


def _may_build(command: Simple) -> bool:
    if command.program == "tsc":
        return not re.search(r"(?i)--noEmit\b", command.text)
    return command.program in _MAY_BUILD or purpose_of(command) is Purpose.BUILD
