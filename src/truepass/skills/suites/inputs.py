"""A case's input files: where they are on disk, and where they go in the folder that the agent works in."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.spelling import encodable
from truepass.skills.bundles import LARGEST, MOST_FILES, read_folder
from truepass.skills.runs.restrictions import DeniedFiles
from truepass.skills.suites.records import Case, Suite
from truepass.skills.suites.sources import bounds_for, find
from truepass.system.filesets import File, Files, inner_path, read_file

_FIXTURE_FOLDERS = r"^(?:.*/)?evals/(?:(?:files|fixtures|inputs)/)?|^(?:files|fixtures)/"
_LONGEST_NAME = 255
_LONGEST_PATH = 700
"""In bytes. With the folder around it, a path stays within the 1,024 that macOS allows."""


class Inputs:
    """The input files of a suite's cases. Each file is read once, however many cases name it."""

    def __init__(self, suite: Suite, skill: Path) -> None:
        self._suite = suite.path.resolve()
        self._bounds = bounds_for(suite.path, skill)
        self._folders = [skill, self._suite.parent, *self._bounds, skill.parent]
        self._denied = DeniedFiles(skill)
        self._read: dict[Path, Files] = {}
        self._place = str(suite.path)

    def of(self, case: Case) -> tuple[Files, list[str]]:
        """Return a case's files by their places, and the places that its prompts do not name. Raises InputError."""
        files: dict[str, File] = {}
        places, size = [], 0
        for place, found in self._placed(case):
            places.append(place)
            for inner, file in found.items():
                files[os.path.join(encodable(place), inner).rstrip("/")] = file
                size += len(file.data)
            if size > LARGEST or len(files) > MOST_FILES:
                raise self._error(case, f"has more than {MOST_FILES:,} files or {LARGEST // 2**20} MB of them")
        for name in files:
            if any(str(parent) in files for parent in Path(name).parents):
                raise self._error(case, f"{name} lies inside another of its files")
        said = "\n".join(case.prompts)
        return files, [place for place in places if place not in said]

    def _placed(self, case: Case) -> Iterator[tuple[str, Files]]:
        """Yield where each input goes in the agent's folder, and its files by their paths from there."""
        said = "\n".join(case.prompts)
        paths = {each.path for each in case.files}
        short_paths_clash = len(set(map(_short_path, paths))) < len(paths)
        for path, content in case.files:
            if content is not None:
                yield self._inline_place(case, path), {"": File(content.encode())}
                continue
            whole = inner_path(path)
            place = whole if whole and (whole in said or short_paths_clash) else _short_path(path)
            yield place, self._files(self._source(case, path))

    def _inline_place(self, case: Case, path: str) -> str:
        """Return the place of a file whose content the suite gives. Raises InputError."""
        if not (place := inner_path(path)):
            raise self._error(case, f"the file {path} would be written outside the agent's folder")
        name = place.encode()
        if len(name) > _LONGEST_PATH or max(map(len, name.split(b"/"))) > _LONGEST_NAME:
            raise self._error(case, f"the file {path[:60]}… has a longer name than file systems allow")
        return place

    def _source(self, case: Case, path: str) -> Path:
        """Find an input on disk. Raises InputError if it is missing, or the agent must not see it."""
        if not (found := find(path, self._folders)):
            raise self._error(case, f"its file {path} is not in the skill, beside the suite or in the repository")
        if not any(map(found.is_relative_to, self._bounds)):
            raise self._error(case, f"its file {path} leads to {found}, outside the skill and its repository")
        if found == self._suite:
            raise self._error(case, f"its file {path} is the suite itself, which holds the answers")
        if found in self._denied:
            raise self._error(case, f"its file {path} leads to {found}, which your agent's settings deny reading")
        return found

    def _is_hidden(self, path: Path) -> bool:
        return path == self._suite or path in self._denied

    def _files(self, source: Path) -> Files:
        if source not in self._read:
            if source.is_dir():
                self._read[source] = read_folder(source, within=self._bounds, hide=self._is_hidden)
            elif not source.is_file() or not os.access(source, os.R_OK) or source.stat().st_size > LARGEST:
                raise InputError(f"{source}: not a readable file of at most {LARGEST // 2**20} MB")
            else:
                self._read[source] = {"": read_file(source)}
        return self._read[source]

    def _error(self, case: Case, problem: str) -> InputError:
        return InputError(f"{self._place}: case {case.label}: {problem}")


def _short_path(path: str) -> str:
    """Drop the folders in which suites keep their files: `evals/files/a.csv` gives `a.csv`."""
    plain = re.sub(r"^(?:\.\./)+", "", os.path.normpath(path.strip().replace("\\", "/")))
    return inner_path(re.sub(_FIXTURE_FOLDERS, "", plain)) or inner_path(os.path.basename(plain)) or "input"
