"""How the skill reports write numbers, notes and a stop."""

from collections.abc import Iterable, Iterator, Sequence

from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import mean
from truepass.judge.budget import Halt, Spending
from truepass.render.terminal import Line
from truepass.skills.evals.records import Stop

NONE = "–"


def percent(share: float | None) -> str:
    return NONE if share is None else f"{rounded(share * 100, '.0f')}%"


def rounded(value: float, form: str) -> str:
    """Write a figure. A zero gets no sign.

    The noise of floating point is taken off first, or 12.5 would be 12 by one sum and 13 by another.
    """
    return format(round(value, 4), form if value else form.lstrip("+"))


def bounds(interval: Interval, *, form: str, scale: int = 1) -> dict[str, str]:
    """Write the estimate and both ends of an interval, by their names."""
    return {name: rounded(value * scale, form) for name, value in interval._asdict().items()}


def with_interval(interval: Interval | None, lang: str, *, form: str = "", scale: int = 1) -> str:
    """Write an estimate with its interval, each multiplied by `scale`. Without a `form` they are shares."""
    if interval is None:
        return NONE
    if form:
        return say("skills.figure.interval", **bounds(interval, form=form, scale=scale)).text(lang)
    shares = {name: percent(value) for name, value in interval._asdict().items()}
    return say("skills.figure.interval", **shares).text(lang)


def points(interval: Interval | None, lang: str) -> str:
    """Write a difference between two shares in percentage points."""
    return with_interval(interval, lang, form="+.0f", scale=100)


def mean_percent(shares: Sequence[float]) -> str:
    return percent(mean(shares)) if shares else NONE


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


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
        yield (f"{label}: ", "bold yellow"), say(f"skills.stop.{stop.cause}", detail=recognised(stop.detail)).text(lang)
        if stop.resets:
            yield say("skills.stop.resets", time=recognised(stop.resets)).text(lang)
