"""`skill trigger`: from a plan to scores."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, Spending, is_cut_off
from truepass.skills.runs.options import missed_limits
from truepass.skills.runs.workspaces import resume_command
from truepass.skills.triggers import controls, scores
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.plan import ProbePlan, TriggerOptions, conditions
from truepass.skills.triggers.probing import Poll, Prober, QueryRun, SkillSet
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.scores import Confusion
from truepass.skills.triggers.versions import VersionComparison, against_no_skill, against_version


class QueryResult(NamedTuple):
    query: str
    should_trigger: bool
    fired: bool | None
    """By the majority; None if errors or a limit left that open."""
    triggers: int
    runs: int
    errors: int
    tools: tuple[str, ...]
    """The tools that were called, in order, in one run that agrees with the majority."""
    trace: str
    """The transcript of that run."""


@dataclass(frozen=True, kw_only=True)
class TriggerResult:
    skill: str
    folder: str
    measured: Message
    """The conditions under which the queries were put."""
    controls: Controls
    catches_everything: bool
    precision: Interval | None
    """Like the other scores, None if it cannot be trusted."""
    recall: Interval | None
    f1: Interval | None
    over_trigger_rate: Interval | None
    confusion: Confusion | None
    queries: tuple[QueryResult, ...]
    slices: dict[str, Confusion]
    against_version: VersionComparison | None
    """How it differs from the earlier version that `--baseline` names."""
    errors: int
    """Runs without a result. None of them counts as not having fired."""
    run_errors: tuple[QueryRun, ...]
    spent: Spending
    reused: int
    """Runs that were taken from earlier tests."""
    stop: Halt | None
    missed: tuple[Message, ...]
    """The thresholds that the scores do not reach."""
    warnings: tuple[Message, ...]
    has_answer: bool
    resume: str

    @property
    def exit_code(self) -> int:
        if self.missed:
            return Verdict.CODE_DEFECT.exit_code
        return 0 if self.has_answer else Verdict.CANNOT_RUN.exit_code


def measure(plan: ProbePlan, prober: Prober, what: TriggerOptions) -> TriggerResult:
    """Run the controls and then, if the skill can fire at all, every query. Score what came back."""
    skill = plan.skills[0].skill
    spent_before = prober.budget.spent
    checked = controls.run_controls(prober, plan.skill_set(), skill)
    polls, comparison = _poll_queries(plan, prober) if checked.positive else ([], None)
    stop = prober.budget.halt
    matrix = scores.confusion(polls) if scores.is_enough(polls) and not is_cut_off(stop) else None
    missed, is_open = _against_thresholds(what, matrix, polls)
    if what.fail_on_regression and comparison:
        missed += _regression(comparison)
        is_open = is_open or bool(comparison.in_doubt)
    warnings = [*plan.warnings, *_doubts(polls), *prober.notes_on_reuse()]
    if matrix and is_open and not missed:
        warnings.append(say("skills.verdict.open_threshold"))
    return TriggerResult(
        skill=skill.name,
        folder=os.path.relpath(prober.folder),
        measured=conditions(plan, prober),
        controls=checked,
        catches_everything=checked.negative is False,
        precision=matrix.precision if matrix else None,
        recall=matrix.recall if matrix else None,
        f1=matrix.f1 if matrix else None,
        over_trigger_rate=matrix.over_trigger_rate if matrix else None,
        confusion=matrix,
        queries=tuple(map(_query_result, polls)),
        slices=scores.by_slice(polls) if matrix else {},
        against_version=comparison,
        errors=len(prober.errors),
        run_errors=tuple(sorted(prober.errors, key=lambda probe: probe.path)),
        spent=prober.budget.spent.since(spent_before),
        reused=len(prober.reused),
        stop=stop,
        missed=missed,
        warnings=tuple(warnings),
        has_answer=matrix is not None and not is_open,
        resume=_resume_command(plan, prober, polls),
    )


def _poll_queries(plan: ProbePlan, prober: Prober) -> tuple[list[Poll], VersionComparison | None]:
    """Poll every query. Return the polls in the order of the file, and how they differ from an earlier version's."""
    if not plan.earlier:
        polls = [poll for (poll,) in _poll_each(plan.queries.queries, [plan.skill_set()], prober)]
        return polls, against_no_skill(plan.earlier_name, polls) if plan.earlier_name else None
    versions = [plan.skill_set(), plan.skill_set(plan.earlier)]

    def poll_both(queries: Sequence[Query]) -> list[tuple[Poll, Poll]]:
        return [(now, before) for now, before in _poll_each(queries, versions, prober)]

    pairs = poll_both(plan.queries.queries)
    return [now for now, _before in pairs], against_version(plan.earlier_name, pairs, poll_both)


def _poll_each(queries: Sequence[Query], versions: Sequence[SkillSet], prober: Prober) -> list[list[Poll]]:
    """Return for each query its poll with each version."""
    positives = [place for place, query in enumerate(queries) if query.should_trigger]
    negatives = [place for place, query in enumerate(queries) if not query.should_trigger]
    # The two kinds take turns, so that a budget that ends early leaves some of each.
    order = [place for pair in zip_longest(positives, negatives) for place in pair if place is not None]
    # Two versions that are the same share their runs, which two threads must not make at once.
    distinct = {version.key: version for version in versions}
    jobs = [(place, key) for place in order for key in distinct]
    polls = dict(zip(jobs, prober.polls([(distinct[key], queries[place]) for place, key in jobs]), strict=True))
    return [[polls[place, version.key] for version in versions] for place in range(len(queries))]


def _regression(comparison: VersionComparison) -> tuple[Message, ...]:
    if not comparison.has_regressed:
        return ()
    if comparison.is_new:
        return (say("skill_check.trigger.no_better"),)
    return (say("loop.report.regression", iteration=comparison.baseline),)


def _doubts(polls: Sequence[Poll]) -> Iterator[Message]:
    """Warn of the queries without a majority, and of the wrong ones in which the step limit ended a run."""
    if undecided := sum(poll.majority is None for poll in polls):
        yield say("skills.trigger.undecided", count=undecided)
    if bounded := sum(poll.is_right is False and any(probe.bounded for probe in poll.probes) for poll in polls):
        yield say("skills.trigger.bounded", count=bounded)


def _resume_command(plan: ProbePlan, prober: Prober, polls: Sequence[Poll]) -> str:
    """Return the command that continues the test, or "" if nothing is left to run."""
    if prober.budget.halt or any(poll.majority is None for poll in polls):
        return resume_command(plan.verb, prober.folder, plan.manifest, prober.how.cluster)
    return ""


def _against_thresholds(
    what: TriggerOptions, matrix: Confusion | None, polls: Sequence[Poll]
) -> tuple[tuple[Message, ...], bool]:
    """Return the thresholds that were missed, and whether any is open: undecided queries could still make it missed."""
    missed, is_open = _missed_thresholds(what, matrix)
    if matrix and not is_open:
        missed_at_worst, _ = _missed_thresholds(what, scores.at_worst(polls))
        is_open = bool(missed_at_worst)
    return missed, is_open


def _missed_thresholds(what: TriggerOptions, matrix: Confusion | None) -> tuple[tuple[Message, ...], bool]:
    precision = recall = None
    if matrix and matrix.precision:
        precision = matrix.precision.estimate
    elif matrix and matrix.f1:
        # A skill that never fires has no precision, and has not met a demand for one.
        precision = 0.0
    if matrix and matrix.recall:
        recall = matrix.recall.estimate
    return missed_limits(min_precision=(what.min_precision, precision), min_recall=(what.min_recall, recall))


def _query_result(poll: Poll) -> QueryResult:
    majority = poll.majority
    typical = None if majority is None else poll.probes[poll.choices.index(majority)]
    return QueryResult(
        query=poll.query.text,
        should_trigger=poll.query.should_trigger,
        fired=None if majority is None else bool(majority),
        triggers=len(poll.choices) - poll.choices.count(""),
        runs=len(poll.choices),
        errors=len(poll.errors),
        tools=typical.tools if typical else (),
        trace=typical.path if typical else "",
    )
