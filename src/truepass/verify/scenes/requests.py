"""The `http` action."""

import time
from collections.abc import Iterator
from http.cookiejar import CookieJar

import httpx

from truepass.expectation.compare import absent, compare_json, compare_number, compare_text
from truepass.expectation.records import Comparison, Condition, Matcher, Operator
from truepass.language import say
from truepass.masking import masked_start
from truepass.specs.records import Expect, Http
from truepass.verify.attempts import Seen, timed_out
from truepass.verify.scenes.commands import KEPT_BYTES
from truepass.verify.scenes.services import Services

_NO_SERVER_ERROR = Matcher((Condition(Operator.AT_MOST, 499),))
_SHOWN_LINES = 15


def request(services: Services, action: Http, expect: Expect, cookies: CookieJar, *, seconds: float) -> Seen:
    """Follows no redirect and uses no proxy. `cookies` last from step to step."""
    what = say("scenes.what.request", method=action.method, path=action.path)
    # Only plain HTTP on this machine is spoken, so there are no certificates to load.
    client = httpx.Client(cookies=cookies, headers={"Accept-Encoding": "identity"}, trust_env=False, verify=False)
    url = services.url(action.service) + action.path
    headers = [(name.encode(), value.encode()) for name, value in action.headers.items()]
    deadline = time.monotonic() + seconds
    try:
        with (
            client,
            client.stream(action.method, url, headers=headers, content=action.body, timeout=seconds) as got,
        ):
            is_endless = got.headers.get("content-type", "").startswith("text/event-stream")
            body = b"" if is_endless and not (expect.body or expect.json) else _read(got, deadline)
    except httpx.TimeoutException:
        return timed_out(what, seconds, services.tail(action.service))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fault = say("scenes.code.no_answer", what=what, error=str(error) or type(error).__name__)
        return Seen(fault=fault, output=services.tail(action.service))
    text = _text(body[:KEPT_BYTES], got.charset_encoding)
    shown = "\n".join(line[:240] for line in masked_start(text, 20_000).splitlines()[:_SHOWN_LINES])
    return Seen(
        comparisons=tuple(_comparisons(expect, got, text, cut=len(body) > KEPT_BYTES)),
        output=(got.status_code >= 500 and services.tail(action.service)) or f"HTTP {got.status_code}\n{shown}",
    )


def _text(body: bytes, charset: str | None) -> str:
    try:
        return body.decode(charset or "utf-8", errors="replace")
    except (LookupError, ValueError):
        return body.decode(errors="replace")


def _read(response: httpx.Response, deadline: float) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > KEPT_BYTES:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the body did not end")
    return bytes(body)


def _comparisons(expect: Expect, response: httpx.Response, text: str, *, cut: bool) -> Iterator[Comparison]:
    if expect.status or not _names_a_value(expect):
        yield from compare_number("status", expect.status or _NO_SERVER_ERROR, response.status_code)
    for name, matcher in expect.headers.items():
        value = response.headers.get(name)
        subject = f"headers.{name}"
        yield from absent(subject, matcher) if value is None else compare_text(subject, matcher, value)
    if expect.body:
        yield from compare_text("body", expect.body, text, cut=cut)
    if expect.json:
        yield from compare_json("json", expect.json.shape, text, cut=cut)


def _names_a_value(expect: Expect) -> bool:
    """Otherwise an error page would meet the expectation."""
    conditions = expect.body.conditions if expect.body else ()
    return bool(expect.json) or any(each.operator is not Operator.NOT_CONTAINS for each in conditions)
