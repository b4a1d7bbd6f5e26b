"""The manual's examples for skills, in the order in which a reader meets them."""

import json
import re
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from tests.docs.manual import commands, examples, play
from tests.judge.server import JudgeServer, honest
from tests.mishaps import started
from tests.skills.bench import SKILL


def model(asked):
    if "should_not_trigger" in asked.instructions:
        count, mark = int(re.search(r"Write (\d+)", asked.instructions)[1]), time.monotonic_ns()
        return {
            "should_trigger": [f"minute meeting {n} {mark}" for n in range(count)],
            "should_not_trigger": [f"book taxi {n} {mark}" for n in range(count)],
        }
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
        "prompt": "Write up the standup.",
        "assertions": [{"contains": "Decisions", "file": "notes.md"}],
    }
    case["assertions"] += checks
    project.write({"notes/evals/evals.json": json.dumps({"evals": [case]})})


def test_suites(reader):
    start, suite, _with_a_repository = examples("suites")
    init, *reading = commands(start)
    play(reader, init)
    reader.write({"notes/evals/evals.json": None, "notes/evals/evals.yaml": suite})
    reader.write({"notes/evals/files/standup.txt": "Kim takes billing. Somebody should do the audit."})
    assert "no owner" in play(reader, reading)[0]
    found = reader.truepass("skill", "eval", "notes", "--runs", "1", "--json").json
    assert (found["errors"], found["ungraded"], found["arms"][0]["pass_rate"]) == (0, 0, 1), found


def test_skills(reader):
    (example,) = examples("skills")
    with_suite(reader)
    plan, first, second, again = play(reader, example)
    assert "4 to make" in plan and "+100" in first and "old_skill" in second and "+100" in again


def test_skill_check(reader):
    example, _workflow = examples("skill-check")
    with_suite(reader)
    reader.commit()
    reader.write({"notes/SKILL.md": f"{SKILL}Keep it short.\n"})
    plan, branch, whole = play(reader, example)
    assert "edited" in plan and "100% → 100%" in branch and "100% (0% without)" in whole


def test_review(reader):
    (example,) = examples("review")
    review, *rest = commands(example)
    with_suite(reader, "contains 'Kim'")
    reader.truepass("skill", "eval", "notes")
    with started(reader, "-c", f"exec {review}", program="bash", until=lambda: True) as run:
        run.wait_until(lambda: "http://" in repr(run.so_far()))
        address = re.search(r"http://127\.0\.0\.1:\S+", repr(run.so_far()))[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert b"standup" in page.read()
        run.interrupt()
    diagnosed, improved, evaluated, _added = play(reader, rest)
    assert "by the judge" in diagnosed and "+List each decision" in improved and "Saying why" in evaluated
    assert "past-failure" in (reader.root / "notes/evals/evals.json").read_text()


def test_judge(reader):
    rubric, labels = examples("judge")
    with_suite(reader, name="no owner")
    reader.write({"rubric.yaml": rubric, "notes-workspace/labels.json": labels})
    found = reader.truepass("skill", "eval", "notes", "--runs", "1", "--rubric", "rubric.yaml", "--json").json
    assert found["arms"][0]["rubric"] == 5, found
    found = reader.truepass("judge", "calibrate", "notes-workspace/labels.json", "--json").json
    assert (found["accuracy"], found["unscored"]) == (0.5, 0), found


def test_triggers(reader):
    (example,) = examples("triggers")
    reader.write(
        {
            ".claude/skills/minutes/SKILL.md": SKILL.replace("notes", "minutes", 1),
            ".claude/skills/notes/SKILL.md": SKILL,
        }
    )
    _drafted, measured, conflicts, optimised = play(reader, example)
    assert "100%" in measured and "minutes" in conflicts and "no real improvement" in optimised
