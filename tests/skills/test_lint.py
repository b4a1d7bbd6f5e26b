"""`skill lint` and `skill init`."""

import json

import pytest

import truepass

SKILL = """\
---
name: notes
description: Turns a meeting transcript into notes with decisions, owners and due dates. 회의록 정리.
---
1. Group the remarks under the headings Decisions, Actions and Open questions.
2. Run scripts/check_dates.py on the result.
"""
GOOD = {
    "prompt": "Here is Tuesday's standup: Mina ships billing on 3 May, and nobody took the audit. Write it up.",
    "tags": ["incomplete"],
    "assertions": [
        "Lists the audit with no owner",
        "Clearly names Mina as the owner of the billing release",
        "contains 'Mina'",
    ],
}


def rules(tmp_path, cases=(GOOD,), skill=SKILL, queries=None):
    (evals := tmp_path / "notes" / "evals").mkdir(parents=True)
    (evals.parent / "SKILL.md").write_text(skill, encoding="utf-8")
    (evals / "evals.json").write_text(json.dumps(list(cases), indent=1), encoding="utf-8")
    if queries:
        listed = [{"query": query, "should_trigger": label} for query, label in queries]
        (evals / "trigger-eval.json").write_text(json.dumps(listed, indent=1), encoding="utf-8")
    return [(each.rule, str(each.severity)) for each in truepass.lint_skill(evals.parent).problems]


def test_a_sound_skill_with_keys_of_its_own_is_clean(tmp_path):
    skill = SKILL.replace("name: notes", "name: notes\nversion: 2\nmetadata: {n: 1}\nallowed-tools: [Read, Write]")
    assert rules(tmp_path, skill=skill) == []


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("---\nname", "name", ("front_matter", "error")),
        ("description: Turns", "summary: Turns", ("description", "error")),
        ("description: Turns", "description: Use when: it turns", ("front_matter", "warning")),
        ("description: Turns", "description: " + "Turns " * 200, ("description", "warning")),
        ("name: notes", "name: My Notes", ("skill_name", "warning")),
        ("name: notes", "name: minutes", ("skill_name", "warning")),
        ("name: notes", "name: notes\nallowed_tools: Read", ("ignored_key", "warning")),
    ],
    ids=lambda value: str(value)[:24],
)
def test_skill_md(tmp_path, old, new, found):
    assert rules(tmp_path, skill=SKILL.replace(old, new)) == [found]


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ({"prompt": "Process the PDF"}, "abstract_prompt"),
        ({"prompt": "문서 정리해줘"}, "abstract_prompt"),
        ({"assertions": ["The output is not empty"]}, "always_holds"),
        ({"assertions": ["응답이 생성된다"]}, "always_holds"),
        ({"assertions": [{"type": "regex", "value": ".*"}]}, "always_holds"),
        ({"assertions": [{"script": "pytest || true"}]}, "always_holds"),
        ({"assertions": ["The output is good"]}, "taste"),
        ({"assertions": ["Looks professional and polished"]}, "taste"),
        ({"assertions": ["문장이 자연스럽다"]}, "taste"),
        ({"assertions": []}, "no_checks"),
        ({"assertions": ["Names Mina"], "must_nott": ["x"]}, "ignored_key"),
        ({"files": ["gone.csv"]}, "skill_files"),
        (
            {"prompt": "For the 3 May call, group the remarks under the headings Decisions, Actions and more."},
            "gives_method_away",
        ),
        ({"prompt": "Write up the 3 May call, and use check_dates.py on it."}, "gives_method_away"),
    ],
)
def test_a_weak_case(tmp_path, keys, rule):
    other = {"prompt": "Write up Friday's call with Acme about the Q3 renewal.", "assertions": ["Names Acme"]}
    assert rules(tmp_path, [GOOD, other | keys]) == [(rule, "warning")]


def test_a_suite_of_easy_cases_alone(tmp_path):
    easy = {"prompt": "Write up Friday's call with Acme about the Q3 renewal.", "assertions": ["Names Acme"]}
    assert rules(tmp_path, [easy]) == [("no_hard_case", "warning")]


FIRES = [("Write up this meeting transcript", True), ("어제 회의록 좀 정리해 줘", True)]
NEAR = [("Book a meeting for Friday", False), ("회의록 양식은 어디서 받아?", False)]


@pytest.mark.parametrize(
    ("queries", "found"),
    [
        (FIRES + NEAR, []),
        (FIRES, ["one_sided"]),
        ([*FIRES, *NEAR, ("write up this meeting transcript!", True)], ["skill_duplicate"]),
        ([*FIRES, ("What is the weather in Busan?", False), ("피보나치 함수 짜 줘", False)], ["unrelated_negatives"]),
    ],
)
def test_trigger_queries(tmp_path, queries, found):
    assert [rule for rule, _ in rules(tmp_path, queries=queries)] == found


def test_init_leaves_a_suite_that_must_be_filled_in_and_replaces_nothing(project, in_process):
    assert project.truepass("skill", "init", "notes").code == 0
    linted = project.truepass("skill", "lint", "notes", "--json")
    assert linted.code == 3 and {each["rule"] for each in linted.json["problems"]} == {"unfilled"}
    assert "TODO" in linted.json["problems"][1]["source"]
    refused = project.truepass("skill", "eval", "notes", "--agent-command", "cat")
    assert refused.code == 2 and "still to be filled in" in refused.err
    assert "still have a TODO" in project.truepass("skill", "eval", "notes", "--agent-command", "cat", "--dry-run").out
    above = project.truepass("skill", "init")
    assert above.code == 2 and "skill init ./notes" in above.err and not (project.root / "SKILL.md").exists()
    for check, code in [("TODO: a sentence", 2), ({"not_contains": "TODO:"}, 0)]:
        project.write({"notes/evals/evals.json": json.dumps([GOOD | {"assertions": [check]}])})
        assert project.truepass("skill", "eval", "notes", "--agent-command", "cat", "--runs", "1").code == code
    project.write({"notes/evals/evals.json": '[{"prompt": "mine"}'})
    assert project.truepass("skill", "init", "notes").code == 2
    broken = project.truepass("skill", "lint", "notes")
    assert broken.code == 3 and "evals.json:1: error: not valid JSON" in broken.out


JSON_WITH_LINES = """\
// "Summarise", as a comment
{"evals": [
  {"name": "Summarise an old file",
   "prompt": "Summarise",
   "asertions": ["x"],
   "checks": [
     "Lists the audit with no owner",
     {"type": "contains",
      "value": "the"}]},
  {"prompt": 42}]}
"""
YAML_WITH_LINES = """\
evals:
  - name: Summarise an old file
    prompt: |
      Summarise
    asertions: [x]
    checks:
      - Lists the audit with no owner
      - type: contains
        value: the
  - prompt: 42
"""


@pytest.mark.parametrize(("name", "text"), [("evals.json", JSON_WITH_LINES), ("evals.yaml", YAML_WITH_LINES)])
def test_a_problem_is_on_the_line_of_its_value_although_the_same_words_stand_earlier(tmp_path, name, text):
    (evals := tmp_path / "notes" / "evals").mkdir(parents=True)
    (evals.parent / "SKILL.md").write_text(SKILL, encoding="utf-8")
    (evals / name).write_text(text, encoding="utf-8")
    found = {each.rule: each.line for each in truepass.lint_skill(evals.parent).problems if each.line > 1}
    assert found == {"abstract_prompt": 4, "ignored_key": 5, "always_holds": 9, "no_checks": 10}
