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
from truepass.skills.evals.api import analysed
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
    """Raises InputError."""
    result, feedback = analysed(iteration), read_feedback(iteration.path)
    changes = {each.case: each for each in result.since.cases} if result.since else {}
    named = {each.run: each for each in result.diagnoses}

    def run_row(run: EvalRun) -> dict[str, Any]:
        path = run.path.relative_to(iteration.path).as_posix()
        return {
            "path": path,
            "number": run.number,
            "error": bool(run.facts.error),
            "diagnosis": plain(named.get(path), lang),
        }

    cases = []
    for case, figure in zip(iteration.cases, result.cases, strict=True):
        arms = [case.runs_of(arm) for arm in iteration.arms]
        row = {
            "prompt": case.facts.prompt[:300],
            "checks": _grid(case, arms),
            "runs": [list(map(run_row, runs)) for runs in arms],
        }
        cases.append(plain(figure, lang) | row | {"change": plain(changes.get(figure.name), lang)})
    diff = ""
    with suppress(InputError):
        diff = "" if (iteration.path / DIFF).is_symlink() else shortened(read_text(iteration.path / DIFF), 50_000)
    setup = iteration.manifest.setup if iteration.manifest else None
    stop = [say(f"skills.stop.{result.stop.cause}", detail=result.stop.detail)] if result.stop else []
    return {
        "skill": result.skill,
        "iteration": iteration.path.resolve().name,
        "started": iteration.manifest.started if iteration.manifest else "",
        "agent": " ".join(
            filter(None, [setup.agent if setup and not setup.agent_command else "", *_models(iteration)])
        ),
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
        "diff": diff,
        "slices": plain(result.slices, lang),
        "uniform": {"non_discriminating": result.non_discriminating, "failing_in_both": result.failing_in_both},
        "trend": trend.up_to(iteration, result),
        "cases": cases,
        "feedback": feedback._asdict(),
        "labels": plain(read_corrections(iteration.path), lang),
    }


def trigger_results(workspace: Path) -> dict[str, Any]:
    """The last result of each kind, as its command printed it."""
    found = {}
    for kind in ("trigger", "optimize", "conflicts"):
        folders = [workspace, *[Path(project_root(str(workspace)), ".truepass", "local")] * (kind == "conflicts")]
        paths = (each / "result.json" for folder in folders for each in reversed(numbered(folder, kind).values()))
        with suppress(InputError, StopIteration):
            found[kind] = table_of(
                stored_data(next(path for path in paths if os.path.isfile(path) and not path.parent.is_symlink()))
            )
    return found


def _grid(case: CaseRuns, arms: list[list[EvalRun]]) -> list[dict[str, Any]]:
    """For each check and arm, a letter a run: passed, failed, ungraded or error."""
    grades = [[{grade.text: grade.passed for grade in run.grading.grades} for run in runs] for runs in arms]
    letters = {True: "p", False: "f", None: "u"}
    return [
        {
            "text": text,
            "arms": [
                "".join("e" if run.facts.error else letters[own.get(text)] for run, own in zip(*arm, strict=True))
                for arm in zip(arms, grades, strict=True)
            ],
        }
        for text in dict.fromkeys([*case.facts.assertions, *(text for arm in grades for own in arm for text in own)])
    ]


def _models(iteration: Iteration) -> list[str]:
    return sorted(
        {run.facts.model for case in iteration.cases for runs in case.arms.values() for run in runs if run.facts.model}
    )


def _look_first(result: EvalResult, lang: str) -> Iterator[tuple[Message, dict[str, str] | None]]:
    """Each with the filter of the grid that shows it."""
    if regressed := sum(each.change is CaseTrend.REGRESSED for each in result.since.cases) if result.since else 0:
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
    yield from ((told, {"pattern": str(pattern)}) for pattern, told, _cases in loop.patterns(result, lang))
    yield from ((note, None) for note in loop.habit_notes(result))
    if unstable := evaluation.unstable_cases(result):
        yield say("review.first.unstable", count=len(unstable)), {"show": "unstable"}
    if result.non_discriminating:
        yield (
            say("review.first.non_discriminating", count=len(result.non_discriminating)),
            {"show": "non_discriminating"},
        )
