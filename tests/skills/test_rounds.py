"""Without `--runs`, an evaluation goes on until its answer is known, and no longer."""

import pytest

from tests.judge.server import grades, honest
from tests.skills.bench import SKILL, cases
from tests.skills.workspaces import workspace
from truepass.skills.evals.analysis.history import CaseTrend, classified

pytestmark = pytest.mark.usefixtures("in_process")

CHECK = ["contains 'done'"]
# It does the cases that the skill names.
BY_RULES = 'n=$(tail -c 1); grep -qs "rule $n" .agents/skills/notes/SKILL.md && echo done; true'


def evaluate(bench, rules, *flags):
    bench.set(skill=SKILL + "".join(f"rule {number}\n" for number in rules))
    return bench.project.truepass("skill", "eval", "notes", "--agent-command", BY_RULES, *flags)


def test_it_stops_when_the_verdict_is_clear_and_an_unchanged_skill_makes_no_run(bench):
    bench.set(cases(3, CHECK))
    ran = evaluate(bench, "012")
    assert "12 to make: each case 2×" in ran.err and "at most 84 more, up to 16" in ran.err, ran
    assert "helps:" in ran.out and "stopped at 2 of up to 16 runs a case, since the answer was clear" in ran.out
    found = evaluate(bench, "012", "--json").json
    assert (found["verdict"], found["agent_runs"], found["unfinished"], found["resume"]) == ("helps", 0, 0, "")
    assert bench.project.truepass("skill", "analyze", "notes", "--json").json["lift"] == found["lift"]


def test_it_gives_up_on_no_difference_and_says_that_nothing_passes(bench):
    bench.set(cases(2, CHECK))
    ran = evaluate(bench, "")
    assert "stopped at 3 of up to 16" in ran.out and "notes passed no check in any run" in ran.out, ran


def test_a_near_verdict_is_pursued_within_the_budget_and_then_by_resume(bench):
    bench.set(cases(2, CHECK))
    cut = evaluate(bench, "0", "--max-runs", "12", "--json").json
    assert (cut["verdict"], cut["agent_runs"], cut["unfinished"]) == ("inconclusive", 12, 4) and cut["resume"]
    assert "it began with --runs unset" in evaluate(bench, "0", "--resume", "--runs", "16").err
    for _again in range(2):
        found = evaluate(bench, "0", "--resume", "--json").json
        assert (found["verdict"], found["runs_per_case"], found["agent_runs"], found["resume"]) == ("helps", 6, 24, "")


def test_a_gate_sees_a_case_fall_though_the_verdict_is_clear_and_the_last_iteration_was_short(bench):
    bench.set(cases(4, CHECK))
    assert evaluate(bench, "0123", "--json").json["runs_per_case"] == 2
    ran = evaluate(bench, "012", "--fail-on-regression", "--json")
    assert (ran.code, ran.json["verdict"], ran.json["runs_per_case"]) == (1, "helps", 6), ran
    ran = evaluate(bench, "01", "--fail-on-regression", "--baseline", "previous", "--json")
    assert (ran.code, ran.json["runs_per_case"], ran.json["agent_runs"]) == (1, 3, 12), ran


def test_one_failure_in_a_long_iteration_does_not_hide_a_later_fall():
    steady = ([1] * 3, [1] * 16)
    assert classified([([0] * 3, [1] * 15 + [0]), steady]) == [CaseTrend.REGRESSED, CaseTrend.UNCHANGED]


def test_the_advised_runs_are_near_those_that_show_it(project):
    def analysed(runs):
        same, fallen = (" ".join(["11"] * runs),) * 2, (" ".join(["01"] * runs), " ".join(["11"] * runs))
        folder = workspace(project.root / f"runs-{runs}", [same] * 4 + [fallen])
        return project.truepass("skill", "analyze", folder, "--json").json

    assert analysed(3)["runs_needed"] == 4 and analysed(4)["verdict"] == "hurts"


def test_a_judge_that_cannot_tell_neither_hides_the_worst_case_nor_sends_to_resume(bench, server):
    def unsure_of_a_mess(asked):
        return grades(asked, lambda _text: {"verdict": "cannot_tell"}) if "A mess" in asked.prompt else honest(asked)

    server.script = unsure_of_a_mess
    agent = "answer = ('A mess' if skill else 'done') if prompt[-1] == '2' else 'done' if skill else 'no'"
    ran = bench.set(cases(3, ["Says done"]), agent).eval("--runs", "3", "--judge", "openai:m")
    assert ran.code == 5 and "inconclusive:" in ran.out and "could undo it. They are in: case-2" in ran.out, ran
    assert "could not tell on 3 checks" in ran.out and "--resume" not in ran.out
    assert "--resume" not in bench.project.truepass("skill", "improve", "notes", "--judge", "openai:m").err
    server.script = honest
    found = bench.eval("--resume", "--judge", "openai:other", "--json").json
    assert (found["ungraded"], found["has_answer"], found["worse_cases"]) == (0, True, ["case-2"])


def test_a_judge_that_keeps_passing_without_evidence_is_resumed_once(bench, server):
    server.script = lambda asked: grades(asked, lambda _text: {"verdict": "pass"})
    assert bench.set(cases(1, ["Says done"])).eval("--runs", "1", "--judge", "openai:m", "--json").json["resume"]
    found = bench.eval("--resume", "--json").json
    assert (found["resume"], found["ungraded"], found["has_answer"]) == ("", 2, False)
