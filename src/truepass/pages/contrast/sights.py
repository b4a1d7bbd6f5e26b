"""One load of one page at one viewport."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from truepass.core.messages import Message
from truepass.pages.browser.tab import ConsoleLine, RequestOutcome
from truepass.pages.contrast.elements import ElementTree
from truepass.pages.geometry import Viewport
from truepass.pages.screen import Screen
from truepass.pages.visits import Storage


@dataclass(frozen=True, eq=False)
class Sight:
    """The side's own addresses are plain paths in all of it."""

    tree: ElementTree
    """Loads that look and read the same share one."""
    status: int = 200
    url: str = ""
    """Where the page ended up."""
    asked: str = ""
    """The address that was loaded."""
    hops: Sequence[RequestOutcome] = ()
    """The last request for the page itself, and those to which it was redirected."""
    writes: int = 0
    """How many of the actions' requests may have changed data."""
    storage: Storage | None = field(default=None, repr=False)
    """The cookies after the actions."""
    title: str = ""
    text: str = ""
    """These three are as in `visits.PageVisit`."""
    first_text: str = ""
    last_text: str = ""
    has_acted: bool = False
    overlay: str | None = None
    """The words of the error that a development server shows over the page."""
    requests: Sequence[RequestOutcome] = field(default=(), repr=False)
    """Those to the app itself."""
    unreached: Sequence[RequestOutcome] = ()
    """The requests to other machines that failed."""
    console: Sequence[ConsoleLine] = ()
    doubts: Sequence[Message] = ()
    """Why what was captured may not be all that the page has to show."""

    @property
    def screen(self) -> Screen:
        return self.tree.screen

    @property
    def has_password(self) -> bool:
        return any(one.node.attributes.get("type") == "password" for one in self.tree.elements)

    @property
    def viewport(self) -> Viewport:
        return self.screen.viewport
