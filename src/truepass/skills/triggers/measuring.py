"""`skill trigger`: from the flags to a plan, and from the plan to scores."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from truepass.agents.headless.records import Agent
from truepass.budget import Halt, Spending, is_cut_off
from truepass.errors import InputError
from truepass.filesets import File
from truepass.language import Message, say
from truepass.skills.bundles import Bundle, bundle_of
from truepass.skills.options import RunOptions, check_shares, missed_limits
from truepass.skills.skillfile import SkillFile, read_skill
from truepass.skills.triggers import controls, scores
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.probing import Field, Poll, Probe, Prober, ProbeSetup, field_of
from truepass.skills.triggers.queries import Query, QuerySet, query_paths, read_queries
from truepass.skills.triggers.scores import Confusion
from truepass.skills.workspaces import (
    MANIFEST,
    Started,
    encoded,
    new_folder,
    relative,
    resolved,
    resume_command,
    settled,
    to_resume,
    workspace_for,
)
from truepass.stats.intervals import Interval
from truepass.verdict import Verdict


@dataclass(frozen=True, kw_only=True)
class TriggerOptions:
    queries: str | os.PathLike[str] | None = None
    """Default: the skill's own file, under any of its usual names."""
    siblings: Sequence[str | os.PathLike[str]] = ()
    """Skills to install beside it."""
    max_steps: int | None = None
    """The tool calls after which a run counts as not having fired. Default: 8."""
    min_precision: float | None = None
    min_recall: float | None = None

    def __post_init__(self) -> None:
        check_shares(min_precision=self.min_precision, min_recall=self.min_recall)


class TriggerSetup(ProbeSetup, frozen=True, kw_only=True):
    queries: tuple[str, ...]
    siblings: tuple[str, ...] = ()


class TriggerManifest(Started, frozen=True, kw_only=True):
    setup: TriggerSetup


@dataclass(frozen=True, kw_only=True)
class ProbePlan:
    """What a trigger test, an optimisation or a test of conflicts will run."""

    verb: str
    skills: tuple[Bundle, ...]
    """The first is the one under test."""
    queries: QuerySet
    setup: ProbeSetup
    agent: Agent
    workspace: Path
    resumed: Path | None
    manifest: Started
    polls: int
    """The most queries that are put, over all versions, with the controls."""
    judge: str = ""
    warnings: tuple[Message, ...] = ()

    @property
    def runs(self) -> int:
        """At most."""
        return self.polls * self.setup.runs

    def start(self) -> Path:
        """Raises OSError."""
        return self.resumed or new_folder(self.workspace, self.verb, {MANIFEST: File(encoded(self.manifest))})

    def field(self, subject: Bundle | None = None) -> Field:
        """With all its skills installed, and the one under test awaited."""
        first, *others = (subject or self.skills[0], *self.skills[1:])
        files = {each.skill.name: each.files for each in (*others, first)}
        return field_of(files, [first.skill.name], first.skill.allowed_tools)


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
    run_errors: tuple[Probe, ...]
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


def query_flag(
    skill: SkillFile, named: str | os.PathLike[str] | None, workspace: Path, *, is_new: bool
) -> tuple[str, ...] | None:
    """Raises InputError."""
    paths = [Path(named)] if named else query_paths(skill) if is_new else []
    if is_new and not paths:
        raise InputError(
            f"{os.path.relpath(skill.folder)}: found no trigger queries, such as evals/trigger-eval.json."
            " Name a file with --queries, or draft one with `truepass skill trigger --generate`."
        )
    return tuple(relative(path, workspace) for path in paths) or None


def installed_together(
    skill: SkillFile, siblings: Sequence[str], queries: QuerySet, workspace: Path
) -> tuple[Bundle, ...]:
    """Raises InputError."""
    skills = [skill, *(read_skill(resolved(path, workspace)) for path in siblings)]
    if len({each.name for each in skills}) < len(skills):
        raise InputError(f"--with: two of the skills have one name: {', '.join(each.name for each in skills)}")
    return tuple(bundle_of(each, without=[*queries.paths, workspace]) for each in skills)


def make_plan(skill: SkillFile, what: TriggerOptions, how: RunOptions) -> ProbePlan:
    """Writes nothing. Raises InputError."""
    workspace = workspace_for(skill, how)
    resumed, earlier = to_resume(workspace, "trigger", TriggerManifest, skill, how)
    flags = {
        "queries": query_flag(skill, what.queries, workspace, is_new=not earlier),
        "siblings": tuple(relative(read_skill(path).folder, workspace) for path in what.siblings) or None,
        "max_steps": what.max_steps,
    }
    setup, agent = settled(TriggerSetup, how, flags, earlier.setup if earlier else None)
    queries = read_queries([resolved(path, workspace) for path in setup.queries], skill)
    return ProbePlan(
        verb="trigger",
        skills=installed_together(skill, setup.siblings, queries, workspace),
        queries=queries,
        setup=setup,
        agent=agent,
        workspace=workspace,
        resumed=resumed,
        manifest=earlier
        or TriggerManifest(skill=skill.name, skill_path=relative(skill.folder, workspace), setup=setup),
        polls=len(queries.queries) + controls.COUNT,
        warnings=tuple(query_warnings(queries)),
    )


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
        resume=resume_command(plan.verb, prober.folder, plan.manifest) if stop or undecided else "",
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


def conditions(plan: ProbePlan, prober: Prober) -> Message:
    others = [each.skill.name for each in plan.skills[1:]]
    company = say("skills.measured.beside", skills=", ".join(others)) if others else say("skills.measured.alone")
    values = {"model": f" ({prober.model})" if prober.model else "", "company": company, "steps": plan.setup.max_steps}
    return say(f"skills.measured.{plan.agent.kind}", **values)


def query_warnings(queries: QuerySet) -> Iterator[Message]:
    if queries.model_labelled:
        yield say("skills.trigger.model_labelled")
    if len(labels := {query.should_trigger for query in queries.queries}) < 2:
        yield say("skills.trigger.no_negatives" if True in labels else "skills.trigger.no_positives")


def positives_of(skill: SkillFile) -> list[Query]:
    """The queries that are a skill's own; none if it has no file of them that can be read."""
    try:
        paths = query_paths(skill)
        return [query for query in read_queries(paths, skill).queries if query.should_trigger] if paths else []
    except InputError:
        return []
