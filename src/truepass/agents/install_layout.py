"""Where an agent keeps its hooks and skills. Each agent's `install` module has one `LAYOUT`."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from truepass.agents.hook_events import EventKind
from truepass.core.messages import Message

TIMEOUT_SECONDS = 30


class HookPosition(NamedTuple):
    """Where one of our hooks stands in a settings file."""

    event: str
    group: int
    """The index of its group among the event's groups."""
    position: int | None
    """Its index in that group; None where a hook stands for itself."""


class FoundInstallation(NamedTuple):
    """One installation of the gate, as `truepass doctor` found it."""

    user_folder: Path
    root: Path | None
    """The repository that the agent would work in."""
    path: Path
    """The settings file that holds the hooks."""
    positions: Sequence[HookPosition]
    command: str
    settings: Sequence[tuple[Path, Mapping[str, Any]]]
    """All of the agent's JSON settings that apply here, the weakest first."""
    has_fired: bool
    """The hooks were seen firing since they last changed."""


class Layout(NamedTuple):
    """What `truepass install` must know of an agent."""

    agent: str
    """Also the name of its program."""
    title: str
    project_folder: str
    user_folder: Callable[[], Path]
    settings_file: str
    """Its path inside either folder."""
    events: Mapping[str, EventKind]
    shell_tool: str
    edit_tools: Sequence[str]
    obstacles: Callable[[FoundInstallation], list[Message]] = lambda _setup: []
    """What would keep the agent from running hooks that are configured, each with its remedy."""
    private_settings_file: str | None = None
    """A project's file that by the agent's convention is never committed."""
    shares_folder: bool = False
    """Projects have `project_folder` without using the agent."""
    lists_hooks: bool = False
    """Each event lists its hooks, where others have groups of them, and the file states its version."""
    script: Path | None = None
    """Our plugin, for an agent that has no settings for hooks. `settings_file` is then a copy of it."""
    hook_fields: Mapping[str, object] = {"timeout": TIMEOUT_SECONDS}
    """What each hook has beside its command. A stop's also has `stop_fields`."""
    stop_fields: Mapping[str, object] = {}
    allows_comments: bool = False
    takes_here_document: bool = False
    """Cursor reads these settings. It appends the event to the command, where only the last part would get it."""
    covers_worktrees: bool = False
    """The main checkout's private settings also apply in its linked worktrees, wherever those lie."""
    needs_trusted_folder: bool = False
    after_change: Message | None = None
    """What the person must do whenever the hooks have changed."""

    def settings_paths(self, root: Path) -> list[Path]:
        """Return the files that can hold the gate for this repository."""
        names = filter(None, (self.settings_file, self.private_settings_file))
        return [self.user_folder() / self.settings_file, *(root / self.project_folder / name for name in names)]


def layout_of(agent: str) -> Layout:
    layout: Layout = import_module(f"truepass.agents.{agent}.install").LAYOUT
    return layout
