"""A case's input files: where they are on disk, and where they go in the folder that the agent works in."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from truepass.agents.headless.fixtures import SUITE_FOLDER
from truepass.agents.headless.records import Fixture
from truepass.agents.headless.scripts import with_scripts_replaced
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.spelling import encodable
from truepass.skills.plugins.references import References
from truepass.skills.plugins.trees import LARGEST, MOST_FILES, Disk, fits, read_named, too_large
from truepass.skills.runs.restrictions import DeniedFiles
from truepass.skills.suites.folders import InputFolder, read_input
from truepass.skills.suites.places import is_workspace
from truepass.skills.suites.records import Case, Input, Suite
from truepass.skills.suites.sources import bounds_for, find
from truepass.system.filesets import File, Files, inner_path

Value = TypeVar("Value")

_FIXTURE_FOLDERS = r"^(?:.*/)?evals/(?:(?:files|fixtures|inputs)/)?|^(?:files|fixtures)/"
_LONGEST_NAME = 255
_LONGEST_PATH = 700
"""In bytes. With the folder around it, a path stays within the 1,024 that macOS allows."""


class Inputs:
    """The input files of a suite's cases. Each file is read once, however many cases name it."""

    def __init__(self, suite: Suite, skill: Path) -> None:
        self._suite, self._skill = suite.path.resolve(), skill.resolve()
        self._answers = {self._suite, *(part.resolve() for part in suite.parts if part.is_file())}
        self._bounds = bounds_for(suite.path, skill)
        self._folders = [skill, self._suite.parent, *self._bounds, skill.parent]
        self._denied = DeniedFiles(skill)
        self._read: dict[Path, InputFolder] = {}
        self._place, self._lists_inputs = str(suite.path), suite.lists_inputs

    def of(self, case: Case) -> tuple[Files, list[str]]:
        """Return a case's files by their places, and the places that its prompts do not name. Raises InputError."""
        files: dict[str, File] = {}
        places, links, size = list[str](), set[str](), 0
        for place, found in self._placed(case):
            places += [place] if place else sorted({name.partition("/")[0] for name in found.files})
            files |= _moved(found.files, place)
            links |= _moved(found.links, place).keys()
            size += sum(len(file.data) for file in found.files.values())
            if size > LARGEST or len(files) > MOST_FILES:
                raise self._error(
                    case, say("suite_errors.files.too_many", most_files=MOST_FILES, largest=LARGEST // 2**20)
                )
        for name in (*files, *links):
            if any(str(parent) in files or str(parent) in links for parent in Path(name).parents):
                raise self._error(case, say("suite_errors.files.nested", name=name))
        said = "\n".join(case.prompts)
        return files, [place for place in places if self._lists_inputs and place not in said]

    def fixture(self, case: Case) -> Fixture:
        """Return what a case's folder gets besides the files that `of` returns. Raises InputError."""
        placed, (files, _unnamed) = list(self._placed(case)), self.of(case)
        setup, scripts = self._setup(case, files)
        links = {name: to for place, found in placed for name, to in _moved(found.links, place).items()}
        return Fixture(
            git_files={name: file for place, found in placed for name, file in _moved(found.git_files, place).items()},
            folders=tuple(_joined(place, name) for place, found in placed for name in found.empty),
            links=tuple((name, to) for name, to in links.items() if name not in files),
            modes=tuple(each for place, found in placed for each in _moved(found.modes, place).items()),
            git=bool(case.git),
            history=self._history(case),
            setup=setup,
            scripts=scripts,
        )

    def left_out(self, case: Case) -> list[str]:
        """Return what a case's folders hold and the agent does not get, by its places. Raises InputError."""
        return [_joined(place, name) for place, found in self._placed(case) for name in found.left_out]

    def sources(self, case: Case) -> list[Path]:
        """Return the files and folders on disk that a case names as its inputs and its history, unread."""
        named = [each.path for each in case.files if each.content is None]
        named += [case.git] if isinstance(case.git, str) else []
        return [found for path in named if (found := find(path, self._folders))]

    def _placed(self, case: Case) -> Iterator[tuple[str, InputFolder]]:
        """Yield where each input goes in the agent's folder, and its contents. The top is the empty place."""
        said = "\n".join(case.prompts)
        paths = {each.path for each in case.files if not each.place}
        short_paths_clash = len(set(map(_short_path, paths))) < len(paths)
        for each in case.files:
            if each.content is not None:
                written = InputFolder()
                written.files[""] = File(each.content.encode())
                yield self._checked_place(case, each.path), written
            elif each.place:
                yield self._named_place(case, each), self._contents(self._source(case, each.path))
            else:
                whole = inner_path(each.path)
                place = whole if whole and (whole in said or short_paths_clash) else _short_path(each.path)
                yield place, self._contents(self._source(case, each.path))

    def _named_place(self, case: Case, each: Input) -> str:
        source, is_top = self._source(case, each.path), os.path.normpath(each.place) == "."
        if source.is_dir():
            return "" if is_top else self._checked_place(case, each.place)
        is_a_folder = is_top or each.place.endswith("/")
        return self._checked_place(case, os.path.join(each.place, source.name) if is_a_folder else each.place)

    def _checked_place(self, case: Case, path: str) -> str:
        """Return a place that the suite gives itself. Raises InputError."""
        if not (place := inner_path(path)):
            raise self._error(case, say("suite_errors.files.written_outside", path=path))
        name = place.encode()
        if len(name) > _LONGEST_PATH or max(map(len, name.split(b"/"))) > _LONGEST_NAME:
            raise self._error(case, say("suite_errors.files.long_name", path=path[:60]))
        return place

    def _source(self, case: Case, path: str) -> Path:
        """Find an input on disk. Raises InputError if it is missing, or the agent must not see it."""
        if not (found := find(path, self._folders)):
            raise self._error(case, say("suite_errors.files.missing", path=path))
        if not any(map(found.is_relative_to, self._bounds)):
            raise self._error(case, say("suite_errors.files.leads_out", path=path, found=found))
        if found == self._suite and found.is_file():
            raise self._error(case, say("suite_errors.files.is_suite", path=path))
        if found in self._denied:
            raise self._error(case, say("suite_errors.files.denied", path=path, found=found))
        if self._is_history_of_the_suite(found):
            raise self._error(case, say("suite_errors.files.is_history", path=path))
        return found

    def _is_hidden(self, path: Path) -> bool:
        if path in self._answers or path in self._denied or self._is_history_of_the_suite(path):
            return True
        return path.name.endswith("workspace") and path.parent in self._skill.parents and is_workspace(path)

    def _is_history_of_the_suite(self, path: Path) -> bool:
        return path.name == ".git" and any(each.is_relative_to(path.parent) for each in (self._suite, self._skill))

    def _contents(self, source: Path) -> InputFolder:
        if source not in self._read:
            if not source.is_dir() and not (source.is_file() and os.access(source, os.R_OK)):
                raise InputError(say("suite_errors.files.unreadable", source=source, largest=LARGEST // 2**20))
            self._read[source] = read_input(source, within=self._bounds, hide=self._is_hidden)
        return self._read[source]

    def _history(self, case: Case) -> bytes:
        if not isinstance(case.git, str):
            return b""
        file = self._contents(self._source(case, case.git)).files.get("")
        if not file or not re.match(rb"# v\d git bundle\n", file.data):
            raise self._error(
                case,
                say("suite_errors.files.no_bundle", git=case.git),
            )
        return file.data

    def _setup(self, case: Case, files: Collection[str]) -> tuple[tuple[str, ...], Files]:
        """Return the set-up commands, and the scripts that they name with the files that those refer to."""
        if not case.setup:
            return (), {}
        top = min((each for each in self._bounds if self._suite.is_relative_to(each)), default=self._suite.parent)
        named: dict[Path, Path] = {}

        def brought_along(word: str) -> str | None:
            found = None if os.path.normpath(word) in files else find(word, [self._suite.parent, self._skill])
            if not found or not found.is_file() or not found.is_relative_to(top):
                return None
            named[found] = self._source(case, str(found))
            return SUITE_FOLDER + shlex.quote(found.relative_to(top).as_posix())

        def is_hidden(path: Path) -> bool:
            # A suite that is a folder holds the fixtures of its scripts.
            return self._is_hidden(path) and not (path == self._suite and path.is_dir())

        commands = tuple(with_scripts_replaced(command, brought_along) for command in case.setup)
        needed = References(Disk(), bound=top, plugin=None, hide=is_hidden).closure(named, self._suite.parent)
        if not fits(Disk(), needed.values()):
            raise too_large(say("suite_errors.files.setup_of", place=self._place, label=case.label))
        paths = {path.relative_to(top).as_posix(): real for path, real in sorted(needed.items())}
        return commands, read_named(Disk(), {name: real for name, real in paths.items() if real.is_relative_to(top)})

    def _error(self, case: Case, problem: Message) -> InputError:
        return InputError(say("suite_errors.suite.of_case", place=self._place, label=case.label, problem=problem))


def _joined(place: str, inner: str) -> str:
    return os.path.join(encodable(place), inner).rstrip("/")


def _moved(contents: Mapping[str, Value], place: str) -> dict[str, Value]:
    return {_joined(place, inner): value for inner, value in contents.items()}


def _short_path(path: str) -> str:
    """Drop the folders in which suites keep their files: `evals/files/a.csv` gives `a.csv`."""
    plain = re.sub(r"^(?:\.\./)+", "", os.path.normpath(path.strip().replace("\\", "/")))
    return inner_path(re.sub(_FIXTURE_FOLDERS, "", plain)) or inner_path(os.path.basename(plain)) or "input"
