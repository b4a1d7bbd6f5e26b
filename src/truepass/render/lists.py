"""Long lists in a report."""

from collections.abc import Iterator

from truepass.core.messages import say
from truepass.render.terminal import Line


def more(count: int, lang: str) -> Iterator[Line]:
    """Yield the line that stands for the items that a list left out, if it left any out."""
    if count > 0:
        yield "  " + say("verify.label.more", count=count).text(lang)
