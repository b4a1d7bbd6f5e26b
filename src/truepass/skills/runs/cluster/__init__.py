"""Work on the machines of a Dask cluster, behind `concurrent.futures.Executor`.

The entry point is `connect`. Only this package imports Dask.
"""

import re
from importlib.util import find_spec
from typing import TYPE_CHECKING

from truepass.core.errors import InputError
from truepass.core.extras import install_command
from truepass.core.messages import say

if TYPE_CHECKING:
    from collections.abc import Callable

    from truepass.skills.runs.cluster.executor import Cluster


class ClusterLost(Exception):
    """The scheduler is gone, or no worker can do the work."""


class WorkerDied(Exception):
    """One worker after another died with this call, and Dask gave it up."""


def check_address(address: str) -> None:
    """Raise InputError unless this is an address and Dask is installed. With none, Dask would start a cluster."""
    found = re.fullmatch(r"(?:(?!https?:)[a-z]+://)?(?:[^\s:/@]+|\[[\w:.%]+\]):(\d{1,5})", address)
    if not found or not 0 < int(found[1]) < 2**16:
        raise InputError(say("skill_errors.cluster.bad_address", address=address))
    if not find_spec("distributed"):
        raise InputError(say("skill_errors.cluster.no_extra", command=install_command("cluster")))


def connect(address: str, *, patience: float, complaint: "Callable[[object], str]") -> "Cluster":
    """Return an executor for the scheduler at this address; `Cluster` explains the arguments. Raises InputError."""
    from truepass.skills.runs.cluster.executor import Cluster

    return Cluster(address, patience=patience, complaint=complaint)
