"""A name for each run that went wrong. Code gives it where the trace tells, and a judge may name the rest."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from truepass.core.errors import InputError
from truepass.core.stats.lift import mean
from truepass.judge.evidence import Evidence
from truepass.judge.questions import Question, material
from truepass.judge.session import Judge
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.scores import Scored, ScoredCase
from truepass.skills.evals.records import Grade
from truepass.skills.evals.storage.loading import read_work
from truepass.skills.runs.stored import encoded, read_record
from truepass.system.saving import replace_file

STORED = "diagnosis.json"

_COSTLY = 2.0
_POOR_RUBRIC = 0.5
_TASK = """\
An AI agent had a skill, a set of instructions for its task, and its run failed the checks listed. Give a short \
`reason` that cites the run, then name the first thing that went wrong:
- "left_procedure": it skipped or reordered steps that the skill gives, or went its own way.
- "misused_tool": it chose a wrong tool or wrong arguments, or ignored a tool's error.
- "polluted_context": something from an earlier turn, a file or a tool's output led it astray.
- "poor_output": it worked as it should, and the result is still not good enough.
Write the reason in the language of the request."""


class Pattern(StrEnum):
    NOT_TRIGGERED = "not_triggered"
    OVER_TRIGGERED = "over_triggered"
    LEFT_PROCEDURE = "left_procedure"
    MISUSED_TOOL = "misused_tool"
    POLLUTED_CONTEXT = "polluted_context"
    POOR_OUTPUT = "poor_output"
    COSTLY = "costly"


class Diagnosis(NamedTuple):
    case: str
    run: str
    """Its folder, from the iteration's."""
    pattern: Pattern
    by: str
    """`code`, `judge`, or `default` for poor output where nothing else shows and no judge was asked."""
    detail: str


class _Named(msgspec.Struct):
    reason: str
    pattern: Literal["left_procedure", "misused_tool", "polluted_context", "poor_output"]


def diagnoses(cases: Sequence[ScoredCase], iteration: Path) -> Iterator[Diagnosis]:
    """Of the runs of the arm under test."""
    for case in cases:
        for each in case.subject:
            if found := _by_code(each, case):
                if found[1] == "default" and (named := _stored(each.run.path)):
                    found = Pattern(named.pattern), "judge", named.reason
                yield Diagnosis(case.name, each.run.path.relative_to(iteration).as_posix(), *found)


def ask(judge: Judge, run: Path, failed: Sequence[Grade], instructions: str, characters: int) -> str:
    """Store the judge's name for a run. Gives the problem if there is none. Raises Halted, InputError and OSError."""
    checks = "\n".join(f"{grade.text}: {grade.evidence}" for grade in failed)
    parts = [
        material("the skill", instructions[: characters // 4]),
        Evidence(read_work(run), limit=characters).everything(),
    ]
    answer = judge.ask(Question(_TASK, "\n\n".join([*parts, material("the failed checks", checks)]), _Named))
    if answer.value:
        replace_file(run / STORED, encoded({**msgspec.structs.asdict(answer.value), "judge": str(judge.model)}))
    return answer.problem


def _by_code(each: Scored, case: ScoredCase) -> tuple[Pattern, str, str] | None:
    facts, grading = each.run.facts, each.run.grading
    if not case.case.facts.is_in_lift and facts.fired:
        return Pattern.OVER_TRIGGERED, "code", ""
    failed = [grade for grade in (*grading.grades, *grading.aside) if grade.passed is False]
    is_poor = (each.rubric is not None and each.rubric < _POOR_RUBRIC) or (grading.stated_rate or 1) < 1
    if not (failed or is_poor or grading.stated_rate == 0):
        return _costly(each, case)
    if facts.traced and not facts.fired and case.case.facts.is_in_lift:
        return Pattern.NOT_TRIGGERED, "code", ""
    if misuse := next((f"{grade.text}: {grade.evidence}" for grade in failed if grade.misuse), "") or ", ".join(
        facts.denials
    ):
        return Pattern.MISUSED_TOOL, "code", misuse
    if skipped := next((grade for grade in failed if grade.process), None):
        return Pattern.LEFT_PROCEDURE, "code", skipped.text
    earlier = " ".join([case.case.facts.prompt, *case.case.facts.turns[:-1]]).casefold()
    for grade in failed if case.case.facts.turns else ():
        unwanted = re.search(r"(?:not:? contains?) ['\"](.{2,})['\"]$", grade.text)
        was_said = unwanted and re.search(rf"(?<!\w){re.escape(unwanted[1].casefold())}(?![a-z\d])", earlier)
        if was_said and not grade.text.startswith("turn 1:"):
            return Pattern.POLLUTED_CONTEXT, "code", grade.text
    return Pattern.POOR_OUTPUT, "default", failed[0].text if failed else ""


def _costly(each: Scored, case: ScoredCase) -> tuple[Pattern, str, str] | None:
    """A run that passes, where the baseline passes as well for half as much."""
    usual = scores.values_of(case.baseline, lambda run: run.run.facts.tokens)
    rates, tokens = scores.values_of(case.baseline, scores.rate), each.run.facts.tokens or 0
    if usual and rates and each.rate is not None and each.rate <= mean(rates) and tokens > _COSTLY * mean(usual) > 0:
        return Pattern.COSTLY, "code", f"{tokens:,} / {mean(usual):,.0f} tokens"
    return None


def _stored(run: Path) -> _Named | None:
    with suppress(InputError):
        return read_record(run / STORED, _Named)
    return None
