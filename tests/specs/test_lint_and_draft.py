import json
import re

GOOD = "scenes:\n  - name: total\n    if_broken: prints 7\n    run: shop total\n    expect: {stdout: 12}\n"

PLAN = """
    # Coupons

    | # | Scenario | Kind | Expected |
    |---|---|---|---|
    | 1 | `curl -si -d 'code=A' http://127.0.0.1:8001/orders` | [AUTO] | 상태코드 201 + body의 `total` == 18000 |
    | 2 | 이어서 `curl -si http://127.0.0.1:8001/uses` | [AUTO] | status 200 |
    | 3 | `shop export --since x` | [AUTO] | exit code 2 and stderr contains "bad date" |
    | 4 | `shop list` | [AUTO] | exit code 0 and the list is sorted by date |
    | 5 | the banner | [USER] | feels calm |

    | Requirement | Covered by |
    |---|---|
    | discount | #1, #2 |
    | refund | |
"""


def test_lint_gives_file_line_source_and_remedy(project):
    project.write({".truepass/specs/total.yaml": GOOD.replace("{stdout: 12}", "works correctly")})
    ran = project.truepass("lint")
    assert ran.code == 3
    assert ".truepass/specs/total.yaml:5: error:" in ran.out
    assert "    expect: works correctly\n" in ran.out
    assert "Name what to look at" in ran.out
    (problem,) = project.truepass("lint", "total", "--json", "--lang", "ko").json["problems"]
    assert (problem["line"], problem["rule"], problem["severity"]) == (5, "wish", "error")
    assert "소원" in problem["message"]


def test_a_clean_spec_and_a_warning_exit_0(project):
    project.write({"a.yaml": GOOD, "b.yaml": GOOD.replace("prints 7", "it fails")})
    ran = project.truepass("lint", "a.yaml", "b.yaml")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "pass: 1 warning in 2 checks")


def test_nothing_to_read_is_bad_usage(project):
    assert "truepass draft" in project.truepass("lint", "--json").json["error"]
    assert project.truepass("lint", "gone.yaml").code == 2


def test_a_blank_draft_fails_lint_and_overwrites_nothing(project):
    assert project.truepass("draft", "--json").json["path"] == ".truepass/specs/spec.yaml"
    assert {each["rule"] for each in project.truepass("lint", "--json").json["problems"]} == {"placeholder"}
    assert json.loads((project.root / ".truepass/spec.schema.json").read_text(encoding="utf-8"))["title"]
    project.write({"mine.yaml": GOOD})
    assert project.truepass("draft", "-o", "mine.yaml").code == 2
    assert (project.root / "mine.yaml").read_text() == GOOD


def test_a_korean_draft_has_korean_placeholders_that_lint_still_finds(project):
    project.write({"plan.md": "## Acceptance criteria\n1. `shop list` prints `0`\n2. GET /orders returns 200\n"})
    for plan, count in (((), 5), (("plan.md",), 2)):
        draft = project.truepass("draft", *plan, "--lang", "ko", "--json").json
        todos = re.findall('"TODO: (.*?)"', draft["text"])
        assert len(todos) == count and all(re.search("[가-힣]", each) for each in todos), draft["text"]
        assert [each["rule"] for each in draft["problems"]] == ["placeholder"] * count


def test_a_draft_derives_what_the_plan_says_and_leaves_the_rest_as_errors(project):
    project.write({"coupons.md": PLAN})
    draft = project.truepass("draft", "coupons.md", "--json").json
    assert draft["path"] == ".truepass/specs/coupons.yaml"
    assert "expect: {status: 201, json: {total: 18000}}" in draft["text"]
    assert draft["text"].count("path: /orders") == 2
    assert "expect: {exit: 2, stderr: {contains: bad date}}" in draft["text"]
    assert 'human: "the banner: feels calm"' in draft["text"]
    left = [each["source"].strip() for each in draft["problems"] if "if_broken" not in each["source"]]
    assert left == [
        "R2: refund",
        'app: {start: "TODO: the command that serves on $PORT", ready: /}',
        'expect: {exit: 0, stdout: "TODO: the list is sorted by date"}',
    ]
