"""Whether a fault of the current files is one that the base had.

A fault that is taken for an old one lets the change pass, so it must be of the same part and no other fault.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from truepass.pages.contrast.elements import PageElement, without_numbers
from truepass.pages.contrast.layout_faults import LayoutFault, reach
from truepass.pages.contrast.load_faults import LoadFault
from truepass.pages.contrast.records import PageFaultKind

Partners = Mapping[PageElement, PageElement]

_SAME_ERROR = 0.75
"""Two errors whose words are this alike are one that was reworded."""
_OF_THE_BROWSER = re.compile(r"\b(Type|Reference|Syntax|Range)Error\b")
_MINIFIED_NAME = re.compile(r"(?<![\w$'])[\w$]{1,2}(?![\w$'])")
_WRAPPER_WIDTH = 64
"""The pixels that the padding of another box may add to an old overflow."""
_TOO_LARGE = (PageFaultKind.OVERFLOW, PageFaultKind.CLIPPED)


def load_counterpart(fault: LoadFault, others: Sequence[LoadFault], own: Sequence[LoadFault]) -> LoadFault | None:
    """Return the same fault among the other side's. One that this side has word for word is not also a reworded one."""
    taken = {one.identity for one in own} - {fault.identity}
    return next((one for one in others if one.identity not in taken and _is_same_load_fault(fault, one)), None)


def _is_same_load_fault(one: LoadFault, other: LoadFault) -> bool:
    if one.request or other.request or one.identity == other.identity:
        return one.identity == other.identity
    if _OF_THE_BROWSER.search(one.identity) and (one.is_uncaught or other.is_uncaught):
        # No change rewords these, and two of them differ in nothing but a name.
        return _MINIFIED_NAME.sub("", one.identity) == _MINIFIED_NAME.sub("", other.identity)
    return SequenceMatcher(None, one.identity, other.identity).ratio() > _SAME_ERROR


def may_be_same_breakage(fault: LayoutFault, other: LayoutFault, partner: Partners) -> bool:
    """Whether nothing rules it out. That is enough to keep a fault from counting as mended.

    A text that stuck out of its box, or off the page, and is now cut off has the same fault in another form.
    """
    if (fault.kind is PageFaultKind.FAILED_REQUEST) != (other.kind is PageFaultKind.FAILED_REQUEST):
        return False
    if fault.is_of_page and other.is_of_page:
        return True
    slots, slot = _slots(fault.element, partner), other.element.slot
    if fault.is_of_page:
        return other.kind is PageFaultKind.CLIPPED and any(slot.startswith(own) for own in slots)
    if other.is_of_page:
        return fault.kind is PageFaultKind.CLIPPED and any(own.startswith(slot) for own in slots)
    return slot in slots


def is_old_breakage(new: LayoutFault, old: LayoutFault, partner: Partners) -> bool:
    if not may_be_same_breakage(new, old, partner):
        return False
    if new.is_of_page and old.is_of_page:
        return _is_same_overflow(new.element, old.element, partner)
    if new.is_of_page or old.is_of_page:
        wide, cut = (new, old) if new.is_of_page else (old, new)
        return any(_is_same_element(up, wide.element, partner) for up in cut.element.lineage())
    # A text that only stuck out could be read, so it was neither covered nor invisible.
    if old.kind is PageFaultKind.OVERFLOW and new.kind not in _TOO_LARGE:
        return False
    return _is_same_element(new.element, old.element, partner)


def _slots(element: PageElement, partner: Partners) -> set[str]:
    return {element.slot, partner.get(element, element).slot}


def _is_same_element(one: PageElement, other: PageElement, partner: Partners) -> bool:
    """The rows of a list stand in for each other, unless this very row is on both sides with the same content."""
    twin = partner.get(one)
    if twin is other:
        return True
    if other.slot not in _slots(one, partner) or _ids(other) not in (_ids(one), _ids(twin or one)):
        return False
    return not twin or _content(twin) != _content(one) or _content(other) == _content(one)


def _ids(element: PageElement) -> list[str]:
    """Leave out the ids that a framework or a database numbers."""
    ids = (up.node.attributes.get("id", "") for up in element.lineage())
    return [each for each in ids if re.fullmatch(r"[A-Za-z][A-Za-z_-]*", each)]


def _content(element: PageElement) -> tuple[int, str]:
    return element.content, without_numbers(element.node.attributes.get("src", ""))


def _is_same_overflow(new: PageElement, old: PageElement, partner: Partners) -> bool:
    """Whether an element goes beyond the page's edge for the reason for which one of the base did."""
    if not (new.parent and old.parent) or _is_same_element(new, old, partner):
        # The root stands for a reason that was not found.
        return True
    earlier, later = partner.get(new), partner.get(old)
    if later and _is_in_line(new, later):
        return True
    if reach(new) > reach(old) + _WRAPPER_WIDTH:
        return False
    was_inside = bool(earlier and old in earlier.lineage() and reach(earlier) + _WRAPPER_WIDTH >= reach(new))
    is_around = bool(later and new in later.lineage() and reach(later) + _WRAPPER_WIDTH >= reach(new))
    is_in_its_place = not earlier and not later and partner.get(new.parent) is old.parent
    return was_inside or is_around or is_in_its_place


def _is_in_line(element: PageElement, other: PageElement) -> bool:
    """Whether an element stands beside a sibling that still sticks out, so that it is their line that is too long."""
    ours, theirs = element.box, other.box
    is_level = ours.top < theirs.bottom and theirs.top < ours.bottom
    sticks_out = bool(other.parent and theirs.right > other.parent.box.right)
    return element.parent is other.parent and is_level and sticks_out
