"""Comparing two screens. Pure: it needs no browser."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.pages.diff.absence import find_absent_texts
from truepass.pages.diff.breakage import find_broken_texts, merge_breakage
from truepass.pages.diff.consequences import drop_pushed, drop_stretched, drop_traces
from truepass.pages.diff.drawings import find_drawn_differences
from truepass.pages.diff.drift import Drift, find_shifts
from truepass.pages.diff.findings import Inquiry, differences
from truepass.pages.diff.ignored import Region, find_regions, outside
from truepass.pages.diff.matching import Matching, match_texts
from truepass.pages.diff.moves import find_moves, report_moves
from truepass.pages.diff.pixels import Residue
from truepass.pages.diff.shape_matching import ShapeSet, find_twins
from truepass.pages.diff.shapes import compare_shapes
from truepass.pages.diff.wording import text_findings
from truepass.pages.records import Difference
from truepass.pages.screen import Screen, Shape, Sight, Text


def compare_screens(mockup: Screen, page: Screen) -> tuple[Difference, ...]:
    return compare_matched(mockup, page, match_texts(mockup.texts, page.texts))


def compare_matched(mockup: Screen, page: Screen, matching: Matching) -> tuple[Difference, ...]:
    live = find_regions(mockup, page, matching.pairs)
    expected, found = [region.expected for region in live], [region.found for region in live]
    missing = outside(matching.missing, expected, mockup, page, found)
    extra = outside(matching.extra, found, page, mockup, expected)
    (mockup, missing), (page, extra) = _with_symbols_drawn(mockup, missing), _with_symbols_drawn(page, extra)
    inquiry = _open(mockup, page, replace(matching, missing=missing, extra=extra), live)
    moves = find_moves(inquiry, find_shifts(matching.pairs))
    for pair in matching.pairs:
        inquiry.findings += text_findings(pair)
    find_absent_texts(inquiry)
    find_broken_texts(inquiry)
    for move in moves:
        inquiry.account_for_move(move.expected, move.found)
    compare_shapes(inquiry)
    find_drawn_differences(inquiry)
    drop_stretched(inquiry, [move.expected for move in moves], live)
    report_moves(inquiry, moves, live)
    drop_pushed(inquiry, live)
    merge_breakage(inquiry)
    drop_traces(inquiry)
    return differences(inquiry.findings)


def _open(mockup: Screen, page: Screen, matching: Matching, live: Sequence[Region]) -> Inquiry:
    pairs = matching.pairs
    forth, back = Drift(pairs), Drift(pairs, from_page=True)
    sides = ShapeSet(mockup, [pair.mockup for pair in pairs]), ShapeSet(page, [pair.page for pair in pairs])
    lacking = Residue(mockup.bare, page.bare, forth, [region.found for region in live])
    surplus = Residue(page.bare, mockup.bare, back, [region.expected for region in live])
    twins = find_twins(*sides, pairs, forth)
    twin = {one.mockup: one.page for one in twins} | {one.page: one.mockup for one in twins}
    inquiry = Inquiry(*sides, matching, forth, back, twin, lacking, surplus)
    for region in live:
        lacking.strike(region.expected.grown(4))
        surplus.strike(region.found.grown(4))
    for pair in pairs:
        if Sight.SCROLLED in (pair.mockup.sight, pair.page.sight):
            inquiry.account_for([pair.mockup.box], [pair.page.box], margin=48)
    return inquiry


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
