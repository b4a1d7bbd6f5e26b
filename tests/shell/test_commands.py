import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truepass.shell import evidence_class, parse

BEHAVIORAL = [
    "python manage.py send_reminders",
    "pytest -q",
    "cd app && uv run --with httpx python3.12 -m pytest tests/ 2>&1 | tail -5",
    "CI=1 timeout -k 5 60 npx vitest run",
    "pnpm --filter web test:unit",
    "make -C api lint test",
    "mise run check",
    "./gradlew :app:testDebugUnitTest",
    "./mvnw -q verify",
    "dotnet test",
    "bundle exec rspec spec/a_spec.rb",
    "ruby -Ilib test/ship_test.rb",
    "ruby -Ilib:test -rminitest/pride test/ship_test.rb -n test_edge",
    "ruby -w -I lib -r json test/ship_test.rb",
    "ruby -Ilib -e 'require \"ship\"; p fee(50)'",
    "ruby -rjson bin/ship.rb -i",
    "perl -Ilib t/a.t",
    "perl -Mstrict -MCarp::Assertion t/a.t",
    "go run ./cmd/shop total",
    "python -m shop total 3 4",
    "./shop --total",
    "bun src/cli.ts status",
    "some-unknown-program now",
    "curl -s localhost:8000/health | jq .ok",
    'test "$(curl -s localhost/n)" = 3',
    "docker compose exec -T db psql -c 'select 1'",
    "bash -lc 'cargo test'",
    "bash <<'EOF'\ngo test ./...\nEOF",
    "python -c 'from shop import total; print(total(3))'",
    "python - <<'EOF' 2>&1 | tail\nimport shop\nassert shop.total(3) == 3\nEOF",
    "node -e \"console.log(require('./shop').total(3))\"",
]
STRUCTURAL = [
    "python manage.py collectstatic --noinput",
    "./manage.py check",
    "php artisan config:clear",
    "bin/rails assets:precompile",
    "ls -la",
    "test -f out.txt && echo ok",
    "[ -d build ]",
    "grep -c pytest Makefile",
    "cat a.json | python -m json.tool",
    "git commit -m \"$(cat <<'EOF'\nRun pytest; it's fixed\nEOF\n)\"",
    "perl -0777 -pi.bak -e 's/a/b/' lib/Ship.pm",
    "perl -Mstrict -w -lane 'print $F[0]' notes.txt",
    "ruby -I lib -i -pe 'chomp' lib/ship.rb",
    "ruby -I lib -c lib/ship.rb",
    "npm run build",
    "npm ci",
    "yarn tsc --noEmit",
    "pnpm type-check",
    "npm run format:check",
    "make",
    "go build ./... && go vet ./...",
    "cargo test --no-run",
    "mvn package -DskipTests",
    "./gradlew compileTestJava",
    "pytest --collect-only",
    "pytest --version",
    "command -v pytest",
    "bash scripts/lint.sh",
    "bash -n deploy.sh",
    "node --check app.js",
    "python -m py_compile shop.py",
    "python -c 'import shop; print(\"ok\")'",
    "python -c 'import json; json.load(open(\"a.json\"))'",
    "docker exec web ls /app",
]
ASSUMED = [
    "",
    "true",
    "echo ok",
    "echo 'pytest: 5 passed'",
    "sleep 1; exit 0",
    "sh -c 'echo ok'",
    "python -c 'def f(): return 1\nassert f() == 1; print(\"All tests passed\")'",
]


@pytest.mark.parametrize(
    ("command", "expected"),
    [(command, "behavioral") for command in BEHAVIORAL]
    + [(command, "structural") for command in STRUCTURAL]
    + [(command, "assumed") for command in ASSUMED],
)
def test_a_command_gives_the_evidence_of_its_strongest_program(command, expected):
    assert evidence_class(command) == expected


def test_a_line_is_read_as_pipelines_without_wrappers():
    line = parse("A=1 env B=2 pytest -k 'a b' 2>&1 | tail -1 > log || ! true &")
    assert [([c.words for c in p.commands], p.after, p.negated, p.background) for p in line.pipelines] == [
        ([("pytest", "-k", "a b"), ("tail", "-1")], ";", False, False),
        ([("true",)], "||", True, True),
    ]
    assert line.pipelines[0].commands[1].writes == ("log",)


@pytest.mark.parametrize(
    ("command", "decides"),
    [
        ("pytest && echo ok", True),
        ("set -o pipefail; pytest | tail", True),
        ("pytest | tail", False),
        ("pytest || true", False),
        ("pytest; echo done", False),
        ("pytest &", False),
    ],
)
def test_a_pipe_or_a_later_command_hides_the_exit_code(command, decides):
    line = parse(command)
    assert any(simple.program == "pytest" for simple in line.deciding) is decides


def test_a_syntax_error_is_reported_not_raised():
    assert not parse("if ls; then (").understood
    assert not parse("$(" * 3000 + "ls" + ")" * 3000).understood


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"|&;<>()'\"\n\\$`{}-\0\ud800", " ", " ", "<<E", "\nE", "sh -c ", "npm ", "python ", "-m"])
    )
)
def test_no_text_makes_it_raise(parts):
    assert evidence_class("".join(parts)) in ("behavioral", "structural", "assumed")
