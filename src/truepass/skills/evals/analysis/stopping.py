"""Whether a sequential evaluation goes on after a look: for its verdict, or for a threshold that the user set."""

from truepass.core.stats.designs import USUAL_ROUNDS
from truepass.core.stats.lift import standard_score
from truepass.skills.evals.analysis.effect import could_win_on_price, measure_effect
from truepass.skills.evals.analysis.scores import scored_case
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import Thresholds

ROUNDS_TO_SEE_A_FALL = 6
"""Against a case that passed twice, it takes five failures to stand out from chance. This is the look after that."""


def fewest_rounds(thresholds: Thresholds) -> int:
    """A threshold is held against single cases or a bare estimate, which two runs of each do not support."""
    limits = (thresholds.min_lift, thresholds.min_pass_rate, thresholds.margin)
    return USUAL_ROUNDS if thresholds.fail_on_regression or any(limit is not None for limit in limits) else 1


def goes_on(iteration: Iteration, rounds: int, thresholds: Thresholds, pinned: Iteration | None) -> bool:
    """Whether more than this many rounds are worth their price. Raises InputError."""
    if rounds < fewest_rounds(thresholds):
        return True
    if thresholds.fail_on_regression:
        result = analyse(iteration, Thresholds(fail_on_regression=True), pinned)
        comparisons = [result.against_version, result.since if pinned or not result.against_version else None]
        if result.missed:
            # Chance parts the runs of an unstable case now and then, and each look gives it another try.
            is_lower = any(each.difference.high < 0 for each in comparisons if each and each.difference)
            is_noisy = any(len(set(runs)) > 1 for case in result.cases for runs in (case.subject, case.baseline))
            return rounds < ROUNDS_TO_SEE_A_FALL and is_noisy and not is_lower
        if rounds < ROUNDS_TO_SEE_A_FALL and any(each.falling for each in comparisons if each):
            return True
    cases = [scored_case(case, iteration.arms) for case in iteration.cases if case.facts.is_in_lift]
    effect = measure_effect(cases, iteration)
    if could_win_on_price(effect, cases, thresholds.margin):
        return True
    # More runs would not make up for missing grades that could turn the difference round.
    if rounds >= USUAL_ROUNDS and standard_score(effect.least_favourable) * standard_score(effect.strata) < 0:
        return False
    return iteration.design.goes_on(effect.least_favourable, rounds)
