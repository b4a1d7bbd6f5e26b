"""What a worker does with a call: make it, and end the commands that it started once nobody waits for it."""

import pickle
import threading
from typing import NamedTuple

from distributed import Worker, get_worker

from truepass.system.process.supervised import release_all

_POLL_SECONDS = 0.2


class WorkerReply(NamedTuple):
    worker: str
    value: object = None
    error: str = ""


def answer(call: bytes) -> bytes:
    """Call a pickled function with its arguments, and return a pickled `WorkerReply`."""
    worker, over = get_worker(), threading.Event()
    watched = (worker, worker.get_current_task(), threading.get_ident(), over)
    watcher = threading.Thread(target=_end_if_abandoned, args=watched, daemon=True)
    watcher.start()
    try:
        function, arguments, keywords = pickle.loads(call)
        reply = WorkerReply(worker.address, function(*arguments, **keywords))
    except Exception as error:
        reply = WorkerReply(worker.address, error=str(error) or type(error).__name__)
    finally:
        over.set()
        # This thread's next call is not the watcher's to end.
        watcher.join()
    return pickle.dumps(reply)


def _end_if_abandoned(worker: Worker, key: str, thread: int, over: threading.Event) -> None:
    """Dask cannot stop a thread. It only marks the task, when its client cancels it, leaves or is killed."""
    while not over.wait(_POLL_SECONDS):
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled" or worker.status.name in ("closing", "closed"):
            release_all({thread})
