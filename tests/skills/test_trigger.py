"""`skill trigger`."""

import json

import pytest

from tests.live.model import ScriptedModel
from tests.live.replies import Load, Shell
from tests.live.stage import ALL_AGENTS, Stage
from tests.skills.test_real_agents import plant_decoys, skill_command
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from truepass.agents.headless.activation import loads
from truepass.agents.trace import Command

POSITIVES, NEGATIVES = ["meeting one", "meeting two", "a call"], ["meeting room", "lunch", "taxi"]


@pytest.fixture
def bench(bench):
    bench.project.write({"notes/evals/trigger_eval.json": queries(POSITIVES, NEGATIVES, tags=["en"])})
    return bench.set(agent=BY_DESCRIPTION, skill=skill_md("For a MEETING."))


def test_scores_are_over_majorities_and_the_same_at_any_number_of_jobs(bench):
    one, ten = (
        bench.run("trigger", "--json", "--jobs", jobs, "--fresh", "--min-recall", "0.6") for jobs in ("1", "10")
    )
    found = one.json
    assert (one.code, found["errors"], list(found["confusion"].values())) == (0, 0, [2, 1, 1, 2]), one
    assert [found[name] for name in ("precision", "recall", "f1", "over_trigger_rate")] == pytest.approx(
        [2 / 3] * 3 + [1 / 3]
    )
    assert found["intervals"]["f1"]["low"] < 0.3 and found["slices"]["en"] == found["confusion"]
    assert one.out.replace("trigger-1", "trigger-2") == ten.out
    assert len(bench.calls) == 2 * (6 + 2) * 2, "two runs that agree settle a majority of three"
    assert "capital" in bench.calls[0]["prompt"] and "notes skill" in bench.calls[2]["prompt"], "controls come first"
    assert {tuple(call["files"]) for call in bench.calls} == {(".agents/skills/notes/SKILL.md",)}
    (miss,), (false_fire,) = found["misses"], found["false_fires"]
    assert (miss["query"], false_fire["query"], false_fire["tools"]) == ("a call", "meeting room", ["Bash", "Read"])
    assert "SKILL.md" in (bench.project.root / false_fire["trace"]).read_text()
    shown = bench.run("trigger", "--resume", "--min-precision", "0.9", "--lang", "ko")
    assert shown.code == 1 and "정밀도 67%" in shown.out and len(bench.calls) == 32, shown
    bench.project.write({"notes/evals/trigger_eval.json": queries([*POSITIVES, "meeting three"], NEGATIVES)})
    again = bench.run("trigger")
    assert len(bench.calls) == 34 and "at most 3:" in again.err and "16 runs are reused from trigger-2" in again.out


def test_an_unstable_query_takes_a_third_run_and_an_error_is_no_miss(bench):
    agent = f"""
seen = text_of(sys.argv[1] + ".log").count(json.dumps(prompt))
if prompt == "meeting two": fail("boom")
if prompt == "a call" and seen > 1: prompt = "meeting"
{BY_DESCRIPTION}"""
    found = bench.set(agent=agent).run("trigger", "--json", "--retries", "0").json
    assert (found["recall"], found["errors"], found["misses"]) == (1, 2, [])
    assert [(each["query"], each["triggers"], each["runs"]) for each in found["unstable"]] == [("a call", 2, 3)]
    assert found["queries"][1]["fired"] is None and "1 query has no majority" in found["warnings"][0]
    assert bench.run("trigger", "--resume", "--retries", "0", "--min-recall", "0.9").code == 5


@pytest.mark.parametrize(
    ("agent", "front", "cause"),
    [
        ("fail('boom')", "", "the agent fails: exit 1: boom"),
        ("answer = 'I used SKILL.md'", "", "prints plain text"),
        ("tool('Bash', command='ls')", "", "no tool call in the ATIF document names"),
        ("tool('Bash', command='ls')", "\ndisable-model-invocation: true", "only a person can start it"),
    ],
)
def test_a_failed_positive_control_gives_no_scores_and_a_cause(bench, agent, front, cause):
    ran = bench.set(agent=agent, skill=skill_md(f"For a MEETING.{front}")).run("trigger", "--json", "--retries", "0")
    found = ran.json
    assert (ran.code, found["precision"], found["recall"], found["f1"]) == (5, None, None, None)
    assert cause in found["controls"]["cause"] and len(bench.calls) == 4 and bool(found["errors"]) == ("fail" in agent)


@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("ls && sed -n 1,80p .agents/skills/notes/SKILL.md", True),
        ("/bin/bash -c 'cd .agents/skills/notes && cat SKILL.md'", True),
        ("cat .agents/skills/*/SKILL.md", True),
        ("/bin/bash -c 'ls -l .agents/skills/notes/SKILL.md'", False),
        ("cat .agents/skills/other/SKILL.md; ls .agents/skills/notes", False),
        ("cat .agents/skills/my-notes/SKILL.md", False),
    ],
)
def test_only_reading_the_skills_own_file_is_activation(line, loaded):
    assert loads(Command(line), "notes") is loaded


def test_a_description_that_catches_everything(bench):
    ran = bench.set(agent="tool('read_file', path=skills[0])").run("trigger", "--runs", "1")
    assert "the description catches everything" in ran.out and "precision 50%, recall 100%" in ran.out, ran


def test_too_few_runs_for_a_score_are_no_answer_and_can_be_resumed(bench):
    ran = bench.run("trigger", "--runs", "1", "--max-runs", "4", "--min-recall", "0", "--jobs", "1", "--json")
    assert (ran.code, ran.json["recall"], ran.json["resume"]) == (5, None, "truepass skill trigger notes --resume")
    assert bench.project.run(*ran.json["resume"].split()).code == 0 and len(bench.calls) == 8


def test_a_set_without_negatives_has_no_precision(bench):
    bench.project.write({"q.json": queries(["meeting"], [])})
    found = bench.run("trigger", "--queries", "q.json", "--runs", "1", "--json").json
    assert (found["precision"], found["recall"], found["f1"]) == (None, 1, None)


def test_generate_drafts_model_labelled_queries_in_the_skills_language_and_replaces_nothing(bench, server):
    def drafts(asked):
        word = "회의" if asked.is_repair else "meeting"
        return {
            "should_trigger": [f"{word} {n}" for n in range(12)],
            "should_not_trigger": [f"{word}실 {n}" * asked.is_repair + f"x{n}" for n in range(10)],
        }

    server.script = drafts
    bench.set(skill=skill_md("회의록을 정리하고 담당자와 기한을 뽑는다.")).project.write(
        {"notes/evals/trigger_eval.json": None}
    )
    assert "--generate" in bench.run("trigger").err
    files = [bench.run("trigger", "--generate", "--judge", "openai:m", "--json").json["file"] for _ in range(2)]
    assert files == ["notes/evals/trigger-eval.json", "notes/evals/trigger-draft-1.json"] and not bench.calls
    rows = json.loads((bench.project.root / files[0]).read_bytes())
    assert [row["should_trigger"] for row in rows] == [True] * 10 + [False] * 10 and rows[0]["query"] == "회의 0"
    assert "Write in Korean" in server.asked[0].instructions and "near misses" in server.asked[0].instructions
    assert "The queries are model-labelled" in bench.run("trigger", "--dry-run").out


@pytest.mark.parametrize("agent", ALL_AGENTS)
def test_activation_is_read_from_the_real_agents(bench, agent):
    bench.project.write({"notes/evals/trigger_eval.json": queries(["LOOK-FIRST"], ["WANDER-ON"])})
    stage, bodies = Stage(bench.project), []
    plant_decoys(bench.project)
    # The run must be ended as the call starts.
    load = Shell("cat .agents/skills/notes/SKILL.md; sleep 60") if agent == "codex" else Load("notes")

    def script(request):
        bodies.append(json.dumps(request.body))
        if "WANDER-ON" in request.text:
            return Shell(f"ls -d . # {len(bodies)}")
        if "LOOK-FIRST" in request.text and "ls -a" not in request.text:
            return Shell("ls -a")
        return "Ulaanbaatar." if "capital of" in request.text else load

    flags = ("--runs", "1", "--max-steps", "2", "--timeout", "40s", "--retries", "0", "--allow-tools", "Bash(ls:*)")
    ran = skill_command(stage, "trigger", agent, ScriptedModel(script), *flags)
    found = ran.json
    assert (ran.code, found["errors"], found["precision"], found["recall"]) == (0, 0, 1, 1), ran
    assert found["controls"]["positive"] and found["controls"]["negative"] and found["queries"][0]["tools"][0] == "Bash"
    assert all("For a MEETING" in body and "THE_USERS_OWN" not in body for body in bodies), "descriptions are shown"
    assert agent in found["measured"].lower()
