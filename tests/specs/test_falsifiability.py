from textwrap import dedent, indent

import pytest

from truepass import lint_specs

HEAD = "title: Shop\nservices:\n  shop: {start: python -m shop, ready: /health}\nscenes:\n"


@pytest.fixture
def lint(tmp_path):
    (tmp_path / "app.py").touch()

    def run(text, severity="error"):
        (tmp_path / "spec.yaml").write_text(dedent(text), encoding="utf-8")
        return [each for each in lint_specs(["spec.yaml"], cwd=tmp_path).problems if each.severity == severity]

    return run


def scene(body):
    return f"{HEAD}  - name: the total is printed\n    if_broken: another total is printed\n{indent(body, '    ')}\n"


@pytest.mark.parametrize(
    "body",
    [
        'run: python app.py\nexpect: {stdout: "works correctly"}',
        "run: python app.py\nexpect: {stdout: 정상 동작}",
        'run: python app.py\nexpect: {stdout: ""}',
        "run: python app.py\nexpect: {stdout: {contains: <h1>, not_contains: TODO}}",
        "run: python app.py\nexpect: {json: {state: TODO, items: []}}",
        "run: python app.py\nexpect: {stdout: {matches: '^total: \\d+$'}}",
        "run: python app.py\nexpect: {exit: {at_least: 1}}",
        "run: python app.py || true\nexpect: {stderr: {contains: refused}}",
        "run: python app.py | wc -l\nexpect: {stdout: 4}",
        "run: python app.py | grep -q total\nexpect: {exit: 0}",
        "run: set -o pipefail; pytest | tail\nexpect: {exit: 0}",
        "run: pytest | tail\nexpect: {tests: [test_total]}",
        "run: python app.py && echo ok\nexpect: {stdout: {contains: ok}}",
        "run: python app.py && echo yes || echo no\nexpect: {stdout: 'yes'}",
        "run: if python app.py; then echo up; else echo down; fi\nexpect: {stdout: up}",
        "run: python app.py; echo $?\nexpect: {stdout: 2}",
        "run: echo hello | python app.py\nexpect: {stdout: hello}",
        "run: python app.py > out.txt; grep -q total out.txt\nexpect: {exit: 0}",
        "run: npm ci && npm run build && npm test\nexpect: {exit: 0}",
        "run: python build.py\nexpect: {stdout: 3 pages}",
        "run: python -m format 3\nexpect: {stdout: '3.00'}",
        "run: python app.py export\nexpect: {files: {out.csv: {contains: total}}}",
        "steps:\n- run: python app.py export\n- run: cat out.csv\n  expect: {stdout: total}",
        "steps:\n- http: {path: /jobs, json: {}}\n- restart: shop\n- expect: {files: {fired.log: a}}\n  within: 5s",
        "run: cat fired.log\nwithin: 5s\nexpect: {stdout: fired}",
        "http: {service: shop}\nexpect: {status: 200}",
        "page: {path: /, do: [{fill: Name, with: ''}, {click: Save}, reload]}\nexpect: {console_errors: 0}",
        "run: python app.py\nlater: {when: the month has ended}\nexpect: {stdout: 3}",
        "human: Does the total stand out at a glance?",
        "human: 거절 메시지를 읽기에 시간이 충분한가요?",
    ],
)
def test_a_scene_that_can_fail_passes_lint(lint, body):
    assert lint(scene(body)) == []


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("run: python app.py\nexpect: works correctly", "wish"),
        ("run: python app.py\nexpect: 문제 없음", "wish"),
        ("run: python app.py\nexpect: the total is 12", "prose"),
        ("run: python app.py\nexpect:", "blank"),
        ("run: python app.py\nexpect: {stdout: }", "blank"),
        ("run: ''\nexpect: {stdout: 1}", "blank"),
        ("run: TODO\nexpect: {stdout: 1}", "placeholder"),
        ("run: python app.py\nexpect: {stdout: <expected output>}", "placeholder"),
        ("run: python app.py\nexpect: {stdout: TODO}", "placeholder"),
        ("run: python app.py", "no_expected_value"),
        ("expect: {stdout: 12}", "no_action"),
        ("run: python app.py || true\nexpect: {exit: 0}", "cannot_fail"),
        ("run: bash -c 'python app.py; exit 0'\nexpect: {exit: 0}", "cannot_fail"),
        ("run: pytest 2>&1 | tail -3\nexpect: {exit: 0}", "cannot_fail"),
        ("run: echo 12\nexpect: {stdout: 12}", "cannot_fail"),
        ("run: python -c 'print(12)'\nexpect: {stdout: 12}", "cannot_fail"),
        ("run: python app.py; echo done\nexpect: {stdout: {contains: done}}", "cannot_fail"),
        ("run: python app.py || echo 12\nexpect: {stdout: 12}", "cannot_fail"),
        ("run: python app.py\nexpect: {stdout: {matches: '.*'}}", "cannot_fail"),
        ("run: python app.py\nexpect: {exit: 0, stdout: {matches: 'ok|'}}", "cannot_fail"),
        ("run: python app.py\nexpect: {stdout: {contains: ''}}", "cannot_fail"),
        ("run: python app.py\nexpect: {exit: {at_least: 0}}", "cannot_fail"),
        ("http: {path: /}\nexpect: {status: {at_least: 100}}", "cannot_fail"),
        ("http: {path: /}\nexpect: {json: {}}", "cannot_fail"),
        ("run: test -f out.csv\nexpect: {exit: 0}", "structural"),
        ("run: grep -c durable app.py\nwithin: 5s\nexpect: {stdout: 1}", "structural"),
        ("run: python -m json.tool jobs.json\nexpect: {exit: 0}", "structural"),
        ("run: jq length jobs.json\nexpect: {stdout: 5}", "structural"),
        ("run: python -m py_compile app.py\nexpect: {exit: 0}", "structural"),
        ("run: 'true'\nexpect: {files: {config.toml: {contains: retries}}}", "structural"),
        ("steps:\n- run: python app.py\n- run: grep durable app.py\n  expect: {exit: 0}", "structural"),
        ("run: shop add && shop list && shop pay && shop refund\nexpect: {exit: 0}", "lump"),
        ("human: Is the total correct?", "human_value"),
        ("human: Does the API return 422 for an expired coupon?", "human_value"),
        ("human: 할인 금액이 맞나요?", "human_value"),
        ("run: python app.py\nexpect: {status: 200}", "unknown_key"),
        ("http: {service: shpo}\nexpect: {status: 200}", "unknown_service"),
        ("http: {path: 'http://localhost:80/'}\nexpect: {status: 200}", "wrong_type"),
        ("run: python app.py\nexpect: {stdout: {matches: '('}}", "wrong_type"),
        ("run: python app.py\nexpect: {stdout: {matches: '((a{999}){999}){999}'}}", "wrong_type"),
        ("run: python app.py\nexpect: {files: {../secret: a}}", "wrong_type"),
        ("run: python app.py\nrestart: shop\nexpect: {exit: 0}", "conflict"),
        ("page: {path: /}\nexpect: {mockup: design/gone.html}", "missing_file"),
    ],
)
def test_a_scene_that_cannot_is_stopped_by_its_rule_alone(lint, body, rule):
    assert [problem.rule for problem in lint(scene(body))] == [rule]


def test_if_broken_is_required_and_should_name_a_symptom(lint):
    spec = "scenes:\n- name: total\n  run: shop total\n  expect: {stdout: 12}\n"
    assert [(each.line, each.rule) for each in lint(spec)] == [(2, "no_if_broken")]
    assert [(each.line, each.rule) for each in lint(f"{spec}  if_broken: no problems")] == [(5, "wish")]
    assert [each.rule for each in lint(f"{spec}  if_broken: it does not work", "warning")] == ["no_if_broken"]
    assert lint(f"{spec}  if_broken: the coupon works") == []


def test_each_listed_requirement_needs_a_scene(lint):
    spec = "requirements:\n  R1: totals\n  R2: refunds\n" + scene("covers: [R1]\nrun: shop\nexpect: {stdout: 1}")
    assert [(each.line, each.rule) for each in lint(spec)] == [(3, "uncovered")]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("expect", "expcet"), ("if_broken", "if-broken"), ("stdout", "output"), ("run", "cmd"), ("scenes", "scenarios")],
)
def test_a_mistyped_key_is_one_problem_that_suggests_the_right_one(lint, wrong, right):
    (problem,) = lint(scene("run: shop\nexpect: {stdout: 1}").replace(f"{wrong}:", f"{right}:"))
    assert f"Did you mean `{wrong}`?" in str(problem.message)
    assert f"{right}:" in problem.source


def test_services_that_wait_for_each_other_are_refused(lint):
    services = "services:\n  a: {start: x, needs: [b]}\n  b: {start: y, needs: a}\n"
    spec = services + "scenes:\n- {name: n, if_broken: prints 0, run: shop, expect: {stdout: 1}}"
    assert [each.rule for each in lint(spec)] == ["conflict"]


def test_a_fixed_port_is_a_warning(lint):
    spec = scene("run: curl -s localhost:8000/total\nexpect: {stdout: 1}")
    assert [each.rule for each in lint(spec, "warning")] == ["fixed_port"]
