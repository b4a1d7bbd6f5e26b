"""From a user's flags to a plan: a new iteration, or the rest of the last one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from truepass.agents.headless.records import COMMAND, Agent
from truepass.agents.toolnames import permissions_in
from truepass.errors import InputError
from truepass.filesets import digest
from truepass.judge.models import NONE, Model, family_of, model_named
from truepass.judge.rubrics import DEFAULT
from truepass.language import Message, say
from truepass.masking import mask
from truepass.skills.bundles import bundle_of
from truepass.skills.evals import plan as plans
from truepass.skills.evals.baselines import baseline_for, snapshot
from truepass.skills.evals.loading import read_iteration, read_manifest
from truepass.skills.evals.plan import EvalPlan
from truepass.skills.evals.records import MANIFEST, Manifest, Setup
from truepass.skills.evals.storing import numbered
from truepass.skills.options import RUNS, JudgeOptions, RunOptions
from truepass.skills.skillfile import SkillFile
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Kind
from truepass.skills.suites.rubricfile import read_rubric
from truepass.stats.lift import fewest_runs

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

    def __post_init__(self) -> None:
        if self.invoke not in (None, *INVOCATIONS):
            raise InputError(f"--invoke {self.invoke}: expected {' or '.join(INVOCATIONS)}")


def make_plan(skill: SkillFile, what: EvalOptions, how: RunOptions, judging: JudgeOptions) -> EvalPlan:
    """Writes nothing. Raises InputError."""
    workspace = Path(os.path.abspath(how.workspace)) if how.workspace else places.workspace_of(skill.folder)
    resumed, earlier = _last_of_ours(workspace, skill) if how.resume else (None, None)
    if how.resume and not earlier:
        raise InputError(f"--resume: {workspace} holds no iteration of {skill.name} that truepass started")
    setup, agent = _setup(skill, what, how, workspace, earlier.setup if earlier else None)
    suite_path = Path(os.path.normpath(workspace.resolve() / setup.evals))
    suite = read_suite(suite_path, skill=skill.name, skill_folder=skill.folder)
    rubric_path = Path(os.path.normpath(workspace.resolve() / setup.rubric))
    rubric = DEFAULT if setup.rubric == "default" else read_rubric(rubric_path) if setup.rubric else None
    chosen = [
        case._replace(rubric=case.rubric or rubric) for case in plans.chosen_cases(suite, setup.cases, setup.tags)
    ]
    live = bundle_of(skill, without=[suite_path, workspace])
    if resumed:
        bundle = snapshot(resumed, "skill")
        baseline = snapshot(resumed, "baseline") if setup.baseline else None
    else:
        bundle, baseline = live, baseline_for(setup.baseline, live, workspace)
    key = (tuple(agent), setup.invoke, plans.allowed_for(bundle, baseline, setup), baseline and digest(baseline.files))
    cases = plans.planned_cases(suite, chosen, skill.folder, baseline_key=key)
    if earlier and plans.suite_digest(cases) != earlier.suite_digest:
        raise InputError(
            f"--resume: the cases have changed since {resumed}. Undo that, or start anew without --resume."
        )
    named = judging.judge or (earlier.judging.judge if earlier and earlier.judging else None)
    is_needed = any(plans.has_prose(case) or case.rubric for case in chosen)
    judge = _judge(named, agent)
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
    )
    if what.reuse_baseline:
        plan = replace(plan, reusable=_reusable(plan))
    notes = [say("skills.plan.skill_changed")] * (digest(live.files) != digest(bundle.files))
    notes += [say("skills.plan.nothing_reusable")] * (what.reuse_baseline and not plan.reusable and not resumed)
    return replace(plan, warnings=(*notes, *_warnings(plan, is_needed)))


def shared_family(judge: Model, agent: Agent, model: str | None = None) -> str | None:
    family = family_of(judge.name, judge.kind if judge.is_cli else None)
    return family if family == family_of(model, agent.model, agent.kind) else None


def _last_of_ours(workspace: Path, skill: SkillFile, before: Path | None = None) -> tuple[Path | None, Manifest | None]:
    for iteration in reversed(numbered(workspace, "iteration").values()):
        manifest = read_manifest(iteration) if iteration != before and (iteration / MANIFEST).exists() else None
        if manifest and (
            manifest.skill == skill.name or manifest.skill_path == plans.relative(skill.folder, workspace)
        ):
            return iteration, manifest
    return None, None


def _setup(
    skill: SkillFile, what: EvalOptions, how: RunOptions, workspace: Path, earlier: Setup | None
) -> tuple[Setup, Agent]:
    agent = how.chosen_agent() if how.agent or how.agent_command or not earlier else None
    evals = (
        Path(what.evals)
        if what.evals
        else None
        if earlier
        else places.required_suite(skill.folder, workspace / "evals", workspace)
    )
    is_default = str(what.rubric).lower() == "default"
    given = {
        "agent": agent and agent.kind,
        "agent_command": agent and mask(agent.command),
        "model": how.model,
        "runs": how.runs,
        "invoke": what.invoke,
        "baseline": "" if str(what.baseline).lower() == NONE and what.baseline else what.baseline,
        "allow_tools": tuple(permissions_in(" ".join(how.allow_tools))) or None,
        "evals": evals and plans.relative(evals, workspace),
        "rubric": what.rubric and ("default" if is_default else plans.relative(Path(what.rubric), workspace)),
        "cases": tuple(what.cases) or None,
        "tags": tuple(what.tags) or None,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    if not earlier:
        setup = msgspec.convert({"runs": RUNS, "invoke": INVOCATIONS[0]} | chosen, Setup)
    elif other := next((name for name, value in chosen.items() if value != getattr(earlier, name)), None):
        flag = f"--{other.replace('_', '-')}".replace("--cases", "--case").replace("--tags", "--tag")
        raise InputError(
            f"--resume: the iteration has {flag} {getattr(earlier, other) or 'unset'}. Leave that out, or start anew."
        )
    else:
        setup = earlier
    if not agent and "[masked]" in setup.agent_command:
        raise InputError(
            "--resume: the agent's command holds a secret, which was not stored. Give --agent-command again."
        )
    return setup, Agent(setup.agent, setup.model, agent.command if agent else setup.agent_command)


def _judge(named: str | None, agent: Agent) -> Model | None:
    """Nothing is sent to a model that the user did not choose, so `--agent-command` has no judge by default."""
    if named is None:
        return None if agent.kind == COMMAND else Model(agent.kind)
    return None if named.strip().lower() == NONE else model_named(named)


def _reusable(plan: EvalPlan) -> dict[tuple[str, int], Path]:
    path, _manifest = _last_of_ours(plan.workspace, plan.skill.skill, before=plan.resumed)
    earlier = {case.facts.baseline_key: case for case in read_iteration(path).cases} if path else {}
    found: dict[tuple[str, int], Path] = {}
    for planned in plan.cases:
        # Taken once, so that two cases with one prompt do not share their runs.
        case = earlier.pop(planned.facts.baseline_key, None)
        for number, run in enumerate(case.arms.get(plan.arms[1], [])[: plan.setup.runs] if case else (), 1):
            if not (plan.resumed and plans.Slot(planned, plan.arms[1], number).path(plan.resumed).exists()):
                found[planned.folder, number] = run.path
    return found


def _warnings(plan: EvalPlan, needs_judge: bool) -> Iterator[Message]:
    cases = [planned.case for planned in plan.cases]
    if plan.suite.ignored:
        yield say("skills.plan.ignored", keys=", ".join(plan.suite.ignored))
    if needs_judge and not plan.judge:
        yield say(
            "skills.plan.no_judge", count=sum(check.kind is Kind.PROSE for case in cases for check in case.graded)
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
    own = {file.data for name, file in plan.skill.files.items() if name.lower().endswith(".md")}
    if leaky := [each.case.label for each in plan.cases if any(file.data in own for file in each.inputs.values())]:
        yield say("skills.plan.skill_as_input", cases=", ".join(leaky[:10]))
