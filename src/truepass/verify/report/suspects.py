"""The places in a change that may have made a check pass without a fix."""

from collections.abc import Iterator, Sequence

from truepass.core.messages import say
from truepass.render.lists import more
from truepass.render.terminal import Line
from truepass.verify.suspects.records import Suspect

_MOST_SUSPECTS = 8


def lines(suspects: Sequence[Suspect], lang: str) -> Iterator[Line]:
    """Yield a heading for each kind, and under it each place with its line of code."""
    kind = None
    for suspect in suspects[:_MOST_SUSPECTS]:
        if suspect.kind is not kind:
            kind = suspect.kind
            yield ""
            yield ((say(f"suspects.heading.{kind}").text(lang), "bold yellow"),)
        yield (f"  {suspect.file}:{suspect.line}", "bold"), f"  {suspect.code}"
        if suspect.test:
            yield ((f"      {suspect.test}", "dim"),)
    yield from more(len(suspects) - _MOST_SUSPECTS, lang)
