"""`skill optimize`: the rounds, the confirmation and the diff, for the terminal and as JSON."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills.figures import diff_lines, percent
from truepass.skills.triggers import report as triggers
from truepass.skills.triggers.optimizing import Confirmed, OptimizeResult, OptimizeVerdict, Round
from truepass.skills.triggers.scores import Confusion

_STYLES = {OptimizeVerdict.IMPROVED: "bold green"}


def document(result: OptimizeResult, lang: str) -> dict[str, object]:
    found = plain(result, lang)
    for row, each in zip(found["rounds"], result.rounds, strict=True):
        row.update(_scores(each.test))
    if confirmed := result.confirmation:
        found["confirmation"]["original"] |= _scores(confirmed.original)
        found["confirmation"]["winner"] |= _scores(confirmed.winner)
    if not result.error:
        del found["error"]
    return {**found, "summary": _conclusion(result, lang)}


def lines(result: OptimizeResult, lang: str) -> Iterator[Line]:
    if result.rounds:
        yield from _rounds(result, lang)
    if result.ending:
        yield _words(f"ending.{result.ending}", lang)
    if result.confirmation:
        yield from _confirmation(result.confirmation, lang)
    if len(result.rounds) > 1:
        yield _words("weigh", lang)
    yield from triggers.closing(result.controls, result.measured, result.run_errors, result.warnings, result.stop, lang)
    yield from diff_lines(result.diff)
    yield triggers.folder_line(result.folder, result.spent, lang)
    yield ((_conclusion(result, lang), _STYLES.get(result.verdict, "bold yellow")),)
    if result.error:
        yield ((result.error.text(lang), "bold red"),)
    elif result.description:
        yield _words("applied", lang) if result.applied else _words("apply", lang, command=result.resume)
    elif result.verdict is OptimizeVerdict.NO_ANSWER and not result.controls.cause:
        yield say("skills.report.resume", command=result.resume).text(lang)


def _rounds(result: OptimizeResult, lang: str) -> Iterator[Line]:
    heading = ("", _words("training", lang), _words("test", lang), "", "", "")
    head, *body = table([heading, *(_round_cells(each, result.winner, lang) for each in result.rounds)])
    yield ((head, "bold"),)
    yield from body
    for each in result.rounds:
        if each.takes:
            yield _words("takes", lang, number=each.round, query=clipped(each.takes[0], 80), count=len(each.takes))


def _round_cells(row: Round, winner: int | None, lang: str) -> tuple[str, ...]:
    name = _words("round", lang, number=row.round) if row.round else _words("original", lang)
    remark = ""
    if row.round == winner:
        remark = _words("chosen", lang)
    elif row.takes:
        remark = _words("ruled_out", lang)
    return (name, percent(row.training_score), percent(row.test_score), *triggers.score_cells(row.test, lang), remark)


def _confirmation(confirmed: Confirmed, lang: str) -> Iterator[Line]:
    heading = _words("drafted_queries" if confirmed.model_labelled else "fresh_queries", lang, count=confirmed.queries)
    yield ""
    yield ((heading, "bold"),)
    sides = {"original": confirmed.original, "chosen": confirmed.winner}
    yield from table([(f"  {_words(name, lang)}", *triggers.score_cells(each, lang)) for name, each in sides.items()])


def _conclusion(result: OptimizeResult, lang: str) -> str:
    confirmed = result.confirmation
    if not confirmed or result.verdict is OptimizeVerdict.NO_ANSWER:
        return _words(result.verdict, lang)
    key = "improved" if result.verdict is OptimizeVerdict.IMPROVED else "not_confirmed"
    return _words(key, lang, gained=confirmed.gained, lost=confirmed.lost, p=f"{confirmed.p:.2g}")


def _words(key: str, lang: str, /, **values: object) -> str:
    return say(f"skills.optimize.{key}", **values).text(lang)


def _scores(matrix: Confusion) -> dict[str, float | None]:
    intervals = {"precision": matrix.precision, "recall": matrix.recall, "f1": matrix.f1}
    return {name: interval.estimate if interval else None for name, interval in intervals.items()}
