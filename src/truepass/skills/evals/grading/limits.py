"""Checks that a run stayed within a number of tokens, seconds, dollars or turns."""

from truepass.agents.headless.records import AgentRun
from truepass.agents.trace import Reply
from truepass.core.messages import say
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs.traces import calls_in
from truepass.skills.suites.records import Limit


def limit_holds(limit: Limit, outcome: AgentRun) -> CodeGrade:
    if limit.measure == "turns":
        return _turns_hold(limit.most, outcome)
    used = {"tokens": outcome.tokens, "seconds": outcome.seconds, "dollars": outcome.cost}[limit.measure]
    if used is None:
        return CodeGrade(None, say("suites.evidence.not_reported"))
    return CodeGrade(used <= limit.most, say(f"suites.evidence.{limit.measure}", used=f"{round(used, 4):,}"))


def _turns_hold(most: float, outcome: AgentRun) -> CodeGrade:
    """A turn is one reply of the model. It may hold several calls, so a trace gives only bounds on their number."""
    if not outcome.traced:
        return CodeGrade(None, say("skills.evidence.no_trace"))
    own = [step for step in outcome.steps if not step.agent]
    calls = len(calls_in(own))
    fewest = max(sum(isinstance(step, Reply) for step in own), len(outcome.answers) + min(calls, 1))
    at_most = max(calls + len(outcome.answers), fewest)
    evidence = say("suites.evidence.turns", fewest=fewest, most=at_most)
    return CodeGrade(None if fewest <= most < at_most else at_most <= most, evidence)
