"""What each kind of run is given and what a suite can reach. A stand-in for `claude` tells what it was started with."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.skills.bench import SKILL, cases
from tests.skills.triggering import queries

pytestmark = pytest.mark.usefixtures("in_process")

STAND_IN = f"""
    #!{sys.executable} -S
    import json, os, sys
    words = sys.argv[1:]
    if words == ["--version"]:
        sys.exit(print(os.environ.get("STAND_IN_VERSION", "1")))
    with open(words[words.index("--settings") + 1]) as file:
        given = json.dumps(json.load(file) | {{"words": words}})
    with open(os.path.expanduser("~/given"), "a") as log:
        print(given, file=log)
    print(json.dumps({{"type": "result", "subtype": "success", "result": given}}))
"""


@pytest.fixture
def given(bench):
    """Runs a command with the stand-in, and gives the settings and the words of each start."""
    project = bench.set(cases(1)).project
    project.write({project.home / "bin/claude": STAND_IN})
    project.env["PATH"] = f"{project.home / 'bin'}{os.pathsep}{project.env['PATH']}"

    def run(verb, *flags):
        ran = project.truepass("skill", verb, "notes", "--agent", "claude", "--runs", "1", *flags)
        log = project.home / "given"
        assert log.exists(), ran
        starts = list(map(json.loads, log.read_text().splitlines()))
        log.unlink()
        return starts

    return run


def deny(project, *rules, folder=None):
    path = (folder or project.home) / ".claude/settings.json"
    project.write({path: json.dumps({"permissions": {"deny": rules}})})


def test_probes_and_the_judge_are_bound_like_an_evaluation(bench, given):
    deny(bench.project, "Bash(rm:*)")
    bench.set(cases(1, ["Lists the decisions"]))
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a meeting"], ["a taxi"])})
    starts = given("eval") + given("trigger")
    assert any("--system-prompt" in start["words"] for start in starts), "the judge was asked"
    assert all("Bash(rm:*)" in start["permissions"]["deny"] for start in starts)


def test_a_skill_is_granted_no_edit_tool_and_no_flag(bench, given):
    asked = "Read Write Edit(//**) Bash(git:*) --add-dir=/a.bash * mcp__files__write Read((a) Write )"
    bench.set(skill=SKILL.replace("name:", f'allowed-tools: "{asked}"\nname:'))
    for start in given("eval", "--allow-tools", "WebFetch"):
        granted = start["words"][start["words"].index("--allowedTools") + 1 :]
        assert granted == ["Skill", "Read", "Bash(git:*)", "WebFetch"]


def test_a_run_is_not_reused_under_other_rules_or_with_another_version_model_or_server(bench, given):
    project = bench.project

    def unpaid(**variables):
        flags = ("--agent", "claude", "--runs", "1", "--dry-run", "--json")
        return project.truepass("skill", "eval", "notes", *flags, env=variables).json["plan"]["runs"]

    project.env["ANTHROPIC_API_KEY"] = "made-up-key-4Tq8Zr1"
    assert len(given("eval")) == 2
    assert unpaid(ANTHROPIC_API_KEY="made-up-key-9Lw2Xc7", EDITOR="vi", CLAUDE_CODE_SESSION_ID="7") == 0
    assert unpaid(STAND_IN_VERSION="2") == unpaid(ANTHROPIC_BASE_URL="http://127.0.0.1:9") == 2
    project.write({project.home / ".claude/settings.json": json.dumps({"model": "haiku"})})
    assert unpaid() == 2
    deny(project, "Bash(python3:*)")
    assert unpaid() == 2


def test_a_denied_file_is_not_copied_in_under_another_name(bench):
    project = bench.project
    deny(project, "Read(.env)", "Read(/app/keys/**)", folder=project.root)
    sandbox = {"enabled": True, "userPolicy": {"filesystem": {"deniedPaths": [str(project.root / "app/vault")]}}}
    project.write({project.home / ".copilot/settings.json": json.dumps({"sandbox": sandbox}), "app/vault/a": "SECRET"})
    project.write({"opencode.json": '{"permission": {"read": {"*.pem": "deny"}}}', "app/a.pem": "SECRET"})
    project.write({".env": "SECRET", "app/keys/a": "SECRET", "app/main.py": "x", "notes/evals/files/.env": "fixture"})
    for link in ("notes/reference.md", "notes/evals/files/agenda.txt"):
        (project.root / link).symlink_to(project.root / ".env")
    ran = bench.set(cases(1, files=["files/agenda.txt"])).eval()
    assert ran.code == 2 and "deny reading" in ran.err, ran
    assert bench.set(cases(1, files=["app", "files/.env"])).eval("--runs", "1").code == 0
    files = {name for call in bench.calls for name in call["files"]}
    assert files == {".agents/skills/notes/SKILL.md", ".env", "app/main.py"}


def test_a_suites_script_writes_only_in_its_folder_and_a_refusal_is_no_failure(bench):
    (diary := Path(bench.project.home, "diary")).write_text("kept")
    outside, inside, own_fault = "rm ~/diary", 'touch made "$(mktemp)"', "touch tool; ./tool || exit 1"
    bench.set(cases(1, [{"script": line, "text": line} for line in (outside, inside, own_fault)])).eval("--runs", "1")
    grades = bench.grades()
    assert diary.read_text() == "kept"
    assert [grades[line].get("passed") for line in (outside, inside, own_fault)] == [None, True, False]
    assert "--allow-tools" in json.dumps(grades[outside])
    bench.eval("--runs", "1", "--allow-tools", "Edit(~/**)")
    assert not diary.exists()
