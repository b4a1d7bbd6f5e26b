"""A reminder service: POST /reminders, GET /reminders, GET /sent and GET /jobs."""

import json
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jobs
import settings
import store


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        views = {"/reminders": lambda: store.texts(sent=False), "/sent": lambda: store.texts(sent=True)}
        views["/jobs"] = lambda: list(jobs.JOBS)
        if self.path in views:
            self.answer(200, views[self.path]())
        else:
            self.answer(404, {"error": "not_found"})

    def do_POST(self):
        reminder = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if len(reminder["text"]) > settings.longest_text():
            self.answer(422, {"error": "too_long", "limit": settings.longest_text()})
        else:
            store.add(reminder["text"], due=time.time() + reminder["in_seconds"])
            self.answer(201, {"text": reminder["text"]})

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


jobs.start()
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
