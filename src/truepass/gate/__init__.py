"""`truepass hook AGENT`: one event on stdin, at most one JSON answer. No fault of ours ever holds the agent up."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from truepass.agents import AGENTS
from truepass.agents.hook_events import EventKind, HookEvent, HookToolUse, text_at
from truepass.core.errors import InputError
from truepass.gate import stopwatch
from truepass.system.process.deadline import Overdue, deadline

_LARGEST_EVENT = 64 * 2**20
_INPUT_SECONDS = 3
_WORK_SECONDS = 20
"""Less than the timeout that `install` sets, so that we give up first and can say why."""


class HookArguments(NamedTuple):
    """The hook's command line."""

    agent: str
    mode: str | None = None
    lang: str | None = None
    scope: str = "local"
    """Which installation calls. Where several do, each keeps its own count of blocks."""


def respond(arguments: Sequence[str]) -> None:
    """Never raises. What goes wrong is recorded for `truepass doctor`, and the agent goes on."""
    payload: object = None
    try:
        payload = _read_payload()
        call = _parse(arguments)
        if not isinstance(payload, dict) or not text_at(payload, "hook_event_name"):
            raise InputError("the input is not a hook's event: it has no hook_event_name")
        dialect = import_module(f"truepass.agents.{call.agent}.hook")
        if not (event := dialect.read(payload)):
            return
        if event.kind is EventKind.BEFORE_TOOL and event.tool and event.tool.command:
            stopwatch.start(event)
        if not _needs_repository(event):
            return
        with deadline(_WORK_SECONDS):
            from truepass.gate.events import answer

            reply = dialect.write(event, answer(call, event))
        if reply:
            with open(1, "wb", closefd=False) as stdout:
                stdout.write(json.dumps(reply).encode() + b"\n")
    except (Exception, Overdue) as error:
        with suppress(Exception, Overdue), deadline(_INPUT_SECONDS):
            _leave_trace(arguments, payload, error)


def _needs_repository(event: HookEvent) -> bool:
    """The other events are the most frequent, and are done with before git, SQLite or the settings are loaded."""
    tool = event.tool or HookToolUse()
    if event.kind is EventKind.BEFORE_TOOL:
        is_decision = any(word in tool.command for word in ("approve", "--withdraw", "--abandon"))
        return is_decision and "truepass" in tool.command.lower()
    if event.kind is EventKind.AFTER_TOOL:
        is_paper = any(".truepass/" in path or path.lower().endswith((".yaml", ".yml")) for path in tool.written)
        return is_paper or bool(tool.command)
    return event.kind is not EventKind.PROMPT or event.from_person


def _read_payload() -> object:
    data = bytearray()
    # A caller that never closes its end may still have sent the whole event.
    with suppress(Overdue), deadline(_INPUT_SECONDS):
        # One that is too large is still taken to its end, or the agent's write would fail.
        while chunk := os.read(0, 2**16):
            data += chunk if len(data) <= _LARGEST_EVENT else b""
    if len(data) > _LARGEST_EVENT:
        raise InputError(f"the input is larger than the limit of {_LARGEST_EVENT >> 20} MB")
    try:
        return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except RecursionError as error:
        raise InputError("the input is nested too deeply") from error
    except ValueError as error:
        raise InputError(f"the input is not JSON: {error}") from error


def _parse(arguments: Sequence[str]) -> HookArguments:
    if not arguments or arguments[0] not in AGENTS:
        raise InputError(f"expected `truepass hook AGENT` with one of {', '.join(AGENTS)}")
    call = HookArguments(arguments[0], scope="plugin" if os.environ.get("TRUEPASS_PLUGIN") else "local")
    words = iter(part for word in arguments[1:] for part in word.split("=", 1))
    for word in words:
        if word in ("--user", "--shared"):
            call = call._replace(scope=word[2:])
        elif word == "--mode" and (value := next(words, "")) in ("warn", "block", "strict"):
            call = call._replace(mode=value)
        elif word == "--lang" and (value := next(words, "")) in ("en", "ko"):
            call = call._replace(lang=value)
        else:
            raise InputError(f"cannot use the arguments {' '.join(arguments)!r}; see `truepass hook --help`")
    return call


def _leave_trace(arguments: Sequence[str], payload: object, error: BaseException) -> None:
    import traceback
    from pathlib import Path

    from truepass.evidence.ledger import LedgerError
    from truepass.gate.faults import record_fault
    from truepass.repo.git import GitError

    cause = str(error)
    if not isinstance(error, InputError | LedgerError | GitError | OSError):
        frame = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, Overdue) else -1]
        cause = f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    folder = Path(os.path.realpath(cwd if os.path.isdir(cwd := text_at(payload, "cwd")) else "."))
    record_fault("".join(arguments[:1]), text_at(payload, "hook_event_name"), folder, cause)
