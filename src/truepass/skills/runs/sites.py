"""Where the runs of an agent take place: on this machine, or on the workers of a cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless import remote
from truepass.agents.headless.records import AgentRun, AgentTask
from truepass.agents.headless.run import perform
from truepass.skills.runs import cluster
from truepass.skills.runs.options import JOBS, MOST_JOBS, RunOptions
from truepass.skills.runs.restrictions import restrictions_for
from truepass.system.jobs import InThisThread
from truepass.system.scratch import scratch_folder

_LONGEST_WAIT_FOR_A_CLUSTER = 60.0


class Site(NamedTuple):
    start: Callable[[AgentTask], Future[AgentRun]]
    """Submits the task to the site's executor. Raises InputError."""
    jobs: int | Callable[[], int]
    """How many runs to have under way, or a function that tells it as a cluster grows and shrinks."""
    scratch: Path
    """A temporary folder on this machine."""


@contextmanager
def site_for(how: RunOptions, outside: Path) -> Iterator[Site]:
    """Yield this machine, or the cluster that `how` names. `outside` is the skill's folder. Raises InputError and
    OSError.
    """
    restrictions = cache(restrictions_for)

    def restricted(task: AgentTask) -> AgentTask:
        return task._replace(restrictions=restrictions(task.agent.kind, outside))

    with scratch_folder(outside) as scratch:
        if not how.cluster:
            yield Site(
                lambda task: InThisThread().submit(perform, restricted(task), scratch), how.jobs or JOBS, scratch
            )
            return
        patience = min(how.timeout, _LONGEST_WAIT_FOR_A_CLUSTER)
        with cluster.connect(how.cluster, patience=patience, complaint=remote.complaint) as executor:
            yield Site(
                lambda task: executor.submit(remote.perform_parcel, remote.parcel_of(restricted(task))),
                # A few more than the threads, so that none is idle while a run is stored and graded.
                how.jobs or (lambda: min(executor.threads + JOBS, MOST_JOBS)),
                scratch,
            )
