"""What CI is asked about, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.issues.status import Status
from truepass.verify.records import VerifyResult

PARENT = "^"
"""As `Made.onto`: the commit's first parent."""


class Made(NamedTuple):
    """A commit whose base the host knows: its trial merge, an entry of its merge queue, or a push."""

    commit: str
    onto: str
    has_landed: bool = False
    """It is on the base branch itself, so its own settings and approvals count."""


class Proposal(NamedTuple):
    """A pull request, or any other change that CI runs for."""

    target: str
    """The branch that it is to be merged into, or any revision."""
    title: str = ""
    labels: tuple[str, ...] = ()
    head: str = ""
    """A commit that the checkout must contain."""
    target_commit: str = ""
    """Where `target` once stood, for when the branch cannot be had."""
    made: Made | None = None
    """It settles the base if it is what is checked out."""


@dataclass(frozen=True, kw_only=True)
class CiResult:
    verified: VerifyResult
    status: Status
    is_fix: bool
    """Whether a control was required."""
    why: Message | None
    """Why it was, or was not. None where it never came to that."""
    lang: str
    """The one in the base branch's settings."""
