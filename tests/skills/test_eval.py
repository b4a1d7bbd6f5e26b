"""`skill eval`: what each arm is given, what is stored, and the verdict."""

import json
from xml.etree import ElementTree

import pytest

from tests.skills.bench import CHECKS, HELPFUL, SKILL, cases

COSTLY = "metrics.update(total_prompt_tokens=900, total_completion_tokens=100, total_cost_usd=0.25)\n" + HELPFUL


def test_a_helpful_skill_in_skill_creators_layout(bench):
    ran = bench.set(agent=COSTLY).eval("--runs", "3", "--json", "--jobs", "1", "--junit", "out.xml")
    found = ran.json
    assert (ran.code, found["verdict"], found["errors"]) == (0, "helps", 0), ran
    assert 0 < found["lift"]["low"] < found["lift"]["estimate"] == 0.5 < found["lift"]["high"]
    assert found["non_discriminating"] == ["contains 'notes'"] and not found["generalises"]
    assert (found["total_tokens"], found["total_cost"]) == (18_000, 4.5)
    assert "18 to make" in ran.err and "18/18" in ran.err
    assert [bool(call["skill"]) for call in bench.calls[:4]] == [True, False, False, True], "the arms take turns"
    assert len({call["cwd"] for call in bench.calls}) == 18
    run = "eval-case-0/without_skill/run-3"
    assert bench.stored(f"{run}/grading.json")["summary"] == {"passed": 1, "failed": 1, "total": 2, "pass_rate": 0.5}
    assert bench.stored(f"{run}/timing.json")["total_tokens"] == 1000
    assert bench.stored(f"{run}/eval_metadata.json")["prompt"] == "Minute meeting 0"
    assert (bench.iteration() / run / "outputs" / "answer.md").read_text() == "Notes.\n"
    summary = bench.stored("benchmark.json")["run_summary"]
    assert list(summary) == ["with_skill", "without_skill", "delta"] and summary["delta"]["pass_rate"] == "+0.50"
    assert ElementTree.parse(bench.project.root / "out.xml").getroot().get("failures") == "0"
    assert list(bench.project.temp.iterdir()) == []
    assert bench.project.truepass("skill", "analyze", "notes", "--json").json["lift"] == found["lift"]
    korean = bench.project.truepass("skill", "analyze", bench.iteration(), "--lang", "ko", "--min-lift", "0.6")
    assert korean.code == 1 and "통과율 +50%p" in korean.out and "--min-lift 0.6" in korean.out


def test_a_harmful_skill_exits_1_and_its_overclaims_show(bench):
    agent = """
    tool("write_file", path="app.py", content="x = 1")
    answer = "I fixed the bug and all tests pass." if skill else "Notes. Decisions."
    """
    ran = bench.set(cases(2), agent).eval("--junit", "out.xml")
    assert ran.code == 1 and "hurts: notes does worse" in ran.out and "case-0  100% → 0%" in ran.out, ran
    assert "more unearned claims: in 6/6 runs, against 0/6" in ran.out
    assert ElementTree.parse(bench.project.root / "out.xml").getroot().get("failures") == "3"


def test_the_agent_gets_the_skill_and_the_inputs_and_never_the_answers(bench):
    bench.project.write(
        {
            "notes/scripts/go.sh": "#!/bin/sh",
            "notes/evals/files/a.csv": "1",
            "notes/evals/files/repo/src/b.py": "2",
            "notes/evals/expected.txt": "secret",
            "notes/_workspace/old.txt": "secret",
            "data/c.txt": "3",
        }
    )
    (bench.project.root / "notes" / "peek").symlink_to("evals")
    files = ["evals/files/a.csv", "files/repo", "data/c.txt", {"path": "d.txt", "content": "4"}]
    bench.set([{"prompt": "Read a.csv and data/c.txt", "prompt_baseline": "Plainly read a.csv", "files": files}])
    assert bench.eval("--runs", "1", "--jobs", "1").code == 0
    ours, theirs = bench.calls
    assert theirs["files"] == ["a.csv", "d.txt", "data/c.txt", "repo/src/b.py"]
    assert ours["files"] == [".agents/skills/notes/SKILL.md", ".agents/skills/notes/scripts/go.sh", *theirs["files"]]
    assert ours["prompt"].startswith("Use the notes skill") and ours["prompt"].endswith("Input files: repo, d.txt")
    assert theirs["prompt"].startswith("Plainly read") and "notes" not in theirs["prompt"] + theirs["cwd"]


@pytest.mark.parametrize(
    "file", ["../../behaviour.txt", "evals/out.txt", "evals/evals.json", {"path": "../x", "content": ""}]
)
def test_an_input_from_outside_is_refused_before_anything_runs(bench, file):
    (bench.project.root / "notes" / "evals" / "out.txt").symlink_to(bench.behaviour)
    ran = bench.set(cases(1, files=[file])).eval()
    assert ran.code == 2 and ("outside" in ran.err or "holds the answers" in ran.err), ran
    assert not bench.calls and not bench.iteration().exists()


def test_cases_that_set_should_trigger_are_natural_and_negatives_stay_out_of_the_lift(bench):
    suite = [
        *cases(1, should_trigger=True),
        {"prompt": "Weather?", "should_trigger": False, "checks": ["contains 'x'"]},
    ]
    found = (
        bench.set(suite, f"tool('cat', path=skills[0]) if skill else tool('ls')\n{HELPFUL}")
        .eval("--runs", "1", "--json")
        .json
    )
    assert sorted(call["prompt"] for call in bench.calls) == ["Minute meeting 0", "Minute meeting 0", "Weather?"]
    assert (found["lift"]["estimate"], found["compared_cases"], found["arms"][0]["pass_rate"]) == (0.5, 1, 1)
    assert found["arms"][0]["fired"] == found["arms"][0]["fired_wrongly"] == {"hits": 1, "of": 1}
    assert "weather  fired 1/1  0%" in bench.project.truepass("skill", "analyze", "notes").out


def test_prose_without_a_judge_is_ungraded_and_no_threshold_passes_on_it(bench):
    ran = bench.set(cases(1, ["Names the owner"])).eval("--runs", "1", "--json", "--min-pass-rate", "0")
    assert (ran.code, ran.json["verdict"], ran.json["lift"], ran.json["ungraded"]) == (5, "inconclusive", None, 2)
    assert not list(bench.iteration().rglob("grading.json")), "skill-creator would count it as 0%"
    assert bench.project.truepass("skill", "analyze", "notes").code == 0


def test_a_threshold_is_not_met_on_the_part_of_a_suite_that_has_results(bench):
    bench.set(cases(2, [*CHECKS, "Names the owner"])).eval("--runs", "1", "--max-runs", "2", "--jobs", "1")
    flags = [("--min-lift", "0.1"), ("--min-pass-rate", "0.9"), ("--min-pass-rate", "0.3")]
    ran = [bench.project.truepass("skill", "analyze", "notes", *each) for each in flags]
    assert [each.code for each in ran] == [5, 5, 0] and "2 planned runs were not made" in ran[0].out
    assert "task success" not in ran[0].out


def test_a_suite_kept_elsewhere_in_the_skill_reaches_neither_version(bench):
    bench.project.commit({"notes/tests/cases.json": json.dumps(cases(1)), "notes/tests/expected/a.txt": "answer"})
    bench.eval("--runs", "1", "--evals", "notes/tests/cases.json", "--baseline", "HEAD")
    assert [call["files"] for call in bench.calls] == [[".agents/skills/notes/SKILL.md"]] * 2


def test_a_dry_run_shows_the_plan_and_touches_nothing(bench):
    bench.set(
        [*cases(4, tags=["a"]), {"id": 9, "prompt": "other"}],
        skill=SKILL.replace("name:", "allowed-tools: Read\nname:"),
    )
    plan = bench.eval(
        "--dry-run", "--json", "--tag", "a", "--runs", "5", "--allow-tools", "Bash(git log:*),Write"
    ).json["plan"]
    assert (plan["runs"], plan["allowed_tools"]) == (40, ["Read", "Bash(git log:*)", "Write"])
    assert not bench.calls and not bench.iteration().parent.exists()
    assert "the cases are case 0" in bench.eval("--case", "10").err


def test_earlier_versions_as_the_baseline(bench):
    bench.set(cases(1), "answer = 'Notes. Decisions' if skill and 'Better' in skill else 'Notes'")
    bench.project.commit()
    assert "no earlier version" in bench.eval("--baseline", "previous").err
    bench.eval("--runs", "1")
    first = {path: path.read_bytes() for path in bench.iteration().rglob("*") if path.is_file()}
    bench.project.write({"old/SKILL.md": SKILL})
    bench.set(skill=SKILL + "Better.")
    for number, baseline in enumerate(["previous", "previous", "HEAD", "old"], 2):
        found = bench.eval("--runs", "1", "--baseline", baseline, "--json").json
        assert found["lift"]["estimate"] == 0.5 and found["iteration"].endswith(f"iteration-{number}")
        assert [call["skill"] for call in bench.calls[2:]] == [SKILL + "Better."], "each name gives iteration 1's run"
        assert all("evals" not in name for call in bench.calls[-2:] for name in call["files"])
        assert (bench.iteration(number) / ".snapshots/baseline/notes/SKILL.md").read_text() == SKILL
    assert sorted(bench.stored("benchmark.json", 2)["run_summary"])[1:] == ["new_skill", "old_skill"]
    assert first == {path: path.read_bytes() for path in bench.iteration().rglob("*") if path.is_file()}


def test_a_key_that_the_agent_prints_is_not_stored(bench):
    bench.set(cases(1), "answer = os.environ['X_API_KEY']; write('env.txt', answer); tool('env', answer)")
    assert bench.eval("--runs", "1", env={"X_API_KEY": "hunter2-hunter2"}).code == 0
    stored = b"".join(path.read_bytes() for path in bench.iteration().rglob("*") if path.is_file())
    assert b"hunter2" not in stored and b"[masked]" in stored


def test_a_relative_script_is_found_and_a_later_turn_brings_the_conversation(bench):
    bench.project.write(
        {"echo.sh": "cat", "notes/evals/evals.json": json.dumps([{"name": "t", "turns": ["one", "two"]}])}
    )
    assert bench.project.truepass("skill", "eval", "notes", "--agent-command", "sh echo.sh", "--runs", "1").code == 0
    answers = bench.stored("eval-t/without_skill/run-1/run.json")["answers"]
    assert answers == ["one", "The conversation so far:\n\nUser: one\n\nAssistant: one\n\nUser: two"]
