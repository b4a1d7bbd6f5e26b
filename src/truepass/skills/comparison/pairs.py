"""A blind comparison of two arms or two iterations, run against run."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message
from truepass.core.stats.counts import sign_test
from truepass.core.stats.intervals import Interval, proportion
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, is_cut_off
from truepass.judge.evidence import Evidence
from truepass.judge.pairs import ASPECTS, prefer
from truepass.judge.session import Judge
from truepass.skills.comparison.blinding import veil_for
from truepass.skills.evals.analysis.verdict import unseen
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.storage.loading import read_work


class Pairing(NamedTuple):
    case: str
    first: Path
    second: Path


class Tally(NamedTuple):
    """For the first side."""

    wins: int
    losses: int
    ties: int
    win_rate: Interval | None
    """A tie counts half."""


class ComparedPair(NamedTuple):
    case: str
    first: str
    second: str
    winners: dict[str, str | None]
    """By aspect: `first`, `second`, `tie`, or None if it is unscored."""
    orders_agree: bool | None
    reasons: tuple[str, str]
    votes: tuple[tuple[str | None, ...], ...] = ()
    raw: str = ""
    unreadable: tuple[str, ...] = ()
    cut: tuple[str, ...] = ()
    pleas: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ComparisonResult:
    first: str
    second: str
    judge: str
    winner: str | None
    """The name of the side that wins more pairs than chance allows, if any."""
    overall: Tally
    content: Tally
    structure: Tally
    disagreements: int
    """Pairs on which the two orders differ. They are among the ties."""
    split_votes: int
    unscored: int
    pairs: tuple[ComparedPair, ...]
    stop: Halt | None
    warnings: tuple[Message, ...] = ()
    path: str = ""

    @property
    def exit_code(self) -> int:
        return 0 if self.overall.win_rate and not is_cut_off(self.stop) else Verdict.CANNOT_RUN.exit_code


def pairings(first: Iteration, first_arm: str, second: Iteration, second_arm: str) -> Iterator[Pairing]:
    """Each run stands in one pair, so that the pairs are independent. Cases are matched by their prompts."""
    others = {(case.facts.prompt, case.facts.turns, case.facts.eval_name): case for case in second.cases}
    by_prompt = {key[:2]: case for key, case in others.items() if key[0]}
    for case in first.cases:
        key = (case.facts.prompt, case.facts.turns, case.facts.eval_name)
        if (other := others.get(key) or by_prompt.get(key[:2])) and case.facts.is_in_lift:
            sides = (
                [run for run in each.runs_of(arm) if os.path.isdir(run.path / "outputs")]
                for each, arm in ((case, first_arm), (other, second_arm))
            )
            yield from (Pairing(case.facts.eval_name, one.path, two.path) for one, two in zip(*sides, strict=False))


def compare_pair(judge: Judge, pairing: Pairing, names: Sequence[str], characters: int) -> ComparedPair:
    """The tool calls are left out, since they show the skill being loaded. Raises Halted."""
    runs = (str(pairing.first), str(pairing.second))
    try:
        works = [read_work(path)._replace(steps=None) for path in (pairing.first, pairing.second)]
    except InputError as error:
        return ComparedPair(pairing.case, *runs, dict.fromkeys(ASPECTS), None, (str(error), str(error)))
    veil = veil_for(names, " ".join(works[0].prompts))
    shown = [Evidence(work, limit=characters // 2, veil=veil) for work in works]
    found = prefer(judge, *shown)
    return ComparedPair(
        pairing.case,
        *runs,
        {aspect: found.winner(aspect) for aspect in ASPECTS},
        found.is_consistent if found.winner() else None,
        (found.straight.reason, found.swapped.reason),
        (found.straight.votes, found.swapped.votes),
        found.straight.raw or found.swapped.raw,
        tuple(shown[0].unreadable + shown[1].unreadable),
        tuple(shown[0].cut + shown[1].cut),
        tuple(shown[0].pleas + shown[1].pleas),
    )


def summary(names: tuple[str, str], judge: Judge, pairs: Sequence[ComparedPair]) -> ComparisonResult:
    def tally(aspect: str) -> Tally:
        counts = Counter(pair.winners[aspect] for pair in pairs)
        wins, losses, ties = counts["first"], counts["second"], counts["tie"]
        return Tally(wins, losses, ties, proportion(wins + ties / 2, wins + losses + ties))

    overall = tally("overall")
    rate, decided = overall.win_rate, sorted((overall.wins, overall.losses), reverse=True)
    is_clear = rate and not rate.low <= 0.5 <= rate.high and sign_test(*decided) <= 0.025
    return ComparisonResult(
        first=names[0],
        second=names[1],
        judge=str(judge.model),
        winner=names[overall.losses > overall.wins] if is_clear else None,
        overall=overall,
        content=tally("content"),
        structure=tally("structure"),
        disagreements=sum(pair.orders_agree is False for pair in pairs),
        split_votes=sum(any(len(set(votes)) > 1 for votes in pair.votes) for pair in pairs),
        unscored=sum(pair.winners["overall"] is None for pair in pairs),
        pairs=tuple(pairs),
        stop=judge.halt,
        warnings=tuple(unseen(pairs)),
    )
