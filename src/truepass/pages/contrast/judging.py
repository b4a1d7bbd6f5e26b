"""Which faults broke, which were mended, and which are on both sides.

A verdict rests on the first two. So a fault is in either only if every load of one side has it and no load of the
other, and it is mended only if what had it is still there.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from truepass.core.matchers.page import route_of
from truepass.core.messages import Message, say
from truepass.pages.contrast.changes import PageChanges
from truepass.pages.contrast.counterparts import is_old_breakage, load_counterpart, may_be_same_breakage
from truepass.pages.contrast.elements import PageElement
from truepass.pages.contrast.layout_faults import (
    LayoutFault,
    broken_image,
    find_layout_faults,
    find_wide_parts,
    is_shortened,
)
from truepass.pages.contrast.load_faults import LoadFault, error_key, find_load_faults, find_outage, request_key
from truepass.pages.contrast.login_pages import may_be_login
from truepass.pages.contrast.records import LAYOUT_FAULTS, PROPERTY, MayHaveDrawn, PageFaultKind, PageFinding
from truepass.pages.contrast.reporting import counted, together
from truepass.pages.contrast.sights import Sight
from truepass.pages.screen import Visibility
from truepass.pages.signs import failed_value, is_apology

_PAGE_WITH_PASSWORD = re.compile(r"(?i)log-?_?in|sign|auth|regist|password|account|settings|profile|join")
_NOTICE = re.compile(r"alert|status|error|danger|warn|loading|spinner|skeleton")


@dataclass
class FaultJudgement:
    broke: list[PageFinding] = field(default_factory=list)
    mended: list[PageFinding] = field(default_factory=list)
    still_broken: list[PageFinding] = field(default_factory=list)
    refused: list[PageFinding] = field(default_factory=list)
    """Requests that got a 5xx and are now turned down. That may be the fix, or may hide the fault."""
    unverified: list[Message] = field(default_factory=list)
    hidden: list[Message] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        return bool(self.broke or self.mended)

    def doubt(self, reason: str, finding: PageFinding) -> None:
        fault = say("pages.line", element=finding.element, detail=finding.detail)
        warnings = self.hidden if reason == "gone" else self.unverified
        warnings.append(say(f"contrast.unverified.{reason}", fault=fault))


def judge_faults(
    before: Sequence[Sight], after: Sequence[Sight], changes: PageChanges | None, may_have_drawn: MayHaveDrawn
) -> FaultJudgement:
    """`changes` is None where a side has no page to look at."""
    judgement = FaultJudgement()
    is_let_in = all(not find_outage(sight) and _is_let_in(before[0], sight) for sight in after)
    is_same_page = is_let_in and all(_is_same_page(before[0], sight) for sight in after)
    _judge_outage(before, after, is_let_in, judgement)
    has_given_up = is_apology(after[0].text) and not is_apology(before[0].text)
    # An action that now gets through may lead on to a page that has less on it.
    has_gone_on = after[0].has_acted and route_of(after[0].url) != route_of(before[0].url)
    has_lost_content = bool(changes and _has_only_lost(changes)) and not (
        has_gone_on and _is_answered_now(before[0], after[0])
    )
    _judge_present_errors(before, after, judgement)
    _judge_past_errors(before, after, is_same_page and not has_given_up and not has_lost_content, judgement)
    if changes:
        _judge_layout(before, after, changes, is_same_page, may_have_drawn, judgement)
    elif not find_outage(after[0]):
        _judge_uncovered_layout(before[0], after, judgement)
    judgement.broke, judgement.mended, judgement.still_broken = map(
        _with_requests_counted, (judgement.broke, judgement.mended, judgement.still_broken)
    )
    return judgement


def _with_requests_counted(findings: Sequence[PageFinding]) -> list[PageFinding]:
    requests = [one for one in findings if one.kind is PageFaultKind.FAILED_REQUEST and not one.selector]
    return [one for one in findings if one not in requests] + counted(requests)


def is_down(sight: Sight) -> bool:
    """Whether the page exists and fails, which hides whatever other faults it has."""
    outage = find_outage(sight)
    return bool(outage and outage.kind is not PageFaultKind.FAILED_REQUEST)


def _is_let_in(old: Sight, new: Sight) -> bool:
    """Whether there is a page now, and not a login or a refusal. Where a redirect leads is for the caller to judge."""
    has_new_login = may_be_login(new) and not old.has_password and not _PAGE_WITH_PASSWORD.search(route_of(new.asked))
    is_refused = new.status >= 400 and old.status != new.status
    return not has_new_login and not is_refused


def _is_same_page(old: Sight, new: Sight) -> bool:
    """Whether the page is still the one that was asked for, and not wherever a redirect leads."""
    return new.has_acted or route_of(new.url) in map(route_of, (new.asked, old.url))


def _is_answered_now(old: Sight, new: Sight) -> bool:
    """Whether a request that got a 5xx now succeeds."""
    return any(request_key(request) in _answered(new) for request in old.requests if request.status >= 500)


def _has_only_lost(changes: PageChanges) -> bool:
    """Whether content is gone and none has come, so that an error may have gone with the part that raised it."""
    pairing = changes.pairing

    def unpaired(elements: Sequence[PageElement]) -> Iterator[PageElement]:
        shown = (one for one in elements if (one.words or one.is_picture) and one not in pairing.partner)
        return (one for one in shown if not changes.noise.varies(one, "display"))

    lost = [
        one for one in unpaired(pairing.before.elements) if not any(_NOTICE.search(up.names) for up in one.lineage())
    ]
    return len(lost) > 2 * len(list(unpaired(pairing.after.elements)))


def _judge_outage(before: Sequence[Sight], after: Sequence[Sight], is_let_in: bool, judgement: FaultJudgement) -> None:
    olds, news = ([outage for sight in side if (outage := find_outage(sight))] for side in (before, after))
    if len(news) == len(after):
        was_down = any(map(is_down, before))
        if not olds or (is_down(after[0]) and not was_down):
            judgement.broke.append(news[0])
        elif is_down(after[0]) or not was_down:
            judgement.still_broken.append(news[0])
        # What is left is an error that gave way to "not found". That may be right or wrong, and is told as a change.
    elif len(olds) == len(before) and not news:
        if is_let_in and all(_has_recovered(before[0], sight) for sight in after):
            _mend_unless_garbled(olds[0], after[0], judgement)
        else:
            judgement.doubt("gone", olds[0])
    elif olds or news:
        judgement.doubt("sometimes", (olds or news)[0])


def _mend_unless_garbled(outage: PageFinding, new: Sight, judgement: FaultJudgement) -> None:
    """Code that threw may now compute nonsense in its place."""
    if value := failed_value(new.text):
        judgement.hidden.append(say("contrast.unverified.garbled", value=value))
    else:
        judgement.mended.append(outage)


def _has_recovered(old: Sight, new: Sight) -> bool:
    """A page that now apologises, throws, gets a 5xx or logs what it threw before has the fault in another place."""
    if is_apology(new.text) or any(fault.is_grave for fault in find_load_faults(new).values()):
        return False
    thrown = (fault for fault in find_load_faults(old).values() if fault.is_uncaught)
    return all(_now_works(fault, old, new) for fault in thrown)


def _load_faults_of(side: Sequence[Sight]) -> list[tuple[LoadFault, bool]]:
    """Return each fault that any load of a side has, with whether every load has it."""
    loads = [find_load_faults(sight) for sight in side]
    faults: dict[str, LoadFault] = {}
    for fault in (fault for load in loads for fault in load.values()):
        faults.setdefault(fault.identity, fault)
    return [(fault, all(key in load for load in loads)) for key, fault in faults.items()]


def _judge_present_errors(before: Sequence[Sight], after: Sequence[Sight], judgement: FaultJudgement) -> None:
    olds = [fault for fault, _is_steady in _load_faults_of(before)]
    news = _load_faults_of(after)
    for fault, is_steady in news:
        old = load_counterpart(fault, olds, [one for one, _is_steady in news])
        if fault.is_broken_image or _is_expected(fault, old, before[0]):
            continue
        if old and old.is_server_error and fault.is_refusal:
            detail = say("contrast.fact.status", was=old.status, now=fault.status)
            judgement.refused.append(fault.finding._replace(kind=PROPERTY, detail=detail))
        elif (old and not _has_worsened(old, fault)) or is_down(before[0]):
            judgement.still_broken.append(fault.finding)
        elif is_steady:
            judgement.broke.append(fault.finding)
        else:
            judgement.doubt("sometimes", fault.finding)


def _has_worsened(old: LoadFault, new: LoadFault) -> bool:
    return new.is_server_error and 400 <= old.status < 500


def _judge_past_errors(
    before: Sequence[Sight], after: Sequence[Sight], may_mend: bool, judgement: FaultJudgement
) -> None:
    olds, news = _load_faults_of(before), [fault for fault, _is_steady in _load_faults_of(after)]
    known = {fault.identity for fault, _is_steady in olds}
    for fault, is_steady in olds:
        if not is_steady or fault.is_broken_image or load_counterpart(fault, news, [one for one, _ in olds]):
            continue
        has_moved = any(new.identity not in known and bool(new.request) == bool(fault.request) for new in news)
        if may_mend and not has_moved and all(_now_works(fault, before[0], sight) for sight in after):
            judgement.mended.append(fault.finding)
        else:
            judgement.doubt("gone", fault.finding)


def _is_expected(fault: LoadFault, on_base: LoadFault | None, old: Sight) -> bool:
    """Whether a refused request is a part of how the page works, as a 401 for a visitor or a rejected form is.

    A change does not mean to ask for what is not there, or to lose what it could read.
    """
    if not fault.is_refusal:
        return False
    if on_base or is_down(old):
        return not on_base or on_base.is_refusal
    return not fault.is_not_there and not (fault.identity.startswith("GET ") and fault.identity in _answered(old))


def _answered(sight: Sight) -> dict[str, str]:
    """Return the key and the type of each request that succeeded."""
    return {request_key(request): request.type for request in sight.requests if request.is_answered}


def _now_works(fault: LoadFault, old: Sight, new: Sight) -> bool:
    """Whether a request, or one in its place, succeeds, or an error is not just logged more quietly."""
    if not fault.request:
        said = fault.identity.partition(": ")[2] or fault.identity
        return not any(said in error_key(line.words) for line in new.console)
    known, answered = _answered(old), _answered(new)
    replaced = (key not in known and kind == fault.request.type for key, kind in answered.items())
    return fault.identity in answered or any(replaced)


def _layout_of(sight: Sight) -> list[LayoutFault]:
    remote = {request.url for request in sight.unreached}
    images = (one for one in sight.tree.elements if one.tag == "img" and one.style["unshown"] and one.box.area > 1)
    broken = [broken_image(one, sight.tree) for one in images if one.style["unshown"] not in remote]
    return [*find_layout_faults(sight.tree, sight.has_acted), *broken]


def _judge_layout(
    before: Sequence[Sight],
    after: Sequence[Sight],
    changes: PageChanges,
    may_mend: bool,
    may_have_drawn: MayHaveDrawn,
    judgement: FaultJudgement,
) -> None:
    partner = changes.pairing.partner
    olds, news = ([_layout_of(sight) for sight in side] for side in (before, after))

    def is_in(fault: LayoutFault, load: Sequence[LayoutFault]) -> bool:
        return any(may_be_same_breakage(fault, other, partner) for other in load)

    def is_steady(fault: LayoutFault, loads: Sequence[Sequence[LayoutFault]]) -> bool:
        # Where nothing changed, only the luck of varying words can have made the difference.
        return all(is_in(fault, load) for load in loads) and bool(changes.findings or not changes.noise.exists)

    broke: list[tuple[LayoutFault, PageFinding]] = []
    still: list[tuple[LayoutFault, PageFinding]] = []
    uncovered: list[tuple[LayoutFault, PageFinding]] = []
    mended = []
    known = [fault for sight, load in zip(before, olds, strict=True) for fault in _with_wide_parts(load, sight)]
    for fault in _with_wide_parts(news[0], after[0]):
        is_old = any(is_old_breakage(fault, old, partner) for old in known)
        group = still if is_old else broke
        if not is_old and _is_only_uncovered(fault, changes, may_have_drawn):
            group = uncovered
        if fault.is_of_page and any(told.is_of_page for told, _finding in group):
            continue
        if is_old or (is_steady(fault, news) and (not fault.is_of_page or _is_always_wide(fault, after))):
            group.append((fault, _on_one_side(fault, is_now=True)))
    for fault in olds[0]:
        finding = _on_one_side(fault, is_now=False)
        if any(is_in(fault, load) for load in news) or not is_steady(fault, olds):
            continue
        if may_mend and _is_still_shown(fault, changes):
            mended.append((fault, finding._replace(after=(partner[fault.element].box,))))
        else:
            judgement.doubt("gone", finding)
    judgement.broke += _counted(broke)
    judgement.mended += _counted(mended)
    judgement.still_broken += _counted([*still, *uncovered])
    for finding in _counted(uncovered):
        judgement.doubt("uncovered", finding)


def _is_only_uncovered(fault: LayoutFault, changes: PageChanges, may_have_drawn: MayHaveDrawn) -> bool:
    """Whether the fault is in a part of which the base showed nothing, and which the change did not write.

    New words in an old box, and one more row of a list, are no such part.
    """
    pairing = changes.pairing
    part = next(up for up in fault.element.lineage() if up.tag[0] not in "#:")
    if fault.kind not in LAYOUT_FAULTS or part in pairing.partner:
        return False
    if any(one.slot == part.slot for one in pairing.before.by_path.get(part.path, ())):
        return False
    return not may_have_drawn(" ".join(one.words for one in part.subtree()))


def _with_wide_parts(faults: Sequence[LayoutFault], sight: Sight) -> list[LayoutFault]:
    """The widest part of a page would hide that another one is too wide as well."""
    return [*find_wide_parts(sight.tree), *(fault for fault in faults if not fault.is_of_page)]


def _is_always_wide(fault: LayoutFault, loads: Sequence[Sight]) -> bool:
    return all(any(one.element.slot == fault.element.slot for one in find_wide_parts(sight.tree)) for sight in loads)


def _judge_uncovered_layout(old: Sight, after: Sequence[Sight], judgement: FaultJudgement) -> None:
    """The faults of a page that the base lacks are new. A base that is down may have had them all along."""
    slots = [{fault.element.slot for fault in _layout_of(sight)} for sight in after]
    faults = [one for one in _layout_of(after[0]) if all(one.element.slot in load for load in slots)]
    findings = _counted([(one, _on_one_side(one, is_now=True)) for one in faults])
    (judgement.still_broken if is_down(old) else judgement.broke).extend(findings)


def _is_still_shown(fault: LayoutFault, changes: PageChanges) -> bool:
    """Whether the element is there and can be read. Hiding what sticks out, as by `overflow: hidden`, mends nothing."""
    pairing = changes.pairing
    if not (element := pairing.partner.get(fault.element)) or not element.box.area:
        return False
    after, inside = pairing.after, set(element.subtree())
    if fault.is_of_page:
        edge = after.screen.viewport.width + 2
        content = [one for one in inside if one.words or one.is_picture or one.node.role in ("field", "button")]
        if _is_out_of_reach(element, edge):
            return all(map(is_shortened, content))
        # A text that is cut off is a fault of its own.
        return not any(_is_out_of_reach(one, edge) for one in content if not one.words)
    return all(
        text.visibility in (Visibility.VISIBLE, Visibility.SCROLLED)
        or (text.visibility is Visibility.CLIPPED and is_shortened(element))
        for text in after.screen.texts
        if after.element_of(text) in inside
    )


def _is_out_of_reach(element: PageElement, edge: float) -> bool:
    """Whether an element goes on beyond the page's right edge, in no box that scrolls sideways."""
    box, node = element.box, element.node
    # `overflow-x: hidden` makes a box scroll downwards, so its window ends at the cut too.
    return box.right > edge and (box.right > node.clip.right or node.window.right > edge)


def _on_one_side(fault: LayoutFault, *, is_now: bool) -> PageFinding:
    finding = PageFinding(fault.kind, fault.name, fault.detail, fault.element.node.selector)
    return finding._replace(after=(fault.box,)) if is_now else finding._replace(before=(fault.box,))


def _counted(faults: Sequence[tuple[LayoutFault, PageFinding]]) -> list[PageFinding]:
    """Make one finding of the same fault in every row."""
    groups: dict[object, list[PageFinding]] = {}
    for fault, finding in faults:
        groups.setdefault((fault.kind, fault.is_of_page, fault.element.slot), []).append(finding)
    return [together(group) for group in groups.values()]
