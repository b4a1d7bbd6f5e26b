"""Results that are slow to work out, kept from one process to the next."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from truepass.system.saving import replace_file

FOLDER = "memos"


@contextmanager
def memo(root: Path, name: str, *, version: str, most: int) -> Iterator[dict[str, Any]]:
    """Yield a stored table of plain JSON values, and save it afterwards if the block changed it.

    The `most` newest entries are kept. A table of another `version`, or a damaged one, starts empty, which only costs
    time.
    """
    path = root / ".truepass" / "local" / FOLDER / f"{name}.json"
    try:
        stored = json.loads(path.read_bytes())
        known = dict(stored["answers"]) if stored["version"] == version else {}
    except (OSError, ValueError, LookupError, TypeError):
        known = {}
    answers = dict(known)
    try:
        yield answers
    except (ValueError, LookupError, TypeError):
        # If a damaged answer was the cause, it must not fail every later call too.
        path.unlink(missing_ok=True)
        raise
    if answers != known:
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            newest = dict(list(answers.items())[-most:])
            replace_file(path, json.dumps({"version": version, "answers": newest}).encode())
