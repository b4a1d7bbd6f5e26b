"""The contrast of one view, from all its loads on both sides."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.matchers.page import route_of
from truepass.core.messages import Message, say
from truepass.pages.contrast.records import LAYOUT_FAULTS, PROPERTY, MayHaveDrawn, PageFinding, ViewContrast
from truepass.verify.attempts import Attempt
from truepass.verify.checks import Trial
from truepass.verify.look.outputs import contrast_outputs
from truepass.verify.look.records import CRASH, ERRORS, LookFinding, LookView, Seen
from truepass.verify.look.request import Look
from truepass.verify.look.targets import size_of


class Contrasted(NamedTuple):
    view: LookView
    may_be_data: bool = False
    """It could come from data that differs between two set-ups."""
    drawn: ViewContrast | None = None
    """The findings with their places, for a view that has a picture."""
    needs_recheck: bool = False
    """Its layout broke when truepass resized the window, and it was not yet acted on at this size."""


def loads_of(view: str, attempts: Sequence[Attempt], *, rechecks: bool = False) -> list[Seen]:
    loads = (attempt.views[view] for attempt in attempts if view in attempt.views)
    return [seen for seen in loads if seen.is_recheck == rechecks]


def contrasted(name: str, trial: Trial, look: Look, may_have_drawn: MayHaveDrawn) -> Contrasted:
    before = loads_of(name, trial.base)
    found = _of_loads(name, before, loads_of(name, trial.now), look, may_have_drawn)
    is_resized = bool(look.do) and size_of(name) != str(look.sizes[0])
    if not (is_resized and found.drawn and _layout_kinds(found)):
        return found
    if not (again := loads_of(name, trial.now, rechecks=True)):
        return found._replace(needs_recheck=True)
    if again[0].failure or again[0].is_down:
        return _without_layout_faults(name, found.drawn, _layout_kinds(found), "resized_unverified")
    confirmed = _layout_kinds(_of_loads(name, before, again, look, may_have_drawn))
    if confirmed and confirmed.isdisjoint(_layout_kinds(found)):
        # The layout does break at this size, if in another way.
        return found
    return _without_layout_faults(name, found.drawn, _layout_kinds(found) - confirmed, "resized")


def _layout_kinds(found: Contrasted) -> set[str]:
    return {fault.kind for fault in found.view.broke if fault.kind in LAYOUT_FAULTS}


def _without_layout_faults(name: str, found: ViewContrast, kinds: set[str], why: str) -> Contrasted:
    """Return the view with a warning in the place of each new fault of these kinds."""
    lines = (say("pages.line", element=one.element, detail=one.detail) for one in found.broke if one.kind in kinds)
    warnings = (say(f"look.warn.{why}", size=size_of(name), fault=line) for line in lines)
    broke = tuple(fault for fault in found.broke if fault.kind not in kinds)
    return _as_contrasted(name, replace(found, broke=broke, unverified=(*found.unverified, *warnings)))


def with_error_gone(found: Contrasted, words: str) -> Contrasted:
    change = PageFinding(PROPERTY, say("contrast.console"), say("look.detail.console_had", words=words))
    return _as_contrasted(found.view.name, replace(found.drawn or ViewContrast(), changes=(change,)))


def _of_loads(
    name: str, before: Sequence[Seen], after: Sequence[Seen], look: Look, may_have_drawn: MayHaveDrawn
) -> Contrasted:
    if any(seen.failure for seen in (*before, *after)):
        return _with_failure(name, before, after, may_have_drawn)
    if look.command:
        old, new = ([seen.printed for seen in side if seen.printed] for side in (before, after))
        view = contrast_outputs(name, old, new, look)
        return Contrasted(view, may_be_data=bool(view.changes))
    return _as_contrasted(name, _of_sights(before, after, may_have_drawn))


def _of_sights(before: Sequence[Seen], after: Sequence[Seen], may_have_drawn: MayHaveDrawn) -> ViewContrast:
    from truepass.pages.contrast.api import contrast

    old, new = ([seen.sight for seen in side if seen.sight] for side in (before, after))
    return contrast(old, new, may_have_drawn) if old and new else ViewContrast()


def _with_failure(name: str, before: Sequence[Seen], after: Sequence[Seen], may_have_drawn: MayHaveDrawn) -> Contrasted:
    """For a view that could not be seen as asked in some load. The sides then show different things."""
    old, new = _steady_failure(before), _steady_failure(after)
    has_new_crash = after[0].has_crashed and not any(seen.has_crashed for seen in before)
    if new and (has_new_crash or not any(seen.failure for seen in before)):
        return _as_contrasted(name, ViewContrast(broke=(_finding(after[0], new),)))
    if new:
        return _as_contrasted(name, ViewContrast(still_broken=(_finding(after[0], new),)))
    if not old or any(seen.failure for seen in after):
        sometimes = next(seen.failure for seen in (*after, *before) if seen.failure)
        return _as_contrasted(name, ViewContrast(unverified=(say("look.warn.sometimes", failure=sometimes),)))
    if before[0].has_crashed:
        own = _of_sights(after, after, may_have_drawn)
        is_sound = not any(seen.is_down or seen.status >= 400 for seen in after)
        return _as_contrasted(name, replace(own, mended=(_finding(before[0], old),) if is_sound else ()))
    # The base's page without the actions still tells which errors are old. Its layout is another page's if the
    # actions led elsewhere, or if an earlier one of them opened something on the base too.
    found = _of_sights(before if before[0].sight else after, after, may_have_drawn)
    pages = {route_of(seen.page.url) if seen.page else None for seen in (before[0], after[0])}
    is_same_page = bool(before[0].miss and before[0].miss.is_first) and len(pages) == 1
    new_faults = found.broke if before[0].sight else found.still_broken
    broke = tuple(fault for fault in new_faults if is_same_page or fault.kind in ERRORS)
    others = tuple(fault for fault in (*found.broke, *found.still_broken) if fault not in broke)
    change = PageFinding("action", say("pages.role.page"), say("look.detail.only_now", failure=old))
    return _as_contrasted(name, ViewContrast(changes=(change,), broke=broke, still_broken=others))


def _steady_failure(loads: Sequence[Seen]) -> Message | None:
    return loads[0].failure if all(seen.failure for seen in loads) else None


def _finding(seen: Seen, failure: Message) -> PageFinding:
    kind = CRASH if seen.has_crashed else "action"
    return PageFinding(kind, say(f"look.element.{kind}"), failure)


def _as_contrasted(name: str, found: ViewContrast) -> Contrasted:
    view = LookView(
        name=name,
        changes=_without_places(found.changes),
        broke=_without_places(found.broke),
        mended=_without_places(found.mended),
        still_broken=_without_places(found.still_broken),
    )
    return Contrasted(view, found.may_be_data, found)


def _without_places(findings: Iterable[PageFinding]) -> tuple[LookFinding, ...]:
    return tuple(LookFinding(str(each.kind), each.element, each.detail, each.selector) for each in findings)
