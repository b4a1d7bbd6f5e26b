"""Seeing a page, and saying what changed, broke and was mended between two sides."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import Message, clipped, say
from truepass.pages.contrast.changes import find_changes
from truepass.pages.contrast.elements import ElementTree
from truepass.pages.contrast.judging import judge_faults
from truepass.pages.contrast.load_faults import find_load_faults, find_outage
from truepass.pages.contrast.loading import see, warm_up
from truepass.pages.contrast.records import PROPERTY, MayHaveDrawn, PageFinding, ViewContrast
from truepass.pages.contrast.sheet import picture
from truepass.pages.contrast.sights import Sight
from truepass.pages.geometry import Viewport
from truepass.pages.pictures.exports import MOST_PIXELS, decode_picture, read_header
from truepass.pages.screen import Screen

__all__ = ["Sight", "contrast", "picture", "see", "sight_of_picture", "warm_up"]


def sight_of_picture(png: bytes) -> Sight:
    """Return the sight of a screenshot, such as that of a native window. Raises InputError if it is no picture."""
    header = read_header(png)
    if not header or header.width * header.height > MOST_PIXELS:
        raise InputError(say("page_errors.not_a_png", most_pixels=MOST_PIXELS, count=len(png)))
    image = decode_picture(png, Path("$SHOT"))
    return Sight(ElementTree(Screen(Viewport(header.width, header.height), image, image, (), ())))


def contrast(
    before: Sequence[Sight], after: Sequence[Sight], may_have_drawn: MayHaveDrawn = lambda _words: True
) -> ViewContrast:
    """Contrast the loads of one view on the base with those on the current files. Each side needs at least one.

    The boxes of the findings are those of each side's first load. Needs no browser.
    """
    # A page that is down in only some loads is compared as the others show it.
    before, after = (sorted(side, key=lambda sight: bool(find_outage(sight))) for side in (before, after))
    has_two_pages = not find_outage(before[0]) and not find_outage(after[0])
    # An error page differs from the page in everything, which says no more than the fault does.
    changes = find_changes(_states(before), _states(after)) if has_two_pages else None
    faults = judge_faults(before, after, changes, may_have_drawn)
    facts = list(_changed_facts(before, after, ("status", "url", "title") if changes else ("url",)))
    if not changes and not faults.differs:
        facts += _changed_outage(before, after)
    facts += faults.refused
    doubts = [doubt for sight in (after[0], before[0]) for doubt in (*sight.doubts, *_unreached(sight))]
    is_firm = not facts and not faults.broke and _load_alike(before[0], after[0])
    return ViewContrast(
        changes=(*facts, *(changes.findings if changes else ())),
        broke=tuple(faults.broke),
        mended=tuple(faults.mended),
        still_broken=tuple(faults.still_broken),
        may_be_data=bool(facts or (changes and changes.may_be_data)),
        unverified=tuple({one.text(): one for one in (*faults.unverified, *doubts)}.values()),
        hidden=tuple({one.text(): one for one in faults.hidden}.values()),
        is_firm=bool(is_firm and changes and changes.is_of_style_sheets),
    )


def _load_alike(old: Sight, new: Sight) -> bool:
    """Whether both loads came to rest, with the same errors and failed requests."""
    return not old.doubts and not new.doubts and find_load_faults(old).keys() == find_load_faults(new).keys()


def _states(side: Sequence[Sight]) -> tuple[ElementTree, ...]:
    return tuple(dict.fromkeys(sight.tree for sight in side if not find_outage(sight)))


def _changed_facts(before: Sequence[Sight], after: Sequence[Sight], names: Sequence[str]) -> Iterator[PageFinding]:
    for name in names:
        was, now = ({str(getattr(sight, name)) for sight in side} for side in (before, after))
        if len(was) == len(now) == 1 and was != now:
            detail = say(f"contrast.fact.{name}", was=clipped(was.pop()), now=clipped(now.pop()))
            yield PageFinding(PROPERTY, say("pages.role.page"), detail)


def _changed_outage(before: Sequence[Sight], after: Sequence[Sight]) -> list[PageFinding]:
    """Where a side has no page and nothing broke or was mended, say what each side has in its place."""
    shown = say("contrast.shown")
    was, now = (
        {
            detail.text(): detail
            for detail in ((find_outage(one) or PageFinding("", shown, shown)).detail for one in side)
        }
        for side in (before, after)
    )
    if len(was) > 1 or len(now) > 1 or was.keys() == now.keys():
        return []
    detail = say("contrast.fact.outage", was=was.popitem()[1], now=now.popitem()[1])
    if before[0].status >= 400 and after[0].status >= 400:
        detail = say("contrast.fact.status", was=before[0].status, now=after[0].status)
    return [PageFinding(PROPERTY, say("pages.role.page"), detail)]


def _unreached(sight: Sight) -> list[Message]:
    urls = list(dict.fromkeys(request.url for request in sight.unreached))
    return [say("pages.unverified.unloaded", url=clipped(urls[0]), count=len(urls))] if urls else []
