"""The builds of compiled code: a Python extension, a Makefile's default target, CMake, Meson and Cargo."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import Role, has_word
from truepass.shell.programs import tool_name
from truepass.verify.environment.installed import MANAGED_RUN, PYTHON_PROGRAMS, python_for
from truepass.verify.environment.lookups import (
    commands_in,
    folders_around,
    ignored_among,
    is_inside,
    joined,
    matching_lines,
    nearest_with,
)
from truepass.verify.environment.records import EvidentBuild, in_folder
from truepass.verify.overlay.manifests import recipe_rules
from truepass.verify.sides.provision import Build

NATIVE_SOURCES: tuple[str, ...] = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".pyx", ".pxd", ".pxi", ".f90")
"""The sources that no test runner compiles by itself."""

MAKEFILES: tuple[str, ...] = ("GNUmakefile", "makefile", "Makefile")
_DEFINES_EXTENSION = r"Extension\(|ext_modules|cythonize|rust_extensions|cffi_modules"
_INSTALLS_THE_PROJECT = r"\b(uv run(?!.* --no-sync)|uv sync|pip3? install|tox|nox|build_ext)\b"
_NO_BUILD = r"(un)?install|deploy|publish|release|upload|push|tests?|check|lint|help|run|serve|docker|venv"
_LOADING_FILES = ("*.py", "*.sh", "*.bash", "*.bats", "*.rb", "*.js", "*.mjs", "*.ts", "*.lua", "*.pl")
_KEPT_CMAKE_SETTINGS = r"CMAKE_(BUILD_TYPE|PREFIX_PATH|TOOLCHAIN_FILE|(C|CXX)_(FLAGS|STANDARD))"


def extension_builds(project: Project, changed: Sequence[str], lines: Sequence[str]) -> Iterator[EvidentBuild]:
    """Yield the build of each `setup.py` whose compiled sources changed, or whose extensions the user lacks."""
    root, here = project.root, joined(project.folder, "x")
    sources = [path for path in changed if path.endswith((*NATIVE_SOURCES, ".rs"))]
    outdated = {nearest_with(root, path, "setup.py") for path in sources}
    for folder in sorted(each for each in {*outdated, nearest_with(root, here, "setup.py")} if each is not None):
        if not re.search(_DEFINES_EXTENSION, text := text_in(root / folder / "setup.py")):
            continue
        modules = tuple(re.findall(r"""Extension\(\s*(?:name\s*=\s*)?['"]([\w.]+)""", text))
        built = joined(folder, "*.cpython-*.so"), joined(folder, "*.abi3.so")
        command = in_folder(folder, f"{_python_word(project, lines)} setup.py build_ext --inplace --force")
        runs_python = any(tool_name(each.words[0]) in PYTHON_PROGRAMS for each in commands_in(lines))
        installs = any(re.search(_INSTALLS_THE_PROJECT, line) for line in lines)
        yield EvidentBuild(
            Build(command, is_extension=True),
            built,
            is_used=folder in outdated and runs_python and not installs,
            is_outdated=folder in outdated,
            names=(*modules, *(module.rpartition(".")[2] for module in modules)),
        )


def _python_word(project: Project, lines: Sequence[str]) -> str:
    """Return the shortest way to start the check's Python from any folder."""
    if managed := next(filter(None, (re.search(MANAGED_RUN, line) for line in lines)), None):
        return f"{managed[0]}{' --no-sync' if managed[1] == 'uv' else ''} python"
    python = python_for(lines, project.cwd, os.environ) or "python3"
    name = os.path.basename(python)
    return name if shutil.which(name) == python else shlex.quote(python)


def make_builds(project: Project, changed: Sequence[str], lines: Sequence[str]) -> Iterator[EvidentBuild]:
    """Yield `make` for each Makefile whose default target makes ignored files out of changed ones."""
    folders = {folder for path in changed for folder in folders_around(path)}
    for folder in sorted(folders, reverse=True):
        text = next(filter(None, (text_in(project.root / folder / name) for name in MAKEFILES)), "")
        words = _words_of_default_target(text)
        if not words or not any(_is_input(path, text) for path in changed if is_inside(path, folder)):
            continue
        paths = [joined(folder, word) for word in words if re.fullmatch(r"[\w./+-]+", word) and word[0] != "-"]
        if outputs := tuple(sorted(ignored_among(project, paths))):
            yield EvidentBuild(Build(in_folder(folder, "make")), outputs, is_used=_are_named(project, outputs, lines))


def _is_input(path: str, makefile: str) -> bool:
    ending = os.path.splitext(path)[1]
    cues = (os.path.basename(path), f"%{ending}", f"*{ending}") if ending else (os.path.basename(path),)
    return path.endswith(NATIVE_SOURCES) or any(cue in makefile for cue in cues)


def _words_of_default_target(makefile: str) -> list[str]:
    """Return what the default target and all that it needs make. It is empty if one of them does more than build."""
    variables = dict(re.findall(r"(?m)^([\w.]+) *[:?]?= *(.*)", makefile.replace("\\\n", " ")))

    def expanded(text: str) -> str:
        for _level in range(4):
            text = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], ""), text)[:100_000]
        return text

    rules = {name: rule for target, rule in recipe_rules(makefile).items() for name in expanded(target).split()}
    first = [name for name in rules if not name.startswith(".") and "%" not in name][:1]
    pending, words = variables.get(".DEFAULT_GOAL", "").split() or first, []
    while pending:
        goal = pending.pop()
        if re.fullmatch(r"[\w-]+", goal) and goal in rules and re.fullmatch(_NO_BUILD, re.split("[-_]", goal)[0]):
            return []
        head, _, recipe = expanded(rules.pop(goal, "").replace("\\\n", " ")).partition("\n")
        pending += head.partition(":")[2].partition(";")[0].split()
        words += [goal, *re.findall(r"(?:\s-o|>)\s*(\S+)", f"{head}\n{recipe}")]
    return [word for word in words if not has_word(word, "venv|modules")]


def _are_named(project: Project, outputs: Sequence[str], lines: Sequence[str]) -> bool:
    """Whether a command or a test names one of the outputs, or some code loads one as a library."""
    names = sorted({os.path.basename(path) for path in outputs if not path.endswith((".o", ".d"))})
    if any(os.path.basename(word) in names for each in commands_in(lines) for word in each.words if "/" in word):
        return True
    pattern = "|".join(f"""['"/]{name.replace("+", ".")}(['" )]|$)""" for name in names)
    found = matching_lines(project, project.snapshot.tree, pattern, _LOADING_FILES) if names else ()
    return any(project.role(path) is Role.TEST or re.search(r"\.(so|dylib|node)\b", line) for path, line in found)


def folder_builds(project: Project, lines: Sequence[str]) -> Iterator[EvidentBuild]:
    """Yield the builds of the folders that no copy holds: those of CMake, Meson and Cargo."""
    here, commands = joined(project.folder, ""), commands_in(lines)
    words = [word.rpartition("=")[2] for each in commands for word in each.words]
    named = {here, *(joined(here, word) for word in words if not word.startswith("-"))}
    starts = {each.program for each in commands if not {"--build", "test", "compile"} & set(each.words)}
    yield from _cargo_builds(project, named) if all(each.program != "cargo" for each in commands) else ()
    if {"cmake", "meson"} & starts:
        return
    existing = [path.rstrip("/") for path in project.snapshot.extras]
    for folder in dict.fromkeys([*existing, *_absent_build_folders(project, named)]):
        if command := _configure_and_build(project, folder):
            is_used = any(is_inside(path, folder) for path in named)
            yield EvidentBuild(Build(command), (folder,), is_used=is_used, is_outdated=False)


def _absent_build_folders(project: Project, named: set[str]) -> list[str]:
    around = {folder for path in named for folder in (path, *folders_around(path))}
    usual = [folder for folder in around if re.fullmatch(r"_?(cmake-)?build[\w-]*", os.path.basename(folder))]
    absent = [folder for folder in usual if not (project.root / folder).exists() and _source_of(project, folder)]
    return sorted(path.removesuffix("/x") for path in ignored_among(project, (f"{each}/x" for each in absent)))


def _source_of(project: Project, build_folder: str) -> str | None:
    folder = nearest_with(project.root, build_folder, "CMakeLists.txt", "meson.build")
    return None if folder is None else folder or "."


def _configure_and_build(project: Project, folder: str) -> str | None:
    place = project.root / folder
    is_cmakes, is_mesons = (os.path.exists(place / marker) for marker in ("CMakeCache.txt", "meson-private"))
    if (not (is_cmakes or is_mesons) and os.path.lexists(place)) or not (source := _source_of(project, folder)):
        return None
    build = shlex.quote(folder)
    if is_mesons or not (project.root / source / "CMakeLists.txt").exists():
        return f"meson setup {build} {shlex.quote(source)} && meson compile -C {build}"
    options = _cmake_options(text_in(place / "CMakeCache.txt"), text_in(project.root / source / "CMakeLists.txt"))
    return f"{shlex.join(['cmake', '-S', source, '-B', folder, *options])} && cmake --build {build}"


def _cmake_options(cache: str, lists: str) -> list[str]:
    """Return the options with which the user configured a build folder, as far as they are not the defaults."""
    defaults = dict(re.findall(r'(?i)\boption\s*\(\s*(\w+)\s+"[^"]*"\s*(ON|OFF|)\s*\)', lists))
    options = ["-GNinja"] if "CMAKE_GENERATOR:INTERNAL=Ninja\n" in cache else []
    for name, kind, value in re.findall(r"(?m)^(\w+):(BOOL|STRING|PATH|FILEPATH|UNINITIALIZED)=(.+)$", cache):
        is_switch = kind == "BOOL" and not name.startswith("CMAKE_") and value != (defaults.get(name, "?") or "OFF")
        if is_switch or kind == "UNINITIALIZED" or re.fullmatch(_KEPT_CMAKE_SETTINGS, name):
            options.append(f"-D{name}={value}")
    return options


def _cargo_builds(project: Project, named: set[str]) -> Iterator[EvidentBuild]:
    """A check may start a program in Cargo's `target` without Cargo."""
    existing = (f"{path.rstrip('/')}/debug" for path in project.snapshot.extras if path.rstrip("/").endswith("target"))
    places = [*((path, True) for path in sorted(named)), *((path, False) for path in existing)]
    for path, is_used in places:
        found = re.match(r"(.*/)?target/(debug|release)(?=/|$)", path)
        if found and (project.root / (found[1] or "") / "Cargo.toml").is_file():
            command = "cargo build --release" if found[2] == "release" else "cargo build"
            build = Build(in_folder((found[1] or "").rstrip("/"), command))
            yield EvidentBuild(build, (found[0],), is_used=is_used, is_outdated=False)
