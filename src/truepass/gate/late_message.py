"""A final message that the stop's event lacks: it comes in an event of its own, or reaches the transcript late."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from truepass.agents.hook_events import HookEvent, HookReply, Past
from truepass.core.masking import mask
from truepass.core.messages import say
from truepass.evidence.entries import CommandData, Data, Entry, GateAction, PromptData, StopData
from truepass.gate import stopwatch
from truepass.gate.context import HookContext
from truepass.repo.local import local_folder
from truepass.system.saving import replace_file

_PATIENCE_SECONDS = 3.0
_PAUSE_SECONDS = 0.02
_CLOCK_TICK = 0.02
"""How far a file's time may be behind the clock."""
_RECALLED = 200


def keep_reply(context: HookContext) -> HookReply:
    """Keep what the agent has just said for its stop."""
    # Reading the settings tells the masker of the secrets in their `env` table.
    _ = context.settings
    path = _reply_path(context)
    local_folder(context.root)
    path.parent.mkdir(exist_ok=True)
    if not path.parent.is_symlink():
        replace_file(path, mask(context.event.text).encode(errors="replace"))
    return HookReply()


def with_final_message(context: HookContext, is_written: Callable[[Past], bool]) -> HookEvent:
    """Wait until the final message is known, and return the stop's event with it or with a transcript that has it.

    A transcript that stays behind is left out, since its last words are those of an earlier stop.
    """
    recalled: list[Entry[Data]] = context.recall(PromptData, CommandData, StopData, limit=_RECALLED)
    entries = [entry for entry in recalled if entry.scope == context.call.scope and not entry.subagent]
    past = Past(entries[0].at - _CLOCK_TICK if entries else 0.0, _refusals_in_a_row(entries))
    event = context.event._replace(repeated=context.event.repeated or bool(past.refusals))
    end = time.monotonic() + _PATIENCE_SECONDS
    while True:
        text = _taken_reply(context, past.since)
        if is_written(past):
            return event._replace(text=text or "")
        if text is not None:
            return event._replace(text=text, transcript="")
        if time.monotonic() > end:
            context.note_fault(say("gate_errors.hook.late_message", seconds=_PATIENCE_SECONDS))
            return event._replace(transcript="")
        time.sleep(_PAUSE_SECONDS)


def _refusals_in_a_row(entries: list[Entry[Data]]) -> int:
    """Return how many stops were refused since the last prompt or the last stop that was let through."""
    latest = (entry.data for entry in entries if not isinstance(entry.data, CommandData))
    return len(list(takewhile(lambda data: isinstance(data, StopData) and data.action is GateAction.BLOCK, latest)))


def _taken_reply(context: HookContext, since: float) -> str | None:
    """Remove the kept reply, and return it unless the agent has done something since."""
    path = _reply_path(context)
    with suppress(OSError):
        is_last = path.stat().st_mtime > since
        text = path.read_bytes().decode(errors="replace")
        path.unlink()
        return text if is_last else None
    return None


def _reply_path(context: HookContext) -> Path:
    name = stopwatch.checksum(f"reply {context.event.session} {context.call.scope}")
    return context.root / ".truepass" / "local" / stopwatch.FOLDER / f"{name:x}"
