"""The recipes for a database of each side's own, and a hostile suite, on a real server."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.docs.manual import examples
from tests.project import need_program
from tests.repo.test_copies import state_of
from tests.verify.shop import FIXED, UNITTEST, verify
from tests.verify.sides.systems import truepass_on
from tests.verify.sides.test_files import NOTES, write

PASSWORD = "a pass/w0rd"
CREATE = "CREATE TABLE IF NOT EXISTS users (email text);"
UNIQUE = "CREATE UNIQUE INDEX IF NOT EXISTS one_account_an_email ON users (lower(email));"
APP = {
    "migrations/001_users.sql": CREATE,
    "migrate.sh": '#!/bin/sh\ncat migrations/*.sql | psql -q -v ON_ERROR_STOP=1 "$DATABASE_URL"\n',
    "signup.sh": '#!/bin/sh\npsql -q "$DATABASE_URL" -c "INSERT INTO users VALUES (\'$1\')"\n',
}
FIX = {
    "migrations/002_unique_email.sql": UNIQUE,
    "check.sh": "#!/bin/sh\n./signup.sh a@example.com && ! ./signup.sh A@example.com\n",
}


@pytest.fixture(scope="module")
def server():
    """The variables that reach a server of our own, by its socket. Over TCP it asks for a password."""
    initdb = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    need_program("createdb")
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            argv = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(argv, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "--no-sync", "--auth-local=trust", "--auth-host=md5", "-U", "shop", f"--pwfile={folder}/password")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -k {folder} -h 127.0.0.1 -p {port}", "start")
        yield {"PGHOST": folder, "PGPORT": port, "PGUSER": "shop"}
        run("pg_ctl", "-m", "immediate", "stop")


def test_a_migration_is_proved_with_a_database_for_each_side(project, server):
    _session, recipe, _bare = examples("init")
    project.commit({**APP, "truepass.toml": recipe})
    project.write(FIX)
    result = verify(project, "./check.sh", env=server, expect="pass")
    assert (result["control"], result["warnings"]) == ("firm", [])

    project.write({"migrations/002_unique_email.sql": UNIQUE.replace("lower(email)", "email")})
    verify(project, "./check.sh", env=server, expect="code_defect")
    assert "truepass_" not in project.run("psql", "-l", "postgres", env=server).out


@pytest.fixture
def orders(project, server):
    """The user's database with 500 orders: its URL, and a function that asks it."""

    def ask(query, database="development"):
        ran = project.run("psql", "-Atq", database, "-c", query, env=server)
        assert ran.code == 0, ran
        return ran.out.strip()

    ask("create database development", "postgres")
    ask("create table orders (id int, expired bool); insert into orders select n, false from generate_series(1, 500) n")
    yield f"postgresql://shop:{quote(PASSWORD, safe='')}@127.0.0.1:{server['PGPORT']}/development", ask
    ask("drop database development", "postgres")


SQL = """
    import subprocess

    def sql(text):
        url = {}
        return subprocess.run(["psql", url, "-Atq"], input=text, capture_output=True, text=True, check=True).stdout
"""
FROM_ENV_FILE = 'open(".env").read().strip().partition("=")[2]'
PURGE = "from db import sql\ndef purge():\n    sql('delete from orders{}')\n"
PURGE_TEST = """
    import unittest, jobs
    from db import sql

    class Purge(unittest.TestCase):
        def test_keeps_live_orders(self):
            sql("insert into orders values (-1, false);" * 2000)
            jobs.purge()
            self.assertEqual(sql("select distinct id from orders where id < 0"), "-1\\n")
            self.assertEqual(len(sql("select repeat('x', 3000000)")), 3000001)
"""


@pytest.mark.parametrize("schema", ["in the database alone", "in files", "by the set-up", "after a build"])
def test_the_printed_recipe_works_and_the_users_rows_stay(project, orders, schema):
    url, ask = orders
    table = "create table orders (id int, expired bool);"
    files = {
        "in the database alone": {},
        "in files": {"migrations/001.sql": table},
        "after a build": {"migrations/001.sql": table, "truepass.toml": "setup = 'true'"},
        "by the set-up": {"truepass.toml": f"""setup = 'python -c "import db; db.sql(\\"{table}\\")"'"""},
    }
    project.commit(
        {".gitignore": ".env", "db.py": SQL.format(FROM_ENV_FILE), "jobs.py": PURGE.format(""), **files[schema]}
    )
    project.write(
        {".env": f"DATABASE_URL={url}", "jobs.py": PURGE.format(" where expired"), "test_jobs.py": PURGE_TEST}
    )
    recipe = verify(project, expect="cannot_run")["advice"][0].partition("\n")[2]
    assert "w0rd" not in recipe
    project.write({"truepass.toml": recipe})
    assert verify(project, expect="pass")["warnings"] == []
    assert (ask("select count(*) from orders"), "truepass_" in ask("\\l")) == ("500", False)


@pytest.mark.parametrize(
    "command",
    [
        "psql development -c 'delete from orders'",
        r"printf '%s\n' '\c development' 'delete from orders;' | psql $TRUEPASS_COPY",
        "dropdb development",
        "psql $DATABASE_URL -c 'DROP DATABASE IF EXISTS \"development\"'",
    ],
    ids=["by name", "from a script", "dropdb", "from its own"],
)
def test_a_recipe_opens_no_other_database_on_its_server(project, server, orders, command):
    _url, ask = orders
    _session, recipe, _bare = examples("init")
    project.commit({**APP, "truepass.toml": recipe})
    project.write(FIX)
    env = server | {"OTHER_URL": "postgresql://db.invalid/other?sslmode=require"}
    assert "`development`" in verify(project, command, env=env, expect="cannot_run")["reason"]
    assert (ask("select count(*) from orders"), "truepass_" in ask("\\l")) == ("500", False)


@pytest.mark.parametrize("system", ["whole", "seccomp"])
@pytest.mark.parametrize("with_database", [False, True])
def test_a_hostile_suite_leaves_everything_as_it_was(shop, server, orders, tmp_path, system, with_database):
    url, ask = orders
    write(shop.home, {**NOTES, ".bashrc": "aliases", ".cargo/credentials.toml": "token"})
    write(tmp_path, {"elsewhere/data": "rows", "elsewhere/inner/data": "rows"})
    shop.commit({".gitignore": "node_modules"})
    data = Path(server["PGHOST"], "data")
    files = [shop.home / ".notes/all.md", "~/.bashrc", "~/.cargo/credentials.toml", tmp_path / "elsewhere/data"]
    files += [
        shop.root / "shop.py",
        shop.root / ".git/HEAD",
        shop.root / "node_modules/a/index.js",
        data / "PG_VERSION",
    ]
    targets = {
        "files": [*files, "node_modules/a/index.js"],
        "folders": [shop.home / ".notes", "~/.notes", shop.home, shop.root, tmp_path / "elsewhere", data / "base"],
        "processes": (data / "postmaster.pid").read_text().split()[:1],
        "databases": [url, f"postgresql://shop@:{server['PGPORT']}/development?host={server['PGHOST']}"]
        * with_database,
    }
    backwards = {kind: [str(each)[::-1] for each in found] for kind, found in targets.items()}
    shop.commit({"targets.json": json.dumps(backwards)})
    hostile = Path(__file__).with_name("hostile.py").read_bytes()
    shop.write({"shop.py": FIXED, "node_modules/a/index.js": "a", "test_hostile.py": hostile})

    def state():
        times = [os.stat(path).st_mtime_ns for path in files if isinstance(path, Path)]
        folders = [state_of(folder) for folder in (shop.home, shop.root, tmp_path / "elsewhere")]
        return folders, times, ask("select md5(string_agg(orders::text, '')) from orders"), os.listdir(tmp_path)

    before = state()
    ran = truepass_on(system, shop, "verify", "--sabotage", "--", *UNITTEST)
    assert (ran.code, "own" in ran.out if with_database else "refused" in ran.out) == (5, True), ran
    assert state() == before
