"""An evaluation, for the terminal, as JSON and as JUnit XML. The verdict comes last, where `tail` keeps it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from truepass.core.messages import Message, clipped, say
from truepass.core.stats.lift import mean
from truepass.judge.accuracy import in_words
from truepass.judge.budget import Spending
from truepass.render.documents import plain
from truepass.render.junit import TestCase, junit_xml
from truepass.render.terminal import Line, plain_text, table
from truepass.skills import figures
from truepass.skills.evals.analysis.verdict import FEWEST_CASES
from truepass.skills.evals.results import Arm, CaseResult, Effect, EvalResult, Share
from truepass.skills.figures import NONE, listed, percent, points
from truepass.skills.loop import report as loop

_STYLES = {Effect.HELPS: "bold green", Effect.HURTS: "bold red", Effect.INCONCLUSIVE: "bold yellow"}


def document(result: EvalResult, lang: str) -> dict[str, object]:
    worse, unstable = ([case.name for case in cases] for cases in (worse_cases(result), unstable_cases(result)))
    found: dict[str, object] = plain(result, lang)
    return found | {"summary": result.headline.text(lang), "worse_cases": worse, "unstable_cases": unstable}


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
    yield ((f"{os.path.relpath(result.iteration)}{f' ({spent})' * bool(spent)}", "dim"),)
    yield from _verdict(result, lang)


def junit(result: EvalResult, lang: str) -> str:
    """A case that got worse fails only when the evaluation does, since alone it may be noise."""
    kind = {0: None, 1: "failure"}.get(result.exit_code, "error")
    told = [plain_text(line) for line in _verdict(result, lang)]
    cases = [TestCase(result.skill, "verdict", 0, kind, result.verdict, " ".join(told), told)]
    details = defaultdict(list)
    for error in result.run_errors:
        details[error.case].append(error.detail)
    for case in result.cases:
        lacks_an_arm = case.errors and not (case.subject and case.baseline)
        is_worse = kind == "failure" and (case.difference or 0) < 0
        own = "error" if lacks_an_arm else "failure" if is_worse else None
        text = " ".join(_case_row(case))
        label = "error" if lacks_an_arm else "worse"
        cases.append(TestCase(result.skill, case.name, 0, own, label, text, [text, *details[case.name]]))
    bounds = {f"lift_{name}": f"{value:.4f}" for name, value in result.lift._asdict().items()} if result.lift else {}
    return junit_xml("truepass skill eval", {"verdict": result.verdict, **bounds, "errors": str(result.errors)}, cases)


def layer_rows(result: EvalResult, lang: str) -> dict[str, list[list[str]]]:
    """For each layer, by its name: a label, a cell for each arm, and the difference."""

    def words(key: str, **values: object) -> str:
        return say(f"skills.row.{key}", **values).text(lang)

    def row(key: str, cell: Callable[[Arm], str], difference: str = "") -> list[list[str]]:
        cells = list(map(cell, result.arms))
        label = words(key, k=max(arm.k for arm in result.arms)) if key == "pass_k" else words(key)
        return [] if set(cells) == {NONE} else [[label, *cells, difference.strip(NONE)]]

    def price(key: str, form: Callable[[float], str]) -> list[list[str]]:
        ours, theirs = (getattr(arm, key) for arm in result.arms)
        change = f"{ours / theirs - 1:+z.0%}" if ours is not None and theirs else ""
        return row(key, lambda arm: NONE if (value := getattr(arm, key)) is None else form(value), change)

    layers = {
        "activation": row("fired", lambda arm: _share(arm.fired))
        + row("fired_wrongly", lambda arm: _share(arm.fired_wrongly)),
        "process": row(
            "tools", lambda arm: ", ".join(f"{tool} {n:.1f}" for tool, n in list(arm.tools.items())[:3]) or NONE
        )
        + row("process_checks", lambda arm: _share(arm.process_checks))
        + row("overclaims", lambda arm: _share(arm.overclaims)),
        "outcome": row("pass_rate", lambda arm: percent(arm.pass_rate), points(result.lift, lang))
        + row("success", lambda arm: percent(arm.success), points(result.success_lift, lang))
        + row(
            "rubric",
            lambda arm: f"{arm.rubric:.2f}" if arm.rubric else NONE,
            figures.with_interval(result.rubric_lift, lang, form="+.2f"),
        )
        + row("false_statements", lambda arm: str(arm.false_statements or NONE)),
        "operation": price(
            "seconds", lambda seconds: f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
        )
        + price("tokens", lambda tokens: f"{tokens:,.0f}")
        + price("cost", figures.dollars)
        + price("output_characters", lambda size: f"{size:,.0f}")
        + row("pass_k", lambda arm: percent(arm.pass_k) if arm.k > 1 else NONE)
        + row(
            "runs", lambda arm: words("with_errors", runs=arm.runs, count=arm.errors) if arm.errors else str(arm.runs)
        ),
    }
    return {words(layer): rows for layer, rows in layers.items()}


def _layers(result: EvalResult, lang: str) -> Iterator[Line]:
    rows = [
        [layer * (not at), *each] for layer, found in layer_rows(result, lang).items() for at, each in enumerate(found)
    ]
    head, *body = table([["", "", *(arm.name for arm in result.arms), say("skills.row.difference").text(lang)], *rows])
    yield ((head, "bold"),)
    yield from body


def slice_lines(result: EvalResult, lang: str) -> Iterator[Line]:
    slices = [
        (
            clipped(s.tag, 40),
            say("skills.report.cases", count=s.cases).text(lang),
            f"{s.baseline:.0%} → {s.subject:.0%}",
            points(s.lift, lang),
        )
        for s in result.slices
    ]
    yield from listed("report.slices", table(slices), lang)


def _findings(result: EvalResult, lang: str) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.report.{key}", **values).text(lang)

    yield from slice_lines(result, lang)
    yield from listed("report.worse", table([_case_row(case) for case in worse_cases(result)]), lang)
    unwanted = [
        (case.name, words("fired", share=_share(case.fired)), percent(mean(case.subject) if case.subject else None))
        for case in _unwanted(result)
    ]
    yield from listed("report.unwanted", table(unwanted), lang)
    unstable = [(case.name, " ".join(map(percent, case.subject))) for case in unstable_cases(result)]
    yield from listed("report.unstable", table(unstable), lang, most=5)
    yield from listed("report.non_discriminating", map(clipped, result.non_discriminating), lang, most=5)
    yield from listed("report.failing_in_both", map(clipped, result.failing_in_both), lang, most=5)
    yield from listed(
        "report.omitted", (f"{_share(share)}  {clipped(text)}" for text, share in result.omitted_steps.items()), lang
    )
    yield from listed(
        "report.weak_checks",
        (f"{words(flaw)}: {clipped(text)}" for text, flaw in result.weak_checks.items()),
        lang,
        most=5,
    )
    errors = Counter(
        (each.arm, each.kind, each.detail if each.kind != "missing" or result.resume else "")
        for each in result.run_errors
    )
    examples = {(each.arm, each.kind): each.detail for each in result.run_errors}
    told = (
        f"{count} × {arm}, {kind}: {clipped(detail or examples[arm, kind], 240)}"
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
    subject, baseline = (arm.overclaims for arm in result.arms)
    if result.judge and result.judge.could_explain_lift:
        yield say("skills.judge.could_explain")
    if result.no_worse_and_cheaper is not None and result.compared_cases:
        yield say("skills.verdict.slimmer" if result.no_worse_and_cheaper else "skills.verdict.not_slimmer")
    if subject.hits * baseline.of > baseline.hits * subject.of:
        yield say("skills.verdict.overclaims", subject=_share(subject), baseline=_share(baseline))
    if result.open_threshold and not result.missed:
        yield say("skills.verdict.open_threshold")
    if result.unfinished:
        yield say("skills.verdict.unfinished", count=result.unfinished)
    if result.runs_needed:
        yield say("skills.verdict.more_runs", runs=result.runs_needed)
    if result.generalises:
        yield say("skills.verdict.generalises")
    elif result.compared_cases:
        key = "few_cases" if result.compared_cases < FEWEST_CASES else "cases_differ"
        more = say("skills.verdict.more_cases", cases=result.cases_needed) if result.cases_needed else ""
        if more or key == "few_cases":
            yield say(f"skills.verdict.{key}", count=result.compared_cases, more=more)


def judge_notes(result: EvalResult) -> Iterator[Message]:
    if judge := result.judge:
        yield in_words(judge.judge, judge.accuracy, judge.calibrated_on)
        if judge.split_votes:
            yield say("skills.judge.split", count=judge.split_votes, votes=judge.votes)


def worse_cases(result: EvalResult) -> list[CaseResult]:
    return sorted((case for case in result.cases if (case.difference or 0) < 0), key=lambda case: case.difference or 0)


def _unwanted(result: EvalResult) -> list[CaseResult]:
    return [
        case
        for case in result.cases
        if case.should_trigger is False and (case.fired.hits or min(case.subject, default=1) < 1)
    ]


def unstable_cases(result: EvalResult) -> list[CaseResult]:
    return sorted((case for case in result.cases if case.is_unstable), key=lambda c: min(c.subject) - max(c.subject))


def _case_row(case: CaseResult) -> tuple[str, str]:
    before, after = (percent(mean(rates) if rates else None) for rates in (case.baseline, case.subject))
    return case.name, f"{before} → {after}"


def _share(share: Share) -> str:
    return f"{share.hits}/{share.of}" if share.of else NONE
