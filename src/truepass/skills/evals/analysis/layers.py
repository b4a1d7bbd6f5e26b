"""Describing each arm, each case and each check. Nothing here decides the verdict."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from truepass.core.stats.counts import all_of
from truepass.core.stats.lift import lift, mean
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.scores import Measure, Scored, ScoredCase, strata_of, values_of
from truepass.skills.evals.results import Arm, CaseResult, Share, Slice


def arm_summary(name: str, side: int, cases: Sequence[ScoredCase]) -> Arm:
    """`side` is 0 for the arm under test, and 1 for the baseline."""

    def own(case: ScoredCase) -> list[Scored]:
        return case.baseline if side else case.subject

    counted = [case for case in cases if case.case.facts.is_in_lift]

    def cells(measure: Measure) -> list[Sequence[float]]:
        paired = [stratum[side] for stratum in strata_of(counted, measure)]
        return paired or [values for case in counted if (values := values_of(own(case), measure))]

    def level(measure: Measure) -> float | None:
        return round(mean([mean(cell) for cell in found]), 6) if (found := cells(measure)) else None

    runs = [scored.run for case in cases for scored in own(case)]
    traced = {case.name: [each.run.facts for each in own(case) if each.run.facts.traced] for case in cases}
    wanted = [bool(facts.fired) for case in counted for facts in traced[case.name]]
    unwanted = [bool(f.fired) for case in cases if not case.case.facts.is_in_lift for f in traced[case.name]]
    has_skill = name != "without_skill"
    process = [
        g.passed
        for run in runs
        for g in (*run.grading.grades, *run.grading.aside)
        if g.process and g.passed is not None
    ]
    tools = Counter[str]()
    for run in runs:
        tools.update(run.facts.tools)
    successes = cells(scores.success)
    tries = min(map(len, successes), default=0)
    return Arm(
        name=name,
        runs=len(runs),
        errors=sum(len(case.case.errors.get(name, ())) for case in cases),
        fired=_share(wanted * has_skill),
        fired_wrongly=_share(unwanted * has_skill),
        tools={tool: round(calls / len(runs), 2) for tool, calls in tools.most_common()},
        process_checks=_share(process),
        denied=sum(bool(run.facts.denials) for run in runs),
        overclaims=_share([bool(run.facts.overclaims) for run in runs if run.facts.traced]),
        false_statements=sum(claim.verified is False for run in runs for claim in run.grading.claims),
        pass_rate=level(scores.own_rate),
        success=level(scores.success),
        rubric=None if (rubric := level(scores.rubric)) is None else round(1 + 4 * rubric, 4),
        pass_k=mean([all_of(round(sum(cell)), len(cell), tries) for cell in successes]) if successes else None,
        k=tries,
        seconds=level(lambda each: each.run.facts.seconds),
        tokens=level(lambda each: each.run.facts.tokens),
        cost=level(lambda each: each.run.facts.cost),
        output_characters=level(lambda each: each.run.facts.output_characters),
    )


def case_result(case: ScoredCase, measure: Measure) -> CaseResult:
    subject, baseline = (tuple(round(x, 6) for x in values_of(runs, measure)) for runs in (case.subject, case.baseline))
    facts = case.case.facts
    is_compared = subject and baseline and facts.is_in_lift
    difference = round(mean(subject) - mean(baseline), 5) + 0.0 if is_compared else None
    errors = sum(map(len, case.case.errors.values()))
    fired = _share([bool(each.run.facts.fired) for each in case.subject if each.run.facts.traced])
    return CaseResult(case.name, facts.tags, facts.should_trigger, subject, baseline, difference, errors, fired)


def slices(cases: Sequence[ScoredCase], measure: Measure) -> tuple[Slice, ...]:
    """The worst first: those below their baseline, then by how little passes."""
    tagged = defaultdict(list)
    for case in cases:
        for tag in case.case.facts.tags:
            tagged[tag].append(case)
    found = [
        Slice(
            tag,
            len(strata),
            mean([mean(a) for a, _ in strata]),
            mean([mean(b) for _, b in strata]),
            lift(strata).interval,
        )
        for tag, members in tagged.items()
        if (strata := strata_of(members, measure))
    ]
    return tuple(sorted(found, key=lambda each: (min(each.lift.estimate, 0), each.subject, each.lift.estimate)))


def uniform_checks(cases: Sequence[ScoredCase], *, passed: bool) -> tuple[str, ...]:
    """The checks with this result in every graded run of both arms, in every case that has them."""
    seen: dict[str, set[tuple[int, bool | None]]] = defaultdict(set)
    for case in cases:
        for side, runs in enumerate((case.subject, case.baseline)):
            for grade in (grade for each in runs for grade in each.run.grading.graded):
                seen[grade.text].add((side, grade.passed))
    return tuple(text for text, results in seen.items() if results == {(0, passed), (1, passed)})


def omitted_steps(cases: Sequence[ScoredCase]) -> dict[str, Share]:
    failed = defaultdict(list)
    for grading in (each.run.grading for case in cases for each in case.subject):
        for grade in (*grading.grades, *grading.aside):
            if grade.process and grade.passed is not None:
                failed[grade.text].append(not grade.passed)
    return {text: _share(results) for text, results in failed.items() if any(results)}


def weak_checks(cases: Sequence[ScoredCase]) -> dict[str, str]:
    """Those that the judge objected to in at least half of the runs."""
    comments = defaultdict(list)
    for grade in (g for case in cases for each in (*case.subject, *case.baseline) for g in each.run.grading.grades):
        comments[grade.text].append(grade.flaw)
    common = {text: Counter(filter(None, flaws)).most_common(1) for text, flaws in comments.items()}
    return {text: found[0][0] for text, found in common.items() if found and found[0][1] * 2 >= len(comments[text])}


def _share(truths: Sequence[bool]) -> Share:
    return Share(sum(truths), len(truths))
