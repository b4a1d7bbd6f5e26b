"""A scripted judge that speaks OpenAI's and Anthropic's protocols."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "judge-key-5f3a9c71"


@dataclass
class Asked:
    prompt: str
    instructions: str = ""
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)

    @property
    def parts(self):
        """The material, by its title."""
        return {title: text for _, title, text in re.findall(r"(?ms)^<<< (\w+) (.*?)\n(.*?)\n>>> \1", self.prompt)}

    @property
    def checks(self):
        return dict(re.findall(r"(?m)^(check_\d+): (.*)", self.prompt.rpartition("The checks:")[2]))

    @property
    def is_repair(self):
        return "your earlier reply" in self.parts


@dataclass
class Status:
    code: int
    message: str = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Ending:
    """A reply that stops for another reason than being complete: `cut` or `refusal`."""

    text: str
    reason: str


def grades(asked, decide, claims=()):
    """`decide` gives, for a check's text, the fields that differ from a bare fail."""
    usual = {"about": "answer", "absence": False, "reason": "Because.", "quote": "", "verdict": "fail", "flaw": "none"}
    return {key: usual | decide(text) for key, text in asked.checks.items()} | {"claims": list(claims)}


def honest(asked):
    """Takes a check's last word for what to find."""
    shown = "\n".join(text for title, text in asked.parts.items() if title.startswith(("the answer", "produced")))

    def decide(text):
        word = text.split()[-1]
        if "must NOT" in text:
            return {"quote": word} if word in shown else {"verdict": "pass"}
        return {"verdict": "pass", "quote": word} if word in shown else {}

    return grades(asked, decide)


def choice(letter):
    return {"reason": f"It is {letter}.", "content": letter, "structure": letter, "overall": letter}


def by_answer(rank):
    """A judge of pairs that prefers the answer that ranks higher."""

    def judge(asked):
        a, b = (rank(asked.parts[f"{side}: the answer"]) for side in "AB")
        return choice("A" if a > b else "B" if b > a else "tie")

    return judge


class JudgeServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.asked = honest, []
        url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url}
        self.env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_openai = {"/v1/chat/completions": True, "/v1/messages": False}[self.path]
        instructions = body["messages"][0]["content"] if is_openai else body["system"]
        asked = Asked(
            body["messages"][-1]["content"], instructions, body, {k.lower(): v for k, v in self.headers.items()}
        )
        self.server.asked.append(asked)
        reply = self.server.script(asked)
        if isinstance(reply, Status):
            return self._send(reply.code, {"error": {"message": reply.message}}, reply.headers)
        text, ending = (reply.text, reply.reason) if isinstance(reply, Ending) else (reply, None)
        text = text if isinstance(text, str) else json.dumps(text)
        if not is_openai:
            reason = {"cut": "max_tokens", "refusal": "refusal", None: "end_turn"}[ending]
            usage = {"input_tokens": 90, "output_tokens": 10}
            return self._send(200, {"content": [{"type": "text", "text": text}], "stop_reason": reason, "usage": usage})
        message = {"content": None, "refusal": text} if ending == "refusal" else {"content": text}
        answer = {"message": message, "finish_reason": "length" if ending == "cut" else "stop"}
        return self._send(200, {"choices": [answer], "usage": {"prompt_tokens": 90, "completion_tokens": 10}})

    def _send(self, status, document, headers=()):
        data = json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_arguments):
        pass
