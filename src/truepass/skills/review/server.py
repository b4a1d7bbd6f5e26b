"""Serving the page on loopback. No route takes a path: a case is asked for by its place, and a run by a known name.

Every account of the machine can reach loopback, so each address starts with a token. It is in the path because a
cookie would be sent to every other port too. Each request of the page also names the iteration that it shows, since
the folder may have been made anew under the running server.
"""

import re
import secrets
import sys
import threading
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from truepass.core.errors import InputError
from truepass.core.messages import message_of, say
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.storage.loading import read_iteration, read_manifest
from truepass.skills.loop import feedback
from truepass.skills.review.entries import Entry, UnknownSubject, save_entries, stored_entries
from truepass.skills.review.identity import identity
from truepass.skills.review.page import as_json, page
from truepass.skills.review.runs import case_details
from truepass.skills.review.summary import summary
from truepass.skills.review.trend import Trend

_LARGEST_BODY = 128 * feedback.LONGEST
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'none'",
}


class ReviewServer(ThreadingHTTPServer):
    """Serves one iteration's page, and saves the entries that the page sends."""

    def __init__(self, iteration: Iteration, lang: str, port: int) -> None:
        """Port 0 takes a free one. Raises OSError."""
        super().__init__(("127.0.0.1", port), _Handler)
        self.iteration, self.lang, self._lock = iteration, lang, threading.Lock()
        self.trend = Trend()
        self.token = secrets.token_hex(24)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in the middle of a reply is no fault."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.token}/"

    def fresh(self) -> Iteration:
        """Read the iteration again, with the same arms, and return it. Raises InputError."""
        with self._lock:
            known = [arm for arm in self.iteration.arms if any(arm in case.arms for case in self.iteration.cases)]
            self.iteration = read_iteration(self.iteration.path, known if len(known) == 2 else ())
            return self.iteration

    def named(self, name: str) -> Iteration:
        """Return the iteration if the request names it, and it is still the one in the folder. Raises InputError."""
        iteration = self.iteration
        manifests = (iteration.manifest, read_manifest(iteration.path))
        if any(identity(iteration.path, manifest) != name for manifest in manifests):
            raise InputError(say("review.save.other_iteration"))
        return iteration


def listening(iteration: Iteration, lang: str, port: int | None) -> ReviewServer:
    """Return a server for the iteration. Raises OSError.

    By default an iteration gets the same port each time, since a browser keeps unsent feedback by origin.
    """
    if port is None:
        with suppress(OSError):
            return ReviewServer(iteration, lang, 20_000 + zlib.crc32(bytes(iteration.path.resolve())) % 10_000)
    return ReviewServer(iteration, lang, port or 0)


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        server, path = self.server, self._route()
        if path is None:
            return self._refuse()
        try:
            if path == "/":
                html = page(server.fresh(), server.lang, served=True, trend=server.trend)
                return self._send(HTTPStatus.OK, html, "text/html")
            data = self._data_at(path)
        except InputError as error:
            return self._send(HTTPStatus.CONFLICT, message_of(error).text(self.server.lang))
        if data is None:
            return self._send(HTTPStatus.NOT_FOUND)
        return self._send(HTTPStatus.OK, as_json(data), "application/json")

    def do_POST(self) -> None:
        path = self._route()
        if path is None:
            return self._refuse()
        # Another site can send neither our origin, nor JSON without a preflight, which is never answered.
        is_own = self.headers.get("Origin") == f"http://{self.headers.get('Host')}"
        if not (is_own and self.headers.get_content_type() == "application/json"):
            return self._send(HTTPStatus.FORBIDDEN)
        length = self.headers.get("Content-Length", "")
        if path != "/save" or not re.fullmatch(r"\d{1,9}", length) or int(length) > _LARGEST_BODY:
            return self._send(HTTPStatus.BAD_REQUEST)
        try:
            entry = msgspec.json.decode(self.rfile.read(int(length)), type=Entry)
            iteration = self._iteration()
            save_entries(iteration, [entry])
            stored = stored_entries(iteration.path)
        except (msgspec.MsgspecError, UnknownSubject, UnicodeError, RecursionError) as error:
            return self._send(HTTPStatus.BAD_REQUEST, message_of(error).text(self.server.lang))
        except (InputError, OSError) as error:
            return self._send(HTTPStatus.CONFLICT, message_of(error).text(self.server.lang))
        return self._send(HTTPStatus.OK, as_json(stored), "application/json")

    def _data_at(self, path: str) -> object:
        """Return the answer to a request of the page, or None if there is no such route. Raises InputError."""
        server, iteration = self.server, self._iteration()
        if path == "/summary":
            return summary(server.fresh(), server.lang, server.trend)
        if path == "/entries":
            return stored_entries(iteration.path)
        place = re.fullmatch(r"/cases/(\d{1,6})", path)
        if place and int(place[1]) < len(iteration.cases):
            return case_details(iteration, iteration.cases[int(place[1])], server.lang)
        return None

    def _iteration(self) -> Iteration:
        return self.server.named(parse_qs(urlsplit(self.path).query).get("iteration", [""])[0])

    def _route(self) -> str | None:
        """Return the path after the token, or None for a request that lacks the token or is meant for another host."""
        # A site that points its own name at loopback still sends that name.
        if not re.fullmatch(r"(?:127\.0\.0\.1|localhost)(?::\d+)?", self.headers.get("Host", "")):
            return None
        prefix, path = f"/{self.server.token}/", self.path.partition("?")[0]
        if not secrets.compare_digest(path[: len(prefix)].encode(), prefix.encode()):
            return None
        return "/" + path.removeprefix(prefix)

    def _refuse(self) -> None:
        self._send(HTTPStatus.FORBIDDEN, say("review.save.refused").text(self.server.lang))

    def _send(self, status: HTTPStatus, text: str = "", kind: str = "text/plain") -> None:
        data = (text or status.phrase).encode(errors="replace")
        self.send_response(status)
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *arguments: object) -> None:
        """Requests are not logged."""
