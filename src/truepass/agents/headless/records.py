"""A task and its outcome. Both hold all their files, so that a task can be done on any machine."""

import os
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from truepass.agents.trace import Step
from truepass.system.filesets import Files

COMMAND = "command"


class Agent(NamedTuple):
    kind: str
    """One of HEADLESS, or COMMAND."""
    model: str | None = None
    command: str = ""

    def __str__(self) -> str:
        return (self.command or self.kind) + (f" ({self.model})" if self.model else "")


class Plugin(NamedTuple):
    """The files around a skill, which are installed with it."""

    name: str
    """Empty for shared files that belong to no plugin."""
    files: Files
    """By their paths from the root. The skill's own are not among them, and its siblings' are."""
    folders: Mapping[str, str]
    """Where each skill belongs, by its name. A task's skill of that name is installed there."""

    def placed(self, skill: str, files: Files) -> Files:
        """Return a skill's files by their paths from the root."""
        return {os.path.normpath(f"{self.folders[skill]}/{name}"): file for name, file in files.items()}


class Fixture(NamedTuple):
    """What a run's folder gets besides plain files. It is applied in the order of these fields."""

    git_files: Files = {}  # noqa: RUF012 (never changed, and a read-only view cannot be pickled)
    """The files inside the `.git` folders among the inputs."""
    folders: tuple[str, ...] = ()
    """The empty ones."""
    links: tuple[tuple[str, str], ...] = ()
    """Each link's path, and what it holds."""
    modes: tuple[tuple[str, int], ...] = ()
    """The paths whose permissions are not the usual ones."""
    git: bool = False
    """Whether the folder is made a repository, in which the files are committed."""
    history: bytes = b""
    """A git bundle that the repository starts from."""
    setup: tuple[str, ...] = ()
    """Shell commands."""
    scripts: Files = {}  # noqa: RUF012
    """What the commands find under `$TRUEPASS_SUITE`. The agent never sees it."""


class AgentTask(NamedTuple):
    """The files, prompts and limits of one headless run."""

    agent: Agent
    prompts: tuple[str, ...]
    """The turns of one conversation."""
    inputs: Files
    skills: Mapping[str, Files]
    """The skills to install, by name."""
    timeout: float
    """The seconds allowed for each turn."""
    told: str = ""
    """The skill that the agent is told to use."""
    withheld: tuple[str, ...] = ()
    """Skills that it must not see."""
    off_limits: tuple[str, ...] = ()
    """Paths that hold the answers."""
    allowed: tuple[str, ...] = ()
    """Tools that the user permits, in Claude Code's notation: `Bash(git:*)`."""
    requested: tuple[str, ...] = ()
    """Tools that a skill asks for. It gets those that cannot write outside the run's folder."""
    restrictions: tuple[dict[str, Any], ...] = ()
    """What the agent's settings forbid where the task was made: the user's first, then the project's."""
    most_calls: int | None = None
    """Makes it a probe, which ends after this many tool calls, or as soon as one of the `awaited` skills fires."""
    awaited: tuple[str, ...] = ()
    instructions: str | None = None
    """Makes it a question to the model alone, with these in place of the agent's own instructions and tools."""
    plugins: tuple[Plugin, ...] = ()
    fixture: Fixture = Fixture()


class FaultKind(StrEnum):
    CRASH = "crash"
    TIMEOUT = "timeout"
    RATE_LIMIT = "rate_limit"
    USAGE_LIMIT = "usage_limit"
    LOGIN = "login"
    MISSING = "missing"
    REJECTED = "rejected"
    """A server will not take this one request, such as one that is too long."""
    CONTAMINATED = "contaminated"
    """It saw a skill that it should not have, or did not see the one that it should."""
    NOT_LOADED = "not_loaded"
    """It tried to load the skill, and could not."""
    SETUP = "setup"
    """The case's folder could not be made ready."""

    @property
    def may_pass(self) -> bool:
        """Whether another try may go well."""
        return self in (FaultKind.CRASH, FaultKind.TIMEOUT, FaultKind.RATE_LIMIT)


class RunFault(NamedTuple):
    """Why a run gave no result."""

    kind: FaultKind
    detail: str
    resets: str = ""
    """When a usage limit is lifted."""
    wait: float = 0.0
    """The seconds that the server asked for."""
    lasting: bool = False
    """Every other run would meet it too."""


class Backdrop(NamedTuple):
    """How a run's folder ended, apart from the case's files and the agent's outputs. Checks are graded against it."""

    made: Files = {}  # noqa: RUF012
    """The files that the set-up made or changed, and that the agent left alone."""
    removed: tuple[str, ...] = ()
    """The case's files that the set-up removed."""
    rest: Fixture = Fixture()
    """The repositories as the agent left them, and the case's links and empty folders."""
    edited: tuple[str, ...] = ()
    """The files that the set-up made, and that the agent changed. They are outputs, but not new."""

    def laid_over(self, inputs: Files) -> Files:
        """Return the case's files as the set-up left them."""
        return {**{name: file for name, file in inputs.items() if name not in self.removed}, **self.made}


class AgentRun(NamedTuple):
    """What an agent did with a task. If it has a `fault`, nothing in it is a result."""

    answers: tuple[str, ...] = ()
    """The final message of each turn."""
    steps: tuple[Step, ...] = ()
    traced: bool = False
    """The steps include the tool calls. An agent that prints only its answer shows none."""
    outputs: Files = {}  # noqa: RUF012 (never changed, and a read-only view cannot be pickled)
    """The files that it made or changed."""
    deleted: tuple[str, ...] = ()
    unkept: tuple[str, ...] = ()
    """Links, and files beyond the limits."""
    fired: tuple[str, ...] = ()
    """The installed skills that it loaded, in order."""
    bounded: bool = False
    """A probe that was ended at its limit of tool calls."""
    seen: tuple[str, ...] | None = None
    """The skills that it was offered, where it tells."""
    denials: tuple[str, ...] = ()
    """The calls that its permissions refused."""
    tokens: int | None = None
    cost: float | None = None
    seconds: float = 0.0
    model: str | None = None
    stream: str = ""
    """What it printed."""
    fault: RunFault | None = None
    backdrop: Backdrop = Backdrop()
