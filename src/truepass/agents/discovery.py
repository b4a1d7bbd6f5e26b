"""Finding transcripts: where the agents keep them, or under a folder that the user names."""

import os
from itertools import islice

from truepass.agents import AUDITED
from truepass.agents.reader import local_path
from truepass.agents.trace import composed
from truepass.agents.transcripts import Transcript, format_module
from truepass.core.errors import InputError

_DEEPEST = 100
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv"})


def homes() -> list[str]:
    """Return the folders in which the agents keep their transcripts."""
    return [format_module(agent).home() for agent in AUDITED]


def kept_transcripts(root: str | None, *, since: float = 0.0) -> list[str]:
    """Return the sessions started in `root` or below it, or all for None. The oldest write comes first."""
    found = []
    for agent in AUDITED:
        paths = [path for path in format_module(agent).find(root) if modified(path) >= since]
        # Gemini files its chats by project. The others' folders are by day, or have names that projects can share.
        found += [path for path in paths if root is None or agent == "gemini" or _started_in(path, root)]
    return sorted(found, key=modified)


def files_under(folder: str) -> list[str]:
    """Return the files that may be transcripts, each session before the folder of its subagents."""
    found: list[str] = []
    for parent, folders, names in os.walk(folder):
        is_deepest = parent.count(os.sep) - folder.count(os.sep) >= _DEEPEST
        folders[:] = [] if is_deepest else sorted(set(folders) - _NOT_ENTERED)
        paths = (os.path.join(parent, name) for name in sorted(names) if name.lower().endswith((".jsonl", ".json")))
        found += filter(os.path.isfile, paths)
    return found


def modified(path: str) -> float:
    """Return when the file was last written, or 0 if it is gone."""
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0.0


def _started_in(path: str, root: str) -> bool:
    try:
        transcript = Transcript(path)
        for _step in islice(transcript.own_steps(), 3):
            pass
    except InputError:
        return False
    if transcript.folder is None or not os.path.isabs(transcript.folder):
        return transcript.format == "claude" and root.isascii()
    folder = os.path.realpath(local_path(transcript.folder))
    return composed(f"{folder}/").startswith(composed(f"{root.rstrip('/')}/"))
