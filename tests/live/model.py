"""A scripted model server: the only part of a run with a real agent CLI that is not real."""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.live.replies import Fail
from tests.live.wires import wire_for


@dataclass(frozen=True)
class Request:
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []

    @property
    def text(self):
        """Every text in the conversation so far: prompts, context, replies and the results of tools."""
        return "\n".join(_texts(self.messages))

    @property
    def offers_tools(self):
        """Without tools it is one of the agent's errands: a title, a summary or a check for loops."""
        return bool(self.body.get("tools")) or any("tools" in message for message in self.messages)

    def was_given(self, task):
        """Whether this conversation was handed the task, as opposed to handing it out."""
        received = [item for item in self.messages if item.get("role") == "user" or item.get("type") == "agent_message"]
        return any(task in text for text in _texts(received, skip=("functionResponse",)))


def _texts(value, skip=()):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, skip)
    elif isinstance(value, dict):
        yield from _texts([item for key, item in value.items() if key not in skip], skip)


class ScriptedModel:
    """`script` is a list whose last reply repeats, or a function from a Request to a reply."""

    def __init__(self, script, *, subagents=None, errand=lambda request: "{}"):
        self.requests = []
        """Those of the main conversation, in order."""
        self.subagent_requests = []
        self._scripts = {None: script, **(subagents or {})}
        self._errand = errand
        self._asked = Counter()
        self._lock = threading.Lock()

    def reply(self, request):
        if not request.offers_tools:
            return self._errand(request)
        task = next((task for task in self._scripts if task and request.was_given(task)), None)
        with self._lock:
            (self.subagent_requests if task else self.requests).append(request)
            self._asked[task] += 1
            script, turn = self._scripts[task], self._asked[task]
        return script(request) if callable(script) else script[min(turn, len(script)) - 1]

    @contextmanager
    def serving(self, listener):
        """Answer on a socket that is already listening, which may belong to another network namespace."""
        server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        server.socket.close()
        server.socket, server.model = listener, self
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if not (wire := wire_for(self.path)):
            return self.do_GET()
        reply = self.server.model.reply(Request(body))
        if isinstance(reply, Fail):
            error = {"type": "invalid_request_error", "code": reply.status, "message": reply.message}
            return self._send(reply.status, {"type": "error", "error": error}, reply.retry_after)
        return self._send(200, wire(reply, body))

    def do_GET(self):
        self._send(404, {})

    def _send(self, status, answer, retry_after=None):
        """A list is sent as a stream of events."""
        if streamed := isinstance(answer, list):
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in answer]
            text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, answer, strict=True))
        data = (text if streamed else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.send_header("content-length", str(len(data)))
        if retry_after is not None:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_arguments):
        pass
