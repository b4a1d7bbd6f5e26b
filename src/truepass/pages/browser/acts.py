"""Acting on a page as a person would: by the words that label a field or a button."""

import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Error, Locator
from playwright.sync_api import TimeoutError as Timeout

from truepass.core.messages import Message, say
from truepass.pages.browser.chromium import first_line
from truepass.pages.browser.tab import Tab
from truepass.pages.records import PageFailure

_LOOK_LIMIT = 5.0
_ACT_LIMIT = 10.0
"""Seconds that an element has to appear, and to take an action."""
_CLICKABLE: tuple[Any, ...] = ("button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option")


def fill(tab: Tab, label: str, value: str) -> None:
    """Type into a field, choose from a list, or tick a box with `true` or `false`."""
    page, name = tab.page, label_pattern(label)
    fields = page.locator("input, textarea, select, [contenteditable], [role=textbox], [role=combobox]")
    named = [page.get_by_label(name), page.get_by_placeholder(name)]
    named += [page.get_by_role(role, name=name) for role in ("textbox", "combobox")]
    # A caption that is not tied to its field in the markup still reads as the label of the next one.
    captioned = page.get_by_text(name).locator(
        "xpath=(descendant::*|following::*)[self::input[not(@type='hidden')] or self::textarea or self::select][1]"
    )
    ways = [*(way.and_(fields) for way in named), captioned]
    field = _find(tab, ways, label, if_absent=say("pages.failed.no_field", label=label))
    with _acting(tab, label) as timeout_ms:
        kind = field.evaluate("field => field.type", timeout=timeout_ms)
        if kind in ("checkbox", "radio"):
            field.set_checked(value.strip().lower() not in ("false", "no", "off", "0", ""), timeout=timeout_ms)
        elif kind in ("select-one", "select-multiple"):
            options = field.evaluate("list => [...list.options].map(option => option.label)", timeout=timeout_ms)
            spelled = next((one for one in options if unicodedata.normalize("NFC", one) == value), value)
            field.select_option(spelled, timeout=timeout_ms)
        else:
            field.fill(value, timeout=timeout_ms)


def click(tab: Tab, label: str) -> None:
    """Click the one visible button, link or other element with this label. Raises PageFailure if there is none."""
    page, name = tab.page, label_pattern(label)
    ways = [page.get_by_role(role, name=name) for role in _CLICKABLE]
    ways += [page.get_by_label(name), page.get_by_text(name), page.get_by_title(name)]
    target = _find(tab, ways, label, if_absent=say("pages.failed.no_target", label=label))
    with _acting(tab, label) as timeout_ms:
        target.click(timeout=timeout_ms)


def label_pattern(label: str) -> re.Pattern[str]:
    """Match the whole label in any case, composed or not, with or without a colon or a required field's star."""
    forms = dict.fromkeys(unicodedata.normalize(form, label) for form in ("NFC", "NFD"))
    words = (r"\s+".join(re.sub(r"[^\w\s]", _escaped, word) for word in form.split()) for form in forms)
    return re.compile(rf"^[\s*]*(?:{'|'.join(words)})[\s:*]*$", re.IGNORECASE)


def _escaped(found: re.Match[str]) -> str:
    # The pattern travels inside a Playwright selector, where quotes, slashes and `>>` have a meaning.
    return f"\\x{ord(found[0]):02x}" if found[0].isascii() else found[0]


def _find(tab: Tab, ways: list[Locator], label: str, *, if_absent: Message) -> Locator:
    """Wait for the visible element that the first successful of these ways finds. Two of them are a PageFailure."""
    deadline = time.monotonic() + min(_LOOK_LIMIT, tab.timeout)
    with tab.guarded():
        while True:
            tab.camera("atRest", False)
            for way in ways:
                visible = way.filter(visible=True)
                with tab.within(tab.timeout):
                    count = visible.count()
                if count > 1:
                    raise PageFailure(say("pages.failed.ambiguous", label=label, count=count))
                if count:
                    return visible
            if time.monotonic() > deadline:
                raise PageFailure(if_absent)
            tab.page.wait_for_timeout(250)


@contextmanager
def _acting(tab: Tab, label: str) -> Iterator[float]:
    """Yield the milliseconds that an action may take, word its failure, and afterwards let the page come to rest."""

    def blame(error: Error) -> Message | None:
        causes = re.findall(
            r"element is (?:not \w+|outside of the viewport)|intercepts pointer events|did not find some options",
            error.message,
        )
        if not causes and isinstance(error, Timeout):
            return None
        return say("pages.failed.action", label=label, error=causes[-1] if causes else first_line(error))

    seconds = min(_ACT_LIMIT, tab.timeout)
    with tab.guarded(blame), tab.within(tab.timeout + seconds * 3):
        yield seconds * 1000
        # The request that an action starts is announced a moment after it.
        tab.page.wait_for_timeout(30)
    tab.rest()
