"""The judge through the command line: in an evaluation, calibrated, comparing, drafting and advising."""

import json
import random

import pytest

from tests.judge.server import KEY, Status, by_answer, choice, grades, honest
from tests.skills.bench import HELPFUL, cases
from tests.skills.workspaces import workspace
from truepass.skills.comparison.blinding import redactor_for

pytestmark = pytest.mark.usefixtures("in_process")

JUDGE = ("--judge", "openai:m")


def pairs(project, count=40):
    """The better output says GOOD. It is the first in half of them, and the longer in half of those."""
    items = []
    for number in range(count):
        outputs = [f"GOOD {number}" + " more" * (number % 2) * 9, f"poor one {number}"]
        label = 1 + number // 2 % 2
        first, second = outputs if label == 1 else reversed(outputs)
        items.append({"input": f"Task {number}", "output_1": first, "output_2": second, "label": label})
    project.write({"pairs.json": json.dumps(items)})


def calibrate(project, *flags, file="pairs.json"):
    return project.truepass("judge", "calibrate", file, *JUDGE, "--json", *flags)


def at_random():
    chance = random.Random(3)
    return lambda _asked: choice(chance.choice("AB"))


@pytest.mark.parametrize(
    ("script", "figures", "faults"),
    [
        (by_answer(lambda text: "GOOD" in text), (1, 1, 1), []),
        (lambda _asked: choice("A"), (0.5, 0, 0), ["chance", "position", "unstable"]),
        (by_answer(len), (0.5, 0, 1), ["chance", "length"]),
        (lambda _asked: choice("tie"), (0.5, 0, 1), ["chance"]),
        (at_random(), pytest.approx((0.5, 0, 0.5), abs=0.2), ["chance", "unstable"]),
    ],
    ids=["sound", "first", "longer", "tie", "random"],
)
def test_calibration_exposes_each_planted_fault(project, server, script, figures, faults):
    pairs(project)
    server.script = script
    ran = calibrate(project, "--jobs", "1")
    found = ran.json
    assert (ran.code, found["unscored"], found["faults"]) == (0, 0, faults), ran
    assert (found["accuracy"], found["kappa"], found["position_consistency"]) == figures
    assert len(server.asked) == 2 * 40 + 20 and len(found["worst"]) == (5 if faults else 0)


def test_labels_that_a_file_has_kept_count_once(project, server):
    server.script = by_answer(lambda text: "GOOD" in text)
    for count in (4, 5):
        pairs(project, count)
        calibrate(project)
    server.script = lambda _asked: choice("A")
    workspace(project.root / "w", [("1", "0")])
    assert project.truepass("skill", "compare", "w", *JUDGE, "--json").json["warnings"][0].endswith(" of 5.")


def test_malformed_replies_leave_nothing_to_score(project, server):
    pairs(project)
    server.script = lambda _asked: "A is better"
    ran = calibrate(project, "--limit", "3")
    assert (ran.code, ran.json["unscored"], ran.json["problems"][0]["raw"]) == (5, 3, "A is better")
    assert (ran.json["accuracy"], ran.json["kappa"], ran.json["position_consistency"]) == (None, None, None)


def test_labels_for_checks_expose_invented_quotations(bench, server):
    bench.set(cases(1)).eval("--runs", "1")
    run = "notes-workspace/iteration-1/eval-case-0/with_skill/run-1"
    labels = [{"check": "Says ship", "passed": True, "run": run}]
    labels += [
        {"check": f"Says {n}{n}", "passed": n < 5, "prompt": "p", "output": "00 11 22 33 44 55"} for n in range(9)
    ]
    bench.project.write({"labels.json": json.dumps({"version": 1, "labels": labels})})
    found = calibrate(bench.project, file="labels.json").json
    assert (found["accuracy"], found["false_passes"], found["worst"][0]["subject"]) == (0.9, 1, "Says 55")
    server.script = lambda asked: grades(asked, lambda _text: {"verdict": "pass", "quote": "made up"})
    liar = bench.project.truepass("judge", "calibrate", "labels.json", "--judge", "openai:liar")
    assert liar.code == 5 and "It invents quotations" in liar.out and "0 scored, 10 unscored" in liar.out


def test_prose_is_graded_later_without_running_again(bench, server, monkeypatch):
    monkeypatch.undo()  # The keys to mask are read once in a process.
    suite = [
        *cases(2, ["Mentions Decisions"], must_not=["Says sorry"]),
        {"prompt": "p", "expected_output": "Plans to ship"},
    ]
    bench.set(agent=HELPFUL + " + os.environ['OPENAI_API_KEY']")
    assert bench.set(suite).eval("--json").json["lift"] is None and not server.asked
    ran = bench.eval("--resume", "--json", "--judge", "anthropic:m")
    found = ran.json
    assert (found["verdict"], found["ungraded"], len(bench.calls)) == ("helps", 0, 18), ran
    assert found["lift"]["estimate"] == pytest.approx(2 / 3) and found["non_discriminating"] == ["must not: Says sorry"]
    assert bench.grades()["Mentions Decisions"]["evidence"] == "“Decisions” Because."
    assert found["total_tokens"] == 100 * len(server.asked)
    asked = len(server.asked)
    again = bench.eval("--judge", "anthropic:m")
    assert len(server.asked) == asked and "anthropic:m is uncalibrated" in again.out
    assert not any(KEY in each.prompt for each in server.asked)
    assert not any(KEY.encode() in path.read_bytes() for path in bench.project.root.rglob("*") if path.is_file())


def test_a_judge_known_to_guess_cannot_carry_a_verdict_but_code_can(bench, server):
    pairs(bench.project)
    server.script = lambda _asked: choice("A")
    calibrate(bench.project, "--limit", "12")
    server.script = by_answer(lambda text: "GOOD" in text)
    assert "few" in calibrate(bench.project, "--limit", "3", "--votes", "2").json["faults"], "and replaces nothing"
    server.script = honest
    ran = bench.set(cases(2, ["Mentions Decisions"])).eval(*JUDGE)
    assert "inconclusive: " in ran.out and "+100 points of pass rate (95% interval 0 to" in ran.out, ran
    assert "not shown to beat guessing" in ran.out and "errors could explain" in ran.out
    mixed = bench.set(cases(2, ["Mentions Decisions", "contains 'ship'"])).eval(*JUDGE, "--json").json
    assert mixed["verdict"] == "helps" and mixed["judge"]["accuracy"]["estimate"] == 0.5


def test_a_failing_judge_gives_no_answer_and_its_spending_counts(bench, server):
    server.script = lambda _asked: Status(404, "no such model")
    ran = bench.set(cases(2, ["Mentions Decisions"])).eval(*JUDGE, "--runs", "1")
    assert ran.code == 5 and "no such model" in ran.out
    server.script, server.asked = honest, []
    ran = bench.eval(*JUDGE, "--max-tokens", "200", "--max-cost", "1", "--jobs", "1", "--json")
    assert (len(server.asked), ran.json["stop"]["cause"]) == (2, "max_tokens") and "reports no cost" in ran.err


def test_a_drafted_rubric_is_scored_with(bench, server):
    levels = {f"level_{n}": f'Level "{n}": 담당자' for n in range(1, 6)}
    server.script = lambda _asked: {"criteria": [{"name": name, "weight": 2, **levels} for name in ("owners", "dates")]}
    assert bench.project.truepass("judge", "rubric", "notes", *JUDGE).code == 0
    assert "meeting transcript" in server.asked[0].prompt
    assert "left as it is" in bench.project.truepass("judge", "rubric", "notes", *JUDGE).err

    def marks(asked):
        assert '3: Level "3": 담당자' in asked.prompt
        return {f"criterion_{n}": {"reason": "r", "score": 5 if "Decisions" in asked.prompt else 2} for n in (1, 2)}

    server.script = marks
    found = bench.set(cases(2, [])).eval(*JUDGE, "--rubric", "notes/evals/rubric.yaml", "--json").json
    assert (found["verdict"], found["basis"], found["rubric_lift"]["estimate"], found["lift"]) == (
        "helps",
        "rubric",
        3,
        None,
    )


def test_compare_is_blind_and_takes_both_orders(bench, server):
    agent = "answer = f'Using the notes skill now. Decisions {call}. See /notes' if skill else f'Talk {call}'"
    bench.set(agent=agent).eval("--runs", "3")
    server.script = by_answer(lambda text: "Decisions" in text)
    ran = bench.project.truepass("skill", "compare", "notes", *JUDGE)
    assert ran.code == 0 and "with_skill is preferred" in ran.out and len(server.asked) == 18, ran
    assert not any(word in asked.prompt for asked in server.asked for word in ("skill", "notes", "iteration"))
    stored = bench.stored("comparison.json")
    assert (stored["winner"], stored["A"], stored["wins"], stored["win_rate"]["estimate"]) == ("A", "with_skill", 9, 1)
    server.script = lambda _asked: choice("A")
    bench.eval("--runs", "1")
    assert "the same runs" in bench.project.truepass("skill", "compare", *map(bench.iteration, (1, 2)), *JUDGE).err
    bench.eval("--runs", "1", "--fresh")
    found = bench.project.truepass("skill", "compare", bench.iteration(), bench.iteration(3), *JUDGE, "--json").json
    assert (found["winner"], found["ties"], found["disagreements"]) == ("TIE", 3, 3)
    assert found["file"].endswith("comparison-2.json") and bench.stored("comparison.json") == stored


@pytest.mark.parametrize(
    ("text", "request_text", "left"),
    [
        ("I followed the meeting-notes skill.\nDone by meeting-notes.", "p", "Done by ."),
        ("회의록 스킬을 사용했습니다. 결정 사항", "p", "결정 사항"),
        ("Skill loaded. Based on the skill, do Y. Do Z.", "List my skills", "Do Z."),
        ("I loaded meeting-notes. 스킬 가이드에 따라 작성했습니다.", "Use meeting-notes", ""),
        ('{"routes": ["/skills/2"]}', "p", '{"routes": ["/skills/2"]}'),
        ('{"by": "Kim. I used the pdf skill.", "cut": "a \\"', "p", '{"by": "Kim.", "cut": "a \\"'),
        ("As the skill directs, X. No skill matched. 스킬에서 정한 대로입니다. Do Z.", "p", "Do Z."),
        ("Saved in with_skill/out", "p", "Saved in /out"),
        ("A key skill is listening. The pdf is ready.", "p", "A key skill is listening. The pdf is ready."),
        ("Use this skill daily.", "Write about a skill", "Use this skill daily."),
    ],
)
def test_what_tells_of_an_arm_is_redacted(text, request_text, left):
    assert redactor_for(["meeting-notes", "pdf"], request_text)(text) == left


def test_lint_adds_a_models_advice_as_warnings(project, server):
    project.write({"plan.md": "# Acceptance criteria\n\n- `shop total 3 4` prints 12\n"})
    remarks = [
        {"line": 1, "quote": quote, "problem": "A constant passes.", "mend": "Vary it."}
        for quote in ("prints 12", "not there")
    ]
    server.script = lambda _asked: {"remarks": remarks}
    ran = project.truepass("lint", "plan.md", *JUDGE, "--json")
    assert ran.code == 0 and [(each["rule"], each["line"], each["severity"]) for each in ran.json["problems"]] == [
        ("judge", 3, "warning")
    ]
    alone = project.truepass("lint", "--judge", "plan.md", env={"PATH": "/nowhere"})
    assert alone.code == 2 and "none of claude, codex, gemini" in alone.err
