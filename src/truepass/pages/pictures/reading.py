"""Turning a picture into a screen, with the page as the guide to its texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from truepass.core.messages import Message, say
from truepass.pages.color import Floats, Image
from truepass.pages.diff.drift import Drift
from truepass.pages.diff.matching import Matching, TextPair, in_reading_order
from truepass.pages.diff.naming import several, text_name
from truepass.pages.diff.pixels import cut
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby
from truepass.pages.pictures.exports import Export
from truepass.pages.pictures.lossy import smoothed
from truepass.pages.pictures.marks import EDGE, Word, ground_under
from truepass.pages.pictures.regions import find_shapes
from truepass.pages.pictures.search import Search, Sighting, Sought, sought_in
from truepass.pages.pictures.spelling import Sheets
from truepass.pages.pictures.texts import TextReader
from truepass.pages.screen import UNREAD, WILDCARD, Screen, Shape, Sight, Span, Text, contrast, gradient

_BAND = 32


class PictureReading(NamedTuple):
    mockup: Screen
    page: Screen
    matching: Matching
    unverified: list[Message]


def read_picture(export: Export, page: Screen, fine: tuple[Image, Image]) -> PictureReading:
    """`fine` are the page's `image` and `bare` at the export's resolution."""
    image, page = export.image, _beside_docked_bars(_within(page, export))
    texts = [one for one in sought_in(page) if one.text.sight is not Sight.SCROLLED]
    search = Search(image, page.image)
    search.find(texts)
    drift, sightings, bare = search.drift, list(search.found.values()), image.copy()
    for run in (run for sighting in sightings for run in sighting.runs):
        _erase(bare, run.box)
    highlighted = {one: shapes for one in sightings if (shapes := _highlights(one.sought.text, page))}
    page = _without_highlights(page, [shape for shapes in highlighted.values() for shape in shapes])
    lost = [one for one in texts if one not in search.found and one.lines]
    blurred = dict.fromkeys(one.text for one in lost if _is_hard_to_make_out(one, bare, page, drift))
    page = replace(page, ignored=(*page.ignored, *(text.box.grown(text.size, 0) for text in blurred)))
    unread = list(_left_over(search, bare, page))
    for box in unread:
        _erase(bare, box)
    hidden = (one for one in sightings if one.sought.text.sight in (Sight.CLIPPED, Sight.COVERED))
    sequels = {box: one for one in hidden for box in unread if _continues(box, one)}
    unread = [box for box in unread if box not in sequels]
    if export.is_lossy:
        bare, page = smoothed(bare), replace(page, bare=smoothed(page.bare))
    shapes = find_shapes(bare, is_lossy=export.is_lossy)
    going_on = set(sequels.values())
    reader = TextReader(sightings, Sheets(export.fine, *fine, export.scale))
    pairs = {
        one: TextPair(reader.as_drawn(one, is_plain=one not in highlighted, goes_on=one in going_on), one.sought.text)
        for one in sightings
    }
    known = (pair.mockup for pair in pairs.values() if not pair.mockup.symbolic and UNREAD not in pair.mockup.key)
    surroundings = Nearby(shapes, lambda shape: shape.box), Nearby(known, lambda text: text.box)
    missing = [_unread_text(box, *surroundings) for box in unread]
    matching = Matching(
        in_reading_order(pair for pair in pairs.values() if pair.page.present),
        [pair for pair in pairs.values() if not pair.page.present],
        missing,
        [one.text for one in lost if one.text not in blurred],
    )
    unsure = [pair.page for one, pair in pairs.items() if not reader.is_sure(one) and pair.mockup.key == pair.page.key]
    unsure = [text for text in (*unsure, *blurred) if text.present and not text.symbolic and WILDCARD not in text.key]
    notes = (
        [say("pages.unverified.wording", count=len(unsure), elements=several([*map(text_name, unsure)]))]
        if unsure
        else []
    )
    drawn = (*(pair.mockup for pair in pairs.values()), *missing)
    height, width = image.shape[:2]
    return PictureReading(
        Screen(export.viewport, image, bare, drawn, tuple(shapes), (), width, height), page, matching, notes
    )


def _within(page: Screen, export: Export) -> Screen:
    height = len(export.image)
    if not export.is_one_screen or len(page.image) <= height:
        return page
    frame = page.box._replace(bottom=height)
    texts = [
        replace(text, lines=lines)
        for text in page.texts
        if (lines := tuple(box for box in text.lines if box.bottom <= height - 8))
    ]
    halved = [
        box.grown(0, 4) for text in page.texts for box in text.lines if box.top < height + 8 and box.bottom > height - 8
    ]
    shapes = [replace(shape, box=shape.box.within(frame)) for shape in page.shapes if shape.box.top < height]
    pixels = {"image": page.image[:height], "bare": page.bare[:height]}
    return replace(page, **pixels, texts=tuple(texts), shapes=tuple(shapes), ignored=(*page.ignored, *halved))  # type: ignore[arg-type]


def _beside_docked_bars(page: Screen) -> Screen:
    """A bar in the middle of a long picture cuts through what lies there, and a little drift changes where."""
    bars = [
        shape.box
        for shape in page.shapes
        if shape.pinned and shape.solid and shape.box.width > page.box.width * 0.8
        if page.viewport.height / 2 < shape.box.top and shape.box.bottom < page.box.height - 8
    ]
    bands = [
        band
        for bar in bars
        for band in (
            bar._replace(top=bar.top - _BAND, bottom=bar.top),
            bar._replace(top=bar.bottom, bottom=bar.bottom + _BAND),
        )
    ]
    cut_through = [text for text in page.texts if any(text.box.within(band).area for band in bands)]
    texts = tuple(text for text in page.texts if text not in cut_through)
    return replace(page, texts=texts, ignored=(*page.ignored, *bands, *(text.box for text in cut_through)))


def _highlights(text: Text, page: Screen) -> list[Shape]:
    """What is painted behind a part of a sentence, such as inline code."""
    lines = [line.grown(2, 6) for line in text.lines]
    inline = (shape for shape in page.nearby.at(text.box, 8) if any(line.holds(shape.box) for line in lines))
    return [shape for shape in inline if shape.box.width < text.box.width * 0.8]


def _without_highlights(page: Screen, gone: Sequence[Shape]) -> Screen:
    """The picture's were erased with their text."""
    ignored = (*page.ignored, *(shape.box for shape in gone))
    dropped = set(gone)
    return replace(page, shapes=tuple(shape for shape in page.shapes if shape not in dropped), ignored=ignored)


def _erase(image: Image, box: Box) -> None:
    box = box.grown(2).within(Box(0, 0, image.shape[1], image.shape[0]))
    image[box.pixels] = ground_under(image, box)


def _edges(image: Image, box: Box) -> int:
    return int(np.count_nonzero(gradient(cut(image, box)) > EDGE))


def _is_hard_to_make_out(sought: Sought, bare: Image, page: Screen, drift: Drift) -> bool:
    """Whether the picture has ink of the text's colour in its place, though on a photo or run into other marks."""
    box = around(line.box for line in sought.lines).grown(2)
    there, color = drift.carried(box), np.array(sought.lines[0].color, np.uint8)
    drawn, own, under = (
        np.count_nonzero((contrast(pixels, color) < 60) & (gradient(pixels) > EDGE))
        for pixels in (cut(bare, there), cut(page.image, box), cut(page.bare, box))
    )
    return bool(drawn - under > (own - under) * 0.45)


def _left_over(search: Search, bare: Image, page: Screen) -> Iterator[Box]:
    """Marks that look like text, where the page has neither a text nor a drawing."""
    drift = Drift([sighting.pair for sighting in search.found.values()])
    for row in search.rows:
        for words in _phrases([word for word in row if word not in search.taken]):
            box = around(word.box for word in words)
            if box.height >= 7 and box.width > box.height * 1.35 and _has_strokes(bare, box, words[0]):
                drawn = max(_edges(page.bare, box.shifted(*offset).grown(3)) for offset in drift.offsets(box)[:4])
                if drawn < _edges(bare, box.grown(3)) * 0.6:
                    yield box


def _continues(box: Box, sighting: Sighting) -> bool:
    """Whether unread words lie where a text that the page cuts off or covers would go on."""
    text, drawn = sighting.sought.text, sighting.pair.mockup
    whole = text.box.shifted(drawn.box.left - text.box.left, drawn.box.top - text.box.top)
    return box.share_in(whole.grown(text.size, text.size * 2)) > 0.7


def _phrases(words: Sequence[Word]) -> list[list[Word]]:
    phrases: list[list[Word]] = []
    for word in words:
        if (
            phrases
            and word.box.left - phrases[-1][-1].box.right < max(word.box.height, phrases[-1][-1].box.height) * 0.8
        ):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return phrases


def _has_strokes(image: Image, box: Box, word: Word) -> bool:
    ink = contrast(image[box.pixels], np.array(word.ground, np.uint8))
    inked = ink > ink.max() * 0.5
    crossings = np.count_nonzero(inked[:, 1:] & ~inked[:, :-1], axis=1) + inked[:, 0]
    return bool(inked.mean() < 0.65 and np.quantile(crossings, 0.7) >= max(3, box.width / box.height * 0.9))


def _unread_text(box: Box, shapes: Nearby[Shape], known: Nearby[Text]) -> Text:
    frames = [shape.box for shape in shapes.at(box, 2) if shape.box.holds(box) and shape.box.height < box.height * 5]
    role = "button" if any(abs(frame.x - box.x) < 4 and abs(frame.y - box.y) < 4 for frame in frames) else "text"
    nearest = [known.items[at].words for at in known.nearest(box, 1, _gaps)[0]]
    span = Span(UNREAD, box.height, 400, (0, 0, 0), "sans")
    return Text((span,), (box.grown(0, 2),), role, beside="".join(nearest))


def _gaps(box: Box, boxes: Floats) -> Floats:
    return np.asarray((np.maximum(boxes[:, :2], box[:2]) - np.minimum(boxes[:, 2:], box[2:])).max(axis=1))
