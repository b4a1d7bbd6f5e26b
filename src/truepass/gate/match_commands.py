"""The hook's own record of a conversation, set beside the transcript's: which files each command left behind."""

from collections.abc import Sequence
from datetime import datetime

from truepass.evidence.conversation.hook_entries import HookEntries, step_of
from truepass.evidence.entries import CommandData, Entry, PromptData, of_kind
from truepass.gate.context import HookContext
from truepass.gate.transcript_cache import CachedConversation, Ran

_ENTRIES = 300
_PROMPT_LAG = 60


def sight(context: HookContext, reading: CachedConversation) -> HookEntries:
    """Match the ledger's entries to the transcript, and add to the reading those that the transcript lacks so far."""
    entries, subagent = _own_entries(context), context.event.subagent
    commands = _match(of_kind(CommandData, entries), reading.ran)
    prompts = of_kind(PromptData, entries)
    if not prompts and not subagent:
        prompts = context.recall(PromptData, limit=1)
        entries = [*prompts, *entries]
    prompt = prompts[-1] if prompts else None
    if prompt and prompt.at < _seconds(reading.prompted_at) - _PROMPT_LAG:
        prompt = None
    told = max((entry.id for entry in commands.values()), default=0)
    if reading.prompts:
        told = max(told, prompt.id if prompt else prompts[-1].id if prompts else 0)
    untold = [entry for entry in entries if entry.id > told]
    for entry in untold:
        reading.history.add(step_of(entry))
    commands |= {f"entry {entry.id}": entry for entry in of_kind(CommandData, untold)}
    return HookEntries(prompt, commands)


def _own_entries(context: HookContext) -> list[Entry[PromptData | CommandData]]:
    """The oldest first."""
    entries: list[Entry[PromptData | CommandData]] = context.recall(PromptData, CommandData, limit=_ENTRIES)
    entries.reverse()
    if subagent := context.event.subagent:
        entries = [entry for entry in entries if entry.subagent == subagent]
    # Where the gate is installed twice, each event was recorded twice.
    if any(entry.scope == context.call.scope for entry in entries):
        entries = [entry for entry in entries if entry.scope == context.call.scope]
    return entries


def _match(entries: Sequence[Entry[CommandData]], ran: Sequence[Ran]) -> dict[str, Entry[CommandData]]:
    """By the call's id. Where events have none: by the command's text, and among equals by the nearest time."""
    ids = {command.id for command in ran}
    matched = {entry.data.call: entry for entry in entries if entry.data.call in ids}
    for entry in reversed(entries):
        if not entry.data.call:
            equals = [one for one in ran if one.checksum == entry.data.checksum and one.id not in matched]
            if equals:
                matched[min(reversed(equals), key=lambda one: abs(_seconds(one.at) - entry.at)).id] = entry
    return matched


def _seconds(at: str) -> float:
    try:
        return datetime.fromisoformat(at).timestamp()
    except ValueError:
        return 0.0
