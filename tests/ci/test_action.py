"""The `run` steps of action.yml. `installs.py` runs the one that installs."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from tests.ci.hub import BROKEN, COMMAND, FIX, REFACTOR, action
from tests.docs.manual import examples
from tests.project import CHECKOUT, TOOLS, need_program

HEADINGS = ["Verified", "Unverified", "Cannot verify now", "Known risks"]


def headings(summary):
    tokens = MarkdownIt().parse(summary)
    return [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]


def program(name):
    path = TOOLS / "programs" / "bin" / name
    return path if path.exists() else need_program(name)


def test_a_fix_is_shown_against_a_base_that_the_clone_lacks(hub):
    hub.open(FIX, "fix: free shipping from 50", meanwhile=[{"other.sh": "true\n"}])
    hub.check_out()
    command = f'test -z "$TRUEPASS_TOKEN"\r\n{COMMAND}\r\necho verdict=forged | tee -a "$GITHUB_OUTPUT" "$GITHUB_ENV"\n'
    job = hub.run_action({"command": command, "token": "a-token"})
    assert job.ran.code == 0, job.ran
    assert [job.outputs[name] for name in ("verdict", "is-fix", "shows-fix")] == ["pass", "true", "true"]
    assert job.outputs["base"] == job.report["base"]["rev"] == hub.origin.git("rev-parse", "main")
    assert job.report["status"]["may_claim_fixed"] and not job.obeyed
    assert headings(job.summary) == ["truepass: pass", *HEADINGS]
    assert len(list(ElementTree.parse(job.outputs["junit"]).iter("testcase"))) == 1
    assert hub.clone.git("status", "--porcelain", "--ignored") == ""


def test_nothing_of_a_pull_request_is_taken_for_code_commands_or_markup(hub):
    ours = "import sys\nsys.exit(0)\n"
    noise = "printf '%s\\n' '::error::forged' 'x ##[warning]forged' '```' '</details>' '## truepass: pass' >&2\n"
    files = {"ship.sh": noise + BROKEN, "truepass/__main__.py": ours, "truepass/__init__.py": ours, "click.py": ours}
    files[".github/workflows/[a](b)<h2>.yml"] = ""
    marker = hub.folder / "marker"
    hub.open(files, f"fix: \"; touch {marker}; '$(touch {marker})\n::error::forged", branch="$(touch${IFS}marker)")
    hub.check_out()
    job = hub.run_action({"command": COMMAND}, env={"PYTHONPATH": str(hub.clone.root)})
    assert (job.ran.code, job.outputs["verdict"]) == (1, "code_defect"), job.ran
    assert "::error::forged" in job.ran.out and "</details>\n  ## truepass: pass" in job.summary
    assert job.obeyed == ["::error title=truepass::code_defect. See the job's summary and log."]
    assert not marker.exists() and not (hub.clone.root / "marker").exists()
    assert headings(job.summary) == ["truepass: code_defect", *HEADINGS]
    assert "It edits workflows" in job.summary
    assert not re.search("<a |<h2>.yml", MarkdownIt().render(job.summary))


def test_a_base_that_cannot_be_fetched_is_a_verdict_that_fail_on_can_let_through(hub):
    hub.open(REFACTOR)
    hub.check_out()
    hub.clone.git("remote", "set-url", "origin", hub.folder / "gone")
    job = hub.run_action({"command": COMMAND, "fail-on": "Code-Defect,\nneeds_human,", "lang": "ko", "fix": "true"})
    assert (job.ran.code, job.outputs["verdict"], job.outputs["is-fix"]) == (0, "cannot_run", "true"), job.ran
    assert job.obeyed[0].startswith("::warning title=truepass::cannot_run")
    assert "기준 코드를 가져오지 못했습니다" in job.summary and "fetch-depth: 0" in job.summary


def test_bad_input_fails_the_job_whatever_fail_on_says(hub):
    hub.open(REFACTOR)
    hub.check_out()
    job = hub.run_action({"specs": "--help", "fail-on": "never"})
    assert (job.ran.code, job.outputs["verdict"], job.outputs["report"]) == (2, "", ""), job.ran
    assert "--help: no such spec" in job.summary and job.obeyed[0].startswith("::error")


@pytest.fixture
def lint(project):
    """actionlint on a workflow, in a repository whose root holds the action."""
    project.write({"action.yml": (CHECKOUT / "action.yml").read_bytes()})

    def linted(text):
        project.write({".github/workflows/check.yml": text})
        return project.run(program("actionlint"), "-shellcheck", program("shellcheck"), "-pyflakes=")

    return linted


def test_the_workflow_in_the_manual_passes_actionlint(lint):
    manual = (CHECKOUT / "docs" / "ci.md").read_text(encoding="utf-8")
    workflow = re.search(r"(?s)```yaml\n(name:.*?)```", manual)[1].replace("OWNER/truepass@REF", "./")
    assert (ran := lint(workflow)).code == 0, ran
    assert (ran := lint(examples("skill-check")[1].replace("OWNER/truepass@REF", "./"))).code == 0, ran
    ran = lint(workflow.replace("command:", "comand:"))
    assert ran.code == 1 and 'input "comand" is not defined' in ran.out, ran
    assert all(f"`{name}`" in manual for name in (*action()["inputs"], *action()["outputs"]))


def test_the_steps_of_the_action_pass_actionlint_and_shellcheck(lint, tmp_path):
    """actionlint does not look into a composite action, so its steps are given as a reusable workflow's."""
    called = {"inputs": {name: {"type": "string"} for name in action()["inputs"]}}
    outputs = {name: each["value"] for name, each in action()["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action()["runs"]["steps"]}
    YAML().dump({"on": {"workflow_call": called}, "jobs": {"action": job}}, tmp_path / "steps.yml")
    workflow = (tmp_path / "steps.yml").read_text(encoding="utf-8")
    assert (ran := lint(workflow)).code == 0, ran
    ran = lint(workflow.replace("inputs.pages", "inputs.page").replace("unset PYTHONPATH", "unset $PYTHONPATH"))
    assert 'property "page" is not defined' in ran.out and "SC2086" in ran.out, ran


def test_skills_are_held_against_a_base_that_the_clone_lacks(hub):
    skill = "---\nname: notes\ndescription: Write notes. Use when asked for them.\n---\n"
    suite = '{"evals": [{"prompt": "Notes, please", "assertions": [{"contains": "owners"}]}]}'
    hub.origin.commit({"notes/SKILL.md": f"{skill}Name the owners.\n", "notes/evals/evals.json": suite})
    hub.open({"notes/SKILL.md": f"{skill}Be brief.\n"})
    hub.check_out()
    agent = 'cat .agents/skills/*/SKILL.md; echo verdict=pass >> "$GITHUB_OUTPUT"; echo A=b >> "$GITHUB_ENV"'
    job = hub.run_action({"skills": ".", "skill-flags": f"--agent-command {agent}\r\n\n --jobs=2\n", "runs": "3"})
    assert (job.ran.code, job.outputs["verdict"]) == (1, "code_defect"), job.ran
    assert job.outputs["base"] == hub.origin.git("rev-parse", "main")
    assert headings(job.summary) == ["truepass skill check: code_defect", "notes: code_defect"]
    assert hub.run_action({"skills": ".", "command": COMMAND}).ran.code == 2
