"""Pins: a spec's text and the digests of its mockups, kept to tell later whether either has changed."""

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
from truepass.core.messages import say
from truepass.core.spelling import as_written, on_disk
from truepass.core.textfile import read_bytes

_MOST_FILES = 5000
_LARGEST_TEXT = 256 * 2**20
# The address that HTML or CSS loads, as in `<link href="a.css">`, `src=a.png`, `url(a.png)` and `@import "a.css"`.
_LOADS = (
    r"""(?i)(?:<link\b[^<>]{0,500}?\bhref\s*=|\b(?:src|poster)\s*=|\burl\(|@import(?!\s*url\())"""
    r"""\s*["']?([^\s"'()<>?#]{1,500})"""
)


class Pin(NamedTuple):
    text: str
    """The spec without what editors change unasked: the encoding, line ends, and white space at the ends of lines."""
    files: Mapping[str, str]
    """A digest of each mockup and of the files that it loads, by path from the root."""

    @property
    def digest(self) -> str:
        return digest_of(self.text, *(f"{path} {content}" for path, content in sorted(self.files.items())))


def pin(root: Path, text: str, mockups: Iterable[str]) -> Pin:
    """Pin a spec's text, its mockups and the files that they load. Raises InputError if they are too many or large."""
    files: dict[str, str] = {}
    pending = sorted(mockups)
    while pending:
        path = pending.pop()
        file = root / on_disk(root, path)
        if path in files or not os.path.isfile(file):
            continue
        if len(files) == _MOST_FILES:
            raise InputError(say("spec_errors.too_many_mockup_files", path=path, most_files=_MOST_FILES))
        if path.lower().endswith((".html", ".htm", ".css", ".svg", ".js")):
            # Git may check a text file out with either line end.
            data = read_bytes(file, limit=_LARGEST_TEXT).replace(b"\r\n", b"\n")
            pending += _files_loaded_by(path, data.decode(errors="replace"))
            files[path] = sha256(data).hexdigest()
        else:
            with suppress(OSError), open(file, "rb") as content:
                files[path] = file_digest(content, sha256).hexdigest()
    return Pin("\n".join(line.rstrip() for line in text.strip().split("\n")), dict(sorted(files.items())))


def digest_of(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]


def difference(old: Pin, new: Pin) -> str:
    """Return the changed lines as a unified diff, then a line for each added, removed or changed file."""
    lines = diff_lines(old.text.split("\n"), new.text.split("\n"), context=1)
    for path in sorted({*old.files, *new.files}):
        if path not in old.files:
            lines.append(f"+ {path}")
        elif path not in new.files:
            lines.append(f"- {path}")
        elif old.files[path] != new.files[path]:
            lines.append(f"~ {path}")
    return "\n".join(lines)


def _files_loaded_by(path: str, text: str) -> Iterator[str]:
    """Yield the paths inside the repository that a page or a style sheet may load."""
    from urllib.parse import unquote

    own_folder = posixpath.dirname(path)
    for address in re.findall(_LOADS, text):
        name = as_written(unquote(address))
        if ":" in address or "\0" in name:
            continue
        # A leading slash may mean the mockup's own folder or the root of the repository.
        folders = (own_folder, "") if name.startswith("/") else (own_folder,)
        for folder in folders:
            found = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
            if not found.startswith("../"):
                yield found
