"""Writing on a picture. OpenCV's own font has only Latin letters, so Korean needs a font of the system."""

from contextlib import suppress
from functools import cache

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from truepass.core.messages import Message
from truepass.pages.color import Image

_WHITE = (255, 255, 255)
_LATIN_FONT, _LATIN_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.55
_KOREAN_FONTS = (
    "AppleSDGothicNeo.ttc",
    "NotoSansCJK-Regular.ttc",
    "NotoSansCJK-VF.ttc",
    "NotoSansCJKkr-Regular.otf",
    "NotoSansKR-Regular.otf",
    "NotoSansKR-Regular.ttf",
    "NanumGothic.ttf",
    "UnDotum.ttf",
    "wqy-zenhei.ttc",
)
"""Pillow looks for these files in the system's font folders."""
_KOREAN_SIZE = 15


@cache
def _korean_font() -> ImageFont.FreeTypeFont | None:
    for name in _KOREAN_FONTS:
        with suppress(OSError, ImportError):
            return ImageFont.truetype(name, _KOREAN_SIZE)
    return None


def drawable(phrase: Message, lang: str) -> str:
    """Return the phrase in the language if there is a font for it, else in English with `?` for any other letter."""
    words = phrase.text(lang)
    return words if words.isascii() or _korean_font() else phrase.text("en").encode("ascii", "replace").decode()


def width_of(words: str) -> int:
    if not words.isascii() and (font := _korean_font()):
        return round(font.getlength(words))
    return cv2.getTextSize(words, _LATIN_FONT, _LATIN_SCALE, 1)[0][0]


def write(image: Image, words: str, left: int, baseline: int) -> None:
    if not words.isascii() and (font := _korean_font()):
        canvas = Pillow.fromarray(image)
        ImageDraw.Draw(canvas).text((left, baseline), words, _WHITE, font, anchor="ls")
        image[:] = np.asarray(canvas)
    else:
        cv2.putText(image, words, (left, baseline), _LATIN_FONT, _LATIN_SCALE, _WHITE, 1, cv2.LINE_AA)
