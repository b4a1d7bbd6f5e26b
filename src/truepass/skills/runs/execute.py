"""Running tasks within a budget, and trying again after a crash, a timeout or a rate limit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from truepass.agents.headless.failures import LONGEST_WAIT
from truepass.agents.headless.records import AgentRun, AgentTask, FaultKind, RunFault
from truepass.judge.budget import Budget, Halt, Halted, StopCause
from truepass.judge.session import Judge
from truepass.skills.runs.cluster import ClusterLost, WorkerDied
from truepass.skills.runs.options import Progress, RunOptions, Watcher
from truepass.skills.runs.sites import Site, site_for
from truepass.system.jobs import run_jobs

Job = TypeVar("Job")
Done = TypeVar("Done")

_FAILURES_IN_A_ROW = 20
_FAILED_LOADS = 3
"""After this many, with no run that has loaded the skill, the rest are not paid for."""
_STOP_CAUSES = {FaultKind.CONTAMINATED: StopCause.CONTAMINATED, FaultKind.NOT_LOADED: StopCause.NOT_LOADED}


class Runner:
    """Makes runs at a site within a budget, and halts the budget once the agent is plainly unusable."""

    def __init__(self, budget: Budget, site: Site, retries: int) -> None:
        self.budget, self.site, self._retries = budget, site, retries
        self._failures, self._has_worked = 0, False
        self._failed_loads, self._has_loaded = 0, False
        self._price: tuple[int | None, float | None] = (None, None)
        """The tokens and the cost of the last run that reported them."""

    def run(self, task: AgentTask, failed: Callable[[AgentRun], None]) -> AgentRun:
        """Run the task, and try again after a fault that may pass. Raises Halted.

        Return the first outcome without a fault, or else the last one. Each outcome with a fault is given to `failed`.
        """
        attempt = 0
        while True:
            outcome = self._attempt(task)
            if not (fault := outcome.fault):
                self._failures, self._has_worked = 0, True
                self._has_loaded = self._has_loaded or bool(outcome.fired)
                return outcome
            if fault.kind is FaultKind.USAGE_LIMIT:
                self.budget.stop(Halt(StopCause.USAGE_LIMIT, fault.detail, fault.resets))
                raise Halted
            failed(outcome)
            if attempt >= self._retries or not fault.kind.may_pass:
                break
            pause = (2.0 if fault.kind is FaultKind.RATE_LIMIT else 0.25) * 4**attempt
            self.budget.pause(min(max(fault.wait, pause), LONGEST_WAIT))
            attempt += 1
        self._count_failure(fault)
        return outcome

    def _count_failure(self, fault: RunFault) -> None:
        """Halt the budget if further runs would fail too."""
        self._failures += 1
        from_the_start = fault.kind in (FaultKind.LOGIN, FaultKind.MISSING) and not self._has_worked
        self._failed_loads += fault.kind is FaultKind.NOT_LOADED
        never_loads = (
            fault.kind is FaultKind.NOT_LOADED and self._failed_loads >= _FAILED_LOADS and not self._has_loaded
        )
        if fault.lasting or from_the_start or never_loads or self._failures >= _FAILURES_IN_A_ROW:
            self.budget.stop(Halt(_STOP_CAUSES.get(fault.kind, StopCause.UNUSABLE), fault.detail))

    def _attempt(self, task: AgentTask) -> AgentRun:
        self.budget.start_run()
        outcome = AgentRun()
        try:
            outcome = self._awaited(self.site.start(task))
        finally:
            self._charge(task, outcome)
        if outcome.fault and self.budget.cancelled.is_set():
            raise Halted
        return outcome

    def _charge(self, task: AgentTask, outcome: AgentRun) -> None:
        price = (outcome.tokens, outcome.cost)
        if outcome.tokens is not None:
            self._price = price
        elif task.most_calls is not None and not outcome.fault:
            # A trigger probe that is ended early reports nothing, so it is charged like the last run that did.
            price = self._price
        self.budget.end_run(*price)

    def _awaited(self, run: Future[AgentRun]) -> AgentRun:
        while not wait([run], timeout=0.2).done:
            if self.budget.cancelled.is_set():
                run.cancel()
                raise Halted
        try:
            return run.result()
        except WorkerDied as error:
            return AgentRun(fault=RunFault(FaultKind.CRASH, str(error)))
        except ClusterLost as error:
            self.budget.stop(Halt(StopCause.NO_CLUSTER, str(error)))
            raise Halted from error


@contextmanager
def running(budget: Budget, how: RunOptions, *, outside: Path) -> Iterator[Runner]:
    """Yield a runner. Local runs take place in a temporary folder that is not inside `outside`. Raises InputError."""
    with site_for(how, outside) as site:
        yield Runner(budget, site, how.retries)


def each_done(
    work: Callable[[Job], Done],
    jobs: Iterable[Job],
    budget: Budget,
    *,
    workers: int | Callable[[], int],
    done: Callable[[Job, Done], None],
) -> None:
    """Do the jobs until the budget halts. `done` is called in this thread, as each ends."""

    def attempt(job: Job) -> list[Done]:
        try:
            return [work(job)]
        except Halted:
            return []

    allowed = takewhile(lambda _job: budget.halt is None, jobs)
    with closing(run_jobs(attempt, allowed, workers=workers, cancelled=budget.cancelled)) as finished:
        for job, results in finished:
            for result in results:
                done(job, result)


def ask_each(
    judge: Judge,
    work: Callable[[Job], Done],
    items: Sequence[Job],
    *,
    jobs: int,
    failed: Callable[[Done], bool],
    watch: Watcher,
) -> list[Done]:
    """Do `work`, which asks the judge, for each item that the budget allows. Return the results in the items' order."""
    results, errors = dict[int, Done](), 0

    def done(place: int, result: Done) -> None:
        nonlocal errors
        results[place] = result
        if failed(result):
            errors += 1
        watch(Progress(len(results), len(items), errors, judge.budget.spent))

    each_done(lambda place: work(items[place]), range(len(items)), judge.budget, workers=jobs, done=done)
    return [results[place] for place in sorted(results)]
