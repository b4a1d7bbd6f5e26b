"""Finding the one element that an action means: by its label, its test id or a CSS selector, perhaps in a row."""

import json
import re
import time
import unicodedata
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from playwright.sync_api import Error, Locator, Page

from truepass.core.errors import InputError
from truepass.core.matchers.acts import words_of
from truepass.core.matchers.page import Click, Fill, Hover, Press, Select
from truepass.core.messages import Message, clipped, say
from truepass.pages.browser.controls import choices_among, controls_of
from truepass.pages.browser.tab import Tab, script
from truepass.pages.records import AbsentTarget, AmbiguousTarget

Targeted = Click | Fill | Hover | Press | Select

_LOOK_LIMIT = 5.0
"""Seconds that an element has to appear, as long as anything is under way that could bring it."""
_MOST_PLACED = 500
"""On a page with more controls, it would take long to tell which are in a row."""
_CHOICES_SHOWN = 4
_CLICKABLE: tuple[Any, ...] = ("button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option")
_FIELDS = "input, textarea, select, [contenteditable], [role=textbox], [role=combobox]"
_BUTTONS = ", ".join(["a[href], button, summary", *(f"[role={role}]" for role in _CLICKABLE)])
_TEST_IDS = ("data-testid", "data-test-id", "data-test", "data-cy")
_SELECTOR = r"css=.*|(?:[a-z][\w-]*[ >]*)*(?:[#.:][A-Za-z_-]|\[\w).*"
_LETTERS = r"0-9A-Za-z\u00c0-\u1fff\u3040-\ud7af"
"""What words are made of. The browser reads these patterns, and its `\\w` knows only ASCII."""


class Ways(NamedTuple):
    """Ways to find an element, the best first."""

    exact: Sequence[Locator]
    loose: Sequence[Locator] = ()
    """These are tried only once the page has had time to show an exact match."""


def to_click(tab: Tab, label: str) -> Ways:
    """Return the ways to a button, a link or any other element with this label."""
    page, whole, part = tab.page, label_pattern(label), _part_pattern(label)
    # As in "Next →" or "Cart (3)". Such a control is more likely meant than a heading with the bare word.
    decorated = re.compile(rf"^[^{_LETTERS}]*{_spellings(label)}[^{_LETTERS}]*(?:\(\d+\))?$", re.IGNORECASE)
    exact = [page.get_by_role(role, name=whole) for role in _CLICKABLE]
    exact += [page.get_by_label(whole), _controls(page, decorated), page.get_by_text(whole), page.get_by_title(whole)]
    exact += [page.get_by_alt_text(whole), _with_attribute(page, _TEST_IDS, label), *_by_selector(tab, label)]
    # In `click checkbox in the row Milk`, the element has no words and is named by its kind.
    by_kind = [page.get_by_role(role) for role in _CLICKABLE if role == label.removeprefix("the ")]
    return Ways(exact, [_controls(page, part), *by_kind])


def to_fill(tab: Tab, label: str) -> Ways:
    """Return the ways to a field with this label."""
    page, whole = tab.page, label_pattern(label)
    fields = page.locator(_FIELDS)

    def named(name: re.Pattern[str]) -> list[Locator]:
        ways = [page.get_by_label(name), page.get_by_placeholder(name)]
        ways += [page.get_by_role(role, name=name) for role in ("textbox", "combobox")]
        return [way.and_(fields) for way in ways]

    # A caption that is not tied to its field in the markup still reads as the label of the next one.
    captioned = page.get_by_text(whole).locator(
        "xpath=(descendant::*|following::*)"
        "[self::input[not(@type='hidden')] or self::textarea or self::select or @role='combobox'][1]"
    )
    # A box that opens its line, though, has its caption after it.
    ticked = page.get_by_text(whole).locator(
        "xpath=preceding-sibling::*[1][@type='checkbox' or @type='radio']"
        "[not(preceding-sibling::node()[normalize-space()])]"
    )
    marked = _with_attribute(page, _TEST_IDS, label)
    exact = [*named(whole), ticked, captioned, marked.and_(fields), marked.locator(_FIELDS), *_by_selector(tab, label)]
    by_markup = _with_attribute(page, ("name", "id", "type"), label).and_(fields)
    return Ways(exact, [by_markup, _any_of(named(_part_pattern(label)))])


def to_select(tab: Tab, label: str) -> Ways:
    """Return the ways to a list, a group of choices, or a button that opens a list."""
    page, whole, field = tab.page, label_pattern(label), to_fill(tab, label)
    groups = [page.get_by_role(role, name=whole) for role in ("radiogroup", "listbox", "group")]
    opener = page.get_by_role("button", name=_part_pattern(label))
    popup = opener.and_(page.locator("[aria-haspopup]"))
    return Ways([field.exact[0], *groups, popup, *field.exact[1:]], [*field.loose, opener])


def to_choose(scope: Page | Locator, option: str) -> Ways:
    """Return the ways to an option of an open list, or of a group of choices."""
    whole = label_pattern(option)
    roles: tuple[Any, ...] = ("option", "menuitemradio", "menuitem", "radio", "checkbox", "button")
    # The options of a native list are not what a script has just opened.
    drawn = scope.locator(":not(option)")
    return Ways([*(scope.get_by_role(role, name=whole).and_(drawn) for role in roles), scope.get_by_text(whole)])


def to_press(tab: Tab, label: str) -> Ways:
    """Return the ways to what takes a key. Without a label, that is whatever the row has."""
    if not label:
        return Ways([tab.page.locator(each) for each in (":focus", _FIELDS, "a[href], button, [tabindex]")])
    field, other = to_fill(tab, label), to_click(tab, label)
    return Ways([*field.exact, *other.exact], [*field.loose, *other.loose])


def find(tab: Tab, ways: Ways, act: Targeted, *, if_absent: Message) -> Locator:
    """Wait for the visible element that the first successful way finds, in the action's row if it names one.

    Raises AmbiguousTarget if that way finds several, and AbsentTarget if none finds any.
    """
    deadline = time.monotonic() + min(_LOOK_LIMIT, tab.timeout)
    with tab.guarded():
        tab.camera("atRest", False)
        if found := _first(tab, ways.exact, act):
            return found
        tab.rest(fully=True)
        while True:
            # Asked first, so that what a last timer brings is still looked for.
            is_last_try = time.monotonic() > deadline or tab.is_idle()
            if found := _first(tab, [*ways.exact, *ways.loose], act):
                return found
            if is_last_try:
                raise AbsentTarget(if_absent, act, _choices(tab, act), has_written=tab.writes > 0)
            tab.page.wait_for_timeout(500)
            tab.camera("atRest", False)


def label_pattern(label: str) -> re.Pattern[str]:
    """Match the whole label in any case, composed or not, with or without a colon or a required field's star."""
    return re.compile(rf"^[\s*]*{_spellings(label)}[\s:*]*$", re.IGNORECASE)


def _part_pattern(label: str) -> re.Pattern[str]:
    """Match the label as whole words among others. Korean buttons often add 하기 to the word for what they do."""
    return re.compile(rf"(?<![{_LETTERS}]){_spellings(label)}(?:하기)?(?![{_LETTERS}])", re.IGNORECASE)


def _spellings(label: str) -> str:
    forms = dict.fromkeys(unicodedata.normalize(form, label) for form in ("NFC", "NFD"))
    words = (r"\s+".join(re.sub(r"[^\w\s]", _escaped, word) for word in form.split()) for form in forms)
    return f"(?:{'|'.join(words)})"


def _escaped(found: re.Match[str]) -> str:
    # The pattern travels inside a Playwright selector, where quotes, slashes and `>>` have a meaning.
    return f"\\x{ord(found[0]):02x}" if found[0].isascii() else found[0]


def _any_of(ways: Iterable[Locator]) -> Locator:
    return reduce(Locator.or_, ways)


def _controls(page: Page, name: re.Pattern[str]) -> Locator:
    return _any_of(page.get_by_role(role, name=name) for role in _CLICKABLE if role != "option")


def _with_attribute(page: Page, names: Sequence[str], value: str) -> Locator:
    text = json.dumps(" ".join(value.split()), ensure_ascii=False)
    return page.locator(", ".join(f"[{name}={text} i]" for name in names))


def _by_selector(tab: Tab, label: str) -> list[Locator]:
    """Return a way for a label that reads as a CSS selector. A bare word such as `menu` needs `css=` to be one."""
    if not re.fullmatch(_SELECTOR, label):
        return []
    way = tab.page.locator(f"css={label.removeprefix('css=')}")
    with tab.guarded(), tab.within(tab.timeout):
        try:
            way.count()
        except Error as error:
            if "selector" not in error.message:
                raise
            if label.startswith("css="):
                raise InputError(say("page_errors.bad_selector", selector=label)) from error
            return []
    return [way]


def _row_patterns(act: Targeted) -> dict[str, str] | None:
    return {"whole": label_pattern(act.row).pattern, "part": _part_pattern(act.row).pattern} if act.row else None


def _choices(tab: Tab, act: Targeted) -> Message:
    """List what the action could be done to: in its row if that has any, else on the page."""
    kinds = _FIELDS if isinstance(act, Fill | Select) else f"{_BUTTONS}, {_FIELDS}"
    found = tab.page.locator(kinds).filter(visible=True)
    if isinstance(act, Fill | Select):
        found = found.and_(tab.page.locator(":not([type=submit], [type=button], [type=reset])"))
    with tab.within(tab.timeout):
        controls = controls_of(found)
        if act.row and 0 < len(controls) <= _MOST_PLACED:
            places = found.evaluate_all(script("targets.js"), _row_patterns(act))["places"]
            controls = [controls[place] for place in places if place < len(controls)] or controls
    return choices_among(controls, act.label)


def _first(tab: Tab, ways: Sequence[Locator], act: Targeted) -> Locator | None:
    row = _row_patterns(act)
    for way in ways:
        visible = way.filter(visible=True)
        with tab.within(tab.timeout):
            count = visible.count()
            if count == 1 and not row:
                return visible
            meant = visible.evaluate_all(script("targets.js"), row) if count else {"places": []}
        if len(meant["places"]) > 1:
            raise AmbiguousTarget(_advice(act, len(meant["places"]), meant["labels"], meant["rows"]))
        if meant["places"]:
            return visible.nth(meant["places"][0])
    return None


def _advice(act: Targeted, count: int, labels: Sequence[str], rows: Sequence[str]) -> Message:
    """Say how to name one of several elements, given the whole label and the row of each."""

    def listed(names: Sequence[str]) -> str:
        return ", ".join(f"'{clipped(name, 40)}'" for name in names[:_CHOICES_SHOWN])

    label = act.label or act.row
    if named := [row for row in rows if row]:
        # What is typed may be a password.
        shown = act._replace(text="…") if isinstance(act, Fill) else act
        example = words_of(shown._replace(row=clipped(named[0], 40).rstrip("…")))
        return say("acts.ambiguous.rows", label=label, count=count, choices=listed(named), example=example)
    if distinct := [each for each in labels if each and labels.count(each) == 1]:
        return say("acts.ambiguous.labels", label=label, count=count, choices=listed(distinct))
    return say("acts.ambiguous.alike", label=label, count=count)
