"""`benchmark.json`, as skill-creator's viewer reads it. Its figures pool all runs, as skill-creator's own do."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from truepass.skills.evals.records import CaseRuns, EvalRun, Iteration
from truepass.skills.evals.results import EvalResult

_DELTAS = {"pass_rate": "+.2f", "time_seconds": "+.1f", "tokens": "+.0f"}


def benchmark(iteration: Iteration, result: EvalResult, notes: Sequence[str]) -> dict[str, Any]:
    cases = [case for case in iteration.cases if case.facts.is_in_lift]
    graded = [
        (case, arm, run)
        for arm in iteration.arms
        for case in cases
        for run in case.arms.get(arm, ())
        if run.grading.graded
    ]
    rows = [_row(*each) for each in graded]
    summary = {
        arm: {name: _spread([row["result"][name] for row in rows if row["configuration"] == arm]) for name in _DELTAS}
        for arm in iteration.arms
        if any(row["configuration"] == arm for row in rows)
    }
    sides = list(summary.values())
    delta = {
        name: format(sides[0][name]["mean"] - sides[1][name]["mean"], form)
        for name, form in _DELTAS.items()
        if sides[1:]
    }
    manifest = iteration.manifest
    return {
        "metadata": {
            "skill_name": result.skill,
            "skill_path": manifest and manifest.skill_path,
            "executor_model": next((run.facts.model for _, _, run in graded if run.facts.model), ""),
            "analyzer_model": result.judge.judge if result.judge else "",
            "timestamp": manifest and manifest.started,
            "evals_run": [case.facts.eval_id for case in cases],
            "runs_per_configuration": manifest and manifest.setup.runs,
        },
        "runs": rows,
        "run_summary": summary | {"delta": delta},
        "notes": list(notes),
        "truepass": {"verdict": result.verdict, "lift": result.lift and result.lift._asdict(), "errors": result.errors},
    }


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
        "stddev": stdev(values) if values[1:] else 0.0,
        "min": min(values),
        "max": max(values),
    }
    return {name: round(value, 4) for name, value in figures.items()}
