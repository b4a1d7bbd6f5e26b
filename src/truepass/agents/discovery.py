"""Finding transcripts: where the agents keep them, or under a folder that the user names."""

import os
import re
from itertools import islice

from truepass.agents import AUDITED
from truepass.agents.folders import is_inside
from truepass.agents.formats import format_named, session_path, split_session, store_with
from truepass.agents.jsonfile import json_encoding
from truepass.agents.transcripts import Transcript, cannot_be_read
from truepass.core.errors import InputError
from truepass.core.textfile import start_of

_DEEPEST = 100
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv"})
_ENDINGS = (".jsonl", ".json", ".ndjson", ".db")
_PACKED_ENDINGS = (".jsonl.gz", ".jsonl.zst")
_SNIFFED = 2**18
# A key that names a model as the speaker, or one that holds its tool calls. Any table of accounts has `"role": "user"`.
_SIGN_OF_A_CONVERSATION = (
    r'(?<!\\)"(?:role|type|speaker|sender|author|from|source)"\s*:\s*"(?:assistant|ai|gpt|tool_use|tool_call)[".]'
    r'|(?<!\\)"role"\s*:\s*"model"'
    r'|(?<!\\)"(?:tool_calls|toolCalls)"\s*:\s*\[\s*\{'
    r"|\Auser:\r?\n"
)


def homes() -> list[str]:
    """Return the folders in which the agents keep their transcripts."""
    return [format_named(agent).home() for agent in AUDITED]


def kept_transcripts(root: str | None, *, since: float = 0.0) -> list[str]:
    """Return the sessions started in `root` or below it, or all for None. The oldest write comes first."""
    written: dict[str, float] = {}
    for agent in AUDITED:
        for path in format_named(agent).find(root):
            if (moment := modified(path)) >= since and (root is None or _started_in(path, root, agent)):
                written[path] = moment
    return sorted(written, key=written.__getitem__)


def files_under(folder: str) -> list[str]:
    """Return the files that may be transcripts, each session before the folder of its subagents."""
    found: list[str] = []
    for parent, folders, names in os.walk(folder):
        is_deepest = parent.count(os.sep) - folder.count(os.sep) >= _DEEPEST
        folders[:] = [] if is_deepest else sorted(set(folders) - _NOT_ENTERED)
        paths = (os.path.join(parent, name) for name in sorted(names))
        found += filter(_may_be_transcript, paths)
    return found


def sessions_in(path: str) -> list[str]:
    """Return the path of each session if the file is a store of many, and else only its own. Raises InputError."""
    stores = [store for agent in AUDITED if (store := format_named(agent).store)] if os.path.isfile(path) else []
    try:
        return [session_path(path, session) for store in stores for session in store.sessions(path)] or [path]
    except OSError as error:
        raise cannot_be_read(path, error) from error


def looks_like_transcript(path: str) -> bool:
    """Whether a file that is in no known format seems to hold a conversation with a model all the same."""
    if path.lower().endswith(_PACKED_ENDINGS) or split_session(path)[1]:
        return True
    head = start_of(path, _SNIFFED)
    return bool(re.search(_SIGN_OF_A_CONVERSATION, head.decode(json_encoding(head[:4]), "replace")))


def modified(path: str) -> float:
    """Return when the file, or the session of a store, was last written, or 0 if it is gone."""
    file, session = split_session(path)
    try:
        if session and (name := store_with(file, session)) and (store := format_named(name).store):
            return store.written(file, session)
        return os.path.getmtime(file)
    except OSError:
        return 0.0


def _may_be_transcript(path: str) -> bool:
    name = path.lower()
    if name.endswith(".txt"):
        return os.path.isfile(path) and start_of(path, 8).splitlines()[:1] == [b"user:"]
    return name.endswith(_ENDINGS + _PACKED_ENDINGS) and os.path.isfile(path)


def _started_in(path: str, root: str, agent: str) -> bool:
    known = format_named(agent)
    folder = _folder_of(path, agent) if known.names_folder else None
    return is_inside(folder, root) if folder and os.path.isabs(folder) else known.files_by_project(root)


def _folder_of(path: str, agent: str) -> str | None:
    try:
        transcript = Transcript(path, expected=agent)
        for _step in islice(transcript.own_steps(), 3):
            if transcript.folder:
                break
    except InputError:
        return None
    return transcript.folder
