"""The results that the hook recorded, given to the commands of a transcript that has none."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from truepass.agents.trace import Command, Step
from truepass.evidence.entries import CommandData, Entry
from truepass.gate.context import HookContext
from truepass.gate.stopwatch import checksum

_ENTRIES = 300


def with_results(context: HookContext, steps: Iterable[Step], known: Collection[str]) -> list[Step]:
    """Return the steps, with each command as the hook saw it end. `known` has the ids of the commands read before.

    Such a transcript has neither ids nor times, so equal lines are paired in order, from the end: the hook misses the
    start of a conversation that is older than the installation. A command that it missed stays without a result.
    """
    unclaimed: dict[int, list[Entry[CommandData]]] = defaultdict(list)
    for entry in reversed(_entries_since(context, known)):
        unclaimed[entry.data.checksum].append(entry)
    paired = list(steps)
    for place in reversed(range(len(paired))):
        step = paired[place]
        if isinstance(step, Command) and (equals := unclaimed[checksum(step.line)]):
            ran = equals.pop().data
            command = Command(step.line, ran.output, ran.exit_code, ran.call or step.id, running=not ran.finished)
            paired[place] = command._replace(folder=step.folder, agent=step.agent)
    return paired


def _entries_since(context: HookContext, known: Collection[str]) -> list[Entry[CommandData]]:
    """Return this installation's entries after the last one that has its command already, the newest first."""
    entries = []
    for entry in context.recall(CommandData, limit=_ENTRIES):
        if entry.data.call in known:
            break
        if entry.scope == context.call.scope:
            entries.append(entry)
    return entries
