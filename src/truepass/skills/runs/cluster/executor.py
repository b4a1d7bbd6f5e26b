"""The client's side: calls go to the workers that can do them, and each result is taken once."""

import asyncio
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, suppress
from typing import Any, ParamSpec, TypeVar

from distributed import Client, KilledWorker
from distributed.versions import VersionMismatchWarning

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.messages.recorded import recognised
from truepass.skills.runs.cluster import ClusterLost, WorkerDied
from truepass.skills.runs.cluster.worker import WorkerReply, answer
from truepass.system.process.signals import uninterrupted

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 10.0
_POLL_SECONDS = 0.5
_LOG = logging.getLogger(__name__)


class _CallOnUnpickling:
    """Unpickling it makes the call. So the scheduler sees only `pickle.loads` and bytes, and needs no truepass."""

    def __init__(self, call: bytes) -> None:
        self._call = call

    def __reduce__(self) -> tuple[Callable[[bytes], bytes], tuple[bytes]]:
        return answer, (self._call,)


class Cluster(Executor):
    """An executor on Dask workers, which must have its functions. A future raises ClusterLost or WorkerDied.

    A worker is left out if a call raises there, or if `complaint` gives a reason for its result, and the call goes to
    another: one that fails at once would otherwise take most of the work. If the last one fails too, the call is to
    blame. Its result stands, and the workers that it had left out are used again.
    Without a usable worker or an answer from the scheduler for `patience` seconds, the cluster is lost.
    """

    def __init__(self, address: str, *, patience: float, complaint: Callable[[object], str]) -> None:
        """Raises InputError."""
        self._patience, self._complaint = patience, complaint
        self._workers: dict[str, int] = {}
        """The number of threads, by the worker's address."""
        self._left_out: dict[str, str] = {}
        """Why each worker is not used, by its address."""
        self._lost = ""
        """Why the cluster was given up, once it has been."""
        self._client: Any = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._quiet = _quieted()
        try:
            self._connect(address)
        except BaseException:
            self.shutdown()
            raise
        self._soon(self._watch())

    @property
    def threads(self) -> int:
        """The number of threads of the usable workers, which changes as they come and go."""
        return sum(threads for worker, threads in self._workers.items() if worker not in self._left_out)

    def submit(
        self, fn: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return self._soon(self._deliver(pickle.dumps(_CallOnUnpickling(pickle.dumps((fn, args, kwargs))))))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Always cancels what is under way, which ends its commands on the workers."""
        with uninterrupted(), self._quiet:
            with suppress(TimeoutError, OSError, CancelledError):
                self._soon(self._close()).result(timeout=3)
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _soon(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _connect(self, address: str) -> None:
        seconds = min(self._patience, _SECONDS_TO_CONNECT)

        async def start() -> None:
            self._client = Client(address, asynchronous=True, set_as_default=False, timeout=seconds, name="truepass")
            await self._client
            await self._examine()

        try:
            # The outer limit is for a sandbox that refuses sockets, where the loop never wakes.
            self._soon(start()).result(timeout=seconds + _SECONDS_TO_CONNECT)
        except Exception as error:
            cause = error.__cause__ or error
            why = str(cause).rpartition(": ")[2] or type(cause).__name__
            raise InputError(say("skill_errors.cluster.no_scheduler", address=address, why=why)) from error
        if self._workers and not self._usable():
            raise InputError(say("errors.at", place=f"--cluster {address}", problem=recognised(self._why_none())))

    async def _close(self) -> None:
        for task in asyncio.all_tasks():
            if task.get_name() == __name__:
                task.cancel()
        if self._client:
            await self._client.close(timeout=2)

    async def _examine(self) -> None:
        """Leave out the workers that cannot import truepass. A failed task does not say where it failed."""
        self._workers = await self._client.nthreads()
        found = await self._client.run(pickle.loads, pickle.dumps(WorkerReply("")), on_error="return")
        for worker, error in found.items():
            if isinstance(error, ImportError | AttributeError):
                self._leave_out(worker, str(say("run_faults.agent.no_extra", error=error)))

    async def _watch(self) -> None:
        """Keep the list of workers up to date, and give the cluster up when patience runs out."""
        _cancel_at_shutdown()
        last_usable = time.monotonic()
        while not self._lost:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                self._workers = await asyncio.wait_for(self._client.nthreads(), self._patience)
            except Exception:
                self._lost = self._lost or str(say("run_faults.agent.scheduler_silent"))
            if self._usable():
                last_usable = time.monotonic()
            elif time.monotonic() - last_usable > self._patience:
                self._lost = self._lost or self._why_none()

    async def _deliver(self, call: bytes) -> Any:
        """Send the call to one worker after another until one gives a result without a complaint."""
        _cancel_at_shutdown()
        tried: list[str] = []
        while True:
            if not (reply := await self._send(call)):
                continue
            if not (reason := reply.error or self._complaint(reply.value)):
                return reply.value
            if set(self._usable()) - {reply.worker}:
                if self._leave_out(reply.worker, reason):
                    tried.append(reply.worker)
                continue
            for worker in tried:
                self._left_out.pop(worker, None)
            if reply.error:
                raise ClusterLost(f"{reply.worker}: {reply.error}")
            return reply.value

    async def _send(self, call: bytes) -> WorkerReply | None:
        """Send the call once. Return None if it must be sent again; Dask itself repeats it if its worker dies."""
        if self._lost:
            raise ClusterLost(self._lost)
        if self._workers and not self._usable():
            await asyncio.sleep(_POLL_SECONDS)
            return None
        # Sent even to a cluster without workers, since an adaptive one starts them for what is waiting.
        allowed = self._usable() if self._left_out else []
        try:
            sent = self._client.submit(pickle.loads, call, key=f"truepass-{uuid.uuid4().hex}", workers=allowed or None)
        except Exception as error:
            raise self._scheduler_lost() from error
        fetching = asyncio.ensure_future(self._fetch(sent, allowed))
        try:
            while not (await asyncio.wait([fetching], timeout=_POLL_SECONDS))[0]:
                if self._lost or (allowed and self._workers.keys().isdisjoint(allowed)):
                    return None
            return fetching.result()
        finally:
            fetching.cancel()
            # While a result is held, Dask makes it again if its worker dies, and the run would be paid for twice.
            sent.release()

    async def _fetch(self, sent: Any, allowed: Collection[str]) -> WorkerReply | None:
        try:
            reply: WorkerReply = pickle.loads(await sent)
        except KilledWorker as error:
            raise WorkerDied(say("run_faults.agent.workers_died", count=error.allowed_failures + 1)) from error
        except (ImportError, AttributeError) as error:
            await self._examine()
            if self._left_out.keys().isdisjoint(allowed or self._workers):
                raise ClusterLost(say("run_faults.agent.other_truepass", error=error)) from error
            return None
        except (CancelledError, OSError) as error:
            raise self._scheduler_lost() from error
        return reply

    def _scheduler_lost(self) -> ClusterLost:
        self._lost = self._lost or str(say("run_faults.agent.scheduler_gone"))
        return ClusterLost(self._lost)

    def _usable(self) -> list[str]:
        return [worker for worker in self._workers if worker not in self._left_out]

    def _leave_out(self, worker: str, reason: str) -> bool:
        """Stop using the worker. Return whether it was in use until now."""
        if is_new := worker not in self._left_out:
            self._left_out[worker] = reason
            _LOG.warning("The worker %s is left out: %s", worker, reason)
        return is_new

    def _why_none(self) -> str:
        if worker := next(iter(self._workers), None):
            return str(say("run_faults.agent.no_usable_worker", worker=worker, why=self._left_out.get(worker)))
        return str(say("run_faults.agent.no_worker", seconds=f"{self._patience:g}"))


def _cancel_at_shutdown() -> None:
    """Mark the running task as one that `shutdown` cancels; Dask's own must go on until its client is closed."""
    if task := asyncio.current_task():
        task.set_name(__name__)


def _quieted() -> ExitStack:
    """Silence Dask, which prints tracebacks for what is told in one line here, and warns of harmless differences."""
    stack = ExitStack()
    for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado", "asyncio")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
    stack.enter_context(warnings.catch_warnings())
    warnings.simplefilter("ignore", VersionMismatchWarning)
    warnings.filterwarnings("ignore", "Sending large graph")
    return stack
