"""What holds for any input to the readers of YAML and plans, to drafts and to matchers."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.seeded import seeded
from truepass.core.matchers.compare import compare_json, compare_text, holds
from truepass.core.matchers.records import Condition, Matcher, Operator
from truepass.specs.plans.draft import draft_from
from truepass.specs.plans.lint import check_plan
from truepass.specs.plans.reader import read_plan
from truepass.specs.reader import read_spec
from truepass.system.datafiles.tree import Unreadable, plain_value
from truepass.system.datafiles.yamlparser import read_tree


def texts(pieces, most=12):
    return st.lists(st.sampled_from(pieces.split("¦")), max_size=most).map("".join)


WORDS = texts("a¦한¦😀¦ ¦\n¦\t¦\"¦'¦\\¦: ¦#¦<<¦007¦1.5¦null¦no¦*¦&¦{¦-", 4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30).map(lambda x: round(x, 9)) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
YAML = texts(
    "a¦: ¦- ¦\n¦  ¦[¦]¦{¦}¦,¦&x ¦*x¦<<: ¦? ¦!t ¦|¦>¦\"¦'¦\\¦\\U¦#¦---¦...¦%YAML 1.¦%TAG ¦\t¦\x85¦\x07¦2¦scenes"
)
PHRASES = (
    '`shop add`¦`curl -d a=1 localhost/x`¦`¦ prints ¦`12`¦"a\\"¦ → ¦exit code 2¦status 201¦GET /a¦`n` == 1¦ and ¦'
    "works¦정상 동작¦이어서 ¦[USER] ¦R1 ¦: ¦#¦ ¦(¦'¦\\¦{¦\x85¦\u2028¦²¦null"
)
BLOCKS = (
    "\n¦\n\n¦\n- ¦\n  - ¦\n1. ¦\n## Test plan\n¦\n## Requirements\n¦\nGiven ¦\nWhen ¦\nThen ¦\n```\n¦ | ¦\n> ¦<!--¦-->"
)
TABLES = "\n\n| # | Action | Expected |\n|-|-|-|\n| 1 | ¦\n\n| Requirement | Covered by |\n|-|-|\n| "
PLANS = texts(f"{PHRASES}¦{BLOCKS}¦{TABLES}", 20).map(lambda text: f"## Test plan\n- {text}\n")


@seeded(60)
@given(JSON, st.sampled_from([None, 2]), st.booleans())
def test_json_is_read_as_json_reads_it(value, indent, escaped):
    text = json.dumps({"a": value}, indent=indent, ensure_ascii=escaped)
    assert json.dumps(plain_value(read_tree(text))) == json.dumps({"a": value})


@seeded(150)
@given(YAML)
def test_any_text_is_read_or_gets_a_problem_on_one_of_its_lines(text):
    problems = []
    try:
        read_spec(read_tree(text), problems)
    except Unreadable as fault:
        problems = [fault]
    assert problems and all(1 <= each.line <= text.count("\n") + 1 and each.message.text("ko") for each in problems)


@seeded(60)
@given(PLANS)
def test_a_comment_above_a_plan_only_moves_its_problems_down(text):
    def problems(document, shift=0):
        return [(each.line + shift, str(each.message)) for each in check_plan(read_plan(document))]

    if read_plan(text).criteria:
        assert problems(f"<!-- a\n- it works\n-->\n{text}") == problems(text, 3)


@seeded(60)
@given(PLANS)
def test_a_draft_is_yaml_with_a_scene_for_each_criterion(text):
    plan = read_plan(text)
    spec, _unread = read_spec(read_tree(draft_from(plan, source="a\nb.md")), [])
    assert len(spec.scenes) == len(plan.criteria)


@seeded(40)
@given(
    st.lists(st.tuples(*[st.sampled_from(["`a | b`", "a \\| b", "합계 12", "`x`, y"])] * 2), min_size=1), st.booleans()
)
def test_a_tables_cells_are_read_as_they_were_written(rows, has_edges):
    lines = [" | ".join(row) for row in (("Action", "Expected"), ("---", "---"), *rows)]
    plan = read_plan("\n".join(f"| {line} |" if has_edges else line for line in lines))
    assert [(each.action, each.expected) for each in plan.criteria] == [
        tuple(cell.replace("\\", "") for cell in row) for row in rows
    ]


def meets(operator, value, text):
    return holds(Matcher((Condition(operator, value),)), text)


@seeded(60)
@given(JSON, JSON)
def test_json_meets_itself_and_equals_nothing_else(value, other):
    def is_met(shape, actual):
        return {each.outcome for each in compare_json("json", shape, json.dumps(actual))} == {"held"}

    assert is_met({"a": value}, {"a": value, "more": other})
    if value != other:
        assert not is_met(Matcher((Condition(Operator.EQUALS, value),)), other)


@seeded(60)
@given(WORDS, WORDS, WORDS, st.sampled_from([Operator.CONTAINS, Operator.NOT_CONTAINS]))
def test_text_that_was_cut_never_gives_another_answer_than_the_whole(wanted, kept, lost, operator):
    (found,) = compare_text("stdout", Matcher((Condition(operator, wanted),)), kept, cut=True)
    assert found.outcome in ("unknown", "held" if meets(operator, wanted, kept + lost) else "failed")
    assert meets(Operator.CONTAINS, wanted, kept) != meets(Operator.NOT_CONTAINS, wanted, kept)


@seeded(60)
@given(
    st.integers(-(10**20), 10**20) | st.just(2**60), st.integers(-2, 2), st.sampled_from(["{}", " {:,}\n", "{:+}.0"])
)
def test_bounds_agree_with_arithmetic(number, step, form):
    assert meets(Operator.AT_LEAST, number + step, form.format(number)) == (step <= 0)
    assert meets(Operator.AT_MOST, number + step, form.format(number)) == (step >= 0)
