"""Texts that only one side has, each with the button, card or row that came or went with it."""

from collections.abc import Sequence
from dataclasses import replace

from truepass.core.messages import Message, say
from truepass.pages.diff.findings import DiffFinding, Inquiry
from truepass.pages.diff.naming import place, text_name
from truepass.pages.diff.shape_matching import ShapeSet
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby, of_boxes
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Sight, Text

_BLOCK_GAP = 120


def find_absent_texts(inquiry: Inquiry) -> None:
    matching = inquiry.matching
    hidden = {pair.mockup: pair.page for pair in matching.unseen if pair.page.sight is Sight.INVISIBLE}
    kept = of_boxes(pair.mockup.box for pair in matching.pairs)
    for texts, box in _blocks([*matching.missing, *hidden], kept, inquiry.mockup, inquiry):
        where = place(box, inquiry.mockup.screen)
        unseen = [hidden[text] for text in texts if text in hidden]
        detail = say("pages.detail.invisible" if unseen else "pages.detail.missing", place=where)
        names, selector = _names(texts, box), unseen[0].selector if unseen else ""
        inquiry.findings.append(DiffFinding(DifferenceKind.MISSING, names, detail, [box], [], selector, pushes=True))
        inquiry.account_for(expected=[box])
    kept = of_boxes(pair.page.box for pair in matching.pairs)
    for texts, box in _blocks(matching.extra, kept, inquiry.page, inquiry):
        detail = say("pages.detail.extra", place=place(box, inquiry.page.screen))
        names = _names(texts, box)
        inquiry.findings.append(
            DiffFinding(DifferenceKind.EXTRA, names, detail, [], [box], texts[0].selector, pushes=True)
        )
        inquiry.account_for(found=[box])


def _names(texts: Sequence[Text], box: Box) -> list[Message]:
    """A design tool's export has no button elements: there, a button is one line in the middle of a small box."""
    first = texts[0]
    if len(texts) == len(first.lines) == 1 and first.role == "text":
        is_centred = abs(first.box.x - box.x) < 4 and abs(first.box.y - box.y) < 4
        if is_centred and max(first.box.height + 6, 28) <= box.height <= 64 and box.width > box.height:
            return [text_name(replace(first, role="button"))]
    return [text_name(text) for text in texts]


def _blocks(texts: Sequence[Text], kept: Nearby[Box], side: ShapeSet, inquiry: Inquiry) -> list[tuple[list[Text], Box]]:
    """Texts go together when nothing that both sides have lies between them."""
    blocks: list[tuple[list[Text], Box]] = []
    for text in texts:
        members, box = [text], _with_its_shape(text, side, inquiry)
        while neighbour := next((block for block in blocks if _adjoin(block[1], box, kept)), None):
            blocks.remove(neighbour)
            members, box = neighbour[0] + members, around((neighbour[1], box))
        blocks.append((members, box))
    order = {text: index for index, text in enumerate(side.screen.texts)}
    return [(sorted(members, key=lambda text: (text.symbolic, order.get(text, 0))), box) for members, box in blocks]


def _with_its_shape(text: Text, side: ShapeSet, inquiry: Inquiry) -> Box:
    box = text.box
    for shape in side.holders(text.box.grown(0, -text.lines[0].height / 4)):
        if side.held(shape) or (shape in inquiry.twin and shape.box.area > box.area * 30):
            break
        box = around((box, shape.box))
    return box


def _adjoin(one: Box, other: Box, kept: Nearby[Box]) -> bool:
    if one.top - other.bottom >= _BLOCK_GAP or other.top - one.bottom >= _BLOCK_GAP:
        return False
    common, both = one.within(other), around((one, other))
    in_line = common.height > 0 or (common.width > -_BLOCK_GAP and common.height > -_BLOCK_GAP)
    return in_line and not any(box.share_in(both) > 0.5 for box in kept.at(both))
