"""A blind comparison, as JSON and for the terminal."""

import os
from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.core.messages.recorded import recognised
from truepass.judge.pairs import ASPECTS
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills import figures
from truepass.skills.comparison.pairs import ComparisonResult
from truepass.skills.figures import listed, with_interval


def comparison_document(result: ComparisonResult, lang: str) -> dict[str, object]:
    """Return the JSON form, with skill-creator's `winner` and `reasoning`, and what A and B stand for."""
    return {
        **plain(result, lang),
        "winner": _winning_letter(result),
        "reasoning": _conclusion(result, lang),
        "A": result.first,
        "B": result.second,
        **plain(result.overall, lang),
    }


def comparison_lines(result: ComparisonResult, lang: str, saved: os.PathLike[str] | None) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.comparison.{key}", **values).text(lang)

    tallies = {aspect: getattr(result, aspect) for aspect in ASPECTS}
    rows = [(words(name), *map(str, tally[:3]), with_interval(tally.win_rate, lang)) for name, tally in tallies.items()]
    head, *body = table([("", result.first, result.second, words("ties"), words("win_rate")), *rows])
    yield ((head, "bold"),)
    yield from (*body, "")
    lost = (
        f"{pair.case}: {clipped(pair.reasons[0], 140)}" for pair in result.pairs if pair.winners["overall"] == "second"
    )
    yield from listed("comparison.lost", lost, lang, most=5)
    reason = next((clipped(pair.reasons[0], 200) for pair in result.pairs if pair.orders_agree is None), "")
    counts = {"disagreements": result.disagreements, "split_votes": result.split_votes}
    told = [say(f"skills.comparison.{name}", count=count) for name, count in counts.items() if count]
    if result.unscored:
        told.append(say("skills.comparison.unscored", count=result.unscored, reason=recognised(reason)))
    yield from figures.notes([*told, *result.warnings], lang)
    yield from figures.stopped(result.stop, lang)
    if saved:
        yield ((os.path.relpath(saved), "dim"),)
    yield ((_conclusion(result, lang), "bold"),)


def _conclusion(result: ComparisonResult, lang: str) -> str:
    if result.overall.win_rate is None:
        return say("skills.comparison.nothing").text(lang)
    rate = say("skills.comparison.rate", first=result.first, rate=with_interval(result.overall.win_rate, lang))
    if result.winner:
        return say("skills.comparison.wins", winner=result.winner, rate=rate).text(lang)
    return say("skills.comparison.even", rate=rate).text(lang)


def _winning_letter(result: ComparisonResult) -> str | None:
    if not result.overall.win_rate:
        return None
    if result.winner is None:
        return "TIE"
    return "A" if result.winner == result.first else "B"
