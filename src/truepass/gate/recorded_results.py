"""The results that the hook recorded, given to the commands of a transcript that has none."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from truepass.agents.trace import CUT_OFF, Command, Step
from truepass.evidence.entries import CommandData, Entry
from truepass.gate.context import HookContext
from truepass.gate.stopwatch import checksum, unended

_ENTRIES = 300


def with_results(context: HookContext, steps: Iterable[Step], known: Collection[str]) -> list[Step]:
    """Return the steps, with each command as the hook saw it end. `known` has the ids of the commands read before.

    Such a transcript has neither ids nor times, so equal lines are paired in order, from the end: the hook misses the
    start of a conversation that is older than the installation. A command that it missed stays without a result.
    """
    unclaimed = _endings_by_line(context, known)
    paired = list(steps)
    for place in reversed(range(len(paired))):
        step = paired[place]
        if isinstance(step, Command) and (equals := unclaimed[checksum(step.line)]):
            ended = equals.pop()
            paired[place] = ended._replace(line=step.line, id=ended.id or step.id, folder=step.folder, agent=step.agent)
    return paired


def _endings_by_line(context: HookContext, known: Collection[str]) -> dict[int, list[Command]]:
    """Return how the runs of each line ended, by the line's checksum and the oldest first."""
    endings = []
    for entry in reversed(_entries_since(context, known)):
        ran = entry.data
        endings.append((entry.at, ran.checksum, Command("", ran.output, ran.exit_code, ran.call, not ran.finished)))
    # An agent that runs another's hooks may report only its successes. A command that it only began is none of those.
    endings += [(at, line, Command("", "", CUT_OFF)) for at, line in unended(str(context.root), context.event.session)]
    by_line: dict[int, list[Command]] = defaultdict(list)
    for _at, line, ended in sorted(endings, key=lambda ending: ending[0]):
        by_line[line].append(ended)
    return by_line


def _entries_since(context: HookContext, known: Collection[str]) -> list[Entry[CommandData]]:
    """Return this installation's entries after the last one that has its command already, the newest first."""
    entries = []
    for entry in context.recall(CommandData, limit=_ENTRIES):
        if entry.data.call in known:
            break
        if entry.scope == context.call.scope:
            entries.append(entry)
    return entries
