"""Telling a package that is not installed, or a folder that the copies lack, from a wrong import in the code."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truepass.core.messages import say
from truepass.repo.reading import text_in
from truepass.repo.roles import Role, matches
from truepass.verify.attempts import Attempt
from truepass.verify.checks import Trial
from truepass.verify.detection.knowledge import manager_in, node_manager
from truepass.verify.environment.declared import Ecosystem, ecosystem_of, is_requirements, python_name, wanted_by
from truepass.verify.environment.failures import Shortage, output_of, with_lack
from truepass.verify.environment.installed import InstalledPackages
from truepass.verify.environment.lookups import matching_lines
from truepass.verify.environment.node_builds import SCRIPT_FILES
from truepass.verify.environment.records import in_folder
from truepass.verify.overlay.trees import Overlay
from truepass.verify.sides.pair import CopyPair


class _Language(NamedTuple):
    ecosystem: Ecosystem
    not_found: str
    """Matches the complaint about an import. The group is the name."""
    imports: str
    """Matches a line that imports `NAME`, both for `git grep -E` and for Python."""
    files: tuple[str, ...]
    install: str | None
    """None where an import does not tell its package: `rspec/retry` is in the gem rspec-retry."""


class ImportedName(NamedTuple):
    language: _Language
    name: str
    """A Python module with its dots, a Node package without the path inside it, or the path that Ruby required."""


_LANGUAGES = (
    _Language(
        Ecosystem.PYTHON,
        r"(?:ModuleNotFoundError|ImportError|Error importing plugin \S+): No module named '([\w.]+)'",
        r"""(^|[:;]) *(from|import) +([a-zA-Z_., ]+, *)?NAME([ .,;]|$)|['"]NAME['".]""",
        ("*.py",),
        "pip install NAME",
    ),
    _Language(
        Ecosystem.NODE,
        r"(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|Could not resolve:?) "
        r"""['"]?((?:@[\w-][\w.-]*/)?\w[\w.-]*)(?=['"/ ])""",
        r"""['"]NAME['"/]""",
        (*SCRIPT_FILES, "*package.json"),
        "npm install NAME",
    ),
    _Language(
        Ecosystem.OTHER,
        r"cannot load such file -- (\w[\w/-]*)",
        r"""(require|gem) *\(?['"]NAME['"/]""",
        ("*.rb", "*Gemfile"),
        None,
    ),
)
# These tools complain in such words only of a package that their manifest declares.
_NOT_FETCHED = {
    r"Could not find (?:gem ')?([\w.-]+).* in (?:locally installed gems|any of the sources)": "bundle install",
    r"([\w.-]+\.\w+/\S+)@v\S+: (?:Get \"|module lookup disabled)": "go mod download",
    r"(?s)go: downloading (\S+).*module lookup disabled": "go mod download",
    r"error: failed to (?:download|get) `([\w-]+)": "cargo fetch",
    r"(?s)error: no matching package named `([\w-]+)`.*offline mode": "cargo fetch",
    r"Failed opening required '\S*(vendor)/autoload\.php'": "composer install",
}
# Well-known Python packages whose name cannot be told from their module's.
_PACKAGE_OF_MODULE = {
    "yaml": "pyyaml",
    "PIL": "pillow",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "jwt": "pyjwt",
    "attr": "attrs",
    "Crypto": "pycryptodome",
    "MySQLdb": "mysqlclient",
    "rest_framework": "djangorestframework",
    "pkg_resources": "setuptools",
    "google.protobuf": "protobuf",
}
_UNKNOWN_TO_PYTEST = r"error: unrecognized arguments: (--[\w-]+).*\n +inifile:"
_NO_SUCH_PATH = (
    r"(?i)no such file|ENOENT|no module named|cannot (open|find|load)|could not (find|load)|unable to (open|access)"
    r"|failed to (resolve|load|change)|is not a directory"
)
# A server and an assertion say these too, so they count only beside what is plainly a folder.
_NO_SUCH_THING = r"(?i)not found|does not exist"


def missing_imports(text: str) -> list[ImportedName]:
    """Return what a failure says that it could not import, apart from files that were named by their path."""
    found = (ImportedName(each, name) for each in _LANGUAGES for name in re.findall(each.not_found, text))
    return list(dict.fromkeys(found))


def imports_in(source: str) -> list[ImportedName]:
    """Return the packages that a Python or JavaScript file imports."""
    python, node, _ruby = _LANGUAGES
    modules = re.findall(r"(?m)^\s*(?:from|import) +(\w+)", source)
    packages = re.findall(r"""(?:from|require\(|import\(?)\s*['"]((?:@[\w.-]+/)?\w[\w.-]*)""", source)
    return [*(ImportedName(python, name) for name in modules), *(ImportedName(node, name) for name in packages)]


def may_provide(package: str, missing: ImportedName) -> bool:
    """Whether the import's name suggests this package, as `serial` does `pyserial`."""
    if missing.language.ecosystem is not Ecosystem.PYTHON:
        return package == missing.name
    module = python_name(missing.name)
    bare = re.sub(r"^(python|py|django)-?|-(python|py|binary|headless)$", "", package)
    return module in (package, bare) or package.removesuffix("-headless") == _PACKAGE_OF_MODULE.get(missing.name)


def names_as_absent(text: str, path: str) -> bool:
    """Whether the text complains that this file or folder, or something in it, is not there."""
    name = os.path.basename(path)
    as_folder = rf"(?<![\w.-]){re.escape(name)}(/|: not found)"
    in_any_way = rf"""{as_folder}|[/'"]{re.escape(name)}(?![\w-])|(?<![\w.-]){re.escape(name)}: """
    return any(
        re.search(in_any_way if re.search(_NO_SUCH_PATH, line) else as_folder, line)
        for line in text.split("\n")
        if name in line and (re.search(_NO_SUCH_PATH, line) or re.search(_NO_SUCH_THING, line))
    )


def with_missing_packages(trial: Trial, overlay: Overlay, copies: CopyPair) -> Trial:
    """Return the trial with what packages that are not installed explain of its failure now."""
    return with_lack(trial, _Imports(trial, overlay, copies).lack_in, copies.warnings)


def with_left_out_folders(trial: Trial, copies: CopyPair) -> Trial:
    """Return the trial with what the files that the copies lack on purpose explain of its failure now."""
    side = copies.now
    absent = [path for path in side.copy.left_out if not os.path.lexists(side.copy.root / path)]

    def lack_in(text: str) -> Shortage | None:
        if not (path := next((path for path in absent if names_as_absent(text, path)), None)):
            return None
        if matches(path, side.project.settings.leave_out):
            return Shortage(say("environment.cannot.left_out", path=path), say("environment.do.take_in"))
        advice = "scenes.do.build_each" if trial.check.may_name_new_files else "environment.do.make_each"
        return Shortage(say("environment.cannot.build_left_out", path=path), say(advice))

    return with_lack(trial, lack_in, copies.warnings) if absent else trial


class _Imports:
    """Decides, for each import that failed on the current files, whether the environment is to blame."""

    def __init__(self, trial: Trial, overlay: Overlay, copies: CopyPair) -> None:
        self._overlay, self._copies, self._project = overlay, copies, copies.now.project
        self._now: Attempt = trial.deciding
        self._base: Attempt = trial.base[0]
        self._lacks: dict[ImportedName, Shortage | None] = {}

    def lack_in(self, text: str) -> Shortage | None:
        for pattern, command in _NOT_FETCHED.items():
            if found := re.search(pattern, text):
                return _not_installed(found[1], command)
        if (found := re.search(_UNKNOWN_TO_PYTEST, text)) and found[0] in output_of(self._base):
            return Shortage(say("environment.cannot.no_plugin", option=found[1]), say("environment.do.install_plugin"))
        for missing in missing_imports(text):
            if missing not in self._lacks:
                self._lacks[missing] = self._lack_of(missing)
            if lack := self._lacks[missing]:
                return lack
        return None

    def _lack_of(self, missing: ImportedName) -> Shortage | None:
        if declared := next((each for each in self._not_installed(missing) if may_provide(each[1], missing)), None):
            return _not_installed(declared[1], self._install_command(*declared))
        fails_on_base = missing in missing_imports(output_of(self._base))
        if self._is_own(missing):
            return self._own_package_not_installed(missing) if fails_on_base else None
        if self._is_inside_a_package(missing):
            return None
        if added := self._added_under_another_name(missing):
            return _not_installed(added[1], self._install_command(*added))
        if fails_on_base and (self._is_asked_for_by_a_package(missing) or self._was_imported(missing)):
            return _undeclared(missing)
        return None

    @cached_property
    def _paths(self) -> list[str]:
        return list(self._project.store.files(self._project.snapshot.tree))

    @cached_property
    def _installed(self) -> InstalledPackages:
        return InstalledPackages(self._copies.now, self._copies.commands)

    @cached_property
    def _declared(self) -> list[tuple[str, str]]:
        """Each manifest with each package that it names. The outermost manifests come first."""
        listing = (path for path in self._paths if self._project.role(path) is Role.DEPENDENCIES)
        # Node's lock files also list what the project may not import.
        manifests = [
            path for path in listing if ecosystem_of(path) is Ecosystem.PYTHON or path.endswith("package.json")
        ]
        return [
            (path, name)
            for path in sorted(manifests, key=lambda path: path.count("/"))
            for name in sorted({each.name for each in wanted_by(path, text_in(self._copies.now.copy.root / path))})
        ]

    def _not_installed(self, missing: ImportedName) -> Iterator[tuple[str, str]]:
        ecosystem = missing.language.ecosystem
        for path, name in self._declared:
            is_kin = name and ecosystem_of(path) is ecosystem
            if is_kin and self._installed.version(ecosystem, name, os.path.dirname(path)) is None:
                yield path, name

    def _added_under_another_name(self, missing: ImportedName) -> tuple[str, str] | None:
        """Return a Python package that the change declares and that is not installed. Any module may be its."""
        if missing.language.ecosystem is not Ecosystem.PYTHON:
            return None
        store = self._project.store
        changed = (file for file in self._overlay.product if self._project.role(file.path) is Role.DEPENDENCIES)
        before = {file.path: {each.name for each in wanted_by(file.path, store.text(file.old))} for file in changed}
        added = (each for each in self._not_installed(missing) if each[0] in before and each[1] not in before[each[0]])
        return next(added, None)

    def _is_own(self, missing: ImportedName) -> bool:
        """Whether the project has, or had, a file or a folder of this name."""
        name = _first_name(missing)
        paths = (*self._paths, *(file.path for file in self._overlay.product), *self._copies.now.copy.left_out)
        if missing.language.ecosystem is Ecosystem.NODE:
            # Only a folder near the top can be the start of an alias, as in `src/cart`.
            return any(path.startswith((f"{name}/", f"src/{name}/")) for path in paths)
        return any(name in path.removesuffix(".py").removesuffix(".rb").split("/") for path in paths)

    def _own_package_not_installed(self, missing: ImportedName) -> Shortage | None:
        """A package under `src/` can be imported only once the project is installed."""
        marker = f"/src/{missing.name}/__init__.py"
        if not any(f"/{path}".endswith(marker) for path in self._paths):
            return None
        return Shortage(say("environment.cannot.own_package", name=missing.name), say("verify.do.install_editable"))

    def _is_inside_a_package(self, missing: ImportedName) -> bool:
        """Whether the package is there, and only lacks the part that was asked for."""
        if missing.language.ecosystem is Ecosystem.PYTHON:
            return "." in missing.name
        folders = {self._project.folder, *(os.path.dirname(path) for path, _name in self._declared)}
        is_node = missing.language.ecosystem is Ecosystem.NODE
        return is_node and any(self._installed.version(Ecosystem.NODE, missing.name, at) is not None for at in folders)

    def _is_asked_for_by_a_package(self, missing: ImportedName) -> bool:
        name = re.escape(missing.name)
        in_python = rf"site-packages/.*\n\s+(?:from|import) {name}\b"
        in_node = rf"'{name}(?:/[^']*)?'(?: imported from |\nRequire stack:\n- )\S*node_modules/"
        return bool(re.search(f"{in_python}|{in_node}", output_of(self._now)))

    def _was_imported(self, missing: ImportedName) -> bool:
        """Whether the project imported it before the change. The new tests in the base's tree do not count."""
        language, checks = missing.language, self._overlay.checks
        pattern = language.imports.replace("NAME", _first_name(missing).replace(".", r"\."))
        laid_over = {file.path for file in checks}
        found = matching_lines(self._project, self._overlay.base_tree, pattern, language.files)
        if any(path not in laid_over for path, _line in found):
            return True
        return any(re.search(f"(?m){pattern}", self._project.store.text(file.old)) for file in checks)

    def _install_command(self, manifest: str, package: str) -> str:
        folder, root = os.path.dirname(manifest), self._project.root
        if ecosystem_of(manifest) is Ecosystem.NODE:
            return in_folder(folder, node_manager(root, folder).install)
        if manager := manager_in(root / folder, "python"):
            return in_folder(folder, manager.install)
        return f"pip install -r {manifest}" if is_requirements(manifest) else f"pip install {package}"


def _first_name(missing: ImportedName) -> str:
    """Return `a` for Python's `a.b` and for Ruby's `a/b`."""
    return missing.name if missing.language.ecosystem is Ecosystem.NODE else re.split(r"[./]", missing.name)[0]


def _undeclared(missing: ImportedName) -> Shortage:
    if missing.language.install is None:
        return Shortage(say("environment.cannot.no_gem", path=missing.name), say("environment.do.install_gem"))
    command = missing.language.install.replace("NAME", _PACKAGE_OF_MODULE.get(missing.name, missing.name))
    advice = say("environment.do.install_undeclared", command=command)
    return Shortage(say("environment.cannot.not_installed", name=missing.name), advice)


def _not_installed(package: str, command: str) -> Shortage:
    return Shortage(
        say("environment.cannot.not_installed", name=package), say("environment.do.install", command=command)
    )
