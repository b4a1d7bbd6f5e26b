"""What a piece of work may spend on agents and judges, and why it stopped early."""

import threading
from enum import StrEnum
from typing import NamedTuple


class StopCause(StrEnum):
    MAX_COST = "max_cost"
    MAX_TOKENS = "max_tokens"
    MAX_RUNS = "max_runs"
    USAGE_LIMIT = "usage_limit"
    """The limit of a subscription, which waiting a few seconds does not lift."""
    UNUSABLE = "unusable"
    """The agent is missing, is not logged in, or fails every time."""
    NO_JUDGE = "no_judge"
    NO_CLUSTER = "no_cluster"
    CONTAMINATED = "contaminated"
    """A run reached what was off limits to it, or a skill that it should not have had."""
    NOT_LOADED = "not_loaded"
    """The skill failed to load in each of its first runs."""
    DENIED = "denied"
    """The first runs with the skill were all blocked by tool calls that were not permitted."""

    @property
    def is_chosen(self) -> bool:
        """Whether the user set this limit."""
        return self in (StopCause.MAX_COST, StopCause.MAX_TOKENS, StopCause.MAX_RUNS)


class Halt(NamedTuple):
    """Why work was stopped before its end."""

    cause: StopCause
    detail: str = ""
    resets: str = ""
    """When a usage limit is lifted, in the agent's words."""


def is_cut_off(halt: Halt | None) -> bool:
    """Whether something other than the user's own limit ended the work, which then gives no answer."""
    return halt is not None and not halt.cause.is_chosen


class Halted(Exception):
    """The work may not go on. It is caught by whoever made the budget."""


class Spending(NamedTuple):
    runs: int = 0
    tokens: int = 0
    cost: float | None = None
    """In US dollars; None if nothing reported a cost."""
    unpriced: int = 0
    """The runs and questions that reported no cost although there is a limit on cost."""

    def since(self, earlier: "Spending") -> "Spending":
        """Return what was spent after `earlier`, for one of several pieces of work that share a budget."""
        cost = None if self.cost is None else self.cost - (earlier.cost or 0.0)
        return Spending(self.runs - earlier.runs, self.tokens - earlier.tokens, cost, self.unpriced - earlier.unpriced)


class Budget:
    """The limits of one command and what it has spent, shared by its threads.

    A run under way is never ended for the budget, since it is paid for.
    """

    def __init__(
        self, *, max_cost: float | None = None, max_tokens: int | None = None, max_runs: int | None = None
    ) -> None:
        self.max_cost, self.max_tokens, self.max_runs = max_cost, max_tokens, max_runs
        self.spent = Spending()
        self.halt: Halt | None = None
        self.cancelled = threading.Event()
        """Set at an interrupt. What ends after that was cut short, and is no result."""
        self._under_way = 0
        self._change = threading.Condition()

    def start_run(self) -> None:
        """Count a run of the agent, after waiting while those under way may use up what is left. Raises Halted."""
        with self._change:
            while self._under_way and not self.halt and not self.cancelled.is_set() and self._may_be_used_up():
                self._change.wait(0.1)
            if self.max_runs is not None and self.spent.runs >= self.max_runs:
                self.stop(Halt(StopCause.MAX_RUNS, str(self.max_runs)))
            self.allow_question()
            if self.halt:
                raise Halted
            self._under_way += 1
            self.spent = self.spent._replace(runs=self.spent.runs + 1)

    def end_run(self, tokens: int | None, cost: float | None) -> None:
        with self._change:
            self._under_way -= 1
            self.spend(tokens, cost)

    def allow_question(self) -> None:
        """Raises Halted if a judge may not be asked. A limit on runs does not keep finished runs from being graded."""
        if halt := self._reached(1):
            self.stop(halt)
        if halt or self.cancelled.is_set() or (self.halt and self.halt.cause is StopCause.USAGE_LIMIT):
            raise Halted

    def spend(self, tokens: int | None, cost: float | None) -> None:
        with self._change:
            total = self.spent.cost if cost is None else (self.spent.cost or 0.0) + cost
            self.spent = self.spent._replace(tokens=self.spent.tokens + (tokens or 0), cost=total)
            if self.max_cost is not None and cost is None and tokens != 0:
                self.spent = self.spent._replace(unpriced=self.spent.unpriced + 1)
            self._change.notify_all()

    def stop(self, halt: Halt) -> None:
        """Record why the work must stop. The first reason stands."""
        self.halt = self.halt or halt

    def pause(self, seconds: float) -> None:
        """Wait before trying again. Raises Halted at an interrupt."""
        if self.cancelled.wait(seconds):
            raise Halted

    def _may_be_used_up(self) -> bool:
        """Whether a limit will be reached if the runs under way cost as much as the finished ones did."""
        finished = self.spent.runs - self._under_way
        if not finished:
            # Nothing tells yet what a run costs, so under a limit the first one runs alone.
            return self.max_cost is not None or self.max_tokens is not None
        return self._reached(self.spent.runs / finished) is not None

    def _reached(self, factor: float) -> Halt | None:
        """Return the limit that `factor` times the spending so far would reach, if any."""
        if self.max_cost is not None and (self.spent.cost or 0.0) * factor >= self.max_cost - 1e-9:
            return Halt(StopCause.MAX_COST, f"{self.max_cost:g}")
        if self.max_tokens is not None and self.spent.tokens * factor >= self.max_tokens:
            return Halt(StopCause.MAX_TOKENS, str(self.max_tokens))
        return None
