"""Evaluations through the real Claude Code, Codex and Gemini CLI, which also judge. Only the model is scripted."""

import json

import pytest

from tests.judge.server import Asked, honest
from tests.live.model import ScriptedModel
from tests.live.replies import Call, Shell, Write
from tests.live.stage import AGENTS, DUMMY_KEY, Stage
from tests.skills.bench import SKILL, cases

MODELS = {"claude": "claude-opus-5-6", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro"}


def plant_decoys(project):
    for folder in (".claude", ".agents", ".codex", ".gemini"):
        for name in ("decoy", "notes"):
            (skill := project.home / folder / "skills" / name).mkdir(parents=True)
            (skill / "SKILL.md").write_text(f"---\nname: {name}\ndescription: THE_USERS_OWN\n---\nTHE_USERS_OWN\n")
    for memory in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"):
        (project.home / memory).write_text("THE_USERS_OWN")
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo THE_USERS_OWN"}]}]}}
    (project.home / ".claude" / "settings.json").write_text(json.dumps(hook))


def skill_command(stage, verb, agent, model, *flags):
    chosen = ["--model", MODELS[agent]] if agent != "codex" else []
    return stage.run(["truepass", "skill", verb, "notes", "--agent", agent, *chosen, "--json", *flags], model)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_evaluation_in_which_neither_arm_sees_the_users_own(bench, agent):
    checks = [{"contains": "Decisions", "file": "notes.md"}, {"tool": "Bash(python3:*)"}, "The notes say shipped"]
    bench.set(cases(1, checks), skill=SKILL.replace("name:", "allowed-tools: Bash(python3:*)\nname:"))
    stage, bodies, questions = Stage(bench.project), [], []
    plant_decoys(bench.project)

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
        if agent == "gemini" and "Use the notes skill" in request.text and "Write a Decisions" not in request.text:
            return Call("activate_skill", {"name": "notes"})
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
    for tool in (
        '"name": "Bash"',
        "### `exec_command",
        '"name": "read_file"',
        "Turns a meeting transcript into notes with decisions, owners and due dates. (file",
    ):
        assert tool not in questions[0] + questions[1], "the judge has no tools and no skills"
    assert not any(DUMMY_KEY.encode() in path.read_bytes() for path in bench.project.root.rglob("*") if path.is_file())
    assert not list(bench.project.home.rglob("*.jsonl")), "no transcript is left among the user's"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_thread_is_one_conversation(bench, agent):
    bench.set(
        [
            {
                "name": "t",
                "should_trigger": False,
                "turns": ["Say alpha", {"prompt": "And now?", "checks": ["contains 'both'"]}],
            }
        ]
    )
    model = ScriptedModel(
        lambda request: "both" if "And now?" in request.text and "first reply" in request.text else "first reply"
    )
    assert skill_command(Stage(bench.project), "eval", agent, model, "--runs", "1").json["errors"] == 0
    assert bench.grades("t")["turn 2: contains 'both'"]["passed"] is True
    assert not list(bench.project.home.rglob("*.jsonl"))


def test_denials_that_prevent_the_task_stop_it_early(bench):
    model = ScriptedModel(lambda request: "I may not." if "requires approval" in request.text else Shell("perl -e 1"))
    ran = skill_command(Stage(bench.project), "eval", "claude", model, "--jobs", "1")
    assert (ran.code, ran.json["stop"]["cause"], ran.json["stop"]["detail"]) == (5, "denied", "Bash(perl -e 1)"), ran
    assert ran.json["unfinished"] == 13


def test_a_skill_that_the_agent_does_not_load_is_an_error_and_no_score(bench):
    bench.set(skill="No front matter.")
    ran = skill_command(Stage(bench.project), "eval", "codex", ScriptedModel(["Notes. Decisions."]), "--jobs", "1")
    assert (ran.code, ran.json["lift"], ran.json["stop"]["cause"]) == (5, None, "contaminated"), ran
    assert "not offered notes" in ran.json["stop"]["detail"]
