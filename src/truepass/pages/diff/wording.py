"""Differences within a text that both sides have: its words, size, colour and type."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from truepass.core.messages import Message, say
from truepass.pages.color import distance, hex_code
from truepass.pages.diff.findings import DiffFinding
from truepass.pages.diff.matching import TextPair, same_words
from truepass.pages.diff.naming import quote, text_name
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import UNREAD, Span, Text, wording_key

SIZE_TOLERANCE = 0.1
COLOR_TOLERANCE = 6.0
"""CIEDE2000. Thin strokes hide more than a flat area does."""
_WEIGHT_STEP = 300

_Value = TypeVar("_Value")


def text_findings(pair: TextPair) -> Iterator[DiffFinding]:
    mockup, page = pair.mockup, pair.page

    def finding(kind: DifferenceKind, detail: Message, *, shared: bool = True, pushes: bool = False) -> DiffFinding:
        cause = detail.text() if shared else None
        return DiffFinding(kind, [text_name(mockup)], detail, [mockup.box], [page.box], page.selector, cause, pushes)

    if mockup.words == UNREAD:
        yield DiffFinding(
            DifferenceKind.TEXT,
            [text_name(page)],
            say("pages.detail.other_words"),
            [mockup.box],
            [page.box],
            page.selector,
            pushes=True,
        )
        return
    if not same_words(mockup.key, page.key):
        expected, found = _excerpts(mockup.words, page.words)
        detail = say("pages.detail.text", expected=expected, found=found)
        yield finding(DifferenceKind.TEXT, detail, pushes=True)
        return
    if pair.live or mockup.symbolic:
        return
    letters = list(zip(_letters(mockup), _letters(page), strict=False))

    def change(
        read: Callable[[Span], _Value], differ: Callable[[_Value, _Value], bool]
    ) -> tuple[_Value, _Value] | None:
        counts = Counter((read(one), read(other)) for one, other in letters)
        return next((values for values, _count in counts.most_common() if differ(*values)), None)

    if sizes := change(lambda span: span.size, lambda one, other: abs(other / one - 1) > SIZE_TOLERANCE):
        before, after = (f"{round(size, 1):g}" for size in sizes)
        yield finding(DifferenceKind.SIZE, say("pages.detail.font_size", expected=before, found=after), pushes=True)
    if colors := change(lambda span: span.color, lambda one, other: distance(one, other) > COLOR_TOLERANCE):
        before, after = map(hex_code, colors)
        yield finding(DifferenceKind.COLOR, say("pages.detail.text_color", expected=before, found=after))
    if weights := change(lambda span: span.weight, lambda one, other: abs(one - other) >= _WEIGHT_STEP):
        yield finding(DifferenceKind.TEXT, say("pages.detail.weight", expected=weights[0], found=weights[1]))
    # The face is told from a Latin letter, and says nothing of other scripts.
    if mockup.key.isascii() and (faces := change(lambda span: span.face, lambda one, other: one != other)):
        should, does = (say(f"pages.face.{face}") for face in faces)
        yield finding(DifferenceKind.TEXT, say("pages.detail.face", expected=should, found=does))


def _letters(text: Text) -> list[Span]:
    return [span for span in text.spans for letter in wording_key(span.words) if letter.isalnum()]


def _excerpts(one: str, other: str) -> tuple[str, str]:
    """Both wordings, from shortly before the place where they part."""
    start = next(
        (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right),
        min(len(one), len(other)),
    )
    start = one.rfind(" ", 0, start - 20) + 1 if start > 40 else 0
    lead = "…" if start else ""
    return lead + quote(one[start:], 80), lead + quote(other[start:], 80)
