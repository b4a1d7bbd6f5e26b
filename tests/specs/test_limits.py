"""Specs, plans and approvals that are odd, large or no files at all."""

import json
import os

import pytest

from tests.saved import SAVED_FORMS
from tests.specs.playing import FREE_AT_50, SPEC, write_spec
from truepass import InputError, draft_spec, lint_specs
from truepass.core import textfile
from truepass.specs import approvals, pins
from truepass.specs.plans.markdown import read_blocks
from truepass.system.datafiles import yamlparser

GOOD, WISH = "- `shop total` prints `12`\n", "- it works correctly\n"
SCENE = "scenes:\n  - name: total\n    if_broken: prints 7\n    run: shop total\n    expect: {stdout: 12}\n"
KOREAN_PLAN = "# 쿠폰\n\n## 완료 조건\n\n- `shop total` 실행하면 `합계 12` 출력\n- 정상 동작한다\n"


def linted(folder, text, name="plan.md"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return lint_specs([name], cwd=folder)


def rules(result):
    return [(problem.line, problem.rule) for problem in result.problems]


def nested(depth):
    return "## Test plan\n" + "".join("  " * level + GOOD for level in range(depth)) + f"\n## Test plan\n{WISH}"


def test_what_follows_a_deep_list_is_read_or_the_plan_is_refused(tmp_path):
    assert rules(linted(tmp_path, nested(40)))[-1] == (44, "wish")
    assert rules(linted(tmp_path, nested(41))) == [(42, "syntax")]
    with pytest.raises(InputError, match=r"plan\.md:42: .*40 levels"):
        draft_spec(tmp_path / "plan.md")


@pytest.mark.parametrize(
    ("text", "is_read"),
    [
        (f"- `a b` prints `<!--`\n{WISH}- `a c` prints `-->`\n", True),
        (f"```html\n<!--\n```\n{WISH}\n```\n-->\n```\n", True),
        (f"- `a b` prints 1 <!-- and\n\n{WISH}- `a c` --> `1`\n", True),
        (f"{GOOD}<!-- never closed\n{WISH}", True),
        (f"- `a b` prints 1 <!-- was:\n{WISH}-->\n", False),
        (f"```\nx\n```\n{GOOD}<!--\n\n{WISH * 300}-->\n<!-- and\n{WISH}-->", False),
    ],
    ids=["code span", "code block", "paragraph ends", "unclosed", "within a line", "long"],
)
def test_only_a_comment_hides_a_criterion(tmp_path, text, is_read):
    found = rules(linted(tmp_path, f"## Test plan\n{text}"))
    assert found == ([(text[: text.index(WISH)].count("\n") + 2, "wish")] if is_read else [])


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("---\ntitle: a\n---\nb", [(4, "b")]),
        ("<!-- a -->b<!--c\n-->d<!---->e", [(1, "b\nde")]),
        ("```\na\n```\n<!-- b -->\n```\n<!-- c -->\n```\nd", [(2, "a\n"), (6, "<!-- c -->\n"), (8, "d")]),
    ],
)
def test_all_around_a_comment_stays_where_it_was(text, blocks):
    assert [(block.line, block.text) for block in read_blocks(text)] == blocks


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_plan_reads_and_drafts_the_same_however_it_was_saved(tmp_path, form):
    plain, draft = linted(tmp_path, KOREAN_PLAN), draft_spec(tmp_path / "plan.md")
    assert rules(plain) == [(6, "wish")] and "합계 12" in draft
    assert linted(tmp_path, SAVED_FORMS[form](KOREAN_PLAN)) == plain
    assert draft_spec(tmp_path / "plan.md") == draft


def test_an_ending_counts_in_any_letter_case(tmp_path):
    story = "Feature: a\n\nScenario: b\n1. When this is no list\nWhen I run `a b`\nThen it works correctly\n"
    assert rules(linted(tmp_path, story.replace("\n1.", "\n<!--\n#") + "# -->", "a.FEATURE")) == [(7, "wish")]
    assert linted(tmp_path, SCENE, "a.YAML").criteria == 1
    with pytest.raises(InputError, match="--output"):
        draft_spec(tmp_path / "a.YAML")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("name:", "Name:", "Did you mean `name`"),
        ("scenes:\n", "scenes:\n  -\n", "is empty"),
        ("{stdout: 12}", "{files: {a: x, ./a: y}}", "Duplicate key `a`"),
        ("{stdout: 12}", "{files: {a/../../b: x}}", "outside the repository"),
        ("{stdout: 12}", "{stdout: {matches: '(a{999}){999}'}}", "repeats"),
    ],
)
def test_a_slip_in_a_spec_is_named(tmp_path, old, new, words):
    assert any(words in str(each.message) for each in linted(tmp_path, SCENE.replace(old, new), "a.yaml").problems)


def test_too_much_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="limit of 524,288 bytes"):
        linted(tmp_path, "x" * 600_000)
    (tmp_path / "plan.md").write_text("## Test plan\n" + f"- 이어서 `shop add {'x' * 500}` → 출력 `1`\n" * 60)
    with pytest.raises(InputError, match="Split the plan"):
        draft_spec(tmp_path / "plan.md")
    monkeypatch.setattr(yamlparser, "_MOST_NODES", 5)
    assert "more than 5 values" in str(linted(tmp_path, SCENE, "a.yaml").problems[0].message)


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("gone"), lambda path: path.symlink_to(path)])
def test_a_spec_that_cannot_be_read_does_not_drop_out_of_its_folder(tmp_path, monkeypatch, make):
    monkeypatch.setattr(textfile, "_WRITER_STARTS", 0)
    (tmp_path / "a.yaml").write_text(SCENE)
    (tmp_path / "._a.yaml").write_bytes(b"\0\5\x16\7\0\2\0\0Mac OS X")
    (tmp_path / ".#a.yaml").symlink_to("someone@host.1")
    assert lint_specs(["."], cwd=tmp_path).files == 1
    make(tmp_path / "b.yaml")
    for path in (".", "b.yaml/c.yaml", "b" * 300):
        with pytest.raises(InputError, match=r"b.*: cannot be read"):
            lint_specs([path], cwd=tmp_path)


def test_a_draft_is_written_through_no_link(project):
    project.write({"../outside": "theirs", "file": "x", ".truepass/specs/.keep": ""})
    for name in ("spec.schema.json", "specs/spec.yaml"):
        (project.root / ".truepass" / name).symlink_to(project.root.parent / ("outside" * ("json" in name) or "new"))
    assert project.truepass("draft", "--json").json["path"] == ".truepass/specs/spec-2.yaml"
    assert (project.root / "../outside").read_text() == "theirs" and not (project.root / "../new").exists()
    assert "Not a directory" in project.truepass("draft", "-o", "file/a.yaml").err


def test_mockups_are_pinned_whole_or_not_at_all(tmp_path, monkeypatch):
    (tmp_path / "a.html").write_text("<p>a")
    (tmp_path / "b.html").write_text("".join(f'<img src="{number}.png">' for number in range(600)))
    for number in range(600):
        (tmp_path / f"{number}.png").write_bytes(b"\r\n")
    assert len(pins.pin(tmp_path, "", ["a.html", "b.html"]).files) == 602
    monkeypatch.setattr(pins, "_MOST_FILES", 601)
    with pytest.raises(InputError, match="more than 601 files"):
        pins.pin(tmp_path, "", ["a.html", "b.html"])


def test_an_approval_with_a_wrong_value_is_damaged_and_one_saved_anew_is_not(fixed):
    write_spec(fixed, {"무료 배송": FREE_AT_50, "tone": {"human": "Does it feel friendly?"}})
    path = fixed.root / fixed.truepass("approve", "--reject", "tone", "--json").json["approval"]["file"]
    text, whole = path.read_text(encoding="utf-8"), approvals.load(fixed.root, SPEC)
    for save in SAVED_FORMS.values():
        path.write_bytes(save(text))
        assert approvals.load(fixed.root, SPEC) == whole
    document = json.loads(text)
    answers = {"tone": document["answers"]["tone"] | {"accepted": "false"}}
    for change in ({"base": "a\0"}, {"spec": 5}, {"mockups": {"a": 1}}, {"answers": answers}):
        path.write_text(json.dumps(document | change))
        with pytest.raises(InputError, match="damaged"):
            approvals.load(fixed.root, SPEC)
    path.unlink()
    path.symlink_to("gone")
    with pytest.raises(InputError, match="cannot be read"):
        approvals.load(fixed.root, SPEC)
