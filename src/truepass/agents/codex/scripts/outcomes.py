"""What a script surely did: that on which all ways through it agree, if they print what was printed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from truepass.agents.codex.scripts.syntax import parsed
from truepass.agents.codex.scripts.values import Call, Mismatch, NotUnderstood, Value, resolved
from truepass.agents.codex.scripts.walk import follow
from truepass.agents.codex.scripts.ways import PATCH_TOOL, POLL_TOOL, Way

_MOST_NODES = 30_000
"""For all ways through one script together. A usual script has 20."""
_SHORTENED = re.compile(r"Warning: truncated output \(original token count: \d+\)\n(?:Total output lines: \d+\n\n)?")
# The mark of a cut, with what it may have left of an escape in JSON.
_CUT = re.compile(r'(?<!\\)\\*+(?:(?<=\\)u[0-9a-f]{0,3})?(…\d+ (?:tokens|chars) truncated…)[\\"]*')
_CAUGHT = r"catch\b|allSettled"
_TOOL_ERROR = (
    r"(?:exec_command|write_stdin|apply_patch)[\w ]{0,20} failed|[Rr]ejected[ (\"]|Exit code: [1-9]|aborted by"
)
# How long Codex waits for a process before it answers with a session, in milliseconds.
_USUAL_WAIT, _SHORTEST_WAIT, _SHORTEST_POLL, _LONGEST_WAIT = 10_000, 250, 5_000, 30_000


class Action(NamedTuple):
    """A patch, a command with the script's own polls of it, or the polls of an earlier command."""

    tool: str
    text: str | None
    """The patch, the command line or the polled session. None where the script computes it from what is unknown."""
    folder: str = ""
    output: str | None = None
    """None if the script did not print it, or if it cannot be told from what else was printed."""
    exit: int | None = None
    session: int | None = None
    running: bool | None = None
    wait: float = 0.0
    """The seconds after which the latest call would have returned with the process still running."""
    races_patch: bool = False
    confirmed: bool = False
    """The script printed something after it."""


class Outcome(NamedTuple):
    actions: list[Action]
    has_more: bool
    """Further actions may have followed."""


def outcome_of(source: str, items: Sequence[str], *, is_whole: bool) -> Outcome:
    """Return what a script did that printed these items. `is_whole` says that it reached its end without an error."""
    try:
        if re.search(_CAUGHT, source) and any(re.search(_TOOL_ERROR, item) for item in items):
            raise NotUnderstood
        ways = _fitting_ways(parsed(source), items, is_whole=is_whole)
    except (NotUnderstood, RecursionError, ValueError):
        ways = []
    if not ways:
        return Outcome([], has_more=True)
    lists = [_actions(way) for way in ways]
    agreed = []
    for versions in zip(*lists, strict=False):
        if len({(action.tool, action.text, action.folder) for action in versions}) > 1:
            break
        agreed.append(_agreed(versions))
    has_more = any(len(actions) > len(agreed) for actions in lists) or any(way.calls[way.awaited :] for way in ways)
    return Outcome(agreed, has_more)


def _fitting_ways(root: Node, items: Sequence[str], *, is_whole: bool) -> list[Way]:
    """Return the ways that print the items. If there is none, the output is not understood, and any way may be it."""
    budget = iter(range(_MOST_NODES))
    if is_whole and len(items) == 1 and (header := _SHORTENED.match(items[0])):
        # The header is Codex's for all that the script printed, or a command's own for its output.
        merged = items[0][header.end() :]
        if "\\n" in merged and '{"' in merged:
            merged = _CUT.sub(r"\1", merged)
        ways = list(_ways(root, [merged], budget, is_whole=True, is_merged=True))
        most = max((way.known_letters for way in ways), default=0)
        ways = [way for way in ways if way.known_letters == most]
    elif any(_SHORTENED.match(item) for item in items) and not is_whole:
        ways = []
    else:
        ways = list(_ways(root, items, budget, is_whole=is_whole))
    return ways or list(_ways(root, None, budget, is_whole=is_whole))


def _ways(
    root: Node, items: Sequence[str] | None, budget: Iterator[int], *, is_whole: bool, is_merged: bool = False
) -> Iterator[Way]:
    """Try every sequence of choices, in the order of counting in binary."""
    choices: list[bool] = []
    while True:
        way = Way(choices, items, is_whole=is_whole, is_merged=is_merged)
        try:
            follow(root, way, budget)
        except Mismatch:
            pass
        else:
            yield way
        while choices and choices[-1]:
            choices.pop()
        if not choices:
            return
        choices[-1] = True


def _actions(way: Way) -> list[Action]:
    processes: dict[Call, list[Call]] = {}
    for call in way.calls[: way.awaited]:
        processes.setdefault(call.first, []).append(call)
    confirmed = way.calls[: way.confirmed]
    return [_action(calls)._replace(confirmed=first in confirmed) for first, calls in processes.items()]


def _action(calls: Sequence[Call]) -> Action:
    first, last = calls[0], calls[-1]
    if first.tool == PATCH_TOOL:
        return Action(first.tool, first.argument if type(first.argument) is str else None)
    if first.tool == POLL_TOOL:
        text = _given(first, "session_id")
    else:
        text = _given(first, "cmd" if first.tool == "exec_command" else "command")
    folder = _given(first, "workdir") or ""
    outputs = [output for call in calls if type(output := call.value_of("output")) is str]
    sessions = [session for call in calls if type(session := call.value_of("session_id")) is int]
    code = last.value_of("exit_code")
    return Action(
        first.tool,
        str(text) if type(text) in (str, int) and type(folder) is str else None,
        folder if type(folder) is str else "",
        "".join(outputs) if outputs else None,
        code if type(code) is int else None,
        sessions[0] if sessions else None,
        last.running,
        _wait(last) / 1000,
        first.races_patch,
    )


def _given(call: Call, name: str) -> Value:
    return resolved(call.argument.get(name)) if type(call.argument) is dict else None


def _wait(call: Call) -> int:
    asked = _given(call, "yield_time_ms")
    if type(asked) is not int:
        asked = _USUAL_WAIT if asked is None and call.tool != POLL_TOOL else 0
    is_empty_poll = call.tool == POLL_TOOL and not _given(call, "chars")
    return max(min(asked, _LONGEST_WAIT), _SHORTEST_POLL if is_empty_poll else _SHORTEST_WAIT)


def _agreed(versions: Sequence[Action]) -> Action:
    """Return the action with only those results that are the same on every way."""
    action = versions[0]
    for other in versions[1:]:
        action = action._replace(
            output=action.output if action.output == other.output else None,
            exit=action.exit if action.exit == other.exit else None,
            session=action.session if action.session == other.session else None,
            running=action.running if action.running == other.running else None,
            wait=min(action.wait, other.wait),
            races_patch=action.races_patch or other.races_patch,
            confirmed=action.confirmed and other.confirmed,
        )
    return action
