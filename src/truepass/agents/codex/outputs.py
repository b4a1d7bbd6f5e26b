"""What Codex shows its model of a tool's result, and the commands that go on in a session after that."""

import json
import re
from typing import NamedTuple

from truepass.agents.reader import Reader, clip, number_of, table_of, text_of
from truepass.agents.trace import Command


class CallOutput(NamedTuple):
    text: str
    exit_code: int | None = None
    session: str | None = None
    """The session in which the command is still running."""


def unwrap(wrapped: object) -> CallOutput:
    """Take a call's output from its wrapping, which is either JSON or some lines before `Output:`."""
    text = text_of(wrapped) or text_of(table_of(wrapped).get("content"))
    if text.startswith('{"') and "output" in (table := table_of(loads(text))):
        code = number_of(table_of(table.get("metadata")).get("exit_code", table.get("exit_code")))
        return CallOutput(text_of(table["output"]), code, str(table["session_id"]) if table.get("session_id") else None)
    head, found, output = text.partition("\nOutput:")
    if not found:
        return CallOutput(text)
    ended = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)", head)
    session = None if ended else re.search(r"(?m)^Process running with session ID (\w+)", head)
    return CallOutput(output.removeprefix("\n"), int(ended[1]) if ended else None, session[1] if session else None)


def is_refusal(output: str) -> bool:
    """Whether an output without an exit code says that the tool did not do its work."""
    return bool(re.match(r".{0,60}(?:rejected|failed|aborted|blocked by)", output))


def progress(reader: Reader, command: Command, session: str | None) -> Command:
    """Return the command. If it has a session, it is still running, and is remembered under that."""
    if not session:
        return command
    reader.remember("sessions", session, list(command._replace(output=command.output[-4000:], running=False)))
    return command._replace(running=True)


def polled(reader: Reader, session: str, result: CallOutput, at: str) -> list[Command]:
    """Return the command that runs in a session, if it is known, with the result of a poll."""
    if (fields := reader.take("sessions", session)) is None:
        return []
    command = Command(*fields)
    command = command._replace(output=clip(command.output + result.text), exit=result.exit_code, at=at, resumed=True)
    return [progress(reader, command, result.session)]


def loads(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None
