"""Comparing an iteration with the ones before it: which cases were fixed, and which regressed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from math import comb
from pathlib import Path
from typing import NamedTuple

from truepass.core.stats.counts import at_least
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import Level, Stratum, lift, mean, tails
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.earlier import EarlierIterations
from truepass.skills.evals.records import CaseFacts, CaseRuns, EvalRun, Iteration
from truepass.skills.evals.storage.loading import inputs_of
from truepass.system.filesets import digest

_SIGNIFICANCE = 1 / 19
"""About 5%, and just enough for one case whose three runs all turn."""
_TAIL_OF_ONE_CASE = 0.01
"""Shared among the cases whose runs differ enough to reach it, as Tarone proposed."""
_STEEP_FALL = 0.6
"""As from three passes in three runs to one."""


class CaseTrend(StrEnum):
    REGRESSED = "regressed"
    FIXED = "fixed"
    WITHIN_NOISE = "within_noise"
    UNCHANGED = "unchanged"
    NEW = "new"
    """It has no graded check in common with a case of the earlier iteration."""


_OPPOSITE = {CaseTrend.FIXED: CaseTrend.REGRESSED, CaseTrend.REGRESSED: CaseTrend.FIXED}


class CaseChange(NamedTuple):
    case: str
    change: CaseTrend
    before: float | None
    now: float | None


class Since(NamedTuple):
    """How the arm under test has changed since an earlier iteration, or an earlier version."""

    iteration: str
    """The name of that iteration or version."""
    difference: Interval | None
    """The change in its pass rate, on the cases and checks that both iterations have."""
    cases: tuple[CaseChange, ...]
    differs_in: tuple[str, ...]
    """What changed besides the skill: any of `suite`, `agent`, `model` and `judge`."""
    in_doubt: tuple[str, ...] = ()
    """Cases that had results and now have none, or that fell as a regression does but among unstable cases."""
    falling: tuple[str, ...] = ()
    """Cases that fell steeply, or in all their runs, and have too few runs to rule out chance."""

    @property
    def has_regressed(self) -> bool:
        is_lower = self.difference is not None and self.difference.high < 0
        return is_lower or any(each.change is CaseTrend.REGRESSED for each in self.cases)

    @property
    def has_gained(self) -> bool:
        is_higher = self.difference is not None and self.difference.low > 0
        return is_higher or any(each.change is CaseTrend.FIXED for each in self.cases)


def since(earlier: EarlierIterations, iteration: Iteration) -> Since | None:
    """Compare each case with the latest iteration that has results for it. Raises InputError."""
    previous = earlier.previous
    if not previous:
        return None
    before = _earlier_runs(iteration, previous, earlier)
    strata = {
        case.facts.eval_name: _stratum(case, iteration.arms[0], before.get(case.path, [])) for case in iteration.cases
    }
    made_before = {run.facts.made for runs in before.values() for run in runs} - {None}
    same = {
        case.facts.eval_name
        for case in iteration.cases
        if any(run.facts.made in made_before for run in case.arms.get(iteration.arms[0], ()))
    }
    found = compared(previous.path.name, strata, iteration.design.level, same=same)
    return found._replace(differs_in=tuple(_differences(previous, iteration)))


def compared(before: str, strata: Mapping[str, Stratum], level: Level, *, same: Collection[str] = ()) -> Since:
    """Compare the scores of each case, now and in what is called `before`. Either side of a case may be empty.

    The cases in `same` have a run on both sides. Their task has not changed, and a run is no evidence about itself, so
    they take no part in any test.
    """
    unchanged = {name: CaseTrend.UNCHANGED for name in same if all(strata[name])}
    whole = {name: stratum for name, stratum in strata.items() if all(stratum) and name not in same}
    trends = dict(zip(whole, classified(list(whole.values())), strict=True)) | unchanged
    difference = Interval(0.0, 0.0, 0.0) if unchanged else None
    if whole:
        difference = lift(list(whole.values()), level).interval
    fell = [name for name, stratum in whole.items() if _is_falling(stratum)]
    return Since(
        iteration=before,
        difference=difference,
        cases=tuple(
            CaseChange(name, trends.get(name, CaseTrend.NEW), before=_mean_if_any(was), now=_mean_if_any(now))
            for name, (now, was) in strata.items()
        ),
        differs_in=(),
        in_doubt=tuple(name for name, stratum in strata.items() if _is_in_doubt(stratum, trends.get(name))),
        falling=tuple(name for name in fell if trends[name] is not CaseTrend.REGRESSED),
    )


def _earlier_runs(iteration: Iteration, previous: Iteration, earlier: EarlierIterations) -> dict[Path, list[EvalRun]]:
    """Return the earlier runs of each case by its folder, going back only for the cases that are still without any."""
    found = _counterparts(iteration.cases, previous)
    wanted: set[object] = set()
    further = earlier.further(lambda facts: _key(facts) in wanted)
    while lacking := [case for case in iteration.cases if case.path not in found]:
        wanted = {_key(case.facts) for case in lacking}
        older = next(further, None)
        if not older:
            break
        found |= _counterparts(lacking, older)
    return found


def _is_in_doubt(stratum: Stratum, trend: CaseTrend | None) -> bool:
    now, before = stratum
    if trend in (CaseTrend.REGRESSED, CaseTrend.UNCHANGED) or not before:
        return False
    return not now or has_fallen(stratum)


def _mean_if_any(values: Sequence[float]) -> float | None:
    return mean(values) if values else None


def has_fallen(stratum: Stratum) -> bool:
    """Whether this case would have regressed, were it the only one."""
    return classified([stratum]) == [CaseTrend.REGRESSED]


def classified(strata: Sequence[Stratum]) -> list[CaseTrend]:
    """Return the trend of each case, from its pass rates now and before.

    A case has changed if all its runs now are beyond all its runs before, and chance does not explain that. Among
    many runs one may be out of line, so it has also changed if a test of that case alone says so.
    """
    moves = [move_of(stratum) for stratum in strata]
    real = {move for move in _OPPOSITE if move in moves and _is_beyond_chance(move, strata, moves)}
    varying = sum(_least_tail(stratum) <= _TAIL_OF_ONE_CASE for stratum in strata)
    trends = []
    for (now, before), move in zip(strata, moves, strict=True):
        if move in real:
            trends.append(move)
        elif min(tails([(now, before)])) * max(varying, 1) <= _TAIL_OF_ONE_CASE:
            trends.append(CaseTrend.FIXED if mean(now) > mean(before) else CaseTrend.REGRESSED)
        elif abs(mean(now) - mean(before)) < 1e-9:
            trends.append(CaseTrend.UNCHANGED)
        else:
            trends.append(CaseTrend.WITHIN_NOISE)
    return trends


def _least_tail(stratum: Stratum) -> float:
    """Return what a test of this case alone would give if its runs had fallen as far apart as they can."""
    now, before = stratum
    runs = sorted([*now, *before])
    return min(min(tails([(runs[:size], runs[size:])])) for size in {len(now), len(before)})


def _is_falling(stratum: Stratum) -> bool:
    now, before = stratum
    return move_of(stratum) is CaseTrend.REGRESSED or mean(before) - mean(now) >= _STEEP_FALL


def move_of(stratum: Stratum) -> CaseTrend:
    """Return the trend that a case seems to have, before chance is taken into account."""
    now, before = stratum
    if min(now) > max(before):
        return CaseTrend.FIXED
    if max(now) < min(before):
        return CaseTrend.REGRESSED
    return CaseTrend.WITHIN_NOISE


def _is_beyond_chance(move: CaseTrend, strata: Sequence[Stratum], moves: Sequence[CaseTrend]) -> bool:
    """Whether more cases made this move than would if the runs of each case were shuffled between the iterations.

    Among many unstable cases a few move by chance. So that cases which were fixed do not hide one that broke, the
    test is also made with the cases that moved the other way taken as given.
    """
    opposite = _OPPOSITE[move]
    in_all = [_chance_of(move, stratum) for stratum in strata]
    in_the_rest = [
        _chance_of(move, stratum) / (1 - _chance_of(opposite, stratum))
        for stratum, made in zip(strata, moves, strict=True)
        if made is not opposite
    ]
    count = moves.count(move)
    return min(at_least(count, in_all), at_least(count, in_the_rest)) <= _SIGNIFICANCE + 1e-9


def _chance_of(move: CaseTrend, stratum: Stratum) -> float:
    """Return the chance that shuffling the case's runs makes this move. A tie at the boundary rules it out."""
    now, before = stratum
    runs = sorted([*now, *before], reverse=move is CaseTrend.FIXED)
    size = len(now)
    return 1 / comb(len(runs), size) if runs[size - 1] != runs[size] else 0.0


def _key(facts: CaseFacts) -> object:
    """Return what identifies a case across iterations: its prompts, or its name if another tool stored none."""
    return (facts.prompt, facts.turns) if facts.prompt else facts.eval_name


def _counterparts(cases: Sequence[CaseRuns], earlier: Iteration) -> dict[Path, list[EvalRun]]:
    """Return, by the folder of each case, its runs in the earlier iteration.

    Prompts may repeat, and names may be numbers that have moved. Among cases with the same prompts, the input files
    decide.
    """
    alike, found = defaultdict[object, dict[str, CaseRuns]](dict), {}
    for case in earlier.cases:
        alike[_key(case.facts)][case.facts.eval_name] = case

    @cache
    def by_inputs(key: object) -> dict[str, list[CaseRuns]]:
        grouped = defaultdict(list)
        for other in alike[key].values():
            grouped[digest(inputs_of(other.path))].append(other)
        return grouped

    for case in cases:
        key = _key(case.facts)
        match = alike[key].get(case.facts.eval_name)
        if any(other is not match for other in alike[key].values()):
            same_inputs = by_inputs(key).get(digest(inputs_of(case.path)), [])
            if len(same_inputs) == 1:
                match = same_inputs[0]
        if match and (runs := match.arms.get(earlier.arms[0])):
            found[case.path] = runs
    return found


def _stratum(case: CaseRuns, arm: str, earlier: list[EvalRun]) -> Stratum:
    """Return the case's pass rates now and before, on the checks that both iterations graded."""
    sides = {"now": case.arms.get(arm, []), "before": earlier}
    now, before = ({grade.text for run in runs for grade in run.grading.graded} for runs in sides.values())
    shared = now & before if now and before else now | before
    scored = scores.scored_case(case._replace(arms=sides), list(sides), lambda grade: grade.text in shared)
    return scores.values_of(scored.subject, scores.rate), scores.values_of(scored.baseline, scores.rate)


def _differences(previous: Iteration, iteration: Iteration) -> Iterator[str]:
    """Yield the conditions that are known for both iterations and differ."""
    old, new = _conditions(previous), _conditions(iteration)
    if not (old["suite"] and new["suite"]):
        # Another tool's iteration has no digest of its suite.
        old["suite"] = {_key(case.facts) for case in previous.cases}
        new["suite"] = {_key(case.facts) for case in iteration.cases}
    return (name for name in new if old[name] and new[name] and old[name] != new[name])


def _conditions(iteration: Iteration) -> dict[str, object]:
    manifest, judging = iteration.manifest, iteration.judging
    runs = [run for case in iteration.cases for run in case.arms.get(iteration.arms[0], ())]
    return {
        "suite": manifest and manifest.suite_digest,
        "agent": manifest and (manifest.setup.agent, manifest.setup.agent_command, manifest.setup.invoke),
        "model": {run.facts.model for run in runs if run.facts.model},
        "judge": judging and (judging.identity, judging.votes),
    }
