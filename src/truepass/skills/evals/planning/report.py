"""The plan of an evaluation, as JSON and for the terminal."""

import os
from collections.abc import Iterator

from truepass.core.messages import Message, clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills.evals.planning.estimate import Estimate
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.figures import NONE, notes, spending


def document(plan: EvalPlan, lang: str) -> dict[str, object]:
    facts = {
        "skill": plan.skill.skill.name,
        "evals": str(plan.suite.path),
        "cases": [each.facts.eval_name for each in plan.cases],
        "arms": plan.arms,
        "runs_per_case": plan.first_look,
        "most_runs_per_case": plan.setup.design.looks[-1],
        "runs": plan.first_runs,
        "most_runs": plan.runs,
        "estimate": plain(plan.estimate(), lang),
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

    runs = [words("runs_of", count=plan.first_runs, each=plan.first_look)]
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
    labelled = [(words(f"label.{name}"), value) for name, value in rows.items()]
    if more := plan.runs - plan.first_runs:
        labelled.append(("", say("rounds.plan.more", count=more, each=plan.setup.design.looks[-1]).text(lang)))
    if expected := plan.estimate():
        labelled.append((say("rounds.estimate.label").text(lang), in_words(expected, lang, "earlier").text(lang)))
    yield from table(labelled)
    yield from notes(plan.warnings, lang)


def in_words(expected: Estimate, lang: str, source: str) -> Message:
    """Word an estimate. `source` is `earlier` or `first_round`."""
    first, most = spending(expected.first, lang), spending(expected.most, lang)
    if expected.first.runs == expected.most.runs:
        amount = say("rounds.estimate.about", most=most)
    elif expected.first.runs:
        amount = say("rounds.estimate.between", first=first, most=most)
    else:
        amount = say("rounds.estimate.at_most", most=most)
    return say(f"rounds.estimate.{source}", amount=amount, count=expected.known_runs)
