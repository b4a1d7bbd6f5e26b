"""An evaluation, for the terminal, as JSON and as JUnit XML. The verdict comes last, where `tail` keeps it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from truepass.core.messages import Message, clipped, say
from truepass.core.messages.recorded import recognised
from truepass.judge.accuracy import in_words
from truepass.judge.budget import Spending
from truepass.render.documents import plain
from truepass.render.junit import TestCase, junit_xml
from truepass.render.terminal import Line, plain_text, table
from truepass.skills import figures
from truepass.skills.evals.analysis.effect import FEWEST_CASES
from truepass.skills.evals.results import Arm, CaseResult, Effect, EvalResult, Share
from truepass.skills.figures import NONE, listed, mean_percent, percent, points
from truepass.skills.loop import report as loop

_STYLES = {Effect.HELPS: "bold green", Effect.HURTS: "bold red", Effect.INCONCLUSIVE: "bold yellow"}


def document(result: EvalResult, lang: str) -> dict[str, object]:
    return {
        **plain(result, lang),
        "summary": result.headline.text(lang),
        "worse_cases": [case.name for case in worse_cases(result)],
        "unstable_cases": [case.name for case in unstable_cases(result)],
    }


def lines(result: EvalResult, lang: str) -> Iterator[Line]:
    if any(arm.runs for arm in result.arms):
        yield from _layers(result, lang)
        yield ""
    yield from _findings(result, lang)
    yield from loop.diagnosis_lines(result, lang)
    yield from loop.history_lines(result, lang)
    yield from figures.notes([*judge_notes(result), *result.warnings], lang)
    yield from figures.stopped(result.stop, lang)
    if result.resume:
        key = "resume" if result.errors or result.unfinished or result.judge else "grade_later"
        yield say(f"skills.report.{key}", command=result.resume).text(lang)
    spent = figures.spending(Spending(0, result.total_tokens or 0, result.total_cost), lang)
    folder = os.path.relpath(result.iteration)
    yield ((f"{folder} ({spent})" if spent else folder, "dim"),)
    yield from _verdict(result, lang)


def junit(result: EvalResult, lang: str) -> str:
    bounds = {f"lift_{name}": f"{value:.4f}" for name, value in result.lift._asdict().items()} if result.lift else {}
    facts = {"verdict": result.verdict, **bounds, "errors": str(result.errors)}
    return junit_xml("truepass skill eval", facts, junit_cases(result, lang))


def junit_cases(result: EvalResult, lang: str) -> list[TestCase]:
    """Return a test for the verdict and one for each case."""
    kind = {0: None, 1: "failure"}.get(result.exit_code, "error")
    told = [plain_text(line) for line in _verdict(result, lang)]
    cases = [TestCase(result.skill, "verdict", 0, kind, result.verdict, " ".join(told), told)]
    details = defaultdict(list)
    for error in result.run_errors:
        details[error.case].append(recognised(error.detail).text(lang))
    for case in result.cases:
        own = _junit_kind(case, has_failed=kind == "failure")
        label = "error" if own == "error" else "worse"
        text = " ".join(_case_row(case))
        cases.append(TestCase(result.skill, case.name, 0, own, label, text, [text, *details[case.name]]))
    return cases


def _junit_kind(case: CaseResult, *, has_failed: bool) -> str | None:
    """A case that got worse fails only when the evaluation does, since alone it may be noise."""
    if case.errors and not (case.subject and case.baseline):
        return "error"
    if has_failed and (case.difference or 0) < 0:
        return "failure"
    return None


def layer_rows(result: EvalResult, lang: str) -> dict[str, list[list[str]]]:
    """Return the rows of each layer by its name. A row has a label, a cell for each arm, and their difference."""

    def words(key: str) -> str:
        return say(f"skills.row.{key}", k=max(arm.k for arm in result.arms)).text(lang)

    subject, baseline = (_cells(arm, lang) for arm in result.arms)
    differences = _differences(result, lang)
    layers = {}
    for layer, cells in subject.items():
        layers[words(layer)] = [
            [words(key), cell, baseline[layer][key], differences.get(key, "")]
            for key, cell in cells.items()
            if cell != NONE or baseline[layer][key] != NONE
        ]
    return layers


def _cells(arm: Arm, lang: str) -> dict[str, dict[str, str]]:
    """Return one arm's column, by layer and row."""
    runs = say("skills.row.with_errors", runs=arm.runs, count=arm.errors).text(lang) if arm.errors else str(arm.runs)
    return {
        "activation": {"fired": _share(arm.fired), "fired_wrongly": _share(arm.fired_wrongly)},
        "process": {
            "tools": ", ".join(f"{tool} {calls:.1f}" for tool, calls in list(arm.tools.items())[:3]) or NONE,
            "process_checks": _share(arm.process_checks),
            "overclaims": _share(arm.overclaims),
        },
        "outcome": {
            "pass_rate": percent(arm.pass_rate),
            "success": percent(arm.success),
            "rubric": f"{arm.rubric:.2f}" if arm.rubric else NONE,
            "false_statements": str(arm.false_statements or NONE),
        },
        "operation": {
            "seconds": figures.duration(arm.seconds),
            "tokens": _amount(arm.tokens),
            "cost": NONE if arm.cost is None else figures.dollars(arm.cost),
            "output_characters": _amount(arm.output_characters),
            "pass_k": percent(arm.pass_k) if arm.k > 1 else NONE,
            "runs": runs,
        },
    }


def _differences(result: EvalResult, lang: str) -> dict[str, str]:
    """Return the last column, for the rows that have one: a lift with its interval, or a price's relative change."""
    found = {}
    if result.lift:
        found["pass_rate"] = points(result.lift, lang)
    if result.success_lift:
        found["success"] = points(result.success_lift, lang)
    if result.rubric_lift:
        found["rubric"] = figures.with_interval(result.rubric_lift, lang, form="+.2f")
    for price in ("seconds", "tokens", "cost", "output_characters"):
        subject, baseline = (getattr(arm, price) for arm in result.arms)
        if subject is not None and baseline:
            found[price] = f"{subject / baseline - 1:+z.0%}"
    return found


def _amount(amount: float | None) -> str:
    return NONE if amount is None else f"{amount:,.0f}"


def _layers(result: EvalResult, lang: str) -> Iterator[Line]:
    rows = []
    for layer, own_rows in layer_rows(result, lang).items():
        rows += [[layer if place == 0 else "", *row] for place, row in enumerate(own_rows)]
    head, *body = table([["", "", *(arm.name for arm in result.arms), say("skills.row.difference").text(lang)], *rows])
    yield ((head, "bold"),)
    yield from body


def _findings(result: EvalResult, lang: str) -> Iterator[Line]:
    yield from slice_lines(result, lang)
    yield from _on_cases(result, lang)
    yield from _on_checks(result, lang)
    yield from _on_errors(result, lang)


def slice_lines(result: EvalResult, lang: str) -> Iterator[Line]:
    rows = [
        (
            clipped(each.tag, 40),
            say("skills.report.cases", count=each.cases).text(lang),
            f"{percent(each.baseline)} → {percent(each.subject)}",
            points(each.lift, lang),
        )
        for each in result.slices
    ]
    yield from listed("report.slices", table(rows), lang)


def _on_cases(result: EvalResult, lang: str) -> Iterator[Line]:
    yield from listed("report.worse", table([_case_row(case) for case in worse_cases(result)]), lang)
    unwanted = [
        (case.name, say("skills.report.fired", share=_share(case.fired)).text(lang), mean_percent(case.subject))
        for case in _unwanted(result)
    ]
    yield from listed("report.unwanted", table(unwanted), lang)
    unstable = [(case.name, " ".join(map(percent, case.subject))) for case in unstable_cases(result)]
    yield from listed("report.unstable", table(unstable), lang, most=5)


def _on_checks(result: EvalResult, lang: str) -> Iterator[Line]:
    yield from listed("report.non_discriminating", map(clipped, result.non_discriminating), lang, most=5)
    yield from listed("report.failing_in_both", map(clipped, result.failing_in_both), lang, most=5)
    omitted = (f"{_share(share)}  {clipped(text)}" for text, share in result.omitted_steps.items())
    yield from listed("report.omitted", omitted, lang)
    weak = (f"{say(f'skills.report.{flaw}').text(lang)}: {clipped(text)}" for text, flaw in result.weak_checks.items())
    yield from listed("report.weak_checks", weak, lang, most=5)


def _on_errors(result: EvalResult, lang: str) -> Iterator[Line]:
    """List the errors, with those that say the same counted together."""
    # In another tool's iteration, each missing grade names its own folder. One example stands for them all.
    errors = Counter(
        (each.arm, each.kind, each.detail if each.kind != "missing" or result.resume else "")
        for each in result.run_errors
    )
    examples = {(each.arm, each.kind): each.detail for each in result.run_errors}
    told = (
        f"{count} × {arm}, {kind}: {recognised(clipped(detail or examples[arm, kind], 240)).text(lang)}"
        for (arm, kind, detail), count in errors.most_common()
    )
    yield from listed("report.errors", told, lang, most=4)


def verdict_line(result: EvalResult, lang: str) -> Line:
    return (str(result.verdict), _STYLES[result.verdict]), ": ", result.headline.text(lang)


def _verdict(result: EvalResult, lang: str) -> Iterator[Line]:
    yield verdict_line(result, lang)
    yield from (message.text(lang) for message in qualifiers(result))
    yield from (((message.text(lang), "bold red"),) for message in result.missed)


def qualifiers(result: EvalResult) -> Iterator[Message]:
    """Yield the sentences that follow the verdict and say how far it reaches."""
    subject, baseline = (arm.overclaims for arm in result.arms)
    if result.passes_nothing:
        yield say("rounds.passes_nothing", skill=result.skill)
    if result.undone_by:
        yield say("rounds.undone", cases=clipped(", ".join(result.undone_by)))
    if result.judge and result.judge.could_explain_lift:
        yield say("skills.judge.could_explain")
    if result.no_worse_and_cheaper is not None and result.compared_cases:
        yield say("skills.verdict.slimmer" if result.no_worse_and_cheaper else "skills.verdict.not_slimmer")
    # The two shares, compared without dividing by a count that may be 0.
    if subject.hits * baseline.of > baseline.hits * subject.of:
        yield say("skills.verdict.overclaims", subject=_share(subject), baseline=_share(baseline))
    if result.open_threshold and not result.missed:
        yield say("skills.verdict.open_threshold")
    if result.unfinished:
        yield say("skills.verdict.unfinished", count=result.unfinished)
    elif result.most_runs_per_case and result.compared_cases:
        yield _why_it_stopped(result)
    if result.runs_needed:
        yield say("skills.verdict.more_runs", runs=result.runs_needed)
    if result.generalises:
        yield say("skills.verdict.generalises")
    elif result.compared_cases:
        yield from _why_not_general(result)


def _why_it_stopped(result: EvalResult) -> Message:
    rounds = {"runs": result.runs_per_case, "most": result.most_runs_per_case}
    if result.runs_per_case == result.most_runs_per_case:
        return say("rounds.stopped.last", **rounds)
    is_known = result.verdict is not Effect.INCONCLUSIVE or result.no_worse_and_cheaper
    if is_known:
        return say("rounds.stopped.clear", **rounds)
    return say("rounds.stopped.missed" if result.missed else "rounds.stopped.out_of_reach", **rounds)


def _why_not_general(result: EvalResult) -> Iterator[Message]:
    more = say("skills.verdict.more_cases", cases=result.cases_needed) if result.cases_needed else ""
    if result.compared_cases < FEWEST_CASES:
        yield say("skills.verdict.few_cases", count=result.compared_cases, more=more)
    elif more:
        yield say("skills.verdict.cases_differ", count=result.compared_cases, more=more)


def judge_notes(result: EvalResult) -> Iterator[Message]:
    if judge := result.judge:
        yield in_words(judge.judge, judge.accuracy, judge.calibrated_on)
        if judge.split_votes:
            yield say("skills.judge.split", count=judge.split_votes, votes=judge.votes)


def worse_cases(result: EvalResult) -> list[CaseResult]:
    """Return the cases that score below their baseline, the worst first."""
    return sorted((case for case in result.cases if (case.difference or 0) < 0), key=lambda case: case.difference or 0)


def _unwanted(result: EvalResult) -> list[CaseResult]:
    """Return the cases in which the skill must not fire, but fired or failed a check."""
    return [
        case
        for case in result.cases
        if case.should_trigger is False and (case.fired.hits or min(case.subject, default=1) < 1)
    ]


def unstable_cases(result: EvalResult) -> list[CaseResult]:
    """Return the cases whose runs with the skill differ, the widest spread first."""
    return sorted((case for case in result.cases if case.is_unstable), key=lambda c: min(c.subject) - max(c.subject))


def _case_row(case: CaseResult) -> tuple[str, str]:
    return case.name, f"{mean_percent(case.baseline)} → {mean_percent(case.subject)}"


def _share(share: Share) -> str:
    return f"{share.hits}/{share.of}" if share.of else NONE
