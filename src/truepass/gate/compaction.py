"""Noticing that a conversation was compacted, for an agent that has no event for it."""

import os
from contextlib import suppress

from truepass.gate.context import HookContext
from truepass.repo.memo import memo

_TRANSCRIPTS_KEPT = 50
_LONGEST_BACKLOG = 32 * 2**20


def was_compacted(context: HookContext) -> bool:
    """Whether the transcript has gained the agent's sign of it since this was last asked."""
    path, sign = os.path.expanduser(context.event.transcript), context.event.compaction_sign
    if not os.path.isfile(path):
        return False
    with memo(context.root, "compactions", version="1", most=_TRANSCRIPTS_KEPT) as read, suppress(OSError):
        end = os.path.getsize(path)
        start, read[path] = read.pop(path, end), end
        with open(path, "rb") as file:
            file.seek(start := max(min(start, end), end - _LONGEST_BACKLOG))
            return sign in file.read(end - start)
    return False
