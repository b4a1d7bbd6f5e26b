"""Pairing the runs of two sides, having the judge compare each pair, and counting the wins."""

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
from truepass.skills.comparison.blinding import redactor_for
from truepass.skills.evals.analysis.caveats import not_shown_to_judge
from truepass.skills.evals.records import CaseRuns, EvalRun, Iteration
from truepass.skills.evals.storage.loading import read_work


class Pairing(NamedTuple):
    """The folders of two runs of one case."""

    case: str
    first: Path
    second: Path
    is_one_run: bool = False
    """One is a reused copy of the other, and so says nothing about it."""


class Tally(NamedTuple):
    """The wins and losses of the first side, in one aspect."""

    wins: int
    losses: int
    ties: int
    win_rate: Interval | None
    """A tie counts half."""


class ComparedPair(NamedTuple):
    """The judge's view of one pair. The last three fields say what it was not shown, as in `Grading`."""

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
    """Which of two sides a judge prefers, over all pairs of their runs."""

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
    """Pair the runs of the cases that have the same prompts, and if possible the same name.

    Each run stands in one pair, so that the pairs are independent.
    """
    others = {(case.facts.prompt, case.facts.turns, case.facts.eval_name): case for case in second.cases}
    by_prompt = {key[:2]: case for key, case in others.items() if key[0]}
    for case in first.cases:
        key = (case.facts.prompt, case.facts.turns, case.facts.eval_name)
        if (other := others.get(key) or by_prompt.get(key[:2])) and case.facts.is_in_lift:
            for one, two in zip(_with_outputs(case, first_arm), _with_outputs(other, second_arm), strict=False):
                is_one_run = one.facts.made is not None and one.facts.made == two.facts.made
                yield Pairing(case.facts.eval_name, one.path, two.path, is_one_run)


def _with_outputs(case: CaseRuns, arm: str) -> list[EvalRun]:
    return [run for run in case.runs_of(arm) if os.path.isdir(run.path / "outputs")]


def compare_pair(judge: Judge, pairing: Pairing, names: Sequence[str], characters: int) -> ComparedPair:
    """Have the judge compare two runs, without the skills' `names` or other signs of their arms. Raises Halted."""
    runs = (str(pairing.first), str(pairing.second))
    try:
        # The tool calls are left out, since they show the skill being loaded.
        works = [read_work(path)._replace(steps=None) for path in (pairing.first, pairing.second)]
    except InputError as error:
        return ComparedPair(pairing.case, *runs, dict.fromkeys(ASPECTS), None, (str(error), str(error)))
    redact = redactor_for(names, " ".join(works[0].prompts))
    first, second = (Evidence(work, limit=characters // 2, redact=redact) for work in works)
    found = prefer(judge, first, second)
    return ComparedPair(
        pairing.case,
        *runs,
        winners={aspect: found.winner(aspect) for aspect in ASPECTS},
        orders_agree=found.is_consistent if found.winner() else None,
        reasons=(found.straight.reason, found.swapped.reason),
        votes=(found.straight.votes, found.swapped.votes),
        raw=found.straight.raw or found.swapped.raw,
        unreadable=(*first.unreadable, *second.unreadable),
        cut=(*first.cut, *second.cut),
        pleas=(*first.injections, *second.injections),
    )


def _winner(names: tuple[str, str], tally: Tally) -> str | None:
    """Return the side that is ahead beyond chance, both by the win rate and by a sign test that leaves out the ties."""
    rate = tally.win_rate
    if not rate or rate.low <= 0.5 <= rate.high:
        return None
    if sign_test(max(tally.wins, tally.losses), min(tally.wins, tally.losses)) > 0.025:
        return None
    first, second = names
    return second if tally.losses > tally.wins else first


def summary(names: tuple[str, str], judge: Judge, pairs: Sequence[ComparedPair]) -> ComparisonResult:
    def tally(aspect: str) -> Tally:
        counts = Counter(pair.winners[aspect] for pair in pairs)
        wins, losses, ties = counts["first"], counts["second"], counts["tie"]
        return Tally(wins, losses, ties, proportion(wins + ties / 2, wins + losses + ties))

    overall = tally("overall")
    return ComparisonResult(
        first=names[0],
        second=names[1],
        judge=str(judge.model),
        winner=_winner(names, overall),
        overall=overall,
        content=tally("content"),
        structure=tally("structure"),
        disagreements=sum(pair.orders_agree is False for pair in pairs),
        split_votes=sum(any(len(set(votes)) > 1 for votes in pair.votes) for pair in pairs),
        unscored=sum(pair.winners["overall"] is None for pair in pairs),
        pairs=tuple(pairs),
        stop=judge.halt,
        warnings=tuple(not_shown_to_judge(pairs)),
    )
