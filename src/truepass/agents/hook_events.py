"""A hook's event and its answer in no agent's terms, and the dialect that the agents have in common.

Each agent's `hook` module has `read(payload) -> Event | None` and `write(event, answer) -> dict`.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

_LONGEST_ID = 200


class EventKind(StrEnum):
    START = "start"
    """Also after a resume or a compaction."""
    PROMPT = "prompt"
    BEFORE_TOOL = "before_tool"
    AFTER_TOOL = "after_tool"
    STOP = "stop"


class HookToolUse(NamedTuple):
    id: str = ""
    """As in the transcript; empty where the agent gives none."""
    command: str = ""
    """The line given to the shell tool; empty for another tool."""
    written: tuple[str, ...] = ()
    """The files given to an edit tool, absolute or relative to the event's folder."""
    output: str = ""
    exit_code: int | None = None
    """None where the event does not tell."""
    finished: bool = True
    """False for a command that was interrupted or goes on in the background."""


class HookEvent(NamedTuple):
    moment: EventKind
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


class HookReply(NamedTuple):
    refusal: str = ""
    """Why the agent may not stop, or may not use the tool. The model reads it."""
    context: str = ""
    """For the model to know. A stop cannot carry it: there it would cost another turn."""
    notice: str = ""
    """For the person."""


def value_at(payload: object, *keys: str) -> object:
    """What is under these nested keys, or None."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text_at(payload: object, *keys: str) -> str:
    """The text under these nested keys; empty where there is anything else."""
    return text if isinstance(text := value_at(payload, *keys), str) else ""


def common_event(
    payload: Mapping[str, Any], moments: Mapping[str, EventKind], harness_prompts: tuple[str, ...] = ()
) -> HookEvent | None:
    """None for an event that the gate has no use for. `harness_prompts` are how the prompts of no person start."""
    name = text_at(payload, "hook_event_name")
    if name not in moments:
        return None
    subagent = text_at(payload, "agent_id")[:_LONGEST_ID] or ("unnamed" if name == "SubagentStop" else "")
    text = text_at(payload, "last_assistant_message" if moments[name] is EventKind.STOP else "prompt")
    return HookEvent(
        moments[name],
        name,
        session=text_at(payload, "session_id")[:_LONGEST_ID] or "unnamed",
        cwd=text_at(payload, "cwd"),
        transcript=text_at(payload, "agent_transcript_path" if name == "SubagentStop" else "transcript_path"),
        subagent=subagent,
        text=text,
        from_person=not subagent and not text.lstrip().startswith(harness_prompts),
        repeated=payload.get("stop_hook_active") is True,
    )


def common_reply(event: HookEvent, answer: HookReply) -> dict[str, Any]:
    reply: dict[str, Any] = {"systemMessage": answer.notice} if answer.notice else {}
    specific = {"additionalContext": answer.context} if answer.context and event.moment is not EventKind.STOP else {}
    if answer.refusal and event.moment is EventKind.BEFORE_TOOL:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    elif answer.refusal:
        reply |= {"decision": "block", "reason": answer.refusal}
    return reply | ({"hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else {})
