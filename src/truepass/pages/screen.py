"""A captured page or mockup: its pixels, its texts and its painted shapes, with the markup left behind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from truepass.pages.color import Color, Image
from truepass.pages.geometry import Box, Viewport, around
from truepass.pages.nearby import Nearby

WILDCARD = "\ufffc"
"""Stands in a text for a part that is ignored."""
UNREAD = "\ufffd"
"""Stands for the words of a text that a picture shows."""

# Characters that look alike, or like nothing, in most fonts.
_FOLDS = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "−": "-", "…": "...", "￦": "₩"}
    | dict.fromkeys("·∙・ㆍ◦▪■●", "•")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff")
)


def wording_key(words: str) -> str:
    """The words as they are compared: spacing is a matter of markup and wrapping."""
    return "".join(words.translate(_FOLDS).split())


class Sight(Enum):
    SEEN = auto()
    SCROLLED = auto()
    """Out of the capture, but a person could scroll to it."""
    CLIPPED = auto()
    COVERED = auto()
    INVISIBLE = auto()


class Span(NamedTuple):
    words: str
    size: float
    weight: int
    color: Color
    face: str
    """`sans`, `serif` or `mono`."""


@dataclass(frozen=True, eq=False)
class Shape:
    """Something painted: a background, a border, an icon, a picture."""

    box: Box
    role: str
    name: str = ""
    selector: str = ""
    picture: bool = False
    solid: bool = False
    """It hides all that lies under it."""
    pinned: bool = False
    """It stays in place while the page scrolls."""
    layer: int = 0
    node: int = -1
    radius: float = 0


@dataclass(frozen=True, eq=False)
class Text:
    """A label, a paragraph, the value of a field: words that flow together."""

    spans: tuple[Span, ...]
    lines: tuple[Box, ...]
    role: str = "text"
    selector: str = ""
    sight: Sight = Sight.SEEN
    shown: float = 1.0
    """The share of it that is neither clipped nor covered."""
    cover: Shape | None = None
    beside: str = ""
    """For a text that cannot be read: the words of the nearest one that can."""
    spills: bool = False
    """It runs out of the side of its own block, painted or not."""

    @cached_property
    def words(self) -> str:
        return " ".join("".join(span.words for span in self.spans).split())

    @cached_property
    def key(self) -> str:
        return wording_key(self.words)

    @cached_property
    def box(self) -> Box:
        return around(self.lines)

    @cached_property
    def size(self) -> float:
        return max(self.spans, key=lambda span: len(span.words)).size

    @property
    def present(self) -> bool:
        """Whether a person can read any of it."""
        return self.sight is not Sight.INVISIBLE and self.shown > 0.1

    @property
    def symbolic(self) -> bool:
        """An arrow, a bullet or an icon font's glyph, which other markup may well draw as a picture."""
        return not any(letter.isalnum() or letter in (WILDCARD, UNREAD) for letter in self.key)


def joined(texts: Sequence[Text]) -> Text:
    """The texts as one, in the order given."""
    lines: list[Box] = []
    for line in (line for text in texts for line in text.lines):
        add_line(lines, line)
    spans = [
        span._replace(words=" " + span.words) if index == 0 else span
        for text in texts
        for index, span in enumerate(text.spans)
    ]
    worst = min(texts, key=lambda text: text.shown)
    return replace(worst, spans=tuple(spans), lines=tuple(lines))


def same_line(one: Box, other: Box) -> bool:
    return abs(one.y - other.y) < max(one.height, other.height) * 0.4


def add_line(lines: list[Box], piece: Box) -> None:
    if lines and same_line(lines[-1], piece):
        lines[-1] = around((lines[-1], piece))
    else:
        lines.append(piece)


@dataclass(frozen=True, eq=False)
class Screen:
    viewport: Viewport
    image: Image
    bare: Image
    """The same without its text."""
    texts: tuple[Text, ...]
    shapes: tuple[Shape, ...]
    ignored: tuple[Box, ...] = ()
    width: float = 0
    """Of the document: above the viewport's, it scrolls sideways."""
    height: float = 0

    @property
    def box(self) -> Box:
        return Box(0, 0, self.image.shape[1], self.image.shape[0])

    @cached_property
    def nearby(self) -> Nearby[Shape]:
        return Nearby(self.shapes, lambda shape: shape.box)


def encode_png(image: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_PNG_COMPRESSION, 2])[1].tobytes()


def decode_png(data: bytes) -> Image:
    """For pictures that the browser or `encode_png` made."""
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def strongest(channels: Image) -> Image:
    """Each pixel's largest channel."""
    return np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2])


def contrast(one: Image, other: Image) -> Image:
    return strongest(np.maximum(one, other) - np.minimum(one, other))


def gradient(image: Image) -> Image:
    """How much each pixel's neighbourhood varies: high along edges, whatever their colours."""
    return strongest(np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.uint8))


def extent(mask: np.typing.NDArray[np.bool_], within: Box) -> Box | None:
    """The box around what is set in a mask that was cut out at `within`."""
    if not mask.any():
        return None
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    box = Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    return box.shifted(within.pixels[1].start, within.pixels[0].start)
