"""Naming what went wrong in each failing run. Code names it where the trace tells, and a judge may name the rest."""

import re
from collections.abc import Iterator, Sequence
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
from truepass.skills.evals.analysis.scores import ScoredCase, ScoredRun
from truepass.skills.evals.records import CaseFacts, Grade
from truepass.skills.evals.storage.loading import read_work
from truepass.skills.runs.stored import encoded, read_record
from truepass.system.saving import replace_file

STORED = "diagnosis.json"

_COSTLY = 2.0
"""A run is costly if it takes more than this many times the baseline's tokens."""
_POOR_RUBRIC = 0.5
"""A score below 3 of 5."""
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


class DiagnosedBy(StrEnum):
    CODE = "code"
    JUDGE = "judge"
    DEFAULT = "default"
    """Nothing in the trace tells and no judge was asked, so the run counts as poor output."""


class Diagnosis(NamedTuple):
    case: str
    run: str
    """Its folder, from the iteration's."""
    pattern: Pattern
    by: DiagnosedBy
    detail: str


class _Cause(NamedTuple):
    pattern: Pattern
    detail: str = ""
    by: DiagnosedBy = DiagnosedBy.CODE


class _JudgeDiagnosis(msgspec.Struct):
    reason: str
    pattern: Literal["left_procedure", "misused_tool", "polluted_context", "poor_output"]


def diagnoses(cases: Sequence[ScoredCase], iteration: Path) -> Iterator[Diagnosis]:
    """Yield a diagnosis for each run of the arm under test that went wrong."""
    for case in cases:
        for each in case.subject:
            cause = _by_code(each, case)
            if not cause:
                continue
            if cause.by is DiagnosedBy.DEFAULT:
                cause = _stored_by_judge(each.run.path) or cause
            run = each.run.path.relative_to(iteration).as_posix()
            yield Diagnosis(case.name, run, cause.pattern, cause.by, cause.detail)


def unnamed(found: Sequence[Diagnosis]) -> list[Diagnosis]:
    """Return the diagnoses that a judge could improve on."""
    return [each for each in found if each.by is DiagnosedBy.DEFAULT]


def ask(judge: Judge, run: Path, failed: Sequence[Grade], instructions: str, characters: int) -> str:
    """Have the judge name what went wrong in a run, and store the answer beside the run.

    Return why it gave no answer, or an empty string. Raises Halted, InputError and OSError.
    """
    checks = "\n".join(f"{grade.text}: {grade.evidence}" for grade in failed)
    parts = [
        material("the skill", instructions[: characters // 4]),
        Evidence(read_work(run), limit=characters).everything(),
    ]
    answer = judge.ask(Question(_TASK, "\n\n".join([*parts, material("the failed checks", checks)]), _JudgeDiagnosis))
    if answer.value:
        replace_file(run / STORED, encoded({**msgspec.structs.asdict(answer.value), "judge": str(judge.model)}))
    return answer.problem


def _by_code(each: ScoredRun, case: ScoredCase) -> _Cause | None:
    """Return the first cause that the trace shows, or None if nothing went wrong."""
    facts, grading = each.run.facts, each.run.grading
    if facts.fired and not case.is_in_lift:
        return _Cause(Pattern.OVER_TRIGGERED)
    failed = [grade for grade in (*grading.grades, *grading.aside) if grade.passed is False]
    if not failed and not _scored_poorly(each):
        return _costly(each, case)
    if facts.traced and not facts.fired and case.is_in_lift:
        return _Cause(Pattern.NOT_TRIGGERED)
    return _cause_of_failure(failed, facts.denials, case.case.facts)


def _scored_poorly(each: ScoredRun) -> bool:
    """Whether the rubric, or the rate that another tool stated, shows a failure without naming a check."""
    stated = each.run.grading.stated_rate
    return (each.rubric is not None and each.rubric < _POOR_RUBRIC) or (stated is not None and stated < 1)


def _cause_of_failure(failed: Sequence[Grade], denials: Sequence[str], case: CaseFacts) -> _Cause:
    if misused := next((grade for grade in failed if grade.misuse), None):
        return _Cause(Pattern.MISUSED_TOOL, f"{misused.text}: {misused.evidence}")
    if denied := ", ".join(denials):
        return _Cause(Pattern.MISUSED_TOOL, denied)
    if skipped := next((grade for grade in failed if grade.process), None):
        return _Cause(Pattern.LEFT_PROCEDURE, skipped.text)
    if repeated := next((grade for grade in failed if _repeats_an_earlier_turn(grade, case)), None):
        return _Cause(Pattern.POLLUTED_CONTEXT, repeated.text)
    return _Cause(Pattern.POOR_OUTPUT, failed[0].text if failed else "", DiagnosedBy.DEFAULT)


def _repeats_an_earlier_turn(failed: Grade, case: CaseFacts) -> bool:
    """Whether a check such as `does not contain 'draft'` failed on a word that an earlier prompt had."""
    if not case.turns or failed.text.startswith("turn 1:"):
        return False
    unwanted = re.search(r"(?:not:? contains?) ['\"](.{2,})['\"]$", failed.text)
    if not unwanted:
        return False
    earlier = " ".join([case.prompt, *case.turns[:-1]]).casefold()
    return re.search(rf"(?<!\w){re.escape(unwanted[1].casefold())}(?![a-z\d])", earlier) is not None


def _costly(each: ScoredRun, case: ScoredCase) -> _Cause | None:
    """Name a run that passes, where the baseline passes as well for less than half the tokens."""
    baseline_tokens = scores.values_of(case.baseline, lambda run: run.run.facts.tokens)
    baseline_rates = scores.values_of(case.baseline, scores.rate)
    if not baseline_tokens or not baseline_rates or each.rate is None:
        return None
    tokens, usual = each.run.facts.tokens or 0, mean(baseline_tokens)
    if each.rate <= mean(baseline_rates) and usual > 0 and tokens > _COSTLY * usual:
        return _Cause(Pattern.COSTLY, f"{tokens:,} / {usual:,.0f} tokens")
    return None


def _stored_by_judge(run: Path) -> _Cause | None:
    try:
        stored = read_record(run / STORED, _JudgeDiagnosis)
    except InputError:
        return None
    return _Cause(Pattern(stored.pattern), stored.reason, DiagnosedBy.JUDGE)
