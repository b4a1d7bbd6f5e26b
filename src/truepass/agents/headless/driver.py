"""What differs between agents in a headless run. Each agent's folder has a `headless.Driver`."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from truepass.agents import AGENTS
from truepass.agents.headless.confinement import own_temporary_folder, refused_path
from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.records import COMMAND, AgentTask
from truepass.agents.reader import Record, table_of
from truepass.agents.trace import Command, Step, ToolUse
from truepass.agents.transcripts import Transcript
from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.system import loosejson
from truepass.system.process.supervised import Finished
from truepass.system.saving import replace_file


class Said(NamedTuple):
    """One turn, as the agent's output tells it."""

    answer: str
    error: str = ""


class BaseDriver:
    """One run. It gathers what the turns tell in its attributes."""

    SKILLS = ".agents/skills"
    """Where skills go in the working folder."""

    def __init__(self, task: AgentTask, place: Path, env: dict[str, str]) -> None:
        """`place` is the run's own folder, with the working folder in it. `env` is the driver's to change."""
        self.task, self.place, self.work, self.env = task, place, place / "work", env
        self.steps: list[Step] = []
        self.traced = True
        self.tokens: int | None = None
        self.cost: float | None = None
        self.model = task.agent.model
        self.denials: list[str] = []
        self.seen: list[str] | None = None
        self.injected = False
        """The agent itself put the skill that it was told to use before the model, which shows as no call."""

    @staticmethod
    def is_logged_in() -> bool:
        """Whether there is a sign of a login. It may have expired."""
        return False

    @staticmethod
    def usual_model() -> str:
        """The one that the user has set; empty if that is left to the agent."""
        return ""

    @staticmethod
    def user_folders() -> list[Path]:
        """Where the user keeps their own skills for this agent."""
        return []

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        """What this machine's settings forbid the agent, in layers: the user's, then those of the projects."""
        return []

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        """The files that these layers forbid reading, as globs from the root."""
        return []

    def restrictions(self) -> list[Record]:
        """The task's layers. On a cluster, the worker's own settings bind the run as well."""
        layers = list(self.task.restrictions)
        return layers + [layer for layer in self.read_restrictions(()) if layer not in layers]

    def writable(self) -> list[str]:
        """Where the agent's commands may write."""
        return [str(self.work), str(self.place / "tmp"), *opened_folders(self.task.allowed)]

    def note_refused_writes(self) -> None:
        """Count a command that was kept from a place as denied, so that nobody takes it for the skill's failure."""
        for step in self.steps:
            if isinstance(step, Command) and step.exit:
                self.note_refusal_in(step.output)

    def note_refusal_in(self, output: str) -> None:
        if path := refused_path(output, self.work, self.writable()):
            self.denials.append(f"Edit(/{os.path.normpath(self.work / path)})")

    def prepare(self) -> None:
        """Raises OSError."""

    def before_turn(self) -> None:
        """Raises OSError."""

    def argv(self, turn: int) -> list[str]:
        """The command for a turn, counted from 0. It reads the prompt from its input."""
        raise NotImplementedError

    def stdin(self, turn: int) -> str:
        prompt = self.task.prompts[turn]
        return self.telling(self.task.told, prompt) if self.task.told and not turn else prompt

    def telling(self, skill: str, prompt: str) -> str:
        return f"Use the {skill} skill for this task.\n\n{prompt}"

    def calls(self, event: Record) -> Iterator[ToolUse]:
        """The tool calls that start with a line of the output."""
        yield from ()

    def read(self, turn: int, finished: Finished) -> Said:
        raise NotImplementedError

    def close(self) -> None:
        """After the last turn, however it ended."""

    def fresh_home(self, *kept: str) -> Path:
        """A home with links to those of these paths that the user's has, and a temporary folder apart from it."""
        home = self.place / "home"
        home.mkdir()
        for name in kept:
            link(Path.home() / name, home / name)
        self.env |= own_temporary_folder(self.place)
        return home

    def read_transcript(self, paths: Sequence[str]) -> None:
        """Take the steps from the agent's own record, which has the exit codes that its output lacks."""
        self.traced = False
        for path in paths[:1]:
            with suppress(InputError):
                self.steps, self.traced = list(Transcript(path).steps()), True


def driver_of(kind: str) -> type[BaseDriver]:
    driver: type[BaseDriver] = import_module(f"truepass.agents.{'atif' if kind == COMMAND else kind}.headless").Driver
    return driver


def logged_in() -> str | None:
    """The first agent CLI that is installed and shows a login."""
    return next((kind for kind in AGENTS if shutil.which(kind) and driver_of(kind).is_logged_in()), None)


def event_of(line: str | bytes) -> Record:
    try:
        return table_of(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def events_of(output: str) -> list[Record]:
    return [event for line in output.split("\n") if line.startswith("{") and (event := event_of(line))]


def settings_in(path: Path) -> Record:
    """An agent's JSON settings; none if they cannot be read, which the agent would complain of itself."""
    try:
        return table_of(loosejson.documents(read_text(path))[0])
    except (InputError, ValueError, IndexError, RecursionError):
        return {}


def chosen(table: Mapping[str, object], keys: str) -> Record:
    return {key: table[key] for key in keys.split() if key in table}


def strings_in(value: object) -> list[str]:
    """The texts of a list in someone's settings, which may hold anything."""
    return [item for item in value if isinstance(item, str) and item] if isinstance(value, list) else []


def link(original: Path, place: Path) -> None:
    if original.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(original.absolute())


def hand_back(original: Path, place: Path) -> None:
    """An agent that renews a login may replace the link to it. The old token is then void, so keep the new one."""
    with suppress(OSError):
        if original.is_file() and not place.is_symlink() and (renewed := place.read_bytes()):
            replace_file(original.resolve(), renewed)
