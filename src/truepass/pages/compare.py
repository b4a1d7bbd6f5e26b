"""Comparing two screens. Pure: it needs no browser."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.language import say
from truepass.pages.absence import find_absent_texts
from truepass.pages.breakage import find_broken_texts, merge_breakage
from truepass.pages.drawings import find_drawn_differences
from truepass.pages.drift import Drift, find_shifts
from truepass.pages.findings import Finding, Inquiry, differences
from truepass.pages.geometry import Box, around
from truepass.pages.matching import Matching, Pair, match_texts
from truepass.pages.moves import find_moves, report_moves
from truepass.pages.pixels import Residue
from truepass.pages.records import Difference, Kind
from truepass.pages.screen import Screen, Shape, Sight, Text
from truepass.pages.twins import Side, find_twins
from truepass.pages.wording import text_findings


def compare_screens(mockup: Screen, page: Screen) -> tuple[Difference, ...]:
    return compare_matched(mockup, page, match_texts(mockup.texts, page.texts))


def compare_matched(mockup: Screen, page: Screen, matching: Matching) -> tuple[Difference, ...]:
    steady, shifts = find_shifts(matching.pairs)
    live = _live_regions(mockup, page, matching.pairs)
    mockup, missing = _with_symbols_drawn(mockup, _outside(matching.missing, [region.expected[0] for region in live]))
    page, extra = _with_symbols_drawn(page, _outside(matching.extra, [region.found[0] for region in live]))
    inquiry = _open(mockup, page, replace(matching, missing=missing, extra=extra), steady, live)
    moves = find_moves(inquiry, shifts)
    for pair in matching.pairs:
        inquiry.findings += text_findings(pair)
    find_absent_texts(inquiry)
    find_broken_texts(inquiry)
    for move in moves:
        inquiry.account_for_move(move.expected, move.found)
    find_drawn_differences(inquiry)
    _drop_stretched(inquiry, [move.expected for move in moves])
    report_moves(inquiry, moves, live)
    _drop_pushed(inquiry, live)
    merge_breakage(inquiry)
    return differences(inquiry.findings)


def _open(mockup: Screen, page: Screen, matching: Matching, steady: Sequence[Pair], live: Sequence[Finding]) -> Inquiry:
    pairs = matching.pairs
    forth, back = Drift(pairs), Drift(pairs, from_page=True)
    sides = Side(mockup, [pair.mockup for pair in pairs]), Side(page, [pair.page for pair in pairs])
    lacking = Residue(mockup.bare, page.bare, forth, [region.found[0] for region in live])
    surplus = Residue(page.bare, mockup.bare, back, [region.expected[0] for region in live])
    twins = find_twins(*sides, pairs, forth)
    twin = {one: other for one, other in twins} | {other: one for one, other in twins}
    inquiry = Inquiry(*sides, matching, forth, back, twin, lacking, surplus)
    for region in live:
        lacking.strike(region.expected[0].grown(4))
        surplus.strike(region.found[0].grown(4))
    for pair in pairs:
        if Sight.SCROLLED in (pair.mockup.sight, pair.page.sight):
            inquiry.account_for([pair.mockup.box], [pair.page.box], margin=48)
    return inquiry


def _outside(texts: Sequence[Text], regions: Sequence[Box]) -> list[Text]:
    return [text for text in texts if not any(text.box.share_in(box.grown(6)) > 0.3 for box in regions)]


def _live_regions(mockup: Screen, page: Screen, pairs: Sequence[Pair]) -> list[Finding]:
    """Each ignored element with its place on the other side, where the selector may well match nothing."""
    regions = []
    for boxes, from_page in ((page.ignored, True), (mockup.ignored, False)):
        drift = Drift(pairs, from_page=from_page)
        for box in boxes:
            there = drift.stretched(box)
            expected, found = (there, box) if from_page else (box, there)
            regions.append(Finding(Kind.SIZE, [], say("pages.role.page"), [expected], [found], pushes=True))
    return regions


def _with_symbols_drawn(screen: Screen, unmatched: Sequence[Text]) -> tuple[Screen, list[Text]]:
    """A symbol that the other side does not type may be drawn there, so it is compared as a drawing."""
    symbols = [text for text in unmatched if text.symbolic]
    if not symbols:
        return screen, list(unmatched)
    bare = screen.bare.copy()
    for text in symbols:
        bare[text.box.pixels] = screen.image[text.box.pixels]
    shapes = tuple(Shape(text.box, "symbol", text.words, text.selector, picture=True) for text in symbols)
    return replace(screen, bare=bare, shapes=screen.shapes + shapes), [text for text in unmatched if not text.symbolic]


def _drop_stretched(inquiry: Inquiry, moved: Sequence[Box]) -> None:
    """A card has another size when what it holds has changed. That is no second fault."""
    for finding in sorted(inquiry.findings, key=lambda finding: -around(finding.expected or finding.found).area):
        if finding.detail.key != "pages.detail.size":
            continue
        others = [other for other in inquiry.findings if other.pushes and other is not finding]
        (expected,), (found,) = finding.expected, finding.found
        inner = [box for other in others for box in other.expected if expected.holds(box) and box != expected]
        inner += [box for other in others for box in other.found if found.holds(box) and box != found]
        if abs(expected.width - found.width) < 7:
            inner += [
                box for box in moved if box.top > expected.top + 8 and box.gap(expected) < 0 and expected.height > 120
            ]
        if inner:
            inquiry.findings.remove(finding)


def _drop_pushed(inquiry: Inquiry, live: Sequence[Finding]) -> None:
    """Drawings in the row or column of something that came, went or grew have only been pushed or stretched."""
    drawn = [
        one for one in inquiry.findings if one.cause and one.detail.key in ("pages.detail.moved", "pages.detail.size")
    ]
    for finding in sorted(drawn, key=lambda finding: finding.kind is Kind.SIZE):
        (expected,), (found,) = finding.expected, finding.found
        sideways = abs(expected.width - found.width) + abs(expected.x - found.x) > abs(
            expected.height - found.height
        ) + abs(expected.y - found.y)
        for cause in (*inquiry.findings, *live):
            if cause is finding or not cause.pushes or (cause in drawn and cause.kind is Kind.MOVED):
                continue
            commons = [box.within(expected) for box in cause.expected] + [box.within(found) for box in cause.found]
            if cause.cause != finding.cause and any(
                common.height > 0
                if sideways or finding.kind is Kind.SIZE
                else common.width > 0 and common.height > -200
                for common in commons
            ):
                inquiry.findings.remove(finding)
                break
