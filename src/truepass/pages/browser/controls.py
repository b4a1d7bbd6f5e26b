"""The fields, buttons and links of a page, by the names that an action can give them."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from playwright.sync_api import Locator

from truepass.core.messages import Message, clipped, say
from truepass.pages.browser.tab import script

_MOST_LISTED = 10


class PageControl(NamedTuple):
    label: str
    selector: str
    type: str

    @property
    def name(self) -> str:
        return self.label or self.selector


def controls_of(elements: Locator) -> list[PageControl]:
    return [PageControl(**each) for each in elements.evaluate_all(script("controls.js"))]


def choices_among(controls: Sequence[PageControl], wanted: str) -> Message:
    """Say which of these could have been meant, the most alike first."""

    def unlikeness(control: PageControl) -> float:
        names = (control.name, control.type)
        return -max(SequenceMatcher(None, wanted.lower(), name.lower()[:80]).ratio() for name in names)

    ranked = sorted(controls, key=unlikeness)
    names = list(dict.fromkeys(f"'{clipped(one.label, 40)}'" if one.label else one.selector for one in ranked))
    if not names:
        return say("acts.choices.none")
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED:] = ["…"]
    return say("acts.choices.some", names=", ".join(names))
