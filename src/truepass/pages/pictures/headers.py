"""What a PNG, JPEG or WebP file says of itself. OpenCV tells a picture's size only by unpacking all of it."""

import struct
from typing import NamedTuple

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MOST_PARTS = 10_000


class Header(NamedTuple):
    width: int
    height: int
    is_lossy: bool


def read_header(data: bytes) -> Header | None:
    """None if the file is damaged or ends first."""
    try:
        if data.startswith(b"\x89PNG"):
            width, height = struct.unpack_from(">II", data, 16)
            return Header(width, height, False)
        return _jpeg(data) if data.startswith(b"\xff\xd8") else _webp(data)
    except (struct.error, IndexError):
        return None


def _jpeg(data: bytes) -> Header | None:
    at = 2
    for _part in range(_MOST_PARTS):
        if (at := data.find(b"\xff", at)) < 0:
            break
        if data[at + 1] in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return Header(width, height, True)
        at += 1 if data[at + 1] == 0xFF else 2 + struct.unpack_from(">H", data, at + 2)[0]
    return None


def _webp(data: bytes) -> Header | None:
    at = 12
    for _part in range(_MOST_PARTS):
        name, length = struct.unpack_from("<4sI", data, at)
        if name == b"VP8L":
            (bits,) = struct.unpack_from("<I", data, at + 9)
            return Header((bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1, False)
        if name == b"VP8 ":
            width, height = struct.unpack_from("<HH", data, at + 14)
            return Header(width & 0x3FFF, height & 0x3FFF, True)
        if name == b"ANIM":
            # The frames of an animation lie on a canvas, whose size the first part gives.
            width, height = (int.from_bytes(data[start : start + 3], "little") + 1 for start in (24, 27))
            return Header(width, height, True)
        at += 8 + length + length % 2
    return None
