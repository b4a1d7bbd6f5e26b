"""What a sabotage found."""

from collections import Counter
from collections.abc import Iterator

from truepass.core.messages import say
from truepass.render.lists import more
from truepass.render.terminal import Line
from truepass.verify.records import Sabotage

_MOST_SURVIVORS = 15
_MOST_FILES = 5


def lines(result: Sabotage | None, lang: str) -> Iterator[Line]:
    if result is None:
        return
    counts = {
        "noticed": result.noticed,
        "survived": len(result.survivors),
        "not_built": result.not_built,
        "timed_out": result.timed_out,
        "refused": result.refused,
    }
    parts = [say(f"sabotage.count.{key}", count=count).text(lang) for key, count in counts.items() if count]
    if result.untried and not parts:
        parts = [say("sabotage.count.noticed", count=0).text(lang)]
    yield ""
    yield ((say("sabotage.title").text(lang), "bold"), " ", ", ".join(parts) or say("sabotage.no_mutants").text(lang))
    # A short sabotage stops at the first mutant that is noticed, so it has no list of gaps to give.
    if not result.complete and result.noticed:
        return
    if result.survivors:
        yield ((say("sabotage.survivors").text(lang), "bold yellow"),)
    for survivor in result.survivors[:_MOST_SURVIVORS]:
        yield f"  {survivor.file}:{survivor.line}  {survivor.change.text(lang)}"
    yield from more(len(result.survivors) - _MOST_SURVIVORS, lang)
    if result.untried:
        files = Counter(mutant.file for mutant in result.untried).most_common(_MOST_FILES)
        key = "sabotage.stopped" if result.stopped else "sabotage.untried"
        where = ", ".join(f"{file} ({count})" for file, count in files)
        yield say(key, count=len(result.untried), where=where, why=result.stopped).text(lang)
