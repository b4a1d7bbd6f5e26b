"""The files of a skill, or of a case's input folder, as an agent is given them."""

import io
import os
import stat
import tarfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.textfile import decode
from truepass.repo.git import GitError, find_repository, git
from truepass.repo.settings import project_root
from truepass.skills.former import former_folder
from truepass.skills.runs.restrictions import DeniedFiles
from truepass.skills.skillfile import FILE_NAME, SkillFile, parse_skill
from truepass.skills.suites.places import holds_answers, query_files, suite_file
from truepass.system.filesets import File, Files, entries_under, inner_path, read_file

LARGEST = 200 * 2**20
MOST_FILES = 20_000

_CLUTTER = frozenset({".git", ".truepass", "__pycache__", ".DS_Store"})
_DEEPEST_LINKS = 4


class Bundle(NamedTuple):
    """One version of a skill, with the files that are installed for a run."""

    skill: SkillFile
    files: Files
    """Without its suites and workspaces, which hold the answers."""


class NewSkill(InputError):
    """A commit does not have the skill."""


def bundle_of(skill: SkillFile, *, without: Collection[Path] = ()) -> Bundle:
    """Read the skill's files, without its suites, its queries and what the user's agent settings deny. Raises
    InputError.

    `without` names further files and folders that an agent must not see.
    """
    add_project(skill.folder)
    without = [*without, *query_files(skill.folder), *filter(None, [suite_file(skill.folder)])]
    root = skill.folder.resolve()
    # Hiding a folder that holds the skill would hide the skill itself.
    hidden = [path.resolve() for path in without if not root.is_relative_to(path.resolve())]
    denied = DeniedFiles(skill.folder)

    def is_hidden(path: Path) -> bool:
        inside = path.is_relative_to(root)
        return path in hidden or path in denied or (inside and holds_answers(path.relative_to(root).as_posix()))

    files = read_folder(skill.folder, within=bounds_of(skill.folder), hide=is_hidden)
    return _loadable(skill, files)


def kept_from(bundle: Bundle, names: Collection[str]) -> Bundle:
    """Return the bundle without these files and folders, given by their paths inside the skill."""
    folders = tuple(f"{name}/" for name in names)
    return bundle._replace(files={n: file for n, file in bundle.files.items() if not f"{n}/".startswith(folders)})


def bundle_at(skill: SkillFile, revision: str) -> Bundle | None:
    """Return the skill as a commit has it, or None if the revision names no commit.

    Raises NewSkill if the commit has it under no name and in no place, and InputError.
    """
    try:
        repository = find_repository(skill.folder)
    except GitError:
        return None
    if not (commit := repository.commit(revision)):
        return None
    try:
        if (inside := former_folder(skill, repository, commit)) is None:
            raise NewSkill(f"--baseline {revision}: that commit does not have {skill.name}")
        files = _committed_files(repository.root, commit, inside)
    except GitError as error:
        raise InputError(f"--baseline {revision}: cannot read {skill.name} in that commit: {error}") from error
    if not (name := next((name for name in files if name.lower() == FILE_NAME.lower()), None)):
        raise InputError(f"--baseline {revision}: that commit has no {os.path.join(inside, FILE_NAME)}")
    return _loadable(
        parse_skill(repository.root / inside / name, decode(files[name].data, name=f"{revision}:{name}")), files
    )


def _committed_files(root: Path, commit: str, folder: str) -> dict[str, File]:
    """Return a folder's files in a commit, with the file that each link names in its place. Raises GitError."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(git(root, "archive", f"{commit}:{folder}"))) as archive:
        for member in archive:
            name = inner_path(member.name)
            if not name or holds_answers(member.name):
                continue
            if member.isfile() and (content := archive.extractfile(member)):
                files[name] = File(content.read(), bool(member.mode & stat.S_IXUSR))
            elif member.issym():
                target = os.path.normpath(os.path.join(folder, os.path.dirname(name), member.linkname))
                files[name] = File(git(root, "cat-file", "blob", f"{commit}:{target}"))
    return files


def bounds_of(*folders: Path) -> list[Path]:
    """Return where links and a case's files may lead: these folders, and the repository around each."""
    around = (Path(project_root(str(each))) for each in folders)
    return [each.resolve() for each in folders] + [each for each in around if each != Path.home()]


def read_folder(folder: Path, *, within: Collection[Path], hide: Callable[[Path], bool]) -> dict[str, File]:
    """Read a folder's files, following links that stay `within`. `hide` is given real paths. Raises InputError."""
    files, size = dict[str, File](), 0
    try:
        for name, path in _walk(folder.resolve(), within, hide, 0):
            size += path.stat().st_size
            if size > LARGEST or len(files) >= MOST_FILES:
                raise InputError(
                    f"{folder}: more than {MOST_FILES:,} files or {LARGEST // 2**20} MB to copy for each run"
                )
            files[name] = read_file(path)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be read: {error.strerror}") from error
    return files


def _walk(
    folder: Path, within: Collection[Path], hide: Callable[[Path], bool], links: int
) -> Iterator[tuple[str, Path]]:
    def skip(name: str) -> bool:
        return name.rpartition("/")[2] in _CLUTTER or name == ".venv" or hide(folder / name)

    for name, entry in entries_under(folder, skip=skip):
        real = Path(os.path.realpath(entry)) if entry.is_symlink() else Path(entry)
        if entry.is_symlink() and (not real.exists() or hide(real) or folder.is_relative_to(real)):
            continue
        if not any(map(real.is_relative_to, within)):
            raise InputError(f"{entry.path}: links to {real}, outside the skill and its repository. Copy it in.")
        if real.is_file():
            yield name, real
        elif real.is_dir() and links < _DEEPEST_LINKS:
            yield from ((f"{name}/{inner}", path) for inner, path in _walk(real, within, hide, links + 1))


def _loadable(skill: SkillFile, files: dict[str, File]) -> Bundle:
    """Return the bundle with its SKILL.md under exactly that name and in UTF-8, as agents expect it."""
    files.pop(skill.path.name, None)
    return Bundle(skill, {FILE_NAME: File(skill.text.encode()), **files})
