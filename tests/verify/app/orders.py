"""A small web app with a login, an API and its own data, for checks that need the project's app."""

import json
import os
import shutil
from contextlib import chdir
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from tests.project import Ran
from truepass import cli

SERVER = """
    import json, os, random, socketserver, time
    from http.server import BaseHTTPRequestHandler
    from urllib.parse import parse_qs
    import shop

    def note(what):
        with open(os.environ["SEEN"] + "/notes", "a") as file:
            print(what, file=file)

    orders, started = {"Tea": "open", "Teapot": "open"}, f"{random.random():.6f}"
    FORM = '<form method=post><label>Email <input name=email></label><label>Password <input type=password name=key>'
    FORM += '</label><button>Sign in</button></form>'

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.headers["Host"].startswith(os.environ.get("ONLY_HOST", "")):
                return self.answer("Bad host", 400)
            if self.path == "/login":
                return self.answer(FORM)
            if self.path == "/style.css":
                return self.answer(open("style.css").read(), kind="text/css")
            is_locked = os.environ.get("LOCKED") and self.path.startswith(("/orders", "/api/mine"))
            if is_locked and "user" not in self.headers.get("Cookie", ""):
                return self.answer("", 303, Location="/login")
            try:
                if self.path.startswith("/api/"):
                    found = {"total": shop.total(self.path.partition("=")[2]), "at": time.time(), "run": started}
                    return self.answer(json.dumps(found), kind="application/json")
                button = '<form method=post action=/orders><button name=item value={}>Cancel</button></form>'
                rows = "".join(f"<tr><td>{item}<td>{state}<td>{button.format(item)}" for item, state in orders.items())
                self.answer(f'<link rel=stylesheet href=/style.css><h1>{shop.title()}</h1><table>{rows}</table>')
            except Exception as error:
                print("failed:", repr(error), flush=True)
                self.answer("Server error", 500)

        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            if self.path == "/orders":
                shop.cancel(orders, form["item"][0])
                return self.answer("", 303, Location="/orders")
            note("login")
            if form.get("key") == ["open-sesame-1"]:
                return self.answer("", 303, Location="/orders", **{"Set-Cookie": "user=dev; HttpOnly"})
            self.answer("<p>Wrong password</p>" + FORM)

        def answer(self, body, status=200, kind="text/html; charset=utf-8", **headers):
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    note("start")
    socketserver.ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
SHOP = """
    def title():
        return "Orders"

    def total(order):
        return {total}

    def cancel(orders, item):
        {cancel}
"""
APP = "[app]\nstart = 'python -S server.py'\nready = '/'\n"
LOGIN = """
env = {LOCKED = "1"}
[app.login]
path = "/login"
do = [{fill = "Email", with = "dev@example.com"}, {fill = "Password", with = "$DEV_KEY"}, {click = "Sign in"}]
"""
TOTAL = 'curl -s "$APP/api/total"'


def shop(total="20 + 21", cancel="pass"):
    return {"shop.py": SHOP.format(total=total, cancel=cancel)}


def committed(project, settings="", files=None):
    """Commit the app, and return a function that counts what the server has noted."""
    seen = project.witness(APP + settings)
    project.commit({"server.py": SERVER, "style.css": "h1 { color: #222 }\n", **shop(), **(files or {})})
    return lambda what: (seen / "notes").read_text().split().count(what) if (seen / "notes").exists() else 0


def need_browser():
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        pytest.skip("neither Chromium nor Chrome is installed")


def kinds(view, group):
    return [finding["kind"] for finding in view[group]]


def in_this_process(project, words, confirmations=1):
    """Run the command line in this process, whose browser is already up."""
    with (
        chdir(project.root),
        patch.dict(os.environ, project.env, clear=True),
        patch("tempfile.tempdir", None),
        patch("truepass.verify.repeats.MOST_CONFIRMATIONS", confirmations),
    ):
        ran = CliRunner().invoke(cli.root, words, catch_exceptions=False, standalone_mode=False)
    return Ran(ran.return_value, ran.stdout, ran.stderr)


def here(project, *arguments, expect, confirmations=1):
    """Run the command line in this process, and return its JSON."""
    result = in_this_process(project, [arguments[0], "--json", *map(str, arguments[1:])], confirmations).json
    assert result["verdict"] == expect, json.dumps(result, indent=1)
    return result
