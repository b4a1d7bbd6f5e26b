"""Why a base may pass although the check is sound: the copies do not differ in what the check really runs."""

import os
import re
import shutil
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.core.messages import say
from truepass.repo.copies.pythons import site_folders
from truepass.repo.project import Project
from truepass.repo.reading import any_text
from truepass.repo.roles import Role
from truepass.repo.store import FileChange
from truepass.verify.overlay import manifests
from truepass.verify.records import CannotRun
from truepass.verify.sides.side import Side

Tamper = Callable[[], None]

_INSTALLS = (
    r"\b(npm (ci|i|install)|(pnpm|yarn|bun|pip3?|poetry|pipenv|pdm|bundle|composer) (install|sync)"
    r"|uv (run|sync|pip)|tox|nox)\b"
)
# These tools fetch what the manifest asks for at every build, so each side has its own.
_RESOLVED_BY_THE_BUILD = ("Cargo.", "go.", "pom.xml", "build.gradle")
_BUILD_FOLDERS = frozenset(
    {"dist", "build", "_build", "out", "lib", "bin", "es", "esm", "cjs", ".next", ".output", "obj"}
)
_COMPILED = (".so", ".dylib", ".pyd", ".node", ".o", ".a", ".class", ".jar", ".wasm", ".dll", ".exe")
_COMPILED_SOURCES = (".c", ".h", ".cc", ".cpp", ".hpp", ".pyx", ".rs", ".go", ".java", ".kt", ".cs", ".zig", ".swift")


def sources_in(project: Project, product: Sequence[FileChange]) -> list[str]:
    return [file.path for file in product if project.role(file.path) is Role.SOURCE]


def changed_dependencies(project: Project, product: Sequence[FileChange], commands: Sequence[str]) -> list[str]:
    """Return the manifests that ask for other packages than before, where nothing installs them for each side."""
    if any(re.search(_INSTALLS, command) for command in commands):
        return []
    return [
        file.path
        for file in product
        if project.role(file.path) is Role.DEPENDENCIES
        and not os.path.basename(file.path).startswith(_RESOLVED_BY_THE_BUILD)
        and _wanted(file.path, project.store.read(file.old)) != _wanted(file.path, project.store.read(file.new))
    ]


def unbuilt_outputs(side: Side, sources: Sequence[str]) -> list[str]:
    """Return the ignored files that look built from the changed sources, and that this copy has not built again."""
    stems = {os.path.basename(path).partition(".")[0] for path in sources}
    compiled = any(path.endswith(_COMPILED_SOURCES) for path in sources)

    def looks_built(path: str) -> bool:
        *folders, name = path.split("/")
        if _BUILD_FOLDERS.intersection(folders):
            return True
        if name.endswith(_COMPILED) or ("." not in name and os.access(side.copy.root / path, os.X_OK)):
            return compiled or name in stems
        return name.partition(".")[0] in stems and name.endswith((".js", ".mjs", ".cjs", ".css", ".py"))

    return [path for path in side.untouched_data() if looks_built(path)] if sources else []


def stale_build(
    side: Side, sources: Sequence[str], passes_after: Callable[[Tamper], bool], *, advice: str
) -> CannotRun | None:
    """Return an obstacle if the check stops passing without the user's old build, which both sides then ran."""
    if not (outputs := unbuilt_outputs(side, sources)):
        return None

    def remove_build() -> None:
        for path in outputs:
            side.copy.delete(path)

    if passes_after(remove_build):
        return None
    return CannotRun(say("verify.cannot.stale_build", path=outermost(outputs[0])), say(advice))


def installed_instead(side: Side, sources: Sequence[str], passes_after: Callable[[Tamper], bool]) -> CannotRun | None:
    """Return an obstacle if the check imports an installed copy of a changed Python package.

    It does if it still passes once the package's source cannot be imported.
    """
    modules = sorted({module for path in sources if (module := _top_module(side.copy.root, path))})
    sites = _site_folders(side) if modules else []
    module = next((each for each in modules if any((site / Path(each).name).exists() for site in sites)), None)
    if module is None:
        return None
    file = module if module.endswith(".py") else f"{module}/__init__.py"

    def break_source() -> None:
        side.copy.delete(file)
        (side.copy.root / file).write_bytes(b"raise ImportError('truepass: is this source imported at all?')\n")

    if not passes_after(break_source):
        return None
    name = Path(module).name.removesuffix(".py")
    return CannotRun(say("verify.cannot.installed", name=name), say("verify.do.install_editable"))


def outermost(path: str) -> str:
    """Return the build folder that holds the path, or the path itself."""
    parts = path.split("/")
    depth = next((place for place, name in enumerate(parts[:-1], 1) if name in _BUILD_FOLDERS), None)
    return "/".join(parts[:depth]) + "/" if depth else path


def _top_module(root: Path, path: str) -> str | None:
    if not path.endswith(".py") or not (root / path).is_file() or (root / path).resolve() != root.resolve() / path:
        return None
    packages = [folder for folder in Path(path).parents if folder.name and (root / folder / "__init__.py").is_file()]
    return str(packages[-1]) if packages else path


def _site_folders(side: Side) -> list[Path]:
    found = [site for folder in side.copy.dependency_folders for site in site_folders(folder)]
    env = side.environment()
    if python := shutil.which("python", path=env.get("PATH")) or shutil.which("python3", path=env.get("PATH")):
        question = r"import site, sys; print(*sys.path[1:], site.getusersitepackages(), sep='\n')"
        answer = side.run([python, "-c", question], cwd=side.copy.temporary, env=env, timeout=20).output
        folders = (Path(line) for line in answer.splitlines() if os.path.isabs(line))
        found += [folder for folder in folders if not folder.is_relative_to(side.copy.root)]
    return found


def _wanted(path: str, data: bytes) -> object:
    """Return the packages that a manifest asks for, without the project's own version and description."""
    name, text = os.path.basename(path), any_text(data)
    if name == "package-lock.json":
        document = manifests.json_object(text)
        packages = document.get("packages") or document.get("dependencies") or {}
        return {key: value for key, value in packages.items() if key} if isinstance(packages, dict) else packages
    if name.endswith(".json"):
        return _dependency_tables(manifests.json_object(text))
    if name == "pyproject.toml":
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return _dependency_tables(tomllib.loads(text))
    lines = [line.partition("#")[0].strip() for line in text.splitlines()]
    if name in ("setup.py", "setup.cfg"):
        return [line for line in lines if re.search(r"(?<!python)(?<!python_requires)_require|\w ?[<>=~!]= ?\d", line)]
    return sorted(filter(None, lines))


def _dependency_tables(table: dict[str, Any], prefix: str = "") -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in table.items():
        if re.search(r"(?i)dependenc|^overrides$|^resolutions$|^require(-dev)?$", key):
            found |= {prefix + key: value} if value else {}
        elif isinstance(value, dict) and key != "scripts":
            found |= _dependency_tables(value, f"{prefix}{key}.")
    return found
