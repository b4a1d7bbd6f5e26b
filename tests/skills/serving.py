"""The review page's server, in a thread of the test."""

import threading
from contextlib import contextmanager

from truepass.skills.evals.storage.loading import read_iteration
from truepass.skills.review.server import listening


@contextmanager
def served(iteration, port=0):
    """Yield the page's address."""
    with listening(read_iteration(iteration), "en", port) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
