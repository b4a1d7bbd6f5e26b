"""Why runs failed, what changed since the last iteration, and a proposed edit."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from truepass.core.messages import Message, clipped, say
from truepass.core.messages.recorded import recognised
from truepass.render.terminal import Line
from truepass.skills import figures
from truepass.skills.evals.analysis.diagnosis import Pattern
from truepass.skills.evals.analysis.history import CaseTrend, Since
from truepass.skills.evals.results import EvalResult
from truepass.skills.figures import listed, percent
from truepass.skills.loop.improving import Advice, Improvement


class PatternSummary(NamedTuple):
    pattern: Pattern
    sentence: Message
    cases: list[str]


def patterns(result: EvalResult, lang: str) -> Iterator[PatternSummary]:
    """Yield each pattern of failure that the runs show, the commonest first."""
    for pattern, count in Counter(each.pattern for each in result.diagnoses).most_common():
        own = [each for each in result.diagnoses if each.pattern is pattern]
        by = ", ".join(say(f"loop.by.{source}").text(lang) for source in dict.fromkeys(each.by for each in own))
        name, cause = say(f"loop.pattern.{pattern}"), say(f"loop.cause.{pattern}")
        sentence = say("loop.report.pattern", count=count, by=by, pattern=name, cause=cause)
        yield PatternSummary(pattern, sentence, list(dict.fromkeys(each.case for each in own)))


def habit_notes(result: EvalResult) -> list[Message]:
    return [say(f"loop.habit.{each.kind}", **each._asdict()) for each in result.habits]


def diagnosis_lines(result: EvalResult, lang: str) -> Iterator[Line]:
    if result.diagnoses:
        yield ((say("loop.report.diagnosis").text(lang), "bold"),)
    for _pattern, told, cases in patterns(result, lang):
        yield from (f"  {told.text(lang)}", ((f"    {clipped(', '.join(cases))}", "dim"),))
    yield from figures.notes(habit_notes(result), lang)


def history_notes(result: EvalResult, lang: str) -> Iterator[Message]:
    if result.hypothesis:
        yield say("loop.report.hypothesis", text=result.hypothesis)
    if version := result.against_version:
        yield _in_counts("loop.report.against", version, lang)
        if version.in_doubt:
            yield say("loop.report.version_in_doubt", cases=clipped(", ".join(version.in_doubt)))
    if not (since := result.since):
        return
    yield _in_counts("loop.report.since", since, lang)
    if since.in_doubt:
        yield say("loop.report.in_doubt", cases=clipped(", ".join(since.in_doubt)), iteration=since.iteration)
    others = [say(f"loop.differs.{name}").text(lang) for name in since.differs_in]
    if others:
        yield say("loop.report.differs", what=", ".join(others))
    if len(parts := [*result.changed, *others]) > 1:
        yield say("loop.report.several", count=len(parts), parts=", ".join(parts[:6]))


def _in_counts(key: str, since: Since, lang: str) -> Message:
    counts = Counter(each.change for each in since.cases)
    told = ", ".join(
        f"{say(f'loop.change.{change}').text(lang)} {counts[change]}" for change in CaseTrend if counts[change]
    )
    return say(key, iteration=since.iteration, points=figures.points(since.difference, lang), counts=told)


def history_lines(result: EvalResult, lang: str) -> Iterator[Line]:
    yield from (note.text(lang) for note in history_notes(result, lang))
    comparison = result.against_version or result.since
    cases = comparison.cases if comparison else ()
    rows = (
        f"{each.case}  {percent(each.before)} → {percent(each.now)}"
        for each in cases
        if each.change is CaseTrend.REGRESSED
    )
    yield from listed("report.regressed", rows, lang)


def improvement_lines(found: Improvement, skill: str, lang: str) -> Iterator[Line]:
    if found.advice is not Advice.PROPOSED:
        yield ((say(f"loop.advice.{found.advice}", reason=recognised(found.reason)).text(lang), "bold"),)
        return
    yield from (*figures.diff_lines(found.diff), "", found.reason)
    evaluate = shlex.join(
        ["truepass", "skill", "eval", os.path.relpath(skill), "--hypothesis", clipped(found.hypothesis, 300)]
    )
    yield say("loop.advice.applied" if found.applied else "loop.advice.proposed", command=evaluate).text(lang)
