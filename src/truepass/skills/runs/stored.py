"""The files in a workspace: written without secrets, and read without trust."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from truepass.agents.headless.records import AgentRun
from truepass.core.errors import InputError
from truepass.core.masking import mask, masked
from truepass.core.messages import say
from truepass.core.textfile import read_bytes
from truepass.skills.runs import traces
from truepass.system.datafiles import read_data
from truepass.system.filesets import File

Stored = TypeVar("Stored")

_LARGEST_STORED = 2**30


def encoded(value: object) -> bytes:
    """Return the value as JSON, with its secrets masked."""
    return _formatted(masked(msgspec.to_builtins(value, enc_hook=str)))


def encoded_for_grading(value: object) -> bytes:
    """Return the value as JSON without masks: like every check by code, a script sees what the agent really wrote."""
    return _formatted(msgspec.to_builtins(value, enc_hook=str))


def _formatted(value: object) -> bytes:
    try:
        data = msgspec.json.encode(value)
    except UnicodeError:
        # A file's name, or an escape in an agent's output, can hold half a character.
        data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(data) + b"\n"


def text_file(text: str) -> File:
    return File(mask(text).encode(errors="replace"))


def trace_files(outcome: AgentRun) -> dict[str, File]:
    """Return the files that record a run's steps, by their names in the run's folder."""
    files = {
        "transcript.md": text_file(traces.as_markdown(outcome.steps)),
        "trace.json": File(encoded(traces.stored(outcome.steps))),
    }
    if outcome.traced or outcome.fault:
        files["stream.txt"] = text_file(outcome.stream)
    return files


def stored_data(path: Path) -> Any:
    """Read a workspace's data file. A link is refused, since the workspace may be a stranger's. Raises InputError."""
    if path.is_symlink():
        raise InputError(say("skill_errors.stored.is_link", path=path))
    data = read_bytes(path, limit=_LARGEST_STORED)
    with suppress(msgspec.MsgspecError, RecursionError, UnicodeError):
        return msgspec.json.decode(data)
    return read_data(path)


def read_record(path: Path, kind: type[Stored]) -> Stored:
    """Read a file that truepass wrote into its record. Raises InputError."""
    try:
        return msgspec.convert(stored_data(path), kind)
    except msgspec.ValidationError as error:
        raise InputError(say("skill_errors.stored.altered", path=path, error=error)) from error
