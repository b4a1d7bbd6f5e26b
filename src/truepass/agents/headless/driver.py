"""What differs between agents in a headless run. Each agent's `headless` module names its subclass as `DRIVER`."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from truepass.agents import HEADLESS
from truepass.agents.headless import installing
from truepass.agents.headless.activation import slug
from truepass.agents.headless.confinement import own_temporary_folder, refused_path, write_wrapper
from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.plugins import parts_of
from truepass.agents.headless.records import COMMAND, AgentTask, Plugin
from truepass.agents.reader import Record, table_of
from truepass.agents.trace import Command, Step, ToolUse
from truepass.agents.transcripts import Transcript
from truepass.core.errors import InputError
from truepass.system.process.supervised import Finished
from truepass.system.saving import replace_file


class TurnResult(NamedTuple):
    """The final message of one turn, or the error that the agent's output gives for it."""

    answer: str
    error: str = ""


class BaseDriver:
    """Drives one run of one agent, and gathers in its attributes what the turns tell.

    `run.perform` calls `install` and `prepare`, then `before_turn`, `argv`, `stdin` and `read` for each turn, and at
    last `close`.
    """

    SKILLS = ".agents/skills"
    """Where skills go in the working folder."""
    OTHER_SKILLS: tuple[str, ...] = ()
    """Further folders of a project in which the agent finds skills."""
    SESSION_VARIABLES: tuple[str, ...] = ()
    """What the agent sets for its commands, or what points it at the user's instructions. No run inherits these."""
    FOLDER_VARIABLES: tuple[str, ...] = ()
    """The variables that move the agent's own folder out of the user's home."""
    REPORTS_COST = True
    KNOWS_SKILL_HOOKS = False
    """Outside a run, it obeys the `hooks` in a skill's front matter."""
    RUNS_GIT_UNGUARDED = True
    """It starts git by itself, outside its commands' confinement, and lets a repository's settings name programs."""
    KNOWS_SKILL_PATHS = False
    """It offers a skill with `paths` only once a matching file has been touched."""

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
        self.load_error = ""
        """Why it could not do that."""
        self.installed: list[str] = []
        """The paths in the working folder that hold skills and plugins."""
        self.instructions: set[bytes] = set()
        """Each SKILL.md as it was installed."""

    @staticmethod
    def is_logged_in() -> bool:
        """Whether there is a sign of a login. It may have expired."""
        return False

    @staticmethod
    def usual_model() -> str:
        """Return the model that the user has set, or an empty string if that is left to the agent."""
        return ""

    @classmethod
    def model_settings(cls) -> Record:
        """Return the user's settings that choose a run's model and its server."""
        return {"model": cls.usual_model()}

    @staticmethod
    def user_folders() -> list[Path]:
        """Return the folders in which the user keeps their own skills for this agent."""
        return []

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        """Return what this machine's settings forbid the agent, in layers: the user's, then the projects'."""
        return []

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        """Return the files that these layers forbid reading, as globs from the root."""
        return []

    @staticmethod
    def unsupported(plugin: Plugin, layers: Sequence[Record]) -> list[str]:
        """Return the parts of a plugin that a run does without, under these restrictions."""
        return parts_of(plugin)

    def install(self) -> None:
        """Put the task's skills and plugins where the agent finds them. Raises SetupFailed and OSError."""
        plugins = installing.whole_plugins(self.task)
        self.installed = installing.install(self.work, self.SKILLS, installing.lone_skills(self.task), plugins)
        for path, plugin in plugins.items():
            self.instructions |= {(self.work / path / at / "SKILL.md").read_bytes() for at in plugin.folders.values()}
            if plugin.name and "CLAUDE_PLUGIN_ROOT" not in self.env:
                self.env["CLAUDE_PLUGIN_ROOT"] = str(self.work / path)

    def skill_named(self, name: str) -> str:
        """Return the installed skill that the agent lists or calls by this name, as in `plugin:folder`."""
        last = slug(name.rpartition(":")[2])
        for plugin in self.task.plugins:
            by_folder = (each for each, at in plugin.folders.items() if slug(os.path.basename(at)) == last)
            if found := last if last in plugin.folders else next(by_folder, None):
                return found
        return slug(name)

    def restrictions(self) -> list[Record]:
        """Return the task's layers and this machine's, since on a cluster the worker's own bind too."""
        layers = list(self.task.restrictions)
        return layers + [layer for layer in self.read_restrictions(()) if layer not in layers]

    def writable(self) -> list[str]:
        """Return the folders to which the agent's commands may write."""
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
        """Write the agent's settings and set its variables. Raises OSError."""

    def confine_own_git(self) -> None:
        """Put a confined git first on the agent's PATH. A case's repository may name a filter, which git would run."""
        path, folder = self.env.get("PATH", os.defpath), self.place / "own-git"
        if self.RUNS_GIT_UNGUARDED and (git := shutil.which("git", path=path)):
            (self.place / "tmp").mkdir(exist_ok=True)
            if write_wrapper(folder / "git", self.writable(), [git], may_be_nested=True):
                self.env["PATH"] = f"{folder}{os.pathsep}{path}"

    def before_turn(self) -> None:
        """Get the working folder ready for the next turn. Raises OSError."""

    def argv(self, turn: int) -> list[str]:
        """Return the command for a turn, counted from 0. It reads the prompt from its input."""
        raise NotImplementedError

    def stdin(self, turn: int) -> str:
        prompt = self.task.prompts[turn]
        return self.prompt_with_skill(self.task.told, prompt) if self.task.told and not turn else prompt

    def prompt_with_skill(self, skill: str, prompt: str) -> str:
        """Return the prompt with the words that tell this agent to use the skill."""
        return f"Use the {skill} skill for this task.\n\n{prompt}"

    def calls(self, event: Record) -> Iterator[ToolUse]:
        """Yield the tool calls whose start this event of the output announces."""
        yield from ()

    def read(self, turn: int, finished: Finished) -> TurnResult:
        """Take in a turn's output, and return its result."""
        raise NotImplementedError

    def close(self) -> None:
        """Gather what is left to read and clean up, however the last turn ended."""

    def fresh_home(self, *kept: str) -> Path:
        """Make a home with links to these paths of the user's, and a temporary folder beside it."""
        home = self.place / "home"
        home.mkdir()
        for name in kept:
            link(Path.home() / name, home / name)
        self.env |= own_temporary_folder(self.place)
        return home

    def drop_variables(self, pattern: str) -> None:
        """Keep from the agent the variables whose names start with a match."""
        for name in [name for name in self.env if re.match(pattern, name)]:
            del self.env[name]

    def confine_shell_and_git(self) -> Path | None:
        """Put confined wrappers first on the agent's PATH. Returns bash's, or None if the system cannot confine."""
        folder, path = self.place / "bin", self.env.get("PATH", os.defpath)
        # The agent runs git by itself, and a repository's settings can name commands.
        for name in ("bash", "git"):
            argv = ["/usr/bin/env", f"PATH={path}", shutil.which(name, path=path) or name]
            if not write_wrapper(folder / name, self.writable(), argv):
                return None
        self.env["PATH"] = f"{folder}{os.pathsep}{path}"
        return folder / "bash"

    def read_transcript(self, paths: Sequence[str]) -> None:
        """Take the steps from the agent's own record, which has the exit codes that its output lacks."""
        self.traced = False
        for path in paths[:1]:
            with suppress(InputError):
                self.steps, self.traced = list(Transcript(path).steps()), True


def driver_of(kind: str) -> type[BaseDriver]:
    folder = "atif" if kind == COMMAND else kind
    driver: type[BaseDriver] = import_module(f"truepass.agents.{folder}.headless").DRIVER
    return driver


def skill_folders() -> list[str]:
    """Return the folders of a project in which any of the agents finds skills."""
    drivers = map(driver_of, HEADLESS)
    return list(dict.fromkeys(folder for driver in drivers for folder in (driver.SKILLS, *driver.OTHER_SKILLS)))


def logged_in() -> str | None:
    """Return the first agent CLI that is installed and shows a login."""
    return next((kind for kind in HEADLESS if shutil.which(kind) and driver_of(kind).is_logged_in()), None)


def event_of(line: str | bytes) -> Record:
    try:
        return table_of(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def events_of(output: str) -> list[Record]:
    return [event for line in output.split("\n") if line.startswith("{") and (event := event_of(line))]


def only_keys(table: Mapping[str, object], keys: str) -> Record:
    """Return the table's entries for these keys, which are separated by spaces."""
    return {key: table[key] for key in keys.split() if key in table}


def strings_in(value: object) -> list[str]:
    """Return the strings of a list in someone's settings, which may hold anything."""
    return [item for item in value if isinstance(item, str) and item] if isinstance(value, list) else []


def link(original: Path, place: Path) -> None:
    if original.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(original.absolute())


def save_renewed_login(original: Path, place: Path) -> None:
    """An agent that renews a login may replace the link to it. The old token is then void, so keep the new one."""
    with suppress(OSError):
        if original.is_file() and not place.is_symlink() and (renewed := place.read_bytes()):
            replace_file(original.resolve(), renewed)
