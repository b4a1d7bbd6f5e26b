"""What `truepass approve` did, and the changes that a person is asked to approve, which `verify` shows too."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from truepass.core.masking import masked_start
from truepass.core.messages import say
from truepass.render.lists import more
from truepass.render.terminal import VERDICT_STYLES, Line, width
from truepass.specs.approvals import FOLDER, SUSPECT, AcceptedTest
from truepass.specs.problems import errors_in
from truepass.specs.report import problem_lines

if TYPE_CHECKING:
    from truepass.specs.approving import ApprovalResult

_MOST_DIFFERING = 30
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def spec_lines(result: "ApprovalResult", lang: str) -> Iterator[Line]:
    def text(key: str, **values: object) -> str:
        return say(f"scenes.approve.{key}", **values).text(lang)

    yield from problem_lines(result.problems, lang)
    if errors := errors_in(result.problems):
        yield (str(result.verdict), VERDICT_STYLES[result.verdict]), ": ", text("refused", count=len(errors))
        return
    yield from difference_lines(result.difference, lang, most=None)
    yield ((text("done", spec=result.spec), "bold green"),)
    yield text("base", commit=result.base[:10]) if result.base else text("no_base")
    if result.mockups:
        yield text("mockups", files=", ".join(result.mockups))
    for name, accepted in result.answers.items():
        yield text("yes" if accepted else "no", name=name)
    for name, question in result.questions.items():
        yield text("open", question=question, spec=shlex.quote(result.spec), name=shlex.quote(name))
    yield text("commit", file=result.file)


def test_lines(tests: Sequence[AcceptedTest], lang: str) -> Iterator[Line]:
    for test in tests:
        yield from changed_test_lines(test, lang)
    suspects = sum(test.how == SUSPECT for test in tests)
    for key, count in (("scenes.approve.tests", len(tests) - suspects), ("suspects.accepted", suspects)):
        if count:
            yield ((say(key, count=count).text(lang), "bold green"),)
    yield say("scenes.approve.commit", file=FOLDER).text(lang)


def changed_test_lines(test: AcceptedTest, lang: str, *, failure: str = "") -> Iterator[Line]:
    """Yield a test's old and new expectation. `failure` is how the old one fails on the new code."""
    yield ((say(f"verify.changed.{test.how}", name=test.id).text(lang), "bold yellow"),)
    failure = "\n".join(failure.splitlines()[:3])
    for key, text, style in (("old", test.old, "red"), ("new", test.new, "green"), ("fails", failure, "dim")):
        label = say(f"verify.changed.{key}").text(lang)
        for place, line in enumerate(text.splitlines()):
            yield (f"  {label} " if place == 0 else " " * (width(label) + 3), (line, style))


def difference_lines(difference: str, lang: str, *, most: int | None = _MOST_DIFFERING) -> Iterator[Line]:
    """Yield the diff of a spec against its approved version."""
    rows = difference.splitlines()
    if not rows:
        return
    yield ((say("scenes.label.difference").text(lang), "bold yellow"),)
    shown = rows[:most]
    for row in shown:
        yield ((f"  {masked_start(row, 200)}", _DIFF_STYLES.get(row[:1], "")),)
    yield from more(len(rows) - len(shown), lang)
