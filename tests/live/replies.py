"""What a scripted model can answer, besides plain text, which ends the turn.

`Shell`, `Write`, `Load` and `Delegate` become the tool calls of whichever agent is asking, so one script serves all.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Write:
    """Create a file with the agent's own edit tool."""

    path: object
    content: str


@dataclass(frozen=True)
class Delegate:
    """Start a subagent. `prompt` should be the key of one of the model's `subagents`."""

    prompt: str


@dataclass(frozen=True)
class Load:
    """Load a skill of the working folder, as the agent's own instructions say to."""

    skill: str


@dataclass(frozen=True)
class Call:
    """A tool call in one agent's own terms. Text as `arguments` is Codex's free-form input."""

    tool: str
    arguments: object
    namespace: str | None = None


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "the script fails here"
    retry_after: int | None = None
