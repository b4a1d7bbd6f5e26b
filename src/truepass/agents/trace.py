"""What an agent did, in no agent's terms: a trace is a sequence of steps.

Every step has `at`, an ISO 8601 time in UTC or empty, and `agent`, the subagent that took it or empty.
"""

from collections.abc import Mapping
from typing import NamedTuple

UNRECORDED_CALL = "unrecorded"
"""Stands for the name of a tool where a transcript leaves out the calls themselves."""
CUT_OFF = 143
"""The `exit` of a command that the agent or its time limit ended: what a shell gives for one that was terminated."""
PERSON = "person"
"""The `agent` of a command that the person ran in the agent's terminal. Like a subagent's, it ends no message."""
SCRIPT_MARK = "#script"
"""Stands in the id of a command that was read from a script. The hook knows that command under another id."""


class Prompt(NamedTuple):
    """A person's message, which starts a turn. Notifications, summaries and hook feedback are not prompts."""

    text: str
    at: str = ""
    agent: str = ""


class Reply(NamedTuple):
    """Text from the agent. The replies after its last tool call are its final message."""

    text: str
    at: str = ""
    agent: str = ""


class Wake(NamedTuple):
    """Something other than a person made the agent go on: a notification, or a hook that refused its stop."""

    text: str
    blocked: bool = False
    """A hook refused the stop, with `text` as its reason."""
    at: str = ""
    agent: str = ""

    @property
    def is_from_gate(self) -> bool:
        return self.blocked and "truepass:" in self.text


class Command(NamedTuple):
    """A shell command that ran. One that was still running comes again under the same `id` as more is known."""

    line: str
    output: str = ""
    """A long output keeps its start and its end."""
    exit: int | None = None
    """The exit code of the whole line; None where the transcript does not tell."""
    id: str = ""
    running: bool = False
    folder: str = ""
    """Where it ran, relative to the session's folder if inside it."""
    at: str = ""
    agent: str = ""
    resumed: bool = False
    """This step tells more of a command that was started earlier."""
    overtaken: bool = False
    """The latest edit was made while it ran."""
    tool: str = ""
    """The agent's name for the tool, where a transcript has more than one."""


class Edit(NamedTuple):
    """A change to one file: a part of it replaced, or the whole."""

    path: str
    """Relative to the project if inside it."""
    old: str | None = None
    """None if unknown; empty for a new file."""
    new: str | None = None
    """None if unknown; empty for a deleted file."""
    whole: bool = False
    """`old` and `new` are the whole file."""
    preceding: str = ""
    """The file's text before the replaced part, where known."""
    id: str = ""
    at: str = ""
    agent: str = ""
    tool: str = ""


class ToolUse(NamedTuple):
    """Any other tool call, and a command or edit that was refused."""

    name: str
    arguments: Mapping[str, object]
    output: str = ""
    failed: bool = False
    id: str = ""
    at: str = ""
    agent: str = ""
    unread: bool = False
    """It may have run a command or edited a file, and truepass cannot read which.

    A reader sets this for a script that it cannot parse, and for a call whose result was not recorded.
    """


class Continuation(NamedTuple):
    """The agent called a tool after a reply, which was therefore not its final message, even if no result ever came."""

    at: str = ""
    agent: str = ""


class Delegation(NamedTuple):
    """A subagent was started, or has reported back."""

    name: str
    finished: bool = False
    at: str = ""
    agent: str = ""


Step = Prompt | Reply | Wake | Command | Edit | ToolUse | Continuation | Delegation


def composed(text: str) -> str:
    """Return the text in NFC. What is pasted on macOS may have Hangul as separate letters, which no phrase matches."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)
