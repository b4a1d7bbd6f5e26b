"""An iteration against the one before it: which cases were fixed, and which regressed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache
from math import comb
from pathlib import Path
from typing import NamedTuple

from truepass.core.stats.counts import at_least
from truepass.core.stats.intervals import Interval
from truepass.core.stats.lift import Stratum, lift, mean
from truepass.skills.evals.analysis import scores
from truepass.skills.evals.analysis.earlier import Earlier
from truepass.skills.evals.records import CaseFacts, CaseRuns, EvalRun, Iteration
from truepass.skills.evals.storage.loading import inputs_of
from truepass.system.filesets import digest

_SIGNIFICANCE = 1 / 19
"""About 5%, and just enough for one case whose three runs all turn."""


class CaseTrend(StrEnum):
    REGRESSED = "regressed"
    FIXED = "fixed"
    WITHIN_NOISE = "within_noise"
    UNCHANGED = "unchanged"
    NEW = "new"
    """It has no graded check in common with a case of the earlier iteration."""


class CaseChange(NamedTuple):
    case: str
    change: CaseTrend
    before: float | None
    now: float | None


class Since(NamedTuple):
    iteration: str
    difference: Interval | None
    """In the pass rate of the arm under test, on the cases and checks that both have."""
    cases: tuple[CaseChange, ...]
    differs_in: tuple[str, ...]
    """Of `suite`, `agent`, `model` and `judge`: what changed besides the skill."""
    in_doubt: tuple[str, ...] = ()
    """Cases that had results and now have none, or that fell as a regression does but among unstable cases."""

    @property
    def has_regressed(self) -> bool:
        is_lower = self.difference is not None and self.difference.high < 0
        return is_lower or any(each.change is CaseTrend.REGRESSED for each in self.cases)

    @property
    def has_gained(self) -> bool:
        is_higher = self.difference is not None and self.difference.low > 0
        return is_higher or any(each.change is CaseTrend.FIXED for each in self.cases)


def since(earlier: Earlier, iteration: Iteration) -> Since | None:
    """Each case is held against the latest iteration that has results for it. Raises InputError."""
    if not (previous := earlier.previous):
        return None
    before, wanted = _counterparts(iteration.cases, previous), set[object]()
    further = earlier.further(lambda facts: _key(facts) in wanted)
    while lacking := [case for case in iteration.cases if case.path not in before]:
        wanted = {_key(case.facts) for case in lacking}
        if not (each := next(further, None)):
            break
        before |= _counterparts(lacking, each)
    strata = {
        case.facts.eval_name: _stratum(case, iteration.arms[0], before.get(case.path, [])) for case in iteration.cases
    }
    compared = {name: stratum for name, stratum in strata.items() if all(stratum)}
    changes = dict(zip(compared, classified(list(compared.values())), strict=True))
    cases = tuple(
        CaseChange(name, changes.get(name, CaseTrend.NEW), *(mean(side) if side else None for side in stratum[::-1]))
        for name, stratum in strata.items()
    )
    in_doubt = tuple(
        name
        for name, (now, was) in strata.items()
        if changes.get(name) is not CaseTrend.REGRESSED and was and (not now or has_fallen((now, was)))
    )
    difference = lift(list(compared.values())).interval if compared else None
    return Since(previous.path.name, difference, cases, tuple(_differences(previous, iteration)), in_doubt)


def has_fallen(stratum: Stratum) -> bool:
    """Whether this case would have regressed, were it the only one."""
    return classified([stratum]) == [CaseTrend.REGRESSED]


def classified(strata: Sequence[Stratum]) -> list[CaseTrend]:
    """A case has changed if all its runs now are beyond all its runs before, and chance does not explain that.

    Among many unstable cases a few part by chance, so the cases that part one way are held against the number that
    they and the unstable ones would give, were the runs of each dealt out anew. So that cases which were
    fixed do not hide one that broke, that is also tried with the cases that part the other way taken as given.
    """
    sides = [(min(now) > max(before)) - (max(now) < min(before)) for now, before in strata]

    def is_real(side: int) -> bool:
        chances = [(_chance_of_parting(each, side), _chance_of_parting(each, -side)) for each in strata]
        of_all = [own for own, _other in chances]
        of_rest = [own / (1 - other) for (own, other), went in zip(chances, sides, strict=True) if went != -side]
        return min(at_least(sides.count(side), each) for each in (of_all, of_rest)) <= _SIGNIFICANCE + 1e-9

    real = {
        side: change
        for side, change in ((1, CaseTrend.FIXED), (-1, CaseTrend.REGRESSED))
        if side in sides and is_real(side)
    }
    return [
        real.get(side) or (CaseTrend.UNCHANGED if abs(mean(now) - mean(before)) < 1e-9 else CaseTrend.WITHIN_NOISE)
        for (now, before), side in zip(strata, sides, strict=True)
    ]


def _chance_of_parting(stratum: Stratum, side: int) -> float:
    runs, size = sorted([*stratum[0], *stratum[1]], reverse=side > 0), len(stratum[0])
    return 1 / comb(len(runs), size) if runs[size - 1] != runs[size] else 0.0


def _key(facts: CaseFacts) -> object:
    return (facts.prompt, facts.turns) if facts.prompt else facts.eval_name


def _counterparts(cases: Sequence[CaseRuns], earlier: Iteration) -> dict[Path, list[EvalRun]]:
    """The earlier runs of each case. Prompts may repeat, and names may be numbers that moved: the inputs then tell."""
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
        others = alike[key := _key(case.facts)]
        match = others.get(case.facts.eval_name)
        if len(others) > bool(match) and len(same := by_inputs(key).get(digest(inputs_of(case.path)), [])) == 1:
            match = same[0]
        if match and (runs := match.arms.get(earlier.arms[0])):
            found[case.path] = runs
    return found


def _stratum(case: CaseRuns, arm: str, earlier: list[EvalRun]) -> Stratum:
    """On the checks that both iterations graded."""
    sides = {"now": case.arms.get(arm, []), "before": earlier}
    now, before = ({grade.text for run in runs for grade in run.grading.graded} for runs in sides.values())
    shared = now & before if now and before else now | before
    scored = scores.scored_case(case._replace(arms=sides), list(sides), lambda grade: grade.text in shared)
    return scores.values_of(scored.subject, scores.rate), scores.values_of(scored.baseline, scores.rate)


def _differences(previous: Iteration, iteration: Iteration) -> Iterator[str]:
    def facts(each: Iteration) -> dict[str, object]:
        manifest, runs = each.manifest, [run for case in each.cases for run in case.arms.get(each.arms[0], ())]
        return {
            "suite": manifest.suite_digest if manifest else None,
            "agent": manifest and (manifest.setup.agent, manifest.setup.agent_command, manifest.setup.invoke),
            "model": {run.facts.model for run in runs if run.facts.model},
            "judge": manifest and manifest.judging and (manifest.judging.identity, manifest.judging.votes),
        }

    old, new = facts(previous), facts(iteration)
    if not (old["suite"] and new["suite"]):
        old["suite"], new["suite"] = ({_key(case.facts) for case in each.cases} for each in (previous, iteration))
    return (name for name in new if old[name] and new[name] and old[name] != new[name])
