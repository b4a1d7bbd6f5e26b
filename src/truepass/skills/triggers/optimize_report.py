"""The rounds of an optimisation, its confirmation and its diff."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills.figures import diff_lines, percent
from truepass.skills.triggers import report as triggers
from truepass.skills.triggers.optimizing import OptimizeResult, OptimizeVerdict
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
    def words(key: str, **values: object) -> str:
        return say(f"skills.optimize.{key}", **values).text(lang)

    if result.rounds:
        rows = [
            (
                words("round", number=each.round) if each.round else words("original"),
                percent(each.training_score),
                percent(each.test_score),
                *triggers.trade(each.test, lang),
                words("chosen") if each.round == result.winner else words("ruled_out") * bool(each.takes),
            )
            for each in result.rounds
        ]
        head, *body = table([("", words("training"), words("test"), "", "", ""), *rows])
        yield ((head, "bold"),)
        yield from body
    yield from (
        words("takes", number=each.round, query=clipped(each.takes[0], 80), count=len(each.takes))
        for each in result.rounds
        if each.takes
    )
    if result.ending:
        yield words(f"ending.{result.ending}")
    if confirmed := result.confirmation:
        yield ""
        yield (
            (
                words("drafted_queries" if confirmed.model_labelled else "fresh_queries", count=confirmed.queries),
                "bold",
            ),
        )
        sides = {"original": confirmed.original, "chosen": confirmed.winner}
        yield from table([(f"  {words(name)}", *triggers.trade(matrix, lang)) for name, matrix in sides.items()])
    if len(result.rounds) > 1:
        yield words("weigh")
    yield from triggers.closing(result.controls, result.measured, result.run_errors, result.warnings, result.stop, lang)
    yield from diff_lines(result.diff)
    yield triggers.folder_line(result.folder, result.spent, lang)
    yield ((_conclusion(result, lang), _STYLES.get(result.verdict, "bold yellow")),)
    if result.error:
        yield ((result.error, "bold red"),)
    elif result.description:
        yield words("applied") if result.applied else words("apply", command=result.resume)
    elif result.verdict is OptimizeVerdict.NO_ANSWER and not result.controls.cause:
        yield say("skills.report.resume", command=result.resume).text(lang)


def _conclusion(result: OptimizeResult, lang: str) -> str:
    if (confirmed := result.confirmation) and result.verdict is not OptimizeVerdict.NO_ANSWER:
        key = "improved" if result.verdict is OptimizeVerdict.IMPROVED else "not_confirmed"
        return say(f"skills.optimize.{key}", gained=confirmed.gained, lost=confirmed.lost, p=f"{confirmed.p:.2g}").text(
            lang
        )
    return say(f"skills.optimize.{result.verdict}").text(lang)


def _scores(matrix: Confusion) -> dict[str, float | None]:
    return {name: each.estimate if (each := getattr(matrix, name)) else None for name in ("precision", "recall", "f1")}
