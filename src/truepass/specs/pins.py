"""What a spec stands for at one moment: its text, and the content of its mockups."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from truepass.agents.patches import diff_lines
from truepass.core.errors import InputError
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_bytes

_MOST_FILES = 5000
_LARGEST_TEXT = 256 * 2**20
_LOADS = (
    r"""(?i)(?:<link\b[^<>]{0,500}?\bhref\s*=|\b(?:src|poster)\s*=|\burl\(|@import(?!\s*url\())"""
    r"""\s*["']?([^\s"'()<>?#]{1,500})"""
)


class Pin(NamedTuple):
    text: str
    """Without what editors change unasked: the encoding, line ends, and white space at the ends of lines."""
    files: Mapping[str, str]
    """A digest of each mockup and of the files that it loads, by path from the root."""

    @property
    def digest(self) -> str:
        return digest_of(self.text, *(f"{path} {content}" for path, content in sorted(self.files.items())))


def pin(root: Path, text: str, mockups: Iterable[str]) -> Pin:
    """Raises InputError for a mockup that cannot be pinned whole."""
    files: dict[str, str] = {}
    pending = sorted(mockups)
    while pending:
        if (path := pending.pop()) in files or not os.path.isfile(file := root / on_disk(root, path)):
            continue
        if len(files) == _MOST_FILES:
            raise InputError(f"{path}: the mockups of one spec load more than {_MOST_FILES:,} files. Split the spec.")
        if path.lower().endswith((".html", ".htm", ".css", ".svg", ".js")):
            # Git may check a text file out with either line end.
            data = read_bytes(file, limit=_LARGEST_TEXT).replace(b"\r\n", b"\n")
            pending += _loaded(path, data.decode(errors="replace"))
            files[path] = sha256(data).hexdigest()
        else:
            with suppress(OSError), open(file, "rb") as content:
                files[path] = file_digest(content, sha256).hexdigest()
    return Pin("\n".join(line.rstrip() for line in text.strip().split("\n")), dict(sorted(files.items())))


def digest_of(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]


def difference(old: Pin, new: Pin) -> str:
    """The changed lines as a unified diff, and a line for each changed file."""
    lines = diff_lines(old.text.split("\n"), new.text.split("\n"), context=1)
    for path in sorted({*old.files, *new.files}):
        if old.files.get(path) != new.files.get(path):
            lines.append(f"{'+' if path not in old.files else '-' if path not in new.files else '~'} {path}")
    return "\n".join(lines)


def _loaded(path: str, text: str) -> Iterator[str]:
    from urllib.parse import unquote

    for address in re.findall(_LOADS, text):
        if ":" not in address and "\0" not in (name := as_written(unquote(address))):
            for folder in (posixpath.dirname(path), "") if name.startswith("/") else (posixpath.dirname(path),):
                if not (found := posixpath.normpath(posixpath.join(folder, name.lstrip("/")))).startswith("../"):
                    yield found
