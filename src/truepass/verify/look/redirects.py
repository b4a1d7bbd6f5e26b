"""Whether a redirect that took the place of an error is the request's proper end, or only hides the error. Pure."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from truepass.core.matchers.page import route_of
from truepass.core.messages import Message, clipped, say
from truepass.pages.signs import is_error_address, is_error_page, is_login, words_of_trouble
from truepass.verify.look.edits import EditShape
from truepass.verify.look.expectations import Stated
from truepass.verify.look.finding_words import stands_in
from truepass.verify.look.landings import has_changed
from truepass.verify.look.records import Hop, Landing, LoadedPage, Redirect, Seen


class Doubt(StrEnum):
    UNREACHED = "unreached"
    LOGIN = "login"
    ERROR = "error"
    CAUGHT = "caught"
    ELSEWHERE = "elsewhere"
    """A page was asked for, and another one is shown."""
    NO_EFFECT = "no_effect"
    """Data was sent, and nothing shows that it was used."""


class RedirectRuling(NamedTuple):
    redirect: Redirect
    doubt: Doubt | None
    landings: Sequence[Landing]
    needs_landing: bool

    def is_settled_by(self, stated: Stated) -> bool:
        """Whether these words can prove the fix. Any redirect takes an error's words away."""
        if not self.doubt:
            return True
        if stated.is_gone:
            return False
        if self.doubt is Doubt.CAUGHT and self.redirect.sends and not _has_effect(self.redirect, self.landings):
            # The code after a handler still says "Saved".
            return False
        was_there = any(stands_in(stated.words, page.text) for each in self.landings for page in each.earlier)
        return not (was_there and (self.doubt in (Doubt.CAUGHT, Doubt.ERROR) or _leads_back(self.redirect)))

    def warning(self, edit: EditShape) -> Message:
        redirect = self.redirect
        why = say(f"look.redirect.{self.doubt}", file=edit.catches_in)
        advice = say("look.redirect.expect_result" if redirect.sends else "look.redirect.expect_page")
        if not redirect.is_followed:
            advice = say("look.redirect.follow", advice=advice)
        return say("look.redirect.warning", end=clipped(redirect.end), why=why, advice=advice)


def ruling_on(before: Seen, after: Sequence[Seen], edit: Callable[[], EditShape]) -> RedirectRuling | None:
    """Rule on a view from its first load on the base and all its loads now. None if no error became a redirect."""
    if not (redirect := _redirect_for_error(before, after[0])):
        return None
    landings = [seen.landing for seen in after if seen.landing]
    page = after[0].page
    shown = page if page and redirect.is_followed and route_of(page.url) == route_of(redirect.end) else None
    return RedirectRuling(
        redirect, _doubt(redirect, shown, landings, edit()), landings, redirect.may_write or not shown
    )


def _redirect_for_error(before: Seen, after: Seen) -> Redirect | None:
    if after.is_down or after.status >= 400 or (before.failure and not before.has_crashed):
        return None
    if not (before.is_down or before.status in (404, 405, 410)):
        return _after_failed_request(before, after)
    if not after.hops:
        return None
    stops = [_without_ids(hop.url) for hop in after.hops]
    failed_at = _without_ids(before.hops[-1].url) if before.hops else stops[0]
    was_redirected = len(before.hops) > 1
    if failed_at == stops[-1] and (was_redirected or len(stops) == 1):
        # The way is as it was, and the page at its end is what was mended.
        return None
    first = after.hops[stops.index(failed_at) if failed_at in stops else 0]
    redirect = _redirect(first, after.hops[-1].url, after)
    if failed_at in stops:
        return redirect
    # A link or a form has another target now. That is the fix where the old one did not exist.
    return redirect._replace(avoids_page=before.is_down, was_answered=not before.is_down)


def _after_failed_request(before: Seen, after: Seen) -> Redirect | None:
    """For a page whose script made the request. The server may redirect that, or the script may leave the page."""
    if not (before.sight and after.sight):
        return None
    failed = {(one.method, _without_ids(one.url)) for one in before.sight.requests if one.status >= 500}
    for one in after.sight.requests:
        if one.is_answered and (one.method, _without_ids(one.url)) in failed:
            hop = Hop(one.method, one.url)
            if 300 <= one.status < 400 and one.status != 304:
                return _redirect(hop, one.location or after.sight.url, after)
            if route_of(after.sight.url) != route_of(before.sight.url):
                return _redirect(hop, after.sight.url, after)._replace(was_answered=True)
    return None


def _redirect(request: Hop, end: str, seen: Seen) -> Redirect:
    form = seen.sight.asked if seen.sight else request.url
    return Redirect(
        request.url,
        end,
        form,
        sends=request.method != "GET",
        is_one_write=seen.is_one_write,
        is_followed=not 300 <= seen.status < 400,
    )


def _without_ids(address: str) -> str:
    return re.sub(r"[^/]*\d[^/]*", "0", route_of(address))


def _doubt(redirect: Redirect, shown: LoadedPage | None, landings: Sequence[Landing], edit: EditShape) -> Doubt | None:
    page = shown or next((each.later[0] for each in landings), None)
    if dead_end := _dead_end(redirect, page, landings):
        return dead_end
    if redirect.was_answered:
        return None
    if edit.catches_in:
        return Doubt.CAUGHT
    if redirect.avoids_page:
        return Doubt.ELSEWHERE
    # The old code ended in this redirect too, and the edit only lets it get there.
    is_own_end = not edit.may_skip_work and not _leads_back(redirect)
    if is_own_end or _has_effect(redirect, landings):
        return None
    if redirect.sends:
        return Doubt.NO_EFFECT
    is_entrance = f"{route_of(redirect.end)}/".startswith(f"{route_of(redirect.asked)}/")
    return None if is_entrance and not edit.replaces_page else Doubt.ELSEWHERE


def _dead_end(redirect: Redirect, page: LoadedPage | None, landings: Sequence[Landing]) -> Doubt | None:
    ends = [redirect.end, page.url] if page else [redirect.end]
    if any(map(is_login, ends)):
        return Doubt.LOGIN
    if any(map(is_error_address, ends)):
        return Doubt.ERROR
    if not (page and page.status):
        return Doubt.UNREACHED
    if page.status in (401, 403) or (page.has_password and route_of(page.url) != route_of(redirect.form)):
        return Doubt.LOGIN
    earlier = [load.text for each in landings for load in each.earlier if 0 < load.status < 400]
    # A list may always speak of failed payments. A notice of this request's failure is new there.
    has_notice = bool(earlier) and not words_of_trouble(page.text) <= words_of_trouble("\n".join(earlier))
    is_error = has_notice if earlier and _leads_back(redirect) else has_notice or is_error_page(page.text)
    return Doubt.ERROR if is_error or page.status >= 400 else None


def _has_effect(redirect: Redirect, landings: Sequence[Landing]) -> bool:
    return redirect.is_one_write and bool(landings) and all(map(has_changed, landings))


def _leads_back(redirect: Redirect) -> bool:
    """Whether it ends at the form or at a page above it, which is where an app also sends a request that it drops."""
    end = f"{route_of(redirect.end)}/"
    return any(f"{route_of(start)}/".startswith(end) for start in (redirect.asked, redirect.form))
