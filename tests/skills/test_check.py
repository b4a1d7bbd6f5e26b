"""`skill check` on the branches of a repository with several skills."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import truepass
from tests.skills.triggering import queries

pytestmark = pytest.mark.usefixtures("in_process")

# In shell, which starts ten times faster than Python. It knows the words that the installed files have a rule for.
AGENT = """word=$(grep -oE 'alpha|beta')
if grep -Rqs "rule-$word" .; then echo known; else echo 'no idea'; fi"""


def skill(name, body):
    return f"---\nname: {name}\ndescription: Write {name}. Use when asked for them.\n---\n{body}\n"


def suite(*words):
    cases = [{"name": word, "prompt": f"On {word}", "assertions": [{"contains": "known"}]} for word in words]
    return json.dumps({"evals": cases})


@pytest.fixture
def check(project):
    (project.root / "skills/memos").mkdir(parents=True)
    (project.root / "skills/memos/rules.md").symlink_to("../../shared/rules.md")
    project.commit(
        {
            "skills/notes/SKILL.md": skill("notes", "rule-alpha\nrule-beta"),
            "skills/notes/evals/evals.json": suite("alpha", "beta"),
            "skills/memos/SKILL.md": skill("memos", "Follow [the rules](rules.md)."),
            "skills/memos/evals/evals.json": suite("alpha"),
            "shared/rules.md": "rule-alpha\n",
            "skills/bare/SKILL.md": skill("bare", "See [this](lost.md), and run scripts/go.sh."),
            "skills/bare/scripts/go.sh": "true\n",
            "tests/fixtures/broken/SKILL.md": "no front matter",
        }
    )
    project.git("checkout", "-q", "-b", "topic")
    (agent := project.root.parent / "agent.sh").write_text(AGENT)

    def run(*flags):
        return project.truepass(
            "skill", "check", "--base", "main", "--agent-command", f"sh {agent}", "--runs", "3", *flags
        )

    return run


def without_agents(project):
    (programs := project.home / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return {"PATH": str(programs)}


def outcomes(ran):
    return {each["name"]: (each["change"], each["verdict"]) for each in ran.json["skills"] if each["changed"]}


def test_an_untouched_branch_needs_no_agent_whatever_main_did_since(project, check):
    project.git("checkout", "-q", "main")
    project.commit({"skills/notes/SKILL.md": skill("notes", "Something else.")})
    project.git("checkout", "-q", "topic")
    project.write({"README.md": "Hello", "skills/notes/runs/notes/iteration-1/truepass.json": "{}"})
    ran = project.truepass("skill", "check", "--base", "main", "--json", env=without_agents(project))
    assert (ran.code, ran.json["verdict"], ran.json["agent_runs"], outcomes(ran)) == (0, "pass", 0, {}), ran
    assert [len(each["lint"]["old_errors"]) for each in ran.json["skills"]] == [1, 0, 0]
    assert ran.json["left_out"] == ["tests/fixtures/broken"]
    assert truepass.check_skills(project.root / "skills/bare").verdict == "spec_defect", (
        "without a base, no error is old"
    )

    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), "../shallow")
    ran = project.truepass("skill", "check", "--base", "origin/main", cwd="../shallow")
    assert ran.code == 2 and "fetch-depth: 0" in ran.err


def test_a_broken_shared_file_fails_only_the_skill_that_reads_it(project, check):
    project.write({"shared/rules.md": "Nothing.\n"})
    ran = check("--max-runs", "2", "--json")
    assert (ran.code, ran.json["agent_runs"]) == (5, 2), ran
    ran = check("--json", "--markdown", "../out.md", "--junit", "../out.xml", "--lang", "ko")
    assert (ran.code, outcomes(ran)) == (1, {"memos": ("shared", "code_defect")}), ran
    page = MarkdownIt("commonmark").enable("table").render((project.root.parent / "out.md").read_text())
    assert "<td>memos</td>" in page and "<td>100% → 0%</td>" in page and "<td>notes</td>" not in page
    failed = [
        case.get("name")
        for case in ElementTree.parse(project.root.parent / "out.xml").iter("testcase")
        if case.find("failure") is not None
    ]
    assert failed == ["memos"]
    assert ran.json["agent_runs"] == 4, "the two that the first budget paid for are reused"

    ran = project.truepass("skill", "check", "--base", "main", env=without_agents(project))
    assert ran.code == 5 and "Install one" in ran.out, ran


def test_deleting_the_case_that_a_change_breaks_is_left_to_a_person(project, check):
    project.write(
        {"skills/notes/SKILL.md": skill("notes", "rule-alpha"), "skills/notes/evals/evals.json": suite("alpha")}
    )
    ran = check()
    assert ran.code == 4 and "A case regressed: beta (100% → 0%)" in ran.out, ran
    project.write({"skills/notes/SKILL.md": skill("notes", "rule-alpha and rule-beta")})
    ran = check()
    assert ran.code == 0 and "drops or alters a case of the base: beta" in ran.out, ran
    project.write({"skills/notes/evals/evals.json": suite("alpha", "beta").replace("}]}]", '}, "It is polite"]}]')})
    assert [check(*flags).code for flags in ((), ("--judge", "none"))] == [5, 0], "an ungraded check could have failed"


def test_new_moved_deleted_and_untested_skills(project, check):
    project.git("mv", "skills/notes", "skills/minutes")
    shutil.rmtree(project.root / "skills/memos")
    project.write(
        {
            "skills/bare/SKILL.md": skill("bare", "First this.\nSee [this](lost.md), and run scripts/go.sh."),
            "skills/fresh/SKILL.md": skill("fresh", "rule-beta"),
            "skills/fresh/evals/evals.json": suite("beta"),
            "skills/idle/SKILL.md": skill("idle", "Nothing."),
            "skills/idle/evals/evals.json": suite("beta"),
        }
    )
    ran = check("--json", "--runs", "1", "--fail-on", "code_defect,spec_defect")
    assert (ran.code, ran.json["verdict"]) == (0, "needs_human"), ran
    assert outcomes(ran) == {
        "bare": ("edited", "needs_human"),
        "notes": ("moved", "pass"),
        "fresh": ("new", "pass"),
        "idle": ("new", "needs_human"),
        "memos": ("deleted", "pass"),
    }
    baselines = {each["name"]: each["eval"]["arms"][1]["name"] for each in ran.json["skills"] if each["eval"]}
    assert baselines == {"notes": "old_skill", "fresh": "without_skill", "idle": "without_skill"}

    (project.root / "skills/bare/scripts/go.sh").unlink()
    ran = project.truepass("skill", "check", "skills/bare", "--base", "main", "--dry-run", env=without_agents(project))
    assert ran.code == 3 and "`scripts/go.sh` was deleted or moved since the base" in ran.out, ran


def test_the_plan_has_each_model_and_a_release_of_the_plugin_runs_nothing(project, check):
    manifest = {"name": "office", "version": "1.0.0"}
    asked = queries(["notes please"], ["a poem"])
    base = project.commit(
        {".claude-plugin/plugin.json": json.dumps(manifest), "skills/notes/evals/trigger-eval.json": asked}
    )
    plan = ("--base", base, "--dry-run", "--json")
    project.write({".claude-plugin/plugin.json": json.dumps(manifest | {"version": "1.1.0"})})
    assert outcomes(check(*plan)) == {}

    project.write({"skills/notes/SKILL.md": skill("notes", "rule-alpha\nrule-beta").replace("Write", "Draft")})
    found = check(*plan, "--model", "large", "--model", "small").json
    # Two controls, and two queries and two cases with each version, three times each.
    assert [(each["model"], each["planned_runs"]) for each in found["skills"][:2]] == [("large", 30), ("small", 30)]
    assert not list(project.root.glob("skills/*-workspace"))
    project.write(
        {"skills/notes/SKILL.md": skill("notes", "-").replace("name:", "disable-model-invocation: true\nname:")}
    )
    assert outcomes(check(*plan)) == {"notes": ("edited", "needs_human")}
    assert check("--tag", "nowhere").code == 2
