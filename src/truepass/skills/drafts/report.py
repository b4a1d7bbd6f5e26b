"""`skill init --draft`: its plan and its result, for the terminal and as JSON."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills import figures
from truepass.skills.drafts.records import DraftPlan, DraftResult, TriedCase
from truepass.skills.drafts.trial import TrialFinding
from truepass.specs.report import lint_document, skill_lint_lines


def plan_document(plan: DraftPlan) -> dict[str, object]:
    facts = {
        "skill": plan.skill.name,
        "files": _new_files(plan),
        "agent": plan.agent.kind,
        "model": plan.agent.model,
        "judge": str(plan.writer),
        "cases": plan.cases,
        "runs": plan.runs,
        "judge_questions": plan.questions,
    }
    return {"dry_run": True, "plan": facts}


def plan_lines(plan: DraftPlan, lang: str) -> Iterator[Line]:
    rows = {
        "skills.plan.label.skill": plan.skill.name,
        "drafts.label.files": ", ".join(_new_files(plan)),
        "drafts.label.writer": _words("questions", lang, writer=str(plan.writer), count=plan.questions),
        "skills.plan.label.agent": clipped(str(plan.agent)),
        "skills.plan.label.runs": _words("runs", lang, count=plan.runs, cases=plan.cases, each=plan.runs_per_case),
    }
    yield from table([(say(label).text(lang), value) for label, value in rows.items()])


def _new_files(plan: DraftPlan) -> list[str]:
    return [os.path.relpath(path) for path in (plan.suite, plan.queries) if path]


def document(result: DraftResult, lang: str) -> dict[str, object]:
    files = list(filter(None, (result.suite, result.queries)))
    return {**plain(result, lang), "files": files, "labels": "model-written", "lint": lint_document(result.lint, lang)}


def lines(result: DraftResult, skill: str, lang: str) -> Iterator[Line]:
    for case in result.cases:
        yield from _case(case, lang)
    if result.lint.problems:
        yield from skill_lint_lines(result.lint, lang)
    kept = [case for case in result.cases if case.kept]
    counts = Counter(check.finding for case in kept for check in case.checks)
    untried = [say("drafts.untried", count=counts[TrialFinding.UNTRIED])] if counts[TrialFinding.UNTRIED] else []
    yield from figures.notes([*result.warnings, *untried], lang)
    yield from figures.stopped(result.stop, lang)
    spent = [say("skills.trigger.runs", count=result.spent.runs).text(lang), figures.spending(result.spent, lang)]
    yield ((", ".join(filter(None, spent)), "dim"),)
    if result.queries:
        yield _words("wrote_queries", lang, file=result.queries)
    if not result.suite:
        yield ((_words("all_pass" if result.cases else "nothing", lang), "bold"),)
        return
    flags = "" if os.path.basename(result.suite) == "evals.json" else f" --evals {shlex.quote(result.suite)}"
    command = f"truepass skill eval {shlex.quote(skill)}{flags}"
    yield ((_words("wrote", lang, file=result.suite, count=len(kept), of=len(result.cases), command=command), "bold"),)


def _case(case: TriedCase, lang: str) -> Iterator[Line]:
    label = case.kind if case.kept else f"{case.kind}, {_words('case_dropped', lang)}"
    yield (case.name, "bold" if case.kept else ""), (f"  {label}", "dim")
    yield f"  > {clipped(case.prompt, 160)}"
    for check in case.checks if case.kept else ():
        yield "  ", (f"[{_words(f'finding.{check.finding}', lang)}] ", "dim"), clipped(check.text, 140)


def _words(key: str, lang: str, /, **values: object) -> str:
    return say(f"drafts.{key}", **values).text(lang)
