"""How a project is tested and started is read from its files."""

import pytest

from tests.saved import SAVED_FORMS
from tests.verify.detection.projects import INSTALLED, VENV, opened, package
from truepass.verify.detection.api import found_app, found_check

PYTEST = {"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]', "tests/test_a.py": "def test_a(): pass"}
DJANGO = {"manage.py": "import django", "shop/tests.py": "class A:\n    def test_a(self): pass"}
NO_TESTS = 'echo "Error: no test specified" && exit 1'
WITH_FRONT_END = {
    "requirements.txt": "fastapi\npytest",
    "main.py": 'app = FastAPI()\napp.frontend("/", directory="dist")',
}
CHECKS = [
    ({"package.json": package(test="jest")}, "npm test"),
    ({"package.json": package(test="vitest"), "pnpm-lock.yaml": ""}, "pnpm test --run"),
    ({"package.json": package(test="vitest run"), "yarn.lock": ""}, "yarn test"),
    ({"package.json": package(test="jest"), "bun.lock": ""}, "bun run test"),
    ({"package.json": package(test="react-scripts test")}, "CI=true npm test"),
    ({"package.json": package(test="jest --watch", test_ci="jest")}, "npm run test:ci"),
    ({"package.json": package(test=NO_TESTS)}, ""),
    ({"package.json": package("vitest"), "src/a.test.ts": ""}, "npx vitest run"),
    ({**PYTEST, "uv.lock": ""}, "uv run python -m pytest"),
    ({**PYTEST, "poetry.lock": ""}, "poetry run python -m pytest"),
    (
        {**VENV, **{f"src/{name}": text for name, text in DJANGO.items()}},
        "cd src && ../.venv/bin/python manage.py test --noinput",
    ),
    (
        {**DJANGO, "shop/settings.py": 'BACKEND = "whitenoise.storage.CompressedManifestStaticFilesStorage"'},
        "python manage.py collectstatic --noinput && python manage.py test --noinput",
    ),
    ({**WITH_FRONT_END, "tests/test_a.py": ""}, "FASTAPI_ENV=development python -m pytest"),
    ({"shop.py": "", "tests/test_a.py": "import unittest"}, "python -m unittest discover -s tests"),
    ({"go.mod": "", "a/a_test.go": ""}, "go test ./..."),
    ({"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""}, "cargo test --workspace"),
    ({"Makefile": "test:\n\t./run", "go.mod": "", "a_test.go": ""}, "make test"),
    ({"Makefile": "test:\n\tdocker compose run tests", "go.mod": "", "a_test.go": ""}, "go test ./..."),
    ({"package.json": package(test="turbo test"), "apps/web/package.json": package(test="jest")}, "npm test"),
    ({"examples/a/package.json": package(test="jest"), "tests/fixtures/package.json": package(test="jest")}, ""),
    (
        {"client/package.json": package(test="jest"), **{f"server/{name}": text for name, text in PYTEST.items()}},
        "(cd client && npm test) && (cd server && python -m pytest)",
    ),
    ({"package.json": '{"scripts": ["test"]}', "pyproject.toml": "[broken"}, ""),
    ({"package.json": package(test="jest"), "truepass.toml": 'check = "make it"'}, "make it"),
    *(({"package.json": saved(package(test="jest # 상점"))}, "npm test") for saved in SAVED_FORMS.values()),
]


@pytest.mark.parametrize(("files", "command"), CHECKS)
def test_the_check(project, files, command):
    with opened(project, files) as found:
        assert found_check(found) == command


VITE = "npm run dev -- --port $PORT --strictPort"
EXPRESS = "const pool = new Pool({ port: 5544 });\napp.listen(process.env.PORT || 3001);"
PROXY = "export default { server: { proxy: { '/api': 'http://localhost:%d' } } }"
CLIENT = {"client/package.json": package(dev="vite"), "client/index.html": ""}
APPS = {
    "next": ({"package.json": package(dev="next dev --turbo")}, [("npm run dev -- --port $PORT", 3000)]),
    "vite with its own port": (
        {"package.json": package(dev="vite"), "index.html": "", "vite.config.ts": "({server: {port: 4000}})"},
        [(VITE, 4000)],
    ),
    "two folders, and no watcher": (
        {
            **CLIENT,
            "package.json": package(dev='concurrently "npm run dev --prefix client" "npm run dev --prefix server"'),
            "client/vite.config.js": PROXY % 3001,
            "server/package.json": package(dev="nodemon index.js", start="node index.js"),
            "server/index.js": EXPRESS,
        },
        [("cd server && npm start", 3001), (f"cd client && {VITE}", 5173)],
    ),
    "both halves in one script": (
        {
            "package.json": package(dev='concurrently -k "vite" "tsx watch server/index.ts"'),
            "index.html": "",
            "vite.config.js": PROXY % 4100,
            "server/index.ts": "app.listen(port)",
            ".env": "PORT=4100",
        },
        [("npx tsx watch server/index.ts", 4100), ("npx vite --port $PORT --strictPort", 5173)],
    ),
    "a server for the build is no back end": (
        {"package.json": package(dev="vite", start="node serve.js"), "index.html": "", "serve.js": EXPRESS},
        [(VITE, 5173)],
    ),
    "the port that only the proxy names": (
        {
            **CLIENT,
            "client/vite.config.js": PROXY % 8080,
            "api/requirements.txt": "fastapi",
            "api/src/a/main.py": "from a import db\napp = FastAPI()",
        },
        [("cd api && python -m uvicorn a.main:app --app-dir src --port $PORT", 8080), (f"cd client && {VITE}", 5173)],
    ),
    "the front end that is named like the app": (
        {"apps/admin/package.json": package(dev="next dev"), "apps/web/package.json": package(dev="next dev -p 3100")},
        [("cd apps/web && npm run dev -- --port $PORT", 3100)],
    ),
    "django": ({**DJANGO, **VENV}, [(".venv/bin/python manage.py runserver $PORT --noreload", 8000)]),
    "django behind another launcher": (
        {**DJANGO, "manage.py": "setdefault('DJANGO_SETTINGS_MODULE', 'a')\nfrom configurations import management"},
        [("python manage.py runserver $PORT --noreload", 8000)],
    ),
    "fastapi with a front end that is not built": (
        WITH_FRONT_END,
        [("FASTAPI_ENV=development python -m uvicorn main:app --port $PORT", 8000)],
    ),
    "flask's factory": (
        {"shop/__init__.py": "def create_app():\n    return Flask(__name__)", "tests/app.py": "app = Flask('x')"},
        [("python -m flask --app shop/__init__.py run --port $PORT", 5000)],
    ),
    "cargo": ({"Cargo.toml": "", "src/main.rs": 'TcpListener::bind("0.0.0.0:7878")'}, [("cargo run", 7878)]),
    "go": ({"go.mod": "", "main.go": 'func main() { http.ListenAndServe(":8081", nil) }'}, [("$TMPDIR/server", 8081)]),
    "a program that serves nothing": ({"package.json": package(start="node cli.js"), "Makefile": "run:\n\t./a"}, []),
}  # fmt: skip


@pytest.mark.parametrize("name", APPS)
def test_the_app(project, name):
    files, processes = APPS[name]
    with opened(project, {**INSTALLED, **files}) as found:
        app = found_app(found)
    assert [(each.start, each.port) for each in (app.processes if app else ())] == processes


def test_a_workspace_is_installed_at_its_root_and_its_built_libraries_are_built(project):
    files = {
        "package.json": "{}",
        "pnpm-workspace.yaml": "",
        "pnpm-lock.yaml": "",
        ".gitignore": "dist",
        "apps/web/package.json": package("ui", dev="next dev"),
        "packages/ui/package.json": '{"name": "ui", "main": "dist/index.js", "scripts": {"build": "tsc"}}',
    }
    with opened(project, files) as found:
        app = found_app(found)
    assert app.setup[0].startswith("[ -d node_modules ] || pnpm install --frozen-lockfile")
    assert app.processes[0].build == "cd packages/ui && pnpm run build"


BROWSER_SCRIPT = {"web/package.json": package(test="bunx playwright test")}


@pytest.mark.parametrize(
    ("web", "command"),
    [
        (
            {"web/package.json": package("@playwright/test"), "web/playwright.config.ts": "webServer: {}"},
            "cd web && npx playwright test",
        ),
        (BROWSER_SCRIPT, "cd web && npm test"),
        ({**BROWSER_SCRIPT, "package.json": package(test="bun run --filter web test")}, "npm test"),
    ],
)
def test_browser_tests_are_the_check_only_where_there_are_no_others(project, web, command):
    with opened(project, {**INSTALLED, **web}) as found:
        assert found_check(found) == command
    with opened(project, {"api/go.mod": "module api", "api/a_test.go": ""}) as found:
        assert found_check(found) == "cd api && go test ./..."
