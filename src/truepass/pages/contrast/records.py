"""What a contrast of two sides finds. Nothing here needs the `pages` extra."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.pages.geometry import Box


class PageFaultKind(StrEnum):
    OVERFLOW = "overflow"
    CLIPPED = "clipped"
    OVERLAP = "overlap"
    INVISIBLE = "invisible"
    CONSOLE_ERROR = "console_error"
    FAILED_REQUEST = "failed_request"
    SERVER_ERROR = "server_error"
    CRASH = "crash"


LAYOUT_FAULTS = (PageFaultKind.OVERFLOW, PageFaultKind.CLIPPED, PageFaultKind.OVERLAP, PageFaultKind.INVISIBLE)

MayHaveDrawn = Callable[[str], bool]
"""Given the words of a part that the base did not show: whether the change may answer for that part's layout."""

STYLE = "style"
"""The kind of a change of style that is not one of colour, size, place or type, such as a shadow."""
PROPERTY = "property"
"""The kind of a change that pixels need not show: the title, the address, the status, a link's target."""


class PageFinding(NamedTuple):
    kind: str
    """For a change a `DifferenceKind`, `STYLE` or `PROPERTY`; for a fault a `PageFaultKind`."""
    element: Message
    detail: Message
    selector: str = ""
    before: tuple[Box, ...] = ()
    """Where to look in the first load of the base."""
    after: tuple[Box, ...] = ()
    """Where to look in the first load of the current files."""


@dataclass(frozen=True)
class ViewContrast:
    """One page at one viewport, before and after."""

    changes: tuple[PageFinding, ...] = ()
    broke: tuple[PageFinding, ...] = ()
    mended: tuple[PageFinding, ...] = ()
    still_broken: tuple[PageFinding, ...] = ()
    may_be_data: bool = False
    """Something found could come from data that differs between two set-ups, such as words, rows or pictures."""
    unverified: tuple[Message, ...] = ()
    hidden: tuple[Message, ...] = ()
    """A warning of each fault of the base that no longer shows, and was not mended."""
    is_firm: bool = False
    """Only style sheets differ, and nothing broke. Further loads could not show that to be noise."""

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.broke or self.mended)

    @property
    def findings(self) -> tuple[PageFinding, ...]:
        """All of them, in the order in which the picture numbers them."""
        return (*self.broke, *self.mended, *self.changes, *self.still_broken)
