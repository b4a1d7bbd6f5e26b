"""Which trigger tests and evaluations a skill needs, and against what."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import clipped, say
from truepass.core.verdict import Verdict
from truepass.skills.check.records import ChangeKind, Reason, SkillCheckOptions
from truepass.skills.check.survey import SurveyedSkill
from truepass.skills.check.weakening import DroppedTests, dropped_tests
from truepass.skills.evals.planning.plan import names_of
from truepass.skills.evals.planning.planner import EvalOptions
from truepass.skills.evals.results import Thresholds
from truepass.skills.suites.finding import SkillTests, find_tests
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Case, Suite
from truepass.skills.triggers.plan import TriggerOptions
from truepass.skills.triggers.queries import QuerySet


class EvalStep(NamedTuple):
    what: EvalOptions
    thresholds: Thresholds
    is_former: bool = False
    """It runs the base's cases that the branch drops or alters."""


class TriggerStep(NamedTuple):
    what: TriggerOptions
    dropped: QuerySet | None = None
    """The base's queries that the branch drops or relabels, if it runs those."""


class SkillSteps(NamedTuple):
    steps: tuple[EvalStep | TriggerStep, ...] = ()
    reasons: tuple[Reason, ...] = ()


def steps_for(found: SurveyedSkill, what: SkillCheckOptions, thresholds: Thresholds, base: str | None) -> SkillSteps:
    """Return the steps for a skill, and what to say of its tests. `base` is the commit that it is held against."""
    change = found.change
    if change.kind is ChangeKind.NONE or found.row.verdict is not Verdict.PASS:
        return SkillSteps()
    if found.tests.problem:
        return SkillSteps((), (Reason(Verdict.SPEC_DEFECT, say("skill_check.reason.text", text=found.tests.problem)),))
    baseline = what.evaluation.baseline or (base if _has_version_to_beat(found) else None)
    is_gated = baseline is not None and baseline.lower() != "none"
    dropped = dropped_tests(found.skill, found.tests, change.former, change.files) if change.former else None

    # The present tests come last, so that theirs is the iteration that `skill review` opens.
    steps = list(_former_steps(found, dropped, what, baseline)) if dropped and is_gated else []
    evaluation = _chosen(found, what.evaluation)
    compares = is_gated and (_may_fire_differently(found) or what.evaluation.baseline is not None)
    has_minimum = what.triggers.min_precision is not None or what.triggers.min_recall is not None
    # The evaluation runs a suite's labelled cases anyway. Putting them as queries too adds nothing without a gate.
    is_repeat = evaluation is not None and _suite_is_queries(found.tests) and not (compares or has_minimum)
    if found.tests.queries and found.skill.fires_by_itself and not is_repeat:
        against = baseline if compares else None
        steps.append(TriggerStep(replace(what.triggers, baseline=against, fail_on_regression=compares)))
    if evaluation:
        # Without a base, the flag has its usual meaning. With one, an unaltered skill has nothing to regress from.
        gates = is_gated or (thresholds.fail_on_regression and base is None)
        steps.append(EvalStep(replace(evaluation, baseline=baseline), replace(thresholds, fail_on_regression=gates)))
    reasons = (*_on_dropped(dropped), *_on_untested(found, evaluation))
    return SkillSteps(tuple(steps), reasons)


def cases_of(found: SurveyedSkill) -> tuple[Case, ...]:
    """Return the cases of the skill's suite; none if there is none that can be read."""
    suite = _suite_of(found)
    return suite.cases if suite else ()


def _suite_of(found: SurveyedSkill) -> Suite | None:
    with suppress(InputError):
        if found.tests.suite:
            return read_suite(found.tests.suite, skill=found.skill.name, skill_folder=found.skill.folder)
    return None


def _suite_is_queries(tests: SkillTests) -> bool:
    return tests.queries == (tests.suite,)


def _has_version_to_beat(found: SurveyedSkill) -> bool:
    """A skill whose tests alone changed equals its base, and a base that no agent could load is no rival."""
    change = found.change
    return change.kind is ChangeKind.NEW or (
        change.kind.alters_skill and bool(change.former and change.former.description)
    )


def _may_fire_differently(found: SurveyedSkill) -> bool:
    """An agent picks a skill by its front matter, and by whatever its plugin's hooks say."""
    former = found.change.former
    return not former or former.front != found.skill.front or found.change.shares_changes


def _chosen(found: SurveyedSkill, what: EvalOptions) -> EvalOptions | None:
    """Return the options with those of `--case` and `--tag` that this suite has, or None if no case is to be graded."""
    cases = cases_of(found)
    names = [name for name in what.cases if any(name.casefold() in names_of(case) for case in cases)]
    tags = [tag for tag in what.tags if any(tag in case.tags for case in cases)]
    if (what.cases or what.tags) and not (names or tags):
        return None
    is_graded = any(case.graded or case.rubric or what.rubric for case in cases)
    return replace(what, cases=names, tags=tags) if is_graded else None


def _former_steps(
    found: SurveyedSkill, dropped: DroppedTests, what: SkillCheckOptions, baseline: str | None
) -> Iterator[EvalStep | TriggerStep]:
    """Hold the skill to the tests that the branch takes away, or it could delete each one that it breaks."""
    if dropped.queries and _may_fire_differently(found) and found.skill.fires_by_itself:
        options = TriggerOptions(
            queries=dropped.tests.queries[0],
            max_steps=what.triggers.max_steps,
            baseline=baseline,
            fail_on_regression=True,
        )
        yield TriggerStep(options, QuerySet(dropped.tests.queries, dropped.queries))
    if dropped.cases and found.change.former:
        evaluation = replace(
            what.evaluation,
            evals=dropped.tests.suite,
            suite_home=found.change.former.folder,
            baseline=baseline,
            cases=[case.label for case in dropped.cases],
            tags=(),
        )
        yield EvalStep(evaluation, Thresholds(fail_on_regression=True), is_former=True)


def _on_dropped(dropped: DroppedTests | None) -> Iterator[Reason]:
    if dropped and dropped.cases:
        names = clipped(", ".join(case.label for case in dropped.cases), 200)
        yield Reason(Verdict.PASS, say("skill_check.reason.dropped_cases", count=len(dropped.cases), names=names))
    if dropped and dropped.queries and not (dropped.cases and _suite_is_queries(dropped.tests)):
        yield Reason(Verdict.PASS, say("skill_check.reason.dropped_queries", count=len(dropped.queries)))


def _on_untested(found: SurveyedSkill, evaluation: EvalOptions | None) -> Iterator[Reason]:
    """A change that nothing could have failed is no pass."""
    skill, former = found.skill, found.change.former
    if not found.change.kind.alters_skill:
        return
    if former and former.fires_by_itself and not skill.fires_by_itself and find_tests(former).queries:
        yield Reason(Verdict.NEEDS_HUMAN, say("skill_check.reason.switched_off"))
    is_reworded = former is not None and former.description != skill.description
    if evaluation:
        if is_reworded and skill.fires_by_itself and not found.tests.queries:
            # An agent that is told to use a skill does so whatever its description says.
            verdict = Verdict.PASS if _is_left_to_fire(found, evaluation) else Verdict.NEEDS_HUMAN
            yield Reason(verdict, say("skill_check.reason.no_queries", path=found.row.path))
    elif not (found.tests.queries and skill.fires_by_itself and _changes_only_description(found)):
        key = "no_cases" if found.tests.suite else "no_suite"
        yield Reason(Verdict.NEEDS_HUMAN, say(f"skill_check.reason.{key}", path=found.row.path))


def _is_left_to_fire(found: SurveyedSkill, evaluation: EvalOptions) -> bool:
    suite = _suite_of(found)
    return (evaluation.invoke or (suite and suite.invoke)) == "natural"


def _changes_only_description(found: SurveyedSkill) -> bool:
    skill, former = found.skill, found.change.former
    if not former or former.body != skill.body or set(found.change.files) - {skill.path, *found.tests.sources}:
        return False
    return {**(former.front or {}), "description": None} == {**(skill.front or {}), "description": None}
