"""Serving the page on loopback. No route takes a path: a case is asked for by its place, and a run by a known name.

Every account of the machine can reach loopback, so each address starts with a token. It is in the path because a
cookie would be sent to every other port too.
"""

import re
import secrets
import sys
import threading
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import msgspec

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.storage import corrections
from truepass.skills.evals.storage.loading import read_grading, read_iteration
from truepass.skills.loop import feedback
from truepass.skills.review.page import as_json, page
from truepass.skills.review.runs import case_details
from truepass.skills.review.summary import summary
from truepass.skills.review.trend import Trend

_LARGEST_BODY = 8 * feedback.LONGEST
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'none'",
}


class _Text(msgspec.Struct, tag="text", tag_field="what"):
    run: str
    text: str


class _Label(msgspec.Struct, tag="label", tag_field="what"):
    run: str
    check: str
    passed: bool | None


class _ReviewStatus(msgspec.Struct, tag="status", tag_field="what"):
    complete: bool
    satisfied: bool


class ReviewServer(ThreadingHTTPServer):
    """Serves one iteration's page, and saves the feedback and the corrections that the page sends."""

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

    def write(self, change: _Text | _Label | _ReviewStatus) -> None:
        """Save one change. Raises KeyError for a run or a check that is not there, InputError and OSError."""
        root: Path = self.iteration.path
        found = (run.path for case in self.iteration.cases for arm in case.arms for run in case.runs_of(arm))
        runs = {path.relative_to(root).as_posix(): path for path in found}
        with self._lock:
            if isinstance(change, _ReviewStatus):
                feedback.save_status(root, runs, is_complete=change.complete, is_satisfied=change.satisfied)
            elif isinstance(change, _Text):
                if change.run not in runs:
                    raise KeyError(change.run)
                feedback.save_text(root, change.run, change.text)
            else:
                grading = read_grading(runs[change.run])
                by = {grade.text: grade.by for grade in (grading.grades if grading else ())}[change.check]
                corrections.set_label(root, change.run, change.check, change.passed, by)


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
        place = re.fullmatch(r"/cases/(\d{1,6})", path)
        try:
            if path == "/":
                html = page(server.fresh(), server.lang, served=True, trend=server.trend)
                return self._send(HTTPStatus.OK, html, "text/html")
            if path == "/summary":
                data = summary(server.fresh(), server.lang, server.trend)
                return self._send(HTTPStatus.OK, as_json(data), "application/json")
            if place and int(place[1]) < len((iteration := server.iteration).cases):
                details = case_details(iteration, iteration.cases[int(place[1])], server.lang)
                return self._send(HTTPStatus.OK, as_json(details), "application/json")
        except InputError as error:
            return self._send(HTTPStatus.CONFLICT, str(error))
        return self._send(HTTPStatus.NOT_FOUND)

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
            self.server.write(msgspec.json.decode(self.rfile.read(int(length)), type=_Text | _Label | _ReviewStatus))
        except (msgspec.MsgspecError, KeyError, UnicodeError, RecursionError) as error:
            return self._send(HTTPStatus.BAD_REQUEST, str(error))
        except (InputError, OSError) as error:
            return self._send(HTTPStatus.CONFLICT, str(error))
        return self._send(HTTPStatus.OK)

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
