"""An iteration against the one before, and the names for runs that went wrong."""

import json
import random
from functools import partial
from pathlib import Path

import pytest

import truepass
from tests.skills.bench import HELPFUL, SKILL, cases
from truepass.skills.bundles import Bundle
from truepass.skills.evals.analysis.history import CaseTrend, classified
from truepass.skills.evals.planning.changes import diff_of
from truepass.system.filesets import File

pytestmark = pytest.mark.usefixtures("in_process")

ECHO = "answer = 'Notes. ' + (skill or '')"
FIRES = "if skill: tool('read_file', skill, path=skills[0])\n"


def test_a_hypothesis_is_stored_with_the_diff_and_a_regression_fails_ci(bench):
    assert bench.set(agent=ECHO).eval("--runs", "2", "--fail-on-regression").code == 5
    bench.set(skill=SKILL.replace("a Decisions section", "briefly").replace("with decisions, ", "with "))
    ran = bench.eval("--runs", "2", "--hypothesis", "Shorter is as good", "--fail-on-regression")
    assert ran.code == 1, ran
    assert "2 things changed at once (description, SKILL.md)" in ran.out and "regressed 3" in ran.out
    assert "-Write a Decisions section.\n+Write briefly." in (bench.iteration(2) / "change.diff").read_text()
    found = bench.project.truepass("skill", "analyze", "notes", "--json")
    assert (found.code, found.json["hypothesis"]) == (0, "Shorter is as good")
    assert found.json["since"]["difference"]["estimate"] == -0.5


def test_a_large_or_binary_file_is_only_named_in_the_diff():
    def version(letter):
        return Bundle(None, {"a.txt": File(letter), "big.txt": File(letter * 200_001), "b.bin": File(b"\0" + letter)})

    assert diff_of(version(b"x"), version(b"\xff")).endswith(
        "-x\n+\ufffd\nFiles a/b.bin and b/b.bin differ\nFiles a/big.txt and b/big.txt differ\n"
    )


def test_cases_with_one_prompt_are_told_apart_by_their_files_even_if_they_move(bench):
    suite = [{"prompt": "Sum up", "files": {"in.txt": t}, "assertions": ["contains 'b'"]} for t in "abc"]
    bench.set(suite, "answer = text_of('in.txt')").eval("--runs", "1")
    since = bench.set(suite[1:] + suite[:1]).eval("--runs", "1", "--json").json["since"]
    assert [(each["before"], each["change"]) for each in since["cases"]] == [(n, "unchanged") for n in (1, 0, 0)]
    (run,) = [path.parent for path in bench.iteration().glob("*/with_skill/*/run.json") if '"c"' in path.read_text()]
    assert bench.project.truepass("skill", "add", "notes", run).code == 0
    added = json.loads((bench.project.root / "notes/evals/evals.json").read_bytes())["evals"][-1]
    assert added["files"] == [{"path": "in.txt", "content": "c"}]


def test_the_gate_does_not_pass_on_what_it_could_not_compare(bench):
    gate = ("--fail-on-regression", "--retries", "0", "--jobs", "1")
    assert "no earlier result" in bench.set(cases(2)).eval(*gate).out
    bench.eval("--case", "case 0", "--runs", "1")
    assert bench.set(agent=HELPFUL.replace("if skill", "if skill and '1' not in prompt")).eval(*gate).code == 1
    analyze = partial(bench.project.truepass, "skill", "analyze", "notes", "--fail-on-regression", "--since")
    assert [analyze(bench.iteration(number)).code for number in (1, 3, 9)] == [1, 0, 2]
    ran = bench.set(agent=f"if skill and '1' in prompt: fail('boom')\n{HELPFUL}").eval(*gate)
    assert ran.code == 5 and "may have regressed, and the runs cannot tell: case-1" in ran.out, ran


def test_a_changed_suite_is_called_out_and_only_shared_checks_are_compared(bench):
    bench.eval("--runs", "2")
    harder = cases(4, ["contains 'notes'", "contains 'decisions'", "contains 'owner'"])
    ran = bench.set(harder).eval("--runs", "2", "--fail-on-regression", "--json")
    assert (ran.code, ran.json["since"]["differs_in"]) == (0, ["suite"])
    assert [each["change"] for each in ran.json["since"]["cases"]] == ["unchanged"] * 3 + ["new"]


@pytest.mark.parametrize(
    ("count", "runs", "rate"), [(3, 1, 0.5), (10, 3, 0.5), (30, 3, 0.8), (30, 1, 0.9), (5, 5, 0.5)]
)
def test_noise_is_seldom_called_a_regression(count, runs, rate):
    chance = random.Random(count * runs)

    def side():
        return [float(chance.random() < rate) for _ in range(runs)]

    alarms = sum(CaseTrend.REGRESSED in classified([(side(), side()) for _ in range(count)]) for _ in range(400))
    assert alarms <= 0.06 * 400


def test_one_steady_case_that_breaks_is_a_regression_and_one_run_is_not():
    steady, broken = ([1.0] * 3, [1.0] * 3), ([0.0] * 3, [1.0] * 3)
    assert classified([steady] * 20 + [broken])[-2:] == [CaseTrend.UNCHANGED, CaseTrend.REGRESSED]
    assert classified([broken] + [broken[::-1]] * 10)[:2] == [CaseTrend.REGRESSED, CaseTrend.FIXED]
    slipping, fallen = ([0.0] + [1.0] * 5, [1.0] * 6), ([1.0] + [0.0] * 5, [1.0] * 6)
    assert classified([slipping] * 8 + [fallen])[-1] is CaseTrend.REGRESSED
    assert classified([([0.0], [1.0])]) == [CaseTrend.WITHIN_NOISE]


def test_a_call_of_another_program_is_no_misuse_in_a_check_of_several_parts(bench):
    tools = {"absent": "Bash(make:*)", "misused": "Bash(git status:*)"}
    suite = [
        {"name": name, "prompt": name, "assertions": [{"tool_use": tool, "contains": "Notes"}]}
        for name, tool in tools.items()
    ]
    bench.set(suite, f"{FIRES}\ntool('Bash', 'ok', command='git push')\nanswer = 'Notes'")
    found = bench.eval("--runs", "1", "--json").json["diagnoses"]
    assert [each["case"] for each in found if each["pattern"] == "misused_tool"] == ["misused"]


def test_code_names_the_failures_that_the_trace_shows_and_the_judge_the_rest(bench, server):
    wrong = {"assertions": ["contains 'owner'"]}
    suite = {
        "asleep": wrong | {"should_trigger": True},
        "eager": {"should_trigger": False, "assertions": ["contains 'notes'"]},
        "skips": {"expected_tools": ["Bash(make:*)"]},
        "misuses": {"expected_tools": ["Bash(git status:*)"]},
        "stale": {"turns": ["Now without it"], "assertions": ["does not contain 'stale'"]},
        "costly": {"assertions": ["contains 'notes'"]},
        "poor": wrong,
        "fine": {"assertions": ["contains 'notes'"]},
    }
    agent = f"""
if 'asleep' not in prompt:
    {FIRES}
tool('Bash', 'ok', command='git push')
metrics.update(total_prompt_tokens=9000 if skill and 'costly' in prompt else 1000)
answer = 'Notes, stale'
"""
    bench.set([{"name": name, "prompt": name, **keys} for name, keys in suite.items()], agent)
    found = bench.eval("--runs", "1", "--json").json["diagnoses"]
    assert {each["case"]: (each["pattern"], each["by"]) for each in found} == {
        "asleep": ("not_triggered", "code"),
        "eager": ("over_triggered", "code"),
        "skips": ("left_procedure", "code"),
        "misuses": ("misused_tool", "code"),
        "stale": ("polluted_context", "code"),
        "costly": ("costly", "code"),
        "poor": ("poor_output", "default"),
    }
    server.script = lambda _asked: "no JSON"
    assert bench.project.truepass("skill", "diagnose", "notes", "--judge", "openai:m").code == 5
    server.script, server.asked = lambda _asked: {"reason": "It skipped a step.", "pattern": "left_procedure"}, []
    for _ in range(2):
        ran = bench.project.truepass("skill", "diagnose", "notes", "--judge", "openai:m")
        assert ran.code == 0 and "2 × left the procedure (by code, by the judge)" in ran.out, ran
    (asked,) = server.asked
    assert "Write a Decisions section" in asked.parts["the skill"]


def test_a_rewritten_helper_and_an_idle_step_are_pointed_out_and_a_useful_step_is_not(bench):
    agent = f"""
{FIRES}
idle, useful = skill and call % 4 > 1, bool(skill)
if skill:
    write(f't{{call}}.py', f'import csv, sys\\nrows = list(csv.reader(open(sys.argv[{{call}}])))\\nprint(len(rows))')
    tool('Read', 'rules', file_path='rules.md')
if skill or call % 3 == 0:
    tool('Bash', 'ok', command='ls')
if idle:
    tool('Bash', 'added', command='npm install')
    tool('Bash', 'No such file\\nExit code: 2', command='python3 scripts/fill.py')
metrics.update(total_prompt_tokens=1000 + 700 * bool(idle))
answer = 'Notes. Decisions' if 'ship' in prompt or useful else 'Notes.'
"""
    suite = [{"prompt": f"ship {n}", "assertions": ["contains 'decisions'"]} for n in range(2)]
    habits = bench.set(suite, agent).eval("--runs", "4", "--jobs", "1", "--json").json["habits"]
    assert (habits[0]["kind"], habits[0]["runs"]) == ("helper", 8)
    assert (habits[1]["what"], habits[1]["tokens"]) == ("Bash npm install", 700)
    assert not [each for each in habits if "fill.py" in each["what"]], "a step that failed is not one to cut"
    # Where every run fails a check, no step has shown that it is needless.
    habits = (
        bench.set(cases(2, ["contains 'decisions'", "contains 'owners'"]))
        .eval("--runs", "4", "--jobs", "1", "--json")
        .json["habits"]
    )
    assert [each["kind"] for each in habits] == ["helper"]


def test_the_example_and_the_installed_skill_have_sound_suites(project):
    example = Path(__file__).parents[2] / "examples" / "meeting-notes"
    tags = [case["tags"][0] for case in project.truepass("skill", "cases", example, "--json").json["cases"]]
    assert sorted(tags) == ["clear"] * 10 + ["missing"] * 10 + ["noisy"] * 10
    own = Path(truepass.__file__).with_name("gate") / "install" / "skill" / "truepass"
    assert project.truepass("skill", "lint", example).code == 0
    assert project.truepass("skill", "lint", own, "--json").json["problems"] == []
    assert project.truepass("skill", "trigger", own, "--dry-run", "--agent-command", "true").code == 0
