"""The options that the skill commands share for running an agent, and the checks of their values."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from truepass.agents import HEADLESS
from truepass.agents.headless.driver import driver_of, logged_in
from truepass.agents.headless.records import COMMAND, Agent
from truepass.agents.headless.scripts import anchored
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.judge.budget import Budget, Spending
from truepass.skills.runs.cluster import check_address

RUNS = 3
JOBS = 4
MOST_JOBS = 1000
MOST_RUNS = 10_000
MOST_RUNS_IN_ALL = 1_000_000
MOST_RETRIES = 100


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How an agent is run. A None takes the default, or with `resume` the earlier value."""

    agent: str | None = None
    """An agent's command, as `--agent` takes it. Default: the first that is installed and logged in."""
    agent_command: str | None = None
    """Any other agent, as a shell command."""
    model: str | None = None
    runs: int | None = None
    """For each case and arm, or for each query. Default: until an evaluation's verdict is known, or 3 for a query."""
    fresh: bool = False
    """Reuse no earlier run."""
    jobs: int | None = None
    """Runs at once. Default: 4, or with `cluster` as many as its workers have threads."""
    timeout: float = 600.0
    """Seconds for one turn."""
    retries: int = 2
    allow_tools: Sequence[str] = ()
    max_cost: float | None = None
    """In US dollars, the judge's included. Like the other limits, it holds for this call."""
    max_tokens: int | None = None
    max_runs: int | None = None
    workspace: str | os.PathLike[str] | None = None
    """Default: `NAME-workspace` beside the skill."""
    resume: bool = False
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers make the runs. They are stored and graded here."""

    def __post_init__(self) -> None:
        if self.cluster is not None:
            check_address(self.cluster)
        elif self.jobs is None:
            object.__setattr__(self, "jobs", JOBS)
        if self.agent and self.agent_command is not None:
            raise InputError(say("skill_errors.run.agent_or_command"))
        if self.agent not in (None, *HEADLESS) or (self.agent_command is not None and not self.agent_command.strip()):
            raise InputError(say("skill_errors.run.unknown_agent", names="|".join(HEADLESS)))
        self._check_numbers()

    def _check_numbers(self) -> None:
        for name in ("runs", "jobs", "timeout", "max_cost", "max_tokens", "max_runs"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(say("skill_errors.run.not_positive", name=name.replace("_", "-"), value=value))
        for name, most in (("runs", MOST_RUNS), ("jobs", MOST_JOBS), ("retries", MOST_RETRIES)):
            if (value := getattr(self, name)) is not None and value > most:
                raise InputError(say("skill_errors.run.too_high", name=name, most=most, value=value))

    def chosen_agent(self) -> Agent:
        """Return the agent that is named, else one that is logged in, else one on PATH. Raises InputError."""
        if self.agent_command:
            return Agent(COMMAND, self.model, anchored(self.agent_command, [Path.cwd()]))
        if not (kind := self.agent or logged_in() or next(filter(shutil.which, HEADLESS), None)):
            advice = (
                say("skill_errors.run.name_workers_agent") if self.cluster else say("skill_errors.run.install_agent")
            )
            raise InputError(say("skill_errors.run.no_agent", names=", ".join(HEADLESS), advice=advice))
        return Agent(kind, self.model)

    def budget(self, agent: Agent) -> Budget:
        """Return a new budget with these limits. Raises InputError for one that this agent could not be held to."""
        if self.max_cost is not None and not driver_of(agent.kind).REPORTS_COST:
            raise InputError(say("skill_errors.run.no_cost", agent=agent.kind))
        return Budget(max_cost=self.max_cost, max_tokens=self.max_tokens, max_runs=self.max_runs)


class Progress(NamedTuple):
    """How far a command has come, as it is told to a `Watcher` after each run or question."""

    done: int
    total: int
    """The most that there will be. A limit may end the work sooner."""
    errors: int
    spent: Spending
    notice: Message | None = None
    """Something to show once, such as what the rest is expected to cost."""


Watcher = Callable[[Progress], None]


def check_total(runs: int) -> None:
    """Raise InputError if a plan has more runs than any should."""
    if runs > MOST_RUNS_IN_ALL:
        raise InputError(say("skill_errors.run.too_many_runs", runs=runs, most=MOST_RUNS_IN_ALL))


def check_shares(*, least: int = 0, **flags: float | None) -> None:
    """Raise InputError for a flag whose value is not from `least` to 1."""
    for name, value in flags.items():
        if value is not None and not least <= value <= 1:
            raise InputError(say("skill_errors.run.not_a_share", name=name.replace("_", "-"), least=least, value=value))


def missed_limits(**held: tuple[float | None, float | None]) -> tuple[tuple[Message, ...], bool]:
    """Check each flag's pair of a minimum and an estimate.

    Return a message for each minimum that is missed, and whether some minimum has no estimate to check.
    """
    missed = tuple(
        say(f"skills.missed.{name}", least=f"{least:g}", found=f"{value:.3g}")
        for name, (least, value) in held.items()
        if least is not None and value is not None and value < least - 1e-6
    )
    return missed, any(least is not None and value is None for least, value in held.values())


def judge_budget(jobs: int, max_cost: float | None, max_tokens: int | None) -> Budget:
    """Return the budget of a command that only asks a judge. Raises InputError for values that `RunOptions` refuses."""
    RunOptions(jobs=jobs, max_cost=max_cost, max_tokens=max_tokens)
    return Budget(max_cost=max_cost, max_tokens=max_tokens)
