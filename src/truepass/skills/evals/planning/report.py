"""The plan of an evaluation, as JSON and for the terminal."""

import os
from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.figures import NONE, notes


def document(plan: EvalPlan, lang: str) -> dict[str, object]:
    facts = {
        "skill": plan.skill.skill.name,
        "evals": str(plan.suite.path),
        "cases": [each.facts.eval_name for each in plan.cases],
        "arms": plan.arms,
        "runs_per_case": plan.setup.runs,
        "runs": plan.runs,
        "finished": plan.finished,
        "reused": len(plan.reusable),
        "agent": plan.setup.agent,
        "model": plan.agent.model,
        "invoke": plan.setup.invoke,
        "allowed_tools": plan.allowed,
        "judge": str(plan.judge) if plan.judge else None,
        "judge_questions": plan.questions,
        "workspace": str(plan.workspace),
    }
    nothing_yet: dict[str, object] = {"verdict": "inconclusive", "lift": None, "errors": 0, "non_discriminating": []}
    return {"dry_run": True, "plan": facts, "warnings": plain(plan.warnings, lang), **nothing_yet}


def lines(plan: EvalPlan, lang: str) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.plan.{key}", **values).text(lang)

    runs = [words("runs_of", count=plan.runs, each=plan.setup.runs)]
    if plan.finished:
        runs.append(words("finished", count=plan.finished))
    if plan.reusable:
        runs.append(words("reused", count=len(plan.reusable)))
    rows = {
        "skill": f"{plan.skill.skill.name}, {words(plan.setup.invoke)}",
        "baseline": plan.setup.baseline if plan.baseline else words("no_skill"),
        "cases": words("cases_from", count=len(plan.cases), file=os.path.relpath(plan.suite.path)),
        "agent": clipped(str(plan.agent._replace(command=plan.setup.agent_command))),
        "tools": ", ".join(plan.allowed) or NONE,
        "judge": words("questions", judge=str(plan.judge), count=plan.questions) if plan.judge else NONE,
        "workspace": os.path.relpath(plan.resumed or plan.workspace),
        "runs": "; ".join(runs),
    }
    yield from table([(words(f"label.{name}"), value) for name, value in rows.items()])
    yield from notes(plan.warnings, lang)
