import pytest

from truepass.core.matchers import patterns
from truepass.core.matchers.compare import compare_json, compare_text
from truepass.core.matchers.records import Condition, Matcher, Operator


def matcher(**conditions):
    return Matcher(tuple(Condition(Operator(name), value) for name, value in conditions.items()))


@pytest.mark.parametrize(
    ("conditions", "text", "outcome"),
    [
        ({"equals": "12"}, " 12\r\n", "held"),
        ({"equals": "12"}, "120", "failed"),
        ({"equals": "한"}, "\x1b[32m\u1112\u1161\u11ab\x1b[0m", "held"),
        ({"contains": "b"}, "abc", "held"),
        ({"contains": "B"}, "abc", "failed"),
        ({"not_contains": "b"}, "abc", "failed"),
        ({"matches": r"^b\d$"}, "a\nb1\nc", "held"),
        ({"matches": r"^b\d$"}, "ab1", "failed"),
        ({"at_least": 1000}, "1,000\n", "held"),
        ({"at_least": 3}, "2.9", "failed"),
        ({"at_most": 3}, "4", "failed"),
        ({"at_most": 3}, "", "failed"),
        ({"at_least": 3}, "inf", "failed"),
    ],
)
def test_text(conditions, text, outcome):
    assert [each.outcome for each in compare_text("stdout", matcher(**conditions), text)] == [outcome]


def test_what_was_not_found_in_cut_text_is_unknown():
    wanted = Matcher(
        matcher(contains="a", not_contains="a").conditions + matcher(contains="z", not_contains="z").conditions
    )
    outcomes = [each.outcome for each in compare_text("stdout", wanted, "abc", cut=True)]
    assert outcomes == ["held", "failed", "unknown", "unknown"]


def test_a_pattern_that_backtracks_without_end_is_unknown(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.05)
    (comparison,) = compare_text("stdout", matcher(matches="^(a|aa)+$"), "a" * 200 + "!")
    assert comparison.outcome == "unknown"


def test_a_long_text_is_shown_around_its_first_difference():
    (comparison,) = compare_text("body", matcher(equals="x" * 900 + "A" + "y" * 900), "x" * 900 + "B" + "y" * 900)
    assert "xBy" in str(comparison.actual)
    assert len(str(comparison.actual)) < 220


@pytest.mark.parametrize(
    ("expected", "actual", "failures"),
    [
        ({"a": {"b": 1}}, '{"a": {"b": 1.0, "c": 2}, "d": 3}', []),
        ({"a": 1}, '{"a": true}', ["json.a"]),
        ({"a": 1}, '{"a": "1"}', ["json.a"]),
        ({"a": None}, "{}", ["json.a"]),
        ({"a": {}}, '{"a": {"b": 1}}', ["json.a"]),
        ({"a": {"contains": "x"}}, '{"a": "x"}', ["json.a"]),
        ([{"id": 1}, {"id": 2}], '[{"id": 1, "x": 0}, {"id": 3}]', ["json[1].id"]),
        ([1], "[1, 2]", ["json"]),
        ({"a": matcher(at_least=2)}, '{"a": 2}', []),
        ({"a": matcher(at_least=2)}, '{"a": "2"}', ["json.a"]),
        ({"a": matcher(contains={"id": 2})}, '{"a": [{"id": 1}, {"id": 2, "x": 0}]}', []),
        ({"a": matcher(not_contains="x")}, '{"a": ["x"]}', ["json.a"]),
        ({"a": matcher(not_contains="x")}, '{"a": null}', ["json.a"]),
        ({"a": matcher(equals={"b": 1})}, '{"a": {"b": 1, "c": 2}}', ["json.a"]),
        ({"a": 1}, "<html>", ["json"]),
        ({"a": 1}, "[" * 5000, ["json"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_matches_the_keys_that_it_names(expected, actual, failures):
    comparisons = compare_json("json", expected, actual)
    assert comparisons
    assert [each.subject for each in comparisons if each.outcome != "held"] == failures
