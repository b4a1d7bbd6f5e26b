"""A run's steps: converting them to and from JSON, picking out the tool calls, and writing them for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import msgspec

from truepass.agents.toolnames import common_name
from truepass.agents.trace import Command, Edit, Prompt, Reply, Step, ToolUse
from truepass.judge.evidence import call_text

Call = Command | Edit | ToolUse

_KINDS = {kind.__name__: kind for kind in get_args(Step)}


def stored(steps: Sequence[Step]) -> list[dict[str, Any]]:
    """Return the steps as the rows of `trace.json`."""
    return [{"step": type(step).__name__, **step._asdict()} for step in steps]


def restored(rows: list[dict[str, Any]]) -> tuple[Step, ...]:
    """Return the steps that the rows of `trace.json` hold. Raises KeyError, TypeError and msgspec's ValidationError."""
    kinds = ((_KINDS[row["step"]], row) for row in rows)
    steps = (kind(**{name: row[name] for name in kind._fields if name in row}) for kind, row in kinds)
    return tuple(msgspec.convert(list(step), type(step)) for step in steps)


def calls_in(steps: Sequence[Step], turn: int | None = None) -> list[Call]:
    """Return the tool calls of one turn, counted from 1, or of all turns. Those of subagents are included."""
    calls = []
    prompts = 0
    for step in steps:
        if isinstance(step, Prompt) and not step.agent:
            prompts += 1
        is_resumed = isinstance(step, Command) and step.resumed
        if isinstance(step, Call) and not is_resumed and turn in (None, max(prompts, 1)):
            calls.append(step)
    return calls


def tool_of(call: Call) -> str:
    """Return the name of the call's tool, in the form that all agents share."""
    if isinstance(call, ToolUse):
        return common_name(call.name)
    if isinstance(call, Command):
        return "Bash"
    return "Write" if call.whole else "Edit"


def has_failed(call: Call) -> bool:
    if isinstance(call, Command):
        return bool(call.exit)
    return isinstance(call, ToolUse) and call.failed


def tool_counts(steps: Sequence[Step]) -> dict[str, int]:
    return dict(Counter(map(tool_of, calls_in(steps))))


def as_markdown(steps: Sequence[Step]) -> str:
    return "\n\n".join(_sections(steps)) + "\n"


def _sections(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Prompt | Reply):
            speaker = "Prompt" if isinstance(step, Prompt) else "Agent"
            if step.agent:
                speaker += " (subagent)"
            yield f"## {speaker}\n\n{step.text}"
        elif text := call_text(step):
            yield "\n".join(f"    {line}" for line in text.split("\n"))
