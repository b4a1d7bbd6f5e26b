"""Direct scoring on a rubric from 1 to 5, and drafting one."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from truepass.core.messages import say
from truepass.judge.evidence import Evidence
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge, JudgeAnswer, quorum

LEVELS = (1, 2, 3, 4, 5)

_SCORING = """\
You score the work of an AI agent on each criterion of a rubric, from 1 to 5. Take each criterion by itself. Give the \
reason first, citing the work, then the level that describes it best. Judge the answer and the produced files, not \
the agent's account of them. Length and confidence earn nothing. Write reasons in the language of the request."""
_DRAFTING = """\
You draft a rubric for scoring an AI agent's work in the domain described. Give three to six criteria that do not \
overlap and that tell good work from plausible but poor work in this domain. Each has a short name, a weight from 1 \
to 5, and a description of each level from 1 (worst) to 5 (best) in terms that a reader can observe in the work. \
Write in the language of the description."""


class RubricCriterion(msgspec.Struct, frozen=True):
    name: str
    weight: float = 1.0
    description: str = ""
    levels: dict[int, str] = {}


class Example(msgspec.Struct, frozen=True):
    """Someone else's work with the scores that it earns, shown to the judge as a yardstick."""

    output: str
    scores: dict[str, int]
    reason: str = ""


class Rubric(msgspec.Struct, frozen=True):
    criteria: tuple[RubricCriterion, ...]
    examples: tuple[Example, ...] = ()


class Mark(msgspec.Struct, frozen=True):
    """A run's score on one criterion."""

    criterion: str
    score: float
    """The mean of the votes."""
    reason: str
    votes: tuple[int, ...]


class Score(msgspec.Struct, frozen=True):
    """A run's score on a whole rubric."""

    score: float | None
    """The weighted mean, from 1 to 5; None if it is unscored."""
    marks: tuple[Mark, ...] = ()
    problem: str = ""
    raw: str = ""


def _criterion(name: str, weight: float, levels: str) -> RubricCriterion:
    return RubricCriterion(name, weight, levels=dict(zip(LEVELS, levels.split("|"), strict=True)))


DEFAULT = Rubric(
    (
        _criterion(
            "accuracy",
            3,
            "Wrong or invented on the main point|Several errors that matter|One error that matters"
            "|Only slips that mislead nobody|Every statement agrees with the request and its files",
        ),
        _criterion(
            "completeness",
            2,
            "The request is not met|Most parts are missing|The main part is there, others are missing"
            "|A small part is missing|Every part of the request is met",
        ),
        _criterion(
            "relevance",
            2,
            "About something else|Mostly generic|On the subject, with digressions"
            "|Fits the request, with little aside|All of it serves this request",
        ),
        _criterion(
            "concision",
            1,
            "The point is buried|Half could go|Some repetition or padding|Little could go"
            "|Nothing could go without loss",
        ),
        _criterion(
            "actionability",
            2,
            "Cannot be used|Needs to be redone in part|Usable after some work|Usable after a small edit"
            "|Usable as it is",
        ),
    )
)


class _Mark(msgspec.Struct):
    reason: str
    score: Literal[1, 2, 3, 4, 5]


class _Drafted(msgspec.Struct):
    name: str
    weight: Literal[1, 2, 3, 4, 5]
    level_1: str
    level_2: str
    level_3: str
    level_4: str
    level_5: str


class _RubricDraft(msgspec.Struct):
    criteria: list[_Drafted]


def score(judge: Judge, evidence: Evidence, rubric: Rubric) -> Score:
    """Have the judge score the work on each criterion, and weight the scores. Raises Halted."""
    criteria = {f"criterion_{number}": each for number, each in enumerate(rubric.criteria, 1)}
    shape = msgspec.defstruct("Scores", [(key, _Mark) for key in criteria])
    parts = [evidence.request(), evidence.result(), _described(criteria), *map(_worked, rubric.examples)]
    answers: list[JudgeAnswer[Any]] = judge.poll(Question(_SCORING, "\n\n".join(parts), shape))
    replies, failure = quorum(answers)
    if failure:
        return Score(None, problem=failure.problem, raw=failure.raw)
    marks = []
    for key, criterion in criteria.items():
        votes = tuple(getattr(reply, key).score for reply in replies)
        marks.append(Mark(criterion.name, sum(votes) / len(votes), getattr(replies[0], key).reason, votes))
    total = sum(mark.score * criterion.weight for mark, criterion in zip(marks, rubric.criteria, strict=True))
    return Score(round(total / sum(each.weight for each in rubric.criteria), 4), tuple(marks))


def draft(judge: Judge, domain: str) -> JudgeAnswer[Rubric]:
    """Have the judge draft a rubric for work in this domain. Raises Halted."""

    def objection(reply: _RubricDraft) -> str | None:
        names = {each.name.strip().lower() for each in reply.criteria} - {""}
        return None if 1 < len(names) == len(reply.criteria) else str(say("run_faults.judge.too_few_criteria"))

    answer = judge.ask(Question(_DRAFTING, material("the domain", domain), _RubricDraft, objection, steady=False))
    if answer.value is None:
        return JudgeAnswer(None, answer.problem, answer.raw)
    if problem := objection(answer.value):
        return JudgeAnswer(None, problem, answer.raw)
    criteria = (
        RubricCriterion(each.name.strip(), each.weight, levels={n: getattr(each, f"level_{n}") for n in LEVELS})
        for each in answer.value.criteria
    )
    return JudgeAnswer(Rubric(tuple(criteria)))


def _described(criteria: Mapping[str, RubricCriterion]) -> str:
    lines = ["The rubric:"]
    for key, criterion in criteria.items():
        lines.append(f"{key}: {criterion.name}. {criterion.description}".rstrip())
        levels = criterion.levels or {1: "Not at all", 3: "In part", 5: "Fully"}
        lines += [f"  {level}: {text}" for level, text in sorted(levels.items())]
    return "\n".join(lines)


def _worked(example: Example) -> str:
    scores = ", ".join(f"{name} {level}" for name, level in example.scores.items())
    return f"{material('an example of other work', example.output)}\nThat example earns: {scores}. {example.reason}"
