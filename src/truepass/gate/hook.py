"""`truepass hook AGENT`: one event on stdin, and its reply in JSON. No fault of ours ever holds the agent up.

The agent waits for this at every step, and most of the time goes into imports. So each event imports its own handler,
and nothing that only another event needs.
"""

import json
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from truepass.agents import GATED
from truepass.agents.callers import caller_of
from truepass.agents.hook_events import EventKind, HookEvent, HookReply, HookToolUse, text_at
from truepass.core.errors import InputError
from truepass.gate import stopwatch
from truepass.gate.control import marks
from truepass.system.process.deadline import Overdue, deadline

if TYPE_CHECKING:
    from pathlib import Path

    from truepass.gate.context import HookContext

GUEST = "guest of "
"""Starts the scope of a call that an agent makes through another's hooks."""

_LARGEST_EVENT = 64 * 2**20
_INPUT_SECONDS = 3
_WORK_SECONDS = 20
"""This is less than the timeout that `install` sets, so that we give up first and can say why."""


class HookArguments(NamedTuple):
    """The hook's command line."""

    agent: str
    mode: str | None = None
    lang: str | None = None
    scope: str = "local"
    """The installation that makes this call. Where several do, each keeps its own count of blocks."""


def respond(arguments: Sequence[str]) -> None:
    """Read an event from stdin and write the reply to stdout.

    This never raises. What goes wrong is recorded for `truepass doctor`, and the agent goes on.
    """
    payload: object = None
    try:
        payload = _read_payload()
        call = _parse(arguments)
        caller = caller_of(call.agent, payload if isinstance(payload, dict) else {})
        if caller != call.agent:
            if caller not in GATED or not payload:
                _record_unchecked(caller, payload)
                return
            call = call._replace(agent=caller, scope=f"{GUEST}{call.agent} {call.scope}")
        if not isinstance(payload, dict) or not text_at(payload, "hook_event_name"):
            raise _unusable("no_event")
        dialect = import_module(f"truepass.agents.{call.agent}.hook")
        if not (event := dialect.read(payload)):
            return
        if event.kind is EventKind.BEFORE_TOOL and event.tool and event.tool.command:
            stopwatch.start(event)
        if event.kind is EventKind.AFTER_TOOL and event.tool and event.tool.written:
            marks.note_activity(event.cwd)
        if not _needs_repository(event):
            return
        with deadline(_WORK_SECONDS):
            reply = dialect.write(event, _answer(call, event))
        with open(1, "wb", closefd=False) as stdout:
            stdout.writelines(json.dumps(line).encode() + b"\n" for line in reply if line)
    except (Exception, Overdue) as error:
        with suppress(Exception, Overdue), deadline(_INPUT_SECONDS):
            _record_fault(arguments, payload, error)


def _answer(call: HookArguments, event: HookEvent) -> HookReply:
    from truepass.gate.context import HookContext

    if not event.text.isascii():
        from truepass.core.spelling import as_written

        event = event._replace(text=as_written(event.text))
    with closing(HookContext(call, event)) as context:
        if call.scope == "plugin" or call.scope.startswith(GUEST):
            from truepass.gate.stand_in import is_needless

            if is_needless(context):
                return HookReply()
        reply = _dispatch(context)
        if event.compaction_sign and event.kind in (EventKind.PROMPT, EventKind.AFTER_TOOL):
            from truepass.gate.start import with_introduction_if_compacted

            return with_introduction_if_compacted(context, reply)
        return reply


def _dispatch(context: "HookContext") -> HookReply:
    tool = context.event.tool or HookToolUse()
    match context.event.kind:
        case EventKind.START:
            from truepass.gate.start import on_start

            return on_start(context)
        case EventKind.PROMPT:
            from truepass.gate.prompt import on_prompt

            return on_prompt(context)
        case EventKind.BEFORE_TOOL:
            from truepass.gate.approving import before_command

            return before_command(context, tool.command)
        case EventKind.AFTER_TOOL:
            from truepass.gate.after_tool import after_tool

            return after_tool(context, tool)
        case EventKind.REPLY:
            from truepass.gate.late_message import keep_reply

            return keep_reply(context)
        case EventKind.STOP:
            if context.event.is_written:
                from truepass.gate.late_message import with_final_message

                context.event = with_final_message(context, context.event.is_written)
            from truepass.gate.stop import on_stop

            return on_stop(context)


def _needs_repository(event: HookEvent) -> bool:
    """Whether the gate has anything to do at this event.

    The events for which it has not are the most frequent, and end before git, SQLite or the settings are loaded.
    """
    tool = event.tool or HookToolUse()
    if event.kind is EventKind.BEFORE_TOOL:
        is_decision = any(word in tool.command for word in ("approve", "--withdraw", "--abandon"))
        return is_decision and "truepass" in tool.command.lower()
    if event.kind is EventKind.AFTER_TOOL:
        may_be_spec_or_approval = any(
            ".truepass/" in path or path.lower().endswith((".yaml", ".yml")) for path in tool.written
        )
        return may_be_spec_or_approval or bool(tool.command)
    return event.kind is not EventKind.PROMPT or event.from_person


def _read_payload() -> object:
    data = bytearray()
    # A caller that never closes its end may still have sent the whole event.
    with suppress(Overdue), deadline(_INPUT_SECONDS):
        # An event that is too large is still read to its end, or the agent's write would fail.
        while chunk := os.read(0, 2**16):
            if len(data) <= _LARGEST_EVENT:
                data += chunk
    if len(data) > _LARGEST_EVENT:
        raise _unusable("too_large", most=_LARGEST_EVENT >> 20)
    if not data:
        # Who calls without an event may still be known by its variables.
        return {}
    try:
        return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except RecursionError as error:
        raise _unusable("too_deep") from error
    except ValueError as error:
        raise _unusable("not_json", error=error) from error


def _parse(arguments: Sequence[str]) -> HookArguments:
    if not arguments or arguments[0] not in GATED:
        raise _unusable("no_agent", names=", ".join(GATED))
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
            raise _unusable("arguments", arguments=" ".join(arguments))
    return call


def _record_unchecked(caller: str, payload: object) -> None:
    """Leave word for `truepass doctor` of an agent that cannot be served. Its many tool events add nothing to that."""
    from truepass.gate.faults import UNCHECKED_CALL, record_fault

    if not text_at(payload, "tool_name"):
        record_fault(caller, text_at(payload, "hook_event_name"), _folder_of(payload), UNCHECKED_CALL)


def _unusable(phrase: str, **values: object) -> InputError:
    """Return the error for a call that cannot be answered. Most events load no phrases, so they are imported here."""
    from truepass.core.messages import say

    return InputError(say(f"gate_errors.hook.{phrase}", **values))


def _record_fault(arguments: Sequence[str], payload: object, error: BaseException) -> None:
    import traceback

    from truepass.core.messages import Message, message_of
    from truepass.evidence.ledger import LedgerError
    from truepass.gate.faults import record_fault
    from truepass.repo.git import GitError

    cause: Message | str = message_of(error)
    if not isinstance(error, InputError | LedgerError | GitError | OSError):
        frames = traceback.extract_tb(error.__traceback__)
        # The last frame of an Overdue is the alarm's handler. The one before it shows what took so long.
        frame = frames[-2] if isinstance(error, Overdue) else frames[-1]
        cause = f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    record_fault("".join(arguments[:1]), text_at(payload, "hook_event_name"), _folder_of(payload), cause)


def _folder_of(payload: object) -> "Path":
    from pathlib import Path

    named = (text_at(payload, "cwd"), os.environ.get("CLAUDE_PROJECT_DIR", ""))
    return Path(os.path.realpath(next(filter(os.path.isdir, named), ".")))
