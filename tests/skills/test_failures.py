"""Errors are never scores, budgets hold, and no finished run is made twice."""

import os
import pty
import subprocess

import pytest

from tests.mishaps import TRUEPASS
from tests.skills.bench import HELPFUL, cases
from truepass import InputError, JudgeOptions, RunOptions, plan_evaluation
from truepass.agents.headless.failures import fault_of


def test_an_agent_that_always_crashes_gives_no_score(bench):
    ran = bench.set(cases(1), "print('Notes. Decisions'); fail('boom')").eval("--runs", "2", "--retries", "1", "--json")
    assert (ran.code, ran.json["verdict"], ran.json["lift"], ran.json["errors"]) == (5, "inconclusive", None, 4)
    assert len(bench.calls) == 8 and "boom" in ran.json["run_errors"][0]["detail"]
    assert not list(bench.iteration().rglob("run-*"))
    mended = bench.set(agent=HELPFUL).project.truepass("skill", "eval", "notes", "--resume", "--json")
    assert (mended.code, mended.json["errors"], mended.json["lift"]["estimate"]) == (0, 0, 0.5)


def test_a_crash_is_retried_and_one_that_stays_is_left_out(bench):
    agent = f"if call == 1 or ('meeting 1' in prompt and not skill): fail('boom')\n{HELPFUL}"
    ran = bench.set(cases(2), agent).eval("--runs", "2", "--retries", "1", "--jobs", "1")
    assert ran.code == 0 and "+50 points" in ran.out and "on 1 case." in ran.out, ran
    assert "2 × without_skill, crash: exit 1: boom" in ran.out and "Most errors are in without_skill" in ran.out


def test_a_timeout_ends_all_that_the_agent_started(bench):
    agent = "import subprocess; subprocess.Popen(['sleep', '61.5'], start_new_session=True).wait()"
    ran = bench.set(cases(1), agent).eval("--runs", "1", "--retries", "0", "--timeout", "1s", "--json")
    assert ran.code == 5 and {each["kind"] for each in ran.json["run_errors"]} == {"timeout"}
    assert not running("sleep\x0061.5")


def test_a_cut_trace_and_a_baseline_that_finds_the_skill_are_errors(bench):
    agent = """
    if 'meeting 0' in prompt: answer = '{"schema_version": "ATIF-v1.6", "steps": ['
    elif 'meeting 1' in prompt: tool('read_file', 'Write a section.', path='/x/skills/notes/SKILL.md')
    elif 'meeting 2' in prompt: tool('Bash', 'text', command=f'cd {os.path.dirname(sys.argv[1])}/project/notes; cat *')
    elif 'meeting 3' in prompt: fail('429 Too Many Requests', 0)
    elif 'meeting 4' in prompt: print('Revenue per day'); fail('KeyError')
    else:
        tool('read_file', 'No such file', path='.agents/skills/notes/SKILL.md')
        tool('Bash', '', command='cat .agents/skills/notes/SKILL.md 2>/dev/null || true')
    """
    found = bench.set(cases(6), agent).eval("--runs", "1", "--retries", "0", "--json").json
    assert [(each["case"], each["arm"], each["kind"]) for each in found["run_errors"]] == [
        ("case-0", "with_skill", "crash"),
        ("case-0", "without_skill", "crash"),
        ("case-1", "without_skill", "contaminated"),
        ("case-2", "without_skill", "contaminated"),
        ("case-3", "with_skill", "rate_limit"),
        ("case-3", "without_skill", "rate_limit"),
        ("case-4", "with_skill", "crash"),
        ("case-4", "without_skill", "crash"),
    ]


def test_a_usage_limit_stops_with_the_reset_time_and_the_command_that_resumes(bench):
    agent = f'if call == 3: fail("You\'ve hit your session limit · resets 3pm (Asia/Seoul)")\n{HELPFUL}'
    ran = bench.set(cases(2), agent).eval("--runs", "1", "--jobs", "1", "--workspace", "w s")
    assert ran.code == 5 and len(bench.calls) == 3 and "It resets: 3pm (Asia/Seoul)" in ran.out, ran
    command = next(line.partition(": ")[2] for line in ran.out.splitlines() if line.startswith("Go on"))
    assert bench.project.run("sh", "-c", command).code == 0 and len(bench.calls) == 5


@pytest.mark.parametrize(
    ("message", "kind", "more"),
    [
        ("You’ve hit your usage limit. Try again at Dec 27th, 2026 3:05 PM.", "usage_limit", "Dec 27th, 2026 3:05 PM"),
        ("You have exhausted your capacity. Your quota will reset after 3h12m.", "usage_limit", "after 3h12m"),
        ("Quota exceeded: check your plan and billing. Please retry in 7.5s.", "rate_limit", 7.5),
        ("API Error: Server is temporarily limiting requests (not your usage limit)", "rate_limit", 0),
        ("You've hit your usage limit. Try again in 1m30s.", "rate_limit", 90),
        ("You've hit your usage limit. Try again in 4 days 2 hours.", "usage_limit", "in 4 days 2 hours"),
        ('Check your plan and billing details. "retryDelay": "23s"', "rate_limit", 23),
        ("Rate limit reached. Please try again in 250ms.", "rate_limit", 0.25),
        ("ThrottlingException: Too many tokens, please wait", "rate_limit", 0),
        ("ThrottlingException: Too many tokens per day, please wait", "usage_limit", 0),
        ("API Error: 429 rate_limit_error", "rate_limit", 0),
        ("Invalid API key · Please run /login", "login", 0),
        ("KeyError on line 401", "crash", 0),
    ],
)
def test_kinds_of_failure(message, kind, more):
    fault = fault_of(message)
    assert (fault.kind, fault.resets or fault.wait) == (kind, more)


@pytest.mark.parametrize("limit", [("--max-runs", "3"), ("--max-cost", "0.75"), ("--max-tokens", "2500")])
def test_a_budget_holds_with_several_jobs(bench, limit):
    bench.set(agent=f"metrics.update(total_prompt_tokens=1000, total_cost_usd=0.25)\n{HELPFUL}")
    found = bench.eval(*limit, "--jobs", "8", "--json").json
    assert (len(bench.calls), found["unfinished"], found["stop"]["cause"]) == (3, 9, limit[0][2:].replace("-", "_"))


def test_a_dry_run_refuses_a_budget_that_the_agent_cannot_be_held_to(bench):
    bench.project.write({"../bin/codex": "#!/bin/sh\n"})
    env = {"PATH": f"{bench.project.root.parent / 'bin'}:{bench.project.env['PATH']}"}
    ran = bench.project.truepass("skill", "eval", "notes", "--agent", "codex", "--max-cost", "1", "--dry-run", env=env)
    assert ran.code == 2 and "--max-tokens" in ran.err, ran


def test_a_missing_agent_stops_at_once(bench):
    ran = bench.project.truepass("skill", "eval", "notes", "--agent-command", "no-such-agent", "--jobs", "1", "--json")
    assert (ran.code, ran.json["errors"], ran.json["stop"]["cause"]) == (5, 1, "unusable")


def test_a_large_plan_is_confirmed_on_a_terminal(bench):
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    argv = [TRUEPASS, "skill", "eval", "notes", "--agent-command", bench.command, "--runs", "9"]
    done = subprocess.run(argv, cwd=bench.project.root, env=bench.project.env, stdin=theirs, capture_output=True)
    os.close(ours), os.close(theirs)
    assert b"Start the agent 54 times?" in done.stderr and done.returncode == 130 and not bench.iteration().exists()


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ({"runs": 10_001}, "--runs may be at most 10,000"),
        ({"jobs": 1001}, "--jobs may be at most 1,000"),
        ({"retries": 101}, "--retries may be at most 100"),
        ({"runs": 10_000}, "1,020,000 runs, and the limit is 1,000,000"),
    ],
)
def test_a_plan_beyond_the_limits_is_refused(bench, flags, told):
    with pytest.raises(InputError, match=told):
        plan_evaluation(bench.set(cases(51)).project.root / "notes", run=RunOptions(agent_command="true", **flags))


def test_more_votes_than_the_limit_are_refused():
    with pytest.raises(InputError, match="--votes may be at most 100, not 101"):
        JudgeOptions(votes=101)


def running(words):
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, text=True).stdout
    return words.replace("\0", " ") in listing
