"""Gives opencode one prompt as its terminal interface does, and prints the notice that follows the turn.

`opencode run` ends with its first turn. The server behind the interface stays, so a plugin can send a turn back.
"""

import json
import re
import subprocess
import sys
from urllib.request import Request, urlopen


def post(url, body):
    with urlopen(Request(url, json.dumps(body).encode(), {"content-type": "application/json"})) as answer:
        return answer.read()


with subprocess.Popen(["opencode", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        session = json.loads(post(f"{address}/session", {}))["id"]
        with urlopen(f"{address}/event") as stream:
            events = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
            next(events)
            post(f"{address}/session/{session}/prompt_async", {"parts": [{"type": "text", "text": sys.argv[1]}]})
            next(event for event in events if event["type"] == "session.idle")
            print(next(event for event in events if event["type"] == "tui.toast.show")["properties"]["message"])
    finally:
        server.kill()
