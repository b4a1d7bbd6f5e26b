"""The warnings that go with a verdict: what a reader should know before trusting it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
from truepass.skills.evals.analysis.earlier import EarlierIterations
from truepass.skills.evals.analysis.effect import MeasuredEffect
from truepass.skills.evals.records import EvalRun, Grading, Iteration
from truepass.skills.evals.results import Arm


def run_caveats(
    iteration: Iteration, arms: tuple[Arm, Arm], runs: Sequence[EvalRun], effect: MeasuredEffect
) -> Iterator[Message]:
    """Yield the warnings about this iteration's own runs, grades and files."""
    if effect.left_out:
        yield say("skills.warning.left_out", count=effect.left_out)
    yield from _on_fairness(arms, runs)
    yield from _on_origin(runs)
    yield from _on_missing_grades([run.grading for run in runs])
    yield from _on_grade_quality(iteration, runs)
    if iteration.damaged:
        yield say("loop.report.damaged", count=len(iteration.damaged), problem=iteration.damaged[0])
    if iteration.other_arms:
        yield say("skills.warning.other_arms", arms=", ".join(iteration.other_arms))


def history_caveats(earlier: EarlierIterations) -> Iterator[Message]:
    """Yield the warnings about the comparison with earlier iterations."""
    for problem in earlier.unreadable[:3]:
        yield say("loop.report.passed_over", problem=problem)


def not_shown_to_judge(judged: Sequence[object]) -> Iterator[Message]:
    """Yield a warning for each kind of material that the judge did not see.

    Each record has `unreadable`, `cut` and `pleas`, as `Grading` does.
    """
    for name in ("unreadable", "cut", "pleas"):
        if found := [getattr(each, name) for each in judged if getattr(each, name)]:
            yield say(f"skills.warning.{name}", count=len(found), example=found[0][0][:160])


def _on_fairness(arms: tuple[Arm, Arm], runs: Sequence[EvalRun]) -> Iterator[Message]:
    """Warn of what may have set the arms apart, or kept them alike, other than the skill's instructions."""
    subject, baseline = arms
    if abs(subject.errors - baseline.errors) > max(1, (subject.runs + baseline.runs) // 20):
        yield say("skills.warning.lopsided", arm=max(arms, key=lambda arm: arm.errors).name)
    if denials := Counter(denial for run in runs for denial in set(run.facts.denials)):
        call = _commonest(denials)[:120]
        yield say("skills.warning.denied", subject=subject.denied, baseline=baseline.denied, call=call)
    if subject.fired.of and not subject.fired.hits:
        yield say("skills.warning.never_fired")


def _on_origin(runs: Sequence[EvalRun]) -> Iterator[Message]:
    """Warn of runs that were not all made by one model, or not all in this iteration."""
    models = sorted({run.facts.model for run in runs if run.facts.model})
    if len(models) > 1:
        yield say("skills.warning.models", models=", ".join(models))
    if sources := Counter(run.facts.reused_from for run in runs if run.facts.reused_from):
        yield say("rounds.reused", count=sources.total(), total=len(runs), iteration=", ".join(sources))


def _on_missing_grades(gradings: Sequence[Grading]) -> Iterator[Message]:
    if reasons := Counter(grade.evidence for each in gradings for grade in each.grades if grade.passed is None):
        yield say("skills.warning.ungraded", count=reasons.total(), reason=recognised(_commonest(reasons)[:200] or "–"))
    if unsure := sum(grade.unsure and grade.passed is None for each in gradings for grade in each.grades):
        yield say("rounds.unsure", count=unsure)
    if problems := Counter(each.rubric.problem for each in gradings if each.rubric and each.rubric.score is None):
        yield say(
            "skills.warning.unscored_rubric", count=problems.total(), reason=recognised(_commonest(problems)[:200])
        )
    yield from not_shown_to_judge(gradings)


def _on_grade_quality(iteration: Iteration, runs: Sequence[EvalRun]) -> Iterator[Message]:
    empty = sum(not run.facts.output_characters and not run.facts.tools for run in runs)
    # Another tool's run may look empty only because its outputs were not stored.
    if empty and iteration.manifest:
        yield say("skills.warning.empty", count=empty)
    if iteration.judging and iteration.judging.shares_family:
        yield say("skills.judge.same_family", family=iteration.judging.shares_family)
    if corrections := sum(grade.by == "person" for run in runs for grade in run.grading.grades):
        yield say("loop.report.corrected", count=corrections)


def _commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0]
