"""The places in a change that may have made a check pass without a fix."""

from collections.abc import Iterator, Sequence

from truepass.render.terminal import Line
from truepass.verify.suspects.records import Suspect


def lines(suspects: Sequence[Suspect], lang: str) -> Iterator[Line]:
    yield from ()
