"""`skill conflicts`: the pairs of skills that compete, for the terminal and as JSON."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.render.documents import plain
from truepass.render.terminal import Line
from truepass.skills import figures
from truepass.skills.triggers import report as triggers
from truepass.skills.triggers.conflicts import ConflictResult, Contest, Taking

_SHOWN_AT_RISK = 3
_SHOWN_TAKEN = 5


def document(result: ConflictResult, lang: str) -> dict[str, object]:
    return {**plain(result, lang), "errors": len(result.contest.run_errors) if result.contest else 0}


def lines(result: ConflictResult, lang: str) -> Iterator[Line]:
    for pair in result.pairs:
        names = pair.paths if pair.first == pair.second else (pair.first, pair.second)
        yield (f"{pair.similarity:.2f}  {names[0]} ↔ {names[1]}", "bold"), ""
        yield f"      {_words('shared', lang, words=', '.join(pair.shared[:10]))}"
        for each in pair.at_risk[:_SHOWN_AT_RISK]:
            yield f"      {_words('at_risk', lang, owner=each.owner, query=clipped(each.query, 80))}"
        if len(pair.at_risk) > _SHOWN_AT_RISK:
            yield f"      {say('skills.figure.more', count=len(pair.at_risk) - _SHOWN_AT_RISK).text(lang)}"
    if result.more_pairs:
        yield _words("more", lang, count=result.more_pairs)
    if result.contest:
        yield from _contest(result.contest, result, lang)
        return
    yield from figures.notes(result.warnings, lang)
    summary = _words(
        "summary" if result.pairs else "none", lang, skills=result.skills, count=len(result.pairs) + result.more_pairs
    )
    yield ((summary, "bold"),)


def _contest(contest: Contest, result: ConflictResult, lang: str) -> Iterator[Line]:
    if result.pairs:
        yield ""
    for each in contest.takings:
        yield from _taking(each, lang)
    for name, kept in contest.kept.items():
        yield _words("kept", lang, skill=name, kept=kept, unanswered=contest.unanswered[name])
    notes = list(result.warnings)
    if contest.undecided:
        notes.append(say("skills.trigger.undecided", count=contest.undecided))
    yield from triggers.closing(contest.controls, contest.measured, contest.run_errors, notes, contest.stop, lang)
    if contest.stop:
        yield say("skills.stop.interrupted").text(lang)
    yield triggers.folder_line(contest.folder, contest.spent, lang)
    taken = sum(len(each.queries) for each in contest.takings)
    summary = _words("taken", lang, count=taken) if contest.has_answer else say("skills.trigger.no_scores").text(lang)
    yield ((summary, "bold"),)


def _taking(taking: Taking, lang: str) -> Iterator[Line]:
    heading = _words("took", lang, taker=taking.taker, owner=taking.owner, taken=len(taking.queries), count=taking.of)
    yield ((heading, "bold" if taking.queries else ""),)
    for query, trace in zip(taking.queries[:_SHOWN_TAKEN], taking.traces, strict=False):
        yield f"  {clipped(query, 80)}  {trace}"
    if taking.boundary:
        yield f"  {_words('state', lang, taker=taking.taker, boundary=taking.boundary)}"


def _words(key: str, lang: str, /, **values: object) -> str:
    return say(f"skills.conflicts.{key}", **values).text(lang)
