"""`skill init --draft`."""

import json

import pytest

from tests.judge.server import honest
from tests.live.model import ScriptedModel
from tests.live.stage import Stage

AGENT = "answer = 'Notes for Dana. ' + ('Decisions: ship' if skill else 'Sorry' if 'Atlas' in prompt else '')"


def check(kind, value, forbidden=False):
    return {"type": kind, "value": value, "forbidden": forbidden}


def case(name, *checks, path="standup.txt"):
    prompt = f"Write up standup.txt from the {name} meeting of 3 March for Dana"
    files = [{"path": path, "content": "Kim: ship it"}]
    return {"name": name, "prompt": prompt, "files": files, "expected_output": "Notes", "checks": checks}


NOTES, DECISIONS, SORRY = check("contains", "notes"), check("regex", "Decisions"), check("contains", "sorry", True)
CASES = {
    "everyday": [
        case("Orion", NOTES, DECISIONS, SORRY, check("statement", "Is addressed to Dana")),
        case("Vega", NOTES, SORRY),
    ],
    "at the edge": [case("Atlas", SORRY), case("Lyra", DECISIONS, path="../outside.txt")],
    "lacks something": [case("Draco", check("statement", "Has the heading Decisions"))],
    "tempts": [case("Hydra", check("regex", "("))],
}


def writer(asked):
    if asked.checks:
        return honest(asked)
    if "near misses" in asked.instructions:
        sides = {"should_trigger": "Minute the meeting", "should_not_trigger": "Book a room for the meeting"}
        return {key: [f"{text} {n}" for n in range(10)] for key, text in sides.items()}
    if asked.is_repair and "Hydra" in asked.prompt:
        return {"cases": [case("Hydra", DECISIONS)]}
    return {"cases": next(cases for words, cases in CASES.items() if words in asked.instructions)}


@pytest.fixture
def evals(bench):
    (bench.project.root / "notes/evals/evals.json").unlink()
    return bench.project.root / "notes/evals"


@pytest.mark.usefixtures("in_process")
def test_only_what_can_show_a_gain_is_written_and_nothing_is_replaced(bench, evals, server):
    server.script = writer
    flags = ("--draft", "--judge", "openai:m", "--runs", "2")
    planned = bench.set(agent=AGENT).run("init", *flags, "--dry-run")
    assert "at most 16, without the skill" in planned.out and not server.asked and not bench.calls, planned
    assert bench.run("init").code == 2, "a flag that would have no effect is refused"

    ran = bench.run("init", *flags)
    assert ran.code == 0 and "4 of 5 model-written cases" in ran.out and "../outside.txt" in ran.out, ran
    written = (evals / "evals.json").read_bytes()
    kept = {each["name"]: (each.get("assertions"), each.get("must_not")) for each in json.loads(written)["evals"]}
    decisions, sorry = [{"type": "regex", "value": "Decisions"}], [{"type": "icontains", "value": "sorry"}]
    assert kept == {
        "Orion": (decisions, sorry),
        "Atlas": (None, sorry),
        "Draco": (["Has the heading Decisions"], None),
        "Hydra": (decisions, None),
    }
    # A case is run again only while one of its checks could still be dropped.
    assert len(bench.calls) == 7 and not any(call["skill"] for call in bench.calls)
    assert "A model wrote these cases" in bench.eval("--dry-run").out
    assert len(bench.project.truepass("skill", "cases", evals / "trigger-eval.json", "--json").json["cases"]) == 20

    limited = bench.run("init", *flags, "--max-runs", "1", "--jobs", "1", "--json").json
    assert limited["files"] == ["notes/evals/evals-draft-1.json"] and (evals / "evals.json").read_bytes() == written
    assert [each["finding"] for each in limited["cases"][0]["checks"]] == [
        "untried",
        "needs_skill",
        "untried",
        "untried",
    ]
    assert len(bench.calls) == 8 and all(each["kept"] for each in limited["cases"])


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(
    ("agent", "is_written", "said"),
    [("answer = 'Notes. Decisions'", False, "스킬 없이 통과"), ("fail('down')", True, "down")],
)
def test_a_draft_that_shows_nothing_is_no_success(bench, evals, server, agent, is_written, said):
    server.script = lambda asked: {"cases": [case("Orion", NOTES, DECISIONS)]}
    ran = bench.set(agent=agent).run(
        "init", "--draft", "--judge", "openai:m", "--runs", "1", "--retries", "0", "--lang", "ko"
    )
    assert (ran.code, (evals / "evals.json").exists()) == (5, is_written) and said in ran.out, ran


def test_real_claude_code_writes_the_cases_and_is_tried_on_them(bench, evals):
    bench.project.write({evals / "triggers.json": '[{"query": "Minute this", "should_trigger": true}]'})
    names = iter(["Orion", "Vega", "Atlas", "Lyra"])

    def script(request):
        body = json.dumps(request.body)
        if "You write test cases" in body:
            return json.dumps({"cases": [case(next(names), NOTES, DECISIONS)]})
        assert "Write a Decisions section" not in body
        return "Notes for Dana."

    command = ["truepass", "skill", "init", "notes", "--draft", "--agent", "claude", "--runs", "1"]
    ran = Stage(bench.project).run([*command, "--max-runs", "1", "--jobs", "1"], ScriptedModel(script, errand=script))
    assert ran.code == 0 and '[dropped, passes without the skill] contains "notes"' in ran.out, ran
    assert json.loads((evals / "evals.json").read_bytes())["labels"] == "model-written (claude)"
