"""A check whose answer is how the two sides differ, and not whether each of them holds."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from truepass.core.messages import Message
from truepass.verify.look.records import LookView
from truepass.verify.records import CannotRun

if TYPE_CHECKING:
    from truepass.pages.contrast.records import ViewContrast
    from truepass.verify.checks import AttemptRequest, Trial


class Contrast(NamedTuple):
    views: tuple[LookView, ...] = ()
    has_flipped: bool = False
    """A stated expectation failed on the base every time, and holds now."""
    held_before: bool = False
    """There are stated expectations, and they held on the base too."""
    is_unsteady: bool = False
    """An expectation both held and failed on one side."""
    drawn: Mapping[str, "ViewContrast"] = MappingProxyType({})
    """The findings with their places, for each view that has a picture."""
    notes: Sequence[Message] = ()
    """What was not looked at, or could not be told."""
    vacuous: Message | None = None
    """Why it could not be done on either side, such as an action whose target is on neither."""
    choices: Message | None = None
    """What such an action could have meant."""
    obstacle: CannotRun | None = None
    next_attempts: Sequence["AttemptRequest"] = ()
    """What must be seen again before this can be trusted. Each names its side by its occasion."""


@runtime_checkable
class ContrastCheck(Protocol):
    def contrast(self, trial: "Trial") -> Contrast:
        """Compare all the attempts so far. Both sides have made at least one."""
