"""`truepass init` writes what worked in a copy, and a bare `verify` then runs the check."""

import os
import pty
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.docs.manual import examples, replay
from tests.project import need_program
from tests.verify.shop import BEFORE, FIX, NEW_TESTS

SERVER = """
    import os
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/enter" else 302)
            self.send_header("Location", "/enter") if self.path == "/" else None
            self.end_headers()
            self.wfile.write(b'<html><input type=search><form><label>User name: * <input></label>')
            self.wfile.write(b'<input type="password" name=key>')
            self.wfile.write(b"<button>Show</button><button>Log in with Acme</button><input type=submit value=Login>")

    HTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8123))), Page).serve_forever()
"""
MIGRATE = """
    import pathlib, sqlite3
    db = sqlite3.connect("shop.db", isolation_level=None)
    db.execute("create table if not exists applied (name)")
    applied = {name for (name,) in db.execute("select name from applied")}
    files = {file.stem: file for file in sorted(pathlib.Path("migrations").iterdir())}
    assert applied <= files.keys(), "unknown migration"
    for name, file in files.items():
        if name not in applied:
            db.executescript(f"{file.read_text()}; insert into applied values ('{name}')")
"""
PRICES_TEST = """
    import sqlite3, unittest

    class Prices(unittest.TestCase):
        def test_price(self):
            self.assertEqual(sqlite3.connect("shop.db").execute("select * from prices").fetchall(), [(1,)])
"""
RAISED_TEST = PRICES_TEST.replace("[(1,)]", "[(2,)]")
WITH_SQLITE = {
    ".gitignore": "*.db",
    "migrate.py": MIGRATE,
    "migrations/0001_prices.sql": "create table prices (cents); insert into prices values (1)",
    "test_prices.py": PRICES_TEST.replace("*", "count(*)"),
}


def written(project):
    return tomllib.loads((project.root / "truepass.toml").read_text(encoding="utf-8"))


def states(ran):
    return [(step["subject"], step["state"]) for step in ran.json["steps"]]


def test_the_manual(project):
    # tests/verify/sides/test_postgres.py runs the recipe.
    session, _recipe, bare = examples("init")
    project.commit({**BEFORE, "server.py": SERVER.replace("password", "text").replace('== "/enter"', '== "/"')})
    replay(project, session, exits=0)
    project.write(FIX)
    ran = project.run("bash", "-c", bare)
    assert (ran.code, ran.out.split("\n")[1]) == (0, "Check: python -m unittest (`check` in truepass.toml)"), ran


def test_without_a_terminal_or_yes_nothing_is_written(shop):
    ran = shop.truepass("init", "--lang", "ko")
    assert (ran.code, "truepass init --yes" in ran.out, "2개 통과" in ran.out) == (4, True, True), ran
    assert shop.git("status", "--porcelain") == ""


def test_the_language_is_written_unless_the_file_states_one(project):
    project.commit({"notes.txt": "nothing to run"})
    ran = project.truepass("--lang", "ko", "init", "--yes")
    assert (ran.code, written(project), "언어만" in ran.out) == (5, {"lang": "ko"}, True), ran
    project.write({"truepass.toml": 'lang = "en"\n'})
    assert project.truepass("init", "--yes", "--lang", "ko").code == 5
    assert written(project) == {"lang": "en"}


def test_failing_tests_are_the_check_but_a_command_that_runs_none_is_passed_over(project):
    need_program("make")
    project.commit({**BEFORE, "test_shop.py": NEW_TESTS, "Makefile": "test:\n\t@echo no licence; exit 1"})
    project.write({"server.py": "raise SystemExit('no key')  # serve_forever()"})
    ran = project.truepass("init", "--yes", "--json")
    assert states(ran) == [("check", "failed"), ("check", "works"), ("app", "failed")], ran
    assert ("no licence" in ran.json["steps"][0]["output"], "no key" in ran.json["steps"][2]["output"]) == (True, True)
    assert (ran.code, written(project)) == (0, {"check": "python -m unittest"})


def test_what_is_set_stays_and_a_login_form_gets_a_line_to_fill_in(shop):
    shop.write({"truepass.toml": "Check = ''  # none yet\n", "server.py": SERVER})
    assert states(shop.truepass("init", "--yes", "--json")) == [("check", "already_set"), ("app", "works")]
    text = (shop.root / "truepass.toml").read_text()
    assert text.startswith("Check = ''  # none yet\n") and '\n# login = {path = "/enter"' in text
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        steps = (
            '{fill = "User name", with = "dev"}, {fill = "input[name=key]", with = "$DEV_PASSWORD"}, {click = "Login"}'
        )
        assert steps in text
    assert shop.truepass("init", "--yes").code == 0
    assert (shop.root / "truepass.toml").read_text() == text


def test_where_nothing_is_found_it_says_so_and_outside_a_repository_it_is_an_error(project):
    project.write({"package.json": '{"scripts": {"test": "true",}}'})
    ran = project.truepass("init", "--yes", "--json")
    assert (ran.code, states(ran)) == (5, [("install", "failed"), ("check", "not_found"), ("app", "not_found")])
    assert not (project.root / "truepass.toml").exists()
    assert project.truepass("init", cwd=project.home).code == 2


def test_a_database_that_only_the_app_needs_is_under_app_and_a_broken_seed_is_left_out(shop):
    shop.write({**WITH_SQLITE, "test_prices.py": "", "server.py": SERVER, "seed.py": "raise SystemExit('no rows')"})
    ran = shop.truepass("init", "--yes", "--json")
    assert states(ran)[:2] == [("database", "failed"), ("database", "works")], ran
    assert ("setup" in written(shop), written(shop)["app"]["setup"]) == (False, ["python migrate.py"])
    assert not (shop.root / "shop.db").exists()


def test_a_database_that_only_the_example_of_a_env_names_is_traced_to_it(shop):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        example = f"DATABASE_URL=postgresql://shop@127.0.0.1:{silent.getsockname()[1]}/shop"
        shop.write({".env.example": example, "migrate.py": "import psycopg", "server.py": SERVER})
        assert "so .env.example was followed" in shop.truepass("init", "--yes").out


def test_each_side_is_migrated_by_its_own_code_although_the_users_file_is_ahead(project):
    project.commit(WITH_SQLITE)
    assert project.truepass("init", "--yes").code == 0
    assert written(project)["setup"] == ["python migrate.py"]
    project.write({"migrations/0002_raise.sql": "update prices set cents = 2", "test_raise.py": RAISED_TEST})
    project.run("python", "migrate.py")
    data = (project.root / "shop.db").read_bytes()
    result = project.truepass("verify", "--json").json
    assert (result["verdict"], result["scenes"][0]["control"]) == ("pass", "firm"), result
    assert "shop.db" in result["warnings"][0] and (project.root / "shop.db").read_bytes() == data


def test_packages_that_are_not_installed_are_installed_in_the_copy(project):
    need_program("npm")
    manifest = '{"scripts": {"test": "node -e \\"require(\'local\')\\""}, "dependencies": {"local": "file:vendor/a"}}'
    library = {"vendor/a/package.json": '{"name": "local", "version": "1.0.0"}', "vendor/a/index.js": ""}
    project.commit({"package.json": manifest, **library})
    offline = {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}
    ran = project.truepass("init", "--yes", env=offline)
    assert written(project) == {"check": "npm test", "setup": ["[ -d node_modules ] || npm install"]}, ran
    assert not (project.root / "node_modules").exists()


def test_a_bare_verify_needs_no_init_and_runs_at_the_root(shop):
    shop.write({**FIX, "docs/a.md": ""})
    ran = shop.truepass("verify", cwd="docs")
    assert (ran.code, ran.out.split("\n")[1]) == (0, "Check: python -m unittest (found in the project's files)"), ran


def test_specs_come_before_the_check(shop):
    shop.write({"truepass.toml": "check = 'true'", ".truepass/specs/a.yaml": "title: Empty"})
    assert [spec["name"] for spec in shop.truepass("verify", "--json").json["specs"]] == [".truepass/specs/a.yaml"]


@pytest.mark.parametrize(("answers", "is_written"), [("y\ny\n", True), ("y\nn\n", False), (None, False)])
def test_install_offers_it_and_a_terminal_is_asked(shop, answers, is_written):
    # No agent is on this PATH.
    shop.env["PATH"] = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    arguments = ["install", "--agent", "codex"]
    if answers is None:
        assert "`truepass init`" in shop.truepass(*arguments).out
    else:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answers.encode())
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        subprocess.run(["truepass", *arguments], cwd=shop.root, env=shop.env, timeout=120, check=True, **streams)
        for end in (keyboard, terminal):
            os.close(end)
    assert (shop.root / "truepass.toml").exists() == is_written


def test_in_a_subfolder_it_says_where_the_file_is(shop):
    shop.write({"docs/a.md": ""})
    assert "Written to ../truepass.toml." in shop.truepass("init", "--yes", cwd="docs").out
