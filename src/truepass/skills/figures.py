"""How the skill reports write numbers, notes and a stop."""

from collections.abc import Iterable, Iterator

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.judge.budget import Halt, Spending
from truepass.render.terminal import Line
from truepass.skills.evals.records import Stop

NONE = "–"


def percent(share: float | None) -> str:
    return NONE if share is None else f"{share:.0%}"


def with_interval(interval: Interval | None, lang: str, *, form: str = ".0%", scale: int = 1) -> str:
    """Write an estimate with its interval, each multiplied by `scale`. A zero gets no sign."""
    if interval is None:
        return NONE
    figures = {
        name: format(value * scale, form if value else form.lstrip("+")) for name, value in interval._asdict().items()
    }
    return say("skills.figure.interval", **figures).text(lang)


def points(interval: Interval | None, lang: str) -> str:
    """Write a difference between two shares in percentage points."""
    return with_interval(interval, lang, form="+.0f", scale=100)


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 else f"${cost:.4f}"


def spending(spent: Spending, lang: str) -> str:
    parts = [say("skills.figure.tokens", tokens=f"{spent.tokens:,}").text(lang)] if spent.tokens else []
    if spent.cost:
        parts.append(dollars(spent.cost))
    return ", ".join(parts)


def heading(key: str, lang: str, **values: object) -> Line:
    return ((say(f"skills.{key}", **values).text(lang), "bold"),)


def listed(key: str, items: Iterable[str], lang: str, *, most: int = 8) -> Iterator[Line]:
    """Yield a heading and its first items, or nothing if there are none."""
    if rows := list(items):
        yield heading(key, lang)
        yield from (f"  {row}" for row in rows[:most])
        if len(rows) > most:
            yield f"  {say('skills.figure.more', count=len(rows) - most).text(lang)}"


def diff_lines(diff: str) -> Iterator[Line]:
    return (((line, {"+": "green", "-": "red"}.get(line[:1], "")),) for line in diff.splitlines())


def notes(messages: Iterable[Message], lang: str) -> Iterator[Line]:
    label = say("skills.figure.note").text(lang)
    return (((f"{label}: ", "yellow"), message.text(lang)) for message in messages)


def stopped(stop: Halt | Stop | None, lang: str) -> Iterator[Line]:
    """Yield the lines that say why the work stopped early, if it did."""
    if stop:
        label = say("skills.stop.label").text(lang)
        yield (f"{label}: ", "bold yellow"), say(f"skills.stop.{stop.cause}", detail=stop.detail).text(lang)
        if stop.resets:
            yield say("skills.stop.resets", time=stop.resets).text(lang)
