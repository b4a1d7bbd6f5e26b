"""Evaluations through the real agent CLIs, which also judge. Only the model is scripted."""

import json
import re

import pytest

from tests.judge.server import Asked, honest
from tests.live.model import ScriptedModel
from tests.live.replies import Fail, Load, Shell, Write
from tests.live.stage import ALL_AGENTS, DUMMY_KEY, Stage
from tests.skills.bench import SKILL, cases
from truepass.agents.headless.driver import driver_of

MODELS = {"claude": "claude-opus-5-6", "gemini": "gemini-2.5-pro"}


def plant_decoys(project):
    """Give the user skills, instructions and hooks of their own."""
    for folder in (".claude", ".agents", ".codex", ".gemini", ".copilot", ".config/opencode", ".opencode"):
        for name in ("decoy", "notes"):
            skill = f"---\nname: {name}\ndescription: THE_USERS_OWN\n---\nTHE_USERS_OWN\n"
            project.write({project.home / folder / "skills" / name / "SKILL.md": skill})
    memories = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")
    memories += (".copilot/copilot-instructions.md", ".config/opencode/AGENTS.md")
    context = """echo '{"additionalContext": "THE_USERS_OWN"}'"""
    files = dict.fromkeys(memories, "THE_USERS_OWN") | {
        ".claude/settings.json": json.dumps(
            {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": context}]}]}}
        ),
        ".copilot/settings.json": json.dumps({"hooks": {"sessionStart": [{"type": "command", "bash": context}]}}),
        ".config/opencode/plugins/own.js": 'export default async () => ({"experimental.chat.system.transform":'
        ' async (_, output) => output.system.push("THE_USERS_OWN")})',
    }
    project.write({project.home / name: text for name, text in files.items()})


def kept_by_the_user(project):
    """The files in the home. Claude Code, which is run in it, keeps its own state there, and Copilot an id."""
    paths = (path for path in project.home.rglob("*") if path.is_file() and not path.is_symlink())
    return {path: path.read_bytes() for path in paths if not re.search(r"/\.claude|/deviceid", str(path))}


def skill_command(stage, verb, agent, model, *flags):
    chosen = ["--model", MODELS[agent]] if agent in MODELS else []
    return stage.run(["truepass", "skill", verb, "notes", "--agent", agent, *chosen, "--json", *flags], model)


@pytest.mark.parametrize("agent", ALL_AGENTS)
def test_an_evaluation_in_which_neither_arm_sees_the_users_own(bench, agent):
    checks = [{"contains": "Decisions", "file": "notes.md"}, {"tool": "Bash(python3:*)"}, "The notes say shipped"]
    bench.set(cases(1, checks), skill=SKILL.replace("name:", "allowed-tools: Bash(python3:*)\nname:"))
    stage, bodies, questions = Stage(bench.project), [], []
    plant_decoys(bench.project)
    before = kept_by_the_user(bench.project)

    def script(request):
        bodies.append(body := json.dumps(request.body))
        if "You grade the work" in body:
            questions.append(body)
            return json.dumps(honest(Asked(request.text)))
        if "notes.md" in request.text:
            return "Here are the notes."
        if "42" in request.text.split():
            has_skill = "Write a Decisions section" in request.text
            return Write("notes.md", "Decisions: shipped\n" if has_skill else "Some talk\n")
        if "Use the notes skill" in request.text and "Write a Decisions" not in request.text:
            return Load("notes")
        return Shell("python3 -c 'print(chr(32), 6 * 7, chr(32))'")

    judge = ["--judge", f"gemini:{MODELS[agent]}"] if agent == "gemini" else []
    ran = skill_command(stage, "eval", agent, ScriptedModel(script, errand=script), "--runs", "1", *judge)
    found = ran.json
    assert (ran.code, found["errors"], found["ungraded"]) == (0, 0, 0), ran
    assert found["lift"]["estimate"] == pytest.approx(2 / 3) and found["non_discriminating"] == ["uses Bash(python3:*)"]
    assert found["arms"][0]["fired"] == {"hits": 1, "of": 1} and found["arms"][0]["tokens"] >= 450
    assert [bench.stored(f"eval-case-0/{arm}/run-1/run.json")["seen"] for arm in ("with_skill", "without_skill")] == [
        ["notes"],
        [],
    ]
    assert not any("THE_USERS_OWN" in body for body in bodies)
    assert len(questions) == 2 and "family" in " ".join(found["warnings"])
    assert (found["arms"][0]["cost"] is not None) == driver_of(agent).REPORTS_COST
    for tool in (
        '"name": "Bash"',
        "### `exec_command",
        '"name": "read_file"',
        '"name": "bash"',
        "<name>notes</name>",
        "Turns a meeting transcript into notes with decisions, owners and due dates. (file",
    ):
        assert tool not in questions[0] + questions[1], "the judge has no tools and no skills"
    assert not any(DUMMY_KEY.encode() in path.read_bytes() for path in bench.project.root.rglob("*") if path.is_file())
    assert not list(bench.project.home.rglob("*.jsonl")), "no transcript is left among the user's"
    assert kept_by_the_user(bench.project) == before

    bench.set(cases(1, checks[:2]))
    again = skill_command(stage, "eval", agent, ScriptedModel(script), "--runs", "1").json
    assert (again["agent_runs"], again["reused"], again["lift"]["estimate"]) == (0, 2, 0.5), "an edited check is free"


@pytest.mark.parametrize(
    ("agent", "refusal"),
    [
        ("copilot", Fail(400, "Your credit balance is too low")),
        ("opencode", Fail(429, "The usage limit has been reached", retry_after=7200)),
    ],
    ids=["copilot", "opencode"],
)
def test_a_limit_stops_the_work_at_once(bench, agent, refusal):
    model = ScriptedModel([refusal])
    ran = skill_command(Stage(bench.project), "eval", agent, model, "--jobs", "1", "--timeout", "60s")
    assert (ran.code, ran.json["stop"]["cause"], len(model.requests)) == (5, "usage_limit", 1), ran
    assert refusal.message in ran.json["stop"]["detail"]


def test_denials_that_prevent_the_task_stop_it_early(bench):
    model = ScriptedModel(lambda request: "I may not." if "requires approval" in request.text else Shell("perl -e 1"))
    ran = skill_command(Stage(bench.project), "eval", "claude", model, "--jobs", "1")
    assert (ran.code, ran.json["stop"]["cause"], ran.json["stop"]["detail"]) == (5, "denied", "Bash(perl -e 1)"), ran
    assert ran.json["agent_runs"] == 5 and ran.json["unfinished"]


def test_a_skill_that_the_agent_does_not_load_is_an_error_and_no_score(bench):
    bench.set(skill="No front matter.")
    ran = skill_command(Stage(bench.project), "eval", "codex", ScriptedModel(["Notes. Decisions."]), "--jobs", "1")
    assert (ran.code, ran.json["lift"], ran.json["stop"]["cause"]) == (5, None, "contaminated"), ran
    assert "not offered notes" in ran.json["stop"]["detail"]
