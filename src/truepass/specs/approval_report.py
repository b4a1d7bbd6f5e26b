"""What `truepass approve` did."""

import shlex
from collections.abc import Iterator, Sequence

from truepass.core.messages import say
from truepass.render.terminal import VERDICT_STYLES, Line
from truepass.specs.approvals import FOLDER, AcceptedTest
from truepass.specs.approving import ApprovalResult
from truepass.specs.problems import errors_in
from truepass.specs.report import problem_lines
from truepass.verify.records import ChangedTest
from truepass.verify.report.command import changed
from truepass.verify.report.scenes import difference_lines


def spec_lines(result: ApprovalResult, lang: str) -> Iterator[Line]:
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
        yield from changed(ChangedTest(message="", **test._asdict()), lang)
    yield ((say("scenes.approve.tests", count=len(tests)).text(lang), "bold green"),)
    yield say("scenes.approve.commit", file=FOLDER).text(lang)
