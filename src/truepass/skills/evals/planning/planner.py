"""From a user's flags to a plan: a new iteration, or the rest of the last one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from truepass.agents.headless.records import COMMAND, Agent
from truepass.agents.headless.scripts import scripts_of
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.stats.lift import fewest_runs
from truepass.judge.models import NONE, Model, family_of, model_named
from truepass.judge.options import JudgeOptions
from truepass.judge.rubrics import DEFAULT
from truepass.skills.bundles import bundle_of, kept_from
from truepass.skills.evals.planning import plan as plans
from truepass.skills.evals.planning.baselines import baseline_for, snapshot
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.evals.records import EvalSetup, IterationManifest
from truepass.skills.evals.storage.loading import read_iteration
from truepass.skills.options import RunOptions, check_total
from truepass.skills.runs.restrictions import restrictions_for
from truepass.skills.runs.workspaces import earlier_ones, relative, resolved, settled, to_resume, workspace_for
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import CheckKind
from truepass.skills.suites.rubricfile import read_rubric
from truepass.system.filesets import digest
from truepass.system.process.writes import only_writing_to

INVOCATIONS = ("explicit", "natural")


@dataclass(frozen=True, kw_only=True)
class EvalOptions:
    """What is evaluated, and against what. What is None takes its default, or on resuming its earlier value."""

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
    hypothesis: str = ""
    """What the change to the skill should bring about. It is stored with the iteration, beside the diff."""

    def __post_init__(self) -> None:
        if self.invoke not in (None, *INVOCATIONS):
            raise InputError(f"--invoke {self.invoke}: expected {' or '.join(INVOCATIONS)}")


def make_plan(skill: SkillFile, what: EvalOptions, how: RunOptions, judging: JudgeOptions) -> EvalPlan:
    """Writes nothing. Raises InputError."""
    workspace = workspace_for(skill, how)
    resumed, earlier = to_resume(workspace, "iteration", IterationManifest, skill, how)
    setup, agent = settled(
        EvalSetup, how, _flags(skill, what, workspace, is_new=not earlier), earlier.setup if earlier else None
    )
    suite_path = resolved(setup.evals, workspace)
    suite = read_suite(suite_path, skill=skill.name, skill_folder=skill.folder)
    rubric_path = resolved(setup.rubric, workspace)
    rubric = DEFAULT if setup.rubric == "default" else read_rubric(rubric_path) if setup.rubric else None
    chosen = [
        case._replace(rubric=case.rubric or rubric) for case in plans.chosen_cases(suite, setup.cases, setup.tags)
    ]
    answers = places.answers_of(suite_path, skill.folder)
    live = kept_from(bundle_of(skill, without=[suite_path, workspace]), answers)
    if resumed:
        bundle = snapshot(resumed, "skill", live)
        baseline = snapshot(resumed, "baseline", live) if setup.baseline else None
    else:
        bundle, baseline = live, baseline_for(setup.baseline, live, workspace)
        baseline = baseline and kept_from(baseline, answers)
    key: tuple[object, ...] = (
        tuple(agent),
        digest(scripts_of(agent)),
        setup.invoke,
        plans.allowed_for(bundle, baseline, setup),
        baseline and digest(baseline.files),
    )
    if any(restrictions := restrictions_for(agent.kind, skill.folder)):
        key += (restrictions,)
    check_total(2 * len(chosen) * setup.runs)
    cases = plans.planned_cases(suite, chosen, skill.folder, baseline_key=key)
    if earlier and plans.suite_digest(cases) != earlier.suite_digest:
        raise InputError(
            f"--resume: the cases have changed since {resumed}. Undo that, or start anew without --resume."
        )
    named = judging.judge or (earlier.judging.judge if earlier and earlier.judging else None)
    is_needed = any(case.has_prose or case.rubric for case in chosen)
    judge = _judge(named, agent)
    last, _ = (
        (None, None) if resumed else next(earlier_ones(workspace, "iteration", IterationManifest, skill), (None, None))
    )
    plan = EvalPlan(
        skill=bundle,
        folder=skill.folder,
        baseline=baseline,
        suite=suite,
        cases=cases,
        setup=setup,
        agent=agent,
        judge=judge if is_needed else None,
        votes=earlier.judging.votes if earlier and earlier.judging and judging.votes == 1 else judging.votes,
        workspace=workspace,
        resumed=resumed,
        reusable={},
        hypothesis=what.hypothesis.strip(),
        earlier=snapshot(last, "skill", live) if last else None,
    )
    if what.reuse_baseline:
        plan = replace(plan, reusable=_reusable(plan))
    notes = [say("skills.plan.skill_changed")] * (digest(live.files) != digest(bundle.files))
    notes += [say("skills.plan.nothing_reusable")] * (what.reuse_baseline and not plan.reusable and not resumed)
    return replace(plan, warnings=(*notes, *_warnings(plan, is_needed)))


def shared_family(judge: Model, agent: Agent, model: str | None = None) -> str | None:
    family = family_of(judge.name, judge.kind if judge.is_cli else None)
    return family if family == family_of(model, agent.model, agent.kind) else None


def _flags(skill: SkillFile, what: EvalOptions, workspace: Path, *, is_new: bool) -> dict[str, object]:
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


def _judge(named: str | None, agent: Agent) -> Model | None:
    """Nothing is sent to a model that the user did not choose, so `--agent-command` has no judge by default."""
    if named is None:
        return None if agent.kind == COMMAND else Model(agent.kind)
    return None if named.strip().lower() == NONE else model_named(named)


def _reusable(plan: EvalPlan) -> dict[tuple[str, int], Path]:
    before = earlier_ones(plan.workspace, "iteration", IterationManifest, plan.skill.skill)
    path = next((path for path, _manifest in before if path != plan.resumed), None)
    earlier = {case.facts.baseline_key: case for case in read_iteration(path).cases} if path else {}
    found: dict[tuple[str, int], Path] = {}
    for planned in plan.cases:
        # Taken once, so that two cases with one prompt do not share their runs.
        case = earlier.pop(planned.facts.baseline_key, None)
        for number, run in enumerate(case.arms.get(plan.arms[1], [])[: plan.setup.runs] if case else (), 1):
            is_there = plan.resumed and plans.Slot(planned, plan.arms[1], number).path(plan.resumed).exists()
            # A run is graded anew when it is reused, and a mask could change its grade.
            if not is_there and not run.facts.masked:
                found[planned.folder, number] = run.path
    return found


def _warnings(plan: EvalPlan, needs_judge: bool) -> Iterator[Message]:
    cases = [planned.case for planned in plan.cases]
    if len(plan.changed) > 1:
        yield say("loop.report.several", count=len(plan.changed), parts=", ".join(plan.changed[:6]))
    if plan.hypothesis and plan.earlier and not plan.changed:
        yield say("loop.report.no_change")
    if plan.suite.ignored:
        yield say("skills.plan.ignored", keys=", ".join(plan.suite.ignored))
    if needs_judge and not plan.judge:
        yield say(
            "skills.plan.no_judge", count=sum(check.kind is CheckKind.PROSE for case in cases for check in case.graded)
        )
    if plan.judge and (family := shared_family(plan.judge, plan.agent)):
        yield say("skills.judge.same_family", family=family)
    if bare := [case.label for case in cases if not case.graded and not case.rubric and case.should_trigger is None]:
        yield say("skills.plan.no_checks", cases=", ".join(bare[:10]))
    counted = sum(case.should_trigger is not False for case in cases)
    if counted and plan.setup.runs < (least := fewest_runs(counted)):
        yield say("skills.plan.too_few_runs", runs=least)
    if plan.baseline and digest(plan.baseline.files) == digest(plan.skill.files):
        yield say("skills.plan.same_versions")
    if plan.agent.kind == "claude" and plan.skill.skill.value("hooks"):
        yield say("skills.plan.hooks")
    if only_writing_to([], ["true"]) is None:
        yield say("skills.plan.unconfined")
    own = {file.data for name, file in plan.skill.files.items() if name.lower().endswith(".md")}
    if leaky := [each.case.label for each in plan.cases if any(file.data in own for file in each.inputs.values())]:
        yield say("skills.plan.skill_as_input", cases=", ".join(leaky[:10]))
