"""`benchmark.json`, as skill-creator's viewer reads it. Its figures pool all runs, as skill-creator's own do."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from truepass.skills.evals.records import CaseRuns, EvalRun, Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.runs.stored import encoded
from truepass.system.saving import replace_file

_DELTAS = {"pass_rate": "+.2f", "time_seconds": "+.1f", "tokens": "+.0f"}
"""The figures that are summarised, each with the format of its difference between the arms."""


def save_benchmark(iteration: Iteration, result: EvalResult, lang: str) -> None:
    """Write the iteration's `benchmark.json`. Raises OSError."""
    cases = [case for case in iteration.cases if case.facts.is_in_lift]
    rows = []
    model = ""
    for arm in iteration.arms:
        for case in cases:
            for run in case.arms.get(arm, ()):
                if run.grading.graded:
                    rows.append(_row(case, arm, run))
                    model = model or run.facts.model or ""
    document = {
        "metadata": _metadata(iteration, result, cases, model),
        "runs": rows,
        "run_summary": _run_summary(rows, iteration.arms),
        "notes": [note.text(lang) for note in (result.headline, *result.warnings)],
        "truepass": {"verdict": result.verdict, "lift": result.lift and result.lift._asdict(), "errors": result.errors},
    }
    replace_file(iteration.path / "benchmark.json", encoded(document))


def _metadata(iteration: Iteration, result: EvalResult, cases: Sequence[CaseRuns], model: str) -> dict[str, Any]:
    manifest = iteration.manifest
    return {
        "skill_name": result.skill,
        "skill_path": manifest and manifest.skill_path,
        "executor_model": model,
        "analyzer_model": result.judge.judge if result.judge else "",
        "timestamp": manifest and manifest.started,
        "evals_run": [case.facts.eval_id for case in cases],
        "runs_per_configuration": result.runs_per_case,
    }


def _run_summary(rows: Sequence[dict[str, Any]], arms: Sequence[str]) -> dict[str, Any]:
    """Return the spread of each figure in each arm that has runs, and their `delta` if both have."""
    summary = {}
    for arm in arms:
        if results := [row["result"] for row in rows if row["configuration"] == arm]:
            summary[arm] = {name: _spread([each[name] for each in results]) for name in _DELTAS}
    delta = {}
    if len(summary) == 2:
        subject, baseline = summary.values()
        delta = {name: format(subject[name]["mean"] - baseline[name]["mean"], form) for name, form in _DELTAS.items()}
    return {**summary, "delta": delta}


def _row(case: CaseRuns, arm: str, run: EvalRun) -> dict[str, Any]:
    graded = run.grading.graded
    return {
        "eval_id": case.facts.eval_id,
        "eval_name": case.facts.eval_name,
        "configuration": arm,
        "run_number": run.number,
        "result": {
            **run.grading.summary,
            "time_seconds": run.facts.seconds or 0.0,
            "tokens": run.facts.tokens or 0,
            "tool_calls": sum(run.facts.tools.values()),
            "errors": 0,
        },
        "expectations": [{"text": grade.text, "passed": grade.passed, "evidence": grade.evidence} for grade in graded],
        "notes": list(run.facts.overclaims),
    }


def _spread(values: Sequence[float]) -> dict[str, float]:
    figures = {
        "mean": fmean(values),
        "stddev": stdev(values) if len(values) > 1 else 0.0,
        "min": min(values),
        "max": max(values),
    }
    return {name: round(value, 4) for name, value in figures.items()}
