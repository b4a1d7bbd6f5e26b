"""Which parts of an agent's shell line the gate may run again."""

import pytest

from truepass.gate.control.commands import replays_in
from truepass.gate.control.events import may_run_tests


@pytest.fixture
def root(tmp_path):
    for name in ("api", "web"):
        (tmp_path / name).mkdir()
    return tmp_path.resolve()


@pytest.mark.parametrize(
    "line",
    [
        "pytest -q tests/test_a.py::test_b -k 'a and not b'",
        "python3 -u -m unittest discover -s tests",
        "DEBUG=1 PYTHONPATH=$PWD timeout 60 uv run pytest",
        "source .venv/bin/activate && export A=1 B=2 && pytest",
        "export DB=$TMPDIR/t.db && npm test",
        "export DATA=$(mktemp -d) && DB=${DATA}/t.db PYTHONPATH=$(pwd)/src pytest",
        "python manage.py test shop",
        "npm test",
        "npm run test:unit -- cart",
        "pnpm --filter web test",
        "npx vitest run",
        "npx jest --watchAll=false",
        "node --test",
        "go test ./... -run 'TestSum$'",
        "cargo nextest run",
        "make test",
        "./gradlew clean test --tests CartTest",
        "bundle exec rspec",
    ],
)
def test_a_test_command_is_replayed_as_written(root, line):
    assert may_run_tests(line)
    assert [(each.line, each.folder) for each in replays_in(line, ".", root)] == [(line, ".")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -q 2>&1 | tail -5", [("pytest -q", ".")]),
        ("cd api && CI=1 npm test > out.log; ./deploy.sh", [("CI=1 npm test", "api")]),
        ("alembic upgrade head && pytest && git push", [("pytest", ".")]),
        ("(cd api && pytest) && (cd web && npm test)", [("pytest", "api"), ("npm test", "web")]),
        (
            "export LIB=$(pwd)/lib && cd api && pytest",
            [("cd .. && export LIB=$(pwd)/lib && cd api && pytest", "api")],
        ),
        ("cd api; cd ../web; bash -c 'npm test'", [("npm test", "web")]),
    ],
)
def test_the_rest_of_a_line_is_left_out(root, line, expected):
    assert [(each.line, each.folder) for each in replays_in(line, ".", root)] == expected


@pytest.mark.parametrize(
    "line",
    [
        "curl localhost:3000/test",
        "./test.sh",
        "python test_send_mail.py",
        "bun smoke-test.ts",
        "make test deploy",
        "make migrate-test",
        "npm run test-and-publish",
        "npm run test:e2e",
        "npm run check",
        "terraform test",
        "npx playwright test",
        "docker compose exec api pytest",
        "docker exec api sh -c 'pytest'",
        "sudo pytest",
        "truepass run -- pytest",
        "npx jest -u",
        "pytest --lf",
        "pytest --collect-only",
        "pytest $(git diff --name-only)",
        "for f in a b; do pytest $f; done",
        "HOME=/srv; pytest $HOME",
        "export DB=$(cat name) && pytest $DB",
        "DB=$NOT_IN_OUR_ENVIRONMENT pytest",
        "pytest &",
        "! pytest",
        "cd .. && pytest",
        "cd $DIR && pytest",
        "cd - && pytest",
        "echo pytest",
        "pytest 'unclosed",
    ],
)
def test_nothing_else_is_replayed(root, line):
    assert replays_in(line, ".", root) == []


def test_a_variable_that_the_agent_was_started_with_is_filled_in(root, monkeypatch):
    monkeypatch.setenv("FLAGS", "-q")
    assert [each.line for each in replays_in("pytest $FLAGS", ".", root)] == ["pytest $FLAGS"]
    monkeypatch.setenv("FLAGS", "-q --snapshot-update")
    assert replays_in("pytest $FLAGS", ".", root) == []


@pytest.mark.parametrize("line", ["venv/bin/python tests.py", "python3 -B tests/test_cart.py -v", "node cart.test.js"])
def test_a_file_of_tests_is_replayed_if_a_runner_counted_them(root, line):
    counted = "....\n" + "-" * 70 + "\nRan 4 tests in 0.9s\n\nOK\n"
    assert [each.line for each in replays_in(line, ".", root, counted)] == [line]
    assert replays_in(line, ".", root, "mail sent, all good") == []
    assert replays_in("python test_deploy.py", ".", root, counted) == []
