"""A run is paid for once: what is reused, what is not, and what the plan says that the rest will cost."""

import json
import shutil
import time

import pytest

from tests.skills.bench import HELPFUL, SKILL, cases
from truepass.agents.headless.records import Agent, AgentTask
from truepass.skills.evals.storage.corrections import set_label
from truepass.skills.runs.keys import TaskKeys
from truepass.system.filesets import File

pytestmark = pytest.mark.usefixtures("in_process")

PRICED = f"metrics.update(total_prompt_tokens=2000 if skill else 1000, total_cost_usd=0.5)\n{HELPFUL}"
DAY = 24 * 3600


def made_by(bench, *flags, **options):
    """The result of one evaluation, which must know how often it started the agent."""
    before = len(bench.calls)
    found = bench.eval("--json", *flags, **options).json
    assert found["agent_runs"] == len(bench.calls) - before
    return found


def test_only_what_has_changed_is_run_again(bench):
    bench.set(cases(2), PRICED, skill=SKILL.replace("name:", "allowed-tools: Read\nname:"))
    first = bench.eval("--runs", "2")
    assert "By its first 4 runs, the agent will take about" in first.err and len(bench.calls) == 8, first

    # An edited check is graded again, and a person's grade stays with its run.
    set_label(bench.iteration(), "eval-case-0/with_skill/run-1", "contains 'decisions'", False, "me")
    bench.set(cases(2, ["contains 'decisions'"]))
    found = made_by(bench, "--runs", "2", "--timeout", "1h", "--fail-on-regression")
    assert (found["agent_runs"], found["reused"], found["reused_baseline"], found["total_cost"]) == (0, 8, 4, None)
    assert [case["subject"] for case in found["cases"]] == [[0, 1], [1, 1]] and found["lift"]["estimate"] == 0.75
    assert "8 of 8 runs are reused from iteration-1" in " ".join(found["warnings"]) and found["has_answer"]
    assert found["since"]["difference"] == {"estimate": 0, "low": 0, "high": 0}, "a run is not compared with itself"

    # The last subject is the next baseline, even once the iteration that paid for it is gone.
    shutil.rmtree(bench.iteration())
    bench.set(skill=(bench.project.root / "notes/SKILL.md").read_text() + "Name the owners.")
    plan = bench.eval("--runs", "2", "--baseline", "previous", "--dry-run", "--json").json["plan"]
    assert (plan["runs"], plan["most_runs"], plan["reused"]) == (4, 4, 4)
    assert (plan["estimate"]["most"]["tokens"], plan["estimate"]["most"]["cost"]) == (8000, 2)
    found = made_by(bench, "--runs", "2", "--baseline", "previous")
    assert found["reused_baseline"] == 4 and all("owners" in call["skill"] for call in bench.calls[8:])


def test_no_run_counts_twice_and_neither_an_error_nor_an_edited_run_is_kept(bench):
    twins = [{"name": name, "prompt": "Minute it", "assertions": ["contains 'run'"]} for name in "ab"]
    bench.set(twins, "write('out.txt', 'x'); answer = fail('boom') if call == 4 else f'run {call}'").project.commit()
    flags = ("--runs", "1", "--baseline", "HEAD", "--retries", "0", "--jobs", "1")
    assert made_by(bench, *flags)["errors"] == 1
    (bench.iteration() / "eval-a/new_skill/run-1/outputs/out.txt").unlink()
    assert made_by(bench, *flags)["agent_runs"] == 2
    answers = {path.read_text() for path in bench.iteration(2).glob("*/*/run-1/outputs/answer.md")}
    assert answers == {"run 2\n", "run 3\n", "run 5\n", "run 6\n"}


def test_a_run_expires_a_week_after_it_was_made_and_fresh_replaces_it(bench, monkeypatch):
    bench.set(cases(1))
    now = time.time

    def runs_on(day, *flags):
        monkeypatch.setattr(time, "time", lambda: now() + day * DAY)
        return made_by(bench, *flags)["agent_runs"]

    assert [runs_on(day, "--runs", "2") for day in (0, 6, 8)] == [4, 0, 4]
    assert runs_on(8, "--runs", "1", "--fresh") == 2
    assert runs_on(8, "--runs", "2") == 2, "the second runs are from before --fresh"
    assert runs_on(8, "--runs", "2", "--fresh", "--reuse-baseline") == 2
    with (bench.iteration(6) / ".runs.jsonl").open("ab") as index:
        index.write(b'\n{"key": ["cut off by a kill')
    assert runs_on(8, "--runs", "2") == 0


def test_a_command_is_known_by_its_scripts_its_files_and_its_variables(bench):
    project, log = bench.set(cases(1)).project, bench.behaviour.with_name("starts")
    project.write({"bot/agent.sh": '. "$(dirname "$0")/words.sh"; echo >> "$1"', "bot/words.sh": "echo Notes"})
    command = ("skill", "eval", "notes", "--agent-command", f"sh bot/agent.sh {log}", "--runs", "1", "--json")

    def unpaid(**variables):
        return project.truepass(*command, "--dry-run", env=variables).json["plan"]["runs"]

    project.truepass(*command)
    assert log.read_text() == "\n\n"
    assert [unpaid(), unpaid(SHLVL="9", GITHUB_RUN_ID="7"), unpaid(BOT_STYLE="terse")] == [0, 0, 2]
    project.write({"bot/words.sh": "echo Other notes"})
    assert unpaid() == 2


def test_every_field_of_a_task_is_in_its_key(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    agent = Agent("command", command="cat")
    task = AgentTask(agent, ("a",), {"go.sh": File(b"curl $NOTES_TOKEN")}, {}, 1)

    def key(of):
        return TaskKeys(agent, tmp_path, None).of(of)

    changed = {name: key(task._replace(**{name: ("other",)})) != key(task) for name in task._fields}
    assert [name for name, counts in changed.items() if not counts] == ["timeout", "off_limits"]
    assert key(task._replace(inputs={"go.sh": File(b"curl $NOTES_TOKEN", executable=True)})) != key(task)
    keys = []
    for token in ("made-up-4Tq8Zr1Kp", "made-up-9Lw2Xc7Vb"):
        monkeypatch.setenv("NOTES_TOKEN", token)
        keys.append((key(task), key(task._replace(inputs={}))))
    assert keys[0][0] != keys[1][0] and keys[0][1] == keys[1][1], "a secret counts where the task names it"


def test_an_index_cannot_lead_out_of_its_iteration(bench):
    bench.set(cases(1)).eval("--runs", "1")
    index = bench.iteration() / ".runs.jsonl"
    shutil.copytree(bench.iteration(), bench.project.root / "elsewhere")
    entries = map(json.loads, index.read_text().split())
    index.write_text("\n".join(json.dumps(each | {"path": f"../../elsewhere/{each['path']}"}) for each in entries))
    assert bench.eval("--runs", "1", "--dry-run", "--json").json["plan"]["reused"] == 0
