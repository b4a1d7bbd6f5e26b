"""Where an agent keeps its hooks and skills. Each agent's `install` module has one `LAYOUT`."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from truepass.agents.hook_events import EventKind
from truepass.core.messages import Message


class FoundInstallation(NamedTuple):
    """One installation of the gate, as found."""

    user_folder: Path
    root: Path | None
    """The repository that the agent would work in."""
    path: Path
    """The settings file that holds the hooks."""
    places: Sequence[tuple[str, int, int]]
    """For each of our hooks: its event, the position of its group, and its position in the group."""
    command: str
    settings: Sequence[tuple[Path, Mapping[str, Any]]]
    """All of the agent's JSON settings that apply here, the weakest first."""
    has_fired: bool
    """The hooks were seen firing since they last changed."""


class Layout(NamedTuple):
    agent: str
    """Also the name of its program. Its folder, in a project and at home, is this name after a dot."""
    title: str
    settings_file: str
    private_settings_file: str | None
    """A project's file that by the agent's convention is never committed."""
    moments: Mapping[str, EventKind]
    shell_tool: str
    edit_tools: Sequence[str]
    user_folder: Callable[[], Path]
    obstacles: Callable[[FoundInstallation], list[Message]]
    """What would keep the agent from running hooks that are configured, each with its remedy."""
    timeout_unit: int = 1
    """How many of the agent's units of time make a second."""
    allows_comments: bool = False


def folder_from(variable: str, *default: str) -> Path:
    """The folder that an environment variable names, else the one under the home folder."""
    return Path(os.environ.get(variable) or Path.home().joinpath(*default)).expanduser().absolute()
