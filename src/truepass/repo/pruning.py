"""Keeping the store's own objects within an age and a size."""

import os
import time
from contextlib import suppress

from truepass.repo.store import STAT_CACHE, Store

KEPT_SECONDS = 14 * 24 * 3600
KEPT_BYTES = 256 * 2**20
_INTERVAL = 3600


def prune(store: Store) -> None:
    """At most once an hour, delete objects unused for two weeks, then the oldest of those beyond the size.

    What was used within the hour stays whatever its size: a running `verify` may need it.
    """
    now = time.time()
    mark = store.folder / "pruned"
    if mark.exists() and 0 <= now - mark.stat().st_mtime < _INTERVAL:
        return
    mark.touch()
    # Without the cache every snapshot writes its objects again, which marks them as used.
    (store.folder / STAT_CACHE).unlink(missing_ok=True)
    files = []
    for pattern in ("[0-9a-f][0-9a-f]/*", "index-*"):
        for path in store.folder.glob(pattern):
            with suppress(OSError):
                facts = path.stat()
                # A copied index keeps the original's modification time.
                used = facts.st_ctime if pattern == "index-*" else facts.st_mtime
                files.append((now - used, facts.st_size, path))
    total = 0
    for age, size, path in sorted(files):
        total += size
        if age > KEPT_SECONDS or (total > KEPT_BYTES and age > _INTERVAL):
            with suppress(OSError):
                os.unlink(path)
