"""Going through a login form, and telling whether it let us in."""

import time
from collections.abc import Sequence
from contextlib import closing
from difflib import SequenceMatcher
from typing import NamedTuple

from playwright.sync_api import Browser

from truepass.core.matchers.page import Act, route_of
from truepass.core.messages import clipped, say
from truepass.pages.browser.acts import carry_out
from truepass.pages.browser.chromium import in_browser
from truepass.pages.browser.controls import PageControl, controls_of
from truepass.pages.browser.sources import PageSource
from truepass.pages.browser.tab import Tab
from truepass.pages.geometry import DEFAULT_VIEWPORT
from truepass.pages.records import PageFailure
from truepass.pages.signs import is_login
from truepass.pages.visits import Blocked, Storage

_FORM_AROUND = "xpath=ancestor::form | self::*[not(ancestor::form)]/ancestor::*[.//button and count(.//input) > 1][1]"
"""A page's script may send the fields without any `<form>`."""
_LOOKS = 15
"""How often a form that has come to rest is looked at before it counts as having refused us.

Looks are counted, and not seconds, so that a busy machine gets longer. With a new cookie, it gets longer still.
"""


class _VisitorState(NamedTuple):
    route: str
    text: str
    stored: Storage
    fields: set[tuple[str, ...]]
    """The type and the name of each visible one."""


def log_in(source: PageSource, acts: Sequence[Act], *, timeout: float, blocked: Blocked | None) -> Storage:
    """Return what the browser has stored afterwards. Raises as `visits.visit` does."""

    def work(browser: Browser) -> Storage:
        with closing(Tab(browser, DEFAULT_VIEWPORT, timeout=timeout)) as tab:
            if blocked:
                tab.block(*blocked)
            tab.visit(source)
            form = _state_of(tab)
            carry_out(tab, acts)
            _wait_until_let_in(tab, form)
            return tab.storage(whole=True)

    return in_browser(work, limit=timeout * (4 + len(acts)))


def read_form(source: PageSource, *, timeout: float, blocked: Blocked | None) -> list[PageControl]:
    """Return the visible fields and buttons around the page's first password. Raises as `visits.visit` does."""

    def work(browser: Browser) -> list[PageControl]:
        with closing(Tab(browser, DEFAULT_VIEWPORT, timeout=timeout)) as tab:
            if blocked:
                tab.block(*blocked)
            tab.visit(source)
            tab.rest(fully=True)
            with tab.guarded(), tab.within(timeout):
                password = tab.page.locator("input[type=password]").filter(visible=True).first
                form = password.locator(_FORM_AROUND).last
                return controls_of(form.locator("input, button").filter(visible=True))

    return in_browser(work, limit=timeout * 4)


def _wait_until_let_in(tab: Tab, form: _VisitorState) -> None:
    deadline, looks_at_rest = time.monotonic() + tab.timeout, 0
    while True:
        looks_at_rest = looks_at_rest + 1 if tab.rest() else 0
        now = _state_of(tab)
        if (tab.status < 400 or _has_only_landing_failed(tab, form, now)) and _is_let_in(form, now):
            return
        if time.monotonic() > deadline or looks_at_rest > (_LOOKS if now.stored == form.stored else _LOOKS * 4):
            break
        with tab.guarded():
            tab.page.wait_for_timeout(100)
    before, after = form.text.split(), now.text.split()
    spans = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    said = " ".join(word for kind, _, _, start, end in spans if kind != "equal" for word in after[start:end])
    raise PageFailure(say("app.login.refused", status=tab.status, words=clipped(said, 200) or "-"))


def _has_only_landing_failed(tab: Tab, form: _VisitorState, now: _VisitorState) -> bool:
    """Whether the form was answered and led on to another page. That page's error may be the very fault to be fixed."""
    is_led_on = bool(tab.hops) and tab.hops[-1].method == "GET" and now.route != form.route
    return is_led_on and (tab.status >= 500 or tab.status == 404) and not is_login(now.route)


def _state_of(tab: Tab) -> _VisitorState:
    with tab.guarded(), tab.within(tab.timeout):
        fields = (
            tab.page.locator("input").filter(visible=True).evaluate_all("all => all.map(one => [one.type, one.name])")
        )
    return _VisitorState(route_of(tab.page.url), tab.shown_text(), tab.storage(whole=True), set(map(tuple, fields)))


def _is_let_in(form: _VisitorState, now: _VisitorState) -> bool:
    """A refusal may set a cookie too, for its message. It stores no token, and shows the form again."""
    if now.stored["origins"] != form.stored["origins"]:
        return True
    asks_for_password = any(kind == "password" for kind, _name in now.fields)
    if now.stored != form.stored:
        return now.route != form.route or not asks_for_password
    # The server may have raised a session that the form's page began.
    return bool(now.stored["cookies"]) and not asks_for_password and not (form.fields and form.fields <= now.fields)
