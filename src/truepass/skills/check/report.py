"""`skill check` for the terminal and as JSON, and the table and sentences that its other reports share."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.core.verdict import Verdict
from truepass.judge.budget import Spending
from truepass.render.documents import plain
from truepass.render.terminal import VERDICT_STYLES, Line, table
from truepass.skills import figures
from truepass.skills.check.records import ChangeKind, SkillCheck, SkillCheckResult
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.records import ARMS_AGAINST_NO_SKILL
from truepass.skills.figures import NONE, percent
from truepass.skills.former import version_name
from truepass.skills.triggers import report as triggers
from truepass.specs.problems import Problem, Severity, errors_in
from truepass.specs.report import lint_document, problem_documents, problem_lines

_MOST_WARNINGS = 3
_MOST_OLD_ERRORS = 5


def document(result: SkillCheckResult, lang: str, *, is_plan: bool = False) -> dict[str, object]:
    return {
        **({"dry_run": True} if is_plan else {}),
        # A plan has no verdict while any of it is still to be run.
        "verdict": None if is_plan and result.agent else result.verdict,
        "summary": summary(result, lang),
        "base": result.base,
        "skills": [_skill_document(skill, lang) for skill in result.skills],
        "left_out": result.left_out,
        "planned_runs": result.planned_runs,
        "agent_runs": result.agent_runs,
        "total_tokens": result.spent.tokens or None,
        "total_cost": result.spent.cost,
        "stop": plain(result.stop, lang),
    }


def _skill_document(skill: SkillCheck, lang: str) -> dict[str, object]:
    return {
        "name": skill.name,
        "path": skill.path,
        "model": skill.model,
        "changed": skill.changed,
        "change": skill.change,
        "changed_files": skill.changed_files,
        "verdict": skill.verdict,
        "reasons": plain(skill.reasons, lang),
        "lint": {**lint_document(skill.lint, lang), "old_errors": problem_documents(skill.old_errors, lang)},
        "trigger": skill.trigger and triggers.document(skill.trigger, lang),
        "eval": skill.eval and evaluation.document(skill.eval, lang),
        "former_trigger": skill.former_trigger and triggers.document(skill.former_trigger, lang),
        "former_eval": skill.former_eval and evaluation.document(skill.former_eval, lang),
        "planned_runs": skill.planned_runs,
        "agent_runs": skill.agent_runs,
    }


def plan_lines(plan: SkillCheckResult, lang: str, *, with_lint: bool) -> Iterator[Line]:
    rows = [
        {
            "skill": label,
            "model": skill.model or NONE,
            "change": _change_cell(skill, lang),
            "runs": _span(skill.first_runs, skill.planned_runs),
            "verdict": NONE if skill.verdict is Verdict.PASS else skill.verdict,
        }
        for label, skill in shown(plan)
        if plan.base or skill.planned_runs or skill.reasons
    ]
    yield from _skill_lines(plan, lang, with_lint=with_lint)
    yield from _table_lines(_grid(rows, lang))
    yield _counts(plan).text(lang)
    if plan.agent:
        runs = _span(sum(skill.first_runs for skill in plan.skills), plan.planned_runs)
        yield say("skill_check.plan", runs=runs, agent=plan.agent).text(lang)
    if known := [estimate for skill in plan.skills for estimate in skill.estimates]:
        most = Spending(
            sum(each.runs for each in known), sum(each.tokens for each in known), sum(each.cost or 0 for each in known)
        )
        yield say("skill_check.estimate", count=most.runs, amount=figures.spending(most, lang)).text(lang)


def _span(first: int, most: int) -> str:
    return f"{first}–{most}" if most > first else str(most)


def lines(result: SkillCheckResult, lang: str) -> Iterator[Line]:
    yield from _skill_lines(result, lang, with_lint=True)
    if old := old_errors(result):
        yield ((say("skill_check.old_errors", count=len(old)).text(lang), "bold"),)
        yield from (*problem_lines(old[:_MOST_OLD_ERRORS], lang), "")
    if grid := result_table(result, lang):
        yield from (*_table_lines(grid), "")
    yield from figures.notes(notes(result), lang)
    yield (str(result.verdict), VERDICT_STYLES[result.verdict]), ": ", summary(result, lang)


def _table_lines(grid: list[list[str]]) -> Iterator[Line]:
    for place, line in enumerate(table(grid)):
        yield line if place else ((line, "bold"),)


def _skill_lines(result: SkillCheckResult, lang: str, *, with_lint: bool) -> Iterator[Line]:
    """Yield what there is to say of each skill. Those of which the same is said stand together."""
    alike: dict[tuple[Line, ...], list[str]] = {}
    for label, skill in shown(result):
        told: list[Line] = [
            (
                "  ",
                (reason.message.text(lang), "" if reason.verdict is Verdict.PASS else VERDICT_STYLES[reason.verdict]),
            )
            for reason in skill.reasons
        ]
        if with_lint:
            told += [("  ", *line) for line in problem_lines(problems_to_show(skill), lang)]
            told += [((f"  {command}", "dim"),) for command in places_to_look(skill)]
        if told:
            alike.setdefault(tuple(told), []).append(with_model(label, skill, result))
    for own_lines, labels in alike.items():
        yield from (((", ".join(labels), "bold"),), *own_lines, "")


def shown(result: SkillCheckResult) -> list[tuple[str, SkillCheck]]:
    """Return the skills that get a row, each with its name, or its path if two have that name."""
    paths = Counter(name for name, _path in {(skill.name, skill.path) for skill in result.skills})
    return [
        (skill.name if paths[skill.name] == 1 else skill.path, skill) for skill in result.skills if _gets_a_row(skill)
    ]


def _gets_a_row(skill: SkillCheck) -> bool:
    if skill.change is ChangeKind.UNKNOWN:
        return bool(skill.has_suite or skill.planned_runs or skill.trigger or skill.reasons or _warnings(skill))
    return skill.changed


def _verdict_cell(skill: SkillCheck, lang: str) -> str:
    is_untried = (
        skill.verdict is Verdict.PASS and skill.change is ChangeKind.UNKNOWN and not (skill.eval or skill.trigger)
    )
    return say("skill_check.cell.lint_only").text(lang) if is_untried else str(skill.verdict)


def with_model(label: str, skill: SkillCheck, result: SkillCheckResult) -> str:
    has_several = len({each.model for each in result.skills if each.model}) > 1
    return f"{label} ({skill.model})" if skill.model and has_several else label


def problems_to_show(skill: SkillCheck) -> list[Problem]:
    """Return the errors that the branch brought, and the first warnings. The table says which skills have no suite."""
    errors = [each for each in errors_in(skill.lint.problems) if each not in skill.old_errors]
    return [*errors, *_warnings(skill)[:_MOST_WARNINGS]]


def _warnings(skill: SkillCheck) -> list[Problem]:
    return [each for each in skill.lint.problems if each.severity is Severity.WARNING and each.rule != "no_suite"]


def old_errors(result: SkillCheckResult) -> list[Problem]:
    by_skill = {skill.path: skill.old_errors for skill in result.skills}
    return [problem for problems in by_skill.values() for problem in problems]


def places_to_look(skill: SkillCheck) -> Iterator[str]:
    """Yield where the runs of a skill that did not pass can be read."""
    if skill.verdict is Verdict.PASS:
        return
    for triggered in (skill.former_trigger, skill.trigger):
        if triggered and triggered.exit_code:
            yield triggered.folder
    for evaluated in (skill.former_eval, skill.eval):
        if evaluated and (evaluated.exit_code or not evaluated.arms[0].pass_rate):
            yield shlex.join(["truepass", "skill", "review", os.path.relpath(evaluated.iteration)])


def result_table(result: SkillCheckResult, lang: str) -> list[list[str]]:
    """Return the table's head and its rows. A pair of figures is the baseline's, then the skill's."""
    rows = [
        {
            "skill": label,
            "model": skill.model or NONE,
            "change": _change_cell(skill, lang),
            "lint": _lint_cell(skill, lang),
            "precision": _trigger_cell(skill, "precision"),
            "recall": _trigger_cell(skill, "recall"),
            "eval": _eval_cell(skill, lang),
            "runs": str(skill.agent_runs or NONE),
            "verdict": _verdict_cell(skill, lang),
        }
        for label, skill in shown(result)
    ]
    return _grid(rows, lang)


def _grid(rows: Sequence[dict[str, str]], lang: str) -> list[list[str]]:
    """Put a head on the rows, and leave out the columns that are empty."""
    if not rows:
        return []
    columns = [name for name in rows[0] if any(row[name] != NONE for row in rows)]
    head = [say(f"skill_check.column.{name}").text(lang) for name in columns]
    return [head, *([row[name] for name in columns] for row in rows)]


def _change_cell(skill: SkillCheck, lang: str) -> str:
    return NONE if skill.change is ChangeKind.UNKNOWN else say(f"skill_check.change.{skill.change}").text(lang)


def _lint_cell(skill: SkillCheck, lang: str) -> str:
    if skill.change is ChangeKind.DELETED:
        return NONE
    counts = {"errors": len(errors_in(skill.lint.problems)), "warnings": len(_warnings(skill))}
    told = [say(f"lint.report.{kind}", count=count).text(lang) for kind, count in counts.items() if count]
    return ", ".join(told) or say("skill_check.cell.clean").text(lang)


def _trigger_cell(skill: SkillCheck, score: str) -> str:
    if not skill.trigger:
        return NONE
    version = skill.trigger.against_version
    sides = [version, skill.trigger] if version and not version.is_new else [skill.trigger]
    intervals: list[Interval | None] = [getattr(side, score) for side in sides]
    return " → ".join(percent(each.estimate if each else None) for each in intervals)


def _eval_cell(skill: SkillCheck, lang: str) -> str:
    if not skill.eval:
        has_none = not skill.has_suite and skill.change is not ChangeKind.DELETED
        return say("skill_check.cell.no_suite").text(lang) if has_none else NONE
    subject, baseline = skill.eval.arms
    now, before = (
        f"{arm.rubric:.1f}" if skill.eval.basis == "rubric" and arm.rubric else percent(arm.pass_rate)
        for arm in (subject, baseline)
    )
    key = "against_no_skill" if baseline.name == ARMS_AGAINST_NO_SKILL[1] else "against_version"
    return say(f"skill_check.cell.{key}", before=before, now=now).text(lang)


def notes(result: SkillCheckResult) -> Iterator[Message]:
    if result.left_out:
        yield say("skill_check.left_out", count=len(result.left_out), example=result.left_out[0])
    results = [
        each for skill in result.skills for each in (skill.trigger, skill.eval, skill.former_trigger, skill.former_eval)
    ]
    if reused := sum(each.reused for each in results if each):
        yield say("skill_check.reused", count=reused)
    if result.stop and result.stop.resets:
        yield say("skills.stop.resets", time=result.stop.resets)
    if result.stop:
        yield say("skill_check.go_on")


def summary(result: SkillCheckResult, lang: str) -> str:
    """Return the sentences that follow the verdict: how many skills were looked at, which failed, and the cost."""
    told = [_counts(result).text(lang)]
    if failed := {skill.path for skill in result.skills if skill.verdict is not Verdict.PASS}:
        told.append(say("skill_check.not_passed", count=len(failed)).text(lang))
    runs = say("skill_check.runs", count=result.agent_runs).text(lang)
    spent = figures.spending(result.spent, lang)
    told.append(f"{runs}, {spent}." if spent else f"{runs}.")
    return " ".join(told)


def _counts(result: SkillCheckResult) -> Message:
    skills = {skill.path: skill for skill in result.skills}.values()
    total = say("skill_check.skills", count=len(skills))
    if not result.base:
        return say("skill_check.all", skills=total, count=sum(skill.has_suite for skill in skills))
    changed = sum(skill.changed for skill in skills)
    return say("skill_check.changed", skills=total, count=changed, base=version_name(result.base))
