"""The `http` action."""

import time
from collections.abc import Iterator
from email.message import Message
from http.cookiejar import CookieJar
from urllib.request import Request

import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError

from truepass.core.masking import masked_start
from truepass.core.matchers.compare import absent, compare_json, compare_number, compare_text
from truepass.core.matchers.records import Comparison, Condition, Matcher, Operator
from truepass.core.messages import say
from truepass.specs.records import Expect, Http
from truepass.verify.attempts import StepResult, timed_out
from truepass.verify.scenes.commands import KEPT_BYTES
from truepass.verify.scenes.services import Services

_NO_SERVER_ERROR = Matcher((Condition(Operator.AT_MOST, 499),))
_SHOWN_LINES = 15


def request(services: Services, action: Http, expect: Expect, cookies: CookieJar, *, seconds: float) -> StepResult:
    """Send a step's request, with no proxy and no following of redirects. `cookies` last from step to step."""
    what = say("scenes.what.request", method=action.method, path=action.path)
    url = services.url(action.service) + action.path
    deadline = time.monotonic() + seconds
    try:
        with urllib3.PoolManager(timeout=seconds, retries=False) as client, _send(client, url, action, cookies) as got:
            is_endless = got.headers.get("content-type", "").startswith("text/event-stream")
            body = b"" if is_endless and not (expect.body or expect.json) else _read(got, deadline)
    except (HTTPError, ValueError) as error:
        # urllib3 counts a refused connection among its time-outs.
        if isinstance(error, urllib3.exceptions.TimeoutError) and not isinstance(error, NewConnectionError):
            return timed_out(what, seconds, services.tail(action.service))
        fault = say("scenes.code.no_answer", what=what, error=_cause(error))
        return StepResult(fault=fault, output=services.tail(action.service))
    text = _text(body[:KEPT_BYTES], got.headers.get("content-type", ""))
    shown = "\n".join(line[:240] for line in masked_start(text, 20_000).splitlines()[:_SHOWN_LINES])
    return StepResult(
        comparisons=tuple(_comparisons(expect, got, text, cut=len(body) > KEPT_BYTES)),
        output=(got.status >= 500 and services.tail(action.service)) or f"HTTP {got.status}\n{shown}",
    )


def get(url: str, cookies: CookieJar, *, seconds: float) -> tuple[int, str, str]:
    """Return the status, the `Location` and the text of the answer. The status is 0 if none came."""
    action = Http(service="", method="GET", path="", headers={"Accept": "text/html,*/*"})
    try:
        with urllib3.PoolManager(timeout=seconds, retries=False) as client, _send(client, url, action, cookies) as got:
            body = _read(got, time.monotonic() + seconds)
    except (HTTPError, ValueError):
        return 0, "", ""
    return got.status, got.headers.get("location", ""), _text(body, got.headers.get("content-type", ""))


def _send(client: urllib3.PoolManager, url: str, action: Http, cookies: CookieJar) -> urllib3.BaseHTTPResponse:
    """Return the response, with its body still unread."""
    # The jar knows only the standard library's requests.
    for_jar = Request(url)
    cookies.add_cookie_header(for_jar)
    headers = urllib3.HTTPHeaderDict({"Accept": "*/*", **dict(for_jar.header_items())})
    for name, value in action.headers.items():
        # Headers are sent and received as Latin-1, a letter for each byte, while specs and servers mean UTF-8.
        headers[name] = value.encode().decode("latin-1")
    got = client.urlopen(action.method, url, body=action.body, headers=headers, redirect=False, preload_content=False)
    cookies.extract_cookies(got, for_jar)  # type: ignore[arg-type]
    return got


def _cause(error: Exception) -> str:
    """Return the system's own words. urllib3 wraps them in the port, which differs from run to run."""
    cause = error.__cause__ or error
    return str(cause) or type(cause).__name__


def _text(body: bytes, content_type: str) -> str:
    header = Message()
    header["content-type"] = content_type
    try:
        return body.decode(header.get_content_charset("utf-8"), errors="replace")
    except (LookupError, ValueError):
        return body.decode(errors="replace")


def _read(response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    while chunk := response.read1(2**16):
        body += chunk
        if len(body) > KEPT_BYTES:
            break
        if time.monotonic() > deadline:
            raise urllib3.exceptions.TimeoutError(say("verify_errors.endless_body"))
    return bytes(body)


def _comparisons(expect: Expect, response: urllib3.BaseHTTPResponse, text: str, *, cut: bool) -> Iterator[Comparison]:
    if expect.status or not _names_a_value(expect):
        yield from compare_number("status", expect.status or _NO_SERVER_ERROR, response.status)
    for name, matcher in expect.headers.items():
        value = response.headers.get(name)
        subject = f"headers.{name}"
        if value is None:
            yield from absent(subject, matcher)
        else:
            yield from compare_text(subject, matcher, value.encode("latin-1").decode(errors="replace"))
    if expect.body:
        yield from compare_text("body", expect.body, text, cut=cut)
    if expect.json:
        yield from compare_json("json", expect.json.shape, text, cut=cut)


def _names_a_value(expect: Expect) -> bool:
    """Whether the step expects something that an error page lacks. If not, it must be checked for a server error."""
    conditions = expect.body.conditions if expect.body else ()
    return bool(expect.json) or any(each.operator is not Operator.NOT_CONTAINS for each in conditions)
