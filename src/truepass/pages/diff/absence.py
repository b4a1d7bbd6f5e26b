"""Texts that only one side has, each with the button, card or row that came or went with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.pages.diff.findings import DiffFinding, DiffState
from truepass.pages.diff.naming import place, text_name
from truepass.pages.diff.shape_matching import ShapeSet
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby, of_boxes
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Text, Visibility

_BLOCK_GAP = 120
"""Absent texts this far apart are two findings, unless they share a row."""
_LARGEST_OWN_SHAPE = 30
"""In times the text's area. A larger shape that both sides have is the text's surroundings, and has not gone."""
_LOWEST_BUTTON, _TALLEST_BUTTON = 28, 64


class _AbsentBlock(NamedTuple):
    """Neighbouring texts that the other side lacks, and the box around them and their shapes."""

    texts: list[Text]
    box: Box


def find_absent_texts(state: DiffState) -> None:
    """Add one finding for each missing or extra block, such as a card with its heading, its price and its button."""
    _find_missing(state)
    _find_extra(state)


def _find_missing(state: DiffState) -> None:
    matching = state.matching
    invisible = {pair.mockup: pair.page for pair in matching.unseen if pair.page.visibility is Visibility.INVISIBLE}
    paired = of_boxes(pair.mockup.box for pair in matching.pairs)
    for block in _blocks([*matching.missing, *invisible], paired, state.mockup, state):
        where = place(block.box, state.mockup.screen)
        if in_markup := [invisible[text] for text in block.texts if text in invisible]:
            detail, selector = say("pages.detail.invisible", place=where), in_markup[0].selector
        else:
            detail, selector = say("pages.detail.missing", place=where), ""
        finding = DiffFinding(DifferenceKind.MISSING, _names(block), detail, [block.box], [], selector, pushes=True)
        state.findings.append(finding)
        state.account_for(expected=[block.box])


def _find_extra(state: DiffState) -> None:
    paired = of_boxes(pair.page.box for pair in state.matching.pairs)
    for block in _blocks(state.matching.extra, paired, state.page, state):
        detail, selector = say("pages.detail.extra", place=place(block.box, state.page.screen)), block.texts[0].selector
        finding = DiffFinding(DifferenceKind.EXTRA, _names(block), detail, [], [block.box], selector, pushes=True)
        state.findings.append(finding)
        state.account_for(found=[block.box])


def _names(block: _AbsentBlock) -> list[Message]:
    if len(block.texts) == 1 and _looks_like_a_button(block.texts[0], block.box):
        return [text_name(replace(block.texts[0], role="button"))]
    return [text_name(text) for text in block.texts]


def _looks_like_a_button(text: Text, box: Box) -> bool:
    """A design tool's export has no button elements: there, a button is one line in the middle of a small box."""
    if len(text.lines) != 1 or text.role != "text" or not text.box.is_centred_in(box):
        return False
    return max(text.box.height + 6, _LOWEST_BUTTON) <= box.height <= _TALLEST_BUTTON and box.width > box.height


def _blocks(texts: Sequence[Text], paired: Nearby[Box], side: ShapeSet, state: DiffState) -> list[_AbsentBlock]:
    """Group the texts that have none of the `paired` texts between them. Within a block, symbols come last."""
    blocks: list[_AbsentBlock] = []
    for text in texts:
        block = _AbsentBlock([text], _with_its_shapes(text, side, state))
        while neighbour := next((other for other in blocks if _adjoin(other.box, block.box, paired)), None):
            blocks.remove(neighbour)
            block = _AbsentBlock(neighbour.texts + block.texts, around((neighbour.box, block.box)))
        blocks.append(block)
    order = {text: index for index, text in enumerate(side.screen.texts)}
    for block in blocks:
        block.texts.sort(key=lambda text: (text.symbolic, order.get(text, 0)))
    return blocks


def _with_its_shapes(text: Text, side: ShapeSet, state: DiffState) -> Box:
    """Return the box of a text together with the shapes around it that hold no paired text, such as its button."""
    box = text.box
    for shape in side.holders(text.tight_box):
        if side.held(shape) or (shape in state.counterpart and shape.box.area > box.area * _LARGEST_OWN_SHAPE):
            break
        box = around((box, shape.box))
    return box


def _adjoin(one: Box, other: Box, paired: Nearby[Box]) -> bool:
    if one.top - other.bottom >= _BLOCK_GAP or other.top - one.bottom >= _BLOCK_GAP:
        return False
    common, both = one.within(other), around((one, other))
    in_line = common.height > 0 or (common.width > -_BLOCK_GAP and common.height > -_BLOCK_GAP)
    return in_line and not any(box.share_in(both) > 0.5 for box in paired.at(both))
