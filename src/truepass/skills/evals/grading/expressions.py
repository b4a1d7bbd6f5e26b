"""Checks that waza's and promptfoo's suites write in Python or JavaScript. They run confined, as a script does."""

import json
import shlex
import sys
from pathlib import Path

from truepass.agents.headless.records import AgentRun
from truepass.agents.trace import Prompt, Reply
from truepass.core.messages import say
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.grading.toolchecks import arguments_of, copilot_name
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs.traces import calls_in, has_failed
from truepass.skills.suites.records import Expression

_CANNOT_TELL = 3
"""The exit code by which the evaluators say that the code itself is at fault."""


def expression_holds(expression: Expression, outcome: AgentRun, scripts: ScriptRunner) -> CodeGrade:
    """Run the code on the agent's output. Raises OSError."""
    tool, _, language = expression.dialect.partition("_")
    if tool == "waza" and "tool_calls" in expression.source and not outcome.traced:
        return CodeGrade(None, say("skills.evidence.no_trace"))
    names = _waza_names(outcome) if tool == "waza" else _promptfoo_names(expression, outcome)
    job = {"tool": tool, "source": expression.source, "names": names, "threshold": expression.threshold}
    here = Path(__file__).parent
    argv = [sys.executable, "-I", here / "evaluator.py"] if language == "python" else ["node", here / "evaluator.cjs"]
    command = shlex.join(map(str, argv))
    return scripts.run(command, {}, json.dumps(job, default=str), outcome, undecided=_CANNOT_TELL)


def all_replies(outcome: AgentRun) -> str:
    """Return all that the agent said, and not only its last message."""
    said = [step.text for step in outcome.steps if isinstance(step, Reply) and not step.agent]
    return "\n".join(said or outcome.answers)


def _waza_names(outcome: AgentRun) -> dict[str, object]:
    calls = [
        {
            "name": copilot_name(call),
            "arguments": {"path": arguments_of(call).get("file_path", ""), "command": "", **arguments_of(call)},
            "result": {"content": getattr(call, "output", "")},
            "success": not has_failed(call),
        }
        for call in calls_in(outcome.steps)
    ]
    # waza counts every message with this word as an error.
    errors = [step.text for step in outcome.steps if isinstance(step, Prompt | Reply) and "error" in step.text]
    return {
        "output": all_replies(outcome),
        "outcome": {},
        "tool_calls": calls,
        "errors": [{"type": "message", "content": text} for text in errors],
        "duration_ms": round(outcome.seconds * 1000),
    }


def _promptfoo_names(expression: Expression, outcome: AgentRun) -> dict[str, object]:
    return {"output": outcome.answers[-1], "context": json.loads(expression.context)}
