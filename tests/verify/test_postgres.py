"""The recipe of docs/copies.md, on a real server."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.project import CHECKOUT, need_program
from tests.verify.shop import verify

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
    """The variables that reach a server of our own, which listens on a Unix socket alone."""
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

        run("initdb", "--no-sync", "-A", "trust", "-U", "shop")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -k {folder} -h ''", "start")
        yield {"PGHOST": folder, "PGUSER": "shop"}
        run("pg_ctl", "-m", "immediate", "stop")


def test_a_migration_is_proved_with_a_database_for_each_side(project, server):
    recipe = re.search(r"(?s)```toml\n([^`]*createdb.*?)```", (CHECKOUT / "docs/copies.md").read_text(encoding="utf-8"))
    project.commit({**APP, "truepass.toml": recipe[1]})
    project.write(FIX)
    result = verify(project, "./check.sh", env=server, expect="pass")
    assert (result["control"], result["warnings"]) == ("firm", [])

    project.write({"migrations/002_unique_email.sql": UNIQUE.replace("lower(email)", "email")})
    verify(project, "./check.sh", env=server, expect="code_defect")
    assert "truepass_" not in project.run("psql", "-l", "postgres", env=server).out
