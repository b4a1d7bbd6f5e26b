"""What a mockup or a page is given as: an address, a file that a browser shows, or a picture."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from truepass.core.errors import InputError
from truepass.core.extras import install_command
from truepass.core.messages import Message, say
from truepass.core.textfile import read_bytes
from truepass.pages.browser.charsets import Recoded, recoded
from truepass.pages.records import CannotBrowse

LARGEST_FILE = 100 * 2**20

MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".svg", ".mhtml")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_PICTURE_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
# An address without its scheme, such as `localhost/orders` or `web.test:3000`.
_HOST_AND_PORT = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])([:/].*)?|[\w.-]+:\d+(/.*)?")


class PageSource(NamedTuple):
    url: str
    path: Path | None = None
    picture: bytes = b""
    """The file's content, if it is a picture."""
    recoded: Recoded | None = None

    def is_at(self, url: str) -> bool:
        """Whether the address is this file's, however it is spelled."""
        return url.startswith("file:") and _path_in(url) == _path_in(self.url)


def mockup_source(given: str | os.PathLike[str]) -> PageSource:
    """Read a mockup's path or URL. Raises InputError if it is neither, or the file cannot be used."""
    return _source(os.fspath(given), is_mockup=True)


def page_source(given: str | os.PathLike[str]) -> PageSource:
    """Read a page's path or URL. Raises InputError as `mockup_source` does, and for a picture."""
    source = _source(os.fspath(given), is_mockup=False)
    if source.picture:
        raise InputError(say("page_errors.page_is_picture", given=given))
    return source


def for_browser(argument: str) -> str:
    """Make an address or a selector from the command line valid Unicode. Composing it would make it another."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def need_extra() -> None:
    """Raise CannotBrowse, with the command that installs it, unless the `pages` extra is installed."""
    for module in ("numpy", "cv2", "PIL", "playwright.sync_api"):
        try:
            import_module(module)
        except ImportError as error:
            command = install_command("pages")
            raise CannotBrowse(say("pages.cannot.extra", module=module.split(".")[0], command=command)) from error


def _source(given: str, *, is_mockup: bool) -> PageSource:
    if not given.strip() or "\0" in given:
        raise InputError(say("page_errors.unexpected", expected=_expected(is_mockup), given=given))
    if not os.path.lexists(given):
        if _HOST_AND_PORT.fullmatch(given):
            given = f"http://{given}"
        if re.match(r"[a-zA-Z][\w+.-]*://", given):
            return _address(given, is_mockup)
    return _file(Path(given), given, is_mockup)


def _expected(is_mockup: bool) -> Message:
    return say("page_errors.mockup_kinds") if is_mockup else say("page_errors.page_kinds")


def _address(given: str, is_mockup: bool) -> PageSource:
    try:
        parts = urlsplit(given)
        served = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise InputError(say("page_errors.bad_url", given=given, error=error)) from error
    if served:
        return PageSource(for_browser(given))
    if parts.scheme != "file":
        raise InputError(say("page_errors.not_a_url", given=given))
    source = _file(_path_in(given), given, is_mockup)
    query = f"?{parts.query}" if parts.query else ""
    fragment = f"#{parts.fragment}" if parts.fragment else ""
    return source._replace(url=source.url + for_browser(query + fragment))


def _path_in(url: str) -> Path:
    """Return the path in a `file:` URL. An escape stands for a byte of the name, whatever the locale."""
    return Path(os.fsdecode(unquote_to_bytes(os.fsencode(urlsplit(url).path))))


def _file(path: Path, given: str, is_mockup: bool) -> PageSource:
    expected = _expected(is_mockup)
    if os.path.isfile(path / "index.html"):
        path /= "index.html"
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(say("page_errors.not_a_file", given=given, expected=expected))
    data = read_bytes(path, limit=LARGEST_FILE)
    url, suffix = path.absolute().as_uri(), path.suffix.lower()
    if _PICTURE_SIGNATURE.match(data):
        return PageSource(url, path, picture=data)
    if data.startswith(b"version https://git-lfs"):
        raise InputError(say("page_errors.lfs_pointer", given=given))
    if suffix not in MARKUP_SUFFIXES:
        fault = (
            say("page_errors.bad_picture")
            if suffix in _PICTURE_SUFFIXES
            else say("page_errors.expected", expected=expected)
        )
        raise InputError(say("errors.at", place=given, problem=fault))
    return PageSource(url, path, recoded=recoded(data, path, is_mockup=is_mockup))
