"""Measuring a judge against labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from truepass.core.stats.counts import kappa
from truepass.core.stats.intervals import Interval, proportion
from truepass.core.verdict import Verdict
from truepass.judge import grader, pairs
from truepass.judge.budget import Halt, is_cut_off
from truepass.judge.evidence import Evidence, Work
from truepass.judge.session import Judge

FEWEST = 10
"""Labels, below which a calibration says little."""

_WORST = 5
STRONG = 0.8
_LEAST_KAPPA = 0.2


class LabelledPair(NamedTuple):
    number: int
    """Its place in the file, from 1."""
    prompt: str
    outputs: tuple[str, str]
    better: pairs.Side


class LabelledCheck(NamedTuple):
    number: int
    statement: grader.Statement
    work: Work
    passed: bool


Labelled = LabelledPair | LabelledCheck


class JudgedItem(NamedTuple):
    """What the judge made of one item."""

    number: int
    subject: str
    label: str
    verdicts: tuple[str | None, ...]
    """One for a check; one for each order of a pair."""
    reason: str
    raw: str = ""
    longer: str | None = None
    """Of a pair, the side that is longer."""
    size: int = 0
    again: str | None = None
    """The first verdict, asked for a second time."""

    @property
    def credit(self) -> float:
        """A tie is half right, and so are two orders that disagree."""
        return sum(1 if each == self.label else 0.5 * (each == "tie") for each in self.verdicts) / len(self.verdicts)


@dataclass(frozen=True, kw_only=True)
class Calibration:
    judge: str
    kind: str
    """`pairs` or `checks`."""
    items: int
    scored: int
    unscored: int
    accuracy: Interval | None
    one_order: Interval | None
    """Of pairs: the accuracy in the file's order alone."""
    both_orders: Interval | None
    """Of pairs: the share that is right in both orders."""
    kappa: float | None
    position_consistency: float | None
    prefers_first: Interval | None
    prefers_longer: Interval | None
    """How often its choice is the longer output; for checks, a pass in the longer half or a fail in the other."""
    labels_prefer_longer: float | None
    repeat_stability: Interval | None
    false_passes: int
    invented_quotes: int
    faults: tuple[str, ...]
    """Of `few`, `chance`, `weak`, `position`, `length`, `unstable`, `quotes` and `unscored`."""
    worst: tuple[JudgedItem, ...]
    problems: tuple[JudgedItem, ...]
    """One unscored item for each of the commonest reasons."""
    stop: Halt | None = None
    unsaved: str = ""
    """Why evaluations will not know of this result, if it could not be stored."""

    @property
    def exit_code(self) -> int:
        return 0 if self.scored and not is_cut_off(self.stop) else Verdict.CANNOT_RUN.exit_code


def try_item(judge: Judge, item: Labelled, *, repeat: bool, limit: int) -> JudgedItem:
    """Raises Halted."""
    if isinstance(item, LabelledCheck):
        evidence, words = Evidence(item.work, limit=limit), {True: "pass", False: "fail", None: None}
        (ruling,), _ = grader.grade(judge, evidence, [item.statement])
        again = (
            grader.grade(judge, evidence, [item.statement], repeat=1)[0][0]
            if repeat and ruling.passed is not None
            else None
        )
        label, size = "pass" if item.passed else "fail", len(evidence.result())
        trial = JudgedItem(item.number, item.statement.text, label, (words[ruling.passed],), ruling.reason, ruling.raw)
        return trial._replace(size=size, again=words[again.passed] if again else None)
    first, second = (Evidence(Work([item.prompt], [text]), limit=limit) for text in item.outputs)
    looks = pairs.prefer(judge, first, second)
    told = min(looks, key=lambda look: (look.overall is not None, look.overall == item.better))
    lengths = [len(text) for text in item.outputs]
    return JudgedItem(
        item.number,
        item.prompt,
        item.better,
        tuple(look.overall for look in looks),
        told.reason,
        told.raw,
        longer=None if lengths[0] == lengths[1] else "first" if lengths[0] > lengths[1] else "second",
        again=pairs.look(judge, first, second, repeat=1).overall if repeat and looks.winner() else None,
    )


def summary(judge: str, trials: Sequence[JudgedItem], *, of_pairs: bool) -> Calibration:
    scored = [trial for trial in trials if None not in trial.verdicts]
    unscored = [trial for trial in trials if None in trial.verdicts]
    paired = scored if of_pairs else []
    if not of_pairs and len({trial.size for trial in scored}) > 1:
        middle = sorted(trial.size for trial in scored)[(len(scored) - 1) // 2]
        scored = [trial._replace(longer="pass" if trial.size > middle else "fail") for trial in scored]
    accuracy = proportion(sum(trial.credit for trial in scored), len(scored))
    agreement = kappa([(trial.label, verdict) for trial in scored for verdict in trial.verdicts])
    consistent = _share([trial.verdicts[0] == trial.verdicts[1] for trial in paired])
    shown_first = [(t.verdicts[at], side) for t in paired for at, side in enumerate(("first", "second"))]
    first = _share([verdict == side for verdict, side in shown_first if verdict != "tie"])
    longer = _share([verdict == t.longer for t in scored if t.longer for verdict in t.verdicts if verdict != "tie"])
    labels_longer = _share([trial.label == trial.longer for trial in scored if trial.longer])
    stable = _share([trial.again == trial.verdicts[0] for trial in scored if trial.again])
    invented = sum(trial.reason == grader.INVENTED for trial in unscored)
    by_chance = len(scored) >= FEWEST and is_chance(accuracy, agreement)
    faults = {
        "few": 0 < len(scored) < FEWEST,
        "chance": by_chance,
        "weak": accuracy and not by_chance and accuracy.estimate < STRONG,
        "position": first and (first.low > 0.5 or first.high < 0.5) and abs(first.estimate - 0.5) >= 0.1,
        "length": longer and labels_longer and longer.low > max(labels_longer.estimate, 0.5),
        "unstable": (stable and stable.estimate < STRONG) or (consistent and consistent.estimate < 0.7),
        "quotes": invented,
        "unscored": len(unscored) * 10 > len(trials),
    }
    reasons = Counter(trial.reason[:40] for trial in unscored).most_common(3)
    return Calibration(
        judge=judge,
        kind="pairs" if of_pairs else "checks",
        items=len(trials),
        scored=len(scored),
        unscored=len(unscored),
        accuracy=accuracy,
        one_order=proportion(sum(t._replace(verdicts=t.verdicts[:1]).credit for t in paired), len(paired)),
        both_orders=_share([trial.credit == 1 for trial in paired]),
        kappa=agreement,
        position_consistency=consistent.estimate if consistent else None,
        prefers_first=first,
        prefers_longer=longer,
        labels_prefer_longer=labels_longer.estimate if labels_longer else None,
        repeat_stability=stable,
        false_passes=sum(trial.label == "fail" and trial.verdicts == ("pass",) for trial in scored),
        invented_quotes=invented,
        faults=tuple(name for name, found in faults.items() if found),
        worst=tuple(sorted((t for t in scored if t.credit < 1), key=lambda t: (t.credit, t.label != "fail"))[:_WORST]),
        problems=tuple(next(trial for trial in unscored if trial.reason[:40] == reason) for reason, _ in reasons),
    )


def is_chance(accuracy: Interval | None, agreement: float | None) -> bool:
    """Whether it has not been shown to do better than guessing."""
    return accuracy is not None and (accuracy.low <= 0.5 or (agreement is not None and agreement < _LEAST_KAPPA))


def _share(truths: Sequence[bool]) -> Interval | None:
    return proportion(sum(truths), len(truths))
