"""Projects that leave it to the shell or to a Procfile runner to load their `.env` file."""

import sqlite3
from contextlib import closing

import pytest

from tests.init.test_init import written
from tests.verify.shop import BEFORE
from truepass.repo.project import open_project
from truepass.verify.detection.env_files import unloaded_env_files
from truepass.verify.detection.parts import read_parts

# Without its variables it still starts, so no failure tells that they are missing.
SERVER = """
    import os, sqlite3
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            db = sqlite3.connect(os.environ.get("SHOP_DB", ":memory:"), isolation_level=None)
            db.execute("create table if not exists visits (path)")
            db.execute("insert into visits values ('/')")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"Hi from {os.environ.get('SHOP_NAME', 'nowhere')}".encode())

    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Page).serve_forever()
"""


def test_the_app_gets_its_variables_with_and_without_init_and_the_users_database_stays(project):
    database = project.home / "dev.db"
    with closing(sqlite3.connect(database)) as db:
        db.execute("create table visits (path)")
    data = database.read_bytes()
    project.commit({"server.py": SERVER, ".gitignore": ".env", "Procfile": "web: python server.py"})
    project.write({".env": f'export CITY=Seoul\nSHOP_NAME="$CITY shop"\nPORT=8123\nSHOP_DB={database}\n'})
    project.write({"server.py": SERVER.replace("Hi", "Hello")})

    ran = project.truepass("look", "--expect", "Hello from Seoul shop", "--", 'curl -s "$APP"')
    assert (ran.code, ran.out.startswith("Proof: proven")) == (0, True), ran
    assert project.truepass("init", "--yes").code == 0
    assert written(project)["app"]["env_file"] == [".env"]
    assert database.read_bytes() == data


def test_a_failure_that_names_a_variable_gets_the_file_from_init_or_else_advice(project):
    needs_key = "import os\nos.environ['SHOP_KEY']\n"
    project.commit({**BEFORE, "shop.py": needs_key + BEFORE["shop.py"], ".gitignore": ".env", ".env": "SHOP_KEY=a\n"})
    project.write({"truepass.toml": "[app]\nstart = 'python shop.py'\n", "shop.py": needs_key})
    ran = project.truepass("look", "--", 'curl -s "$APP"')
    assert (ran.code, 'env_file = ".env"' in ran.out) == (5, True), ran

    project.git("restore", ".")
    ran = project.truepass("init", "--yes")
    assert (written(project).get("check"), written(project).get("env_file")) == ("python -m unittest", [".env"]), ran

    project.write({"truepass.toml": "env_file = '../.env'"})
    ran = project.truepass("verify")
    assert (ran.code, "inside the repository" in ran.err) == (2, True), ran


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".env.local": ""}, (".env", ".env.local")),
        ({"settings.py": "load_dotenv()"}, ()),
        ({"package.json": '{"dependencies": {"next": "15"}}'}, ()),
        ({"web/package.json": '{"dependencies": {"vite": "6"}}', "web/.env": ""}, (".env",)),
        ({"compose.yaml": ""}, ()),
        ({"compose.yaml": "", "README.md": "Run `source .env` first."}, (".env",)),
    ],
)
def test_a_file_is_left_to_whatever_loads_it_already(project, files, expected):
    project.write({"app.py": "", ".env": "A=1", **files})
    with open_project(project.root) as opened:
        assert unloaded_env_files(read_parts(opened)) == expected
