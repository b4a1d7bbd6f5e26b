"""All that the page shows before a case is opened."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
from truepass.core.stats.intervals import Interval
from truepass.core.textfile import read_text
from truepass.judge.budget import Spending
from truepass.judge.evidence import shortened
from truepass.render.documents import plain
from truepass.skills import figures
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.analysis.history import CaseTrend
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.planning.changes import DIFF
from truepass.skills.evals.records import CaseRuns, EvalRun, Grade, Iteration
from truepass.skills.evals.results import EvalResult, Slice
from truepass.skills.figures import percent
from truepass.skills.loop import report as loop
from truepass.skills.loop.feedback import run_id
from truepass.skills.review.identity import identity, is_flipped
from truepass.skills.review.runs import uncorrected_grades
from truepass.skills.review.trend import Trend


def summary(iteration: Iteration, lang: str, trend: Trend) -> dict[str, Any]:
    """Analyse the iteration, and return the page's data for its overview and its grid. Raises InputError.

    Each figure comes as the text that the terminal prints. The numbers beside it are for drawing.
    """
    result = analyse(iteration)
    stop = [say(f"skills.stop.{result.stop.cause}", detail=recognised(result.stop.detail))] if result.stop else []
    lifts = {"pass_rate": result.lift, "success": result.success_lift}
    return {
        "id": identity(iteration.path, iteration.manifest),
        "skill": result.skill,
        "iteration": iteration.path.resolve().name,
        "folder": shlex.quote(os.path.relpath(iteration.path)),
        "started": iteration.manifest.started if iteration.manifest else "",
        "model": iteration.manifest.setup.model if iteration.manifest else None,
        "agent": _agent_and_models(iteration),
        "arms": iteration.arms,
        "verdict": result.verdict,
        "basis": result.basis,
        "headline": result.headline.text(lang),
        "qualifiers": plain(list(evaluation.qualifiers(result)), lang),
        "lifts": {name: _lift(each, lang) for name, each in lifts.items() if each},
        "layers": evaluation.layer_rows(result, lang),
        "spent": figures.spending(Spending(0, result.total_tokens or 0, result.total_cost), lang),
        "first": [{"text": text.text(lang), "filter": by} for text, by in _look_first(result, lang)],
        "notes": plain([*stop, *evaluation.judge_notes(result), *result.warnings], lang),
        "history": plain(list(loop.history_notes(result, lang)), lang),
        "diff": _diff(iteration.path / DIFF),
        "slices": [_slice(each, lang) for each in result.slices],
        "uniform": {"non_discriminating": result.non_discriminating, "failing_in_both": result.failing_in_both},
        "trend": trend.up_to(iteration, result),
        "cases": _case_rows(iteration, result, lang),
    }


def _lift(interval: Interval, lang: str) -> dict[str, Any]:
    return {**interval._asdict(), "text": figures.points(interval, lang)}


def _slice(found: Slice, lang: str) -> dict[str, Any]:
    shares = [found.subject, found.baseline]
    return {"tag": found.tag, "shares": shares, "rates": list(map(percent, shares)), "lift": _lift(found.lift, lang)}


def _case_rows(iteration: Iteration, result: EvalResult, lang: str) -> list[dict[str, Any]]:
    changes = {each.case: each for each in result.since.cases} if result.since else {}
    diagnoses = {each.run: each for each in result.diagnoses}

    def run_row(run: EvalRun) -> dict[str, Any]:
        path = run.path.relative_to(iteration.path).as_posix()
        return {
            "path": path,
            "id": run_id(path),
            "error": bool(run.facts.error),
            "stated_rate": run.grading.stated_rate,
            "diagnosis": plain(diagnoses.get(path), lang),
        }

    rows = []
    for case, figure in zip(iteration.cases, result.cases, strict=True):
        arms = [case.runs_of(arm) for arm in iteration.arms]
        row = {
            **plain(figure, lang),
            "rates": [figures.mean_percent(figure.subject), figures.mean_percent(figure.baseline)],
            "prompt": case.facts.prompt[:300],
            "checks": _grid(case, arms),
            "runs": [list(map(run_row, runs)) for runs in arms],
            "flipped": [is_flipped(iteration, case, place) for place in range(min(map(len, arms)))],
            "change": plain(changes.get(figure.name), lang),
        }
        rows.append(row)
    return rows


def _grid(case: CaseRuns, arms: list[list[EvalRun]]) -> list[dict[str, Any]]:
    """Return a row for each check, with a word for each arm that has a letter for each run.

    `counted` has the letters that the figures rest on, and `graded` those before a person's corrections.
    """
    graded = [grade.text for runs in arms for run in runs for grade in run.grading.grades]
    checks = list(dict.fromkeys([*case.facts.assertions, *graded]))
    letters = {
        "counted": [[_letters(run, run.grading.grades, checks) for run in runs] for runs in arms],
        "graded": [[_letters(run, uncorrected_grades(run), checks) for run in runs] for runs in arms],
    }

    def words(name: str, text: str) -> list[str]:
        return ["".join(run[text] for run in runs) for runs in letters[name]]

    return [{"text": text, "counted": words("counted", text), "graded": words("graded", text)} for text in checks]


def _letters(run: EvalRun, grades: Sequence[Grade], checks: list[str]) -> dict[str, str]:
    """Return the run's letter for each check: passed, failed, ungraded, error, or not a check of this run."""
    if run.facts.error:
        return dict.fromkeys(checks, "e")
    return dict.fromkeys(checks, "n") | {
        grade.text: {True: "p", False: "f", None: "u"}[grade.passed] for grade in grades
    }


def _diff(path: Path) -> str:
    if path.is_symlink():
        return ""
    try:
        return shortened(read_text(path), 50_000)
    except InputError:
        return ""


def _agent_and_models(iteration: Iteration) -> str:
    runs = [run for case in iteration.cases for runs in case.arms.values() for run in runs]
    names = sorted({run.facts.model for run in runs if run.facts.model})
    if iteration.manifest and not iteration.manifest.setup.agent_command:
        names.insert(0, iteration.manifest.setup.agent)
    return " ".join(names)


def _look_first(result: EvalResult, lang: str) -> Iterator[tuple[Message, dict[str, str] | None]]:
    """Yield what a reader should look at first, each with the filter of the grid that shows it."""
    changes = result.since.cases if result.since else ()
    if regressed := sum(each.change is CaseTrend.REGRESSED for each in changes):
        yield say("review.first.regressed", count=regressed), {"change": CaseTrend.REGRESSED}
    if result.errors:
        yield say("review.first.errors", count=result.errors), {"show": "errors"}
    if worse := evaluation.worse_cases(result):
        yield say("review.first.worse", count=len(worse)), {"show": "worse"}
    yield from ((each.sentence, {"pattern": str(each.pattern)}) for each in loop.patterns(result, lang))
    yield from ((note, None) for note in loop.habit_notes(result))
    if unstable := evaluation.unstable_cases(result):
        yield say("review.first.unstable", count=len(unstable)), {"show": "unstable"}
    if result.non_discriminating:
        yield (
            say("review.first.non_discriminating", count=len(result.non_discriminating)),
            {"show": "non_discriminating"},
        )
