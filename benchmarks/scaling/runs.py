"""The commands that run agents. The agent is a line of shell, whose time is counted too."""

import json

from tests.judge.server import JudgeServer
from tests.skills.bench import Bench, cases
from tests.skills.triggering import queries

_CALL = {"tool_call_id": "1", "function_name": "read", "arguments": {"path": ".agents/skills/notes/SKILL.md"}}
_FIRED = {"schema_version": "ATIF-v1.6", "steps": [{"source": "agent", "message": "", "tool_calls": [_CALL]}]}
FIRES = f"if grep -q 'meeting\\|notes'; then echo '{json.dumps(_FIRED)}'; else echo No; fi"


def evaluation(project, size):
    Bench(project).set(cases(size))
    return ["skill", "eval", "notes", "--agent-command", "echo Notes"]


def many_runs(project, size):
    Bench(project).set(cases(3))
    return ["skill", "eval", "notes", "--agent-command", "echo Notes", "--runs", size]


def large_skill(project, size):
    Bench(project).set(cases(3))
    project.write({f"notes/references/{number}.md": f"Page {number}\n" * 200 for number in range(size)})
    return ["skill", "eval", "notes", "--agent-command", "echo Notes"]


def many_outputs(project, size):
    Bench(project).set(cases(3))
    return ["skill", "eval", "notes", "--agent-command", f"for n in $(seq {size}); do echo $n > $n.txt; done"]


def trigger(project, size):
    Bench(project)
    sides = ([f"{word} {number}" for number in range(size // 2)] for word in ("meeting", "taxi"))
    project.write({"notes/evals/trigger-eval.json": queries(*sides)})
    return ["skill", "trigger", "notes", "--agent-command", FIRES]


def optimize(project, size):
    server = JudgeServer()
    server.script = lambda _asked: {"reason": "r", "description": f"For minutes, in {len(server.asked)} ways."}
    project.env |= server.env
    trigger(project, size)
    command = FIRES.replace("meeting", "meeting .*[0-4]$")
    return ["skill", "optimize", "notes", "--agent-command", command, "--judge", "openai:m", "--no-confirm"]


CASES = {
    "skill eval, {} cases": (evaluation, 50),
    "skill eval, {} runs of each case": (many_runs, 30),
    "skill eval, a skill of {} files": (large_skill, 100),
    "skill eval, {} output files a run": (many_outputs, 100),
    "skill trigger, {} queries": (trigger, 100),
    "skill optimize, {} queries": (optimize, 50),
}
