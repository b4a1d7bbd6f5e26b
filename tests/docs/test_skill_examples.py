"""The manual's examples for skills, in the order in which a reader meets them."""

import json
import re
import shutil
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.docs.manual import commands, examples, play, replay
from tests.judge.server import JudgeServer, honest
from tests.mishaps import started
from tests.project import CHECKOUT
from tests.skills.bench import SKILL


def model(asked):
    if "the findings" in asked.parts:
        edit = {"old": "Write a Decisions section.", "new": "List each decision with who took it on."}
        return {"reason": "Owners get lost.", "hypothesis": "Owners are named", **edit}
    if "poor_output" in asked.instructions:
        return {"reason": "It names no owner.", "pattern": "poor_output"}
    if "criterion_1" in asked.prompt:
        return {"criterion_1": {"reason": "It does not guess.", "score": 5}}
    return honest(asked)


@pytest.fixture
def reader(project):
    """Has the skill `notes`, and is logged in to a stand-in for Claude Code."""
    stand_in = Path(__file__).with_name("claude.py")
    project.write({"../bin/claude": f'#!/bin/sh\nexec {sys.executable} -S {stand_in} "$@"\n', "notes/SKILL.md": SKILL})
    with JudgeServer() as judge:
        judge.script = model
        project.env |= {"ANTHROPIC_API_KEY": "dummy-key", "JUDGE_PORT": str(judge.server_port), "BROWSER": "true"}
        project.env["PATH"] = f"{project.root.parent / 'bin'}:{project.env['PATH']}"
        yield project


def with_suite(project, *checks, name="standup"):
    case = {
        "name": name,
        "tags": ["past-failure"],
        "prompt": "Write up Monday's standup as notes.md for the billing team.",
        "assertions": [{"contains": "Decisions", "file": "notes.md"}, *checks],
    }
    project.write({"notes/evals/evals.json": json.dumps({"evals": [case]})})


def test_the_readme(reader):
    init, *evaluations = commands(examples("README")[-1])
    play(reader, init)
    assert (reader.root / "notes/evals/evals.json").exists()
    with_suite(reader)
    plan, result = play(reader, evaluations)
    assert "to make" in plan and "helps" in result


def test_suites(reader):
    suite, understood, _with_a_repository = examples("suites")
    reader.write({"notes/evals/evals.yaml": suite})
    reader.write({"notes/evals/files/standup.txt": "Kim takes billing. Somebody should do the audit."})
    replay(reader, understood, exits=0)
    found = reader.truepass("skill", "eval", "notes", "--runs", "1", "--json").json
    assert (found["errors"], found["ungraded"], found["arms"][0]["pass_rate"]) == (0, 0, 1), found


def test_skills(project):
    (evaluated,) = examples("skills")
    shutil.copytree(CHECKOUT / "examples/meeting-notes", project.root / "meeting-notes")
    replay(project, evaluated, exits=0)


def test_skill_check(reader):
    checked, _workflow = examples("skill-check")
    with_suite(reader)
    reader.commit()
    reader.write({"notes/SKILL.md": SKILL.replace("Write a Decisions section.", "Sum it up.")})
    replay(reader, checked, exits=1)
    assert "standup" in (reader.root / "report.md").read_text(encoding="utf-8")


def test_review(reader):
    served, *steps = examples("review")
    review, shown = served.removeprefix("$ ").splitlines()
    with_suite(reader, "contains 'Kim'")
    reader.truepass("skill", "eval", "notes")
    with started(reader, "-c", f"exec {review}", program="bash", until=lambda: True) as run:
        run.wait_until(lambda: "Ctrl-C" in repr(run.so_far()))
        address = re.search(r"http://127\.0\.0\.1:\S+", repr(run.so_far()))[0]
        assert shown.replace("http://127.0.0.1:.../", address) in repr(run.so_far())
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert b"standup" in page.read()
        run.interrupt()
    for step in steps:
        replay(reader, step, exits=0)


def test_judge(reader):
    rubric, labels = examples("judge")
    with_suite(reader, name="no owner")
    reader.write({"rubric.yaml": rubric, "notes-workspace/labels.json": labels})
    found = reader.truepass("skill", "eval", "notes", "--runs", "1", "--rubric", "rubric.yaml", "--json").json
    assert found["arms"][0]["rubric"] == 5, found
    found = reader.truepass("judge", "calibrate", "notes-workspace/labels.json", "--json").json
    assert (found["accuracy"], found["unscored"]) == (0.5, 0), found


def test_triggers(reader):
    queries, measured, conflicts = examples("triggers")
    reader.write({"notes/evals/trigger-eval.json": queries})
    replay(reader, measured, exits=0)
    reader.write({f".claude/skills/{name}/SKILL.md": SKILL.replace("notes", name, 1) for name in ("minutes", "notes")})
    replay(reader, conflicts, exits=0)
