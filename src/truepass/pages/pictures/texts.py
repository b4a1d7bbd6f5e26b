"""What a picture's text is like, told as changes to the page's text that was found there."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from truepass.pages.color import Color, distance
from truepass.pages.pictures.search import ALIKE, Sighting
from truepass.pages.pictures.spelling import Proofreading, Sheets, proofread
from truepass.pages.screen import UNREAD, WILDCARD, Sight, Span, Text

_SIZE_TOLERANCE = 0.13
_COLOR_TOLERANCE = 14.0
"""CIEDE2000. The colour of thin strokes is an estimate."""
_UNLIKE = 0.72
_FOREIGN = 0.45
"""The worst likeness under which a letter is another one, even in a text that is otherwise the same."""
_SMALL_TYPE = 20
"""Pixels of the picture."""
_STRETCH = 6
"""Letters."""
_BOLDER = 1.27
_REGULAR, _BOLD = 400, 700


class TextReader:
    def __init__(self, sightings: Sequence[Sighting], sheets: Sheets) -> None:
        legible = [one for one in sightings if one.sought.lines and not one.sought.text.symbolic]
        self._scale = sheets.scale
        self._proofs = {one: _proof(one, sheets) for one in legible}
        whole = [one.sought.text for one in legible if self._proofs[one].is_whole]
        self._scripts = {script for text in whole for script in _scripts(text)}
        self._is_one_font = len(whole) >= max(len(legible) * 0.6, 2)
        self._is_like_font = sum(one.identical for one in sightings) >= max(len(sightings) * 0.6, 3)

    def is_sure(self, sighting: Sighting) -> bool:
        """Whether the picture has the very same words."""
        return sighting in self._proofs and self._proofs[sighting].is_whole

    def as_drawn(self, sighting: Sighting, *, is_plain: bool, goes_on: bool) -> Text:
        """The page's text, changed in whatever the picture clearly shows to be otherwise.

        `is_plain` is False for a text with highlights behind some of its words. `goes_on` says that the picture
        has words where the page cuts this text off.
        """
        text, page, like = sighting.pair.mockup, sighting.sought.text, sighting.likeness
        if not sighting.sought.lines or WILDCARD in text.key or text.symbolic:
            return text
        if page.sight is not Sight.SEEN:
            # The picture may cut it off just as the page does.
            return replace(text, sight=page.sight, shown=page.shown) if like.wider < 1.15 and not goes_on else text
        spans, proof = text.spans, self._proofs[sighting]
        if proof.is_whole:
            return replace(text, spans=_recolored(spans, proof.colors))
        if _is_resized(sighting):
            spans = tuple(span._replace(size=round(span.size * like.wider)) for span in spans)
        elif weight := self._other_weight(sighting):
            spans = tuple(span._replace(weight=weight) for span in spans)
        elif self._is_misspelt(sighting) or _has_other_words(sighting, self._is_like_font and is_plain):
            return replace(text, spans=(spans[0]._replace(words=UNREAD),), beside=page.words)
        drawn, shown = sighting.lines[0].color, sighting.sought.lines[0].color
        if distance(drawn, shown) > (_COLOR_TOLERANCE * 0.6 if sighting.identical else _COLOR_TOLERANCE):
            spans = tuple(span._replace(color=drawn) for span in spans)
        return replace(text, spans=spans)

    def _is_misspelt(self, sighting: Sighting) -> bool:
        """Two fonts may share their fallback for Hangul and differ in their digits, so each script needs a witness."""
        text = sighting.sought.text
        # A word within a sentence may be a little bolder or smaller than it was drawn, and then has other letters.
        is_even = len({(span.size, span.weight, span.face) for span in text.spans if span.words.strip()}) == 1
        has_witness = _scripts(text) <= self._scripts
        # Dashes and colons stand higher in a page marked as Korean, and in small type they touch their neighbours.
        if text.size * self._scale < _SMALL_TYPE and set(text.key) & set("-:~"):
            return False
        return self._is_one_font and has_witness and is_even and self._proofs[sighting].is_misspelt

    def _other_weight(self, sighting: Sighting) -> int | None:
        weights = {span.weight for span in sighting.sought.text.spans}
        if not self._is_one_font or sighting.likeness.usual < 0.9 or len(weights) > 1:
            return None
        bolder = sighting.lines[0].boldness / sighting.sought.lines[0].boldness
        if bolder > _BOLDER and max(weights) <= _REGULAR:
            return _BOLD
        return _REGULAR if bolder < 1 / _BOLDER and max(weights) >= _BOLD else None


def _proof(sighting: Sighting, sheets: Sheets) -> Proofreading:
    drawn, shown = ([line.box for line in lines] for lines in (sighting.lines, sighting.sought.lines))
    return proofread(sheets, drawn, shown, sighting.sought.text.size)


def _scripts(text: Text) -> set[bool]:
    return {letter.isascii() for letter in text.key if letter.isalnum()}


def _recolored(spans: tuple[Span, ...], colors: Sequence[tuple[Color, Color]]) -> tuple[Span, ...]:
    """Each letter belongs to the span whose colour is nearest, so that a link in a sentence has its own."""
    own = {span.color for span in spans}
    letters: dict[Color, list[tuple[Color, Color]]] = {}
    for drawn, shown in colors:
        nearest = min(own, key=lambda color: sum(abs(one - other) for one, other in zip(color, shown, strict=True)))
        letters.setdefault(nearest, []).append((drawn, shown))
    changed = {}
    for color, pairs in letters.items():
        # Where the page has lost a link's colour, only a stretch of the letters differs.
        for start in range(0, max(len(pairs) - _STRETCH, 0) + 1, _STRETCH // 2):
            drawn, shown = (_usual(side) for side in zip(*pairs[start : start + _STRETCH], strict=True))
            if distance(drawn, shown) > _COLOR_TOLERANCE:
                changed[color] = drawn
        drawn, shown = (_usual(side) for side in zip(*pairs, strict=True))
        if distance(drawn, shown) > _COLOR_TOLERANCE * 0.6:
            changed[color] = drawn
    return tuple(span._replace(color=changed.get(span.color, span.color)) for span in spans)


def _usual(colors: Sequence[Color]) -> Color:
    red, green, blue = (round(median(channel)) for channel in zip(*colors, strict=True))
    return red, green, blue


def _is_resized(sighting: Sighting) -> bool:
    like = sighting.likeness
    is_larger_or_smaller = min(abs(like.taller - 1), abs(like.wider - 1)) > _SIZE_TOLERANCE
    return is_larger_or_smaller and abs(like.wider / like.taller - 1) < 0.12 and like.usual >= ALIKE


def _has_other_words(sighting: Sighting, is_like_font: bool) -> bool:
    if sighting.identical:
        return False
    like = sighting.likeness
    stretched = abs(np.log(like.wider / like.taller))
    if is_like_font and len(sighting.lines) == len(sighting.sought.lines) == 1:
        return bool(like.worst < _UNLIKE or stretched > 0.2) and (like.usual < 0.9 or like.worst < _FOREIGN)
    if is_like_font and _breaks_alike(sighting):
        return like.worst < _FOREIGN
    return bool(stretched > 0.35 and like.usual < ALIKE)


def _breaks_alike(sighting: Sighting) -> bool:
    """A paragraph that breaks elsewhere is unlike itself at each break."""
    ones, others = sighting.lines, sighting.sought.lines
    return len(ones) == len(others) and all(
        abs(one.box.width - other.box.width) < other.box.height * 2 for one, other in zip(ones, others, strict=True)
    )
