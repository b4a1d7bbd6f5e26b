"""How suites are read."""

import codecs
import json
from unicodedata import normalize

import pytest

import truepass
from truepass.skills.suites.places import query_files, suite_file


def read(tmp_path, content, name="evals.json"):
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    (tmp_path / name).write_bytes(data)
    return truepass.read_cases(tmp_path / name)


def check(tmp_path, written):
    (found,) = read(tmp_path, [{"prompt": "p", "assertions": [written]}]).cases[0].checks
    return found


ONE = {"prompt": "Sum it", "assertions": ["States the total"]}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ({"skill_name": "s", "evals": [ONE]}, "a.json"),
        ([ONE], "a.json"),
        (ONE, "a.json"),
        ({"test_cases": [{"task": "Sum it", "expectations": [{"id": "1", "text": "States the total"}]}]}, "a.json"),
        ({"cases": [{"question": "Sum it", "expected_behavior": "States the total"}]}, "a.json"),
        ({"Evals": [None, {"Input": "Sum it", "mustHave": ["", "States the total"]}, {}]}, "a.json"),
        ([{"prompt": "Sum it", "assertions": [{"description": "States the total", "type": "contains"}]}], "a.json"),
        ([ONE | {"expectations": ["States the total"]}], "a.json"),
        ('// mine\n{"evals": [{"prompt": "Sum it", "assertions": ["States the total",],},]}', "a.json"),
        (json.dumps(ONE) + "\n\n", "a.jsonl"),
        ("evals:\n  - prompt: Sum it\n    checks:\n      - States the total\n", "a.yaml"),
        (codecs.BOM_UTF16_LE + json.dumps([ONE], indent=1).replace("\n", "\r\n").encode("utf-16-le"), "A.JSON"),
    ],
)
def test_every_dialect_gives_the_same_case(tmp_path, content, name):
    (case,) = read(tmp_path, content, name).cases
    assert (case.prompt, case.should_trigger) == ("Sum it", None)
    assert [(each.text, each.kind) for each in case.checks] == [("States the total", "prose")]


def test_korean_is_read_from_cp949_and_from_decomposed_escapes(tmp_path):
    saved = json.dumps([{"prompt": "회의록을 정리해 줘"}], ensure_ascii=False).encode("cp949")
    escaped = [{"prompt": normalize("NFD", "회의록을 정리해 줘")}]
    assert {read(tmp_path, each).cases[0].prompt for each in (saved, escaped)} == {"회의록을 정리해 줘"}


@pytest.mark.parametrize(
    "content",
    [
        [{"query": "a", "should_trigger": True}, {"query": "b", "should_trigger": "no"}],
        {"cases": [{"prompt": "a", "expected_trigger": True}, {"prompt": "b", "expected_trigger": False}]},
        {"should_trigger": ["a"], "should_not_trigger": ["b"]},
        {"should_trigger_prompts": [{"prompt": "a"}], "should_not_trigger_prompts": [{"prompt": "b"}]},
        [{"question": "a", "expected_skill": "s"}, {"question": "b", "expected_skill": None}],
        {"skill": "s", "cases": [{"question": "a", "expected_skill": "s"}, {"question": "b", "expected_skill": "t"}]},
    ],
)
def test_trigger_labels(tmp_path, content):
    assert [(case.prompt, case.should_trigger) for case in read(tmp_path, content).cases] == [("a", True), ("b", False)]


@pytest.mark.parametrize(
    ("written", "kind", "value", "negated"),
    [
        ({"type": "content_contains", "value": "x"}, "contains", "x", False),
        ({"type": "not_contains", "phrase": "x"}, "contains", "x", True),
        ({"type": "not_contains_pattern", "pattern": "a+"}, "regex", "a+", True),
        ({"matches": "a+", "file": "out.csv"}, "regex", "a+", False),
        ({"type": "llm-rubric", "value": "Is kind"}, "prose", "Is kind", False),
        ({"type": "absence", "description": "No blocker"}, "prose", "No blocker", False),
        ("does not contain 'it's'", "contains", "it's", True),
        ("has at least 3 lines", "lines", 3, False),
        ("matches regex /a/b/", "regex", "a/b", False),
        ("contains 'a' before 'b'", "prose", "contains 'a' before 'b'", False),
        ({"contains_any": ["", "x", None]}, "contains", "x", False),
        ({"contains": "x", "regex": None}, "contains", "x", False),
        ({"contains": "x", "expected": "No"}, "contains", "x", True),
        ({"file": "a.txt", "exists": False}, "file_exists", None, True),
        ({"file": "a.txt", "exists": "yes"}, "file_exists", None, False),
        ({"is_json": False}, "json", None, True),
        ({"type": "valid_json", "value": False}, "json", None, True),
        ("Contains a summary", "prose", "Contains a summary", False),
    ],
)
def test_checks(tmp_path, written, kind, value, negated):
    found = check(tmp_path, written)
    assert (found.kind, found.value, found.negated) == (kind, value, negated)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ({"file_absent": ["a", "b"]}, "not: a exists or b exists"),
        ({"type": "tool_used", "name": "Write", "value": True}, "uses Write"),
        ({"type": "tool_call_count", "tool": "Bash", "value": 2}, "uses Bash at least 2 times at most 2 times"),
        ({"contains": "x", "step": "2"}, 'step 2: contains "x"'),
    ],
)
def test_what_a_check_is_taken_for(tmp_path, written, text):
    assert check(tmp_path, written).text == text


def test_different_checks_with_the_same_words_are_all_kept(tmp_path):
    (case,) = read(tmp_path, [{"prompt": "p", "checks": ["a (2)", "a", "a", {"text": "a", "contains": "x"}]}]).cases
    assert [each.text for each in case.checks] == ["a (2)", "a", "a (3)"]


def test_yaml_keeps_a_number_as_it_was_typed(tmp_path):
    (case,) = read(tmp_path, "- prompt: p\n  checks: [{contains: 1.50}]", "a.yml").cases
    assert case.checks[0].value == "1.50"


def test_a_full_case(tmp_path):
    written = {
        "prompt": "Minute this",
        "input": "Kim: ship it",
        "turns": [{"prompt": "Shorter", "assertions": ["Is shorter"]}, {"role": "assistant", "content": "x"}],
        "must_not": ["Invents a date"],
        "evaluation_criteria": {"tone": "Is neutral"},
        "expected_tools": {"required": ["Read"], "forbidden": ["Bash"], "order": ["Read", "Write"]},
        "rubric": {"accuracy": 3, "brevity": "Nothing could go"},
        "category": "noisy",
        "tags": {"lang": "ko"},
    }
    (case,) = read(tmp_path, [written]).cases
    assert case.prompts == ("Minute this\n\nKim: ship it", "Shorter") and case.tags == ("lang=ko", "noisy")
    assert [(each.text, each.negated, each.turn) for each in case.checks] == [
        ("turn 2: Is shorter", False, 2),
        ("tone: Is neutral", False, None),
        ("must not: Invents a date", True, None),
        ("uses Read", False, None),
        ("does not use Bash", True, None),
        ("uses Read, then Write", False, None),
    ]
    assert [(each.name, each.weight) for each in case.rubric.criteria] == [("accuracy", 3), ("brevity", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "holds no cases"),
        ('{"rows": 1}', "expected `evals`"),
        ('[{"prompt": "a"}\n{"prompt": "b"}]', "evals.json:2:1: not valid JSON"),
        ('[{"prompt": "a", "prompt": "b"}]', "'prompt' stands twice"),
        ("[" * 100_000, "nested more than"),
        ([ONE, {"promt": "a"}], "case 2: has no `prompt`; its other keys are promt"),
        ([{"prompt": "a", "should_trigger": "maybe"}], "must be true or false"),
        ([{"prompt": "a", "checks": [{"type": "regex", "value": "("}]}], "check 1: the pattern '(' cannot be used"),
        ([{"prompt": "a", "checks": [{"contains": "x", "file": "../x"}]}], "outside the folder"),
        ([{"prompt": "a", "checks": [{"contains": "x", "turn": 2}]}], "for turn 2, but the case has 1"),
        ([{"prompt": "a", "checks": [{"type": "contians", "value": "x"}]}], "Did you mean 'contains'?"),
        ([{"prompt": "a", "checks": [{"type": "contains"}]}], "says nothing to check"),
        ([{"prompt": "a", "checks": [{"json_schema": {"type": "objekt"}}]}], "not a valid JSON Schema"),
        ([{"Prompt": "a", "prompt": "b"}], "'Prompt' and 'prompt' are one key"),
        ([{"prompt": "a", "checks": [{"not_tool": ["Bash", "Write"]}]}], "expected one tool's name"),
        ([{"prompt": "a", "checks": [{"tool": "Bash", "min": 3, "max": 2}]}], "at least 3 and at most 2"),
        ([{"prompt": "a", "checks": [{"contains": "x", "file": ["a", "b"]}]}], "takes one path"),
        ([{"prompt": "a", "checks": [{"contains": "x", "step": 0}]}], "step must be a whole number from 1"),
        ([{"prompt": "a", "checks": [{"json_schema": "x" * 300}]}], "is not beside the suite"),
        ([{"prompt": "a", "checks": ["c"] * 1001}], "has 1,001 checks, and the limit is 1,000"),
        ([{"turns": ["a"] * 51}], "more turns than the limit of 50"),
        (["a"] * 20_001, "the limit is 20,000"),
        ([{"prompt": "a", "rubric": [{"name": "x", "wieght": 2}]}], "unknown key 'wieght'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_says_where_and_why(tmp_path, content, message):
    with pytest.raises(truepass.InputError) as raised:
        read(tmp_path, content)
    assert message in str(raised.value)


def test_the_command_shows_the_cases_and_names_ignored_keys(project, in_process):
    suite = {"notes": "x", "evals": [ONE | {"trap": "t"}, {"prompt": "Hi", "expected_output": "A greeting"}]}
    project.write({"evals.json": json.dumps(suite), "none.json": "[]"})
    found = project.truepass("skill", "cases", "evals.json", "--json").json
    assert [(case["prompt"], len(case["checks"]), case["should_trigger"]) for case in found["cases"]] == [
        ("Sum it", 1, None),
        ("Hi", 0, None),
    ]
    shown = project.truepass("skill", "cases", "evals.json").out
    assert "no effect: notes, trap" in shown and "[judge, expected output] A greeting" in shown
    refused = project.truepass("skill", "cases", "none.json", "--json")
    assert refused.code == 2 and "no cases" in refused.json["error"]


@pytest.mark.parametrize("folder", ["s/evals", "s-workspace/evals", "s/_workspace", "_workspace", "_workspace/evals"])
def test_suites_and_queries_are_found_in_the_usual_places(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    for name in ("trigger-eval.json", "evals.yaml"):
        (tmp_path / folder / name).touch()
    assert suite_file(tmp_path / "s") == tmp_path / folder / "evals.yaml"
    assert query_files(tmp_path / "s") == [tmp_path / folder / "trigger-eval.json"]
