"""All that the page shows before a case is opened."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.reader import table_of
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.textfile import read_text
from truepass.judge.budget import Spending
from truepass.judge.evidence import shortened
from truepass.render.documents import plain
from truepass.repo.settings import project_root
from truepass.skills import figures
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.analysis.history import CaseTrend
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.planning.changes import DIFF
from truepass.skills.evals.records import CaseRuns, EvalRun, Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.evals.storage.corrections import read_corrections
from truepass.skills.figures import percent
from truepass.skills.loop import report as loop
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.review.trend import Trend
from truepass.skills.runs.stored import stored_data
from truepass.skills.runs.workspaces import numbered


def summary(iteration: Iteration, lang: str, trend: Trend) -> dict[str, Any]:
    """Analyse the iteration, and return the page's data for its overview and its grid. Raises InputError."""
    result, feedback = analyse(iteration), read_feedback(iteration.path)
    stop = [say(f"skills.stop.{result.stop.cause}", detail=result.stop.detail)] if result.stop else []
    return {
        "skill": result.skill,
        "iteration": iteration.path.resolve().name,
        "started": iteration.manifest.started if iteration.manifest else "",
        "agent": _agent_and_models(iteration),
        "arms": iteration.arms,
        "verdict": result.verdict,
        "headline": result.headline.text(lang),
        "qualifiers": plain(list(evaluation.qualifiers(result)), lang),
        "lifts": plain({"pass_rate": result.lift, "success": result.success_lift}, lang),
        "layers": evaluation.layer_rows(result, lang),
        "spent": figures.spending(Spending(0, result.total_tokens or 0, result.total_cost), lang),
        "first": [{"text": text.text(lang), "filter": by} for text, by in _look_first(result, lang)],
        "notes": plain([*stop, *evaluation.judge_notes(result), *result.warnings], lang),
        "history": plain(list(loop.history_notes(result, lang)), lang),
        "diff": _diff(iteration.path / DIFF),
        "slices": plain(result.slices, lang),
        "uniform": {"non_discriminating": result.non_discriminating, "failing_in_both": result.failing_in_both},
        "trend": trend.up_to(iteration, result),
        "cases": _case_rows(iteration, result, lang),
        "feedback": feedback._asdict(),
        "labels": plain(read_corrections(iteration.path), lang),
    }


def trigger_results(workspace: Path) -> dict[str, Any]:
    """Return the last result of `skill trigger`, `optimize` and `conflicts`, as each command printed it."""
    # Without --workspace, `skill conflicts` keeps its runs in the project.
    local = Path(project_root(str(workspace)), ".truepass", "local")
    found = {}
    for kind, folders in {"trigger": [workspace], "optimize": [workspace], "conflicts": [workspace, local]}.items():
        if path := _last_result(kind, folders):
            with suppress(InputError):
                found[kind] = table_of(stored_data(path))
    return found


def _last_result(kind: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        for each in reversed(numbered(folder, kind).values()):
            if os.path.isfile(each / "result.json") and not each.is_symlink():
                return each / "result.json"
    return None


def _case_rows(iteration: Iteration, result: EvalResult, lang: str) -> list[dict[str, Any]]:
    changes = {each.case: each for each in result.since.cases} if result.since else {}
    diagnoses = {each.run: each for each in result.diagnoses}

    def run_row(run: EvalRun) -> dict[str, Any]:
        path = run.path.relative_to(iteration.path).as_posix()
        return {
            "path": path,
            "number": run.number,
            "error": bool(run.facts.error),
            "diagnosis": plain(diagnoses.get(path), lang),
        }

    rows = []
    for case, figure in zip(iteration.cases, result.cases, strict=True):
        arms = [case.runs_of(arm) for arm in iteration.arms]
        row = {
            **plain(figure, lang),
            "prompt": case.facts.prompt[:300],
            "checks": _grid(case, arms),
            "runs": [list(map(run_row, runs)) for runs in arms],
            "change": plain(changes.get(figure.name), lang),
        }
        rows.append(row)
    return rows


def _grid(case: CaseRuns, arms: list[list[EvalRun]]) -> list[dict[str, Any]]:
    """Return a row for each check, with a word for each arm that has a letter for each run."""
    graded = [grade.text for runs in arms for run in runs for grade in run.grading.grades]
    checks = list(dict.fromkeys([*case.facts.assertions, *graded]))
    letters = [[_letters(run, checks) for run in runs] for runs in arms]
    return [{"text": text, "arms": ["".join(run[text] for run in runs) for runs in letters]} for text in checks]


def _letters(run: EvalRun, checks: list[str]) -> dict[str, str]:
    """Return the run's letter for each check: passed, failed, ungraded or error."""
    if run.facts.error:
        return dict.fromkeys(checks, "e")
    passed = {grade.text: grade.passed for grade in run.grading.grades}
    return {text: {True: "p", False: "f", None: "u"}[passed.get(text)] for text in checks}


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
    if len(result.slices) > 1 and (worst := result.slices[0]).subject < 1:
        yield (
            say("review.first.slice", tag=worst.tag, subject=percent(worst.subject), baseline=percent(worst.baseline)),
            {"tag": worst.tag},
        )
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
