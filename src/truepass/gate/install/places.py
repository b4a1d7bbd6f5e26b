"""Which agents are here, where the gate can be installed for each, and the command that calls it from there."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from truepass.agents import GATED
from truepass.agents.install_layout import Layout, layout_of
from truepass.core.spelling import encodable
from truepass.repo.git import GitError, Repository, find_repository


class InstallScope(StrEnum):
    USER = "user"
    """Every project of this user."""
    SHARED = "shared"
    """This project, committed for the team."""
    LOCAL = "local"
    """This checkout only."""


class Place(NamedTuple):
    """A settings file of one agent, in which the gate can be installed."""

    layout: Layout
    scope: InstallScope
    folder: Path
    """The agent's folder, at home or in the project."""
    file: str

    @property
    def settings(self) -> Path:
        return self.folder / self.file

    @property
    def skill(self) -> Path:
        return self.folder / "skills" / "truepass" / "SKILL.md"


def layouts(agents: Sequence[str] = ()) -> list[Layout]:
    """Return the layouts of these agents, or of all if none is named."""
    return [layout_of(agent) for agent in dict.fromkeys(agents or GATED)]


def repository_around(folder: Path) -> Repository | None:
    try:
        return find_repository(folder)
    except GitError:
        return None


def is_present(layout: Layout, root: Path | None) -> bool:
    """Whether the agent's program is on PATH, or it has left its folder at home or in the project."""
    folders = [layout.user_folder(), *([root / layout.project_folder] if root and not layout.shares_folder else [])]
    return bool(shutil.which(layout.agent)) or any(map(os.path.isdir, folders))


def user_place(layout: Layout) -> Place:
    return Place(layout, InstallScope.USER, layout.user_folder(), layout.settings_file)


def project_places(layout: Layout, root: Path) -> list[Place]:
    """Return the shared place, then the local one. They are one file if the agent has no private settings."""
    folder = root / layout.project_folder
    return [
        Place(layout, InstallScope.SHARED, folder, layout.settings_file),
        Place(layout, InstallScope.LOCAL, folder, layout.private_settings_file or layout.settings_file),
    ]


def all_places(layout: Layout, root: Path | None) -> list[Place]:
    """Return one place for each settings file that applies, the weakest first."""
    found = [user_place(layout), *(project_places(layout, root) if root else [])]
    return list({place.settings: place for place in found}.values())


def inherited_places(layout: Layout, checkouts: Sequence[Path]) -> list[Place]:
    """Return the place in the main checkout that applies in every worktree, if the agent has one."""
    return project_places(layout, checkouts[0])[-1:] if checkouts and layout.covers_worktrees else []


def can_name_program() -> bool:
    """Whether an agent's settings, which are UTF-8, can hold the path of this truepass."""
    try:
        os.fsencode(sys.executable).decode()
    except UnicodeDecodeError:
        return False
    return True


def hook_command(place: Place, options: Sequence[str], *, portable: bool) -> str:
    """Return the shell command that calls the hook. A `portable` one finds truepass on PATH.

    It succeeds even when truepass is gone, because Gemini CLI takes "not found" for a block.
    """
    scope = [] if place.scope is InstallScope.LOCAL else [f"--{place.scope}"]
    arguments = shlex.join(["hook", place.layout.agent, *scope, *options])
    program = "command -v truepass >/dev/null 2>&1 && truepass" if portable else _this_program()
    command = f"{program} {arguments} || true"
    return f"{{ {command}; }}" if place.layout.takes_here_document else command


def _this_program() -> str:
    script = Path(sys.executable).with_name("truepass")
    # -P keeps a project's own `json.py` or `typing.py` from standing in for Python's.
    program = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "truepass"]
    # The agent passes the command on as UTF-8, whatever the locale in which the path was read.
    return os.fsencode(shlex.join(program)).decode()


def program_of(command: str) -> str:
    """Return the program that a hook's command starts, or just `truepass` where it looks on PATH."""
    try:
        first = shlex.split(command.removeprefix("{ "))[0]
    except ValueError:
        return "truepass"
    return encodable(first) if os.path.isabs(first) else "truepass"


def option_of(command: str, name: str) -> str | None:
    """Return the value that a hook's command gives to an option such as `--mode`."""
    words = command.replace(f"{name}=", f"{name} ").split()
    return words[words.index(name) + 1] if name in words[:-1] else None
