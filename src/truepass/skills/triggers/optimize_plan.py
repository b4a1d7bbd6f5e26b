"""`skill optimize`: from the flags to a plan."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.skills.bundles import Bundle
from truepass.skills.description import with_description
from truepass.skills.options import RunOptions
from truepass.skills.runs.workspaces import Started, fingerprint, relative, resolved, settled, to_resume, workspace_for
from truepass.skills.skillfile import SkillFile, skill_file_in
from truepass.skills.suites.places import confirmation_file
from truepass.skills.triggers import controls, overlaps
from truepass.skills.triggers import queries as query_sets
from truepass.skills.triggers.plan import ProbePlan, TriggerSetup, installed_together, query_flag, query_warnings
from truepass.skills.triggers.queries import Query, positives_of
from truepass.skills.triggers.search import MOST_ROUNDS
from truepass.system.filesets import digest

CONFIRMING = 40
"""With eight queries, a real gain is almost never significant."""

_MOST_SIBLINGS = 5


@dataclass(frozen=True, kw_only=True)
class OptimizeOptions:
    """What is None takes its default, or on resuming its earlier value."""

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
            raise InputError("Give --confirm or --no-confirm, not both.")
        if self.siblings and self.no_siblings:
            raise InputError("Give --with or --no-siblings, not both.")
        if not 1 <= (1 if self.rounds is None else self.rounds) <= MOST_ROUNDS:
            raise InputError(f"--rounds must be from 1 to {MOST_ROUNDS}")
        if not 0.1 <= (1 if self.miss_weight is None else self.miss_weight) <= 10:
            raise InputError("--miss-weight must be from 0.1 to 10")


class OptimizeSetup(TriggerSetup, frozen=True, kw_only=True):
    confirm: str = ""
    no_confirm: bool = False
    rounds: int = MOST_ROUNDS
    seed: int = 0
    miss_weight: float = 1.0


class OptimizeManifest(Started, frozen=True, kw_only=True):
    setup: OptimizeSetup
    judge: str
    digest: str
    """Of the skill and its queries."""


def make_plan(skill: SkillFile, what: OptimizeOptions, how: RunOptions, judge: str | None) -> ProbePlan:
    """Writes nothing. Raises InputError."""
    workspace = workspace_for(skill, how)
    resumed, earlier = to_resume(workspace, "optimize", OptimizeManifest, skill, how)
    confirm = what.confirm or (None if earlier or what.no_confirm else confirmation_file(skill.folder))
    siblings = [Path(os.path.abspath(path)) for path in what.siblings] or (
        [] if earlier or what.no_siblings else _beside(skill)
    )
    flags = {
        "queries": query_flag(skill, what.queries, workspace, is_new=not earlier),
        "confirm": confirm and relative(Path(confirm), workspace),
        "no_confirm": what.no_confirm or None,
        "siblings": tuple(relative(path, workspace) for path in siblings) or (() if what.no_siblings else None),
        **{name: getattr(what, name) for name in ("rounds", "seed", "miss_weight", "max_steps")},
    }
    setup, agent = settled(OptimizeSetup, how, flags, earlier.setup if earlier else None)
    if not (judge := judge or (earlier.judge if earlier else "" if agent.command else agent.kind)):
        raise InputError(
            "With --agent-command, name the model that rewrites the description: --judge claude, or openai:MODEL"
        )
    read = query_sets.read_queries([resolved(path, workspace) for path in setup.queries], skill)
    queries = read._replace(queries=tuple(query_sets.distinct(read.queries)))
    if query_sets.fewer_kind(queries.queries) < 2:
        raise InputError(
            f"{read.paths[0]}: a split needs two queries that should fire and two that should not; 10 of each is usual"
        )
    given = given_confirmation(setup, skill, queries.queries, workspace)
    skills = installed_together(
        skill, setup.siblings, read._replace(paths=(*read.paths, *(given.paths if given else ()))), workspace
    )
    with_description(skill.text, "A trial, to see that it can be replaced.", name=str(skill.path))
    state = fingerprint(
        digest(skills[0].files), [query[:2] for query in (*queries.queries, *(given.queries if given else ()))]
    )
    if earlier and earlier.digest != state:
        raise InputError(
            f"--resume: the skill or its queries have changed since {resumed}. Start anew without --resume."
        )
    confirming = 0 if setup.no_confirm else len(given.queries) if given else CONFIRMING
    guarded = len(siblings_queries(skills, queries.queries)) + 1
    notes = [say("skills.optimize.few_confirming", count=confirming)] * (0 < confirming < CONFIRMING // 2)
    if unguarded := [each.skill.name for each in skills[1:] if not positives_of(each.skill)]:
        notes.append(say("skills.conflicts.no_queries", skills=", ".join(unguarded)))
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
        polls=controls.COUNT + (len(queries.queries) + guarded) * (setup.rounds + 1) + 2 * confirming,
        judge=judge,
        warnings=(*query_warnings(queries), *notes),
    )


def _beside(skill: SkillFile) -> list[Path]:
    folders = [each for each in sorted(skill.folder.parent.glob("*")) if skill_file_in(each)]
    others = [each for each in overlaps.collect(folders)[0] if each.name != skill.name]
    index = overlaps.Index([skill, *{each.name: each for each in others}.values()])
    nearest = sorted(range(1, len(index.skills)), key=lambda place: -index.similarity(0, place))
    return [index.skills[place].folder for place in nearest[:_MOST_SIBLINGS]]


def siblings_queries(skills: Sequence[Bundle], own: Sequence[Query]) -> list[Query]:
    """As queries that should not fire. One that the skill also has as its own is neither's alone."""
    theirs = [query._replace(should_trigger=False) for each in skills[1:] for query in positives_of(each.skill)]
    return query_sets.distinct(theirs, apart_from=[query for query in own if query.should_trigger])


def given_confirmation(
    setup: OptimizeSetup, skill: SkillFile, own: Sequence[Query], workspace: Path
) -> query_sets.QuerySet | None:
    """Without those that take part in the search. Raises InputError."""
    if not setup.confirm:
        return None
    read = query_sets.read_queries([resolved(setup.confirm, workspace)], skill)
    fresh = query_sets.distinct(read.queries, apart_from=own)
    if not query_sets.is_two_sided(fresh):
        raise InputError(f"{read.paths[0]}: without those of the search, a quarter or more must be of each kind")
    return read._replace(queries=tuple(fresh))
