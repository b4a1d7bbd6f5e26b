"""A run's steps: as stored, as text for a person, and by turn."""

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
    return [{"step": type(step).__name__, **step._asdict()} for step in steps]


def restored(rows: list[dict[str, Any]]) -> tuple[Step, ...]:
    """Raises KeyError, TypeError and msgspec's ValidationError."""
    kinds = ((_KINDS[row["step"]], row) for row in rows)
    steps = (kind(**{name: row[name] for name in kind._fields if name in row}) for kind, row in kinds)
    return tuple(msgspec.convert(list(step), type(step)) for step in steps)


def calls_in(steps: Sequence[Step], turn: int | None = None) -> list[Call]:
    """The tool calls, subagents' included; of one turn, counted from 1, or of all."""
    found, now = [], 0
    for step in steps:
        now += isinstance(step, Prompt) and not step.agent
        if isinstance(step, Call) and turn in (None, max(now, 1)) and not (isinstance(step, Command) and step.resumed):
            found.append(step)
    return found


def tool_of(call: Call) -> str:
    if isinstance(call, ToolUse):
        return common_name(call.name)
    return "Bash" if isinstance(call, Command) else "Write" if call.whole else "Edit"


def tool_counts(steps: Sequence[Step]) -> dict[str, int]:
    return dict(Counter(map(tool_of, calls_in(steps))))


def as_markdown(steps: Sequence[Step]) -> str:
    return "\n\n".join(_sections(steps)) + "\n"


def _sections(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Prompt | Reply):
            speaker = "Prompt" if isinstance(step, Prompt) else "Agent"
            yield f"## {speaker}{' (subagent)' * bool(step.agent)}\n\n{step.text}"
        elif text := call_text(step):
            yield "\n".join(f"    {line}" for line in text.split("\n"))
