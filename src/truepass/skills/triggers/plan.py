"""What a trigger test will run. Optimisations and tests of conflicts have a plan of the same kind."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from truepass.agents.headless.records import Agent
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.skills.bundles import Bundle, bundle_of, plugins_of
from truepass.skills.evals.planning.baselines import baseline_for
from truepass.skills.former import version_name
from truepass.skills.plugins import notes
from truepass.skills.runs.cache import RunCache
from truepass.skills.runs.options import RunOptions, check_shares, check_total
from truepass.skills.runs.stored import encoded
from truepass.skills.runs.workspaces import (
    MANIFEST,
    ManifestBase,
    new_folder,
    relative,
    resolved,
    settle_setup,
    to_resume,
    workspace_for,
)
from truepass.skills.skillfile import SkillFile, read_skill
from truepass.skills.triggers import controls
from truepass.skills.triggers.probing import Prober, ProbeSetup, SkillSet, runs_spared, skill_set_of
from truepass.skills.triggers.queries import QuerySet, query_paths, read_queries
from truepass.system.filesets import File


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
    baseline: str | None = None
    """A git revision or a folder with an earlier version, which is put the same queries."""
    fail_on_regression: bool = False

    def __post_init__(self) -> None:
        check_shares(min_precision=self.min_precision, min_recall=self.min_recall)


class TriggerSetup(ProbeSetup, frozen=True, kw_only=True):
    queries: tuple[str, ...]
    siblings: tuple[str, ...] = ()
    baseline: str = ""


class TriggerManifest(ManifestBase, frozen=True, kw_only=True):
    setup: TriggerSetup


@dataclass(frozen=True, kw_only=True)
class ProbePlan:
    """What a trigger test, an optimisation or a test of conflicts will run."""

    verb: str
    """`trigger`, `optimize` or `conflicts`."""
    skills: tuple[Bundle, ...]
    """The first is the one under test."""
    queries: QuerySet
    setup: ProbeSetup
    agent: Agent
    workspace: Path
    resumed: Path | None
    """The folder of the earlier run that this one continues."""
    manifest: ManifestBase
    polls: int
    """The most queries that are put, over all versions, with the controls."""
    spared: int = 0
    """The runs of those polls that earlier runs make needless."""
    judge: str = ""
    earlier_name: str = ""
    """What `--baseline` names, as reports show it."""
    earlier: Bundle | None = None
    """That version; None if it lacks the skill, or has one that cannot fire."""
    warnings: tuple[Message, ...] = ()

    def __post_init__(self) -> None:
        check_total(self.runs)

    @property
    def runs(self) -> int:
        """The most runs of the agent that the plan can take."""
        return self.polls * self.setup.runs - self.spared

    def start(self) -> Path:
        """Return the folder for the results, after creating it unless the plan resumes one. Raises OSError."""
        return self.resumed or new_folder(self.workspace, self.verb, {MANIFEST: File(encoded(self.manifest))})

    def skill_set(self, subject: Bundle | None = None) -> SkillSet:
        """Return all the skills, with the one under test awaited. `subject` is another version of that one."""
        first, *others = (subject or self.skills[0], *self.skills[1:])
        files = {each.skill.name: each.files for each in (*others, first)}
        return skill_set_of(files, [first.skill.name], first.requested, plugins_of([first, *others]))


def query_flag(
    skill: SkillFile, named: str | os.PathLike[str] | None, workspace: Path, *, is_new: bool
) -> tuple[str, ...] | None:
    """Return the files of queries as paths from the workspace, or None to keep those of the resumed run.

    Raises InputError if a new run finds none.
    """
    if named:
        return (relative(Path(named), workspace),)
    if not is_new:
        return None
    paths = query_paths(skill)
    if not paths:
        raise InputError(say("skill_errors.trigger.no_queries", folder=os.path.relpath(skill.folder)))
    return tuple(relative(path, workspace) for path in paths)


def installed_together(
    skill: SkillFile, siblings: Sequence[str], queries: QuerySet, workspace: Path
) -> tuple[Bundle, ...]:
    """Bundle the skill and its siblings, without the queries and the workspace. Raises InputError."""
    skills = [skill, *(read_skill(resolved(path, workspace)) for path in siblings)]
    if len({each.name for each in skills}) < len(skills):
        raise InputError(say("skill_errors.trigger.same_name", names=", ".join(each.name for each in skills)))
    return tuple(bundle_of(each, without=[*queries.paths, workspace]) for each in skills)


def make_plan(skill: SkillFile, what: TriggerOptions, how: RunOptions, only: QuerySet | None = None) -> ProbePlan:
    """Plan a trigger test from the flags and any run to resume. It writes nothing. Raises InputError.

    `only` holds some of the file's queries, already read, to put in the place of all.
    """
    workspace = workspace_for(skill, how)
    resumed, earlier = to_resume(workspace, "trigger", TriggerManifest, skill, how)
    flags = {
        "queries": query_flag(skill, what.queries, workspace, is_new=not earlier),
        "siblings": tuple(relative(read_skill(path).folder, workspace) for path in what.siblings) or None,
        "max_steps": what.max_steps,
        "baseline": None if (what.baseline or "none").lower() == "none" else what.baseline,
    }
    setup, agent = settle_setup(TriggerSetup, how, flags, earlier.setup if earlier else None)
    queries = only or read_queries([resolved(path, workspace) for path in setup.queries], skill)
    if what.fail_on_regression and not setup.baseline:
        raise InputError(say("skill_errors.trigger.needs_baseline"))
    skills = installed_together(skill, setup.siblings, queries, workspace)
    version = _earlier_version(setup.baseline, skills[0], workspace)
    plan = ProbePlan(
        verb="trigger",
        skills=skills,
        queries=queries,
        setup=setup,
        agent=agent,
        workspace=workspace,
        resumed=resumed,
        manifest=earlier
        or TriggerManifest(skill=skill.name, skill_path=relative(skill.folder, workspace), setup=setup),
        polls=len(queries.queries) * (2 if version else 1) + controls.COUNT,
        earlier_name=version_name(setup.baseline),
        earlier=version,
        warnings=(*query_warnings(queries), *skill_warnings(skills[0], queries, agent)),
    )
    return replace(plan, spared=_runs_spared(plan, RunCache(workspace, agent, skill.folder, how, fresh=setup.fresh)))


def _runs_spared(plan: ProbePlan, cache: RunCache) -> int:
    if cache.is_empty:
        return 0
    skill, now = plan.skills[0].skill, plan.skill_set()
    versions = [now, plan.skill_set(plan.earlier)] if plan.earlier else [now]
    polls = [(now, controls.unrelated_to(skill)), (now.on_offer(skill.name), controls.naming(skill))]
    polls += [(version, query) for version in versions for query in plan.queries.queries]
    return sum(runs_spared(cache, plan.agent, plan.setup, *poll) for poll in polls)


def _earlier_version(named: str, current: Bundle, workspace: Path) -> Bundle | None:
    found = baseline_for(named, current, workspace)
    return found if found and found.skill.description and found.skill.fires_by_itself else None


def conditions(plan: ProbePlan, prober: Prober) -> Message:
    """Say under what conditions the queries were put: the agent, the model, the other skills and the step limit."""
    others = [each.skill.name for each in plan.skills[1:]]
    plugin = plan.skills[0].plugin
    if plugin and len(plugin.folders) > 1:
        others.append(f"{plugin.name}:*")
    company = say("skills.measured.beside", skills=", ".join(others)) if others else say("skills.measured.alone")
    values = {"model": f" ({prober.model})" if prober.model else "", "company": company, "steps": plan.setup.max_steps}
    return say(f"skills.measured.{plan.agent.kind}", **values)


def skill_warnings(bundle: Bundle, queries: QuerySet, agent: Agent) -> Iterator[Message]:
    yield from notes.on_the_plugin(bundle, agent.kind, bundle.skill.folder)
    bare = [each for each in queries.queries if each.should_trigger and not (each.inputs or each.fixture.setup)]
    yield from notes.on_paths(bundle, agent.kind, len(bare))


def query_warnings(queries: QuerySet) -> Iterator[Message]:
    yield from queries.notes
    if queries.model_labelled:
        yield say("skills.trigger.model_labelled")
    labels = {query.should_trigger for query in queries.queries}
    if len(labels) < 2:
        yield say("skills.trigger.no_negatives" if True in labels else "skills.trigger.no_positives")
