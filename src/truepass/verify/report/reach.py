"""The changed lines that the checks executed, and those that they missed."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.lists import more
from truepass.render.terminal import Line
from truepass.verify.records import Cause, VerifyResult

_MOST_FILES = 5
_MOST_RANGES = 8


def lines(result: VerifyResult, lang: str) -> Iterator[Line]:
    """Yield nothing for a check that failed, since that may have stopped before most of the change."""
    reach = result.reach
    causes = (Cause.CHANGE_NOT_RUN, Cause.PASSES_ON_BASE)
    missed_it_all = any(scene.misses_change and scene.cause in causes for scene in result.scenes)
    if reach is None or not (result.verdict is Verdict.PASS or missed_it_all):
        return
    yield ""
    count = say("reach.ran", ran=reach.ran, count=reach.changed).text(lang)
    if not reach.missed:
        yield ((count, "bold"),)
        return
    yield ((count, "bold"), " ", (say("reach.missed").text(lang), "yellow"))
    files = [(file, [each.line for each in group]) for file, group in groupby(reach.missed, lambda each: each.file)]
    for file, numbers in files[:_MOST_FILES]:
        yield f"  {file}:{_ranges(numbers)}"
    yield from more(len(files) - _MOST_FILES, lang)


def _ranges(numbers: Sequence[int]) -> str:
    """Return rising numbers as in `12-14, 20`."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join([*texts, "…"] if len(runs) > _MOST_RANGES else texts)
