"""At the start of a conversation, and again after a compaction: tell the agent the gate's rules and the open work."""

import os
import time
from contextlib import suppress

from truepass import specs
from truepass.agents.hook_events import HookReply
from truepass.core.messages import say
from truepass.evidence.entries import StartData
from truepass.gate import stopwatch
from truepass.gate.context import TRANSCRIPT_CACHES, HookContext
from truepass.gate.reminders import briefing
from truepass.repo.memo import memo

_LONGEST_INTRODUCTION = 1500
_TRANSCRIPTS_KEPT = 50
_LONGEST_BACKLOG = 32 * 2**20


def on_start(context: HookContext) -> HookReply:
    context.record(StartData())
    _drop_old_files(context)
    # Asking moves the mark in the transcript, so that an earlier compaction brings no second introduction.
    _was_compacted(context)
    return HookReply(context=_introduction(context))


def with_introduction_if_compacted(context: HookContext, reply: HookReply) -> HookReply:
    """Repeat the introduction after a compaction, for an agent that has no event for one."""
    if not _was_compacted(context):
        return reply
    return reply._replace(context=f"{_introduction(context)}\n{reply.context}".strip())


def _introduction(context: HookContext) -> str:
    topics = ["common"]
    if os.path.isdir(context.root / specs.FOLDER):
        topics.append("specs")
    topics.append(context.settings.mode)
    rules = "\n".join(context.text(say(f"gate.rules.{topic}", program=context.program)) for topic in topics)
    room = max(_LONGEST_INTRODUCTION - len(rules) - 1, _LONGEST_INTRODUCTION // 2)
    return f"{rules}\n{briefing(context, room=room)}".rstrip()


def _was_compacted(context: HookContext) -> bool:
    """Whether the transcript has gained the agent's sign of a compaction since this was last asked."""
    path, sign = os.path.expanduser(context.event.transcript), context.event.compaction_sign
    if not sign or not os.path.isfile(path):
        return False
    with memo(context.root, "compactions", version="1", most=_TRANSCRIPTS_KEPT) as read_until, suppress(OSError):
        end = os.path.getsize(path)
        start = max(min(read_until.pop(path, end), end), end - _LONGEST_BACKLOG)
        read_until[path] = end
        with open(path, "rb") as file:
            file.seek(start)
            return sign in file.read(end - start)
    return False


def _drop_old_files(context: HookContext) -> None:
    from truepass.repo.pruning import KEPT_SECONDS

    for name in (TRANSCRIPT_CACHES, stopwatch.FOLDER):
        folder = context.root / ".truepass" / "local" / name
        # A cloned repository may bring a link by this name, to a folder of the user's own files.
        if os.path.realpath(folder) != str(folder):
            continue
        with suppress(OSError):
            for path in folder.iterdir():
                if path.lstat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()
