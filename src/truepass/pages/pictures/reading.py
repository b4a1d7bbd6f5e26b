"""Turning a picture into a screen, with the page as the guide to its texts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from truepass.core.messages import Message, say
from truepass.pages.color import Image
from truepass.pages.diff.ignored import DataRegion
from truepass.pages.diff.matching import Matching, TextPair, in_reading_order
from truepass.pages.diff.naming import several, text_name
from truepass.pages.diff.offsets import OffsetMap
from truepass.pages.geometry import Box, around
from truepass.pages.images import bounds, contrast, cut, gradient
from truepass.pages.nearby import ONE_LINE
from truepass.pages.pictures.exports import Export
from truepass.pages.pictures.lossy import smoothed
from truepass.pages.pictures.marks import EDGE, background_under
from truepass.pages.pictures.regions import find_shapes
from truepass.pages.pictures.search import ALIKE, PageText, TextMatch, TextSearch, page_texts
from truepass.pages.pictures.spelling import FullSizeImages
from truepass.pages.pictures.texts import TextReader
from truepass.pages.pictures.unread import find_unread_words, unread_texts, without_continuations
from truepass.pages.screen import WILDCARD, Screen, Shape, Text, Visibility

_EDGE_MARGIN = 8
"""A line this near to the picture's lower edge may be cut through on one side and whole on the other."""
_BESIDE_BAR = 32
"""Pixels beside a docked bar that lies across a long picture. They are not compared."""
_SAME_INK_COLOR = 60
"""Of 255."""
_LEAST_INK = 0.45
"""The picture may have a text that was not found if it has over this share of the text's ink in that place."""


class PictureReading(NamedTuple):
    mockup: Screen
    page: Screen
    """The page, with what cannot be compared with a picture cut off or marked as ignored."""
    matching: Matching
    unverified: list[Message]
    alike: list[Text]
    """The page's texts whose words the picture seems to have."""


def read_picture(
    export: Export, page: Screen, full_size: tuple[Image, Image], data: Sequence[DataRegion] = ()
) -> PictureReading:
    """Make a screen of the picture, and pair its texts with the page's.

    `full_size` are the page's `image` and `textless` at the picture's resolution. No words are looked for in the
    `data` regions.
    """
    page = _ignoring_beside_docked_bars(_cropped_to(export, page, data))

    # 1. Find the page's texts in the picture, and erase them there.
    wanted = [one for one in page_texts(page) if one.text.visibility is not Visibility.SCROLLED]
    search = TextSearch(export.image, page.image, data)
    search.find(wanted)
    matches, textless = list(search.found.values()), export.image.copy()
    erase(textless, [run.box for match in matches for run in match.runs])
    page, highlighted = _without_highlights(page, matches)

    # 2. Sort out what is left: texts that only the page has, and words that only the picture has.
    extra, indistinct = _sort_unfound(wanted, search, textless, page)
    page = replace(page, ignored=(*page.ignored, *(text.box.grown(text.size, 0) for text in indistinct)))
    unread = find_unread_words(search, textless, page)
    erase(textless, unread)
    unread, continued = without_continuations(unread, matches)

    # 3. Take the rest of the picture apart into shapes.
    if export.is_lossy:
        textless, page = smoothed(textless), replace(page, textless=smoothed(page.textless))
    shapes = tuple(find_shapes(textless, is_lossy=export.is_lossy))

    # 4. Tell how the picture draws each text that was found.
    reader = TextReader(matches, FullSizeImages(export.full_size, *full_size, export.scale))
    pairs = {
        match: TextPair(
            reader.as_drawn(match, is_plain=match not in highlighted, goes_on=match in continued), match.page_text.text
        )
        for match in matches
    }
    drawn = [pair.mockup for pair in pairs.values()]
    missing = unread_texts(unread, shapes, drawn)
    height, width = export.image.shape[:2]
    mockup = Screen(export.viewport, export.image, textless, (*drawn, *missing), shapes, (), width, height)
    matching = _matching(list(pairs.values()), missing, extra)
    alike = [match.page_text.text for match in matches if match.likeness.usual >= ALIKE]
    return PictureReading(mockup, page, matching, _unconfirmed_wording(pairs, reader, indistinct), alike)


def _cropped_to(export: Export, page: Screen, data: Sequence[DataRegion]) -> Screen:
    """Cut the page off where a picture of one screen ends. Lines that this would cut through are ignored."""
    if not export.is_one_screen or len(page.image) <= len(export.image):
        return page
    # More rows push that end down.
    pushes = (0, _push_of_ignored(export, page), *(region.edges.last_dy for region in data))
    height = len(export.image) + round(max(pushes))
    if len(page.image) <= height:
        return page
    frame = page.box._replace(bottom=height)
    texts, cut_through = [], []
    for text in page.texts:
        if whole_lines := tuple(line for line in text.lines if line.bottom <= height - _EDGE_MARGIN):
            texts.append(replace(text, lines=whole_lines))
        cut_through += [
            line.grown(0, 4)
            for line in text.lines
            if line.top < height + _EDGE_MARGIN and line.bottom > height - _EDGE_MARGIN
        ]
    return replace(
        page,
        image=page.image[:height],
        textless=page.textless[:height],
        texts=tuple(texts),
        shapes=tuple(replace(shape, box=shape.box.within(frame)) for shape in page.shapes if shape.box.top < height),
        ignored=(*page.ignored, *cut_through),
    )


def _push_of_ignored(export: Export, page: Screen) -> float:
    """Return how much lower the page has what follows an ignored block than the picture has."""
    end = min((box.bottom for box in page.ignored if box.height > ONE_LINE), default=math.inf)
    if not (below := tuple(text for text in page.texts if end <= text.box.top < end + len(export.image))):
        return 0
    search = TextSearch(export.image, page.image)
    search.find_by_look(page_texts(replace(page, texts=below)))
    return median([pair.dy for pair in search.pairs] or [0])


def _ignoring_beside_docked_bars(page: Screen) -> Screen:
    """A bar in the middle of a long picture cuts through what lies there, and a small offset changes where."""
    bands = []
    for bar in (shape.box for shape in page.shapes if _is_docked_bar(shape, page)):
        bands.append(bar._replace(top=bar.top - _BESIDE_BAR, bottom=bar.top))
        bands.append(bar._replace(top=bar.bottom, bottom=bar.bottom + _BESIDE_BAR))
    cut_through = [text for text in page.texts if any(text.box.within(band).area for band in bands)]
    texts = tuple(text for text in page.texts if text not in cut_through)
    return replace(page, texts=texts, ignored=(*page.ignored, *bands, *(text.box for text in cut_through)))


def _is_docked_bar(shape: Shape, page: Screen) -> bool:
    is_in_the_middle = page.viewport.height / 2 < shape.box.top and shape.box.bottom < page.box.height - _EDGE_MARGIN
    return shape.pinned and shape.solid and shape.box.width > page.box.width * 0.8 and is_in_the_middle


def erase(image: Image, boxes: Sequence[Box]) -> None:
    """Paint over each box with what lies around it."""
    for box in boxes:
        area = box.grown(2).within(bounds(image))
        image[area.pixels] = background_under(image, area)


def _without_highlights(page: Screen, matches: Sequence[TextMatch]) -> tuple[Screen, set[TextMatch]]:
    """Ignore the page's highlights, since the picture's were erased with their text. Also return whose they were."""
    highlights: list[Shape] = []
    highlighted = set()
    for match in matches:
        if own := _highlights(match.page_text.text, page):
            highlights += own
            highlighted.add(match)
    dropped = set(highlights)
    shapes = tuple(shape for shape in page.shapes if shape not in dropped)
    return replace(page, shapes=shapes, ignored=(*page.ignored, *(shape.box for shape in highlights))), highlighted


def _highlights(text: Text, page: Screen) -> list[Shape]:
    """Return what is painted behind a part of a sentence, such as inline code."""
    lines = [line.grown(2, 6) for line in text.lines]
    inline = (shape for shape in page.nearby.at(text.box, 8) if any(line.holds(shape.box) for line in lines))
    return [shape for shape in inline if shape.box.width < text.box.width * 0.8]


def _sort_unfound(
    wanted: Sequence[PageText], search: TextSearch, textless: Image, page: Screen
) -> tuple[list[Text], list[Text]]:
    """Of the texts that were not found, return those that the picture lacks, and those that it may have after all."""
    to_picture = search.offset_map()
    extra, indistinct = [], []
    for one in wanted:
        if one in search.found or not one.lines:
            continue
        if _is_hard_to_make_out(one, textless, page, to_picture):
            indistinct.append(one.text)
        else:
            extra.append(one.text)
    return extra, indistinct


def _is_hard_to_make_out(page_text: PageText, textless: Image, page: Screen, to_picture: OffsetMap) -> bool:
    """Whether the picture has ink of the text's colour in its place, though on a photo or run into other marks."""
    box = around(line.box for line in page_text.lines).grown(2)
    color = np.array(page_text.lines[0].color, np.uint8)

    def ink(pixels: Image) -> int:
        return int(np.count_nonzero((contrast(pixels, color) < _SAME_INK_COLOR) & (gradient(pixels) > EDGE)))

    of_background = ink(cut(page.textless, box))
    in_picture, in_page = ink(cut(textless, to_picture.mapped(box))), ink(cut(page.image, box))
    return in_picture - of_background > (in_page - of_background) * _LEAST_INK


def _matching(pairs: Sequence[TextPair], missing: list[Text], extra: list[Text]) -> Matching:
    readable = in_reading_order(pair for pair in pairs if pair.page.present)
    return Matching(readable, [pair for pair in pairs if not pair.page.present], missing, extra)


def _unconfirmed_wording(
    pairs: dict[TextMatch, TextPair], reader: TextReader, indistinct: Sequence[Text]
) -> list[Message]:
    """Name the texts whose wording the picture neither confirms nor contradicts."""
    unproven = [
        pair.page for match, pair in pairs.items() if not reader.is_sure(match) and pair.mockup.key == pair.page.key
    ]
    worded = [
        text for text in (*unproven, *indistinct) if text.present and not text.symbolic and WILDCARD not in text.key
    ]
    if not worded:
        return []
    return [say("pages.unverified.wording", count=len(worded), elements=several([text_name(text) for text in worded]))]
