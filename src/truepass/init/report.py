"""What `truepass init` prints."""

import os
from collections.abc import Iterator

from truepass.core.messages import say
from truepass.init.records import InitResult, InitState
from truepass.render.documents import plain
from truepass.render.terminal import Line

_STYLES = {InitState.WORKS: "green", InitState.FAILED: "red", InitState.NOT_FOUND: "yellow"}


def document(result: InitResult, lang: str) -> dict[str, object]:
    return dict(plain(result, lang))


def lines(result: InitResult, lang: str) -> Iterator[Line]:
    """Yield each step, and then the lines for the file."""
    for step in result.steps:
        subject = say(f"init.subject.{step.subject}").text(lang)
        yield ((f"{subject}: ", "bold"), (step.detail.text(lang), _STYLES.get(step.state, "")))
        # What worked is in the file's lines below.
        yield from (f"  $ {command}" for command in step.commands if step.state is InitState.FAILED or step.output)
        yield from (((f"    {line}", "dim"),) for line in step.output.splitlines())
        for advice in step.advice:
            yield ("  ", (say("verify.label.next").text(lang), "bold"), " ", advice.text(lang))
    if result.added:
        yield ""
        yield from (f"  {line}".rstrip() for line in result.added.splitlines())
    yield ""


def last_line(result: InitResult, lang: str, *, was_asked: bool) -> str:
    if result.written:
        name = "written" if result.has_settings else "only_lang"
    elif result.added:
        name = "declined" if was_asked else "needs_yes"
    else:
        name = "nothing_new" if result.has_settings else "nothing_works"
    return say(f"init.end.{name}", path=os.path.relpath(result.path)).text(lang)
