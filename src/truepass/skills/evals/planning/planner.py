"""From a user's flags to a plan: a new iteration, or the rest of the last one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.driver import driver_of
from truepass.agents.headless.records import COMMAND, Agent
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.stats.designs import sequential_for
from truepass.core.stats.lift import fewest_runs
from truepass.judge.models import NONE, Model, family_behind, family_of, model_named
from truepass.judge.options import JudgeOptions
from truepass.judge.rubrics import DEFAULT
from truepass.skills.bundles import Bundle, bundle_of, kept_from
from truepass.skills.evals.analysis.stopping import fewest_rounds
from truepass.skills.evals.planning import plan as plans
from truepass.skills.evals.planning.baselines import baseline_for, snapshot
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.evals.records import SNAPSHOTS, EvalSetup, IterationManifest, Judging
from truepass.skills.evals.results import Thresholds
from truepass.skills.plugins import notes
from truepass.skills.runs.cache import RunCache
from truepass.skills.runs.options import RunOptions, check_total
from truepass.skills.runs.workspaces import earlier_folders, relative, resolved, settle_setup, to_resume, workspace_for
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Case, CheckKind, Suite
from truepass.skills.suites.report import unsupported_notes
from truepass.skills.suites.rubricfile import read_rubric
from truepass.skills.suites.scaffold import is_unfilled
from truepass.system.confinement.writes import only_writing_to
from truepass.system.filesets import digest

INVOCATIONS = ("explicit", "natural")


@dataclass(frozen=True, kw_only=True)
class EvalOptions:
    """What is evaluated, and against what. A None takes the default, or on resuming the earlier value."""

    evals: str | os.PathLike[str] | None = None
    """The suite. Default: the one in the skill's `evals/` or in its workspace."""
    baseline: str | None = None
    """`previous`, a git revision or a folder. Default: no skill."""
    invoke: str | None = None
    """`explicit`, the default, tells the agent to use the skill; `natural` leaves it to fire."""
    cases: Sequence[str] = ()
    """Only the cases with these names or ids, and those with these `tags`."""
    tags: Sequence[str] = ()
    rubric: str | os.PathLike[str] | None = None
    """A file, or `default`, for the cases that have no rubric of their own."""
    reuse_baseline: bool = False
    """Under `RunOptions.fresh`, make only the skill's runs anew."""
    hypothesis: str = ""
    """What the change to the skill should bring about. It is stored with the iteration, beside the diff."""
    suite_home: Path | None = None
    """The copy of the skill from which the suite's inputs and scripts are taken. Default: the skill itself."""

    def __post_init__(self) -> None:
        if self.invoke not in (None, *INVOCATIONS):
            first, second = INVOCATIONS
            raise InputError(say("skill_errors.run.bad_invoke", invoke=self.invoke, first=first, second=second))


def make_plan(
    skill: SkillFile, what: EvalOptions, how: RunOptions, judging: JudgeOptions, thresholds: Thresholds
) -> EvalPlan:
    """Plan a new iteration, or with `resume` the rest of the last one. Nothing is written. Raises InputError."""
    workspace = workspace_for(skill, how)
    resumed, manifest = to_resume(workspace, "iteration", IterationManifest, skill, how)
    flags = _flags(skill, what, workspace, is_new=not manifest)
    setup, agent = settle_setup(EvalSetup, how, flags, manifest.setup if manifest else None)

    home = what.suite_home or skill.folder
    suite = read_suite(resolved(setup.evals, workspace), skill=skill.name, skill_folder=home)
    if not manifest and not what.invoke:
        setup = msgspec.structs.replace(setup, invoke=suite.invoke)
    chosen = _cases_with_rubrics(suite, setup, workspace)
    versions = _versions(skill, suite, setup, workspace, resumed)
    if versions.baseline:
        chosen = [case.between_versions() for case in chosen]
    if not manifest and how.runs is None:
        design = sequential_for(sum(case.should_trigger is not False for case in chosen))
        setup = msgspec.structs.replace(setup, runs=0, most_runs=design.looks[-1])
    check_total(2 * len(chosen) * setup.design.looks[-1])
    cases = plans.planned_cases(suite, chosen, home)
    if manifest and plans.suite_digest(cases) != manifest.suite_digest:
        raise InputError(say("skill_errors.run.cases_changed", resumed=resumed))

    judge_name, votes = _judge_and_votes(judging, manifest.judging if manifest else None)
    judge = _judge(judge_name, agent)
    plan = EvalPlan(
        skill=versions.subject,
        folder=skill.folder,
        baseline=versions.baseline,
        suite=suite,
        suite_home=home,
        cases=cases,
        setup=setup,
        agent=agent,
        judge=judge if _needs_judge(chosen) else None,
        votes=votes,
        workspace=workspace,
        resumed=resumed,
        first_look=_first_look(setup, manifest, thresholds),
        cache=RunCache(workspace, agent, skill.folder, how, fresh=setup.fresh),
        reuse_baseline=what.reuse_baseline,
        hypothesis=what.hypothesis.strip(),
        earlier=None if resumed else _last_evaluated(skill, workspace, versions.live),
    )
    return replace(plan, warnings=tuple(_warnings(plan, versions.live)))


def shared_family(judge: Model, agent: Agent, model: str | None = None) -> str | None:
    """Return the family of models that the judge and the agent both belong to, if they do."""
    family = family_behind(judge.kind, judge.name)
    if judge == Model(agent.kind) and not agent.model:
        # Both use the CLI's default, which only a run may tell.
        family = family or family_of(model)
    return family if family == (family_of(model) or family_behind(agent.kind, agent.model)) else None


def _flags(skill: SkillFile, what: EvalOptions, workspace: Path, *, is_new: bool) -> dict[str, object]:
    """Return the flags of `skill eval` as `EvalSetup` stores them, with None for those that were not given."""
    evals = what.evals or (places.required_suite(skill.folder, workspace / "evals", workspace) if is_new else None)
    is_default = str(what.rubric).lower() == "default"
    return {
        "invoke": what.invoke,
        "baseline": "" if what.baseline and what.baseline.lower() == NONE else what.baseline,
        "evals": evals and relative(Path(evals), workspace),
        "rubric": what.rubric and ("default" if is_default else relative(Path(what.rubric), workspace)),
        "cases": tuple(what.cases) or None,
        "tags": tuple(what.tags) or None,
    }


def _cases_with_rubrics(suite: Suite, setup: EvalSetup, workspace: Path) -> list[Case]:
    """Return the chosen cases. Those without a rubric of their own get the one that `--rubric` names."""
    rubric = None
    if setup.rubric == "default":
        rubric = DEFAULT
    elif setup.rubric:
        rubric = read_rubric(resolved(setup.rubric, workspace))
    return [case._replace(rubric=case.rubric or rubric) for case in plans.chosen_cases(suite, setup.cases, setup.tags)]


class _Versions(NamedTuple):
    live: Bundle
    """The skill as it is on disk now."""
    subject: Bundle
    """The version under test. On resuming it is the iteration's snapshot, and otherwise `live`."""
    baseline: Bundle | None


def _versions(skill: SkillFile, suite: Suite, setup: EvalSetup, workspace: Path, resumed: Path | None) -> _Versions:
    """Read the versions of the skill that the arms get, without the files that hold the suite's answers."""
    answers = places.answers_of(suite.path, skill.folder, suite.parts)
    live = kept_from(bundle_of(skill, without=[suite.path, workspace]), answers)
    if resumed:
        subject = snapshot(resumed, "skill", live)
        has_baseline = (resumed / SNAPSHOTS / "baseline").is_dir()
        return _Versions(live, subject, snapshot(resumed, "baseline", live) if has_baseline else None)
    baseline = baseline_for(setup.baseline, live, workspace)
    return _Versions(live, live, kept_from(baseline, answers) if baseline else None)


def _first_look(setup: EvalSetup, resumed: IterationManifest | None, thresholds: Thresholds) -> int:
    """A resumed iteration first completes the rounds that it began."""
    least = max(fewest_rounds(thresholds), resumed.rounds if resumed else 0)
    looks = setup.design.looks
    return next((look for look in looks if look >= least), looks[-1])


def _last_evaluated(skill: SkillFile, workspace: Path, live: Bundle) -> Bundle | None:
    for path, _manifest in earlier_folders(workspace, "iteration", IterationManifest, skill):
        return snapshot(path, "skill", live)
    return None


def _judge_and_votes(given: JudgeOptions, earlier: Judging | None) -> tuple[str | None, int]:
    """A resumed iteration keeps its judge and its votes, unless the flags name others."""
    if not earlier:
        return given.judge or None, given.votes
    return given.judge or earlier.judge, earlier.votes if given.votes == 1 else given.votes


def _needs_judge(cases: Sequence[Case]) -> bool:
    return any(case.has_prose or case.rubric for case in cases)


def _judge(named: str | None, agent: Agent) -> Model | None:
    """Return the named judge, or by default the agent's own CLI.

    Nothing is sent to a model that the user did not choose, so `--agent-command` has no judge by default.
    """
    if named is None:
        return None if agent.kind == COMMAND else Model(agent.kind)
    return None if named.strip().lower() == NONE else model_named(named)


def _warnings(plan: EvalPlan, live: Bundle) -> Iterator[Message]:
    """Yield what the user should know before paying for the runs."""
    cases = [planned.case for planned in plan.cases]
    yield from _on_earlier_iterations(plan, live)
    yield from _on_grading(plan, cases)
    counted = sum(case.should_trigger is not False for case in cases)
    if counted and 0 < plan.setup.runs < fewest_runs(counted):
        yield say("skills.plan.too_few_runs", runs=fewest_runs(counted))
    yield from _on_the_arms(plan)


def _on_earlier_iterations(plan: EvalPlan, live: Bundle) -> Iterator[Message]:
    if digest(live.files) != digest(plan.skill.files):
        yield say("skills.plan.skill_changed")
    if len(plan.changed) > 1:
        yield say("loop.report.several", count=len(plan.changed), parts=", ".join(plan.changed[:6]))
    if plan.hypothesis and plan.earlier and not plan.changed:
        yield say("loop.report.no_change")


def _on_grading(plan: EvalPlan, cases: Sequence[Case]) -> Iterator[Message]:
    if unfilled := [case.label for case in cases if is_unfilled(case)]:
        yield say("skills.plan.unfilled", cases=", ".join(unfilled[:10]))
    if plan.suite.ignored:
        yield say("skills.plan.ignored", keys=", ".join(plan.suite.ignored))
    yield from unsupported_notes(cases)
    if plan.suite.model_labelled:
        yield say("drafts.model_written")
    if plan.judge:
        if family := shared_family(plan.judge, plan.agent):
            yield say("skills.judge.same_family", family=family)
    elif _needs_judge(cases):
        in_prose = sum(check.kind is CheckKind.PROSE for case in cases for check in case.graded)
        yield say("skills.plan.no_judge", count=in_prose)
    if bare := [case.label for case in cases if not case.graded and not case.rubric and case.should_trigger is None]:
        yield say("skills.plan.no_checks", cases=", ".join(bare[:10]))


def _on_the_arms(plan: EvalPlan) -> Iterator[Message]:
    """Warn of what the arms will get or may do that the user is unlikely to expect."""
    if plan.setup.baseline and not plan.baseline:
        yield say("skills.plan.new_skill", revision=plan.setup.baseline)
    if plan.baseline and plan.baseline.digest == plan.skill.digest:
        yield say("skills.plan.same_versions")
    if driver_of(plan.agent.kind).KNOWS_SKILL_HOOKS and plan.skill.skill.value("hooks"):
        yield say("skills.plan.hooks")
    yield from notes.on_the_plugin(plan.skill, plan.agent.kind, plan.folder)
    untold = [each for each in plan.cases if each.case.should_trigger or plan.setup.invoke == "natural"]
    bare = [each for each in untold if each.case.should_trigger is not False and not (each.inputs or each.case.setup)]
    yield from notes.on_paths(plan.skill, plan.agent.kind, len(bare))
    yield from notes.on_left_out({each.case.label: each.left_out for each in plan.cases})
    if only_writing_to([], ["true"]) is None:
        yield say("skills.plan.unconfined")
    own = {file.data for name, file in plan.skill.files.items() if name.lower().endswith(".md")}
    if leaky := [each.case.label for each in plan.cases if any(file.data in own for file in each.inputs.values())]:
        yield say("skills.plan.skill_as_input", cases=", ".join(leaky[:10]))
