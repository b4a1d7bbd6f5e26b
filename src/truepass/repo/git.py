"""Finding a repository and asking git about it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.paths import repository_root
from truepass.system.process import capture

# Git sets these for its hooks. Passed on, they would point a command in a copy back at the user's repository.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
)

# Each of these would write into `.git`, run the user's programs or hide files.
_PLAIN_GIT = (
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=" + os.devnull,
    "core.sparseCheckout=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "index.sparse=false",
    "gc.auto=0",
)


class GitError(Exception):
    """Git refused or is missing. The text is git's own."""


class Repository(NamedTuple):
    """A git repository with a work tree."""

    root: Path
    git_dir: Path
    """This worktree's own git folder, which holds the index and HEAD."""
    common_dir: Path
    """The git folder that linked worktrees share, which holds the objects."""

    def commit(self, revision: str) -> str | None:
        """Return the full id of the commit that a revision names, or None if this clone lacks it."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def named_base(self, name: str) -> str:
        """Return the id of the commit that a user gave as `--base`. Raises InputError if there is none."""
        if commit := self.commit(name):
            return commit
        raise InputError(say("errors.git.no_base", name=name))

    def ask(self, *arguments: str) -> str | None:
        """Run git and return what it printed, or None if it failed or printed nothing."""
        try:
            return os.fsdecode(git(self.root, *arguments)).strip() or None
        except GitError:
            return None

    def last_commit_time(self) -> float:
        """Return when HEAD was committed, in seconds since the epoch, or 0 if there is no commit."""
        return float(self.ask("log", "-1", "--no-show-signature", "--format=%ct") or 0)

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()


def find_repository(folder: Path) -> Repository:
    """Ask git for the repository whose work tree holds the folder. Raises GitError where there is none."""
    answer = git(folder, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
    root, git_dir, common_dir = ((folder / os.fsdecode(line)).resolve() for line in answer.splitlines())
    return Repository(root, git_dir, common_dir)


def find_plain_repository(folder: Path) -> Repository | None:
    """Return the repository around the folder without starting git, if it is of the usual kind.

    The usual kind has a `.git` folder beside its files. For any other the result is None: ask `find_repository`.
    """
    root = repository_root(folder)
    if root is None:
        return None
    git_dir = Path(root, ".git")
    try:
        config = (git_dir / "config").read_bytes().lower()
    except OSError:
        return None
    if b"bare = false" not in config or b"worktree" in config:
        return None
    git_dir = git_dir.resolve()
    return Repository(Path(root), git_dir, git_dir)


def git(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git in the folder, without the user's hooks or optional locks, and return its output. Raises GitError."""
    settings = [word for setting in _PLAIN_GIT for word in ("-c", setting)]
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LANGUAGE": "en"}
    try:
        done = capture(
            ["git", "-C", str(folder), *settings, *arguments],
            env={**without_repository(os.environ), **quiet, **(env or {})},
            stdin=stdin,
        )
    except OSError as error:
        raise GitError(say("errors.git.not_started", error=error)) from error
    if done.exit_code:
        raise GitError(
            done.stderr.decode(errors="replace").strip()
            or say("errors.git.exited", command=arguments[0], exit_code=done.exit_code)
        )
    return done.stdout


def write_out(repository: Repository, commit: str, folder: Path, *, fetching: Sequence[str] | None = None) -> Path:
    """Write a commit's files into a new folder. No file of the checkout has a say, not even `.gitattributes`.

    A partial clone fetches what it lacks only if `fetching` is given, with those options of git's. Raises GitError.
    """
    folder.mkdir(parents=True)
    env = {
        "GIT_DIR": str(repository.git_dir),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": f"{folder}.index",
        "GIT_LFS_SKIP_SMUDGE": "1",
        "GIT_NO_LAZY_FETCH": "1" if fetching is None else "0",
    }
    git(folder, *(fetching or ()), "read-tree", "--reset", "-u", "--no-recurse-submodules", commit, env=env)
    return folder


def without_repository(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables without those that point git at a particular repository."""
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def split_paths(listing: bytes) -> list[str]:
    """Return the items of a listing that git printed with `-z`."""
    return [os.fsdecode(item) for item in listing.split(b"\0") if item]


def join_paths(paths: list[str]) -> bytes:
    """Return the paths as git reads them with `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
