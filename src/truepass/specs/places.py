"""Finding spec files."""

import os
from collections.abc import Sequence
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.spelling import on_disk
from truepass.repo.settings import project_root
from truepass.specs import BY_PRODUCTS, ENDINGS, FOLDER


def root_of(folder: Path, cwd: Path) -> Path:
    """The root of the repository around a folder; else of the one around `cwd`; else `cwd`."""
    root = project_root(os.fspath(folder))
    return Path(root if os.path.lexists(os.path.join(root, ".git")) else project_root(os.fspath(cwd)))


def files_in(folder: Path, endings: Sequence[str] = ENDINGS, *, deep: bool = True) -> list[Path]:
    """Also those that cannot be read, such as a broken link: a spec must not drop out unsaid."""
    named = (path for path in folder.glob("**/*" if deep else "*") if path.suffix.lower() in endings)
    return sorted(path for path in named if not path.name.startswith(BY_PRODUCTS) and not os.path.isdir(path))


def named_files(
    paths: Sequence[str | os.PathLike[str]], cwd: Path, *, endings: Sequence[str] = ENDINGS
) -> dict[str, Path]:
    """The files that a user means, by the name to show: files, folders, or bare names of specs in their usual folder.

    With no paths, all the specs there. Raises InputError where that leaves none.
    """
    usual = root_of(cwd, cwd) / FOLDER
    found: dict[str, Path] = {}
    for given in paths or [usual]:
        name = on_disk(cwd, os.fspath(given))
        path = cwd / name
        guesses = (usual / on_disk(usual, f"{os.fspath(given)}{ending}") for ending in ("", *ENDINGS))
        is_folder = os.path.isdir(path) or not paths
        if is_folder and (inside := files_in(path, endings if paths else ENDINGS)):
            found |= {os.path.relpath(each, cwd): each for each in inside}
        elif not is_folder and os.path.lexists(path):
            found[name] = path
        # A spec is often named after the package that it checks, so a folder without specs does not hide it.
        elif (named := next(filter(os.path.isfile, guesses), None)) or not is_folder:
            found[os.path.relpath(named or path, cwd)] = named or path
        else:
            raise InputError(f"{os.path.relpath(path, cwd)} holds no spec. Start one with `truepass draft`.")
    return found


def may_be_specs(words: Sequence[str], cwd: Path) -> bool:
    """False where there is evidently no spec, as when someone forgot the dashes before a command."""
    usual = root_of(cwd, cwd) / FOLDER
    if not words or usual.is_dir():
        return usual.is_dir()
    return words[0].lower().endswith((*ENDINGS, ".json", ".md")) or os.path.exists(cwd / words[0])


def name_in(root: Path, path: Path) -> str:
    """What approvals and the ledger call a spec: its path from the root, or its absolute path outside."""
    path = Path(os.path.realpath(path.parent), path.name)
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
