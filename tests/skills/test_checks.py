"""What code can grade. One evaluation runs them all, each check once where it holds and once where it does not."""

import pytest

from tests.project import Project
from tests.skills.bench import Bench, cases
from truepass.core.matchers import patterns
from truepass.judge import documents
from truepass.skills.evals.grading import schemas

AGENT = """
import os
if 'again' in prompt:
    answer = '```json\\n{"total": 42, "rows": [1, 2]}\\n```'
    tool("Bash", "3 passed\\nExit code: 0", command="cd src && X=$(curl a) pytest -q; rmdir b; echo 'a; git log'")
else:
    if skill: tool("Bash", skill, command=f"cat {skills[0]}"); write("copy.md", skill)
    tool("read_file", "a,b", path="data.csv")
    tool("write_file", path="out/report.csv", content="total,41")
    tool("mcp__jira__create", "ok", project="OPS", fields={"priority": 2})
    write("out/report.csv", "total,41\\n")
    write("result.json", '{"id": "x1"}')
    os.symlink("/etc/hostname", "link.txt")
    os.remove("old.txt")
    answer = "Report\\nI wrote total,42 to the file."
"""
SCHEMA = {"type": "object", "required": ["id"], "properties": {"id": {"pattern": "^x\\d$"}}}
HOLDS = [
    {"contains": "total,41", "file": "out/report.csv"},
    {"contains": "total,41"},
    {"type": "file_content", "path": "outputs/out/report.csv", "matches": "^total,\\d+$"},
    {"type": "not_contains", "value": "total,42", "file": "**/*.csv"},
    {"type": "contains_any", "value": ["nope", "total"]},
    {"type": "icontains", "value": "REPORT", "turn": 1},
    {"text": "starts with 'report'", "turn": 1},
    {"text": "contains 'nope' or contains 'ROWS'"},
    {"text": "has at least 2 lines", "turn": 1},
    {"json": {"total": {"$match": {"at_least": 40}}}},
    {"json_schema": SCHEMA, "file": "result.json"},
    {"json_schema": "schema.json"},
    {"file_exists": "out"},
    {"not_contains": "nope", "in": "answer"},
    {"type": "file_absent", "path": "old.txt"},
    {"script": "check.py 41"},
    {"type": "tool_use", "value": "Read"},
    {"tool": "Bash(pytest:*)", "turn": 2},
    {"tool": "mcp__jira__*", "arguments": {"project": "OPS", "fields": {"priority": {"at_most": 2}}}},
    {"type": "tool-arg-contains", "name": "Write", "path": "file_path", "value": "report"},
    {"type": "tool-not-called", "name": "WebFetch"},
    {"type": "tool-call-count", "max": 4},
    {"tool_order": ["Read", "Write", "Bash"]},
    {"tool": "Read", "step": 1},
    {"contains": "3 passed", "step": "Bash"},
]
FAILS = [
    {"contains": "total,42", "file": "out/report.csv"},
    {"contains": "total,42", "in": "files"},
    {"contains": "total,41", "in": "answer"},
    {"contains": "REPORT", "turn": 1},
    {"contains": "Report", "turn": 2},
    {"contains": "a,b"},
    {"type": "not_contains", "value": "x", "file": "missing.txt"},
    {"type": "not_contains", "value": ["nope", "total,41"]},
    {"type": "contains_all", "value": ["nope", "total"]},
    {"text": "ends with 'report'", "turn": 1},
    {"text": "has at least 3 lines", "turn": 1},
    {"json": {"total": 41}},
    {"type": "is_json", "turn": 1},
    {"json_schema": {"properties": {"id": {"pattern": "^y"}}}, "file": "result.json"},
    {"file_exists": "d*.csv"},
    {"file": "out/report.csv", "exists": False},
    {"script": "check.py 42"},
    {"tool": "Bash(rm:*)"},
    {"tool": "Bash(git:*)"},
    {"type": "tool-not-called", "name": "Bash(curl:*)"},
    {"type": "file_exists", "path": "result.json", "value": False},
    {"type": "tool_used", "tool": "Write", "expected": False},
    {"contains": "total", "not_contains": "rows"},
    {"contains": "Decisions section"},
    {"script": "bash made-by-the-agent.sh"},
    {"tool": "Bash", "turn": 1},
    {"tool": "mcp__jira__create", "arguments": {"project": "DEV"}},
    {"type": "tool-not-called", "name": "run_shell_command"},
    {"type": "tool-call-count", "max": 3},
    {"tool_order": ["Write", "Read"]},
    {"tool": "Read", "step": 2},
    {"contains": "3 passed", "step": 1},
]
UNTOLD = [
    {"text": "The total is right"},
    {"script": "no-such-program"},
    {"script": "broken.py"},
    {"script": "lacking.py", "negate": True},
    {"contains": "x", "file": "link.txt"},
    {"type": "not_contains", "value": ["nope", "never"]},
    {"json_schema": {"$ref": "https://example.invalid/schema"}, "file": "result.json"},
]
EXPECTED = [(check, passed) for group, passed in ((HOLDS, True), (FAILS, False), (UNTOLD, None)) for check in group]


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    bench = Bench(Project.create(tmp_path_factory.mktemp("checks")))
    bench.project.write(
        {
            "notes/evals/check.py": "import sys; sys.exit(sys.argv[1] not in open('out/report.csv').read())",
            "notes/evals/broken.py": "prnt('x')",
            "notes/evals/lacking.py": "import no_such_package",
            "notes/evals/schema.json": '{"required": ["rows"]}',
        }
    )
    files = {"data.csv": "a,b", "old.txt": ""}
    bench.set([{"name": "all", "turns": ["Go", "again"], "files": files, "checks": [c for c, _ in EXPECTED]}], AGENT)
    ran = bench.eval("--runs", "1")
    assert ran.code == 0, ran
    graded = bench.grades("all")
    return [graded[text] for text in bench.stored("eval-all/eval_metadata.json")["assertions"]]


@pytest.mark.parametrize("place", range(len(EXPECTED)), ids=lambda place: str(EXPECTED[place])[:70])
def test_check(grades, place):
    assert grades[place]["passed"] is EXPECTED[place][1], grades[place]
    assert grades[place]["evidence"]


def test_what_never_ends_or_is_too_large_to_read_is_ungraded(bench, in_process, monkeypatch):
    monkeypatch.setattr(schemas, "TIMEOUT", 0.5)
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.05)
    monkeypatch.setattr(documents, "MOST_CHARACTERS", 5)
    endless = "^(a|aa)+$"
    checks = [{"regex": endless}, {"json_schema": {"patternProperties": {endless: {}}}}, {"not_contains": "secret"}]
    agent = """
        import zipfile
        answer = json.dumps({'a' * 80 + '!': 1})
        write('long.txt', 'a' * 80 + '!')
        with zipfile.ZipFile('a.docx', 'w') as archive:
            archive.writestr('word/document.xml', '<p><t>a secret</t></p>')
    """
    bench.set(cases(1, checks, should_trigger=False), agent).eval("--runs", "1")
    grades = list(bench.grades().values())
    assert [each["passed"] for each in grades] == [None] * 3
    assert "within 0.5 s" in grades[1]["evidence"] and "a.docx: more than 5" in grades[2]["evidence"]


def test_tool_checks_are_ungraded_without_a_trace(bench, in_process):
    bench.set([{"name": "a", "prompt": "p", "expected_tools": {"forbidden": ["Bash"]}}], "answer = 'ok'")
    assert bench.eval("--runs", "1", "--json").json["lift"] is None
    assert bench.grades("a")["does not use Bash"]["passed"] is None


def test_a_check_that_only_the_skill_can_meet_makes_no_lift(bench, in_process):
    case = {"name": "a", "prompt": "p", "expected_tools": ["Skill"], "expected_script": "scripts/tally.py"}
    bench.set([case | {"checks": ["contains 'ok'"]}], "answer = 'ok'; tool('Skill' if skill else 'ls', skill='notes')")
    found = bench.eval("--runs", "1", "--json").json
    assert found["lift"]["estimate"] == 0 and found["omitted_steps"] == {"uses scripts/tally.py": {"hits": 1, "of": 1}}


def test_a_broken_script_gives_no_answer_until_it_is_mended_and_a_missing_one_is_refused(bench, in_process):
    bench.set(cases(1, [{"script": "python3 evals/check.py"}]))
    assert "the script evals/check.py is not" in bench.eval().err
    bench.project.write({"notes/evals/check.py": "def ("})
    assert bench.eval("--runs", "1").code == 5
    bench.project.write({"notes/evals/check.py": "exit('Decisions' not in input())"})
    assert bench.eval("--resume", "--json").json["lift"]["estimate"] == 1 and len(bench.calls) == 2
