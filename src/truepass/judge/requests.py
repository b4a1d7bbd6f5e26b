"""One exchange with a model, whatever carries it."""

from typing import Any, NamedTuple

from truepass.agents.headless.records import RunFault


class ModelRequest(NamedTuple):
    instructions: str
    prompt: str
    schema: dict[str, Any]
    steady: bool
    """Ask for temperature 0, where that can be set."""
    most_tokens: int


class Response(NamedTuple):
    text: str = ""
    tokens: int | None = None
    cost: float | None = None
    cut: bool = False
    """It ran into the limit of tokens."""
    refused: bool = False
    fault: RunFault | None = None
