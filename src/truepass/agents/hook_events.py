"""A hook's event and its reply in no agent's terms, and the dialect that the agents have in common.

Each agent's `hook` module has `read(payload) -> HookEvent | None` and `write(event, reply) -> list[dict]`.
"""

import json
import os
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

_LONGEST_ID = 200
_LONGEST_LAST_ROW = 2**18


class EventKind(StrEnum):
    START = "start"
    """A conversation begins, is resumed, or goes on after a compaction."""
    PROMPT = "prompt"
    BEFORE_TOOL = "before_tool"
    AFTER_TOOL = "after_tool"
    REPLY = "reply"
    """The agent has said something, which its stop will not repeat."""
    STOP = "stop"


class HookToolUse(NamedTuple):
    """The tool call that an event is about."""

    id: str = ""
    """The call's id in the transcript; empty where the agent gives none."""
    command: str = ""
    """The line given to the shell tool; empty for another tool."""
    written: tuple[str, ...] = ()
    """The files given to an edit tool, absolute or relative to the event's folder."""
    output: str = ""
    exit_code: int | None = None
    """None where the event does not tell."""
    finished: bool = True
    """False for a command that was interrupted or goes on in the background."""


class Past(NamedTuple):
    """What the hook has seen of a turn, by which a transcript that is behind can be told."""

    since: float
    """A file that was written after the hook's last event has a later time than this."""
    refusals: int


class HookEvent(NamedTuple):
    """One call of the hook by an agent."""

    kind: EventKind
    name: str
    """The agent's own name for the event."""
    session: str
    cwd: str
    transcript: str
    """The conversation's file; a subagent's own at its stop. Empty where there is none."""
    subagent: str = ""
    text: str = ""
    """The prompt, or the final message."""
    from_person: bool = True
    """False for a prompt that the agent's harness wrote."""
    whole_turn: bool = False
    """`text` holds all that the agent said in this turn, and only ends with the final message."""
    repeated: bool = False
    """A stop that follows a blocked one."""
    tool: HookToolUse | None = None
    compaction_sign: bytes = b""
    """What the transcript gains at a compaction, for an agent that does not start anew then."""
    is_written: Callable[[Past], bool] | None = None
    """For a stop without the final message: whether the transcript has it by now."""
    lacks_results: bool = False
    """The transcript does not tell how its commands ended, so the hook's own entries must."""
    can_block: bool = True
    """False for a stop after which the agent ends, whatever the reply."""


class HookReply(NamedTuple):
    """What the gate says to an event. With every field empty, the agent just goes on."""

    refusal: str = ""
    """Why the agent may not stop, or may not use the tool. The model reads it."""
    context: str = ""
    """Text for the model. A stop cannot carry any, because there it would cost another turn."""
    notice: str = ""
    """Text for the person."""


def value_at(payload: object, *keys: str) -> object:
    """Return what is under these nested keys, or None."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text_at(payload: object, *keys: str) -> str:
    """Return the text under these nested keys, or an empty one if anything else is there."""
    return text if isinstance(text := value_at(payload, *keys), str) else ""


def last_row(path: str) -> dict[str, Any]:
    """Return the last row of a file of JSON lines, or an empty one if it has none that is whole."""
    try:
        if not os.path.isfile(path):
            return {}
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - _LONGEST_LAST_ROW, 0))
            row = json.loads(file.read().rstrip().rpartition(b"\n")[2])
    except (OSError, ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def common_event(
    payload: Mapping[str, Any], events: Mapping[str, EventKind], harness_prompts: tuple[str, ...] = ()
) -> HookEvent | None:
    """Read the fields that the agents have in common. Return None for an event that is not among `events`.

    A prompt that starts with one of `harness_prompts` was written by the agent's harness, not by a person.
    """
    name = text_at(payload, "hook_event_name")
    if name not in events:
        return None
    subagent = text_at(payload, "agent_id")[:_LONGEST_ID] or ("unnamed" if name == "SubagentStop" else "")
    text = text_at(payload, "last_assistant_message" if events[name] is EventKind.STOP else "prompt")
    return HookEvent(
        events[name],
        name,
        session=text_at(payload, "session_id")[:_LONGEST_ID] or "unnamed",
        cwd=text_at(payload, "cwd"),
        transcript=text_at(payload, "agent_transcript_path" if name == "SubagentStop" else "transcript_path"),
        subagent=subagent,
        text=text,
        from_person=not subagent and not text.lstrip().startswith(harness_prompts),
        repeated=payload.get("stop_hook_active") is True,
    )


def common_reply(event: HookEvent, reply: HookReply) -> dict[str, Any]:
    """Return the reply as the JSON object that the agents have in common. It is empty if there is nothing to say."""
    output: dict[str, Any] = {}
    specific = {}
    if reply.notice:
        output["systemMessage"] = reply.notice
    if reply.context and event.kind is not EventKind.STOP:
        specific["additionalContext"] = reply.context
    if reply.refusal and event.kind is EventKind.BEFORE_TOOL:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.refusal:
        output |= {"decision": "block", "reason": reply.refusal}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    return output
