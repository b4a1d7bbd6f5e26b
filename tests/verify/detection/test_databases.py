"""Wherever a project names its database, the app that is found for it gets another."""

import pytest

from tests.verify.detection.projects import INSTALLED, opened, package
from truepass.verify.detection.api import found_app
from truepass.verify.sides.sqlite_files import ahead_of_base

NEXT = {**INSTALLED, "package.json": package("pg", dev="next dev")}
DJANGO = {**INSTALLED, "manage.py": "import django", "requirements.txt": "psycopg"}
URL = "postgres://ann:hunter2x@localhost:5544/shop"
OWN_URL = "postgres://ann@localhost:5544/$TRUEPASS_COPY"
CREATE = "createdb -h localhost -p 5544 -U ann $TRUEPASS_COPY"
LOAD = "psql -q -v ON_ERROR_STOP=1 -h localhost -p 5544 -U ann $TRUEPASS_COPY"
SQLITE = b"SQLite format 3\0"
SETTINGS = """
    DATABASES = {"default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": %s,
        "USER": "ann",
        "PASSWORD": "hunter2x",
        "HOST": "localhost",
        "PORT": os.getenv("DB_PORT", 5544),
    }}
"""
CASES = {
    "prisma": (
        {
            **NEXT,
            "package.json": package(dev="next dev", db_migrate="prisma migrate dev", db_seed="tsx seed.ts"),
            ".env": f"DATABASE_URL={URL}\nDIRECT_URL={URL}\nSHADOW_DATABASE_URL={URL}2",
            "prisma/schema.prisma": "",
            "prisma/migrations/1/migration.sql": "",
        },
        [CREATE, "npx prisma generate", "npx prisma migrate deploy", "npm run db:seed"],
        {"DATABASE_URL": OWN_URL, "DIRECT_URL": OWN_URL},
    ),
    "drizzle, with a default in the code": (
        {**NEXT, "drizzle.config.ts": f"export default {{ url: process.env.PG_URL ??\n  '{URL}' }}"},
        [CREATE, "npx drizzle-kit push --force"],
        {"PG_URL": OWN_URL},
    ),
    "knex, by several variables": (
        {
            **NEXT,
            ".env": "DB_HOSTNAME=localhost\nDB_PORT=5544\nDB_USERNAME=ann\nDB_PASSWORD=hunter2x\nDB_NAME=shop",
            "knexfile.js": "",
            "seeds/a.js": "",
        },
        [CREATE, "npx knex migrate:latest", "npx knex seed:run"],
        {"DB_NAME": "$TRUEPASS_COPY"},
    ),
    "django, by a variable of any name": (
        {**DJANGO, "shop/settings.py": SETTINGS % 'os.environ.get("SHOP_STORE", "shop")'},
        [CREATE, "python manage.py migrate"],
        {"SHOP_STORE": "$TRUEPASS_COPY"},
    ),
    "a SQLite file with no ending": (
        {**DJANGO, "requirements.txt": "django", ".gitignore": "shopdb", "shopdb": SQLITE, "seed.py": ""},
        ["rm -f shopdb*", "python manage.py migrate", "python seed.py"],
        {},
    ),
    "only an example": (
        {**NEXT, ".env.example": f"DATABASE_URL={URL}", "migrate.js": ""},
        ["[ -f .env ] || cp .env.example .env", CREATE, "node migrate.js"],
        {"DATABASE_URL": OWN_URL},
    ),
    "SQL files": (
        {**NEXT, ".env": f"A={URL}", "api/go.mod": "", "api/db/schema.sql": "", "api/db/seed.sql": ""},
        [CREATE, f"cat api/db/schema.sql | {LOAD}", f"cat api/db/seed*.sql | {LOAD}"],
        {"A": OWN_URL},
    ),
    "a script that names the user's": (
        {**NEXT, ".env": f"A={URL}", "package.json": package(dev="next", migrate="knex", seed="psql shop")},
        [CREATE, "npm run migrate"],
        {"A": OWN_URL},
    ),
    "one for production beside it": (
        {
            **NEXT,
            ".env": "PROD_URL=postgres://a@db.invalid/shop\nDB_PORT=5544\nDB_USER=ann\nDB_HOST=localhost\nDB_NAME=shop\n"
            "STAGING_DB_HOST=db.invalid\nSTAGING_DB_NAME=staging",
            "knexfile.js": "",
        },
        [CREATE, "npx knex migrate:latest"],
        {"DB_NAME": "$TRUEPASS_COPY"},
    ),
    "one for production alone": ({**NEXT, ".env": "PROD_URL=postgres://a@db.invalid/shop", "knexfile.js": ""}, [], {}),
    "a remote one": ({**NEXT, ".env": "DATABASE_URL=postgres://a@db.invalid/shop", "knexfile.js": ""}, [], {}),
    "one that is named nowhere": ({**NEXT, "knexfile.js": ""}, [], {}),
    "the user's recipe": ({**NEXT, ".env": f"A={URL}", "truepass.toml": "setup = 'createdb $TRUEPASS_COPY'"}, [], {}),
    "a SQLite file is kept": (
        {**DJANGO, "shop/settings.py": "NAME = BASE / 'shop.db'", "shop.db": SQLITE},
        ["python manage.py migrate"],
        {},
    ),
    "a SQLite file is made anew by a seed": (
        {**DJANGO, "a/settings.py": "NAME = 'shop.db'", "var/shop.db": SQLITE, "a/management/commands/seed.py": ""},
        ["rm -f var/shop.db*", "python manage.py migrate", "python manage.py seed"],
        {},
    ),
    "a SQLite file elsewhere": (
        {**DJANGO, ".env": "DATABASE_URL=sqlite:////srv/shop.db"},
        ["rm -f $TMPDIR/shop.db*", "python manage.py migrate"],
        {"DATABASE_URL": "sqlite:///$TMPDIR/shop.db"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_the_set_up(project, name):
    files, setup, env = CASES[name]
    with opened(project, files) as found:
        app = found_app(found)
    assert (list(app.setup), app.env) == (setup, env)


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("shop/settings.py", SETTINGS % '"shop"', '"NAME": "own",\n    "USER": "ann"'),
        ("alembic.ini", f"sqlalchemy.url = {URL}?a=1", "@localhost:5544/own?a=1"),
        ("knexfile.js", "client: 'pg', connection: {user: 'shop', database: 'shop'}", "user: 'shop', database: 'own'"),
        ("shop/settings.py", "NAME = '/srv/data/shop.db'", "NAME = '/own/shop.db'"),
    ],
)
def test_a_name_that_no_variable_overrules_is_changed_in_the_copys_file(project, file, before, after):
    with opened(project, {**DJANGO, file: before}) as found:
        app = found_app(found)
    assert "hunter2x" not in str(app)
    env = {"TRUEPASS_COPY": "own", "TMPDIR": "/own"}
    assert project.run("sh", "-c", app.setup[0], env=env).code == 0
    assert after in (project.root / file).read_text()
    project.write({file: "named in another way"})
    assert project.run("sh", "-c", app.setup[0], env=env).code != 0


@pytest.mark.parametrize(
    ("change", "applied", "is_left_out"),
    [
        ("shop/views.py", "", False),
        ("shop/migrations/0002_price.py", "0001_initial", False),
        ("shop/migrations/0002_price.py", "0001_initial 0002_price", True),
        ("shop/migrations/0002_price.py", "", True),
        ("prisma/schema.prisma", "", True),
    ],
)
def test_a_sqlite_file_that_may_be_ahead_of_the_base_is_left_out(project, change, applied, is_left_out):
    base = project.commit({**INSTALLED, "shop/migrations/0001_initial.py": ""})
    with opened(project, {change: "", "shop.db": SQLITE + applied.encode()}) as found:
        assert ahead_of_base(found, base, ["./migrate"]) == ["shop.db"] * is_left_out
        assert ahead_of_base(found, base, ["make"]) == []


def test_a_flask_script_makes_its_tables_without_serving(project):
    flask = "class Flask:\n    def run(self, **options):\n        raise SystemExit('serving')\n"
    script = """
        import flask
        app = flask.Flask()
        def init_db():
            open("shop.db", "w").close()
        if __name__ == "__main__":
            init_db()
            app.run(debug=True)
    """
    with opened(project, {**INSTALLED, "requirements.txt": "flask", "flask.py": flask, "app.py": script}) as found:
        (make_tables,) = found_app(found).setup
    assert project.run("sh", "-c", make_tables).code == 0
    assert (project.root / "shop.db").exists()
