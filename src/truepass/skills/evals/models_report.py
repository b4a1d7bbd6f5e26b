"""The evaluations of one skill with several models, for the terminal and as JUnit XML."""

from collections.abc import Iterator, Sequence

from truepass.render.junit import junit_xml
from truepass.render.terminal import Line
from truepass.skills.evals import report
from truepass.skills.evals.results import EvalResult
from truepass.skills.figures import percent, points
from truepass.skills.permodel import model_heading, model_table, verdict_of


def lines(models: Sequence[str | None], results: Sequence[EvalResult], lang: str) -> Iterator[Line]:
    """Yield the report of each model, and then one table of them all."""
    rows = []
    for model, result in zip(models, results, strict=True):
        yield from (model_heading(model, lang), *report.lines(result, lang), "")
        subject, baseline = (percent(arm.pass_rate) for arm in result.arms)
        verdict = f"{result.verdict}, {verdict_of(result.exit_code)}" if result.exit_code else str(result.verdict)
        rows.append([str(model), f"{baseline} → {subject}", points(result.lift, lang), str(result.agent_runs), verdict])
    yield from model_table(("eval", "lift", "runs", "verdict"), rows, lang)


def junit(models: Sequence[str | None], results: Sequence[EvalResult], lang: str) -> str:
    cases = [
        case._replace(group=f"{case.group} ({model})")
        for model, result in zip(models, results, strict=True)
        for case in report.junit_cases(result, lang)
    ]
    return junit_xml("truepass skill eval", {"models": ", ".join(map(str, models))}, cases)
