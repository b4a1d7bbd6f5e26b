"""Files as people save them, in any locale, and paths that lead where they should not."""

import json
import os
import re

import pytest

import truepass
from tests.judge.server import choice
from tests.locales import C_LOCALE
from tests.saved import SAVED_FORMS
from tests.skills.bench import cases
from tests.skills.workspaces import workspace
from truepass.skills.calibration.labels import read_labels
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.skillfile import read_skill

JUDGE = ("--judge", "openai:m")
RUN = "eval-0/with_skill/run-1"
FILES = {
    "SKILL.md": "---\nname: 회의록\ndescription: 회의를 정리한다.\n---\n결정 사항을 쓴다.\n",
    "evals/evals.json": '[{"prompt": "정리해 줘", "rubric": "rubric.yaml",\n'
    '"checks": [{"json_schema": "schema.json"}]}]',
    "evals/more.yaml": "- prompt: |\n    정리해\n    주세요\n  checks: [담당자가 있다]\n",
    "evals/rubric.yaml": "criteria:\n  - name: 정확성\n    levels: {5: 모두 맞다}\n",
    "evals/schema.json": '{"required":\n["담당자"]}',
    "evals/triggers.json": '[{"query": "회의록 써 줘", "should_trigger": "예"},\n'
    '{"query": "날씨", "should_trigger": false}]',
    "pairs.jsonl": '{"input": "인사해", "output_1": "안녕", "output_2": "몰라", "label": 1}\n',
    f"w/{RUN}/grading.json": '{"expectations": [{"text": "담당자", "passed": false},\n'
    '{"text": "기한", "passed": true}]}',
    "w/eval-0/eval_metadata.json": '{"eval_name": "첫째", "prompt": "정리해 줘",\n"tags": ["쉬움"]}',
    "w/labels.json": f'{{"labels":\n[{{"check": "담당자", "passed": true, "run": "{RUN}"}}]}}',
    "w/feedback.json": '{"reviews": [{"run_id": "첫째", "feedback": "담당자가 없다"}],\n"status": "complete"}',
}


def understood(folder, save):
    workspace(folder / "w", [("1", "0")])
    (folder / "evals").mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(save(text))
    return (
        read_skill(folder)[1:],
        [truepass.read_cases(folder / "evals" / name).cases for name in ("evals.json", "more.yaml", "triggers.json")],
        [(each.rule, each.line) for each in truepass.lint_skill(folder).problems],
        [read_labels(folder / name)[0] for name in ("pairs.jsonl", "w/labels.json")],
        truepass.analyze_iteration(folder / "w").cases,
        read_feedback(folder / "w"),
    )


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_each_file_reads_the_same_however_it_was_saved(tmp_path, form):
    clean = understood(tmp_path / "a" / "notes", str.encode)
    assert clean[4][0][:4] == ("첫째", ("쉬움",), None, (1.0,))
    assert understood(tmp_path / "b" / "notes", SAVED_FORMS[form]) == clean


def test_a_workspace_may_be_typed_in_other_letters_with_empty_entries_and_trailing_commas(tmp_path):
    workspace(tmp_path, [("1", "0")])
    typed = {
        f"{RUN}/grading.json": '{"Expectations": [{"Text": "a", "Passed": "No"}, null,'
        ' {"TEXT": "b", "Result": "FAIL"},]}',
        "labels.json": f'{{"Labels": [{{}}, {{"Check": "a", "Passed": "Yes", "Run": "{RUN}",}},]}}',
        "feedback.json": '{"Reviews": [null, {"RunId": "x", "Feedback": "Poor"},], "Status": "Complete"}',
    }
    for name, text in typed.items():
        (tmp_path / name).write_text(text)
    assert truepass.analyze_iteration(tmp_path).arms[0].pass_rate == 0.5
    assert read_feedback(tmp_path) == ({"x": "Poor"}, True, False)


def test_korean_names_and_arguments_in_the_c_locale(project):
    suite = [{"prompt": "Minute 0", "files": ["녹취.txt"], "rubric": "기준.yaml", "tags": ["edge"]}]
    files = {
        "SKILL.md": FILES["SKILL.md"],
        "녹취.txt": "",
        "기준.yaml": "[정확성]",
        "evals/evals.json": json.dumps(suite),
    }
    project.write({f"notes/{name}": text for name, text in files.items()})
    workspace(project.root / "w", [("0", "0")])
    ran = project.truepass("skill", "add", "notes", f"w/{RUN}", "--check", "담당자가 있다", "--json", env=C_LOCALE)
    assert ran.code == 0, ran
    added = truepass.read_cases(project.root / "notes").cases[1]
    assert (added.checks[0].text, added.rubric.criteria[0].name) == ("담당자가 있다", "정확성")


def test_korean_files_of_a_case_are_given_and_found_in_the_c_locale(bench):
    checks = [{"file_exists": "결과.txt"}, {"file": "녹취.txt", "contains": "가"}, {"script": "test $(ls | wc -l) = 2"}]
    agent = "open(os.fsdecode('결과.txt'.encode()), 'w'); answer = 'Done'"
    ran = bench.set(cases(1, checks, files={"녹취.txt": "가"}), agent).eval("--runs", "1", env=C_LOCALE)
    assert ran.code == 0 and [each["passed"] for each in bench.grades().values()] == [True] * 3, ran
    (bench.iteration() / "eval-case-0/with_skill/run-1/grading.json").unlink()
    record = bench.iteration() / "eval-case-0/with_skill/run-1/run.json"
    # As an earlier version stored the name.
    record.write_bytes(record.read_bytes().replace("결과".encode(), b"??????"))
    bench.eval("--resume", env=C_LOCALE)
    assert [each["passed"] for each in bench.grades().values()] == [True] * 3, "graded anew, from what was stored"


def test_korean_names_are_stored_as_they_read_and_found_again(bench):
    env = C_LOCALE
    bench.set(cases(1, [{"file_exists": "결과.txt"}]), "open('결과.txt'.encode(), 'w'); answer = 'Done'")
    (bench.project.root / "notes/evals/evals.json").rename(bench.project.root / "notes/evals/사례.json")
    assert bench.eval("--runs", "1", "--evals", "notes/evals/사례.json", env=env).code == 0
    assert bench.stored("truepass.json")["setup"]["evals"] == "../notes/evals/사례.json"
    assert bench.stored("eval-case-0/with_skill/run-1/run.json")["outputs"] == ["결과.txt"]
    (bench.iteration() / "eval-case-0/with_skill/run-1/grading.json").unlink()
    assert bench.eval("--resume", env=env).code == 0
    assert [each["passed"] for each in bench.grades().values()] == [True]
    assert bench.project.truepass("skill", "review", "notes", "--export", "page.html", env=env).code == 0
    assert re.search('"name": ?"결과.txt"', (bench.project.root / "page.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["../../../outside.json", "link.json", "OUTSIDE"])
@pytest.mark.parametrize("key", ["rubric", "json_schema"])
def test_a_suite_reads_no_file_from_outside_its_repository(project, name, key):
    (outside := project.root.parent / "outside.json").write_text('{"secret": 1}')
    named = {key: name.replace("OUTSIDE", str(outside))}
    project.write(
        {"notes/evals/evals.json": json.dumps([{"prompt": "p"} | (named if key == "rubric" else {"checks": [named]})])}
    )
    (project.root / "notes/evals/link.json").symlink_to(outside)
    with pytest.raises(truepass.InputError, match="outside the skill and its repository"):
        truepass.read_cases(project.root / "notes/evals/evals.json")


def test_no_outside_file_reaches_the_judge(bench, server, in_process):
    project, outside = bench.project, workspace(bench.project.root.parent / "outside", [("TOP-SECRET", "0")])
    outputs = workspace(bench.iteration(), [("0", "0")] * 2) / RUN / "outputs"
    outputs.rename(outputs.with_name("moved"))
    outputs.symlink_to(outside / RUN / "outputs")
    server.script = lambda _asked: choice("tie")
    found = project.truepass("skill", "compare", "notes", *JUDGE, "--json").json
    assert (found["unscored"], found["ties"]) == (1, 1) and "outside the workspace" in found["pairs"][0]["reasons"][0]
    project.write({"labels.json": json.dumps([{"check": "c", "passed": True, "run": f"../outside/{RUN}"}])})
    assert "item 1: its run" in project.truepass("judge", "calibrate", "labels.json", *JUDGE).err
    assert not any("TOP-SECRET" in asked.prompt for asked in server.asked)


@pytest.mark.parametrize(
    "make",
    [os.mkdir, lambda path: os.symlink(path, path), lambda path: os.symlink("/dev/zero", path)],
    ids=["folder", "loop", "endless"],
)
def test_what_is_no_file_is_refused(bench, in_process, make):
    make(path := str(bench.project.root / "odd.json"))
    for command in (
        ("skill", "cases"),
        ("skill", "analyze"),
        ("judge", "calibrate"),
        ("skill", "add", "notes", "x", "--evals"),
    ):
        assert bench.project.truepass(*command, path).code == 2, command


def test_a_name_too_long_for_the_system_is_refused(bench, in_process):
    for verb in ("cases", "lint", "analyze", "review", "conflicts", "improve"):
        assert bench.project.truepass("skill", verb, "n" * 300).code == 2, verb
    bench.set(cases(1, files={"n" * 300: "text"}))
    assert "longer name than file systems allow" in bench.eval().err


def test_a_damaged_trace_is_named_and_is_no_crash(bench, server, in_process):
    bench.set(cases(1)).eval("--runs", "1")
    for path in bench.iteration().glob("*/*/*/trace.json"):
        path.write_text('[{"step": "Prompt", "text": 7}]')
    ran = bench.project.truepass("skill", "compare", "notes", *JUDGE)
    assert ran.code == 5 and "its trace cannot be read" in ran.out, ran
    assert bench.project.truepass("skill", "review", "notes", "--export", "page.html").code == 0
