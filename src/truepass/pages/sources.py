"""What a mockup or a page is given as: an address, a file that a browser shows, or a picture."""

import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from truepass.errors import InputError
from truepass.language import say
from truepass.pages.records import CannotRun

_SHOWN = (".html", ".htm", ".xhtml", ".svg", ".mhtml")
_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
_PICTURE_MARKS = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])([:/].*)?|[\w.-]+:\d+(/.*)?")


class Source(NamedTuple):
    url: str
    path: Path | None = None
    is_picture: bool = False


def mockup_source(given: str | os.PathLike[str]) -> Source:
    """Raises InputError, as `page_source` does."""
    return _source(os.fspath(given), "an HTML, SVG, PNG, JPEG or WebP file")


def page_source(given: str | os.PathLike[str]) -> Source:
    source = _source(os.fspath(given), "a URL or an HTML file")
    if source.is_picture:
        raise InputError(f"{given}: the page must be a URL or an HTML file, not a picture. The mockup comes first.")
    return source


def need_extra() -> None:
    """Raises CannotRun, with the command that installs what is lacking."""
    for module in ("numpy", "cv2", "playwright.sync_api"):
        try:
            import_module(module)
        except ImportError as error:
            command = f"{sys.executable} -m pip install numpy opencv-python-headless playwright"
            raise CannotRun(say("pages.cannot.extra", module=module.split(".")[0], command=command)) from error


def _source(given: str, expected: str) -> Source:
    if not given.strip() or "\0" in given:
        raise InputError(f"expected {expected}, found {given!r}")
    if not os.path.lexists(given):
        if _HOST_AND_PORT.fullmatch(given):
            given = f"http://{given}"
        if re.match(r"[a-zA-Z][\w+.-]*://", given):
            return _address(given, expected)
    return _file(Path(given), given, expected)


def _address(given: str, expected: str) -> Source:
    try:
        parts = urlsplit(given)
        served = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise InputError(f"{given}: not a valid URL: {error}") from error
    if served:
        return Source(given)
    if parts.scheme != "file":
        raise InputError(f"{given}: expected a URL such as http://localhost:3000/")
    source = _file(Path(url2pathname(parts.path)), given, expected)
    return source._replace(
        url=source.url + "?" * bool(parts.query) + parts.query + "#" * bool(parts.fragment) + parts.fragment
    )


def _file(path: Path, given: str, expected: str) -> Source:
    if os.path.isfile(path / "index.html"):
        path /= "index.html"
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{given}: not a file. Expected {expected}.")
    try:
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise InputError(f"{given}: cannot be read: {error.strerror}") from error
    is_picture = bool(_PICTURE_MARKS.match(start))
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{given}: a Git LFS pointer, not the file itself. Run: git lfs pull")
    if not is_picture and path.suffix.lower() not in _SHOWN:
        raise InputError(
            f"{given}: {'not a valid picture' if path.suffix.lower() in _PICTURES else f'expected {expected}'}"
        )
    return Source(path.absolute().as_uri(), path, is_picture)
