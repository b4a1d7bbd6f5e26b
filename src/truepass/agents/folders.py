"""The folders that transcripts name, compared with a project's on this machine."""

import os

from truepass.agents.reader import local_path
from truepass.agents.trace import composed


def is_inside(folder: str, root: str) -> bool:
    """Whether a folder that a transcript names is `root` or lies below it. `root` is a real path."""
    if not os.path.isabs(folder):
        return False
    return composed(f"{os.path.realpath(local_path(folder))}/").startswith(composed(f"{root.rstrip('/')}/"))
