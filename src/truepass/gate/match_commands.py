"""Matching the hook's entries to the transcript's commands, which tells what files each command left behind."""

from collections.abc import Sequence
from datetime import datetime

from truepass.agents.trace import SCRIPT_MARK
from truepass.evidence.conversation.hook_entries import HookEntries, step_of
from truepass.evidence.entries import CommandData, Entry, PromptData, of_kind
from truepass.gate.context import HookContext
from truepass.gate.transcript_cache import CachedConversation, TranscriptCommand

_ENTRIES = 300
_PROMPT_LAG = 60


def match_hook_entries(context: HookContext, conversation: CachedConversation) -> HookEntries:
    """Return this turn's prompt entry and each command's entry.

    The transcript may lag behind the hook, so the entries that it lacks are also added to the conversation.
    """
    entries, subagent = _own_entries(context), context.event.subagent
    commands = _match(of_kind(CommandData, entries), conversation.commands)
    prompts = of_kind(PromptData, entries)
    if not prompts and not subagent:
        prompts = context.recall(PromptData, limit=1)
        entries = [*prompts, *entries]
    latest = prompts[-1] if prompts else None
    # The transcript has told everything up to its last command, and up to the latest prompt if it has any prompt.
    told = max((entry.id for entry in commands.values()), default=0)
    if conversation.prompts and latest:
        told = max(told, latest.id)
    untold = [entry for entry in entries if entry.id > told]
    for entry in untold:
        conversation.history.add(step_of(entry))
    commands |= {f"entry {entry.id}": entry for entry in of_kind(CommandData, untold)}
    # An entry much older than the transcript's last prompt is of an earlier turn: this turn's event was missed.
    if latest and latest.at < _seconds(conversation.prompted_at) - _PROMPT_LAG:
        return HookEntries(None, commands)
    return HookEntries(latest, commands)


def _own_entries(context: HookContext) -> list[Entry[PromptData | CommandData]]:
    """Return the latest prompts and commands that this installation recorded for this agent, the oldest first."""
    entries: list[Entry[PromptData | CommandData]] = context.recall(PromptData, CommandData, limit=_ENTRIES)
    entries.reverse()
    if subagent := context.event.subagent:
        entries = [entry for entry in entries if entry.subagent == subagent]
    # Where the gate is installed twice, each event was recorded twice.
    if any(entry.scope == context.call.scope for entry in entries):
        entries = [entry for entry in entries if entry.scope == context.call.scope]
    return entries


def _match(entries: Sequence[Entry[CommandData]], ran: Sequence[TranscriptCommand]) -> dict[str, Entry[CommandData]]:
    """Return the entries by the id of their command in the transcript.

    An entry without a call's id is matched by the command's text, and among equal commands by the nearest time.
    So is one whose command the transcript has only as part of a script.
    """
    ids = {command.id for command in ran}
    matched = {entry.data.call: entry for entry in entries if entry.data.call in ids}
    scripted = [command for command in ran if SCRIPT_MARK in command.id]
    for entry in reversed(entries):
        if entry.data.call in ids:
            continue
        candidates = scripted if entry.data.call else ran
        if equals := [one for one in candidates if one.checksum == entry.data.checksum and one.id not in matched]:
            nearest = min(reversed(equals), key=lambda one: abs(_seconds(one.at) - entry.at))
            matched[nearest.id] = entry
    return matched


def _seconds(at: str) -> float:
    try:
        return datetime.fromisoformat(at).timestamp()
    except ValueError:
        return 0.0
