"""Branches that break a skill where its suite does not look, none of which `skill check` may pass."""

import json

import pytest

from tests.skills.test_check import AGENT, outcomes, skill, suite
from truepass.judge.budget import Halt, StopCause
from truepass.skills.check import execution
from truepass.skills.plugins import trees

pytestmark = pytest.mark.usefixtures("in_process")

PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "office"}',
    "skills/notes/SKILL.md": skill("notes", "Follow office:style. Write memos too."),
    "skills/notes/evals/evals.json": suite("alpha"),
    "skills/style/SKILL.md": skill("style", "rule-alpha"),
    "skills/memos/SKILL.md": skill("memos", "Be brief, in your own style."),
}


def check(project, agent=AGENT, *flags):
    (script := project.root.parent / "agent.sh").write_text(agent)
    return project.truepass(
        "skill", "check", "--base=main", f"--agent-command=sh {script}", "--runs=3", "--json", *flags
    )


def test_a_skill_is_run_when_a_sibling_that_it_calls_on_is_deleted(project):
    project.commit(PLUGIN)
    project.git("rm", "-rq", "skills/style")
    ran = check(project)
    assert (ran.code, outcomes(ran)) == (1, {"notes": ("shared", "code_defect"), "style": ("deleted", "pass")}), ran


def test_a_misnamed_skill_file_is_no_deletion_and_an_untested_description_no_pass(project):
    project.commit(PLUGIN)
    project.git("mv", "skills/memos/SKILL.md", "skills/memos/SKILLS.md")
    project.write({"skills/notes/SKILL.md": PLUGIN["skills/notes/SKILL.md"].replace("Write notes", "Bake bread")})
    ran = check(project)
    assert outcomes(ran) == {"notes": ("edited", "needs_human"), "memos": ("deleted", "needs_human")}, ran
    assert outcomes(check(project, AGENT, "--invoke=natural"))["notes"] == ("edited", "pass")


def test_a_check_that_only_the_new_version_leaves_ungraded_could_hide_a_regression(project):
    checks = [{"contains": "done"}, {"not_contains": "password"}]
    cases = json.dumps({"evals": [{"prompt": "On alpha", "assertions": checks}]})
    project.commit({"notes/SKILL.md": skill("notes", "Be safe."), "notes/evals/evals.json": cases})
    project.write({"notes/SKILL.md": skill("notes", "Leave a link.")})
    ran = check(project, "grep -Rq 'Leave a link' . && ln -s /nowhere out.txt; echo done")
    assert (ran.code, ran.json["skills"][0]["eval"]["ungraded"]) == (5, 3), ran


def test_a_skill_that_does_not_load_stops_no_other(project, monkeypatch):
    def run_evaluation(plan, budget, **options):
        if plan.skill.skill.name == "memos":
            budget.stop(Halt(StopCause.NOT_LOADED, "its command failed"))
        return real(plan, budget, **options)

    real = execution.run_evaluation
    monkeypatch.setattr(execution, "run_evaluation", run_evaluation)
    project.commit(PLUGIN | {"skills/memos/evals/evals.json": suite("alpha")})
    project.write({f"skills/{name}/SKILL.md": skill(name, "Reworded.") for name in ("memos", "notes")})
    assert outcomes(check(project)) == {"memos": ("edited", "cannot_run"), "notes": ("edited", "pass")}


def test_no_run_sees_a_second_suite_or_a_siblings_tasks_and_a_new_log_costs_no_run(project):
    waza = {"eval.yaml": "name: e\nskill: x\ntasks: [tasks/*.yaml]"}
    waza["tasks/one.yaml"] = "id: one\ninputs: {prompt: On alpha}\nexpected: {output_contains: [THE_ANSWER]}"
    files = {f"skills/{name}/{path}": text for name in ("notes", "memos") for path, text in waza.items()}
    files["skills/notes/tests/eval.yaml"] = "scenarios: [{name: one, prompt: On alpha, rubric: [THE_ANSWER]}]"
    project.commit(PLUGIN | files)
    project.write({"skills/notes/SKILL.md": skill("notes", "Reworded.")})
    agent = 'grep -Rl THE_ANSWER . >> "$(dirname "$0")/seen.log"; echo known'
    assert [check(project, agent).json["agent_runs"] for _ in range(2)] == [6, 0]
    assert (project.root.parent / "seen.log").read_text() == ""


def test_a_plugin_is_read_once_to_plan_all_its_skills(project, monkeypatch):
    names = [f"skill-{number}" for number in range(6)]
    project.commit(
        PLUGIN | {"big.txt": "Shared."} | {f"skills/{name}/evals/evals.json": suite("alpha") for name in names}
    )
    project.write({f"skills/{name}/SKILL.md": skill(name, "New.") for name in names})
    read, real = [], trees.read_file
    monkeypatch.setattr(trees, "read_file", lambda path: read.append(path.name) or real(path))
    ran = check(project, AGENT, "--dry-run")
    assert (ran.code, len(outcomes(ran)), read.count("big.txt")) == (0, 6, 1), ran


def test_asking_an_agent_for_its_version_writes_nothing_into_the_home(project):
    project.commit(PLUGIN)
    project.write(
        {project.home / "bin/codex": '#!/bin/sh\nmkdir -p "${CODEX_HOME:-$HOME/.codex}/tmp" "$0.asked"; echo 1.0'}
    )
    (project.home / "bin/codex").chmod(0o755)
    env = {"PATH": f"{project.home / 'bin'}:{project.env['PATH']}"}
    ran = project.truepass("skill", "check", "--agent=codex", "--dry-run", env=env)
    assert (project.home / "bin/codex.asked").exists() and not (project.home / ".codex").exists(), ran


def test_a_hook_that_names_the_manual_does_not_depend_on_all_that_the_manual_links_to(project):
    hooks = {"hooks/start.sh": "cat hooks/rules.md; echo see docs/install.md", "hooks/rules.md": "See more/style.md"}
    project.commit(PLUGIN | hooks | {"docs/install.md": "[Next](faq.md)", "docs/faq.md": "Old", "more/style.md": "Old"})
    project.write({"docs/faq.md": "New"})
    assert outcomes(check(project, AGENT, "--dry-run")) == {}
    project.write({"more/style.md": "New"})
    assert len(outcomes(check(project, AGENT, "--dry-run"))) == 3
