"""What a picture's text is like, told as changes to the page's text that was found there."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from truepass.pages.color import Color, distance
from truepass.pages.pictures.search import ALIKE, TextMatch
from truepass.pages.pictures.spelling import FullSizeImages, Proofreading, proofread
from truepass.pages.screen import UNREAD, WILDCARD, Span, Text, Visibility

_SIZE_TOLERANCE = 0.13
_COLOR_TOLERANCE = 14.0
"""In CIEDE2000. The colour of thin strokes is an estimate."""
_CLOSE_COLOR_TOLERANCE = _COLOR_TOLERANCE * 0.6
"""For a whole text in the same font, where the estimate errs alike on both sides."""
_UNLIKE = 0.72
"""The worst likeness under which one line in a similar font may have other words."""
_OTHER_LETTER = 0.45
"""The worst likeness under which a letter is another one, even in a text that is otherwise the same."""
_SMALL_TYPE = 20
"""A font size, in pixels of the picture."""
_STRETCH = 6
"""Colours are also compared over stretches of this many letters."""
_BOLDER = 1.27
"""Bold type has more than this many times the ink of regular type."""
_REGULAR, _BOLD = 400, 700


class TextReader:
    """Proofreads all matches, and then tells of each how the picture draws it."""

    def __init__(self, matches: Sequence[TextMatch], images: FullSizeImages) -> None:
        legible = [one for one in matches if one.page_text.has_words]
        self._scale = images.scale
        self._proofs = {one: _proof(one, images) for one in legible}
        whole = [one.page_text.text for one in legible if self._proofs[one].is_whole]
        self._proven_scripts = {script for text in whole for script in _scripts(text)}
        # Other letters mean other words only if most texts show that both sides use one font.
        self._is_same_font = len(whole) >= max(len(legible) * 0.6, 2)
        identical = [one for one in matches if one.identical]
        self._is_similar_font = len(identical) >= max(len(matches) * 0.6, 3)

    def is_sure(self, match: TextMatch) -> bool:
        """Whether the picture was shown, letter by letter, to have the very same words."""
        return match in self._proofs and self._proofs[match].is_whole

    def as_drawn(self, match: TextMatch, *, is_plain: bool, goes_on: bool) -> Text:
        """Return the page's text, changed in whatever the picture clearly shows to be otherwise.

        `is_plain` is False for a text with highlights behind some of its words. `goes_on` says that the picture
        has words where the page cuts this text off.
        """
        text, page, like = match.pair.mockup, match.page_text.text, match.likeness
        if not match.page_text.has_words or WILDCARD in text.key:
            return text
        if page.visibility is not Visibility.VISIBLE:
            # The picture may cut it off just as the page does.
            return (
                replace(text, visibility=page.visibility, shown=page.shown)
                if like.wider < 1.15 and not goes_on
                else text
            )
        if self.is_sure(match):
            return replace(text, spans=_recolored(text.spans, self._proofs[match].colors))
        return self._estimated(match, is_plain=is_plain)

    def _estimated(self, match: TextMatch, *, is_plain: bool) -> Text:
        """Explain why not every letter matched: by another size, else another weight, else other words."""
        text, page, like = match.pair.mockup, match.page_text.text, match.likeness
        spans = text.spans
        if _is_resized(match):
            spans = tuple(span._replace(size=round(span.size * like.wider)) for span in spans)
        elif weight := self._other_weight(match):
            spans = tuple(span._replace(weight=weight) for span in spans)
        elif self._is_misspelt(match) or _has_other_words(match, self._is_similar_font and is_plain):
            return replace(text, spans=(spans[0]._replace(words=UNREAD),), beside=page.words)
        drawn, shown = match.lines[0].color, match.page_text.lines[0].color
        if distance(drawn, shown) > (_CLOSE_COLOR_TOLERANCE if match.identical else _COLOR_TOLERANCE):
            spans = tuple(span._replace(color=drawn) for span in spans)
        return replace(text, spans=spans)

    def _is_misspelt(self, match: TextMatch) -> bool:
        """Whether the picture has another letter in the same font.

        Two fonts may share their fallback for Hangul and differ in their digits, so for each of the text's scripts some
        other text must have matched in full.
        """
        text = match.page_text.text
        # A word within a sentence may be a little bolder or smaller than it was drawn, and then has other letters.
        has_one_style = len({(span.size, span.weight, span.face) for span in text.spans if span.words.strip()}) == 1
        is_proven_script = _scripts(text) <= self._proven_scripts
        # Dashes and colons stand higher in a page marked as Korean, and in small type they touch their neighbours.
        if text.size * self._scale < _SMALL_TYPE and set(text.key) & set("-:~"):
            return False
        return self._is_same_font and is_proven_script and has_one_style and self._proofs[match].is_misspelt

    def _other_weight(self, match: TextMatch) -> int | None:
        weights = {span.weight for span in match.page_text.text.spans}
        if not self._is_same_font or match.likeness.usual < 0.9 or len(weights) > 1:
            return None
        bolder = match.lines[0].boldness / match.page_text.lines[0].boldness
        if bolder > _BOLDER and max(weights) <= _REGULAR:
            return _BOLD
        return _REGULAR if bolder < 1 / _BOLDER and max(weights) >= _BOLD else None


def _proof(match: TextMatch, images: FullSizeImages) -> Proofreading:
    drawn, shown = ([line.box for line in lines] for lines in (match.lines, match.page_text.lines))
    return proofread(images, drawn, shown, match.page_text.text.size)


def _scripts(text: Text) -> set[str]:
    return {"ascii" if letter.isascii() else "other" for letter in text.key if letter.isalnum()}


def _recolored(spans: tuple[Span, ...], colors: Sequence[tuple[Color, Color]]) -> tuple[Span, ...]:
    """Give each span the colour that the picture has for it. `colors` has each letter's, in the picture and the page.

    A letter belongs to the span whose colour is nearest, so that a link in a sentence has its own.
    """
    own = {span.color for span in spans}
    letters: dict[Color, list[tuple[Color, Color]]] = {}
    for drawn, shown in colors:
        nearest = min(own, key=lambda color: sum(abs(one - other) for one, other in zip(color, shown, strict=True)))
        letters.setdefault(nearest, []).append((drawn, shown))
    changed = {}
    for color, pairs in letters.items():
        # Where the page has lost a link's colour, only a stretch of the letters differs.
        for start in range(0, max(len(pairs) - _STRETCH, 0) + 1, _STRETCH // 2):
            drawn, shown = (_median_color(side) for side in zip(*pairs[start : start + _STRETCH], strict=True))
            if distance(drawn, shown) > _COLOR_TOLERANCE:
                changed[color] = drawn
        drawn, shown = (_median_color(side) for side in zip(*pairs, strict=True))
        if distance(drawn, shown) > _CLOSE_COLOR_TOLERANCE:
            changed[color] = drawn
    return tuple(span._replace(color=changed.get(span.color, span.color)) for span in spans)


def _median_color(colors: Sequence[Color]) -> Color:
    red, green, blue = (round(median(channel)) for channel in zip(*colors, strict=True))
    return red, green, blue


def _is_resized(match: TextMatch) -> bool:
    like = match.likeness
    is_larger_or_smaller = min(abs(like.taller - 1), abs(like.wider - 1)) > _SIZE_TOLERANCE
    return is_larger_or_smaller and like.keeps_proportions and like.usual >= ALIKE


def _has_other_words(match: TextMatch, is_similar_font: bool) -> bool:
    """Whether the look alone shows other words. In another font, only a very different length does."""
    if match.identical:
        return False
    like = match.likeness
    stretched = abs(np.log(like.wider / like.taller))
    if is_similar_font and len(match.lines) == len(match.page_text.lines) == 1:
        return bool(like.worst < _UNLIKE or stretched > 0.2) and (like.usual < 0.9 or like.worst < _OTHER_LETTER)
    if is_similar_font and _breaks_alike(match):
        return like.worst < _OTHER_LETTER
    return bool(stretched > 0.35 and like.usual < ALIKE)


def _breaks_alike(match: TextMatch) -> bool:
    """Whether both have lines of about the same lengths. A paragraph that breaks elsewhere is unlike itself there."""
    ones, others = match.lines, match.page_text.lines
    return len(ones) == len(others) and all(
        abs(one.box.width - other.box.width) < other.box.height * 2 for one, other in zip(ones, others, strict=True)
    )
