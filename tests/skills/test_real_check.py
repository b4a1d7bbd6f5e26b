"""`skill check` on a plugin, under the real Claude Code. Only the model is scripted."""

from tests.live.model import ScriptedModel
from tests.live.stage import Stage
from tests.skills.test_check import skill, suite


def test_a_branch_that_breaks_one_skill_fails_and_runs_only_that_one(project):
    files = {".claude-plugin/plugin.json": '{"name": "office"}'}
    for name in ("notes", "memos"):
        files[f"skills/{name}/SKILL.md"] = skill(name, f"The rule of {name}.")
        files[f"skills/{name}/evals/evals.json"] = suite(f"the-{name}")
    project.commit(files)
    project.write({"skills/notes/SKILL.md": skill("notes", "Do as you like.")})
    model = ScriptedModel(lambda request: "known" if "The rule of" in request.text else "no idea")
    command = ["truepass", "skill", "check", "--base", "main", "--agent", "claude", "--model", "claude-opus-5-6"]
    ran = Stage(project).run([*command, "--json"], model)
    assert (ran.code, ran.json["agent_runs"], ran.json["skills"][0]["name"]) == (1, 6, "notes"), ran
    assert not any("the-memos" in request.text for request in model.requests)
