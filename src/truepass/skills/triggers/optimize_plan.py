"""`skill optimize`: from the flags to a plan."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from truepass.agents.headless.records import Agent
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.skills.bundles import Bundle
from truepass.skills.description import with_description
from truepass.skills.runs.options import RunOptions
from truepass.skills.runs.workspaces import (
    ManifestBase,
    fingerprint,
    relative,
    resolved,
    settle_setup,
    to_resume,
    workspace_for,
)
from truepass.skills.skillfile import SkillFile, skill_file_in
from truepass.skills.suites.places import confirmation_file
from truepass.skills.triggers import controls, overlaps
from truepass.skills.triggers import queries as query_sets
from truepass.skills.triggers.plan import ProbePlan, TriggerSetup, installed_together, query_flag, query_warnings
from truepass.skills.triggers.queries import Query, QuerySet, positives_of
from truepass.skills.triggers.search import MOST_ROUNDS
from truepass.system.filesets import digest

CONFIRMING = 40
"""How many queries are drafted to confirm a gain. With eight, a real gain is almost never significant."""

_MOST_SIBLINGS = 5


@dataclass(frozen=True, kw_only=True)
class OptimizeOptions:
    """The options of `skill optimize`. One that is None takes its default, or on resuming its earlier value."""

    queries: str | os.PathLike[str] | None = None
    confirm: str | os.PathLike[str] | None = None
    """Queries that take no part in the search. Default: a file in `evals/` with `confirm` in its name, else drafted."""
    no_confirm: bool = False
    siblings: Sequence[str | os.PathLike[str]] = ()
    """Default: the five most similar of the skills in the folders beside it."""
    no_siblings: bool = False
    rounds: int | None = None
    seed: int | None = None
    miss_weight: float | None = None
    """How many false fires a miss is worth. Above 1 favours recall, and below 1 precision."""
    max_steps: int | None = None
    apply: bool = False

    def __post_init__(self) -> None:
        if self.confirm and self.no_confirm:
            raise InputError(say("skill_errors.trigger.confirm_or_not"))
        if self.siblings and self.no_siblings:
            raise InputError(say("skill_errors.trigger.siblings_or_not"))
        if self.rounds is not None and not 1 <= self.rounds <= MOST_ROUNDS:
            raise InputError(say("skill_errors.trigger.rounds", most_rounds=MOST_ROUNDS))
        if self.miss_weight is not None and not 0.1 <= self.miss_weight <= 10:
            raise InputError(say("skill_errors.trigger.miss_weight"))


class OptimizeSetup(TriggerSetup, frozen=True, kw_only=True):
    confirm: str = ""
    no_confirm: bool = False
    rounds: int = MOST_ROUNDS
    seed: int = 0
    miss_weight: float = 1.0


class OptimizeManifest(ManifestBase, frozen=True, kw_only=True):
    setup: OptimizeSetup
    judge: str
    digest: str
    """A fingerprint of the skill and its queries, which must be the same on resuming."""


def make_plan(skill: SkillFile, what: OptimizeOptions, how: RunOptions, judge: str | None) -> ProbePlan:
    """Plan an optimisation from the flags and any run to resume. It writes nothing. Raises InputError."""
    workspace = workspace_for(skill, how)
    resumed, earlier = to_resume(workspace, "optimize", OptimizeManifest, skill, how)
    flags = _flags(skill, what, workspace, is_new=not earlier)
    setup, agent = settle_setup(OptimizeSetup, how, flags, earlier.setup if earlier else None)
    judge = judge or _default_judge(earlier, agent)
    queries = _search_queries(setup, skill, workspace)
    given = given_confirmation(setup, skill, queries.queries, workspace) or QuerySet((), ())
    everything = QuerySet((*queries.paths, *given.paths), (*queries.queries, *given.queries))
    skills = installed_together(skill, setup.siblings, everything, workspace)
    # A description that cannot be replaced is refused now, before any run is paid for.
    with_description(skill.text, "A trial, to see that it can be replaced.", name=str(skill.path))
    state = fingerprint(digest(skills[0].files), [(query.text, query.should_trigger) for query in everything.queries])
    if earlier and earlier.digest != state:
        raise InputError(say("skill_errors.trigger.changed", resumed=resumed))
    confirming = 0 if setup.no_confirm else (len(given.queries) or CONFIRMING)
    # Each description is measured on the queries of the search, the siblings' queries and the negative control.
    per_description = len(queries.queries) + len(siblings_queries(skills, queries.queries)) + 1
    path = relative(skill.folder, workspace)
    return ProbePlan(
        verb="optimize",
        skills=skills,
        queries=queries,
        setup=setup,
        agent=agent,
        workspace=workspace,
        resumed=resumed,
        manifest=earlier or OptimizeManifest(skill=skill.name, skill_path=path, setup=setup, judge=judge, digest=state),
        polls=controls.COUNT + per_description * (setup.rounds + 1) + 2 * confirming,
        judge=judge,
        warnings=(*query_warnings(queries), *_warnings(skills[1:], confirming)),
    )


def _flags(skill: SkillFile, what: OptimizeOptions, workspace: Path, *, is_new: bool) -> dict[str, object]:
    """Return the options as `OptimizeSetup` stores them, with None for each that was not given.

    Only a new run looks for a file of confirming queries and for siblings. A resumed one keeps those that it had.
    """
    confirm = what.confirm
    if is_new and not confirm and not what.no_confirm:
        confirm = confirmation_file(skill.folder)
    siblings = [Path(os.path.abspath(path)) for path in what.siblings]
    if is_new and not siblings and not what.no_siblings:
        siblings = _most_similar_beside(skill)
    return {
        "queries": query_flag(skill, what.queries, workspace, is_new=is_new),
        "confirm": relative(Path(confirm), workspace) if confirm else None,
        "no_confirm": what.no_confirm or None,
        "siblings": tuple(relative(path, workspace) for path in siblings) if siblings or what.no_siblings else None,
        "rounds": what.rounds,
        "seed": what.seed,
        "miss_weight": what.miss_weight,
        "max_steps": what.max_steps,
    }


def _default_judge(earlier: OptimizeManifest | None, agent: Agent) -> str:
    """Return the judge of the resumed run, or else the agent itself. Raises InputError for a custom command."""
    if earlier:
        return earlier.judge
    if agent.command:
        raise InputError(say("skill_errors.trigger.rewriter_needs_judge"))
    return agent.kind


def _search_queries(setup: OptimizeSetup, skill: SkillFile, workspace: Path) -> QuerySet:
    """Read the queries of the search, without repeats. Raises InputError if they are too few to split."""
    read = query_sets.read_queries([resolved(path, workspace) for path in setup.queries], skill)
    queries = query_sets.distinct(read.queries)
    if query_sets.fewer_kind(queries) < 2:
        raise InputError(say("skill_errors.trigger.too_few", paths=read.paths[0]))
    return read._replace(queries=tuple(queries))


def _warnings(siblings: Sequence[Bundle], confirming: int) -> Iterator[Message]:
    if 0 < confirming < CONFIRMING // 2:
        yield say("skills.optimize.few_confirming", count=confirming)
    if unguarded := [each.skill.name for each in siblings if not positives_of(each.skill)]:
        yield say("skills.conflicts.no_queries", skills=", ".join(unguarded))


def _most_similar_beside(skill: SkillFile) -> list[Path]:
    folders = [each for each in sorted(skill.folder.parent.glob("*")) if skill_file_in(each)]
    others = [each for each in overlaps.collect(folders)[0] if each.name != skill.name]
    index = overlaps.Index([skill, *{each.name: each for each in others}.values()])
    nearest = sorted(range(1, len(index.skills)), key=lambda place: -index.similarity(0, place))
    return [index.skills[place].folder for place in nearest[:_MOST_SIBLINGS]]


def siblings_queries(skills: Sequence[Bundle], own: Sequence[Query]) -> list[Query]:
    """Return the siblings' queries as ones that should not fire, but for those that the skill also has as its own."""
    theirs = [query._replace(should_trigger=False) for each in skills[1:] for query in positives_of(each.skill)]
    return query_sets.distinct(theirs, apart_from=[query for query in own if query.should_trigger])


def given_confirmation(
    setup: OptimizeSetup, skill: SkillFile, own: Sequence[Query], workspace: Path
) -> QuerySet | None:
    """Read the user's confirming queries, if any, without those that take part in the search. Raises InputError."""
    if not setup.confirm:
        return None
    read = query_sets.read_queries([resolved(setup.confirm, workspace)], skill)
    fresh = query_sets.distinct(read.queries, apart_from=own)
    if not query_sets.is_two_sided(fresh):
        raise InputError(say("skill_errors.trigger.unbalanced", paths=read.paths[0]))
    return read._replace(queries=tuple(fresh))
