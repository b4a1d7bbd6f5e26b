"""`--fail-on-regression`: what an iteration is held against, and whether it got worse than that."""

from collections.abc import Sequence
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.core.stats.lift import Stratum
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.earlier import EarlierIterations
from truepass.skills.evals.analysis.history import CaseTrend, Since, compared, move_of
from truepass.skills.evals.analysis.scores import ScoredCase
from truepass.skills.evals.records import ARMS_AGAINST_OLD_SKILL, Iteration
from truepass.skills.former import version_name


class RegressionRuling(NamedTuple):
    missed: tuple[Message, ...] = ()
    is_open: bool = False
    """Whether a regression could have gone unseen."""
    warnings: tuple[Message, ...] = ()


def against_version(iteration: Iteration, cases: Sequence[ScoredCase]) -> Since | None:
    """Hold each case against the baseline arm, if that stands for an earlier version. Otherwise return None.

    For a skill that the named revision lacks, the earlier version is no skill.
    """
    named = iteration.manifest.setup.baseline if iteration.manifest else ""
    has_old_skill = iteration.arms[1] == ARMS_AGAINST_OLD_SKILL[1]
    if not (named or has_old_skill):
        return None
    held = [case for case in cases if has_old_skill or case.is_in_lift]
    strata = {case.name: _stratum(case) for case in held}
    found = compared(version_name(named) or iteration.arms[1], strata, iteration.design.level)
    regressed = {each.case for each in found.cases if each.change is CaseTrend.REGRESSED}
    in_doubt = (case.name for case in held if case.name not in regressed and _is_in_doubt(case, strata[case.name]))
    return found._replace(in_doubt=tuple(in_doubt))


def _stratum(case: ScoredCase) -> Stratum:
    """Return the case's scores in both arms: pass rates, or the rubric's for a case without graded checks."""
    measure = scores.rate if scores.values_of(case.both_arms, scores.rate) else scores.rubric
    return scores.values_of(case.subject, measure), scores.values_of(case.baseline, measure)


def _is_in_doubt(case: ScoredCase, stratum: Stratum) -> bool:
    """Whether all runs of the case fell, if only by chance; or an arm lacks a score or a grade that it should have."""
    if all(stratum):
        return move_of(stratum) is CaseTrend.REGRESSED or _lost_a_grade(case)
    return bool(any(stratum) or case.case.facts.assertions or any(case.case.errors.values()))


def _lost_a_grade(case: ScoredCase) -> bool:
    """Whether a check that the earlier version passed is ungraded in every run now. No pass rate shows that."""
    passed = {grade.text for each in case.baseline for grade in each.run.grading.graded if grade.passed}
    return bool(passed & scores.never_graded([each.run for each in case.subject]))


def rule_on_regression(
    version: Since | None, history: Since | None, earlier: EarlierIterations, *, unfinished: int
) -> RegressionRuling:
    """Rule on the comparison with an earlier version, or else with earlier iterations. A pinned one always counts.

    `unfinished` is the number of planned runs that were never made.
    """
    counts_history = version is None or earlier.is_pinned
    comparisons = [version] if version else []
    if counts_history and history:
        comparisons.append(history)
    missed = tuple(
        say("loop.report.regression", iteration=each.iteration) for each in comparisons if each.has_regressed
    )
    has_compared = any(each.difference for each in comparisons)
    could_hide_one = unfinished or any(each.in_doubt for each in comparisons) or (counts_history and earlier.unreadable)
    warnings = () if has_compared or version else (say("loop.report.alone"),)
    return RegressionRuling(missed, bool(could_hide_one) or not has_compared, warnings)
