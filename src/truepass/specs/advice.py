"""A model's reading of a spec or a plan alone, in a fresh context. It advises, and never changes lint's verdict."""

from collections.abc import Iterator

import msgspec

from truepass.core.messages.recorded import recognised
from truepass.judge.budget import Halted
from truepass.judge.evidence import LIMIT, shortened
from truepass.judge.questions import Question, material
from truepass.judge.quotations import words_of
from truepass.judge.session import Judge
from truepass.specs.problems import Problem, warning

_TASK = """\
You read a test specification before anything runs. You have not seen the code. Name each check that would still \
pass if the feature were broken, that has two readings, or that leaves a stated requirement untested. For each, give \
the `line` by its number, copy a short piece of it into `quote`, letter for letter, and say in a sentence each what \
the problem is and how to mend it. Name nothing that is only a matter of style. An empty list is a good answer. Write \
in the language of the specification."""


class _Remark(msgspec.Struct):
    line: int
    quote: str
    problem: str
    mend: str


class _Reading(msgspec.Struct):
    remarks: list[_Remark]


def advice(judge: Judge, text: str) -> Iterator[Problem]:
    """Ask the judge to read a spec or a plan, and yield its remarks as warnings.

    A remark goes on the nearest line that holds its quotation, and is dropped if no line does.
    """
    numbered = "\n".join(f"{number}: {line}" for number, line in enumerate(text.split("\n"), 1))
    try:
        answer = judge.ask(Question(_TASK, material("the specification", shortened(numbered, LIMIT)), _Reading))
    except Halted:
        yield warning(1, "judge.unread", problem=recognised(judge.budget.halt.detail) if judge.budget.halt else "")
        return
    if answer.value is None:
        yield warning(1, "judge.unread", problem=recognised(answer.problem))
        return
    lines = [words_of(line) for line in text.split("\n")]
    for remark in answer.value.remarks:
        quote = words_of(remark.quote.strip().partition("\n")[0].removeprefix(f"{remark.line}: ")).strip()
        places = [number for number, each in enumerate(lines, 1) if quote and quote in each]
        if line := min(places, key=lambda number: abs(number - remark.line), default=None):
            yield warning(line, "judge.remark", judge=str(judge.model), problem=remark.problem, mend=remark.mend)
