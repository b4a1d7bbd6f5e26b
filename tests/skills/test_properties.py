"""What holds for any input to the parsers of suites, skills, replies and documents."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from xml.sax.saxutils import escape

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from scipy.stats import binom

from tests.saved import SAVED_FORMS
from truepass import InputError
from truepass.core.stats.counts import at_least, sign_test
from truepass.judge import rubrics
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.questions import Question
from truepass.judge.quotations import is_quoted_from, words_of
from truepass.skills.description import with_description
from truepass.skills.evals.storage import foreign
from truepass.skills.loop import new_cases
from truepass.skills.loop.improving import apply_edit
from truepass.skills.loop.proposals import CaseText, SkillEdit, edited, fault_in
from truepass.skills.review.files import markdown_tree
from truepass.skills.skillfile import parse_skill, read_skill
from truepass.skills.suites import report
from truepass.skills.suites.lint import lint_suite
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.rubricfile import read_rubric, rubric_text
from truepass.skills.suites.sentences import check_in_words
from truepass.skills.triggers.queries import Query, drafted_text, read_queries, split
from truepass.system.datafiles import data_in, line_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)

SIGNS = "ab Z9회의'\"`#:,-[]{}>|/\\*&!%@"
texts = st.text(SIGNS + "\n\t", max_size=20)
lines = st.text(SIGNS, min_size=1, max_size=20).map(lambda text: " ".join(text.split())).filter(bool)
words = st.lists(
    st.sampled_from(["total", "Kim", "42", "회의록", "결정", "ships", "May", "audit"]), min_size=2, max_size=8
)
scalars = st.none() | st.booleans() | st.integers(-2, 3) | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3), max_leaves=8
)
SKILL = parse_skill(Path("/nowhere/notes/SKILL.md"), "---\nname: notes\ndescription: Minutes.\n---\nList it.\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def as_yaml(value, style=None):
    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style, writer.default_style, writer.width = False, style, 1000
    writer.dump(value, stream)
    return stream.getvalue()


def tables(keys, value, **required):
    table = st.dictionaries(st.sampled_from(keys.split()), value, max_size=3)
    return st.builds(lambda own, others: own | others, st.fixed_dictionaries(required), table)


@seeded
@given(st.lists(values, min_size=2, max_size=3))
def test_json_its_lines_and_yaml_give_the_same_values(rows):
    forms = {
        "a.json": json.dumps(rows, indent=1).removesuffix("\n]") + ", // the end\n]",
        "a.jsonl": "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
        "a.yaml": as_yaml(rows),
    }
    assert {name: data_in(text, Path(name)) for name, text in forms.items()} == dict.fromkeys(forms, rows)


TYPES = "contains not_contains regex equals lines json is_json json_schema file_exists exists script tool tool_order"
operands = values | st.sampled_from(f"{TYPES} tool_arg_matches tool_call_count contains_any 0 a.json".split())
checks = operands | tables(f"{TYPES} type value text file path turn step in name arguments min max negate", operands)
CASE = "prompt input turns files tags rubric should_trigger expected_tools forbidden_tools expected_skill id name"


@seeded
@given(st.lists(tables(CASE, checks, prompt=lines, checks=st.lists(checks, max_size=3)), min_size=1, max_size=2))
@example([{"prompt": "p", "checks": [{"contains": None, "regex": None}]}])
@example([{"prompt": "p", "checks": ["a (2)", "a", {"text": "a", "contains": "x"}]}])
def test_any_case_is_refused_or_can_be_shown_and_linted_and_has_distinct_checks(written):
    with suppress(InputError):
        suite = read_suite(Path("/nowhere/notes/evals/a.json"), text=json.dumps(written), located=True)
        assert len(json.loads(json.dumps(report.document(suite)))["cases"]) == len(written)
        assert all(problem.line == 1 for problem in lint_suite(suite, SKILL))
        for case in suite.cases:
            assert len({check.text for check in case.checks}) == len(case.checks)


@seeded
@given(
    st.lists(tables("tags name expected_output", lines, prompt=lines, must_not=st.lists(lines)), min_size=1), st.data()
)
def test_the_case_of_keys_and_empty_entries_make_no_difference(written, data):
    spell = data.draw(st.sampled_from([str.upper, str.title, lambda key: key.replace("_", "-")]))
    other = [None, *({spell(key): value for key, value in case.items()} | {"files": [""]} for case in written), {}]
    clean, typed = (read_suite(Path("a.json"), text=json.dumps(each)) for each in (written, {"Evals": other}))
    assert typed == clean


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from(["contains", "does not contain", "starts with"]), st.text("ab 회,/or")), min_size=1
    ),
    st.sampled_from(["or", "and"]),
    st.sampled_from("'\""),
)
def test_a_sentence_gives_back_its_operands(parts, joint, mark):
    check = check_in_words(f" {joint} ".join(f"{verb} {mark}{text}{mark}" for verb, text in parts))
    found = check.value if len(parts) > 1 else [check]
    assert [(each.value, each.negated) for each in found] == [(text, "not" in verb) for verb, text in parts]
    assert len(parts) == 1 or check.kind == {"or": "any", "and": "all"}[joint]


@seeded
@given(st.lists(lines, min_size=1, unique=True), st.booleans())
def test_each_prompt_is_found_on_its_line(prompts, escaped):
    prompts = [f"<{number}>{prompt}" for number, prompt in enumerate(prompts)]
    text = json.dumps([{"prompt": p, "note": "x" * 5000} for p in prompts], indent=1, ensure_ascii=escaped)
    cases = read_suite(Path("a.json"), text=text, located=True).cases
    assert [line_of(case.prompt) for case in cases] == [3 + 4 * number for number in range(len(prompts))]


@seeded
@given(st.dictionaries(lines, st.booleans(), min_size=1), st.integers())
def test_drafted_queries_read_back_and_a_split_loses_none(folder, labels, seed):
    queries = [Query(*each) for each in labels.items()]
    (path := folder / "queries.json").write_text(drafted_text(queries), encoding="utf-8")
    assert list(read_queries([path], SKILL).queries) == queries
    training, test = split(queries, seed)
    assert sorted(training + test) == sorted(queries)


@seeded
@given(st.dictionaries(lines, st.tuples(st.integers(1, 5), lines), min_size=1, max_size=4))
def test_a_drafted_rubric_reads_back(folder, criteria):
    rubric = rubrics.Rubric(tuple(rubrics.RubricCriterion(n, w, levels={1: text}) for n, (w, text) in criteria.items()))
    (path := folder / "rubric.yaml").write_text(rubric_text(rubric, drafted_by="m"), encoding="utf-8")
    assert read_rubric(path) == rubric


@seeded
@given(lines, lines, st.sampled_from([None, "'", '"']))
def test_front_matter_is_read_alike_with_and_without_the_yaml_parser(name, description, style):
    front = {"name": name, "description": description}
    text = f"---\n{as_yaml(front, style)}---\nBody\n"
    assert [parse_skill(SKILL.path, text, quickly=each)[2:4] for each in (True, False)] == [(front, "Body\n")] * 2


STYLES = [
    " old words",
    ' "old" # why',
    " 'it''s'",
    " >\n  old\n\n  words",
    " |-\n    old\n  # why",
    "\n  old\n  words",
    "",
]


@seeded
@given(st.sampled_from(STYLES), lines, st.sampled_from(["\n", "\r\n"]))
def test_a_new_description_changes_nothing_else(style, description, newline):
    head, tail = (part.replace("\n", newline) for part in ("---\nname: a\ndescription:", "\nlicense: MIT\n---\nBody\n"))
    changed = with_description(head + style.replace("\n", newline) + tail, description, name="SKILL.md")
    assert changed.startswith(head) and changed.endswith(tail) and ("# why" in changed) >= ("# why" in style)
    front = YAML(typ="safe", pure=True).load(changed.removesuffix(f"---{newline}Body{newline}"))
    assert front["description"].strip() == description


@seeded
@given(st.text("aab 회\n", min_size=1, max_size=20), st.data(), texts, st.sampled_from(list(SAVED_FORMS)))
@example("aaa\n", None, "b", "bom")
def test_the_edit_that_is_written_is_the_one_that_was_shown(folder, body, data, new, form):
    start = data.draw(st.integers(0, len(body))) if data else 0
    edit = SkillEdit("why", body[start : start + 2], new, "")
    assume(not fault_in(edit, body, CaseText([], [])))
    (folder / "SKILL.md").write_bytes(SAVED_FORMS[form](f"---\nname: aab 회의\n---\n{body}"))
    apply_edit(read_skill(folder), edit)
    after = read_skill(folder)
    assert after.front == {"name": "aab 회의"}
    assert after.body == edited(body, edit) if edit.old else after.body.split() == edited(body, edit).split()


LAYOUTS = {
    "a.json": lambda cases: json.dumps({"tags": ["a", "b", "c"], "evals": cases}, indent=2),
    "loose.json": lambda cases: json.dumps(cases, indent=2).removesuffix("\n]") + ", // more\n]",
    "a.jsonl": lambda cases: "\n".join(map(json.dumps, cases)),
    "a.yaml": lambda cases: as_yaml({"authors": ["me"], "evals": cases, "skill": "notes"}),
    "bare.yml": as_yaml,
}


@seeded
@given(
    st.lists(lines, min_size=1, max_size=2),
    st.text(SIGNS + "\n\x85\x7f\u2028"),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["bom", "crlf", "utf-16"]),
)
def test_a_case_is_added_to_any_layout_and_no_byte_is_lost(folder, prompts, prompt, name, form):
    before = SAVED_FORMS[form](LAYOUTS[name]([{"prompt": each} for each in prompts]))
    (path := folder / name).write_bytes(before)
    new_cases.append_case(path, {"name": "new", "prompt": f"<{prompt}>", "checks": ["c"]}, SKILL, read_suite(path))
    assert [case.prompt for case in read_suite(path).cases] == [*prompts, f"<{prompt}>"]
    after = iter(path.read_bytes())
    assert all(byte in after for byte in before)


@seeded
@given(
    texts,
    st.sampled_from(
        ["{}", "<think>{{no}}</think>\n{}", "Here:\r\n```JSON \r\n{}\r\n```", "```sh\nls\n```\n```\n{}\n```"]
    ),
    st.data(),
)
def test_a_reply_is_read_in_any_wrapping_and_never_in_part(reason, wrapping, data):
    question, edit = Question("", "", SkillEdit), SkillEdit(reason, "", "new", "h")
    reply = json.dumps({name: getattr(edit, name) for name in SkillEdit.__struct_fields__}, ensure_ascii=False)
    assert question.read(wrapping.format(reply)) == edit
    with pytest.raises(ValueError):
        question.read(wrapping.format(reply[: data.draw(st.integers(0, len(reply) - 1))]))


@seeded
@given(words, st.data(), st.sampled_from([" ", ", ", "** ", "\n- "]))
def test_a_quotation_stands_whatever_its_marks_and_not_with_a_word_put_in(said, data, gap):
    start = data.draw(st.integers(0, len(said) - 1))
    quote, text = said[start : data.draw(st.integers(start + 1, len(said)))], words_of(gap.join(said))
    assert is_quoted_from(normalize("NFD", " ".join(quote).upper()), text)
    quote.insert(data.draw(st.integers(0, len(quote))), data.draw(st.sampled_from(["never", "4", "420"])))
    assert not is_quoted_from(" ".join(quote), text)


@seeded
@given(st.lists(st.lists(lines, min_size=1, max_size=3), min_size=1, max_size=3), st.integers(0, 400))
def test_a_document_gives_its_paragraphs_and_a_damaged_one_gives_no_others(paragraphs, place):
    runs = ("".join(f"<r><t>{escape(text)}</t></r>" for text in each) for each in paragraphs)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("word/document.xml"), f"<d>{''.join(f'<p>{each}</p>' for each in runs)}</d>")
    data, text = bytearray(stream.getvalue()), "\n".join(map("".join, paragraphs))
    assert text_in("a.docx", bytes(data)) == text
    data[place % len(data)] ^= 0x55
    with suppress(UnreadableDocument):
        assert text_in("a.docx", bytes(data)) == text


@seeded
@given(st.text("ab*_`[]()<>!#-|\n ", max_size=30))
@example("*" * 3000 + "a" + "*" * 3000)
def test_markdown_becomes_a_tree_that_json_can_hold_and_has_no_script(text):
    def tags(tree):
        return {tree[0]}.union(*(tags(child) for child in tree[1:] if isinstance(child, list)))

    tree = json.loads(json.dumps(markdown_tree(f"<script>zz</script>\n\n{text}")))
    assert tags(tree).isdisjoint({"script", "a", "img"}) and tree[1] == ["p", "<script>zz</script>"]


@seeded
@given(st.lists(tables("text passed Result evidence", values), max_size=4), values)
def test_a_foreign_grade_passes_only_where_it_says_so(rows, summary):
    found = foreign.grading({"Expectations": rows, "summary": summary})
    for grade, row in zip(found.grades, filter(None, rows), strict=True):
        said = str(row.get("passed", row.get("Result"))).strip()
        assert grade.passed is {"True": True, "1": True, "False": False, "0": False}.get(said)


@seeded
@given(st.integers(0, 400), st.integers(0, 400), st.sampled_from([0.05, 0.5, 0.95]))
def test_tails_of_counts_agree_with_scipy(wins, losses, chance):
    pairs = wins + losses
    assert sign_test(wins, losses) == pytest.approx(binom.sf(wins - 1, pairs, 0.5))
    assert at_least(wins, [chance] * pairs) == pytest.approx(binom.sf(wins - 1, pairs, chance), abs=1e-9)
