"""What one side showed in a look, and what the contrast of the two found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from truepass.core.messages import Message

if TYPE_CHECKING:
    from truepass.pages.contrast.api import Sight

SERVER_ERROR, CRASH = "server_error", "crash"
"""The kinds of fault that leave nothing else to be seen."""
ERRORS = (SERVER_ERROR, CRASH, "console_error")


class Printed(NamedTuple):
    """How a command ended."""

    lines: tuple[str, ...]
    exit_code: int
    status: int
    """That of the last answer that curl got, or 0."""
    crash: str
    """The line that tells of a crash, if one does."""
    lacks_a_name: bool
    is_excuse: bool = False
    """It ended well, but only to say that something went wrong, or to lead to a login."""


class Hop(NamedTuple):
    """One of the requests on the way to a page. An address of the side's own app is a path."""

    method: str
    url: str
    cookies: tuple[str, ...] = ()
    """The `Set-Cookie` headers of the answers that curl got, on its first request."""


class Redirect(NamedTuple):
    """A request that failed on the base, and now leads to another address."""

    asked: str
    end: str
    form: str
    """The page on which the request was made."""
    sends: bool
    """It is no GET."""
    is_one_write: bool
    is_followed: bool
    avoids_page: bool = False
    """The address that failed on the base is no longer asked for."""
    was_answered: bool = False
    """The request itself succeeded, so only the page at the end is in question."""

    @property
    def may_write(self) -> bool:
        """A link that is clicked may delete a row, as a form does."""
        return self.sends or self.is_one_write


class LoadedPage(NamedTuple):
    url: str
    status: int
    """0 if no answer came, or if it is on another site."""
    text: str = ""
    has_password: bool = False


class Landing(NamedTuple):
    """The end of a redirect, loaded twice after the request, and twice before one that may change data."""

    earlier: tuple[LoadedPage, ...]
    later: tuple[LoadedPage, ...]


class Miss(NamedTuple):
    """An action that found no target."""

    choices: Message
    is_first: bool


class Seen(NamedTuple):
    """One load of one view on one side."""

    texts: tuple[str, ...] = ()
    """The ways to read it, in any of which `--expect` and `--gone` find their words."""
    errors: tuple[str, ...] = ()
    """What the console or the log complained of, which only `--gone` reads."""
    after_action: tuple[str, str] = ("", "")
    """What a page showed right after the last action, and then at rest. A notice may be only in the first."""
    sight: "Sight | None" = None
    printed: Printed | None = None
    failure: Message | None = None
    """Why it could not be seen as asked, as when there is nothing to click. The rest is then what was there instead."""
    miss: Miss | None = None
    has_crashed: bool = False
    """The failure is that the app ended."""
    is_down: bool = False
    """There is an error in the place of the page or the output."""
    status: int = 0
    login_page: str = ""
    """The login to which it led, if it did."""
    offers_login: bool = False
    """It is a login that was not asked for, or links to one, and so may be what only a visitor gets."""
    has_written: bool = False
    """The actions may have changed data."""
    hops: tuple[Hop, ...] = ()
    """The last request for a page, and each address to which that was redirected."""
    page: LoadedPage | None = None
    """What was shown at the last of those."""
    is_one_write: bool = False
    """Only one request can have changed data, so any effect is its own."""
    landing: Landing | None = None
    is_recheck: bool = False
    """It was acted on at this size, only to tell whether a fault of layout comes from resizing."""

    @property
    def is_turned_away(self) -> bool:
        return bool(self.login_page) or self.status in (401, 403)


class LookFinding(NamedTuple):
    kind: str
    element: Message
    detail: Message
    selector: str = ""


@dataclass(frozen=True, kw_only=True)
class LookView:
    """One page at one viewport, one command or one captured picture, before and after."""

    name: str
    changes: tuple[LookFinding, ...] = ()
    broke: tuple[LookFinding, ...] = ()
    mended: tuple[LookFinding, ...] = ()
    still_broken: tuple[LookFinding, ...] = ()

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.broke or self.mended)

    @property
    def unmended(self) -> tuple[LookFinding, ...]:
        """The faults that are still there on the very elements that changed. One that is new has not changed."""
        changed = {change.selector for change in self.changes if change.kind != "extra"}
        return tuple(fault for fault in self.still_broken if fault.selector and fault.selector in changed)
