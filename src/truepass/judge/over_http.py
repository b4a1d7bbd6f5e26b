"""A model behind OpenAI's chat completions or Anthropic's messages."""

import json
import re
import threading
import time
from concurrent.futures import Future, wait
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError

from truepass.agents.headless.failures import fault_of
from truepass.agents.headless.records import FaultKind, RunFault
from truepass.agents.reader import Record, first_text, table_of, text_of
from truepass.core.masking import masked_start
from truepass.core.messages import say
from truepass.judge.budget import Halted
from truepass.judge.connections import login_in, pool_for
from truepass.judge.models import Model
from truepass.judge.requests import ModelRequest, Response

_LARGEST_REPLY = 4 * 2**20
_TOO_LONG = r"context (?:length|size|window)|too (?:long|large)|maximum context"


class _Reply(NamedTuple):
    status: int
    text: str
    retry_after: str


class HttpModel:
    """A model on a server. A feature that the server refuses is left out, in that request and in all later ones."""

    def __init__(self, model: Model, *, timeout: float, cancelled: threading.Event) -> None:
        """`timeout` is for a whole reply. Raises InputError."""
        self._model, self._cancelled, self._timeout = model, cancelled, timeout
        self._is_openai = model.kind == "openai"
        self._url = model.address + ("/chat/completions" if self._is_openai else "/v1/messages")
        # A base address may end in /v1 already.
        self._url = self._url.replace("/v1/v1/", "/v1/")
        self._client = pool_for(self._url, seconds=timeout)
        self._headers = _headers_for(model) | urllib3.make_headers(basic_auth=login_in(self._url))
        self._unsupported: set[str] = set()

    def close(self) -> None:
        self._client.clear()

    def send(self, request: ModelRequest) -> Response:
        """Send one request. A failure comes back as the response's `fault`. Raises Halted at an interrupt."""
        without = frozenset(self._unsupported)
        while True:
            try:
                reply = self._post(self._body(request, without))
            except (HTTPError, ValueError) as error:
                return Response(fault=_unreached(error))
            if 200 <= reply.status < 300:
                self._unsupported |= without
                return self._read(reply)
            if (feature := self._objected_to(reply)) is None or feature in without:
                return Response(fault=self._fault(reply))
            without |= {feature}

    def _body(self, request: ModelRequest, without: frozenset[str]) -> Record:
        messages = [{"role": "user", "content": request.prompt}]
        body: Record = {"model": self._model.name}
        if self._is_openai:
            body["messages"] = [{"role": "system", "content": request.instructions}, *messages]
            body["max_completion_tokens" if "max_tokens" in without else "max_tokens"] = request.most_tokens
            shape = {"name": "reply", "strict": True, "schema": request.schema}
            shaped: Record = {"response_format": {"type": "json_schema", "json_schema": shape}}
        else:
            body |= {"system": request.instructions, "messages": messages, "max_tokens": request.most_tokens}
            shaped = {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}}
        if request.steady and "temperature" not in without:
            body["temperature"] = 0
        return body if "schema" in without else body | shaped

    def _post(self, body: Record) -> _Reply:
        """Post on a thread of its own, since no signal reaches a worker that waits on a socket."""
        reply: Future[_Reply] = Future()

        def post() -> None:
            try:
                reply.set_result(self._received(body))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        while wait([reply], timeout=0.1).not_done:
            if self._cancelled.is_set():
                raise Halted
        return reply.result()

    def _received(self, body: Record) -> _Reply:
        """Post, and read the reply within the limits of size and time.

        The client's own time-out starts anew with each byte, so a server that never ends would never meet it.
        """
        deadline, data = time.monotonic() + self._timeout, bytearray()
        with self._client.request(
            "POST", self._url, json=body, headers=self._headers, redirect=False, preload_content=False
        ) as reply:
            while piece := reply.read1(2**16):
                data += piece
                if len(data) > _LARGEST_REPLY:
                    raise HTTPError(say("run_faults.judge.answer_too_large", most=_LARGEST_REPLY // 2**20))
                if time.monotonic() > deadline:
                    raise urllib3.exceptions.TimeoutError
        return _Reply(reply.status, data.decode("utf-8-sig", "replace"), reply.headers.get("retry-after", ""))

    def _objected_to(self, reply: _Reply) -> str | None:
        """Return the feature of the request that the server may have refused, to try again without it."""
        told = reply.text[:4000].lower()
        if reply.status not in (400, 422, 500, 501) or re.search(_TOO_LONG, told):
            return None
        if re.search("response_format|output_config|schema|grammar", told):
            return "schema"
        if reply.status >= 500:
            return None
        return next((name for name in ("temperature", "max_tokens") if name in told), "schema")

    def _read(self, reply: _Reply) -> Response:
        try:
            document = json.loads(reply.text)
            return _from_openai(document) if self._is_openai else _from_anthropic(document)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            detail = str(
                say("run_faults.judge.wrong_format", kind=self._model.kind, text=masked_start(reply.text, 200))
            )
            return Response(fault=RunFault(FaultKind.CRASH, detail))

    def _fault(self, reply: _Reply) -> RunFault:
        """Tell from an error's status what kind of fault it is, which decides whether it is tried again."""
        status = reply.status
        fault = fault_of(f"HTTP {status}: {masked_start(reply.text, 500)}")
        if status in (401, 403):
            return fault._replace(kind=FaultKind.LOGIN)
        if status in (404, 405) or 300 <= status < 400:
            return fault._replace(kind=FaultKind.MISSING)
        if fault.kind is FaultKind.USAGE_LIMIT:
            return fault
        if status < 500 and status not in (408, 409, 429):
            return fault._replace(kind=FaultKind.REJECTED)
        return fault._replace(wait=_seconds(reply.retry_after) or fault.wait)


def _headers_for(model: Model) -> dict[str, str]:
    if model.kind == "openai":
        return {"authorization": f"Bearer {model.key}"} if model.key else {}
    key = {"x-api-key": model.key} if model.key else {}
    return key | {"anthropic-version": "2023-06-01"}


def _from_openai(document: Any) -> Response:
    choice = document["choices"][0]
    refusal = first_text(choice["message"], "refusal")
    ending = choice.get("finish_reason")
    if refusal or ending == "content_filter":
        ending = "refusal"
    text = refusal or text_of(choice["message"].get("content"))
    return _response(text, ending, table_of(document.get("usage")), ("prompt_tokens", "completion_tokens"))


def _from_anthropic(document: Any) -> Response:
    counts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    return _response(text_of(document["content"]), document.get("stop_reason"), table_of(document.get("usage")), counts)


def _response(text: str, ending: object, usage: Record, counts: tuple[str, ...]) -> Response:
    """`counts` names the keys of `usage` that add up to the tokens spent."""
    cost = usage.get("cost")
    return Response(
        text,
        tokens=sum(int(usage.get(name) or 0) for name in counts) if usage else None,
        cost=cost if isinstance(cost, int | float) and 0 <= cost < 1e9 else None,
        cut=ending in ("length", "max_tokens"),
        refused=ending == "refusal",
    )


def _unreached(error: Exception) -> RunFault:
    # urllib3 counts a refused connection among its time-outs.
    if isinstance(error, urllib3.exceptions.TimeoutError) and not isinstance(error, NewConnectionError):
        return RunFault(FaultKind.TIMEOUT, str(say("run_faults.judge.server_too_slow")))
    return RunFault(FaultKind.CRASH, str(say("run_faults.judge.unreachable", cause=error.__cause__ or error)))


def _seconds(retry_after: str) -> float:
    """Read a `Retry-After` header, which holds either seconds or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0.0)
    except (ValueError, TypeError):
        return 0.0
