"""The changed lines that the checks executed, and those that they missed."""

from collections.abc import Iterator

from truepass.render.terminal import Line
from truepass.verify.reach.records import Reach


def lines(reach: Reach | None, lang: str) -> Iterator[Line]:
    yield from ()
