"""The entries that the hook wrote to the ledger during a conversation, which hold snapshots of the files."""

from typing import NamedTuple

from truepass.agents.trace import Command, Prompt
from truepass.evidence.entries import CommandData, Entry, PromptData


class HookEntries(NamedTuple):
    """The hook's entries that were matched with a conversation's facts."""

    prompt: Entry[PromptData] | None
    """The entry of the present turn's prompt, unless the hook missed that event."""
    commands: dict[str, Entry[CommandData]]
    """The entries of commands, by the id that each has among the facts."""


def step_of(entry: Entry[PromptData | CommandData]) -> Prompt | Command:
    """Return an entry as a step of a trace, for what no transcript tells."""
    data = entry.data
    if isinstance(data, PromptData):
        return Prompt(data.text)
    return Command(data.command, data.output, data.exit_code, f"entry {entry.id}", running=not data.finished)
