"""What an earlier truepass stored still opens, whole.

Each folder here was written by the real commands of its time, with a script in place of the agent and the judge.
Samples are never regenerated or edited, only added to: a new version of a format gets a new folder beside the old one.
If a test here fails, the product is wrong, because users have files like these.

`ledger-1` is from commit 3e54505, and the others from 0ed63b5.
"""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.gate.conftest import project  # noqa: F401
from tests.gate.conversation import Conversation
from tests.stored.origin import CORRECTED_TEST, FIXED, commit_the_bug, lay, script_the_models
from truepass.evidence.ledger import FORMAT_VERSION

BASE = "88d9b9c72e1f875fb2c4f7168ead58c50072fdea"
SUM, NEGATIVE, WRONG = (
    f"python -B -S -c 'import calc; assert calc.add({case}'" for case in ("1, 2) == 3", "-1, -2) == -3", "0, 0) == 1")
)
DECIDED = "It lists what was decided"


@pytest.fixture
def fixed(project):  # noqa: F811
    assert commit_the_bug(project) == BASE
    project.write(FIXED)
    return project


def answer(fixed, *arguments, code=0):
    ran = fixed.truepass(*arguments)
    assert ran.code == code, ran
    return ran.json


def rows(items, *keys):
    return [tuple(item[key] for key in keys) for item in items]


def assert_the_story_of_sums(shown):
    assert (shown["state"], shown["recurrences"]) == ("open", 1)
    assert rows(shown["attempts"], "symptom", "causes", "fixes", "base") == [
        ("add() gives wrong sums", ["the cache is stale"], ["clear the cache"], BASE),
        ("합계가 또 틀립니다", ["a minus\nwhere a plus belongs"], ["use `a + b`"], BASE),
    ]
    assert rows(shown["cannot_verify"], "id", "condition") == [("L-e0594", "2999-01-01")]
    assert rows(shown["risks"], "id", "text") == [("R-27720", "floats are rounded")], "the other was withdrawn"


def test_a_ledger_of_format_1_and_no_newer_one(fixed):
    lay(fixed, "ledger-1", ".truepass/local")
    status = answer(fixed, "status", "--json")
    assert rows(status["verified"], "command", "controlled") == [(SUM, True), (NEGATIVE, False)]
    assert rows(status["unverified"], "command", "kind") == [(WRONG, "failing")]
    with closing(sqlite3.connect(fixed.root / ".truepass/local/ledger.sqlite")) as ledger:
        assert ledger.execute("SELECT count(*) FROM entries").fetchone() == (4,)
        assert ledger.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        ledger.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    assert "Upgrade it" in answer(fixed, "status", "--json", code=2)["error"]


def test_a_ledger_of_format_2(fixed):
    lay(fixed, "ledger-2", ".truepass/local")
    shown = answer(fixed, "issue", "show", "sums", "--json")
    assert_the_story_of_sums(shown)
    assert rows(shown["verified"], "command", "controlled", "covers") == [(NEGATIVE, True, ["U-6b9f0"])]
    assert rows(shown["unverified"], "id", "text") == [("U-ca557", "very large sums")]
    recalled = Conversation(fixed).prompt("The invoice export drops its last row again").answer
    assert "an off-by-one range" in recalled["systemMessage"]


@pytest.mark.parametrize("sample", ["issue-1", "issue-1-ko"])
def test_an_issue_record(fixed, sample):
    lay(fixed, sample, ".truepass/issues")
    record = fixed.root / ".truepass/issues/sums-verification.md"
    marks = re.findall(r"<!-- [a-z]+ \d{4}-\S+Z", record.read_text(encoding="utf-8"))
    shown = answer(fixed, "issue", "show", "sums", "--json")
    assert_the_story_of_sums(shown)
    assert rows(shown["unverified"], "kind", "command")[0] == ("said", NEGATIVE)
    assert {"negative numbers", "very large sums"} <= {item["text"] for item in shown["unverified"]}
    answer(fixed, "issue", "note", "sums", "--risk", "a new one", "--json")
    rewritten = record.read_text(encoding="utf-8")
    assert len(marks) == 15 and all(mark in rewritten for mark in marks)


def test_an_approval_with_its_spec_its_answer_and_an_accepted_test(fixed):
    lay(fixed, "approval-1", ".truepass")
    fixed.write(CORRECTED_TEST)
    result = answer(fixed, "verify", "--json", "sums", "--", "python", "-B", "-m", "unittest", code=1)
    assert (result["base"]["rev"], result["specs"][0]["approval"]) == (BASE, "approved")
    assert [scene["verdict"] for scene in result["scenes"]] == ["pass", "code_defect", "cannot_run", "pass"]
    assert "너무 딱딱합니다" in result["scenes"][1]["reason"]


def test_an_iteration_with_feedback_and_labels_and_a_trigger_test(fixed):
    lay(fixed, "workspace-1", ".")
    result = answer(fixed, "skill", "analyze", "notes", "--json")
    assert (result["hypothesis"], result["errors"], result["lift"]["estimate"]) == ("A section helps", 0, 0.25)
    assert rows(result["arms"], "name", "runs", "pass_rate", "rubric", "tools") == [
        ("with_skill", 2, 0.75, 5, {"Read": 1}),
        ("without_skill", 2, 0.5, 2, {"Bash": 1}),
    ]
    answer(fixed, "skill", "review", "notes", "--export", "page.html", "--json")
    page = (fixed.root / "page.html").read_text(encoding="utf-8")
    summary, case = map(json.loads, re.findall(r'<script type="application/json" id="[\w-]+">(.*?)</script>', page))
    texts, (status,), labels = (
        [each for each in summary["stored"]["entries"] if each["what"] == kind] for kind in ("text", "status", "label")
    )
    assert rows(texts, "run", "text")[0] == ("eval-standup-with_skill-run-1", "담당자가 없습니다")
    assert status["complete"] and summary["triggers"]["trigger"]["recall"] == 0.5
    assert rows(labels, "check", "passed") == [(DECIDED, True), (DECIDED, False), (DECIDED, False)]
    assert rows(case["arms"][0][0]["timeline"], "kind") == [("prompt",), ("call",), ("reply",)]
    assert "Decisions: 출시" in case["arms"][0][0]["timeline"][-1]["text"]


def test_finished_runs_are_resumed_without_their_agent(fixed):
    lay(fixed, "workspace-1", ".")
    script_the_models(fixed)
    fixed.write({"../bin/notes-agent": "#!/bin/sh\nexit 1\n", "notes-workspace/trigger-1/result.json": None})
    result = answer(fixed, "skill", "trigger", "notes", "--resume", "--json")
    assert (result["precision"], result["recall"], result["errors"]) == (1, 0.5, 0)
    result = answer(fixed, "skill", "eval", "notes", "--resume", "--json")
    assert (rows(result["arms"], "runs"), result["errors"], result["ungraded"]) == ([(2,), (2,)], 0, 0)


def test_a_rubric_and_a_calibration(fixed):
    lay(fixed, "workspace-1/notes", "notes")
    lay(fixed, "calibration-1", ".truepass/local/judge")
    script_the_models(fixed)
    flags = ("--agent-command", "notes-agent", "--judge", "claude:scripted", "--rubric", "notes/evals/rubric.yaml")
    result = answer(fixed, "skill", "eval", "notes", *flags, "--runs", "1", "--json")
    assert (result["judge"]["calibrated_on"], result["judge"]["accuracy"]["estimate"]) == (3, pytest.approx(2 / 3))
    assert rows(result["arms"], "rubric") == [(4.25,), (2,)], "5 and 2, weighted 3 to 1"
    asked = (fixed.root / "../bin/claude.log").read_text(encoding="utf-8")
    assert all(words in asked for words in ("owners", "dates", "1: 담당자 1", "5: 담당자 5"))
