"""`skill trigger` for the terminal and as JSON, with the parts that `conflicts` and `optimize` share."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from truepass.core.messages import Message, clipped, say
from truepass.core.messages.recorded import recognised
from truepass.judge.budget import Halt, Spending
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills import figures
from truepass.skills.figures import NONE, listed, percent, with_interval
from truepass.skills.permodel import model_heading, model_table, verdict_of
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.measuring import QueryResult, TriggerResult
from truepass.skills.triggers.plan import ProbePlan
from truepass.skills.triggers.probing import QueryRun
from truepass.skills.triggers.scores import Confusion
from truepass.skills.triggers.versions import VersionComparison

_SCORES = ("precision", "recall", "f1", "over_trigger_rate")


def plan_document(plan: ProbePlan, lang: str) -> dict[str, object]:
    facts = {
        "skills": [each.skill.name for each in plan.skills],
        "queries": len(plan.queries.queries),
        "baseline": plan.earlier_name or None,
        "runs": plan.runs,
        "runs_per_query": plan.setup.runs,
        "agent": plan.setup.agent,
        "model": plan.agent.model,
        "judge": plan.judge or None,
        "workspace": str(plan.workspace),
    }
    return {
        "dry_run": True,
        "plan": facts,
        "warnings": plain(plan.warnings, lang),
        **dict.fromkeys(_SCORES if plan.verb == "trigger" else ()),
        "errors": 0,
    }


def plan_lines(plan: ProbePlan, lang: str) -> Iterator[Line]:
    queries, files = plan.queries.queries, ", ".join(map(os.path.relpath, plan.queries.paths))
    positives = sum(query.should_trigger for query in queries)
    counts = say("skills.trigger.counts", positives=positives, negatives=len(queries) - positives).text(lang)
    rows = {
        "skill": ", ".join(each.skill.name for each in plan.skills),
        "baseline": _baseline(plan, lang),
        "queries": f"{counts} ({files})" if files else counts,
        "agent": clipped(str(plan.agent._replace(command=plan.setup.agent_command))),
        "judge": plan.judge,
        "workspace": os.path.relpath(plan.resumed or plan.workspace),
        "runs": say("skills.trigger.at_most", count=plan.runs, each=plan.setup.runs).text(lang),
    }
    yield from table([(say(f"skills.plan.label.{name}").text(lang), value) for name, value in rows.items() if value])
    yield from figures.notes(plan.warnings, lang)


def _baseline(plan: ProbePlan, lang: str) -> str:
    if plan.earlier:
        return say("skill_check.trigger.baseline", name=plan.earlier_name).text(lang)
    return say("skills.plan.no_skill").text(lang) if plan.earlier_name else ""


def document(result: TriggerResult, lang: str) -> dict[str, object]:
    """Return the JSON document, in which each score is a number and has its interval under `intervals`."""
    found = plain(result, lang)
    scores = {name: found[name] and found[name]["estimate"] for name in _SCORES}
    lists = {name: plain(queries, lang) for name, queries in _notable(result).items()}
    return {**found, **scores, "intervals": {name: found[name] for name in _SCORES}, **lists}


def lines(result: TriggerResult, lang: str) -> Iterator[Line]:
    if result.confusion:
        yield from _scores(result, result.confusion, lang)
    yield from closing(result.controls, result.measured, result.run_errors, result.warnings, result.stop, lang)
    if result.resume:
        yield say("skills.report.resume", command=result.resume).text(lang)
    yield folder_line(result.folder, result.spent, lang)
    if result.confusion:
        yield ((_summary(result.skill, result.confusion, lang), "bold"),)
    else:
        yield ((_words("no_scores", lang), "bold yellow"),)
    for message in result.missed:
        yield ((message.text(lang), "bold red"),)


def _scores(result: TriggerResult, matrix: Confusion, lang: str) -> Iterator[Line]:
    rows = [
        ("", _words("fired", lang), _words("not_fired", lang)),
        (_words("wanted", lang), str(matrix.true_positives), str(matrix.false_negatives)),
        (_words("unwanted", lang), str(matrix.false_positives), str(matrix.true_negatives)),
    ]
    yield from table(rows)
    yield ""
    yield from table(list(_score_rows(matrix, result.against_version, lang)))
    yield ""
    if result.against_version:
        yield from version_lines(result.against_version, lang)
    for name, queries in _notable(result).items():
        shown = (_query(each, lang, traced=name != "unstable") for each in queries)
        yield from listed(f"trigger.{name}", shown, lang, most=10)
    slices = [(clipped(tag, 40), *score_cells(each, lang)) for tag, each in result.slices.items()]
    yield from listed("report.slices", table(slices), lang)


def _score_rows(matrix: Confusion, version: VersionComparison | None, lang: str) -> Iterator[list[str]]:
    """Yield a row for each score, with the earlier version's beside it if there is one."""
    sides = [matrix]
    if version and version.confusion and not version.is_new:
        sides.insert(0, version.confusion)
        yield ["", version.baseline, say("skill_check.trigger.now").text(lang)]
    for name in _SCORES:
        yield [_words(name, lang), *(with_interval(getattr(side, name), lang) for side in sides)]


def version_lines(version: VersionComparison, lang: str) -> Iterator[Line]:
    """Yield the queries on which the skill differs from its earlier version."""
    lists = {
        "regressed": [f"{each.before:.0%} → {each.now:.0%}  {clipped(each.query)}" for each in version.regressed],
        "in_doubt": list(map(clipped, version.in_doubt)),
        "within_noise": list(map(clipped, version.within_noise)),
        "gained": list(map(clipped, version.gained)),
    }
    for name, rows in lists.items():
        yield from listed(f"trigger.{name}", rows, lang)


def model_lines(models: Sequence[str | None], results: Sequence[TriggerResult], lang: str) -> Iterator[Line]:
    """Yield the report of each model, and then one table of them all."""
    rows = []
    for model, result in zip(models, results, strict=True):
        yield from (model_heading(model, lang), *lines(result, lang), "")
        scores = (with_interval(each, lang) for each in (result.precision, result.recall))
        rows.append([str(model), *scores, str(result.spent.runs), verdict_of(result.exit_code)])
    yield from model_table(("precision", "recall", "runs", "verdict"), rows, lang)


def _summary(skill: str, matrix: Confusion, lang: str) -> str:
    return _words(
        "summary",
        lang,
        skill=skill,
        misses=matrix.false_negatives,
        false_fires=matrix.false_positives,
        precision=percent(matrix.precision.estimate if matrix.precision else None),
        recall=percent(matrix.recall.estimate if matrix.recall else None),
    )


def score_cells(matrix: Confusion, lang: str) -> tuple[str, str]:
    """Return precision and recall, each with its name, as two cells of a table."""
    precision, recall = (percent(each.estimate) if each else NONE for each in (matrix.precision, matrix.recall))
    return f"{_words('precision', lang)} {precision}", f"{_words('recall', lang)} {recall}"


def closing(
    controls: Controls,
    measured: Message,
    errors: Sequence[QueryRun],
    warnings: Sequence[Message],
    stop: Halt | None,
    lang: str,
) -> Iterator[Line]:
    """Yield the end of a report: the runs that failed, the notes, a control that failed, and why the work stopped."""
    kinds = Counter((each.error, each.error_detail) for each in errors).most_common()
    told = (f"{n} × {kind}: {recognised(clipped(detail, 240)).text(lang)}" for (kind, detail), n in kinds)
    yield from listed("report.errors", told, lang, most=3)
    notes = [measured, *warnings]
    if controls.positive and controls.negative is None:
        notes.append(say("skills.trigger.no_negative_control"))
    yield from figures.notes(notes, lang)
    if controls.cause:
        yield ((say("skills.trigger.broken", cause=controls.cause, trace=controls.trace).text(lang), "bold red"),)
    elif controls.negative is False:
        yield ((say("skills.trigger.catches_everything").text(lang), "bold red"),)
    yield from figures.stopped(stop, lang)


def folder_line(folder: str, spent: Spending, lang: str) -> Line:
    told = ", ".join(
        filter(None, [say("skills.trigger.runs", count=spent.runs).text(lang), figures.spending(spent, lang)])
    )
    return ((f"{folder} ({told})", "dim"),)


def _notable(result: TriggerResult) -> dict[str, list[QueryResult]]:
    return {
        "misses": [each for each in result.queries if each.should_trigger and each.fired is False],
        "false_fires": [each for each in result.queries if not each.should_trigger and each.fired],
        "unstable": [each for each in result.queries if 0 < each.triggers < each.runs],
    }


def _query(query: QueryResult, lang: str, *, traced: bool) -> str:
    line = f"{query.triggers}/{query.runs}  {clipped(query.query)}"
    if not traced:
        return line
    tools = " → ".join(query.tools[:6]) or _words("no_calls", lang)
    return f"{line}\n       {tools}  {query.trace}"


def _words(key: str, lang: str, /, **values: object) -> str:
    return say(f"skills.trigger.{key}", **values).text(lang)
