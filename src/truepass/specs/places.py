"""Finding spec files."""

import os
from collections.abc import Sequence
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import repository_root
from truepass.core.spelling import on_disk
from truepass.repo.settings import project_root
from truepass.specs import BY_PRODUCTS, ENDINGS, FOLDER


def root_of(folder: Path, cwd: Path) -> Path:
    """Return the root of the repository around `folder`; or else of the one around `cwd`; or else `cwd`."""
    return Path(repository_root(folder) or project_root(os.fspath(cwd)))


def files_in(folder: Path, endings: Sequence[str] = ENDINGS, *, deep: bool = True) -> list[Path]:
    """Return a folder's files with these endings. A broken link counts too, so that no spec drops out unreported."""
    named = (path for path in folder.glob("**/*" if deep else "*") if path.suffix.lower() in endings)
    return sorted(path for path in named if not path.name.startswith(BY_PRODUCTS) and not os.path.isdir(path))


def named_files(
    paths: Sequence[str | os.PathLike[str]], cwd: Path, *, endings: Sequence[str] = ENDINGS
) -> dict[str, Path]:
    """Return the files that a user means, each by the name to show. Raises InputError for a folder that has none.

    A path may be a file, a folder, or the bare name of a spec in `.truepass/specs`. No paths mean all the specs there.
    """
    usual = root_of(cwd, cwd) / FOLDER
    if not paths:
        if specs := files_in(usual):
            return _by_relative_path(specs, cwd)
        raise _no_spec_in(usual, cwd)
    found: dict[str, Path] = {}
    for given in paths:
        found |= _files_meant(os.fspath(given), cwd, usual, endings)
    return found


def _files_meant(given: str, cwd: Path, usual: Path, endings: Sequence[str]) -> dict[str, Path]:
    name = on_disk(cwd, given)
    path = cwd / name
    is_folder = os.path.isdir(path)
    if is_folder and (inside := files_in(path, endings)):
        return _by_relative_path(inside, cwd)
    if not is_folder and os.path.lexists(path):
        return {name: path}
    # A spec is often named after the package that it checks, so a folder without specs does not hide it.
    guesses = (usual / on_disk(usual, f"{given}{ending}") for ending in ("", *ENDINGS))
    spec = next(filter(os.path.isfile, guesses), None)
    if is_folder and not spec:
        raise _no_spec_in(path, cwd)
    # A path that does not exist is returned too, and reading it gives the error.
    return _by_relative_path([spec or path], cwd)


def _by_relative_path(files: Sequence[Path], cwd: Path) -> dict[str, Path]:
    return {os.path.relpath(file, cwd): file for file in files}


def _no_spec_in(folder: Path, cwd: Path) -> InputError:
    return InputError(say("spec_errors.none_in_folder", folder=os.path.relpath(folder, cwd)))


def may_be_specs(words: Sequence[str], cwd: Path) -> bool:
    """Whether the words could name specs. They cannot when, say, someone forgot the dashes before a command."""
    usual = root_of(cwd, cwd) / FOLDER
    if not words or usual.is_dir():
        return usual.is_dir()
    return words[0].lower().endswith((*ENDINGS, ".json", ".md")) or os.path.exists(cwd / words[0])


def name_in(root: Path, path: Path) -> str:
    """Return what approvals and the ledger call a spec: its path from the root, or outside it its absolute path."""
    path = Path(os.path.realpath(path.parent), path.name)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
