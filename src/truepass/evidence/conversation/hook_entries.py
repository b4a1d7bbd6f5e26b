"""The hook's entries as parts of a conversation."""

from typing import NamedTuple

from truepass.agents.trace import Command, Prompt
from truepass.evidence.entries import CommandData, Entry, PromptData


class HookEntries(NamedTuple):
    prompt: Entry[PromptData] | None
    """That of the present turn, unless its event was missed."""
    commands: dict[str, Entry[CommandData]]
    """By their id among the facts."""


def step_of(entry: Entry[PromptData | CommandData]) -> Prompt | Command:
    data = entry.data
    if isinstance(data, PromptData):
        return Prompt(data.text)
    return Command(data.command, data.output, data.exit_code, f"entry {entry.id}", running=not data.finished)
