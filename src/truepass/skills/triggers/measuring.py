"""`skill trigger`: from a plan to scores."""

import os
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.core.stats.intervals import Interval
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, Spending, is_cut_off
from truepass.skills.options import missed_limits
from truepass.skills.runs.workspaces import resume_command
from truepass.skills.triggers import controls, scores
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.plan import ProbePlan, TriggerOptions, conditions
from truepass.skills.triggers.probing import Poll, Prober, QueryRun
from truepass.skills.triggers.scores import Confusion


class QueryResult(NamedTuple):
    query: str
    should_trigger: bool
    fired: bool | None
    """By the majority; None if errors or a limit left that open."""
    triggers: int
    runs: int
    errors: int
    tools: tuple[str, ...]
    """What a run that went as the majority did called, in order."""
    trace: str


@dataclass(frozen=True, kw_only=True)
class TriggerResult:
    skill: str
    folder: str
    measured: Message
    """Under what conditions."""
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
    errors: int
    """Runs without a result. None of them counts as not having fired."""
    run_errors: tuple[QueryRun, ...]
    spent: Spending
    stop: Halt | None
    missed: tuple[Message, ...]
    warnings: tuple[Message, ...]
    has_answer: bool
    resume: str

    @property
    def exit_code(self) -> int:
        if self.missed:
            return Verdict.CODE_DEFECT.exit_code
        return 0 if self.has_answer else Verdict.CANNOT_RUN.exit_code


def measure(plan: ProbePlan, prober: Prober, what: TriggerOptions) -> TriggerResult:
    skill, field, queries = plan.skills[0].skill, plan.field(), plan.queries.queries
    checked = controls.run_controls(prober, field, skill)
    # The two kinds take turns, so that a budget that ends early leaves some of each.
    sides = ([at for at, query in enumerate(queries) if query.should_trigger is label] for label in (True, False))
    order = [at for pair in zip_longest(*sides) for at in pair if at is not None] if checked.positive else []
    polls = [poll for _, poll in sorted(zip(order, prober.polls([(field, queries[at]) for at in order]), strict=True))]
    stop = prober.budget.halt
    is_trusted = scores.is_enough(polls) and not is_cut_off(stop)
    matrix = scores.confusion(polls) if is_trusted else None
    missed, is_open = _held_against(what, matrix)
    is_open = is_open or bool(matrix and _held_against(what, scores.at_worst(polls))[0])
    undecided = sum(poll.majority is None for poll in polls)
    bounded = sum(poll.is_right is False and any(probe.bounded for probe in poll.probes) for poll in polls)
    notes = [say(f"skills.trigger.{key}", count=n) for key, n in (("undecided", undecided), ("bounded", bounded)) if n]
    notes += [say("skills.verdict.open_threshold")] * (is_open and is_trusted and not missed)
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
        queries=tuple(map(query_result, polls)),
        slices=scores.by_slice(polls) if matrix else {},
        errors=len(prober.errors),
        run_errors=tuple(sorted(prober.errors, key=lambda probe: probe.path)),
        spent=prober.budget.spent,
        stop=stop,
        missed=missed,
        warnings=(*plan.warnings, *notes),
        has_answer=is_trusted and not is_open,
        resume=resume_command(plan.verb, prober.folder, plan.manifest, prober.how.cluster) if stop or undecided else "",
    )


def _held_against(what: TriggerOptions, matrix: Confusion | None) -> tuple[tuple[Message, ...], bool]:
    precision, recall = (matrix.precision, matrix.recall) if matrix else (None, None)
    return missed_limits(
        # A skill that never fires has no precision, and has not met a demand for one.
        min_precision=(what.min_precision, precision.estimate if precision else 0.0 if matrix and matrix.f1 else None),
        min_recall=(what.min_recall, recall.estimate if recall else None),
    )


def query_result(poll: Poll) -> QueryResult:
    typical = next(
        (probe for probe, choice in zip(poll.probes, poll.choices, strict=True) if choice == poll.majority), None
    )
    return QueryResult(
        poll.query.text,
        poll.query.should_trigger,
        None if poll.majority is None else bool(poll.majority),
        sum(map(bool, poll.choices)),
        len(poll.choices),
        len(poll.errors),
        typical.tools if typical else (),
        typical.path if typical else "",
    )
