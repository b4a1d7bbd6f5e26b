"""The hook's own record of a conversation, set beside the transcript's: which files each command left behind."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from truepass.hooks.bookmarks import Ran, Reading
from truepass.hooks.visit import Visit
from truepass.ledger import Entry
from truepass.trace import Command, Prompt

_ENTRIES = 300
_PROMPT_LAG = 60


class Sightings(NamedTuple):
    prompt: Entry | None
    """That of the present turn, unless its event was missed."""
    commands: dict[str, Entry]
    """By their id among the facts."""


def sight(visit: Visit, reading: Reading) -> Sightings:
    """Match the ledger's entries to the transcript, and add to the reading those that the transcript lacks so far."""
    entries = visit.recall("prompt", "command", limit=_ENTRIES)[::-1]
    if subagent := visit.event.subagent:
        entries = [entry for entry in entries if entry.data.get("subagent") == subagent]
    # Where the gate is installed twice, each event was recorded twice.
    if any(entry.data.get("scope") == visit.call.scope for entry in entries):
        entries = [entry for entry in entries if entry.data.get("scope") == visit.call.scope]
    commands = _match([entry for entry in entries if entry.kind == "command"], reading.ran)
    prompts = [entry for entry in entries if entry.kind == "prompt"]
    if not prompts and not subagent:
        prompts = visit.recall("prompt", limit=1)
        entries = prompts + entries
    prompt = prompts[-1] if prompts else None
    if prompt and prompt.at < _seconds(reading.prompted_at) - _PROMPT_LAG:
        prompt = None
    told = max((entry.id for entry in commands.values()), default=0)
    if reading.prompts:
        told = max(told, prompt.id if prompt else prompts[-1].id if prompts else 0)
    for entry in entries:
        if entry.id > told and entry.kind == "prompt":
            reading.history.add(Prompt(entry.data.get("text", "")))
        elif entry.id > told:
            data, key = entry.data, f"entry {entry.id}"
            running = not data["finished"]
            reading.history.add(Command(data["command"], data["output"], data["exit_code"], key, running=running))
            commands[key] = entry
    return Sightings(prompt, commands)


def _match(entries: Sequence[Entry], ran: Sequence[Ran]) -> dict[str, Entry]:
    """By the call's id. Where events have none: by the command's text, and among equals by the nearest time."""
    ids = {command.id for command in ran}
    matched = {entry.data["call"]: entry for entry in entries if entry.data["call"] in ids}
    for entry in reversed(entries):
        if not entry.data["call"]:
            equals = [one for one in ran if one.checksum == entry.data["checksum"] and one.id not in matched]
            if equals:
                matched[min(reversed(equals), key=lambda one: abs(_seconds(one.at) - entry.at)).id] = entry
    return matched


def _seconds(at: str) -> float:
    try:
        return datetime.fromisoformat(at).timestamp()
    except ValueError:
        return 0.0
